//! The `script` interface, through which the JavaScript engine learns what to run.

use url::{Url, quirks};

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

    fn parse_url(&mut self, text: String, base: Option<String>) -> Option<Vec<String>> {
        let base = base.as_deref().map(Url::parse).transpose().ok()?;
        let url = Url::options().base_url(base.as_ref()).parse(&text).ok()?;
        let mut parts = vec![quirks::href(&url).to_owned(), quirks::origin(&url)];
        for part in [
            quirks::protocol,
            quirks::username,
            quirks::password,
            quirks::host,
            quirks::hostname,
            quirks::port,
            quirks::pathname,
            quirks::search,
            quirks::hash,
        ] {
            parts.push(part(&url).to_owned());
        }
        Some(parts)
    }
}
