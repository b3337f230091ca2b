//! Which rules there are, how far each is trusted, and which wake for an event.

mod allowance;
pub mod builtin;
pub mod config;
mod configure;
mod discover;
pub mod exception;
pub mod manifest;
mod memo;
pub mod pins;
mod selection;
pub mod source;
mod stray;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use memo::Memo;
pub use selection::Selection;
use serde::{Deserialize, Serialize};

use self::{exception::Exception, manifest::Manifest};
use crate::event::{Event, PRE_TOOL_USE};

/// Every rule that a call could run, in order.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub rules: Vec<Arc<Rule>>,
    pub exceptions: Vec<Exception>,
    /// What the user should hear once per conversation.
    pub warnings: Vec<String>,
    pub logs: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    /// `builtin:NAME`, `project:NAME`, or a bare name for the user's own.
    pub name: String,
    pub origin: Origin,
    pub trust: Trust,
    pub enabled: bool,
    pub path: Option<PathBuf>,
    /// With the settings and grants that configuration adds.
    pub manifest: Manifest,
    /// The code, or why the rule cannot run.
    pub code: Result<Code, String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Builtin,
    User,
    Named,
    Project,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    /// Built in, or in the user's own folder.
    Trusted,
    Pinned,
    /// Edited since it was pinned.
    Changed,
    /// Named by the user, but never pinned.
    Unpinned,
    /// Found in a project, and never pinned.
    Repository,
}

impl Trust {
    pub fn has_grants(self) -> bool {
        matches!(self, Self::Trusted | Self::Pinned)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Code {
    /// One of the components inside the binary.
    Embedded(builtin::Guest),
    Component {
        sha256: String,
    },
    /// The very text that was hashed.
    Script(String),
}

impl Rule {
    pub fn wakes(&self, event: &Event) -> bool {
        self.enabled
            && (self.trust != Trust::Repository || event.name == PRE_TOOL_USE)
            && self.manifest.when.matches(event)
    }

    /// Whether it is one of the default guards.
    pub fn is_guard(&self) -> bool {
        matches!(self.code, Ok(Code::Embedded(builtin::Guest::Guards)))
    }

    /// Whether it is a repository's code that the user has not reviewed, which can only deny or ask.
    pub fn is_confined(&self) -> bool {
        self.origin == Origin::Project && !self.trust.has_grants()
    }

    /// The command that would let the rule have what it asks for.
    pub fn trust_command(&self) -> String {
        match (&self.path, self.origin) {
            (Some(path), Origin::Named | Origin::User) => {
                format!("wasm-hook trust {}", crate::text::shell_quote(&path.to_string_lossy()))
            }
            _ => "wasm-hook trust --project".to_owned(),
        }
    }

    pub fn manifest_path(&self) -> Option<PathBuf> {
        self.path.as_deref().map(manifest_beside)
    }
}

pub fn manifest_beside(code: &Path) -> PathBuf {
    code.with_extension("toml")
}

/// Parses TOML, and reports a flaw with its file, line and column.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str, path: &Path) -> anyhow::Result<T> {
    toml_edit::de::from_str(text).map_err(|error| {
        let place = error.span().and_then(|span| text.get(..span.start)).map(|before| {
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            format!(", line {}, column {column}", before.matches('\n').count() + 1)
        });
        anyhow::anyhow!(
            "`{}`{}: {}\nhint: correct that file",
            path.display(),
            place.unwrap_or_default(),
            error.message().trim()
        )
    })
}
