//! The `env` interface, by the `env` grant.

use wasmtime::Result;

use super::wit::env::Host;
use crate::{capabilities::env, runtime::state::HostState};

impl Host for HostState {
    fn get(&mut self, name: String) -> Result<Option<String>> {
        env::require(&self.grants().env, &name)?;
        Ok(self.invocation.context.variable(&name))
    }
}
