//! Kilo Code, which is built on OpenCode 1 and loads the same plugin.

use super::{generic, opencode};
use crate::agents::protocol::{
    Agent, Carries,
    agent::{BASE, renamed},
    carries::carries,
    exit_code,
    registration::{self, Layout, Registration, TimeoutField},
};

pub static AGENT: Agent = Agent {
    name: "kilo",
    title: "Kilo Code",
    tested: Some("7.7.9"),
    events: &[
        renamed(
            "tool.execute.before",
            "PreToolUse",
            carries!(DENY | INJECT | REWRITE | STOP),
        ),
        renamed(
            "tool.execute.after",
            "PostToolUse",
            carries!(DENY | INJECT | REPLACE | STOP),
        ),
        renamed("chat.message", "UserPromptSubmit", carries!(DENY | INJECT)),
        renamed("session.idle", "Stop", Carries::empty()),
        renamed("session.created", "SessionStart", Carries::empty()),
        renamed("session.deleted", "SessionEnd", Carries::empty()),
    ],
    blind_spots: &["`--pure` loads no plugins."],
    registration: Some(Registration {
        program: "kilocode",
        folders: &[".config/kilo"],
        moved_by: Some(("XDG_CONFIG_HOME", "kilo")),
        user_file: "plugins/wasm-hook.js",
        project_file: Some(".kilo/plugins/wasm-hook.js"),
        layout: Layout::Plugin(include_str!("../plugins/opencode.js")),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| payload["agent"] == "kilo",
    tools: opencode::TOOLS,
    harmless_tools: &[
        "board_post",
        "board_read",
        "cancel_wakeup",
        "cron_create",
        "cron_delete",
        "cron_list",
        "goal",
        "kilo_local_recall",
        "link_pr",
        "schedule_wakeup",
        "skill",
        "todowrite",
    ],
    uses_powershell: true,
    encode: generic::encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/metadata/exit"),
    ..BASE
};
