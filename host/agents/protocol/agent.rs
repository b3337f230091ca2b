//! What an adapter has to say about its agent.

use serde_json::Value;

use super::{
    answer::Answer,
    carries::Carries,
    nested,
    registration::{Borrowed, Policy, Registration},
    tools::{self, ToolSpec},
    transcripts,
};
use crate::{
    event::{Event, Kind, Masking},
    system::reply::Reply,
    text::units::Time,
};

/// All that is known of one agent. An adapter is one value of this type.
pub struct Agent {
    pub name: &'static str,
    pub title: &'static str,
    /// The version that the real-agent suite drives; `None` if support rests on documentation alone.
    pub tested: Option<&'static str>,
    pub events: &'static [EventSpec],
    /// How long it waits for a hook whose registration names no timeout.
    pub default_timeout: Time,
    /// Whether approving a hook's ask overrides the user's own deny list.
    pub ask_outranks_deny_list: bool,
    /// Calls that it never shows to a hook.
    pub blind_spots: &'static [&'static str],
    pub registration: Option<Registration>,
    /// Set if it has no registration of its own, and runs another agent's.
    pub borrowed: Option<Borrowed>,
    /// Other agents' files whose hooks it runs too, from `~/` or from the project.
    pub also_runs: &'static [&'static str],
    /// Settings, most of them an administrator's, that keep it from running the user's hooks.
    pub policies: &'static [Policy],
    pub transcripts: Option<transcripts::Format>,
    /// Whether only this agent can have sent the payload. That overrides `--platform`.
    pub(in crate::agents) is_sender: fn(&Value) -> bool,
    /// Whether it is the best guess when nothing else decides.
    pub(in crate::agents) is_likely: fn(&Value) -> bool,
    /// Adds Claude Code's keys to a payload that has others.
    pub(in crate::agents) adapt: fn(&mut Value, Option<&str>),
    pub(in crate::agents) project_variable: Option<&'static str>,
    pub(in crate::agents) tools: &'static [ToolSpec],
    /// Its tools that touch no file and start nothing, or whose own steps each reach the hook.
    pub(in crate::agents) harmless_tools: &'static [&'static str],
    /// Splits the name of a tool that no table lists into MCP server and tool.
    pub(in crate::agents) split_mcp: fn(&str) -> Option<(&str, &str)>,
    /// A character that its file tools drop from the start of a path.
    pub(in crate::agents) path_mark: Option<char>,
    /// Whether its shell tool is PowerShell on Windows.
    pub(in crate::agents) uses_powershell: bool,
    /// After a command, its exit status, if the payload reveals it.
    pub exit_code: fn(&Event) -> Option<i64>,
    /// Whether the only output that it lets a hook replace is an MCP tool's.
    pub(in crate::agents) replaces_only_mcp: bool,
    /// Whether a reply can really hold the answer, given its size and shape.
    pub(in crate::agents) accepts: fn(&Answer, &Event) -> bool,
    pub(in crate::agents) encode: fn(&Answer, &Event) -> Reply,
}

/// One event of one agent.
pub struct EventSpec {
    /// The agent's spelling.
    pub raw: &'static str,
    /// The name that rules see, which is Claude Code's where it has one.
    pub name: &'static str,
    pub carries: Carries,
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

/// An event that the agent calls by its common name.
pub const fn event(name: &'static str, carries: Carries) -> EventSpec {
    renamed(name, name, carries)
}

/// An event that the agent calls `raw`.
pub const fn renamed(raw: &'static str, name: &'static str, carries: Carries) -> EventSpec {
    EventSpec {
        raw,
        name,
        carries,
        when: Registered::Always,
    }
}

impl EventSpec {
    pub const fn on_request(self) -> Self {
        Self {
            when: Registered::OnRequest,
            ..self
        }
    }

    pub const fn unregistered(self) -> Self {
        Self {
            when: Registered::Never,
            ..self
        }
    }
}

/// What most agents have in common.
pub const BASE: Agent = Agent {
    name: "",
    title: "",
    tested: None,
    events: &[],
    default_timeout: Time::seconds(60),
    ask_outranks_deny_list: false,
    blind_spots: &[],
    registration: None,
    borrowed: None,
    also_runs: &[],
    policies: &[],
    transcripts: None,
    is_sender: |_| false,
    is_likely: |_| false,
    adapt: |_, _| {},
    project_variable: None,
    tools: &[],
    harmless_tools: &[],
    split_mcp: |_| None,
    path_mark: None,
    uses_powershell: false,
    exit_code: |_| None,
    replaces_only_mcp: false,
    accepts: |_, _| true,
    encode: |answer, event| nested::reply(nested::body(answer, event), answer, event),
};

impl Agent {
    /// The event with this spelling, or else with this common name.
    pub fn spec(&self, name: &str) -> Option<&'static EventSpec> {
        let events = self.events;
        events
            .iter()
            .find(|spec| spec.raw == name)
            .or_else(|| events.iter().find(|spec| spec.name == name))
    }

    /// The agent whose registration it runs: itself, unless it borrows one.
    pub fn registrant(&'static self) -> &'static Self {
        self.borrowed
            .as_ref()
            .map_or(self, |borrowed| borrowed.lender)
    }

    /// Its command; empty if it has none that could be told from another program's.
    pub fn program(&self) -> &'static str {
        let own = self
            .registration
            .as_ref()
            .map(|registration| registration.program);
        own.or(self.borrowed.as_ref().map(|borrowed| borrowed.program))
            .unwrap_or_default()
    }

    /// Whether some table says what its tool of this name does.
    pub fn knows_tool(&self, name: &str) -> bool {
        tools::is_listed(self, name) || self.harmless_tools.contains(&name)
    }

    /// When output can be masked, given the agent's name for the event in hand. That tells a bridge from our own plugin.
    pub fn masking(&self, raw_name: &str) -> Masking {
        let is_renamed = self
            .spec(raw_name)
            .is_some_and(|spec| spec.raw != spec.name);
        let replaces = |name: &str| {
            let own = self
                .events
                .iter()
                .find(|spec| is_renamed && spec.name == name);
            own.or_else(|| self.spec(name))
                .map(|spec| spec.carries.contains(Carries::REPLACE))
        };
        match (replaces("PostToolUse"), replaces("PostToolUseFailure")) {
            _ if self.replaces_only_mcp => Masking::Never,
            (Some(true), Some(false)) => Masking::OnSuccess,
            (Some(true), _) => Masking::Always,
            _ => Masking::Never,
        }
    }

    /// The effects that its reply to this event can have.
    pub fn carries(&self, event: &Event) -> Carries {
        let as_sent = event.raw_name.as_deref().and_then(|raw| self.spec(raw));
        let is_mcp = event
            .tool
            .as_ref()
            .is_some_and(|tool| tool.kind == Kind::Mcp);
        match as_sent.or_else(|| self.spec(&event.name)) {
            Some(spec) if self.replaces_only_mcp && !is_mcp => spec.carries - Carries::REPLACE,
            Some(spec) => spec.carries,
            None => Carries::empty(),
        }
    }

    pub fn encode(&self, answer: &Answer, event: &Event) -> Reply {
        (self.encode)(answer, event)
    }
}
