//! A tool call, by what it does.

use serde::{Deserialize, Serialize};

use crate::shell::Dialect;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
    pub fn name(self) -> &'static str {
        [
            "shell", "read", "write", "edit", "delete", "list", "search", "web", "mcp", "agent",
            "other",
        ][self as usize]
    }
}

#[derive(Debug, Default)]
pub struct Tool {
    pub name: String,
    pub kind: Kind,
    pub command: Option<(String, Dialect)>,
    pub files: Vec<File>,
    pub details: Vec<(&'static str, String)>,
}

#[derive(Debug, PartialEq)]
pub struct File {
    pub path: String,
    pub given: String,
    pub action: Kind,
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
