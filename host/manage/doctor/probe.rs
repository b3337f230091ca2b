//! Runs a registered handler as its agent would, on a call that is harmless and must be denied.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::{
    agents::{Agent, Answer, Decision, Sample, registration::PROJECT_HEADER},
    audit::Entry,
    capabilities::{exec, http},
    home::variables,
    system::os,
    text,
    text::units::Size,
};

/// Marks probes in the log, so that they are not taken for the agent's own calls.
pub const SESSION: &str = "wasm-hook-doctor";
const COMMAND: &str = "wasm-hook approve 0";
const CHECK: &str = "self.consent";

pub fn is_probe(entry: &Entry) -> bool {
    entry.session.as_deref() == Some(SESSION)
}

/// Whether the agent gives a handler's `command` to a shell, without its `args`.
pub fn drops_args(agent: &Agent) -> bool {
    agent
        .borrowed
        .as_ref()
        .is_some_and(|borrowed| borrowed.drops_args)
}

pub fn run(agent: &'static Agent, handler: &Value, project: &Path) -> Result<()> {
    let sample = Sample::command(COMMAND);
    let mut payload = sample.payload(agent, project, SESSION);
    if let Some(borrowed) = &agent.borrowed {
        (borrowed.mark)(&mut payload);
    }
    let payload = payload.to_string().into_bytes();
    let expiry = Instant::now() + Duration::from_secs(60);
    // The reply must be the one that this agent takes for a deny, whatever the reason in it.
    let deny = Answer {
        decision: Decision::Deny(CHECK.to_owned()),
        ..Answer::default()
    };
    let expected = agent.encode(&deny, &sample.call(agent, project)?.event);
    let expected_code = Some(expected.code.into());
    let output = match handler["url"].as_str() {
        // HTTP has no exit code to get wrong.
        Some(url) => Output {
            stdout: post(url, handler, payload, expiry)?,
            stderr: Vec::new(),
            code: expected_code,
        },
        None => execute(agent, handler, project, payload, expiry)?,
    };
    let reply = String::from_utf8_lossy(&output.stdout);
    let is_denied = reply.lines().all(|line| line.starts_with('{'))
        && output.code == expected_code
        && has_shape(&last_json(&reply), &last_json(&expected.stdout));
    let said = format!("{reply} {}", String::from_utf8_lossy(&output.stderr));
    ensure!(
        is_denied,
        "the probe was not denied as it should be: {}",
        text::one_line(&said, 300)
    );
    Ok(())
}

/// What a handler answered, over either transport.
struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    code: Option<i32>,
}

fn execute(
    agent: &Agent,
    handler: &Value,
    project: &Path,
    payload: Vec<u8>,
    expiry: Instant,
) -> Result<Output> {
    let line = handler["command"].as_str().unwrap_or_default();
    let mut command = match handler["args"].as_array() {
        Some(args) if !drops_args(agent) => {
            let mut command = Command::new(line);
            command.args(args.iter().filter_map(Value::as_str));
            command
        }
        _ => os::shell(line),
    };
    command.current_dir(project);
    // The probe must be denied even if the user has switched that guard off.
    command.env(variables::RULES.name, "builtin:self-protect");
    let output = exec::capture(&mut command, payload, expiry)
        .with_context(|| format!("`{line}` cannot be run"))?;
    Ok(Output {
        stdout: output.stdout,
        stderr: output.stderr,
        code: output.code,
    })
}

fn last_json(reply: &str) -> Value {
    let line = reply.lines().last().unwrap_or_default();
    serde_json::from_str(line).unwrap_or_default()
}

fn has_shape(reply: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(members) => members
            .iter()
            .all(|(key, value)| has_shape(&reply[key], value)),
        Value::String(text) if text == CHECK => {
            reply.as_str().is_some_and(|reason| reason.contains(CHECK))
        }
        _ => reply == expected,
    }
}

fn post(url: &str, handler: &Value, body: Vec<u8>, expiry: Instant) -> Result<Vec<u8>> {
    let headers = handler["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| *name != PROJECT_HEADER);
    let headers = headers
        .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
        .collect();
    let request = http::Request {
        method: "POST".to_owned(),
        url: url.to_owned(),
        headers,
        body,
    };
    match http::fetch(request, expiry, Size::mib(1), |_| Ok(http::Reach::Any))? {
        Ok(response) => Ok(response.body),
        Err(error) => {
            bail!("`wasm-hook serve` does not answer at {url}, so every tool is blocked: {error}")
        }
    }
}
