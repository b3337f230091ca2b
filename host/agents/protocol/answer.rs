//! What an adapter is given to encode.

use serde_json::Value;

/// What becomes of the call.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Decision {
    #[default]
    None,
    Allow,
    Ask(String),
    Deny(String),
}

/// A verdict of which the agent can carry every part.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub decision: Decision,
    pub input: Option<Value>,
    pub output: Option<String>,
    pub context: Option<String>,
    pub notice: Option<String>,
    pub keep_going: Option<String>,
    pub stop: Option<String>,
}

impl Answer {
    pub fn denial(&self) -> Option<&str> {
        match &self.decision {
            Decision::Deny(reason) => Some(reason),
            _ => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self.decision {
            _ if self.stop.is_some() => "stop",
            Decision::Deny(_) => "deny",
            Decision::Ask(_) => "ask",
            _ if self.input.is_some() => "rewrite",
            _ if self.output.is_some() => "replace-output",
            _ if self.keep_going.is_some() => "keep-going",
            Decision::Allow => "allow",
            _ if self.context.is_some() => "inject",
            _ if self.notice.is_some() => "notice",
            Decision::None => "pass",
        }
    }
}
