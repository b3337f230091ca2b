//! Factory Droid.

use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_code,
        payload::transcript_has,
        registration::{self, Registration},
        tools::tool,
    },
    event::Kind,
};

pub static AGENT: Agent = Agent {
    name: "droid",
    title: "Factory Droid",
    tested: Some("0.215.0"),
    events: &[
        event("PreToolUse", carries!(DENY)),
        event("PostToolUse", carries!(INJECT)),
        event("UserPromptSubmit", Carries::empty()),
        event("Stop", carries!(KEEP_GOING)),
        event("SessionStart", carries!(INJECT)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        event("Notification", Carries::empty()),
    ],
    blind_spots: &[
        "Output cannot be masked.",
        "There is no event after a command that fails.",
    ],
    registration: Some(Registration {
        program: "droid",
        folders: &[".factory"],
        outranked_by: &["hooks.json", "hooks/hooks.json"],
        project_file: Some(".factory/settings.json"),
        off_switches: &[
            ("settings.json", "/hooksDisabled", true),
            ("settings.json", "/hooks/hooksDisabled", true),
            ("hooks.json", "/hooksDisabled", true),
        ],
        ..registration::BASE
    }),
    is_sender: |payload| transcript_has(payload, "/.factory/"),
    project_variable: Some("FACTORY_PROJECT_DIR"),
    tools: &[
        tool("Execute", Kind::Shell, "command", ""),
        tool("Read", Kind::Read, "file_path", ""),
        tool("Create", Kind::Write, "file_path", "content"),
        tool("Edit", Kind::Edit, "file_path", "new_str"),
        tool("FetchUrl", Kind::Web, "url", ""),
    ],
    harmless_tools: &[
        "AskUser",
        "ExitSpecMode",
        "Skill",
        "TaskOutput",
        "TaskStop",
        "TodoWrite",
        "ToolSearch",
    ],
    split_mcp: |name| name.split_once("___"),
    uses_powershell: true,
    exit_code: |event| exit_code::trailing(event, "[Process exited with code "),
    ..BASE
};
