//! Qwen Code: Claude Code's events with Gemini's tools.

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_code, nested,
        payload::{has, transcript_has},
        registration::{
            Policy, Registration, {self},
        },
        tools::{second_shell, tool},
    },
    event::{Event, Kind},
    system::reply::Reply,
};

pub static AGENT: Agent = Agent {
    name: "qwen",
    title: "Qwen Code",
    tested: Some("0.24.4"),
    events: &[
        event("PreToolUse", carries!(DENY | ASK)),
        event("PermissionRequest", carries!(DENY | ASK | ALLOW)),
        event("PostToolUse", carries!(INJECT | REPLACE)),
        event("PostToolUseFailure", Carries::empty()),
        event("PostToolBatch", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY | INJECT)),
        event("Stop", carries!(NOTICE | KEEP_GOING)),
        event("SessionStart", carries!(INJECT)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        event("Notification", Carries::empty()),
        event("InstructionsLoaded", Carries::empty()),
        event("MessageDisplay", Carries::empty()).on_request(),
    ],
    blind_spots: &["`@file` in a prompt sends the file with no tool call."],
    registration: Some(Registration {
        program: "qwen",
        folders: &[".qwen"],
        moved_by: Some(("QWEN_HOME", "")),
        project_file: Some(".qwen/settings.json"),
        managed_file: Some(SYSTEM_SETTINGS),
        off_switches: &[("settings.json", "/disableAllHooks", true)],
        has_skills: true,
        ..registration::BASE
    }),
    policies: &[Policy {
        files: &[SYSTEM_SETTINGS],
        switches: &[("/disableAllHooks", true)],
    }],
    is_sender: |payload| {
        transcript_has(payload, "/.qwen/")
            || (has(payload, "timestamp") && has(payload, "permission_mode"))
    },
    project_variable: Some("QWEN_PROJECT_DIR"),
    tools: &[
        tool("run_shell_command", Kind::Shell, "command", "directory"),
        second_shell("monitor", "command", "directory"),
        tool("read_file", Kind::Read, "file_path", ""),
        tool("write_file", Kind::Write, "file_path", "content"),
        tool("edit", Kind::Edit, "file_path", "new_string"),
        tool("grep_search", Kind::Search, "pattern", ""),
        tool("web_fetch", Kind::Web, "url", ""),
        tool("agent", Kind::Agent, "prompt", ""),
    ],
    harmless_tools: &[
        "get_goal",
        "list_agents",
        "skill",
        "tool_call",
        "tool_search",
        "update_goal",
    ],
    encode,
    exit_code: |event| exit_code::trailing(event, "\nExit Code: "),
    ..BASE
};

const SYSTEM_SETTINGS: &str = registration::by_system(
    "/etc/qwen-code/settings.json",
    "/Library/Application Support/QwenCode/settings.json",
    "C:/ProgramData/qwen-code/settings.json",
);

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = nested::body(answer, event);
    if let Some(output) = nested::in_place_of_output(answer).filter(|_| answer.output.is_some()) {
        // After a tool this does not halt: it is the one way to replace the output, context included.
        nested::halt(
            &mut body,
            &[Some(output), answer.context.clone()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("\n\n"),
        );
    }
    nested::reply(body, answer, event)
}
