//! The `store` interface: a rule's private keys and values.

use wasmtime::{Error, Result};

use super::wit::store::{Host, Scope};
use crate::runtime::state::HostState;

impl HostState {
    /// The conversation that a scope's values belong to; `None` for lasting ones.
    fn conversation(&self, scope: Scope) -> Option<String> {
        let event = &self.invocation.event;
        match scope {
            Scope::Conversation => Some(format!(
                "{}/{}",
                event.platform,
                event.session.as_deref().unwrap_or_default()
            )),
            Scope::Lasting => None,
        }
    }
}

impl Host for HostState {
    fn get(&mut self, scope: Scope, key: String) -> Result<Option<String>> {
        let conversation = self.conversation(scope);
        let store = self.invocation.store().map_err(Error::from_anyhow)?;
        store
            .get(conversation.as_deref(), &key)
            .map_err(Error::from_anyhow)
    }

    fn set(&mut self, scope: Scope, key: String, value: Option<String>) -> Result<()> {
        let conversation = self.conversation(scope);
        let store = self.invocation.store().map_err(Error::from_anyhow)?;
        store
            .set(conversation.as_deref(), key, value)
            .map_err(Error::from_anyhow)
    }
}
