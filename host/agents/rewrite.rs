//! Applies a rule's changes to an input, whichever agent's argument names the rule used.

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::{
    Call,
    protocol::tools::{COMMAND_KEYS, CONTENT_KEYS, PATH_KEYS},
};
use crate::event::Kind;

impl Call {
    /// The call with the changes made; `None` if they change nothing.
    pub fn rewritten(&self, changes: &Map<String, Value>) -> Result<Option<Self>> {
        let old = self
            .event
            .input()
            .context("it rewrote the input of an event that has none")?;
        let old = old
            .as_object()
            .context("it rewrote an input that is plain text")?;
        let has_aliases = self
            .event
            .tool
            .as_ref()
            .is_some_and(|tool| !matches!(tool.kind, Kind::Mcp | Kind::Other));
        let mut new = old.clone();
        for (key, value) in changes {
            let aliases = [COMMAND_KEYS, PATH_KEYS, CONTENT_KEYS]
                .into_iter()
                .find(|keys| has_aliases && keys.contains(&key.as_str()));
            let own_key = aliases
                .filter(|_| !old.contains_key(key))
                .and_then(|keys| keys.iter().find(|key| old.contains_key(**key)));
            let key = own_key.copied().unwrap_or(key);
            match value {
                Value::Null => drop(new.remove(key)),
                // An alias that still holds the old value must not undo a change made under another name.
                _ if old.get(key) == Some(value) => {}
                _ => drop(new.insert(key.to_owned(), value.clone())),
            }
        }
        (new != *old)
            .then(|| {
                self.with_input(new.into())
                    .context("its rewrite is not a valid input")
            })
            .transpose()
    }
}
