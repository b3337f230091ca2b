//! A deny or an ask, and how it is put in words.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    event::{Event, Kind},
    text::{self, messages},
};

const MAX_REASON: usize = 3000;
/// A reason reaches the model, so a rule that nobody has reviewed gets few words.
const MAX_UNTRUSTED_REASON: usize = 300;
/// How many objections a reply spells out.
const MAX_SHOWN: usize = 3;

/// A deny or an ask.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objection {
    /// Empty when wasm-hook itself objects.
    pub rule: String,
    pub reason: String,
    pub citation: Citation,
    /// For an ask, the title of its dialog.
    pub title: Option<String>,
    /// For an ask, whether a dialog is forced or forbidden.
    pub dialog: Option<bool>,
    /// For an ask, how long its dialog waits.
    pub timeout_seconds: Option<u32>,
    /// Whether it comes from a rule that a repository brought and the user never trusted.
    pub from_repository: bool,
}

/// Which check fired, and on what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Objection {
    /// An objection of wasm-hook's own.
    pub fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            ..Self::default()
        }
    }

    /// All of what it is about: the cited command, else the whole line, else the tool and its input.
    pub fn exact_subject(&self, event: &Event) -> Option<String> {
        // A long command is cited cut short.
        let cited = self
            .citation
            .command
            .as_deref()
            .filter(|command| !command.contains('…'));
        let tool = event.tool.as_ref()?;
        match cited.or(event.command()) {
            Some(command) if tool.kind == Kind::Shell => Some(command.trim().to_owned()),
            _ => Some(json!([tool.name, tool.detail("server"), event.input()]).to_string()),
        }
    }

    fn explain(&self) -> String {
        let rule = text::one_line(&self.rule, 80);
        if self.from_repository {
            return messages::untrusted_rule_says(
                rule,
                text::one_line(&self.reason, MAX_UNTRUSTED_REASON),
            );
        }
        let reason = match self.reason.trim() {
            "" => messages::rule_objects(),
            reason => text::printable(&text::clip(reason, MAX_REASON)),
        };
        if rule.is_empty() {
            return reason;
        }
        match &self.citation.check {
            Some(check) => messages::reason_with_check(reason, rule, text::one_line(check, 80)),
            None => messages::reason_with_rule(reason, rule),
        }
    }
}

/// The first few objections in words, one to a line.
pub fn explain(objections: &[Objection]) -> String {
    let mut lines: Vec<String> = objections
        .iter()
        .take(MAX_SHOWN)
        .map(Objection::explain)
        .collect();
    lines.dedup();
    if objections.len() > MAX_SHOWN {
        lines.push(messages::and_more(objections.len() - MAX_SHOWN));
    }
    lines.join("\n")
}
