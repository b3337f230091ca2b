//! Gemini CLI. Its own prompt is never used: run headless, it hangs on one, and no payload tells that case apart.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event, renamed},
        carries::carries,
        exit_code, nested,
        payload::{
            has, transcript_has, {self},
        },
        registration::{
            Launch, Policy, Registration, TimeoutField, {self},
        },
        tools::tool,
        transcripts::{Conversation, Format},
    },
    event::{Event, Kind, Phase},
    system::reply::Reply,
};

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    tested: Some("0.72.0"),
    events: &[
        renamed(
            "BeforeTool",
            "PreToolUse",
            carries!(DENY | NOTICE | REWRITE | STOP),
        ),
        renamed(
            "AfterTool",
            "PostToolUse",
            carries!(DENY | INJECT | NOTICE | REPLACE | STOP),
        ),
        renamed(
            "BeforeAgent",
            "UserPromptSubmit",
            carries!(DENY | INJECT | NOTICE | STOP),
        ),
        renamed("AfterAgent", "Stop", carries!(NOTICE | KEEP_GOING | STOP)),
        event("SessionStart", carries!(INJECT | NOTICE)),
        event("SessionEnd", Carries::empty()),
        event("Notification", Carries::empty()),
        renamed("PreCompress", "PreCompact", Carries::empty()).on_request(),
        event("BeforeModel", carries!(DENY | REWRITE | REPLACE)).on_request(),
        event("AfterModel", carries!(DENY | REPLACE)).on_request(),
        event("BeforeToolSelection", carries!(DENY | REWRITE)).on_request(),
    ],
    ask_outranks_deny_list: true,
    blind_spots: &[
        "`@file` in a prompt sends the file with no tool call.",
        "No hook runs in a folder that is not trusted.",
    ],
    registration: Some(Registration {
        program: "gemini",
        folders: &[".gemini"],
        moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
        project_file: Some(".gemini/settings.json"),
        managed_file: Some(SYSTEM_SETTINGS),
        layout: registration::settings(entry),
        timeout_field: TimeoutField::milliseconds("timeout"),
        left_to_user: Some(
            "trust each project's folder when Gemini CLI asks; it runs no hook in an untrusted one",
        ),
        off_switches: &[("settings.json", "/hooksConfig/enabled", false)],
        trust_files: &["trustedFolders.json"],
        distrust,
        has_skills: true,
        ..registration::BASE
    }),
    policies: &[Policy {
        files: &[SYSTEM_SETTINGS],
        switches: &[("/hooksConfig/enabled", false)],
    }],
    transcripts: Some(Format {
        folder: "tmp",
        markers: &["\"toolCalls\""],
        directory,
        read,
    }),
    is_sender,
    is_likely: |payload| {
        has(payload, "timestamp")
            && std::env::var_os("GEMINI_SESSION_ID")
                .is_some_and(|id| payload["session_id"].as_str() == id.to_str())
    },
    adapt: |payload, _| {
        payload::alias(
            payload,
            &[
                ("mcp_server_name", "/mcp_context/server_name"),
                ("mcp_tool_name", "/mcp_context/tool_name"),
            ],
        )
    },
    project_variable: Some("GEMINI_PROJECT_DIR"),
    tools: &[
        tool("run_shell_command", Kind::Shell, "command", "dir_path"),
        tool("read_file", Kind::Read, "file_path", ""),
        tool("read_many_files", Kind::Read, "include", ""),
        tool("write_file", Kind::Write, "file_path", "content"),
        tool("replace", Kind::Edit, "file_path", "new_string"),
        tool("list_directory", Kind::List, "dir_path", ""),
        tool("grep_search", Kind::Search, "pattern", ""),
        tool("web_fetch", Kind::Web, "prompt", ""),
        tool("invoke_agent", Kind::Agent, "prompt", ""),
    ],
    harmless_tools: &[
        "activate_skill",
        "ask_user",
        "enter_plan_mode",
        "exit_plan_mode",
        "list_background_processes",
        "read_background_output",
        "update_topic",
        "write_todos",
    ],
    path_mark: Some('@'),
    uses_powershell: true,
    encode,
    exit_code,
    ..BASE
};

const SYSTEM_SETTINGS: &str = registration::by_system(
    "/etc/gemini-cli/settings.json",
    "/Library/Application Support/GeminiCli/settings.json",
    "C:/ProgramData/gemini-cli/settings.json",
);

fn is_sender(payload: &Value) -> bool {
    let name = payload["hook_event_name"].as_str().unwrap_or_default();
    let is_own_name =
        name.starts_with("Before") || name.starts_with("After") || name == "PreCompress";
    transcript_has(payload, "/.gemini/tmp/")
        || (is_own_name && AGENT.events.iter().any(|spec| spec.raw == name))
}

/// The part of a reply that refuses, or that stands in for an output. It is null if there is none.
fn refusal_body(answer: &Answer, event: &Event) -> Value {
    let mut body = Value::Null;
    let name = event.name.as_str();
    let refusal = if event.phase() == Phase::Output || name == "BeforeModel" {
        nested::in_place_of_output(answer)
    } else {
        answer.denial().map(str::to_owned)
    };
    match (name, refusal) {
        (_, None) => {}
        ("BeforeToolSelection", Some(_)) => {
            body["hookSpecificOutput"]["toolConfig"] = json!({"mode": "NONE"})
        }
        // A deny would still let the reply's tool calls run.
        ("AfterModel", Some(text)) => {
            body["hookSpecificOutput"]["llm_response"] = model_reply(&text)
        }
        (_, Some(text)) => {
            if name == "BeforeModel" && answer.output.is_some() {
                body["hookSpecificOutput"]["llm_response"] = model_reply(&text);
            }
            // Beside a refusal, `additionalContext` is dropped.
            let context = answer.context.as_ref().filter(|_| name == "PostToolUse");
            let text = context
                .map(|context| format!("{text}\n\n{context}"))
                .unwrap_or(text);
            body["decision"] = "deny".into();
            body["reason"] = text.into();
        }
    }
    body
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = refusal_body(answer, event);
    match (event.name.as_str(), &answer.input) {
        (_, None) => {}
        ("BeforeToolSelection", Some(request)) => payload::supply(
            &mut body["hookSpecificOutput"],
            "toolConfig",
            request["toolConfig"].clone(),
        ),
        (_, Some(input)) => body["hookSpecificOutput"][event.input_key()] = input.clone(),
    }
    if let Some(context) = &answer.context {
        body["hookSpecificOutput"]["additionalContext"] = context.as_str().into();
    }
    if let Some(reason) = &answer.keep_going {
        nested::block(&mut body, reason);
    }
    if let Some(notice) = &answer.notice {
        body["systemMessage"] = notice.as_str().into();
    }
    if let Some(reason) = &answer.stop {
        nested::halt(&mut body, reason);
    }
    nested::reply(body, answer, event)
}

fn model_reply(text: &str) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": [text]}, "finishReason": "STOP"}]})
}

fn entry(launch: &Launch) -> Value {
    // It takes any exit code above 1 as a refusal, so a missing program would block every prompt.
    let command = if launch.is_gate() || cfg!(windows) {
        launch.guarded_line()
    } else {
        format!("{} || exit 1", launch.line())
    };
    registration::group(
        json!({"type": "command", "name": "wasm-hook", "command": command, "timeout": launch.timeout.0}),
    )
}

fn distrust(_: &Path, project: &Path) -> Option<String> {
    let folder = AGENT.registration.as_ref()?.folder()?;
    let disabled =
        registration::read_settings(&folder.join("settings.json"))["hooksConfig"]["disabled"]
            .clone();
    if disabled
        .as_array()
        .is_some_and(|names| names.contains(&"wasm-hook".into()))
    {
        return Some("take `wasm-hook` out of `hooksConfig.disabled` in its settings".to_owned());
    }
    let folders = registration::read_settings(&folder.join("trustedFolders.json"));
    (folders[project.to_str()?] == "DO_NOT_TRUST")
        .then(|| "trust this folder with `/permissions` in Gemini CLI".to_owned())
}

fn directory(transcript: &Path) -> Option<String> {
    transcript
        .ancestors()
        .skip(1)
        .take(3)
        .find_map(|folder| crate::system::disk::read_text(&folder.join(".project_root")).ok()?)
        .map(|root| root.trim().to_owned())
}

fn read(line: &Value, conversation: &mut Conversation) {
    let lists = [&line["messages"], &line["$set"]["messages"]]
        .into_iter()
        .filter_map(Value::as_array)
        .flatten();
    for call in lists
        .chain([line])
        .filter_map(|message| message["toolCalls"].as_array())
        .flatten()
    {
        conversation.add(&call["id"], &call["name"], call["args"].clone());
    }
}

/// It names the code only if that is not 0.
fn exit_code(event: &Event) -> Option<i64> {
    let output = event.output.as_deref()?;
    let is_in_doubt = ["\nSignal: ", "\nError: ", "\nBackground PIDs: "]
        .iter()
        .any(|label| output.contains(label));
    exit_code::trailing(event, "\nExit Code: ")
        .or((output.contains("\nProcess Group PGID: ") && !is_in_doubt).then_some(0))
}
