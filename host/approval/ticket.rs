//! The record of one question, and of its answer.

use std::{
    collections::BTreeSet,
    fs::File,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    agents::Call,
    event::{Event, Kind},
    home::Home,
    system::{
        disk::{
            Sync, {self},
        },
        tidy,
    },
    text,
    verdict::{
        Objection, {self},
    },
};

const MAX_SUBJECT: usize = 64 << 10;
/// Arguments in which the model only comments on a call. They change when it tries again.
const COMMENT_KEYS: [&str; 4] = ["description", "explanation", "instruction", "justification"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Waiting,
    /// Approved, and not yet used.
    Approved,
    Used,
    Refused,
}

impl State {
    pub fn lifetime_seconds(self) -> i64 {
        match self {
            Self::Waiting => 3600,
            Self::Approved => 600,
            // Long enough for the repeat firings of one action.
            Self::Used | Self::Refused => 10,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    /// The hash of the conversation, the project, the directory and the action.
    pub action: String,
    /// Each rule that asked, with its check.
    questions: BTreeSet<(String, Option<String>)>,
    pub state: State,
    /// When it entered that state, in milliseconds since 1970.
    pub since: i64,
    pub agent: String,
    pub dir: String,
    pub subject: String,
    pub reason: String,
}

fn file(home: &Home, code: &str) -> PathBuf {
    home.approvals().join(format!("{code}.json"))
}

/// What the call does, without what may differ between two firings of it.
fn action_of(event: &Event) -> Value {
    let Some(tool) = &event.tool else {
        return json!([event.name, event.prompt]);
    };
    if tool.kind == Kind::Shell {
        // A model that tries again often adds this.
        return json!(event.command().map(|line| line.trim().replace(" 2>&1", "")));
    }
    if matches!(tool.kind, Kind::Mcp | Kind::Other) {
        return json!([
            tool.detail("server"),
            tool.detail("tool").unwrap_or(&tool.name),
            event.input()
        ]);
    }
    let mut input = event.input().cloned().unwrap_or_default();
    if let Some(members) = input.as_object_mut() {
        members.retain(|key, _| !COMMENT_KEYS.contains(&key.to_lowercase().as_str()));
    }
    json!([tool.name, input])
}

/// The files of tickets that have run out, and their locks.
fn expired_files(home: &Home) -> Vec<PathBuf> {
    let longest = Duration::from_secs(State::Waiting.lifetime_seconds() as u64);
    let is_expired = |path: &PathBuf| {
        let age = path
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        age.is_some_and(|age| age > longest)
    };
    disk::children(&home.approvals())
        .into_iter()
        .filter(is_expired)
        .collect()
}

impl Ticket {
    pub fn new(call: &Call, rewritten: Option<&Value>, asks: &[Objection]) -> Self {
        let event = &call.event;
        let details = event
            .tool
            .as_ref()
            .filter(|tool| tool.command.is_none() && tool.files.is_empty())
            .and(event.input());
        let subject = [
            event.subject().or_else(|| event.prompt.clone()),
            details.map(Value::to_string),
            rewritten.map(|input| format!("→ {input}")),
        ];
        let subject = subject.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let action = json!([
            event.session,
            event.root().to_string_lossy(),
            event.cwd,
            action_of(event),
            rewritten
        ]);
        Self {
            action: text::sha256(action.to_string()),
            questions: asks
                .iter()
                .map(|ask| (ask.rule.clone(), ask.citation.check.clone()))
                .collect(),
            state: State::Waiting,
            since: 0,
            agent: call.agent.title.to_owned(),
            dir: event.cwd.clone(),
            subject: text::clip(
                &event.mask_for_log(&text::clip(&subject, 2 * MAX_SUBJECT)),
                MAX_SUBJECT,
            )
            .into_owned(),
            reason: event.mask_for_log(&verdict::explain(asks)),
        }
    }

    pub fn code(&self) -> String {
        self.action.chars().take(8).collect()
    }

    /// The ticket with this code, unless it has expired or the clock has been set back.
    pub fn load(home: &Home, code: &str) -> Option<Self> {
        let ticket: Self = disk::load_json(&file(
            home,
            Some(code).filter(|code| code.chars().all(|c| c.is_ascii_hexdigit()))?,
        ))
        .ok()??;
        (0..ticket.state.lifetime_seconds() * 1000)
            .contains(&(Timestamp::now().as_millisecond() - ticket.since))
            .then_some(ticket)
    }

    /// Those that wait for an answer, oldest first.
    pub fn waiting(home: &Home) -> Vec<Self> {
        let mut tickets = Vec::new();
        for path in disk::children(&home.approvals()) {
            let code = path
                .file_name()
                .and_then(|name| name.to_str()?.strip_suffix(".json"));
            tickets.extend(code.and_then(|code| Self::load(home, code)));
        }
        tickets.retain(|ticket| ticket.state == State::Waiting);
        tickets.sort_by_key(|ticket| ticket.since);
        tickets
    }

    /// The stored ticket for the very same action, unless a rule now asks something new.
    pub fn load_twin(&self, home: &Home) -> Option<Self> {
        let stored = Self::load(home, &self.code())?;
        (stored.action == self.action && stored.questions.is_superset(&self.questions))
            .then_some(stored)
    }

    pub fn lock(&self, home: &Home, deadline: Instant) -> Result<File> {
        tidy::remove(&expired_files(home));
        let lock = disk::lock(&file(home, &self.code()), deadline)?;
        // A lock that is in use must not look expired.
        let _ = lock.set_modified(SystemTime::now());
        Ok(lock)
    }

    pub fn save(&mut self, home: &Home) -> Result<()> {
        self.since = Timestamp::now().as_millisecond();
        disk::save_json(&file(home, &self.code()), self, Sync::Skip)
    }
}
