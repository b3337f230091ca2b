//! The agents: how each is recognised, what it sends, what it can be told, and how it is set up.
//!
//! Nothing outside this module knows an agent's name. A new agent is one file and one entry in [`ALL`].

mod answer;
mod antigravity;
mod claude;
mod codebuddy;
mod codex;
mod copilot;
mod cursor;
mod decode;
mod gemini;
mod generic;
mod grok;
pub mod hook_files;
mod minimax;
mod nested;
mod opencode;
pub mod output;
mod payload;
mod qwen;
pub mod registration;
mod rewrite;
mod sample;
mod script;
mod tools;
pub mod transcripts;
mod vscode;

pub use answer::{Answer, Decision, Undelivered, carry};
pub use decode::{Call, Hint, MAX_PAYLOAD};
pub use generic::UNKNOWN;
pub use payload::parse as parse_json;
pub use sample::Sample;
use serde_json::Value;

use self::{
    registration::{Borrowed, Policy, Registration},
    tools::ToolSpec,
};
use crate::{event::Event, reply::Reply, units::Time};

/// In the order in which they are tested for: an agent comes before those that it imitates.
pub static ALL: [&Agent; 14] = [
    &generic::AGENT,
    &opencode::AGENT,
    &grok::AGENT,
    &cursor::AGENT,
    &antigravity::AGENT,
    &minimax::AGENT,
    &codebuddy::WORKBUDDY,
    &codebuddy::AGENT,
    &qwen::AGENT,
    &gemini::AGENT,
    &codex::AGENT,
    &vscode::AGENT,
    &copilot::AGENT,
    &claude::AGENT,
];

/// The agent that `test`, `bench` and `replay` assume.
pub static DEFAULT: &Agent = &claude::AGENT;

pub struct Agent {
    pub name: &'static str,
    pub title: &'static str,
    /// The version that the real-agent suite drives; `None` if support rests on documentation alone.
    pub tested: Option<&'static str>,
    pub events: &'static [EventSpec],
    /// How long it waits for a hook whose registration names no timeout.
    pub patience: Time,
    /// Whether approving a hook's ask overrides the user's own deny list.
    pub ask_outranks_deny_list: bool,
    /// Calls that it never shows to a hook.
    pub blind_spots: &'static [&'static str],
    pub registration: Option<Registration>,
    /// Set if it has no registration of its own, and runs another agent's.
    pub borrowed: Option<Borrowed>,
    /// Settings, most of them an administrator's, that keep it from running the user's hooks.
    pub policies: &'static [Policy],
    pub transcripts: Option<transcripts::Format>,
    /// Whether only this agent can have sent the payload. That overrides `--platform`.
    is_sender: fn(&Value) -> bool,
    /// Whether it is the best guess when nothing else decides.
    is_likely: fn(&Value) -> bool,
    /// Adds Claude Code's keys to a payload that has others.
    adapt: fn(&mut Value, Option<&str>),
    project_variable: Option<&'static str>,
    tools: &'static [ToolSpec],
    /// Splits the name of a tool that no table lists into MCP server and tool.
    split_mcp: fn(&str) -> Option<(&str, &str)>,
    /// A character that its file tools drop from the start of a path.
    path_mark: Option<char>,
    /// Whether its shell tool is PowerShell on Windows.
    uses_powershell: bool,
    /// Whether a reply can really hold the answer, given its size and shape.
    accepts: fn(&Answer, &Event) -> bool,
    encode: fn(&Answer, &Event) -> Reply,
}

/// One row of the matrix of what each agent can carry.
pub struct EventSpec {
    /// The agent's spelling.
    pub raw: &'static str,
    pub name: &'static str,
    /// A union of the flags in [`carry`].
    pub carries: u16,
    pub when: Registered,
}

/// Whether `install` registers an event.
#[derive(Clone, Copy, PartialEq)]
pub enum Registered {
    Always,
    /// Only with `--event`, as it fires on each model request or only repeats another.
    OnRequest,
    /// It is another spelling.
    Never,
}

const fn event(name: &'static str, carries: u16) -> EventSpec {
    renamed(name, name, carries)
}

const fn renamed(raw: &'static str, name: &'static str, carries: u16) -> EventSpec {
    EventSpec { raw, name, carries, when: Registered::Always }
}

impl EventSpec {
    const fn on_request(self) -> Self {
        Self { when: Registered::OnRequest, ..self }
    }

    const fn unregistered(self) -> Self {
        Self { when: Registered::Never, ..self }
    }
}

/// What most agents have in common.
const BASE: Agent = Agent {
    name: "",
    title: "",
    tested: None,
    events: &[],
    patience: Time::seconds(60),
    ask_outranks_deny_list: false,
    blind_spots: &[],
    registration: None,
    borrowed: None,
    policies: &[],
    transcripts: None,
    is_sender: |_| false,
    is_likely: |_| false,
    adapt: |_, _| {},
    project_variable: None,
    tools: &[],
    split_mcp: |_| None,
    path_mark: None,
    uses_powershell: false,
    accepts: |_, _| true,
    encode: |answer, event| nested::reply(nested::body(answer, event), answer, event),
};

pub fn named(name: &str) -> Result<&'static Agent, String> {
    let name = if name == "claude" { claude::AGENT.name } else { name };
    ALL.into_iter()
        .find(|agent| agent.name == name)
        .ok_or_else(|| format!("`{name}` is not a platform; choose from {}", ALL.map(|agent| agent.name).join(", ")))
}

/// Whether some agent has an event of this name, in either spelling; if so, its common name.
pub fn common_event_name(name: &str) -> Option<&'static str> {
    ALL.iter().find_map(|agent| agent.spec(name)).map(|spec| spec.name)
}

impl Agent {
    /// The event with this spelling, or else with this common name.
    pub fn spec(&self, name: &str) -> Option<&'static EventSpec> {
        let events = self.events;
        events.iter().find(|spec| spec.raw == name).or_else(|| events.iter().find(|spec| spec.name == name))
    }

    /// The agent whose registration it runs: itself, unless it borrows one.
    pub fn registrant(&'static self) -> &'static Self {
        self.borrowed.as_ref().map_or(self, |borrowed| borrowed.lender)
    }

    pub fn carries(&self, event: &Event) -> u16 {
        event
            .raw_name
            .as_deref()
            .and_then(|raw| self.spec(raw))
            .or_else(|| self.spec(&event.name))
            .map_or(0, |spec| spec.carries)
    }

    pub fn encode(&self, answer: &Answer, event: &Event) -> Reply {
        (self.encode)(answer, event)
    }
}

fn detect(payload: &Value, flag: Option<&'static Agent>) -> &'static Agent {
    let sender = ALL.into_iter().find(|agent| (agent.is_sender)(payload));
    sender.or(flag).or_else(|| ALL.into_iter().find(|agent| (agent.is_likely)(payload))).unwrap_or(&UNKNOWN)
}
