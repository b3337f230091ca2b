//! The `ctx` interface: what the agent is doing.

use serde_json::Value;

use super::wit::ctx::{File, Host};
use crate::{runtime::state::HostState, text};

impl Host for HostState {
    fn platform(&mut self) -> String {
        self.invocation.event.platform.to_owned()
    }

    fn event(&mut self) -> String {
        self.invocation.event.name.clone()
    }

    fn event_raw(&mut self) -> Option<String> {
        self.invocation.event.raw_name.clone()
    }

    fn mode(&mut self) -> Option<String> {
        self.invocation.event.mode.clone()
    }

    fn is_yolo(&mut self) -> bool {
        self.invocation.event.is_yolo
    }

    fn is_repeat(&mut self) -> bool {
        self.invocation.event.is_repeat
    }

    fn session_id(&mut self) -> Option<String> {
        self.invocation.event.session.clone()
    }

    fn transcript_path(&mut self) -> Option<String> {
        self.invocation.event.transcript.clone()
    }

    fn cwd(&mut self) -> String {
        self.invocation.event.cwd.clone()
    }

    fn project(&mut self) -> String {
        self.invocation.event.root().to_string_lossy().into_owned()
    }

    fn model(&mut self) -> Option<String> {
        self.invocation.event.model.clone()
    }

    fn effort(&mut self) -> Option<String> {
        self.invocation.event.effort.clone()
    }

    fn prompt(&mut self) -> Option<String> {
        self.invocation.event.prompt.clone()
    }

    fn tool(&mut self) -> Option<String> {
        Some(self.invocation.event.tool.as_ref()?.name.clone())
    }

    fn tool_kind(&mut self) -> Option<String> {
        Some(self.invocation.event.tool.as_ref()?.kind.name().to_owned())
    }

    fn command(&mut self) -> Option<String> {
        self.invocation.event.command().map(str::to_owned)
    }

    fn files(&mut self) -> Vec<File> {
        let files = self.invocation.event.files().iter();
        files
            .map(|file| File {
                path: file.path.clone(),
                given: file.given.clone(),
                action: file.action.name().to_owned(),
            })
            .collect()
    }

    fn new_content(&mut self, index: u32) -> Option<String> {
        self.invocation
            .event
            .files()
            .get(index as usize)?
            .content
            .clone()
    }

    fn detail(&mut self, name: String) -> Option<String> {
        self.invocation
            .event
            .tool
            .as_ref()?
            .detail(&name)
            .map(str::to_owned)
    }

    fn args(&mut self) -> Option<String> {
        self.invocation.event.input().map(Value::to_string)
    }

    fn arg(&mut self, name: String) -> Option<String> {
        text::of_json(self.invocation.event.input()?.get(name)?)
    }

    fn output(&mut self) -> Option<String> {
        self.invocation.event.output.clone()
    }

    fn raw(&mut self) -> String {
        self.invocation.event.raw.clone()
    }

    fn field(&mut self, pointer: String) -> Option<String> {
        text::of_json(self.invocation.event.payload.pointer(&pointer)?)
    }

    fn outcome(&mut self) -> Option<String> {
        self.invocation.context.outcome.clone()
    }
}
