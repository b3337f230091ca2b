//! GitHub Copilot CLI, in both of its dialects. Replies are flat, which suits both.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries, Decision,
        agent::{BASE, event, renamed},
        carries::carries,
        exit_code, nested,
        payload::{
            has, transcript_has, {self},
        },
        registration::{
            Layout, Registration, TimeoutField, {self},
        },
        tools::{second_shell, tool},
    },
    event::{Event, Kind, PRE_TOOL_USE},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot CLI",
    tested: Some("1.0.102"),
    events: &[
        event(
            "PreToolUse",
            carries!(DENY | ASK | ALLOW | INJECT | NOTICE | REWRITE),
        ),
        // It fires for every call, prompt or no prompt, and would put each question twice.
        event("PermissionRequest", carries!(DENY | ALLOW | STOP)).on_request(),
        event("PostToolUse", carries!(DENY | INJECT | REPLACE)),
        event("PostToolUseFailure", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY | INJECT)),
        event("Stop", carries!(KEEP_GOING)),
        event("SessionStart", carries!(INJECT)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        renamed(
            "userPromptSubmitted",
            "UserPromptSubmit",
            carries!(DENY | INJECT),
        )
        .unregistered(),
        renamed("agentStop", "Stop", carries!(KEEP_GOING)).unregistered(),
        event("userPromptTransformed", Carries::empty()).unregistered(),
    ],
    default_timeout: Time::seconds(30),
    ask_outranks_deny_list: true,
    blind_spots: &["A repository's own hooks are skipped in a folder that is not trusted."],
    registration: Some(Registration {
        program: "copilot",
        folders: &[".copilot"],
        moved_by: Some(("COPILOT_HOME", "")),
        user_file: "hooks/wasm-hook.json",
        project_file: Some(".github/hooks/wasm-hook.json"),
        // Any failure before a tool blocks it here, but in VS Code, which runs this file too, only exit code 2 does.
        layout: Layout::Settings {
            root: "hooks",
            required: || json!({"version": 1}),
            entry: |launch| json!({"type": "command", "command": launch.guarded_line(), "timeoutSec": launch.seconds()}),
        },
        timeout_field: TimeoutField::seconds("timeoutSec"),
        off_switches: &[
            ("../settings.json", "/disableAllHooks", true),
            ("../config.json", "/disableAllHooks", true),
            ("../copilot/settings.json", "/disableAllHooks", true),
        ],
        ..registration::BASE
    }),
    also_runs: &[".claude/settings.json"],
    is_sender: |payload| {
        let is_bare = has(payload, "timestamp")
            && !has(payload, "transcript_path")
            && !has(payload, "tool_use_id");
        is_bare
            || transcript_has(payload, "/.copilot/")
            || (has(payload, "sessionId") && payload["timestamp"].is_number())
    },
    adapt,
    project_variable: Some("COPILOT_PROJECT_DIR"),
    tools: &[
        tool("Bash", Kind::Shell, "command", ""),
        tool("powershell", Kind::Shell, "command", ""),
        second_shell("write_bash", "input", ""),
        second_shell("write_powershell", "input", ""),
        tool("Read", Kind::Read, "path", ""),
        tool("Write", Kind::Write, "path", "file_text"),
        tool("create", Kind::Write, "path", "file_text"),
        tool("Edit", Kind::Edit, "path", "new_str"),
        tool("Grep", Kind::Search, "pattern", ""),
        tool("Agent", Kind::Agent, "prompt", ""),
    ],
    harmless_tools: &[
        "fetch_copilot_cli_documentation",
        "list_agents",
        "list_bash",
        "read_agent",
        "read_bash",
        "session_store_sql",
        "skill",
        "sql",
        "stop_bash",
        "write_agent",
    ],
    split_mcp: |name| name.split_once('/').or_else(|| name.rsplit_once('-')),
    // With Claude Code's event names, its `powershell` tool arrives as `Bash`.
    uses_powershell: true,
    encode,
    exit_code: |event| exit_code::trailing(event, " completed with exit code "),
    ..BASE
};

/// The camelCase dialect names no event, so the first of these members to be present tells it.
const SHAPES: [(&str, &str); 12] = [
    ("hookName", "PermissionRequest"),
    ("toolResult", "PostToolUse"),
    ("error", "PostToolUseFailure"),
    ("toolName", "PreToolUse"),
    ("transformedPrompt", "userPromptTransformed"),
    ("prompt", "UserPromptSubmit"),
    ("response", "SubagentStop"),
    ("agentName", "SubagentStart"),
    ("stopReason", "Stop"),
    ("source", "SessionStart"),
    ("reason", "SessionEnd"),
    ("trigger", "PreCompact"),
];

fn adapt(payload: &mut Value, flag: Option<&str>) {
    let by_shape = SHAPES
        .into_iter()
        .find(|(key, _)| has(payload, key))
        .map(|(_, event)| event);
    payload::supply(payload, "hook_event_name", by_shape.or(flag));
    let pairs = [
        ("tool_name", "/toolName"),
        ("tool_input", "/toolArgs"),
        ("tool_input", "/toolInput"),
        ("tool_response", "/toolResult"),
        ("tool_response", "/tool_result"),
    ];
    payload::alias(payload, &pairs);
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = match (event.name.as_str(), &answer.decision) {
        (_, Decision::None) => Value::Null,
        (PRE_TOOL_USE, Decision::Allow) => json!({"permissionDecision": "allow"}),
        (PRE_TOOL_USE, Decision::Deny(reason)) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (_, Decision::Ask(reason)) => {
            json!({"permissionDecision": "ask", "permissionDecisionReason": reason})
        }
        (_, Decision::Allow) => json!({"behavior": "allow"}),
        ("PermissionRequest", Decision::Deny(reason)) => {
            json!({"behavior": "deny", "message": reason, "interrupt": answer.stop.is_some()})
        }
        (_, Decision::Deny(reason)) => json!({"decision": "block", "reason": reason}),
    };
    if let Some(input) = &answer.input {
        body["modifiedArgs"] = input.clone();
    }
    if let Some(text) = &answer.output {
        body["modifiedResult"] = json!({"resultType": "success", "textResultForLlm": text});
    }
    if let Some(context) = &answer.context {
        body["additionalContext"] = context.as_str().into();
    }
    if let Some(reason) = &answer.keep_going {
        nested::block(&mut body, reason);
    }
    let mut reply = nested::reply(body, answer, event);
    if let Some(notice) = &answer.notice {
        reply.stdout.insert_str(
            0,
            &format!("{}\n", json!({"type": "progress", "message": notice})),
        );
    }
    reply
}
