//! What a rule answers.

use std::fmt::{Display, Write};

use crate::bindings::wasm_hook::rule::verdict as host;

/// A rule's effects: several, one or none.
///
/// ```
/// # use wasm_hook_sdk::Verdict;
/// let verdict = Verdict::ask("This deploys.").title("Deploy?").and(Verdict::inject("Deploys take ten minutes."));
/// assert!(verdict.is_ask());
/// assert_eq!(verdict.effects.len(), 2);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Verdict {
    /// In the order in which they were added.
    pub effects: Vec<Effect>,
}

/// One part of an answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    /// Merges a JSON object into the input.
    Rewrite(String),
    /// Gives the model this in place of the output.
    ReplaceOutput(String),
    /// Makes an agent that is about to stop take one more turn.
    KeepGoing(String),
    /// Ends the agent's turn.
    Stop(String),
}

/// A deny or an ask.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Objection {
    /// What the model and the user are told.
    pub reason: String,
    /// For an ask, the title of its dialog.
    pub title: Option<String>,
    /// For an ask, whether a dialog is forced or forbidden.
    pub dialog: Option<bool>,
    /// For an ask, how long its dialog waits.
    pub timeout_seconds: Option<u32>,
    /// The id by which a user can except it.
    pub check: Option<String>,
    /// The command that it is about.
    pub command: Option<String>,
    /// The file that it is about.
    pub path: Option<String>,
}

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident($text:ident) = $effect:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name($text: impl Into<String>) -> Self {
            let $text: String = $text.into();
            Self { effects: vec![$effect] }
        }
    )*};
}

impl Verdict {
    /// No objection. This approves nothing: the agent's own permission rules still apply.
    pub fn pass() -> Self {
        Self::default()
    }

    /// Skips the agent's own permission prompt. Needs the `allow` grant.
    pub fn allow() -> Self {
        Self {
            effects: vec![Effect::Allow],
        }
    }

    constructors! {
        /// Refuses the call or prompt.
        deny(reason) = Effect::Deny(Objection { reason, ..Objection::default() });
        /// Lets the user decide.
        ask(reason) = Effect::Ask(Objection { reason, ..Objection::default() });
        /// Gives text to the model.
        inject(text) = Effect::Inject(text);
        /// Shows text to the user.
        notice(text) = Effect::Notice(text);
        /// Merges a JSON object into the input. Needs the `rewrite` grant.
        rewrite(changes) = Effect::Rewrite(changes);
        /// Runs this shell line instead. Needs the `rewrite` grant.
        rewrite_command(line) = Effect::Rewrite(format!("{{\"command\":{}}}", json_string(&line)));
        /// Gives the model this in place of the output. Needs the `replace-output` grant.
        replace_output(text) = Effect::ReplaceOutput(text);
        /// On Stop, makes the agent take one more turn.
        keep_going(reason) = Effect::KeepGoing(reason);
        /// Ends the agent's turn, and refuses the call in hand.
        stop(reason) = Effect::Stop(reason);
    }

    /// On `BeforeToolSelection`, makes the model call one of these tools. Needs the `rewrite` grant.
    pub fn only_tools(names: &[&str]) -> Self {
        let names: Vec<String> = names.iter().map(|name| json_string(name)).collect();
        Self::rewrite(format!(
            "{{\"toolConfig\":{{\"mode\":\"ANY\",\"allowedFunctionNames\":[{}]}}}}",
            names.join(",")
        ))
    }

    /// Both verdicts' effects.
    pub fn and(mut self, other: Self) -> Self {
        self.effects.extend(other.effects);
        self
    }

    fn amend(mut self, change: impl FnOnce(&mut Objection)) -> Self {
        if let Some(Effect::Deny(objection) | Effect::Ask(objection)) = self.effects.last_mut() {
            change(objection);
        }
        self
    }

    /// The title of the latest ask's dialog.
    pub fn title(self, title: &str) -> Self {
        self.amend(|objection| objection.title = Some(title.to_owned()))
    }

    /// Forces or forbids a desktop dialog for the latest ask.
    pub fn dialog(self, wanted: bool) -> Self {
        self.amend(|objection| objection.dialog = Some(wanted))
    }

    /// How long that dialog waits.
    pub fn timeout_seconds(self, seconds: u32) -> Self {
        self.amend(|objection| objection.timeout_seconds = Some(seconds))
    }

    /// Says which check raised the latest deny or ask, and on what, so that a user can except it.
    pub fn cite(self, check: &str, command: Option<&str>, path: Option<&str>) -> Self {
        self.amend(|objection| {
            (objection.check, objection.command, objection.path) = (
                Some(check.to_owned()),
                command.map(str::to_owned),
                path.map(str::to_owned),
            );
        })
    }

    /// Whether it has no effect at all.
    pub fn is_pass(&self) -> bool {
        self.effects.is_empty()
    }

    /// Whether it refuses the call.
    pub fn is_deny(&self) -> bool {
        self.effects
            .iter()
            .any(|effect| matches!(effect, Effect::Deny(_)))
    }

    /// Whether it asks, and does not deny.
    pub fn is_ask(&self) -> bool {
        !self.is_deny()
            && self
                .effects
                .iter()
                .any(|effect| matches!(effect, Effect::Ask(_)))
    }
}

impl FromIterator<Verdict> for Verdict {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        verdicts.into_iter().fold(Self::pass(), Self::and)
    }
}

/// What a rule's function may return. An error fails the rule, which denies a tool call.
pub trait Answer {
    #[doc(hidden)]
    fn send(self) -> Result<(), String>;
}

impl Answer for Verdict {
    fn send(self) -> Result<(), String> {
        for effect in &self.effects {
            match effect {
                Effect::Deny(objection) => host::deny(&objection.reason),
                Effect::Ask(ask) => host::ask(
                    &ask.reason,
                    ask.title.as_deref(),
                    ask.dialog,
                    ask.timeout_seconds,
                ),
                Effect::Allow => host::allow(),
                Effect::Inject(text) => host::inject(text),
                Effect::Notice(text) => host::notice(text),
                Effect::Rewrite(changes) => host::rewrite(changes),
                Effect::ReplaceOutput(text) => host::replace_output(text),
                Effect::KeepGoing(reason) => host::keep_going(reason),
                Effect::Stop(reason) => host::stop(reason),
            }
            if let Effect::Deny(Objection {
                check: Some(check),
                command,
                path,
                ..
            })
            | Effect::Ask(Objection {
                check: Some(check),
                command,
                path,
                ..
            }) = effect
            {
                host::cite(check, command.as_deref(), path.as_deref());
            }
        }
        Ok(())
    }
}

impl<E: Display> Answer for Result<Verdict, E> {
    fn send(self) -> Result<(), String> {
        self.map_err(|error| error.to_string())?.send()
    }
}

/// The text as a JSON string, for a rule too small to want a JSON library.
///
/// ```
/// assert_eq!(wasm_hook_sdk::json_string("a \"b\"\n"), r#""a \"b\"\u000a""#);
/// ```
pub fn json_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\0'..' ' => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
