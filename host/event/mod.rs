//! What an agent is doing, in one shape for all agents.

pub mod patch;
pub mod project;
mod tool;

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde_json::Value;
pub use tool::{File, Kind, Tool};

use crate::{
    home,
    shell::{
        Place, Script, {self},
    },
};

pub const PRE_TOOL_USE: &str = "PreToolUse";

/// What an objection can still achieve at an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    BeforeTool,
    /// The output exists, and the model has not yet read it.
    Output,
    Prompt,
    /// Something other than a tool or prompt is about to happen.
    BeforeOther,
    Stop,
    Other,
}

impl Phase {
    pub fn of(event: &str) -> Self {
        match event {
            PRE_TOOL_USE | "PermissionRequest" => Self::BeforeTool,
            "PostToolUse" | "PostToolUseFailure" | "AfterModel" => Self::Output,
            "UserPromptSubmit" => Self::Prompt,
            "BeforeModel" | "BeforeToolSelection" | "PreInvocation" | "PreCompact" => {
                Self::BeforeOther
            }
            "Stop" | "SubagentStop" => Self::Stop,
            _ => Self::Other,
        }
    }
}

/// `wit/rule.wit` describes each field.
#[derive(Default)]
pub struct Event {
    pub platform: &'static str,
    pub name: String,
    pub raw_name: Option<String>,
    pub mode: Option<String>,
    pub is_yolo: bool,
    pub is_repeat: bool,
    pub session: Option<String>,
    pub transcript: Option<String>,
    pub cwd: String,
    /// `None` if the agent did not say where it works.
    pub project: Option<PathBuf>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub prompt: Option<String>,
    pub tool: Option<Tool>,
    pub output: Option<String>,
    pub raw: String,
    /// The payload, with Claude Code's keys added where the agent has others.
    pub payload: Value,
    pub script: OnceLock<Script>,
}

impl Event {
    pub fn phase(&self) -> Phase {
        Phase::of(&self.name)
    }

    /// What relative grants start from.
    pub fn root(&self) -> &Path {
        self.project.as_deref().unwrap_or(Path::new(&self.cwd))
    }

    /// The payload's key for what a rewrite changes.
    pub fn input_key(&self) -> &'static str {
        if self.tool.is_some() {
            "tool_input"
        } else {
            "llm_request"
        }
    }

    pub fn input(&self) -> Option<&Value> {
        self.payload.get(self.input_key())
    }

    pub fn command(&self) -> Option<&str> {
        Some(&self.tool.as_ref()?.command.as_ref()?.0)
    }

    pub fn files(&self) -> &[File] {
        self.tool.as_ref().map_or(&[], |tool| &tool.files)
    }

    /// The shell model of the command, made on first use.
    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            match self.tool.as_ref().and_then(|tool| tool.command.as_ref()) {
                Some((line, dialect)) => {
                    shell::analyse(line, *dialect, place(Some(self.cwd.clone())))
                }
                None => Script::default(),
            }
        })
    }

    /// The command, paths or tool that a person would know the call by.
    pub fn subject(&self) -> Option<String> {
        let tool = self.tool.as_ref()?;
        let paths = || {
            self.files()
                .iter()
                .take(20)
                .map(|file| file.path.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        };
        Some(match self.command() {
            Some(command) => command.to_owned(),
            None if tool.files.is_empty() => {
                let urls = tool.detail("urls").map(|urls| urls.replace('\n', " "));
                urls.map_or_else(|| tool.name.clone(), |urls| format!("{} {urls}", tool.name))
            }
            None => format!("{} {}", tool.kind.name(), paths()),
        })
    }
}

pub fn place(dir: Option<String>) -> Place {
    Place {
        dir,
        home: home::user_dir().map(|home| home.to_string_lossy().into_owned()),
    }
}
