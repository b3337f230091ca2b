//! Kimi Code.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        exit_code, exit_only, nested, payload,
        registration::{self, Layout, Registration},
        tools::{other, tool},
    },
    event::{Event, Kind},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "kimi",
    title: "Kimi Code",
    tested: Some("2.12.0"),
    events: &[
        event("PreToolUse", carries!(DENY | REWRITE)),
        event("PostToolUse", carries!(INJECT)),
        event("PostToolUseFailure", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY | INJECT)),
        event("Stop", carries!(KEEP_GOING)),
        event("SessionStart", Carries::empty()),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        event("PostCompact", Carries::empty()),
        event("Notification", Carries::empty()),
    ],
    default_timeout: Time::seconds(30),
    blind_spots: &[
        "A hook sees only the first 2,000 characters of output, so that cannot be masked.",
        "`kimi -p` exits with no Stop event.",
    ],
    registration: Some(Registration {
        program: "kimi",
        folders: &[".kimi-code"],
        moved_by: Some(("KIMI_CODE_HOME", "")),
        user_file: "config.toml",
        layout: Layout::TomlTables(
            |launch| json!({"command": launch.guarded_line(), "timeout": launch.seconds()}),
        ),
        max_timeout: Some(Time::seconds(600)),
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["client_type"]
            .as_str()
            .is_some_and(|client| client.starts_with("kimi"))
    },
    adapt,
    tools: &[
        tool("Bash", Kind::Shell, "command", "cwd"),
        tool("Read", Kind::Read, "path", ""),
        tool("ReadMediaFile", Kind::Read, "path", ""),
        tool("Write", Kind::Write, "path", "content"),
        tool("Edit", Kind::Edit, "path", "new_string"),
        tool("FetchURL", Kind::Web, "url", ""),
        tool("AgentSwarm", Kind::Agent, "prompt_template", ""),
        other("Skill"),
    ],
    harmless_tools: &[
        "AskUserQuestion",
        "CreateGoal",
        "CronCreate",
        "CronDelete",
        "CronList",
        "ExitPlanMode",
        "GetGoal",
        "SetGoalBudget",
        "TaskList",
        "TaskOutput",
        "TaskStop",
        "TodoList",
        "UpdateGoal",
    ],
    encode,
    exit_code: |event| match event.name.as_str() {
        "PostToolUseFailure" => exit_code::trailing(event, "Command failed with exit code: "),
        _ => (event.payload["tool_input"]["run_in_background"] != true).then_some(0),
    },
    ..BASE
};

fn adapt(payload: &mut Value, _: Option<&str>) {
    payload::alias(
        payload,
        &[
            ("tool_response", "/tool_output"),
            ("tool_response", "/error/message"),
        ],
    );
    if let Some(parts) = payload["prompt"].as_array() {
        let texts: Vec<&str> = parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect();
        payload["prompt"] = texts.join("\n").into();
    }
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    match (&answer.input, &answer.context) {
        (Some(input), _) => nested::plain(json!({"hookSpecificOutput": {"updatedInput": input}})),
        (_, Some(text)) if event.name == "PostToolUse" => {
            nested::plain(json!({"hookSpecificOutput": {"appendToolOutput": text}}))
        }
        _ => exit_only::encode(answer, event),
    }
}
