//! MiniMax Code, whose strict parser discards a whole reply for one flaw, and then runs the tool.

use serde_json::json;

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_code, nested,
        registration::{
            Layout, Registration, {self},
        },
        tools::tool,
    },
    event::{Event, Kind},
    system::reply::Reply,
    text,
    text::units::Time,
};

/// It reads no more than 64 KiB of a reply, so the context and the input each get a share.
const MAX_PART: usize = 12_000;

pub static AGENT: Agent = Agent {
    name: "minimax",
    title: "MiniMax Code",
    tested: Some("0.9.3"),
    events: &[
        event(
            "PreToolUse",
            carries!(DENY | ASK | ALLOW | INJECT | NOTICE | REWRITE | STOP),
        ),
        event("PermissionRequest", carries!(DENY | ASK)),
        event("PostToolUse", carries!(DENY | INJECT | NOTICE | STOP)),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE | STOP)),
        event("Stop", carries!(NOTICE | KEEP_GOING)),
        event("SessionStart", carries!(INJECT | NOTICE | STOP)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        event("PostCompact", Carries::empty()),
    ],
    default_timeout: Time::seconds(5),
    blind_spots: &[
        "A call whose payload is above 1 MiB, such as a large write, reaches no hook.",
        "Output cannot be masked.",
    ],
    registration: Some(Registration {
        program: "mcode",
        folders: &[".minimax"],
        moved_by: Some(("MINIMAX_DATA_DIR", "")),
        user_file: "hooks.json",
        project_file: Some(".minimax/hooks.json"),
        layout: Layout::Settings {
            root: "hooks",
            required: || json!({"enabled": true}),
            entry: |launch| {
                registration::group(
                    json!({"type": "command", "command": launch.guarded_line(), "timeout": launch.seconds()}),
                )
            },
        },
        timeout: Time::seconds(10),
        max_timeout: Some(Time::seconds(10)),
        left_to_user: Some(
            "a project's hooks must each be switched on in its Settings; the user's own need no step",
        ),
        off_switches: &[("hooks.json", "/enabled", false)],
        plugin: Some([
            "plugins/wasm-hook",
            ".claude-plugin/plugin.json",
            "hooks/hooks.json",
        ]),
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["session_id"]
            .as_str()
            .is_some_and(|id| id.starts_with("mvs_"))
    },
    project_variable: Some("MINIMAX_PROJECT_DIR"),
    tools: &[
        tool("bash", Kind::Shell, "command", ""),
        tool("read", Kind::Read, "path", ""),
        tool("write", Kind::Write, "path", "content"),
        tool("edit", Kind::Edit, "file_path", "new_string"),
        tool("grep", Kind::Search, "pattern", ""),
        tool("web_fetch", Kind::Web, "url", ""),
        tool("task", Kind::Agent, "prompt", ""),
    ],
    harmless_tools: &[
        "mcp_invoke",
        "skill",
        "task_append",
        "task_output",
        "task_query",
        "task_stop",
        "todowrite",
        "tool_search",
    ],
    accepts: |answer, _| {
        answer
            .input
            .as_ref()
            .is_none_or(|input| input.to_string().len() <= MAX_PART)
    },
    encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/details/execution/exitCode"),
    ..BASE
};

fn encode(answer: &Answer, event: &Event) -> Reply {
    let clip = |text: &Option<String>, limit| {
        text.as_ref()
            .map(|text| text::clip(text, limit).into_owned())
    };
    let answer = Answer {
        context: clip(&answer.context, MAX_PART),
        notice: clip(&answer.notice, 2000),
        stop: clip(&answer.stop, 2000),
        ..answer.clone()
    };
    nested::reply(nested::body(&answer, event), &answer, event)
}
