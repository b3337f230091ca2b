//! The names of events and of kinds of action, checked for slips as they are read.

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize};
use wasm_hook_actions::{Action, Kind};

use crate::{agents, text};

/// A kind of action, or several with `*`, such as `git.*`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ActionPattern(String);

impl TryFrom<String> for ActionPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if Kind::ALL
            .iter()
            .any(|kind| text::wildcard(&pattern, kind.name()))
        {
            return Ok(Self(pattern));
        }
        match text::nearest(&pattern, Kind::ALL.iter().map(|kind| kind.name())) {
            Some(nearest) => Err(format!(
                "`{pattern}` is no kind of action; did you mean `{nearest}`?"
            )),
            None => Err(format!("`{pattern}` is no kind of action")),
        }
    }
}

impl ActionPattern {
    pub fn fits(&self, action: &Action) -> bool {
        text::wildcard(&self.0, action.kind.name())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An event's common name. A name that no agent is known to send is allowed, unless it looks like a slip.
#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct EventName(pub String);

impl<'de> Deserialize<'de> for EventName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_manifest = deserializer.is_human_readable();
        let name = String::deserialize(deserializer)?;
        if is_manifest {
            Self::new(&name).map_err(serde::de::Error::custom)
        } else {
            Ok(Self(name))
        }
    }
}

impl EventName {
    /// A name that no agent sends may be a new event's, unless it is close to a known one.
    pub fn new(name: &str) -> Result<Self> {
        if let Some(common) = agents::common_event_name(name) {
            return Ok(Self(common.to_owned()));
        }
        match text::nearest(
            name,
            agents::ALL
                .iter()
                .flat_map(|agent| agent.events)
                .map(|spec| spec.name),
        ) {
            Some(nearest) => anyhow::bail!("no agent sends `{name}`; did you mean `{nearest}`?"),
            None => Ok(Self(name.to_owned())),
        }
    }
}
