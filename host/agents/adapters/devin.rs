//! Devin CLI, from its documentation. It runs the hooks in Claude Code's settings.

use serde_json::Value;

use super::claude;
use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_only,
        payload::has,
        registration::Borrowed,
        tools::tool,
    },
    event::Kind,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "devin",
    title: "Devin CLI",
    events: &[
        event("PreToolUse", carries!(DENY)),
        event("PermissionRequest", Carries::empty()),
        event("PostToolUse", Carries::empty()),
        event("UserPromptSubmit", Carries::empty()),
        event("Stop", Carries::empty()),
        event("SessionStart", Carries::empty()),
        event("SessionEnd", Carries::empty()),
    ],
    default_timeout: Time::seconds(5),
    blind_spots: &[
        "Output cannot be masked.",
        "It is not known to pass a hook's arguments. Without them the deadline is 4 seconds.",
    ],
    borrowed: Some(Borrowed {
        lender: &claude::AGENT,
        program: "devin",
        folder: Some(".config/devin"),
        drops_args: true,
        mark: |_| {},
    }),
    is_sender,
    project_variable: Some(PROJECT_VARIABLE),
    tools: &[
        tool("exec", Kind::Shell, "command", "workdir"),
        tool("read", Kind::Read, "file_path", ""),
        tool("write", Kind::Write, "file_path", "content"),
        tool("edit", Kind::Edit, "file_path", "new_string"),
    ],
    encode: exit_only::encode,
    ..BASE
};

const PROJECT_VARIABLE: &str = "DEVIN_PROJECT_DIR";

/// Its payloads are like Claude Code's, but name no transcript.
fn is_sender(payload: &Value) -> bool {
    let is_own_tool = payload["tool_name"] == "exec"
        && payload["hook_event_name"]
            .as_str()
            .is_some_and(|name| AGENT.spec(name).is_some());
    !has(payload, "transcript_path")
        && (is_own_tool || std::env::var_os(PROJECT_VARIABLE).is_some())
}
