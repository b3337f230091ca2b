//! The record of one question, and of its answer.

use std::{fs::File, path::PathBuf, time::Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    agents::Call,
    disk::{self, Sync},
    event::Kind,
    home::Home,
    text, tidy,
};

const KEPT_FILES: usize = 400;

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
    /// The hash of the project, the directory and the action.
    pub action: String,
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

impl Ticket {
    pub fn new(call: &Call, rewritten: Option<&Value>, reason: String) -> Self {
        let event = &call.event;
        // Call ids and descriptions change when the agent retries, so they are left out.
        let action = match &event.tool {
            Some(tool) if tool.command.is_some() => json!(event.command()),
            Some(tool) if !tool.files.is_empty() && tool.kind != Kind::Search => {
                let replaced = ["old_string", "oldString", "old_str", "TargetContent", "replace_all"]
                    .map(|key| event.input().and_then(|input| input.get(key)));
                json!([
                    tool.files.iter().map(|file| json!([file.action, file.path, file.content])).collect::<Vec<_>>(),
                    replaced
                ])
            }
            Some(tool) => json!([tool.detail("tool").unwrap_or(&tool.name), event.input()]),
            None => json!([event.name, event.prompt]),
        };
        let details =
            event.tool.as_ref().filter(|tool| tool.command.is_none() && tool.files.is_empty()).and(event.input());
        let subject = [
            event.subject().or_else(|| event.prompt.clone()),
            details.map(Value::to_string),
            rewritten.map(|input| format!("→ {input}")),
        ];
        Self {
            action: text::sha256(json!([event.root().to_string_lossy(), event.cwd, action]).to_string()),
            state: State::Waiting,
            since: 0,
            agent: call.agent.title.to_owned(),
            dir: event.cwd.clone(),
            subject: text::clip(&subject.into_iter().flatten().collect::<Vec<_>>().join("\n"), 64 << 10).into_owned(),
            reason,
        }
    }

    pub fn code(&self) -> String {
        self.action.chars().take(8).collect()
    }

    /// The ticket with this code, unless it has expired or the clock has been set back.
    pub fn load(home: &Home, code: &str) -> Option<Self> {
        let ticket: Self =
            disk::load_json(&file(home, Some(code).filter(|code| code.chars().all(|c| c.is_ascii_hexdigit()))?))
                .ok()??;
        (0..ticket.state.lifetime_seconds() * 1000)
            .contains(&(Timestamp::now().as_millisecond() - ticket.since))
            .then_some(ticket)
    }

    /// The stored ticket for the very same action.
    pub fn load_twin(&self, home: &Home) -> Option<Self> {
        Self::load(home, &self.code()).filter(|twin| twin.action == self.action)
    }

    pub fn lock(&self, home: &Home, deadline: Instant) -> Result<File> {
        tidy::keep_newest(&home.approvals(), KEPT_FILES);
        disk::lock(&file(home, &self.code()), deadline)
    }

    pub fn save(&mut self, home: &Home) -> Result<()> {
        self.since = Timestamp::now().as_millisecond();
        disk::save_json(&file(home, &self.code()), self, Sync::Skip)
    }
}
