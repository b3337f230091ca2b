//! A tool call, by what it does.

use serde::{Deserialize, Serialize};
use wasm_hook_actions::Dialect;

/// What a tool does, or what it does to one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Kind {
    Shell,
    Read,
    Write,
    Edit,
    Delete,
    List,
    Search,
    Web,
    Mcp,
    Agent,
    #[default]
    Other,
}

impl Kind {
    /// Its spelling in a manifest and to a rule.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::Delete => "delete",
            Self::List => "list",
            Self::Search => "search",
            Self::Web => "web",
            Self::Mcp => "mcp",
            Self::Agent => "agent",
            Self::Other => "other",
        }
    }
}

/// One use of a tool.
#[derive(Debug, Default)]
pub struct Tool {
    /// As the agent sent it.
    pub name: String,
    pub kind: Kind,
    /// The line that it would run, and the shell that would read it.
    pub command: Option<(String, Dialect)>,
    pub files: Vec<File>,
    /// Facts that only some kinds have, such as a fetch's `url`.
    pub details: Vec<(&'static str, String)>,
}

/// A file that a tool names.
#[derive(Debug, PartialEq)]
pub struct File {
    /// Taken from the working directory, with `~` and `..` worked out. Links are not followed.
    pub path: String,
    /// The path as the agent sent it.
    pub given: String,
    pub action: Kind,
    /// The text that a write or an edit puts in.
    pub content: Option<String>,
}

impl Tool {
    pub fn detail(&self, name: &str) -> Option<&str> {
        self.details
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.as_str())
    }

    /// A tool is of its own kind, of whatever it does to each file, and a shell if it has a command.
    pub fn is(&self, kind: Kind) -> bool {
        let runs_command = kind == Kind::Shell && self.command.is_some();
        self.kind == kind || runs_command || self.files.iter().any(|file| file.action == kind)
    }
}

impl File {
    pub fn new(cwd: &str, given: &str, action: Kind, content: Option<String>) -> Self {
        let path = std::path::Path::new(cwd).join(crate::home::expand(given.as_ref()));
        Self {
            path: crate::system::disk::normalize(&path)
                .to_string_lossy()
                .into_owned(),
            given: given.to_owned(),
            action,
            content,
        }
    }
}
