//! An MCP server on stdio, with one tool for hook handlers and one for an agent's own questions.

use std::{
    env,
    io::{self, BufRead, Read, Write},
    thread,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Resident, slots::Slots};
use crate::{
    agents::{self, Agent, Decision, Hint, MAX_PAYLOAD, Sample},
    pipeline::{Judgement, live::Response},
    verdict,
};

/// Newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// How many calls are judged at once. Further ones wait unread.
const MAX_CALLS: usize = 32;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// Answers messages until standard input ends.
pub fn run(resident: &Resident, agent: Option<&'static Agent>) -> Result<()> {
    let agent = agent.unwrap_or(agents::DEFAULT);
    let calls = Slots::new(MAX_CALLS);
    thread::scope(|scope| {
        while let Some(line) = read_line()? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let Ok(message) = serde_json::from_slice::<Value>(&line) else {
                send(failure(&Value::Null, PARSE_ERROR, "that is not JSON"));
                continue;
            };
            if !message.is_array() && message["method"] != "tools/call" {
                send(answer(resident, agent, &message));
                continue;
            }
            // A dialog for one call must not hold up a ping or another call.
            let slot = calls.take();
            thread::Builder::new()
                .stack_size(super::STACK)
                .spawn_scoped(scope, move || {
                    send(answer_one_or_batch(resident, agent, &message));
                    drop(slot);
                })?;
        }
        Ok(())
    })
}

fn read_line() -> Result<Option<Vec<u8>>> {
    // A payload may arrive as text inside JSON, where escapes double its size.
    let limit = 2 * MAX_PAYLOAD.0;
    let mut line = Vec::new();
    let length = io::stdin()
        .lock()
        .take(limit)
        .read_until(b'\n', &mut line)?;
    ensure!(
        (length as u64) < limit,
        "a message is larger than the limit"
    );
    Ok((length > 0).then_some(line))
}

fn send(reply: Option<Value>) {
    if let Some(reply) = reply {
        // If the client has gone, its input ends too.
        let _ = writeln!(io::stdout().lock(), "{reply}");
    }
}

fn failure(id: &Value, code: i32, message: &str) -> Option<Value> {
    Some(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
}

fn answer_one_or_batch(
    resident: &Resident,
    agent: &'static Agent,
    message: &Value,
) -> Option<Value> {
    let Some(batch) = message.as_array().filter(|batch| !batch.is_empty()) else {
        return answer(resident, agent, message);
    };
    let replies: Vec<Value> = batch
        .iter()
        .filter_map(|message| answer(resident, agent, message))
        .collect();
    (!replies.is_empty()).then(|| replies.into())
}

/// The reply to a request. A notification or a response gets none.
fn answer(resident: &Resident, agent: &'static Agent, message: &Value) -> Option<Value> {
    if message.get("result").is_some() || message.get("error").is_some() {
        return None;
    }
    let Some(method) = message["method"].as_str() else {
        return failure(
            &message["id"],
            INVALID_REQUEST,
            "a request needs a `method`",
        );
    };
    let id = message.get("id")?;
    let params = &message["params"];
    let result = match method {
        "initialize" => initialize(params),
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools()}),
        "tools/call" => {
            let text = match params["name"].as_str() {
                Some("hook") => Ok(hook(resident, agent, params["arguments"].clone())),
                Some("would_block") => would_block(resident, agent, params["arguments"].clone()),
                _ => return failure(id, INVALID_PARAMS, "there is no such tool"),
            };
            tool_result(text)
        }
        _ => return failure(id, METHOD_NOT_FOUND, "there is no such method"),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn initialize(params: &Value) -> Value {
    let wanted = VERSIONS
        .into_iter()
        .find(|version| params["protocolVersion"] == *version);
    json!({
        "protocolVersion": wanted.unwrap_or(VERSIONS[0]),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "wasm-hook", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn tool_result(result: Result<String>) -> Value {
    let is_error = result.is_err();
    let text = result.unwrap_or_else(|error| format!("{error:#}"));
    json!({"isError": is_error, "content": [{"type": "text", "text": text}]})
}

fn tools() -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    json!([
        {
            "name": "would_block",
            "description": "Says whether wasm-hook's rules would stop a shell command or file access, and why. Nothing is run.",
            "annotations": {"readOnlyHint": true},
            "inputSchema": {"type": "object", "properties": {
                "command": text("A shell command"),
                "file": text("A file's path, in place of a command"),
                "tool": text("What is done to the file: read, write, edit or delete"),
                "content": text("The text to be written"),
                "cwd": text("The absolute directory in which it would happen"),
            }},
        },
        {
            "name": "hook",
            "description": "For hook handlers, not for the model: takes the members of a hook payload and returns the hook's reply.",
            "inputSchema": {"type": "object", "required": ["hook_event_name", "cwd"], "additionalProperties": true, "properties": {
                "hook_event_name": text("The event"),
                "cwd": text("The absolute directory of the call"),
            }},
        },
    ])
}

/// A handler's template can only make strings, so objects arrive as JSON text.
fn hook(resident: &Resident, agent: &'static Agent, mut payload: Value) -> String {
    for (key, member) in payload.as_object_mut().into_iter().flatten() {
        if key.starts_with("tool_")
            && let Some(text) = member.as_str()
            && let Ok(object) = serde_json::from_str(text)
        {
            *member = Value::Object(object);
        }
    }
    let hint = Hint {
        agent: Some(agent),
        ..Hint::default()
    };
    resident.handle(payload.to_string().into_bytes(), &hint, reply_text)
}

/// A tool's result has no exit code, so a deny that needs one is put in words.
fn reply_text(response: &Response) -> String {
    match (&response.answer.decision, response.reply.stdout.trim()) {
        (Decision::Deny(reason), "") => json!({"decision": "block", "reason": reason}).to_string(),
        (_, "") => "{}".to_owned(),
        (_, reply) => reply.to_owned(),
    }
}

fn would_block(resident: &Resident, agent: &'static Agent, mut arguments: Value) -> Result<String> {
    let cwd = arguments
        .as_object_mut()
        .and_then(|members| members.remove("cwd"));
    let cwd = env::current_dir()?.join(cwd.as_ref().and_then(Value::as_str).unwrap_or_default());
    let call = serde_json::from_value::<Sample>(arguments)
        .context("give a `command` or a `file`")?
        .call(agent, &cwd)?;
    // The model chose these arguments, so no rule may act on them.
    let judgement = resident.judge_without_effects(&call)?;
    Ok(describe(&judgement))
}

fn describe(judgement: &Judgement) -> String {
    let verdict = &judgement.verdict;
    if verdict.refuses() {
        let denials = verdict::explain(&verdict.denials);
        let stops = verdict.stops.join("\n");
        return format!("Yes, it would be denied.\n{denials}{stops}");
    }
    if !verdict.asks.is_empty() {
        let asks = verdict::explain(&verdict.asks);
        return format!("It would need the user's approval.\n{asks}");
    }
    let mut unjudged = Vec::new();
    for run in &judgement.runs {
        if let Some(failure) = &run.failure
            && failure.needs_side_effect
        {
            unjudged.push(run.rule.name.as_str());
        }
    }
    if unjudged.is_empty() {
        return "No, no rule objects.".to_owned();
    }
    format!(
        "That depends on {}, which can only tell on a real call.",
        unjudged.join(", ")
    )
}
