//! VS Code's agent, from its source. It runs Copilot CLI's hooks, but reads a decision only in Claude Code's form.

use serde_json::Value;

use super::copilot;
use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        nested,
        payload::{has, transcript_has},
        registration::Borrowed,
        tools::{other, second_shell, tool},
    },
    event::{Event, Kind},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "vscode",
    title: "VS Code",
    events: &[
        event("PreToolUse", carries!(DENY | ASK | INJECT | NOTICE)),
        event("PostToolUse", carries!(DENY | INJECT | NOTICE)),
        event("UserPromptSubmit", carries!(DENY | NOTICE)),
        event("Stop", carries!(NOTICE | KEEP_GOING)),
        event("SessionStart", carries!(INJECT | NOTICE)),
        event("SubagentStart", carries!(INJECT)),
        event("SubagentStop", carries!(KEEP_GOING)),
        event("PreCompact", Carries::empty()),
    ],
    default_timeout: Time::seconds(30),
    blind_spots: &["Output cannot be masked."],
    borrowed: Some(Borrowed {
        lender: &copilot::AGENT,
        program: "",
        folder: None,
        drops_args: false,
        mark,
    }),
    also_runs: &["~/.claude/settings.json", ".claude/settings.json"],
    is_sender,
    tools: &[
        tool("run_in_terminal", Kind::Shell, "command", ""),
        second_shell("send_to_terminal", "command", ""),
        tool(
            "create_and_run_task",
            Kind::Shell,
            "task",
            "workspaceFolder",
        ),
        tool("read_file", Kind::Read, "filePath", ""),
        tool("create_file", Kind::Write, "filePath", "content"),
        tool(
            "replace_string_in_file",
            Kind::Edit,
            "filePath",
            "newString",
        ),
        tool(
            "multi_replace_string_in_file",
            Kind::Edit,
            "filePath",
            "newString",
        ),
        tool("insert_edit_into_file", Kind::Edit, "filePath", "code"),
        tool("grep_search", Kind::Search, "query", ""),
        tool("fetch_webpage", Kind::Web, "urls", ""),
        tool("runSubagent", Kind::Agent, "prompt", ""),
        other("memory"),
    ],
    uses_powershell: true,
    encode,
    ..BASE
};

/// Copilot CLI sends no `tool_use_id`, Claude Code no `timestamp`, and Qwen Code adds a `permission_mode`.
fn is_sender(payload: &Value) -> bool {
    let is_own_call = has(payload, "timestamp")
        && has(payload, "tool_use_id")
        && !has(payload, "permission_mode");
    is_own_call || transcript_has(payload, ".copilot-chat/")
}

fn mark(payload: &mut Value) {
    payload["timestamp"] = "1970-01-01T00:00:00.000Z".into();
    payload["tool_use_id"] = "sample".into();
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = nested::body(answer, event);
    if let Some(reason) = answer.denial().filter(|_| event.name == "UserPromptSubmit") {
        nested::halt(&mut body, reason);
    }
    if let Some(reason) = answer
        .keep_going
        .as_deref()
        .filter(|_| event.name == "Stop")
    {
        nested::specific(&mut body, event, "decision", "block");
        nested::specific(&mut body, event, "reason", reason);
    }
    nested::reply(body, answer, event)
}
