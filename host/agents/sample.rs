//! Payloads made up for `test`, `check`, `bench` and `doctor`.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Agent, Call, Hint,
    protocol::{payload::supply, tools::ToolSpec},
};
use crate::event::{Kind, PRE_TOOL_USE, Phase};

/// A call in words that suit any agent.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sample {
    pub event: Option<String>,
    /// A kind of tool, or an agent's own name for one.
    pub tool: Option<String>,
    pub command: Option<String>,
    pub file: Option<String>,
    pub content: Option<String>,
    /// Further arguments of the tool.
    pub input: Option<Value>,
    pub prompt: Option<String>,
    pub output: Option<String>,
    pub repeat: bool,
}

impl Sample {
    pub fn command(line: &str) -> Self {
        Self {
            command: Some(line.to_owned()),
            ..Self::default()
        }
    }

    pub fn event(&self) -> &str {
        match &self.event {
            Some(event) => event,
            None if self.output.is_some() => "PostToolUse",
            None if self.prompt.is_some() && self.command.is_none() => "UserPromptSubmit",
            None => PRE_TOOL_USE,
        }
    }

    pub fn payload(&self, agent: &Agent, cwd: &Path, session: &str) -> Value {
        let spec = agent.spec(self.event());
        let event = spec.map_or(self.event(), |spec| spec.name);
        let mut payload = json!({"hook_event_name": spec.map_or(event, |spec| spec.raw), "session_id": session, "cwd": cwd.to_string_lossy()});
        match Phase::of(event) {
            Phase::Stop => payload["stop_hook_active"] = self.repeat.into(),
            Phase::Prompt => supply(
                &mut payload,
                "prompt",
                self.prompt.as_deref().or(self.command.as_deref()),
            ),
            _ if event.contains("Model") || event == "BeforeToolSelection" => {
                payload["llm_request"] =
                    json!({"messages": [{"role": "user", "content": self.prompt}], "config": {}});
                supply(
                    &mut payload,
                    "llm_response",
                    self.output.as_ref().map(|text| json!({"text": text})),
                );
            }
            Phase::BeforeTool | Phase::Output => self.add_tool(agent, &mut payload),
            _ => {}
        }
        payload
    }

    fn add_tool(&self, agent: &Agent, payload: &mut Value) {
        let implied = match (&self.file, &self.content) {
            (None, _) => Kind::Shell,
            (_, None) => Kind::Read,
            _ => Kind::Write,
        };
        let name = self.tool.as_deref().unwrap_or(implied.name());
        let spec = agent
            .tools
            .iter()
            .find(|spec| spec.name == name)
            .or_else(|| agent.tools.iter().find(|spec| spec.kind.name() == name));
        let common_name = match name {
            "search" => "grep",
            "web" => "web_fetch",
            "mcp" => "mcp__server__tool",
            other => other,
        };
        payload["tool_name"] = spec.map_or(common_name, |spec| spec.name).into();
        payload["tool_input"] = self.tool_input(spec);
        supply(payload, "tool_response", self.output.clone());
    }

    /// The input, under the keys that this tool has for a command, a path and content.
    fn tool_input(&self, spec: Option<&ToolSpec>) -> Value {
        let mut input = self
            .input
            .clone()
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        let key = spec.map_or("command", |spec| spec.key);
        let content_key = match spec {
            Some(spec) if !spec.second_key.is_empty() => spec.second_key,
            _ => "content",
        };
        let takes_path =
            self.command.is_none() && spec.is_some_and(|spec| spec.kind != Kind::Search);
        let path_key = if takes_path { key } else { "file_path" };
        supply(&mut input, key, self.command.clone());
        supply(&mut input, path_key, self.file.clone());
        supply(&mut input, content_key, self.content.clone());
        input
    }

    pub fn call(&self, agent: &'static Agent, cwd: &Path) -> Result<Call> {
        let hint = Hint {
            agent: Some(agent),
            detached: true,
            ..Hint::default()
        };
        let payload = self.payload(agent, cwd, "sample").to_string();
        Call::decode(payload.into_bytes(), &hint)
            .map_err(|(_, error)| error)
            .context("that is not a call that an agent could make")
    }
}
