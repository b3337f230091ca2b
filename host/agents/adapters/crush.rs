//! Crush, from its documentation.

use serde_json::json;

use crate::{
    agents::protocol::{
        Agent,
        agent::{BASE, event},
        carries::carries,
        exit_only, nested,
        payload::{self, has},
        registration::{self, Registration},
        tools::tool,
    },
    event::Kind,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "crush",
    title: "Crush",
    events: &[event("PreToolUse", carries!(DENY | INJECT))],
    default_timeout: Time::seconds(30),
    blind_spots: &[
        "A subagent's calls reach no hook.",
        "There is no event after a tool, so output cannot be masked.",
    ],
    registration: Some(Registration {
        program: "crush",
        folders: &[".config/crush"],
        moved_by: Some(("XDG_CONFIG_HOME", "crush")),
        user_file: "crush.json",
        project_file: Some("crush.json"),
        layout: registration::settings(
            |launch| json!({"command": launch.guarded_line(), "timeout": launch.seconds()}),
        ),
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["event"].is_string() && has(payload, "cwd") && !has(payload, "hook_event_name")
    },
    adapt: |payload, _| payload::alias(payload, &[("hook_event_name", "/event")]),
    project_variable: Some("CRUSH_PROJECT_DIR"),
    tools: &[
        tool("bash", Kind::Shell, "command", "working_dir"),
        tool("view", Kind::Read, "file_path", ""),
        tool("write", Kind::Write, "file_path", "content"),
        tool("edit", Kind::Edit, "file_path", "new_string"),
        tool("download", Kind::Write, "file_path", ""),
        tool("fetch", Kind::Web, "url", ""),
        tool("agentic_fetch", Kind::Web, "url", ""),
    ],
    harmless_tools: &["job_kill", "job_output", "todos"],
    encode: |answer, event| match &answer.context {
        Some(context) => nested::plain(json!({"context": context})),
        None => exit_only::encode(answer, event),
    },
    ..BASE
};
