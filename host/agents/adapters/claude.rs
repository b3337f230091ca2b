//! Claude Code.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_code, nested, output,
        payload::{has, transcript_has},
        registration::{
            Launch, Policy, Registration, {self},
        },
        tools::{ToolSpec, discard_worktree, other, second_shell, tool, upload},
        transcripts::{Conversation, Format},
    },
    event::{Event, Kind},
    system::reply::Reply,
    text::units::Time,
};

pub const TOOLS: &[ToolSpec] = &[
    tool("Bash", Kind::Shell, "command", ""),
    tool("PowerShell", Kind::Shell, "command", ""),
    second_shell("Monitor", "command", ""),
    tool("Read", Kind::Read, "file_path", ""),
    tool("Write", Kind::Write, "file_path", "content"),
    tool("Edit", Kind::Edit, "file_path", "new_string"),
    tool("Grep", Kind::Search, "pattern", ""),
    tool("WebFetch", Kind::Web, "url", ""),
    tool("Agent", Kind::Agent, "prompt", ""),
    upload("Artifact", "file_path", "file_paths"),
    upload("Projects", "local_path", ""),
    discard_worktree("ExitWorktree", "discard_changes"),
    other("EnterWorktree"),
    other("Skill"),
    other("SlashCommand"),
];

/// An administrator's settings, and the folder of files that are laid over them.
pub const MANAGED_SETTINGS: &[&str] = if cfg!(target_os = "macos") {
    &[
        "/Library/Application Support/ClaudeCode/managed-settings.json",
        "/Library/Application Support/ClaudeCode/managed-settings.d",
    ]
} else if cfg!(windows) {
    &[
        "C:/Program Files/ClaudeCode/managed-settings.json",
        "C:/Program Files/ClaudeCode/managed-settings.d",
    ]
} else {
    &[
        "/etc/claude-code/managed-settings.json",
        "/etc/claude-code/managed-settings.d",
    ]
};

pub static AGENT: Agent = Agent {
    name: "claude_code",
    title: "Claude Code",
    tested: Some("2.1.358"),
    events: &[
        event(
            "PreToolUse",
            carries!(DENY | ASK | ALLOW | INJECT | NOTICE | REWRITE | STOP),
        ),
        event("PermissionRequest", carries!(DENY | ASK | ALLOW | STOP)),
        event(
            "PostToolUse",
            carries!(DENY | INJECT | NOTICE | REPLACE | STOP),
        ),
        event("PostToolUseFailure", carries!(DENY | INJECT | NOTICE)),
        event("PostToolBatch", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE | STOP)),
        event("Stop", carries!(NOTICE | KEEP_GOING | STOP)),
        event("SessionStart", carries!(INJECT | NOTICE)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", carries!(INJECT)),
        event("SubagentStop", carries!(KEEP_GOING)),
        event("PreCompact", carries!(DENY)),
        event("PostCompact", Carries::empty()),
        event("Notification", Carries::empty()),
        event("Setup", Carries::empty()).on_request(),
        event("CwdChanged", Carries::empty()).on_request(),
        event("StopFailure", Carries::empty()).on_request(),
        event("TaskCompleted", carries!(DENY)).on_request(),
    ],
    default_timeout: Time::seconds(65),
    blind_spots: &[
        "`--bare` and `--safe-mode` run no hooks.",
        "The output of a command that fails cannot be masked.",
    ],
    registration: Some(Registration {
        program: "claude",
        folders: &[".claude"],
        moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
        project_file: Some(".claude/settings.json"),
        managed_file: Some(registration::by_system(
            "/etc/claude-code/managed-settings.d/wasm-hook.json",
            "/Library/Application Support/ClaudeCode/managed-settings.d/wasm-hook.json",
            "C:/Program Files/ClaudeCode/managed-settings.d/wasm-hook.json",
        )),
        layout: registration::settings(entry),
        off_switches: &[
            ("settings.json", "/disableAllHooks", true),
            ("settings.local.json", "/disableAllHooks", true),
        ],
        http_entry: Some(http_entry),
        has_skills: true,
        ..registration::BASE
    }),
    policies: &[Policy {
        files: MANAGED_SETTINGS,
        switches: &[("/allowManagedHooksOnly", true), ("/disableAllHooks", true)],
    }],
    transcripts: Some(Format {
        folder: "projects",
        markers: &["\"tool_use\""],
        directory: |_| None,
        read,
    }),
    is_sender: |payload| {
        transcript_has(payload, "/.claude/projects/")
            || (has(payload, "prompt_id") && !has(payload, "timestamp"))
    },
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    tools: TOOLS,
    harmless_tools: &[
        "AskUserQuestion",
        "CronCreate",
        "CronDelete",
        "CronList",
        "DeferredToolPlaceholder",
        "EnterPlanMode",
        "ExitPlanMode",
        "ListAgents",
        "ReportFindings",
        "ScheduleWakeup",
        "SendMessage",
        "TaskCreate",
        "TaskGet",
        "TaskList",
        "TaskOutput",
        "TaskStop",
        "TaskUpdate",
        "TodoWrite",
        "ToolSearch",
    ],
    accepts: |answer, event| answer.output.is_none() || replacement(answer, event).is_some(),
    encode,
    exit_code,
    ..BASE
};

/// Anything but the result's own shape is silently ignored.
fn replacement(answer: &Answer, event: &Event) -> Option<Value> {
    output::reshape(&event.payload["tool_response"], answer.output.as_ref()?)
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = nested::body(answer, event);
    if let Some(result) = replacement(answer, event) {
        nested::specific(&mut body, event, "updatedToolOutput", result);
    }
    if event.name == "PermissionRequest" && answer.stop.is_some() {
        body["hookSpecificOutput"]["decision"]["interrupt"] = true.into();
    }
    nested::reply(body, answer, event)
}

fn entry(launch: &Launch) -> Value {
    let mut handler = match &launch.path {
        Some(path) => json!({"type": "command", "command": path, "args": launch.args()}),
        None => json!({"type": "command", "command": launch.line()}),
    };
    handler["timeout"] = launch.seconds();
    if launch.is_gate() {
        handler["onFailure"] = "block".into();
    }
    registration::group(handler)
}

fn http_entry(launch: &Launch, url: &str, token: &str) -> Value {
    registration::group(json!({
        "type": "http",
        "url": url,
        "headers": {"Authorization": format!("Bearer {token}"), registration::PROJECT_HEADER: "$CLAUDE_PROJECT_DIR"},
        "allowedEnvVars": ["CLAUDE_PROJECT_DIR"],
        "timeout": launch.seconds(),
        "onFailure": "block",
    }))
}

fn read(line: &Value, conversation: &mut Conversation) {
    conversation.move_to(&line["cwd"]);
    if let Some(session) = line["sessionId"].as_str() {
        conversation.session = Some(session.to_owned());
    }
    let blocks = line["message"]["content"]
        .as_array()
        .or(line["content"].as_array());
    for block in blocks.into_iter().flatten() {
        if block["type"] == "tool_use" {
            conversation.add(&block["id"], &block["name"], block["input"].clone());
        }
    }
    // A `progress` line wraps one of a subagent's own lines.
    if line["type"] == "progress" {
        read(&line["data"]["message"], conversation);
    }
}

/// A failure has an event of its own. A command that goes on in the background has not ended.
fn exit_code(event: &Event) -> Option<i64> {
    if event.name == "PostToolUseFailure" {
        return exit_code::leading(&event.payload["error"], "Exit code ");
    }
    let response = &event.payload["tool_response"];
    let is_in_doubt = ["backgroundTaskId", "returnCodeInterpretation"]
        .iter()
        .any(|key| !response[key].is_null());
    (!is_in_doubt && response["interrupted"] != true).then_some(0)
}
