//! Conditions on a call: a manifest's `[when]`, and the `when` and `unless` of a rule without code.
//!
//! Some keys are about the call as a whole, such as `events`. The others pick out [`Subject`]s: the commands or actions
//! that fit. An `unless` excuses subjects one by one, so that with `when.connects = ["*"]` and
//! `unless.connects = ["github.com"]`, a line that contacts GitHub and another host still fits.

mod names;
mod paths;

use std::fmt;

use serde::{Deserialize, Serialize};
use wasm_hook_actions::{Action, Command, How, Kind as Does};

pub use self::names::{ActionPattern, EventName};
use self::paths::Reach;
use crate::{
    agents,
    event::{Event, Kind, Phase},
    repository,
    text::wildcard,
};

/// Every key that is given must hold, for any one of its items.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct When {
    pub events: Vec<EventName>,
    pub tools: Vec<Kind>,
    pub programs: Vec<String>,
    pub commands: Vec<String>,
    pub actions: Vec<ActionPattern>,
    pub reads: Vec<String>,
    pub changes: Vec<String>,
    pub connects: Vec<String>,
    pub mcp: Vec<String>,
    pub branches: Vec<String>,
    pub content: Vec<String>,
    /// At an event with output, that must hold a secret.
    pub secret_in_output: bool,
}

/// A command of a call, or one action. With neither, it is the whole call.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    pub command: Option<usize>,
    pub action: Option<&'a Action>,
}

/// The keys that pick out subjects, the least particular first.
#[derive(Clone, Copy)]
enum Key {
    Programs,
    Commands,
    Actions,
    Reads,
    Changes,
    Connects,
}

impl When {
    pub fn names(&self, event: &Event) -> bool {
        self.events
            .iter()
            .any(|EventName(name)| *name == event.name)
    }

    /// Whether a rule with code is to run. It also does where a line might run one of the programs, to judge for itself.
    pub fn matches(&self, event: &Event) -> bool {
        let holds = |key: Key| match key {
            Key::Programs => event.analysis().may_run(&self.programs),
            _ => key
                .subjects(event)
                .any(|subject| self.picks(key, subject, event, Reach::Touches)),
        };
        self.fits_call(event) && self.keys().all(holds)
    }

    /// The subject that meets these conditions and that `unless` does not excuse, if there is one.
    pub fn find<'e>(&self, unless: &Self, event: &'e Event) -> Option<Subject<'e>> {
        if !self.fits_call(event) {
            return None;
        }
        let may_excuse = *unless != Self::default() && unless.fits_call(event);
        let is_left = |subject: &Subject| {
            !may_excuse
                || !unless
                    .keys()
                    .all(|key| unless.excuses(key, *subject, event))
        };
        let mut found = None;
        for key in self.keys() {
            let mut picked = key
                .subjects(event)
                .filter(|subject| self.picks(key, *subject, event, Reach::Touches));
            found = Some(picked.find(is_left)?);
        }
        match (found, unless.keys().last()) {
            (Some(subject), _) => Some(subject),
            // An allow-list: each command, or each action of that sort, must be on it.
            (None, Some(key)) if may_excuse => key
                .subjects(event)
                .filter(|subject| key.is_about(*subject, event))
                .find(is_left),
            (None, _) => Some(Subject::default()).filter(is_left),
        }
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        let lengths = [
            (Key::Programs, self.programs.len()),
            (Key::Commands, self.commands.len()),
            (Key::Actions, self.actions.len()),
            (Key::Reads, self.reads.len()),
            (Key::Changes, self.changes.len()),
            (Key::Connects, self.connects.len()),
        ];
        lengths
            .into_iter()
            .filter(|(_, length)| *length > 0)
            .map(|(key, _)| key)
    }

    fn fits_call(&self, event: &Event) -> bool {
        let tool = event.tool.as_ref();
        let is_on_branch = || {
            repository::branch(event.cwd.as_ref())
                .is_some_and(|branch| any_fits(&self.branches, &branch))
        };
        let has_text = |text: &String| {
            self.content
                .iter()
                .any(|pattern| crate::text::wildcard(&format!("*{pattern}*"), text))
        };
        (self.events.is_empty() || self.names(event))
            && (self.tools.is_empty()
                || tool.is_some_and(|tool| self.tools.iter().any(|kind| tool.is(*kind))))
            && (self.mcp.is_empty() || self.mcp.iter().any(|pattern| is_mcp_tool(pattern, event)))
            && (self.branches.is_empty() || is_on_branch())
            && (self.content.is_empty() || texts_of(event).iter().any(has_text))
            && (!self.secret_in_output
                || event.phase() != Phase::Output
                || agents::output::masked(event).is_some())
    }

    fn picks(&self, key: Key, subject: Subject, event: &Event, reach: Reach) -> bool {
        let command = subject.command_in(event);
        if !key.is_about(subject, event) && !matches!(key, Key::Programs | Key::Commands) {
            return false;
        }
        match (key, subject.action) {
            (Key::Programs, _) => command.is_some_and(|command| {
                self.programs
                    .iter()
                    .any(|name| wildcard(&name.to_lowercase(), &command.program))
            }),
            (Key::Commands, _) => {
                let catalog = event.catalog.get_or_init(Default::default);
                command.is_some_and(|command| {
                    self.commands
                        .iter()
                        .any(|pattern| command.fits(pattern, catalog))
                })
            }
            (_, None) => false,
            (Key::Actions, Some(action)) => self.actions.iter().any(|pattern| pattern.fits(action)),
            (Key::Reads, Some(action)) => paths::any_fits(&self.reads, action, event.root(), reach),
            (Key::Changes, Some(action)) => {
                paths::any_fits(&self.changes, action, event.root(), reach)
            }
            (Key::Connects, Some(action)) => self
                .connects
                .iter()
                .any(|host| wildcard(&host.to_lowercase(), &action.target)),
        }
    }

    /// A command is excused by its actions if it has some of that sort, and each is.
    fn excuses(&self, key: Key, subject: Subject, event: &Event) -> bool {
        if matches!(key, Key::Programs | Key::Commands)
            || (subject.action.is_some() && key.is_about(subject, event))
        {
            return self.picks(key, subject, event, Reach::LiesWithin);
        }
        let is_own =
            |other: &Subject| other.command == subject.command && key.is_about(*other, event);
        let mut own = key.subjects(event).filter(is_own).peekable();
        own.peek().is_some() && own.all(|other| self.picks(key, other, event, Reach::LiesWithin))
    }
}

impl Key {
    fn subjects(self, event: &Event) -> impl Iterator<Item = Subject<'_>> {
        let analysis = event.analysis();
        let (commands, actions) = match self {
            Self::Programs | Self::Commands => (0..analysis.commands.len(), &[][..]),
            _ => (0..0, &analysis.actions[..]),
        };
        let commands = commands.map(|index| Subject {
            command: Some(index),
            action: None,
        });
        commands.chain(actions.iter().map(|action| Subject {
            command: action.command,
            action: Some(action),
        }))
    }

    /// Whether a subject is of the sort that this key speaks of.
    fn is_about(self, subject: Subject, event: &Event) -> bool {
        match (self, subject.action) {
            (Self::Programs | Self::Commands, _) => subject
                .command_in(event)
                .is_some_and(|command| command.is_listed && !command.program.is_empty()),
            (_, None) => false,
            (Self::Actions, _) => true,
            (Self::Connects, Some(action)) => matches!(action.kind, Does::Connect | Does::Send),
            (_, Some(action)) if action.is_remote || action.path().is_none() => false,
            (Self::Reads, Some(action)) => {
                matches!(action.kind, Does::Read | Does::Send) && action.how != Some(How::Quiet)
            }
            (Self::Changes, Some(action)) => action.kind.is_on_file() && action.kind != Does::Read,
        }
    }
}

impl Subject<'_> {
    pub fn command_in<'e>(&self, event: &'e Event) -> Option<&'e Command> {
        event.analysis().commands.get(self.command?)
    }
}

fn any_fits(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard(pattern, text))
}

/// `SERVER` or `SERVER/TOOL`, however the agent spells `-` and `_`.
fn is_mcp_tool(pattern: &str, event: &Event) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('-', "_");
    let (server, tool) = pattern.split_once('/').unwrap_or((pattern, "*"));
    let fits = |pattern: &str, detail: &str| {
        let sent = event.tool.as_ref().and_then(|tool| tool.detail(detail));
        sent.is_some_and(|sent| wildcard(&plain(pattern), &plain(sent)))
    };
    fits(server, "server") && fits(tool, "tool")
}

/// The text that a call carries.
fn texts_of(event: &Event) -> Vec<String> {
    if let Some(text) = event.output.as_ref().or(event.prompt.as_ref()) {
        return vec![text.clone()];
    }
    let mut texts: Vec<String> = event
        .files()
        .iter()
        .filter_map(|file| file.content.clone())
        .collect();
    texts.extend(event.command().map(str::to_owned));
    if texts.is_empty() && event.files().is_empty() {
        let mut pending = Vec::from_iter(event.input());
        while let Some(value) = pending.pop() {
            texts.extend(value.as_str().map(str::to_owned));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(
                value
                    .as_object()
                    .into_iter()
                    .flat_map(|members| members.values()),
            );
        }
    }
    texts
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let texts = |items: &[String]| items.join(", ");
        let lists = [
            (
                "events",
                self.events
                    .iter()
                    .map(|name| name.0.as_str())
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            (
                "tools",
                self.tools
                    .iter()
                    .map(|kind| kind.name())
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            ("programs", texts(&self.programs)),
            ("commands", texts(&self.commands)),
            (
                "actions",
                self.actions
                    .iter()
                    .map(ActionPattern::as_str)
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            ("reads", texts(&self.reads)),
            ("changes", texts(&self.changes)),
            ("connects", texts(&self.connects)),
            ("mcp", texts(&self.mcp)),
            ("branches", texts(&self.branches)),
            ("content", texts(&self.content)),
        ];
        let given = lists.iter().filter(|(_, list)| !list.is_empty());
        let mut parts: Vec<String> = given.map(|(key, list)| format!("{key} {list}")).collect();
        if self.secret_in_output {
            parts.push("output only if it holds a secret".to_owned());
        }
        if parts.is_empty() {
            parts.push("every event".to_owned());
        }
        f.write_str(&parts.join("; "))
    }
}
