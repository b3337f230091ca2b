//! Cursor, from its documentation. Its ask is not enforced, and no rewrite has been seen to work.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, renamed},
        carries::carries,
        exit_code, nested,
        payload::{
            has, {self},
        },
        registration::{
            Layout, Registration, {self},
        },
        tools::tool,
    },
    event::{Event, Kind, Phase},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    events: &[
        renamed("preToolUse", "PreToolUse", carries!(DENY)),
        renamed("beforeMCPExecution", "PreToolUse", carries!(DENY)),
        renamed("beforeShellExecution", "PreToolUse", carries!(DENY)).unregistered(),
        renamed("beforeReadFile", "PreToolUse", carries!(DENY)).unregistered(),
        renamed("postToolUse", "PostToolUse", carries!(INJECT | REPLACE)),
        renamed("afterFileEdit", "PostToolUse", Carries::empty()).unregistered(),
        renamed("postToolUseFailure", "PostToolUseFailure", carries!(INJECT)),
        renamed("beforeSubmitPrompt", "UserPromptSubmit", carries!(DENY)),
        renamed("stop", "Stop", carries!(KEEP_GOING)),
        renamed("sessionStart", "SessionStart", carries!(INJECT)),
        renamed("sessionEnd", "SessionEnd", Carries::empty()),
        renamed("subagentStart", "SubagentStart", carries!(DENY)),
        renamed("subagentStop", "SubagentStop", carries!(KEEP_GOING)),
        renamed("preCompact", "PreCompact", carries!(NOTICE)),
    ],
    default_timeout: Time::seconds(30),
    blind_spots: &[
        "Tab completions are not tool calls.",
        "Only the output of MCP tools can be masked.",
    ],
    registration: Some(Registration {
        program: "cursor-agent",
        folders: &[".cursor"],
        user_file: "hooks.json",
        project_file: Some(".cursor/hooks.json"),
        managed_file: Some(registration::by_system(
            "/etc/cursor/hooks.json",
            "/Library/Application Support/Cursor/hooks.json",
            "C:/ProgramData/Cursor/hooks.json",
        )),
        // Not `failClosed`: the one reply known to pass under it is `allow`, which is the user's to give.
        layout: Layout::Settings {
            root: "hooks",
            required: || json!({"version": 1}),
            entry: |launch| json!({"command": launch.guarded_line(), "timeout": launch.seconds()}),
        },
        ..registration::BASE
    }),
    also_runs: &["~/.claude/settings.json", ".claude/settings.json"],
    is_sender: |payload| has(payload, "cursor_version"),
    adapt,
    project_variable: Some("CURSOR_PROJECT_DIR"),
    tools: &[
        tool("Shell", Kind::Shell, "command", "working_directory"),
        tool("Read", Kind::Read, "file_path", ""),
        tool("Write", Kind::Write, "file_path", "content"),
        tool("Delete", Kind::Delete, "file_path", ""),
        tool("Grep", Kind::Search, "pattern", ""),
    ],
    split_mcp: |name| {
        Some((
            "",
            name.strip_prefix("MCP:")
                .or_else(|| name.strip_prefix("mcp:"))?,
        ))
    },
    uses_powershell: true,
    replaces_only_mcp: true,
    encode,
    exit_code: |event| {
        exit_code::at(
            &serde_json::from_str(event.payload["tool_output"].as_str()?).ok()?,
            "/exitCode",
        )
    },
    ..BASE
};

fn adapt(payload: &mut Value, _: Option<&str>) {
    let implied = match payload["hook_event_name"].as_str().unwrap_or_default() {
        "beforeShellExecution" => Some(("Shell", json!({"command": payload["command"]}))),
        "beforeReadFile" => Some(("Read", json!({"file_path": payload["file_path"]}))),
        "afterFileEdit" => Some((
            "Edit",
            json!({"file_path": payload["file_path"], "edits": payload["edits"]}),
        )),
        _ => None,
    };
    if let Some((name, input)) = implied {
        payload::supply(payload, "tool_name", name);
        payload::supply(payload, "tool_input", input);
    }
    if has(payload, "mcp_server_name") {
        payload::alias(payload, &[("mcp_tool_name", "/tool_name")]);
    }
    if let Some(dir) =
        payload::text(&payload["tool_input"], &["cwd"]).filter(|_| payload["tool_name"] == "Shell")
    {
        payload["cwd"] = dir.into();
    }
    payload::alias(
        payload,
        &[
            ("workspace_cwd", "/workspace_roots/0"),
            ("tool_response", "/tool_output"),
            ("error", "/error_message"),
        ],
    );
    payload::unwrap_json(payload, "tool_response");
    // On Windows it writes a folder as the path of its URL: `/c:/work`.
    for key in ["workspace_cwd", "cwd"] {
        let without_slash = payload[key]
            .as_str()
            .and_then(|folder| folder.strip_prefix('/'));
        if let Some(folder) =
            without_slash.filter(|folder| wasm_hook_actions::path::has_drive(folder))
        {
            payload[key] = folder.into();
        }
    }
    // A user who stopped the agent does not want it started again.
    let settled = payload["loop_count"].as_u64() > Some(0) || payload["status"] == "aborted";
    payload::supply(payload, "stop_hook_active", settled);
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = match (event.phase(), answer.denial()) {
        (Phase::Prompt, Some(reason)) => json!({"continue": false, "user_message": reason}),
        (Phase::Prompt, None) => json!({"continue": true}),
        (Phase::BeforeTool, Some(reason)) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        (_, Some(reason)) => json!({"permission": "deny", "user_message": reason}),
        (_, None) => json!({}),
    };
    if let Some(text) = &answer.output {
        body["updated_mcp_tool_output"] = json!({"content": [{"type": "text", "text": text}]});
    }
    if let Some(context) = &answer.context {
        body["additional_context"] = context.as_str().into();
    }
    if let Some(notice) = &answer.notice {
        body["user_message"] = notice.as_str().into();
    }
    if let Some(reason) = &answer.keep_going {
        body["followup_message"] = reason.as_str().into();
    }
    nested::reply(body, answer, event)
}
