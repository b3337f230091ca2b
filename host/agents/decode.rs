//! From an agent's payload to an event.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use super::{
    ALL, Agent, UNKNOWN,
    protocol::{
        exit_code, output,
        payload::{
            has, text, {self},
        },
        tools,
    },
};
use crate::{
    event::{Event, PRE_TOOL_USE, Phase, Tool, project},
    system::disk,
    text::units::Size,
};

/// A larger payload is refused unread.
pub const MAX_PAYLOAD: Size = Size::mib(64);

/// Where harnesses without an adapter put the tool's name and input.
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("tool_name", "/toolCalls/0/name"),
    ("tool_input", "/toolCalls/0/args"),
    ("tool_input", "/toolCalls/0/arguments"),
    ("tool_input", "/toolCalls/0/input"),
    ("tool_input", "/tool_args"),
];

/// What is known of a call besides its payload.
#[derive(Clone, Default)]
pub struct Hint {
    /// The agent that `--platform` names. A payload that only another can have sent overrides it.
    pub agent: Option<&'static Agent>,
    /// The event that `--event` names.
    pub event: Option<String>,
    /// Set when the agent did not start this process, whose environment then says nothing of the call.
    pub detached: bool,
    /// The project's directory, where something other than the environment gives it.
    pub project: Option<PathBuf>,
}

/// One call of the hook: who sent it, and what it is about. The agent decides how a verdict is phrased, and rules
/// see only the event. A clone shares the event.
#[derive(Clone)]
pub struct Call {
    pub agent: &'static Agent,
    pub event: Arc<Event>,
}

impl Call {
    /// On failure, gives the cause and a call that is good enough to phrase a reply.
    pub fn decode(bytes: Vec<u8>, hint: &Hint) -> Result<Self, (Self, anyhow::Error)> {
        let unreadable = |bytes: &[u8], error: anyhow::Error| {
            let remedy = "hint: the agent must send one JSON object on standard input; try `wasm-hook doctor`";
            (
                Self::guess(payload::salvage(bytes), hint),
                anyhow!("cannot read the agent's payload: {error:#}\n{remedy}"),
            )
        };
        if bytes.len() as u64 > MAX_PAYLOAD.0 {
            let error = anyhow!(
                "the payload is larger than the limit of {MAX_PAYLOAD}\nhint: do this in smaller parts"
            );
            return Err((Self::guess(payload::salvage(&bytes), hint), error));
        }
        let mut raw = String::from_utf8(bytes)
            .map_err(|error| unreadable(error.as_bytes(), anyhow!("it is not UTF-8 text")))?;
        if raw.starts_with('\u{feff}') {
            raw.remove(0);
        }
        let payload = payload::parse(&raw).map_err(|error| unreadable(raw.as_bytes(), error))?;
        let agent = detect(&payload, hint.agent);
        let mut event = envelope(agent, payload, hint);
        match complete(agent, &mut event, hint) {
            Ok(()) => Ok(Self {
                agent,
                event: Event { raw, ..event }.into(),
            }),
            Err(error) => Err(unreadable(raw.as_bytes(), error)),
        }
    }

    /// A call known only in part. Unless something says otherwise, a tool is about to run.
    pub fn guess(payload: Value, hint: &Hint) -> Self {
        let agent = detect(&payload, hint.agent);
        let mut event = envelope(agent, payload, hint);
        if event.name.is_empty() {
            event.name = PRE_TOOL_USE.to_owned();
        }
        Self {
            agent,
            event: event.into(),
        }
    }

    /// The same call as it would be with one member of its payload changed.
    fn with(&self, key: &str, value: Value) -> Result<Event> {
        let mut payload = self.event.payload.clone();
        payload[key] = value;
        let hint = Hint {
            event: Some(self.event.name.clone()),
            project: self.event.project.clone(),
            ..Hint::default()
        };
        let mut event = Event {
            raw: payload.to_string(),
            ..envelope(self.agent, payload, &hint)
        };
        complete(self.agent, &mut event, &hint)?;
        Ok(event)
    }

    pub fn with_input(&self, input: Value) -> Result<Self> {
        Ok(Self {
            agent: self.agent,
            event: self.with(self.event.input_key(), input)?.into(),
        })
    }

    /// The old output is gone from the payload too, so that a later rule cannot bring back what was masked.
    pub fn with_output(&self, text: &str) -> Result<Self> {
        let key = output::key(&self.event.payload);
        let reshaped =
            output::reshape(&self.event.payload[key], text).unwrap_or_else(|| text.into());
        Ok(Self {
            agent: self.agent,
            event: Event {
                output: Some(text.to_owned()),
                ..self.with(key, reshaped)?
            }
            .into(),
        })
    }
}

/// The fields that no payload can get wrong.
fn envelope(agent: &'static Agent, mut payload: Value, hint: &Hint) -> Event {
    let sent_name = text(&payload, &["hook_event_name", "hookEventName"]).map(str::to_owned);
    payload::alias(&mut payload, OTHER_SPELLINGS);
    (agent.adapt)(&mut payload, hint.event.as_deref());
    payload::unwrap_json(&mut payload, "tool_input");
    let owned = |keys: &[&str]| text(&payload, keys).map(str::to_owned);

    let raw_name = owned(&["hook_event_name"])
        .or(sent_name)
        .or_else(|| hint.event.clone());
    let name = raw_name
        .as_deref()
        .or_else(|| name_by_shape(&payload))
        .unwrap_or_default();
    let mode = owned(&["permission_mode"]);
    let never_asks = mode.as_deref().is_some_and(is_mode_without_prompts);
    Event {
        platform: agent.name,
        name: common_name(agent, name, hint).to_owned(),
        masking: agent.masking(name),
        raw_name,
        is_yolo: payload["is_yolo"].as_bool().unwrap_or(never_asks),
        mode,
        is_repeat: payload["stop_hook_active"] == true,
        session: owned(&[
            "session_id",
            "sessionId",
            "conversation_id",
            "conversationId",
        ]),
        transcript: payload::transcript(&payload).map(str::to_owned),
        model: owned(&["model", "modelName"])
            .or_else(|| text(&payload["llm_request"], &["model"]).map(str::to_owned)),
        effort: text(&payload["effort"], &["level"]).map(str::to_owned),
        prompt: owned(&["prompt", "user_prompt"]),
        payload,
        ..Event::default()
    }
}

/// The event of a payload that names none.
fn name_by_shape(payload: &Value) -> Option<&'static str> {
    if !has(payload, "tool_name") {
        None
    } else if has(payload, "tool_response") {
        Some("PostToolUse")
    } else {
        Some(PRE_TOOL_USE)
    }
}

fn is_mode_without_prompts(mode: &str) -> bool {
    let mode = mode.to_lowercase();
    ["bypass", "dontask", "yolo"]
        .iter()
        .any(|word| mode.contains(word))
}

/// The name by which rules know the event that the agent calls `name`.
fn common_name<'a>(agent: &'static Agent, name: &'a str, hint: &Hint) -> &'a str {
    agent
        .spec(name)
        .map(|spec| spec.name)
        .or_else(|| super::common_event_name(name))
        .or_else(|| super::common_event_name(&pascal_case(name)))
        // An agent that renames an event must not thereby switch off the rules registered for it.
        .or_else(|| Some(agent.spec(hint.event.as_deref()?)?.name))
        .unwrap_or(name)
}

/// `PreToolUse` for `pre_tool_use`, which can be the only name left in a payload that was cut off.
fn pascal_case(name: &str) -> String {
    let mut joined = String::new();
    for word in name.split('_') {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            joined.push(first.to_ascii_uppercase());
        }
        joined.push_str(letters.as_str());
    }
    joined
}

/// Adds the place, the tool and the output.
fn complete(agent: &'static Agent, event: &mut Event, hint: &Hint) -> Result<()> {
    ensure!(!event.name.is_empty(), "it names no event and no tool");
    add_place(agent, event, hint)?;
    add_tool(agent, event)?;
    if event.phase() == Phase::Output {
        let payload = &event.payload;
        event.output = payload.get(output::key(payload)).and_then(output::text);
        let code = event.command().and_then(|_| (agent.exit_code)(event));
        if let Some((tool, code)) = event.tool.as_mut().zip(code) {
            tool.details.push((exit_code::DETAIL, code.to_string()));
        }
    }
    Ok(())
}

/// Adds the working directory and the project.
fn add_place(agent: &Agent, event: &mut Event, hint: &Hint) -> Result<()> {
    let payload = &event.payload;
    let absolute = |path: PathBuf| Some(disk::normalize(&path)).filter(|path| path.has_root());
    let from_variable =
        || absolute(env::var_os(agent.project_variable.filter(|_| !hint.detached)?)?.into());
    let workspace = hint
        .project
        .clone()
        .or_else(from_variable)
        .or_else(|| absolute(text(payload, &["workspace_cwd"])?.into()));
    let sent_cwd = text(payload, &["cwd"]).map(Path::new);
    let cwd = match sent_cwd.and_then(|cwd| absolute(cwd.into())) {
        Some(cwd) => cwd,
        None if hint.detached && workspace.is_none() => anyhow::bail!("it has no absolute `cwd`"),
        None => workspace
            .clone()
            .map_or_else(env::current_dir, Ok)
            .context("it has no `cwd`")?
            .join(sent_cwd.unwrap_or(Path::new(""))),
    };
    // With no word from the agent there is no project, whatever folder this process is in.
    if workspace.is_some() || sent_cwd.is_some() {
        event.project = Some(project::root(workspace.as_ref().unwrap_or(&cwd)));
    }
    event.cwd = disk::normalize(&cwd).to_string_lossy().into_owned();
    Ok(())
}

fn add_tool(agent: &'static Agent, event: &mut Event) -> Result<()> {
    let payload = &event.payload;
    let is_cut = payload[payload::INPUT_IS_CUT] == true;
    if event.phase() == Phase::BeforeTool {
        // What the rules cannot see must not run.
        ensure!(
            !is_cut,
            "the agent cut the tool's input short; do this in smaller parts"
        );
        ensure!(
            payload["toolCalls"][1].is_null(),
            "it holds several tool calls; make them one at a time"
        );
    }
    match text(payload, &["tool_name"]) {
        Some(name) if is_cut => {
            event.tool = Some(Tool {
                name: name.to_owned(),
                ..Tool::default()
            })
        }
        Some(name) => event.tool = Some(tools::decode(agent, name, payload, &mut event.cwd)?),
        None => ensure!(event.phase() != Phase::BeforeTool, "it names no tool"),
    }
    Ok(())
}

/// The agent that plainly sent the payload, else the one that `--platform` names, else the best guess.
fn detect(payload: &Value, flag: Option<&'static Agent>) -> &'static Agent {
    let sender = ALL.into_iter().find(|agent| (agent.is_sender)(payload));
    let guess = || ALL.into_iter().find(|agent| (agent.is_likely)(payload));
    sender.or(flag).or_else(guess).unwrap_or(&UNKNOWN)
}
