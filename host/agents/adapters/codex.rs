//! OpenAI Codex, which discards any reply that it dislikes and then runs the tool.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Carries,
        agent::{BASE, event},
        carries::carries,
        nested,
        payload::{
            has, transcript_has, {self},
        },
        registration::{
            Launch, Policy, Registration, {self},
        },
        script,
        tools::{second_shell, tool},
        transcripts::{Conversation, Format},
    },
    event::{Event, Kind},
    system::{disk, reply::Reply},
    text,
};

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    tested: Some("0.177.4"),
    events: &[
        event("PreToolUse", carries!(DENY | INJECT | NOTICE | REWRITE)),
        event("PermissionRequest", carries!(DENY | ASK | ALLOW)),
        event("PostToolUse", carries!(DENY | INJECT | NOTICE | REPLACE)),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE | STOP)),
        event("Stop", carries!(NOTICE | KEEP_GOING | STOP)),
        event("SessionStart", carries!(INJECT | NOTICE | STOP)),
        event("SessionEnd", Carries::empty()),
        event("SubagentStart", carries!(INJECT)),
        event("SubagentStop", carries!(KEEP_GOING)),
        event("PreCompact", carries!(DENY)),
        event("PostCompact", Carries::empty()),
        event("Interrupt", carries!(NOTICE)),
    ],
    blind_spots: &[
        "Text typed into a process that is already running (`write_stdin`) reaches no hook.",
    ],
    registration: Some(Registration {
        program: "codex",
        folders: &[".codex"],
        moved_by: Some(("CODEX_HOME", "")),
        user_file: "hooks.json",
        project_file: Some(".codex/hooks.json"),
        managed_file: Some(registration::by_system(
            "/etc/codex/hooks.json",
            "/etc/codex/hooks.json",
            "C:/ProgramData/OpenAI/Codex/hooks.json",
        )),
        layout: registration::settings(entry),
        left_to_user: Some(TRUST_STEP),
        trust_files: &["config.toml"],
        distrust,
        has_skills: true,
        ..registration::BASE
    }),
    policies: &[
        Policy {
            files: &[if cfg!(windows) {
                "C:/ProgramData/OpenAI/Codex/requirements.toml"
            } else {
                "/etc/codex/requirements.toml"
            }],
            switches: &[
                ("/allow_managed_hooks_only", true),
                ("/features/hooks", false),
            ],
        },
        Policy {
            files: &["/etc/codex/managed_config.toml"],
            switches: &[("/features/hooks", false)],
        },
    ],
    transcripts: Some(Format {
        folder: "sessions",
        markers: &["_call\"", "\"session_meta\"", "\"turn_context\""],
        directory: |_| None,
        read,
    }),
    is_sender: |payload| has(payload, "turn_id") || transcript_has(payload, "/rollout-"),
    adapt: |payload, _| {
        let start = session_directory(payload);
        payload::supply(payload, "workspace_cwd", start);
    },
    tools: &[
        tool("Bash", Kind::Shell, "command", ""),
        tool("exec_command", Kind::Shell, "cmd", "workdir"),
        second_shell("write_stdin", "chars", ""),
        tool("spawn_agent", Kind::Agent, "message", ""),
        tool("collaborationspawn_agent", Kind::Agent, "message", ""),
    ],
    harmless_tools: &[
        "close_agent",
        "create_goal",
        "get_goal",
        "list_agent_models",
        "request_user_input",
        "resume_agent",
        "send_input",
        "update_goal",
        "update_plan",
        "wait_agent",
    ],
    uses_powershell: true,
    encode,
    ..BASE
};

const TRUST_STEP: &str =
    "start `codex` and trust the new hooks when it asks; until then it skips them without a word";

/// The model chooses a call's `cwd`, so the project comes from where the transcript says that the session began.
fn session_directory(payload: &Value) -> Option<Value> {
    let here = env::current_dir().ok()?;
    if has(payload, "workspace_cwd") || payload["cwd"].as_str() == here.to_str() {
        return None;
    }
    let transcript = Path::new(payload::transcript(payload)?);
    let mut first_line = String::new();
    BufReader::new(
        File::open(Some(transcript).filter(|path| path.is_file())?)
            .ok()?
            .take(1 << 20),
    )
    .read_line(&mut first_line)
    .ok()?;
    serde_json::from_str::<Value>(&first_line)
        .ok()?
        .pointer("/payload/cwd")
        .cloned()
}

fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = nested::body(answer, event);
    if answer.input.is_some() {
        // A rewrite needs this here, where it approves nothing.
        nested::specific(&mut body, event, "permissionDecision", "allow");
    }
    match (event.name.as_str(), answer.denial()) {
        ("PostToolUse", _) => {
            if let Some(text) = nested::in_place_of_output(answer) {
                nested::block(&mut body, &text);
            }
        }
        ("PreCompact", Some(reason)) => {
            return nested::plain(json!({"continue": false, "stopReason": reason}));
        }
        _ => {}
    }
    nested::reply(body, answer, event)
}

fn entry(launch: &Launch) -> Value {
    let mut handler = json!({"type": "command", "command": launch.line()});
    // These two have a short limit of their own.
    if !matches!(launch.event.name, "SessionEnd" | "Interrupt") {
        handler["timeout"] = launch.seconds();
    }
    if launch.is_gate() {
        handler["onFailure"] = "block".into();
    }
    registration::group(handler)
}

/// Codex runs a hook only if `config.toml` holds the hash of its entry.
fn distrust(file: &Path, _: &Path) -> Option<String> {
    let config = AGENT.registration.as_ref()?.folder()?.join("config.toml");
    let config: Value =
        toml_edit::de::from_str(&disk::read_text(&config).ok()?.unwrap_or_default()).ok()?;
    if config["features"]["hooks"] == false {
        return Some("set `features.hooks = true` in its `config.toml`".to_owned());
    }
    let settings = registration::read_settings(file);
    let groups = settings["hooks"]["PreToolUse"]
        .as_array()?
        .iter()
        .enumerate();
    let mut handlers = groups.flat_map(|(at, group)| {
        group["hooks"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |handler| (at, group, handler))
    });
    let (at, group, (index, handler)) =
        handlers.find(|(.., (_, handler))| handler.to_string().contains("--platform codex"))?;
    let mut hashed = json!({"event_name": "pre_tool_use", "hooks": [handler]});
    payload::supply(&mut hashed["hooks"][0], "async", false);
    payload::supply(&mut hashed["hooks"][0], "timeout", 600);
    payload::supply(&mut hashed, "matcher", group["matcher"].clone());
    let state = &config["hooks"]["state"][format!("{}:pre_tool_use:{at}:{index}", file.display())];
    if state["enabled"] == false {
        return Some("switch the hook on again under `/hooks` in Codex".to_owned());
    }
    (state["trusted_hash"] != format!("sha256:{}", text::sha256(hashed.to_string())))
        .then(|| TRUST_STEP.to_owned())
}

fn read(line: &Value, conversation: &mut Conversation) {
    let item = &line["payload"];
    conversation.move_to(&item["cwd"]);
    let input = match item["type"].as_str() {
        Some("function_call") => item["arguments"]
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default(),
        Some("custom_tool_call") if item["name"] == "exec" => {
            return read_script(item, conversation);
        }
        Some("custom_tool_call") => item["input"].clone(),
        _ => return,
    };
    conversation.add(&item["call_id"], &item["name"], input);
}

/// A hook sees each call that a script makes, and never the script.
fn read_script(item: &Value, conversation: &mut Conversation) {
    let calls = script::calls(item["input"].as_str().unwrap_or_default());
    for (index, call) in calls.into_iter().enumerate() {
        let spec = AGENT.tools.iter().find(|spec| spec.name == call.tool);
        let subject = spec
            .and_then(|spec| call.input.get(spec.key))
            .unwrap_or(&call.input);
        if subject.is_null() {
            conversation.computed_calls += 1;
            continue;
        }
        let id = item["call_id"].as_str().map(|id| format!("{id}/{index}"));
        conversation.add(&id.into(), &call.tool.into(), call.input);
    }
}
