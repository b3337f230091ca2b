//! An MCP server on stdio, with one tool for hook handlers and one for an agent's own questions.

use std::{
    env,
    io::{self, BufRead, Read, Write},
    thread,
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::Resident;
use crate::{
    agents::{self, Agent, Decision, Hint, MAX_PAYLOAD, Sample},
    pipeline::{Judge, live::Response},
    runtime::{Mode, Surroundings},
    verdict,
};

/// Newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub fn run(resident: &Resident, agent: Option<&'static Agent>) -> Result<()> {
    let agent = agent.unwrap_or(agents::DEFAULT);
    thread::scope(|scope| {
        loop {
            let mut line = Vec::new();
            match io::stdin().lock().take(2 * MAX_PAYLOAD.0).read_until(b'\n', &mut line)? as u64 {
                0 => return Ok(()),
                length if length == 2 * MAX_PAYLOAD.0 => bail!("a message is larger than the limit"),
                _ if line.trim_ascii().is_empty() => {}
                // A dialog for one call must not hold up a ping or another call.
                _ => drop(thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || {
                    answer(resident, agent, &line).map(|reply| writeln!(io::stdout().lock(), "{reply}"))
                })?),
            }
        }
    })
}

fn answer(resident: &Resident, agent: &'static Agent, line: &[u8]) -> Option<Value> {
    let failure = |id: &Value, code: i32, message: &str| {
        Some(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
    };
    let Ok(message) = serde_json::from_slice::<Value>(line) else {
        return failure(&Value::Null, -32700, "that is not JSON");
    };
    let (id, method, params) = (message.get("id")?, message["method"].as_str()?, &message["params"]);
    let result = match method {
        "initialize" => json!({
            "protocolVersion": VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version).unwrap_or(VERSIONS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "wasm-hook", "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools()}),
        "tools/call" => {
            let text = match params["name"].as_str() {
                Some("hook") => Ok(hook(resident, agent, params["arguments"].clone())),
                Some("would_block") => would_block(resident, agent, params["arguments"].clone()),
                _ => return failure(id, -32602, "there is no such tool"),
            };
            json!({"isError": text.is_err(), "content": [{"type": "text", "text": text.unwrap_or_else(|error| format!("{error:#}"))}]})
        }
        _ => return failure(id, -32601, "there is no such method"),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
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
    for member in payload
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.starts_with("tool_"))
        .map(|(_, value)| value)
    {
        *member = member
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .filter(Value::is_object)
            .unwrap_or_else(|| member.take());
    }
    let reply = |response: &Response| match (&response.answer.decision, response.reply.stdout.trim()) {
        (Decision::Deny(reason), "") => json!({"decision": "block", "reason": reason}).to_string(),
        (_, "") => "{}".to_owned(),
        (_, reply) => reply.to_owned(),
    };
    resident.handle(
        payload.to_string().into_bytes(),
        &Hint { agent: Some(agent), ..Hint::default() },
        &resident.options,
        reply,
    )
}

fn would_block(resident: &Resident, agent: &'static Agent, mut arguments: Value) -> Result<String> {
    let cwd = arguments.as_object_mut().and_then(|members| members.remove("cwd"));
    let cwd = env::current_dir()?.join(cwd.as_ref().and_then(Value::as_str).unwrap_or_default());
    let call =
        serde_json::from_value::<Sample>(arguments).context("give a `command` or a `file`")?.call(agent, &cwd)?;
    // The model chose these arguments, so no rule may act on them.
    let surroundings =
        Surroundings::new(&resident.home, Mode::Replay, std::time::Instant::now() + resident.deadline.duration());
    let judgement =
        Judge { catalog: &resident.memo(&call)?.catalog, runtime: &resident.runtime, allow_on_error: false }
            .judge(&call, surroundings);
    let unjudged =
        judgement.runs.iter().filter(|run| run.failure.as_ref().is_some_and(|failure| failure.needs_side_effect));
    let unjudged: Vec<&str> = unjudged.map(|run| run.rule.name.as_str()).collect();
    let verdict = &judgement.verdict;
    Ok(match () {
        _ if verdict.refuses() => {
            format!("Yes, it would be denied.\n{}{}", verdict::explain(&verdict.denials), verdict.stops.join("\n"))
        }
        _ if !verdict.asks.is_empty() => {
            format!("It would need the user's approval.\n{}", verdict::explain(&verdict.asks))
        }
        _ if !unjudged.is_empty() => {
            format!("That depends on {}, which can only tell on a real call.", unjudged.join(", "))
        }
        _ => "No, no rule objects.".to_owned(),
    })
}
