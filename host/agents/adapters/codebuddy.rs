//! CodeBuddy Code, and WorkBuddy, which embeds it.

use serde_json::Value;

use super::claude;
use crate::{
    agents::protocol::{
        Agent, Answer, Carries, Decision, EventSpec,
        agent::{BASE, event},
        carries::carries,
        exit_code, nested,
        payload::{
            has, transcript_has, {self},
        },
        registration::{
            Registration, {self},
        },
    },
    event::Event,
    system::reply::Reply,
};

const fn events(before_tool: Carries) -> [EventSpec; 13] {
    [
        event("PreToolUse", before_tool),
        event("PermissionRequest", carries!(DENY | ASK | ALLOW)),
        event("PostToolUse", carries!(INJECT | NOTICE | REPLACE)),
        event("PostToolUseFailure", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE | STOP)),
        event("Stop", carries!(NOTICE | KEEP_GOING)),
        event("SessionStart", carries!(INJECT)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", carries!(DENY)),
        event("PostCompact", Carries::empty()),
        event("Notification", Carries::empty()),
    ]
}

const ENGINE: Agent = Agent {
    adapt,
    project_variable: Some("CODEBUDDY_PROJECT_DIR"),
    tools: claude::TOOLS,
    harmless_tools: &[
        "AskUserQuestion",
        "DeferExecuteTool",
        "EnterPlanMode",
        "ExitPlanMode",
        "SendMessage",
        "TaskCreate",
        "TaskGet",
        "TaskList",
        "TaskOutput",
        "TaskStop",
        "TaskUpdate",
        "ToolSearch",
        "WaitForMcpServers",
    ],
    accepts,
    encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/exitCode"),
    ..BASE
};

pub static AGENT: Agent = Agent {
    name: "codebuddy",
    title: "CodeBuddy",
    tested: Some("2.192.0"),
    events: &events(carries!(DENY | ASK | ALLOW | NOTICE | REWRITE | STOP)),
    registration: Some(Registration {
        program: "codebuddy",
        folders: &[".codebuddy"],
        moved_by: Some(("CODEBUDDY_CONFIG_DIR", "")),
        project_file: Some(".codebuddy/settings.json"),
        off_switches: &[
            ("settings.json", "/disableAllHooks", true),
            ("settings.local.json", "/disableAllHooks", true),
        ],
        ..registration::BASE
    }),
    is_sender: |payload| transcript_has(payload, "/.codebuddy/"),
    is_likely: has_engine_fields,
    ..ENGINE
};

/// Its prompt has been reported to let a command through unasked, and no rewrite has been seen to work.
pub static WORKBUDDY: Agent = Agent {
    name: "workbuddy",
    title: "WorkBuddy",
    events: &events(carries!(DENY | ALLOW | NOTICE | STOP)),
    registration: Some(Registration {
        program: "workbuddy",
        folders: &[".workbuddy-ai", ".workbuddy"],
        project_file: Some(".workbuddy/settings.json"),
        ..registration::BASE
    }),
    is_sender: |payload| {
        let is_host =
            || std::env::var("CODEBUDDY_HOST").is_ok_and(|host| host.starts_with("workbuddy"));
        transcript_has(payload, "/.workbuddy") || (has_engine_fields(payload) && is_host())
    },
    ..ENGINE
};

fn has_engine_fields(payload: &Value) -> bool {
    has(payload, "client") && has(payload, "version")
}

/// A deferred call fires again under its own name, so its wrapper needs no more than a kind.
fn adapt(payload: &mut Value, _: Option<&str>) {
    let deferred = payload["tool_input"]["toolName"]
        .as_str()
        .filter(|_| payload["tool_name"] == "DeferExecuteTool");
    if let Some((server, tool)) = deferred
        .and_then(|name| name.strip_prefix("mcp__")?.split_once("__"))
        .map(|(server, tool)| (server.to_owned(), tool.to_owned()))
    {
        payload::supply(payload, "mcp_server_name", server);
        payload::supply(payload, "mcp_tool_name", tool);
    }
}

/// A rewrite is merged over the input, and so cannot remove an argument.
fn accepts(answer: &Answer, event: &Event) -> bool {
    let old = event.input().and_then(Value::as_object);
    answer
        .input
        .as_ref()
        .zip(old)
        .is_none_or(|(new, old)| old.keys().all(|key| has(new, key)))
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    // Of a hook that blocks it shows the reason alone.
    let mut answer = answer.clone();
    if let Decision::Deny(reason) = &mut answer.decision
        && let Some(notice) = answer.notice.take()
    {
        reason.push_str("\n\n");
        reason.push_str(&notice);
    }
    let answer = &answer;
    let mut body = nested::body(answer, event);
    if answer.output.is_some() {
        nested::specific(
            &mut body,
            event,
            "updatedToolOutput",
            nested::in_place_of_output(answer),
        );
    }
    nested::reply(body, answer, event)
}
