//! The `script` interface, through which the JavaScript engine learns what to run.

use super::wit::script::Host;
use crate::{
    rules::Code,
    runtime::{context::Mode, state::HostState},
};

impl Host for HostState {
    fn source(&mut self) -> String {
        match &self.invocation.rule.code {
            Ok(Code::Script(source)) => source.clone(),
            _ => String::new(),
        }
    }

    fn only_parse(&mut self) -> bool {
        self.invocation.context.mode == Mode::Parse
    }
}
