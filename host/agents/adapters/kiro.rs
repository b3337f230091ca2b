//! Kiro's CLI 3 and IDE 1, from what others have measured. It goes by the exit code.

use serde_json::json;

use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_only,
        registration::{self, Layout, Registration},
        tools::tool,
    },
    event::Kind,
};

pub static AGENT: Agent = Agent {
    name: "kiro",
    title: "Kiro",
    events: &[
        event("PreToolUse", carries!(DENY)),
        event("PostToolUse", Carries::empty()),
        event("UserPromptSubmit", Carries::empty()),
        event("Stop", Carries::empty()),
        event("SessionStart", Carries::empty()),
    ],
    blind_spots: &[
        "Output cannot be masked.",
        "CLI 2 and IDE 0.x do not load this registration.",
    ],
    registration: Some(Registration {
        program: "kiro-cli",
        folders: &[".kiro"],
        moved_by: Some(("KIRO_HOME", "")),
        user_file: "hooks/wasm-hook.json",
        project_file: Some(".kiro/hooks/wasm-hook.json"),
        layout: Layout::OwnList(
            |launch| json!({"command": launch.guarded_line(), "timeout": launch.seconds()}),
        ),
        ..registration::BASE
    }),
    is_likely: |payload| {
        payload["tool_name"]
            .as_str()
            .is_some_and(|name| name == "execute_bash" || name.starts_with("fs_"))
    },
    tools: &[
        tool("execute_bash", Kind::Shell, "command", "cwd"),
        tool("execute_cmd", Kind::Shell, "command", "cwd"),
        tool("shell", Kind::Shell, "command", "cwd"),
        tool("fs_read", Kind::Read, "path", ""),
        tool("fs_write", Kind::Write, "path", "text"),
        tool("fs_append", Kind::Edit, "path", "text"),
        tool("str_replace", Kind::Edit, "path", "newStr"),
    ],
    split_mcp: |name| name.strip_prefix('@')?.split_once('/'),
    uses_powershell: true,
    encode: exit_only::encode,
    ..BASE
};
