//! What rules answer, and what their answers add up to.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    event::{Event, Kind},
    language::say,
    text,
};

const MAX_REASON: usize = 3000;
/// How many objections a reply spells out.
const MAX_SHOWN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Deny(Objection),
    Ask(Objection),
    Allow,
    Inject(String),
    Notice(String),
    Rewrite(Map<String, Value>),
    ReplaceOutput(String),
    KeepGoing(String),
    Stop(String),
}

impl Effect {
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

    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Self::Deny(objection) | Self::Ask(objection) => Some(objection),
            _ => None,
        }
    }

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

/// A deny or an ask.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objection {
    /// Empty when wasm-hook itself objects.
    pub rule: String,
    pub reason: String,
    pub citation: Citation,
    pub title: Option<String>,
    pub dialog: Option<bool>,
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
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }

    /// All of what it is about: the cited command, else the whole line, else the tool and its input.
    pub fn exact_subject(&self, event: &Event) -> Option<String> {
        // A long command is cited cut short.
        let cited = self.citation.command.as_deref().filter(|command| !command.contains('…'));
        let tool = event.tool.as_ref()?;
        match cited.or(event.command()) {
            Some(command) if tool.kind == Kind::Shell => Some(command.trim().to_owned()),
            _ => Some(json!([tool.name, tool.detail("server"), event.input()]).to_string()),
        }
    }

    fn explain(&self) -> String {
        let rule = text::one_line(&self.rule, 80);
        if self.from_repository {
            let reason = text::one_line(&self.reason, 300);
            return say!(
                "This repository's own rule `{rule}`, which the user has not trusted, says: {reason}",
                "此仓库自带且未被用户信任的规则 `{rule}` 表示：{reason}"
            );
        }
        let reason = match self.reason.trim() {
            "" => say!("A rule objects to this.", "有规则反对此操作。"),
            reason => text::printable(&text::clip(reason, MAX_REASON)),
        };
        match self.citation.check.as_deref().map(|check| text::one_line(check, 80)) {
            _ if rule.is_empty() => reason,
            Some(check) => say!("{reason} [rule {rule}, check {check}]", "{reason} [规则 {rule}，检查项 {check}]"),
            None => say!("{reason} [rule {rule}]", "{reason} [规则 {rule}]"),
        }
    }
}

/// The objections in words, one a line.
pub fn explain(objections: &[Objection]) -> String {
    let mut lines: Vec<String> = objections.iter().take(MAX_SHOWN).map(Objection::explain).collect();
    lines.dedup();
    if let more @ 1.. = objections.len().saturating_sub(MAX_SHOWN) {
        lines.push(say!("(and {more} more)", "（另有 {more} 项）"));
    }
    lines.join("\n")
}

/// The sum of all rules' effects.
#[derive(Debug, Default)]
pub struct Verdict {
    pub denials: Vec<Objection>,
    pub asks: Vec<Objection>,
    pub allow: bool,
    pub injections: Vec<String>,
    pub notices: Vec<String>,
    /// The whole input, if some rule changed it.
    pub input: Option<Value>,
    pub output: Option<String>,
    pub keep_going: Vec<String>,
    pub stops: Vec<String>,
}

impl Verdict {
    /// Adds an effect, once however often a rule repeats it. The pipeline applies rewrites itself.
    pub fn add(&mut self, effect: Effect) {
        fn once<T: PartialEq>(list: &mut Vec<T>, item: T) {
            if !list.iter().rev().take(64).any(|earlier| *earlier == item) {
                list.push(item);
            }
        }
        match effect {
            Effect::Deny(objection) => once(&mut self.denials, objection),
            Effect::Ask(objection) => once(&mut self.asks, objection),
            Effect::Allow => self.allow = true,
            Effect::Inject(text) => once(&mut self.injections, text),
            Effect::Notice(text) => once(&mut self.notices, text),
            Effect::Rewrite(_) => {}
            Effect::ReplaceOutput(text) => self.output = Some(text),
            Effect::KeepGoing(reason) => once(&mut self.keep_going, reason),
            Effect::Stop(reason) => once(&mut self.stops, reason),
        }
    }

    pub fn refuses(&self) -> bool {
        !self.denials.is_empty() || !self.stops.is_empty()
    }

    /// The name of the weightiest effect, or `pass`.
    pub fn name(&self) -> &'static str {
        let ranked = [
            (!self.stops.is_empty(), "stop"),
            (!self.denials.is_empty(), "deny"),
            (!self.asks.is_empty(), "ask"),
            (self.input.is_some(), "rewrite"),
            (self.output.is_some(), "replace-output"),
            (!self.keep_going.is_empty(), "keep-going"),
            (self.allow, "allow"),
            (!self.injections.is_empty(), "inject"),
            (!self.notices.is_empty(), "notice"),
        ];
        ranked.into_iter().find(|(present, _)| *present).map_or("pass", |(_, name)| name)
    }
}
