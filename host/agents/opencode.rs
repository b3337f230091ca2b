//! OpenCode, which runs no hook commands: a plugin of ours forwards its callbacks in the generic form.

use serde_json::json;

use super::{
    Agent, BASE,
    carry::{DENY, INJECT, KEEP_GOING, NOTICE, REPLACE, REWRITE, STOP},
    event, generic,
    payload::has,
    registration::{self, Launch, Layout, Registration},
    renamed,
    tools::tool,
};
use crate::event::Kind;

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    tested: Some("1.19.5"),
    events: &[
        renamed("tool.execute.before", "PreToolUse", DENY | INJECT | NOTICE | REWRITE | STOP),
        renamed("tool.execute.after", "PostToolUse", DENY | INJECT | NOTICE | REPLACE | STOP),
        renamed("chat.message", "UserPromptSubmit", DENY | INJECT | NOTICE),
        renamed("session.idle", "Stop", NOTICE | KEEP_GOING),
        renamed("session.created", "SessionStart", NOTICE),
        renamed("session.deleted", "SessionEnd", 0),
        // The community bridge sends Claude Code's names, and heeds little but the exit code.
        event("PreToolUse", DENY).unregistered(),
        event("PostToolUse", 0).unregistered(),
        event("UserPromptSubmit", 0).unregistered(),
        event("Stop", 0).unregistered(),
        event("SessionStart", 0).unregistered(),
    ],
    blind_spots: &["`--pure` loads no plugins.", "`opencode run` exits before a keep-going takes effect."],
    registration: Some(Registration {
        program: "opencode",
        folders: &[".config/opencode"],
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
        user_file: "plugins/wasm-hook.js",
        project_file: Some(".opencode/plugins/wasm-hook.js"),
        layout: Layout::Script(plugin),
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["agent"] == "opencode" || payload["session_id"].as_str().is_some_and(|id| id.starts_with("ses_"))
    },
    is_likely: |payload| has(payload, "hook_event_name") && std::env::var_os("OPENCODE_COMPAT").is_some(),
    tools: &[
        tool("bash", Kind::Shell, "command", "workdir"),
        tool("read", Kind::Read, "filePath", ""),
        tool("write", Kind::Write, "filePath", "content"),
        tool("edit", Kind::Edit, "filePath", "newString"),
        tool("grep", Kind::Search, "pattern", ""),
        tool("webfetch", Kind::Web, "url", ""),
        tool("task", Kind::Agent, "prompt", ""),
        tool("plan_enter", Kind::Other, "", ""),
        tool("plan_exit", Kind::Other, "", ""),
    ],
    // Only a guess: our plugin names the server itself.
    split_mcp: |name| name.split_once('_'),
    encode: generic::encode,
    ..BASE
};

fn plugin(launch: &Launch) -> String {
    let argv = json!([launch.program(), "--platform", launch.agent.name, "--deadline", launch.deadline().to_string()]);
    let settings = json!({"argv": argv, "timeout": launch.timeout.0, "optional": launch.path.is_none()});
    include_str!("opencode.js").replacen("const HOOK = {};", &format!("const HOOK = {settings};"), 1)
}
