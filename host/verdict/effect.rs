//! One thing that a rule wants to happen.

use serde_json::{Map, Value};

use super::objection::Objection;

/// Every effect's name, as users write it.
pub const EFFECT_NAMES: [&str; 9] = [
    "deny",
    "ask",
    "allow",
    "inject",
    "notice",
    "rewrite",
    "replace-output",
    "keep-going",
    "stop",
];

/// One part of a rule's answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Refuses the call or prompt.
    Deny(Objection),
    /// Lets the user decide.
    Ask(Objection),
    /// Skips the agent's own permission prompt.
    Allow,
    /// Gives text to the model.
    Inject(String),
    /// Shows text to the user.
    Notice(String),
    /// Merges these members into the tool's input.
    Rewrite(Map<String, Value>),
    /// Gives the model this in place of the tool's output.
    ReplaceOutput(String),
    /// Makes an agent that is about to stop take one more turn.
    KeepGoing(String),
    /// Ends the agent's turn, and refuses the call in hand.
    Stop(String),
}

impl Effect {
    /// One of [`EFFECT_NAMES`].
    pub fn name(&self) -> &'static str {
        match self {
            Self::Deny(_) => "deny",
            Self::Ask(_) => "ask",
            Self::Allow => "allow",
            Self::Inject(_) => "inject",
            Self::Notice(_) => "notice",
            Self::Rewrite(_) => "rewrite",
            Self::ReplaceOutput(_) => "replace-output",
            Self::KeepGoing(_) => "keep-going",
            Self::Stop(_) => "stop",
        }
    }

    /// The objection, if this is a deny or an ask.
    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Self::Deny(objection) | Self::Ask(objection) => Some(objection),
            _ => None,
        }
    }

    /// The reason or text that it holds.
    pub fn text(&self) -> String {
        match self {
            Self::Deny(objection) | Self::Ask(objection) => objection.reason.clone(),
            Self::Allow => String::new(),
            Self::Rewrite(changes) => Value::from(changes.clone()).to_string(),
            Self::Inject(text)
            | Self::Notice(text)
            | Self::ReplaceOutput(text)
            | Self::KeepGoing(text)
            | Self::Stop(text) => text.clone(),
        }
    }
}
