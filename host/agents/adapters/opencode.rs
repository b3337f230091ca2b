//! OpenCode, which runs no hook commands: a plugin of ours forwards its callbacks in the generic form.

use super::generic;
use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, event, renamed},
        carries::carries,
        exit_code,
        payload::has,
        registration::{
            Layout, Registration, TimeoutField, {self},
        },
        tools::{ToolSpec, other, second_shell, tool},
    },
    event::Kind,
};

pub const TOOLS: &[ToolSpec] = &[
    tool("bash", Kind::Shell, "command", "workdir"),
    tool("shell", Kind::Shell, "command", "workdir"),
    tool("read", Kind::Read, "filePath", ""),
    tool("write", Kind::Write, "filePath", "content"),
    tool("edit", Kind::Edit, "filePath", "newString"),
    tool("grep", Kind::Search, "pattern", ""),
    tool("webfetch", Kind::Web, "url", ""),
    tool("task", Kind::Agent, "prompt", ""),
    other("plan_enter"),
    other("plan_exit"),
    second_shell("background_process", "command", "workdir"),
];

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    tested: Some("1.19.5 and 2.2.5"),
    events: &[
        renamed(
            "tool.execute.before",
            "PreToolUse",
            carries!(DENY | INJECT | NOTICE | REWRITE | STOP),
        ),
        renamed(
            "tool.execute.after",
            "PostToolUse",
            carries!(DENY | INJECT | NOTICE | REPLACE | STOP),
        ),
        renamed(
            "chat.message",
            "UserPromptSubmit",
            carries!(DENY | INJECT | NOTICE),
        ),
        renamed("session.idle", "Stop", carries!(NOTICE | KEEP_GOING)),
        renamed("session.created", "SessionStart", carries!(NOTICE)),
        renamed("session.deleted", "SessionEnd", Carries::empty()),
        // Version 2 gives a plugin no way to show a notice.
        renamed(
            "v2:execute.before",
            "PreToolUse",
            carries!(DENY | INJECT | REWRITE | STOP),
        )
        .unregistered(),
        renamed(
            "v2:execute.after",
            "PostToolUse",
            carries!(DENY | INJECT | REPLACE | STOP),
        )
        .unregistered(),
        renamed("v2:prompt", "UserPromptSubmit", carries!(DENY | INJECT)).unregistered(),
        renamed("v2:idle", "Stop", carries!(KEEP_GOING)).unregistered(),
        // The community bridge sends Claude Code's names, and heeds little but the exit code.
        event("PreToolUse", carries!(DENY)).unregistered(),
        event("PostToolUse", Carries::empty()).unregistered(),
        event("UserPromptSubmit", Carries::empty()).unregistered(),
        event("Stop", Carries::empty()).unregistered(),
        event("SessionStart", Carries::empty()).unregistered(),
    ],
    blind_spots: &[
        "In version 1, `--pure` loads no plugins.",
        "In version 1, `opencode run` exits before a keep-going takes effect.",
        "In version 2, a script's `fetch` reaches no hook, though its tool calls do.",
        "Version 2 reports no start or end of a session, and a notice goes to the model, to pass on.",
    ],
    registration: Some(Registration {
        program: "opencode",
        folders: &[".config/opencode"],
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
        user_file: "plugins/wasm-hook.js",
        project_file: Some(".opencode/plugins/wasm-hook.js"),
        layout: Layout::Plugin(include_str!("../plugins/opencode.js")),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["agent"] == "opencode"
            || payload["session_id"]
                .as_str()
                .is_some_and(|id| id.starts_with("ses_"))
    },
    is_likely: |payload| {
        has(payload, "hook_event_name") && std::env::var_os("OPENCODE_COMPAT").is_some()
    },
    tools: TOOLS,
    harmless_tools: &["execute", "question", "skill", "todowrite"],
    // Only a guess: our plugin names the server itself.
    split_mcp: |name| name.split_once('_'),
    // Unless the plugin names another shell.
    uses_powershell: true,
    encode: generic::encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/metadata/exit"),
    ..BASE
};
