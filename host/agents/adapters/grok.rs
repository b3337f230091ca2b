//! Grok Build, which runs the hooks in Claude Code's settings without their `args`.
//!
//! Its own prompt is never used: with `--always-approve` and no terminal, it approves a hook's ask unseen.

use serde_json::Value;

use super::claude;
use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        nested, output,
        payload::{
            has, {self},
        },
        registration::{Borrowed, Policy},
        tools::{second_shell, tool, upload},
    },
    event::{Event, Kind},
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "grok",
    title: "Grok Build",
    tested: Some("1.0.41"),
    events: &[
        event("PreToolUse", carries!(DENY | INJECT | REWRITE)),
        event("PostToolUse", carries!(DENY | INJECT | REPLACE)),
        event("PostToolUseFailure", Carries::empty()),
        event("UserPromptSubmit", carries!(DENY)),
        event("Stop", carries!(KEEP_GOING)),
        event("SessionStart", Carries::empty()),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", Carries::empty()),
        event("SubagentStop", Carries::empty()),
        event("PreCompact", Carries::empty()),
        event("PostCompact", Carries::empty()),
        event("Notification", Carries::empty()),
    ],
    // `--deadline` is lost with the other arguments, and a hook that is late lets the tool run.
    default_timeout: Time::seconds(5),
    blind_spots: &[
        "It drops the hook's arguments, so rules named there do not run, and the deadline is 4 seconds.",
        "A tool runs if the `wasm-hook` program is missing, or if its path has a space.",
        "It cuts a large input short, so such a call is denied.",
    ],
    borrowed: Some(Borrowed {
        lender: &claude::AGENT,
        program: "grok",
        folder: Some(".grok"),
        drops_args: true,
        mark,
    }),
    policies: &[
        Policy {
            files: &["~/.grok/config.toml"],
            switches: &[("/compat/claude/hooks", false)],
        },
        Policy {
            files: &["~/.grok/requirements.toml"],
            switches: MANAGED_ONLY,
        },
        Policy {
            files: &["~/.grok/managed_config.toml"],
            switches: MANAGED_ONLY,
        },
        Policy {
            files: &["/etc/grok/requirements.toml"],
            switches: MANAGED_ONLY,
        },
        Policy {
            files: &["/etc/grok/managed_config.toml"],
            switches: MANAGED_ONLY,
        },
        Policy {
            files: claude::MANAGED_SETTINGS,
            switches: MANAGED_ONLY,
        },
    ],
    also_runs: &["~/.cursor/hooks.json", ".cursor/hooks.json"],
    is_sender: |payload| has(payload, "hookEventName") && has(payload, "workspaceRoot"),
    adapt,
    tools: &[
        tool("run_terminal_command", Kind::Shell, "command", ""),
        second_shell("monitor", "command", ""),
        tool("read_file", Kind::Read, "target_file", ""),
        tool("write", Kind::Write, "file_path", "content"),
        tool("search_replace", Kind::Edit, "file_path", "new_string"),
        tool("list_dir", Kind::List, "target_directory", ""),
        tool("grep", Kind::Search, "pattern", ""),
        tool("spawn_subagent", Kind::Agent, "prompt", ""),
        upload("image_edit", "image", ""),
        upload("reference_to_video", "images", "first_frame"),
        upload("image_to_video", "image", ""),
    ],
    harmless_tools: &[
        "ask_user_question",
        "enter_plan_mode",
        "exit_plan_mode",
        "get_command_or_subagent_output",
        "image_gen",
        "kill_command_or_subagent",
        "scheduler_create",
        "scheduler_delete",
        "scheduler_list",
        "search_tool",
        "send_feedback",
        "todo_write",
        "use_tool",
    ],
    split_mcp: |name| name.split_once("__"),
    uses_powershell: true,
    accepts,
    encode,
    ..BASE
};

const MANAGED_ONLY: &[(&str, bool)] = &[
    ("/allow_managed_hooks_only", true),
    ("/allowManagedHooksOnly", true),
];

fn mark(payload: &mut Value) {
    payload::alias(
        payload,
        &[
            ("hookEventName", "/hook_event_name"),
            ("workspaceRoot", "/cwd"),
        ],
    );
}

fn adapt(payload: &mut Value, _: Option<&str>) {
    let pairs = [
        ("workspace_cwd", "/workspaceRoot"),
        ("stop_hook_active", "/stopHookActive"),
        (payload::INPUT_IS_CUT, "/toolInputTruncated"),
    ];
    payload::alias(payload, &pairs);
    // An MCP call has its target's name, and still the arguments of the `use_tool` that dispatches it.
    if is_dispatched(&payload["tool_name"], &payload["tool_input"]) {
        payload["tool_input"] = payload["tool_input"]["tool_input"].clone();
    }
}

fn is_dispatched(name: &Value, input: &Value) -> bool {
    name.is_string() && input["tool_name"] == *name && input["tool_input"].is_object()
}

fn accepts(answer: &Answer, event: &Event) -> bool {
    let is_dispatched = is_dispatched(&event.payload["toolName"], &event.payload["toolInput"]);
    let fits_input = answer.input.is_none() || !is_dispatched;
    let fits_output = answer.output.is_none() || replacement(answer, event).is_some();
    fits_input && fits_output
}

/// An MCP result can be replaced by any text. Any other needs its own shape, which one that was cut short has lost.
fn replacement(answer: &Answer, event: &Event) -> Option<Value> {
    let text = answer.output.as_ref()?;
    if event.tool.as_ref()?.kind == Kind::Mcp {
        return Some(text.as_str().into());
    }
    let result = &event.payload["toolResult"];
    if result.is_object() {
        output::reshape(result, text)
    } else {
        None
    }
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = nested::body(answer, event);
    if let Some(result) = replacement(answer, event) {
        nested::specific(&mut body, event, "updatedToolOutput", result);
    }
    nested::reply(body, answer, event)
}
