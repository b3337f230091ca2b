//! What an agent is doing, in one shape for all agents.
//!
//! `agents` makes an [`Event`] from a payload, and every later stage reads that instead. Its names are Claude
//! Code's, and its [`Tool`] says what a call does, whatever the tool is called.
//!
//! Say that Codex calls `apply_patch` to add `a.py` and delete `b.py`. The event is `PreToolUse`, in
//! [`Phase::BeforeTool`]. Its tool has two [`File`]s, which [`patch`] finds: a write and a delete. A rule that
//! protects `b.py` reads those, and need not know of Codex or of patches.

mod actions;
mod exposure;
mod machine;
mod masking;
pub mod patch;
pub mod project;
mod tool;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, atomic::AtomicBool},
};

use serde_json::Value;
pub use tool::{File, Kind, Tool};
use wasm_hook_actions::{Analysis, catalog::Catalog};

pub use self::{actions::detached_context, masking::Masking};
use crate::secrets::Masker;

pub const PRE_TOOL_USE: &str = "PreToolUse";

/// What an objection can still achieve at an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// A tool has not run yet, and a deny stops it.
    BeforeTool,
    /// The output exists, and the model has not yet read it.
    Output,
    /// The user's prompt has not reached the model yet.
    Prompt,
    /// Something other than a tool or prompt is about to happen.
    BeforeOther,
    /// The agent is about to end its turn.
    Stop,
    /// There is nothing to prevent.
    Other,
}

impl Phase {
    /// The phase of the event with this common name.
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

/// One thing that an agent is about to do, or has done. Rules read it through `ctx` in `wit/rule.wit`.
#[derive(Default)]
pub struct Event {
    /// The agent's name, such as `claude_code`.
    pub platform: &'static str,
    /// The common name, which is Claude Code's, such as `PreToolUse`.
    pub name: String,
    /// The agent's own name for the event, such as `BeforeTool`.
    pub raw_name: Option<String>,
    /// The agent's permission mode, as sent.
    pub mode: Option<String>,
    /// Whether the agent runs tools without asking.
    pub is_yolo: bool,
    /// Whether this Stop follows one that a hook kept going.
    pub is_repeat: bool,
    /// The conversation's id.
    pub session: Option<String>,
    /// The path of the conversation's transcript.
    pub transcript: Option<String>,
    /// The directory that the call works in.
    pub cwd: String,
    /// `None` if the agent did not say where it works.
    pub project: Option<PathBuf>,
    pub model: Option<String>,
    /// The model's reasoning effort.
    pub effort: Option<String>,
    /// What the user typed.
    pub prompt: Option<String>,
    pub tool: Option<Tool>,
    /// What the tool or the model produced, as text.
    pub output: Option<String>,
    /// The payload, as sent.
    pub raw: String,
    /// The payload, with Claude Code's keys added where the agent has others.
    pub payload: Value,
    /// The programs that the user has added. The pipeline sets it before any rule looks.
    pub catalog: OnceLock<Arc<Catalog>>,
    /// Filled by [`Self::analysis`].
    pub analysis: OnceLock<Analysis>,
    /// Whether the analysis ran out of time in its search for secrets.
    pub is_partly_searched: AtomicBool,
    pub masking: Masking,
    /// Filled by [`Self::masker`].
    pub masker: OnceLock<Masker>,
    /// Filled by [`Self::mask_for_log`].
    pub typed_secrets: OnceLock<Vec<String>>,
    /// The output with its secrets masked, if it has any. It is worked out on first use.
    pub masked_output: OnceLock<Option<String>>,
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

    /// The tool's input, or on a model event the request.
    pub fn input(&self) -> Option<&Value> {
        self.payload.get(self.input_key())
    }

    /// A command of this call with a placeholder for each commit message, as the next commit will have another.
    pub fn without_messages(&self, command: &str) -> String {
        let mut command = command.to_owned();
        let by_git = self
            .analysis()
            .commands
            .iter()
            .filter(|command| command.program == "git");
        for message in by_git.flat_map(|command| command.arguments.values("--message")) {
            let text = &message.text;
            let in_heredoc = format!("\"$(cat <<'EOF'\n{text}\nEOF\n)\"");
            for quoted in [in_heredoc, format!("\"{text}\""), format!("'{text}'")] {
                command = command.replacen(&format!(" {quoted}"), " MESSAGE", 1);
            }
        }
        command
    }

    /// The line that the tool would give to a shell.
    pub fn command(&self) -> Option<&str> {
        Some(&self.tool.as_ref()?.command.as_ref()?.0)
    }

    /// The files that the tool names. Those in a command line are not among them.
    pub fn files(&self) -> &[File] {
        self.tool.as_ref().map_or(&[], |tool| &tool.files)
    }

    /// What the call would do, worked out on first use.
    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| actions::analyse_event(self))
    }

    /// The command, paths or tool that a person would know the call by.
    pub fn subject(&self) -> Option<String> {
        let tool = self.tool.as_ref()?;
        if let Some(command) = self.command() {
            return Some(command.to_owned());
        }
        if !tool.files.is_empty() {
            let paths: Vec<&str> = tool
                .files
                .iter()
                .take(20)
                .map(|file| file.path.as_str())
                .collect();
            return Some(format!("{} {}", tool.kind.name(), paths.join(", ")));
        }
        match tool.detail("urls") {
            Some(urls) => Some(format!("{} {}", tool.name, urls.replace('\n', " "))),
            None => Some(tool.name.clone()),
        }
    }
}
