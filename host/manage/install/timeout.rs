//! Holds a handler's timeout against the hook's own deadline. Most agents run the tool when a hook times out.

use std::fmt;

use serde_json::Value;

use super::Target;
use crate::{agents::registration, event::PRE_TOOL_USE, text::units::Time};

/// What is wrong with a handler's timeout.
#[derive(PartialEq)]
pub enum Flaw {
    /// The agent gives up before the hook would deny.
    BelowDeadline { timeout: Time, deadline: Time },
    /// The agent skips a hook with so long a timeout.
    AboveLimit { timeout: Time, limit: Time },
}

/// Goes on from "the timeout is".
impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BelowDeadline { timeout, deadline } => write!(
                f,
                "{timeout}, so the agent gives up before the deadline of {deadline}"
            ),
            Self::AboveLimit { timeout, limit } => write!(
                f,
                "{timeout}, and the agent skips a hook with one above {limit}"
            ),
        }
    }
}

/// The flaw of one of our handlers, which is registered for the event that the agent calls `event`.
pub fn flaw(target: &Target, event: &str, handler: &Value) -> Option<Flaw> {
    let is_gate = target
        .agent
        .spec(event)
        .is_some_and(|spec| spec.name == PRE_TOOL_USE);
    let by_default = is_gate.then_some(target.agent.default_timeout);
    let timeout = target
        .registration
        .timeout_field
        .read(handler)
        .or(by_default)?;
    if let Some(limit) = target
        .registration
        .max_timeout
        .filter(|limit| timeout > *limit)
    {
        return Some(Flaw::AboveLimit { timeout, limit });
    }
    // An `http` handler has no deadline of its own, and blocks when it times out.
    handler.get("command")?;
    let deadline =
        deadline(handler).unwrap_or_else(|| registration::short_of(target.agent.default_timeout));
    (timeout <= deadline).then_some(Flaw::BelowDeadline { timeout, deadline })
}

/// The value of `--deadline`, in the line or in its arguments.
fn deadline(handler: &Value) -> Option<Time> {
    let line = handler["command"].as_str()?.split([' ', ';']);
    let args = handler["args"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let mut words = line.chain(args).flat_map(|word| word.split('='));
    words.find(|word| *word == "--deadline")?;
    words.find(|word| !word.is_empty())?.parse().ok()
}
