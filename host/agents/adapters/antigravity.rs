//! Google Antigravity, from its documentation. Its ask passes unasked when permissions are skipped,
//! which no payload shows, and no rewrite has been seen to work.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries, Decision,
        agent::{BASE, event},
        carries::carries,
        exit_code, nested,
        payload::{
            has, {self},
        },
        registration::{
            Launch, Layout, Registration, {self},
        },
        tools::{second_shell, tool},
    },
    event::{Event, Kind, PRE_TOOL_USE},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "antigravity",
    title: "Antigravity",
    events: &[
        event("PreToolUse", carries!(DENY | ALLOW)),
        event("PostToolUse", Carries::empty()),
        event("Stop", carries!(KEEP_GOING)),
        event("SessionStart", carries!(INJECT)),
        event("PreInvocation", carries!(DENY | INJECT | STOP)).on_request(),
        event("PostInvocation", carries!(INJECT | STOP)).on_request(),
    ],
    default_timeout: Time::seconds(30),
    blind_spots: &[
        "There is no prompt event, and hooks never see a tool's output.",
        "Whether the IDE runs hooks, as the CLI does, is disputed.",
    ],
    registration: Some(Registration {
        program: "agy",
        folders: &[".gemini/config"],
        user_file: "hooks.json",
        project_file: Some(".agents/hooks.json"),
        layout: Layout::Settings {
            root: "wasm-hook",
            required: || json!({}),
            entry,
        },
        off_switches: &[("hooks.json", "/wasm-hook/enabled", false)],
        ..registration::BASE
    }),
    is_sender: |payload| has(payload, "conversationId") || has(payload, "toolCall"),
    adapt,
    tools: &[
        tool("run_command", Kind::Shell, "CommandLine", "Cwd"),
        second_shell("manage_task", "Input", ""),
        tool("view_file", Kind::Read, "AbsolutePath", ""),
        tool("write_to_file", Kind::Write, "TargetFile", "CodeContent"),
        tool(
            "replace_file_content",
            Kind::Edit,
            "TargetFile",
            "ReplacementContent",
        ),
        tool("list_dir", Kind::List, "DirectoryPath", ""),
        tool("grep_search", Kind::Search, "Query", ""),
        tool("find_by_name", Kind::Search, "Pattern", ""),
        tool("read_url_content", Kind::Web, "Url", ""),
        tool("invoke_subagent", Kind::Agent, "Prompt", ""),
    ],
    uses_powershell: true,
    encode,
    exit_code: |event| exit_code::leading(&event.payload["error"], "exit status "),
    ..BASE
};

/// The event of a payload that names none.
fn name_by_shape(payload: &Value) -> Option<&'static str> {
    let has_tool = has(payload, "toolCall") || has(payload, "tool_name");
    if has_tool && has(payload, "error") {
        Some("PostToolUse")
    } else if has_tool {
        Some(PRE_TOOL_USE)
    } else if has(payload, "terminationReason") {
        Some("Stop")
    } else if has(payload, "invocationNum") {
        Some("PreInvocation")
    } else if has(payload, "workspacePaths") && !has(payload, "stepIdx") {
        Some("SessionStart")
    } else {
        None
    }
}

fn adapt(payload: &mut Value, flag: Option<&str>) {
    let name = flag
        .or(payload["hookEventName"].as_str())
        .or(name_by_shape(payload))
        .map(str::to_owned);
    payload::supply(payload, "hook_event_name", name);
    let pairs = [
        ("tool_name", "/toolCall/name"),
        ("tool_input", "/toolCall/args"),
        ("workspace_cwd", "/workspacePaths/0"),
        ("prompt", "/lastUserInput"),
    ];
    payload::alias(payload, &pairs);
    if payload["tool_name"] == "call_mcp_tool" {
        payload::alias(
            payload,
            &[
                ("mcp_server_name", "/tool_input/ServerName"),
                ("mcp_tool_name", "/tool_input/ToolName"),
            ],
        );
    }
}

/// No opinion is silence: `{}` would deny a tool, and `allow` might approve it.
fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = match &answer.decision {
        Decision::Deny(reason) if event.name == PRE_TOOL_USE => {
            json!({"decision": "deny", "reason": reason})
        }
        Decision::Allow => json!({"decision": "auto_approve"}),
        _ if answer.denial().is_some() || answer.stop.is_some() => {
            json!({"terminationBehavior": "terminate"})
        }
        _ => Value::Null,
    };
    if let Some(text) = &answer.context {
        body["injectSteps"] = json!([{"systemMessage": {"systemMessage": text}}]);
    }
    if let Some(reason) = &answer.keep_going {
        body = json!({"decision": "continue", "reason": reason});
    }
    nested::plain(body)
}

/// Any failure before a tool blocks it here, so the line needs no guard.
fn entry(launch: &Launch) -> Value {
    let handler = json!({"type": "command", "command": launch.line(), "timeout": launch.seconds()});
    if launch.event.name.ends_with("ToolUse") {
        json!({"matcher": "*", "hooks": [handler]})
    } else {
        handler
    }
}
