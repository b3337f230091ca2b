//! Pi, through an extension of ours.

use super::generic;
use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, renamed},
        carries::carries,
        exit_code,
        registration::{self, Layout, Registration, TimeoutField},
        tools::tool,
    },
    event::Kind,
};

pub static AGENT: Agent = Agent {
    name: "pi",
    title: "Pi",
    tested: Some("1.12.0"),
    events: &[
        renamed(
            "tool_call",
            "PreToolUse",
            carries!(DENY | INJECT | NOTICE | REWRITE),
        ),
        renamed(
            "tool_result",
            "PostToolUse",
            carries!(DENY | INJECT | NOTICE | REPLACE),
        ),
        renamed(
            "input",
            "UserPromptSubmit",
            carries!(DENY | INJECT | NOTICE),
        ),
        renamed("agent_end", "Stop", carries!(NOTICE | KEEP_GOING)),
        renamed("session_start", "SessionStart", carries!(NOTICE)),
        renamed("session_shutdown", "SessionEnd", Carries::empty()),
    ],
    blind_spots: &["`--no-extensions` loads no hook."],
    registration: Some(Registration {
        program: "pi",
        folders: &[".pi/agent"],
        moved_by: Some(("PI_CODING_AGENT_DIR", "")),
        user_file: "extensions/wasm-hook.js",
        project_file: Some(".pi/extensions/wasm-hook.js"),
        layout: Layout::Plugin(include_str!("../plugins/pi.js")),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| payload["agent"] == "pi",
    tools: &[
        tool("bash", Kind::Shell, "command", ""),
        tool("read", Kind::Read, "path", ""),
        tool("write", Kind::Write, "path", "content"),
        tool("edit", Kind::Edit, "path", "newText"),
        tool("find", Kind::Search, "pattern", ""),
    ],
    path_mark: Some('@'),
    encode: generic::encode,
    exit_code: |event| match event.payload["is_error"].as_bool()? {
        true => exit_code::trailing(event, "Command exited with code "),
        false => Some(0),
    },
    ..BASE
};
