//! One rule: where it comes from, how far it is trusted, and its code.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    builtin::Bundle,
    manifest::{Manifest, manifest_beside},
    policy::Policy,
};
use crate::{
    event::{Event, PRE_TOOL_USE},
    text,
};

const MAX_PLAIN_NAME: usize = 32;

/// A rule that has been found, whether or not it can run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    /// `builtin:NAME`, `project:NAME`, `managed:NAME`, `PACK:NAME`, or a bare name for the user's own.
    pub name: String,
    pub origin: Origin,
    pub trust: Trust,
    pub enabled: bool,
    /// Whether an administrator has set it, so that nobody else may weaken it.
    pub is_managed: bool,
    /// `None` for a built-in.
    pub path: Option<PathBuf>,
    /// With the settings and grants that configuration adds.
    pub manifest: Manifest,
    /// The code, or why the rule cannot run.
    pub code: Result<Code, String>,
    pub on_failure: OnFailure,
}

/// What becomes of a call when the rule fails. An edit that nobody here has reviewed must not lock the user out.
#[derive(Clone, Serialize, Deserialize)]
pub enum OnFailure {
    Close,
    Skip,
    /// The version that the user last reviewed runs in its place.
    Run(Code),
}

/// Where a rule was found.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Builtin,
    /// In the user's own rules folder.
    User,
    /// On the command line, or in `WASM_HOOK_RULES`.
    Named,
    /// In a project's rules folder.
    Project,
    /// In a pack that the user has reviewed.
    Pack,
    /// In the administrator's rules folder.
    Managed,
}

/// Whether the user has reviewed a rule as it is now.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    /// Built in, or in the user's own folder.
    Trusted,
    /// Reviewed, and its hash still matches.
    Pinned,
    /// Edited since it was pinned.
    Changed,
    /// Named by the user, but never pinned.
    Unpinned,
    /// Found in a project, and never pinned.
    Repository,
}

impl Trust {
    /// Whether a rule gets what its manifest asks for.
    pub fn has_grants(self) -> bool {
        matches!(self, Self::Trusted | Self::Pinned)
    }
}

/// What is run for a rule.
#[derive(Clone, Serialize, Deserialize)]
pub enum Code {
    /// One of the components inside the binary.
    Embedded(Bundle),
    /// A WebAssembly component, which is read again only if it has not been compiled.
    Component { sha256: String },
    /// JavaScript: the very text that was hashed.
    Script(String),
    /// No code, but conditions and verdicts.
    Policy(Policy),
    /// A Claude Code command hook: the very text that was hashed. It runs outside the sandbox.
    CommandHook(String),
}

impl Rule {
    /// Whether the rule is to be run for this event.
    pub fn wakes(&self, event: &Event) -> bool {
        let may_see_event = self.trust != Trust::Repository || event.name == PRE_TOOL_USE;
        self.enabled && may_see_event && self.manifest.when.matches(event)
    }

    /// Whether it is one of the default guards.
    pub fn is_guard(&self) -> bool {
        matches!(self.code, Ok(Code::Embedded(Bundle::Guards)))
    }

    pub fn policy(&self) -> Option<&Policy> {
        match &self.code {
            Ok(Code::Policy(policy)) => Some(policy),
            _ => None,
        }
    }

    pub fn command_hook(&self) -> Option<&str> {
        match &self.code {
            Ok(Code::CommandHook(script)) => Some(script),
            _ => None,
        }
    }

    /// Whether it is run as WebAssembly.
    pub fn is_sandboxed(&self) -> bool {
        !matches!(self.code, Ok(Code::Policy(_) | Code::CommandHook(_)))
    }

    /// Whether it is written in JavaScript.
    pub fn is_script(&self) -> bool {
        matches!(self.code, Ok(Code::Script(_)))
    }

    /// Whether it is a repository's code that the user has not reviewed, which can only deny or ask.
    pub fn is_confined(&self) -> bool {
        self.origin == Origin::Project && !self.trust.has_grants()
    }

    /// Its name, unless that could pass for an instruction: a repository chooses it, and a warning may reach the model.
    pub fn plain_name(&self) -> &str {
        let name = self.name.strip_prefix("project:").unwrap_or(&self.name);
        let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
        if name.len() <= MAX_PLAIN_NAME && name.chars().all(is_plain) {
            name
        } else {
            "…"
        }
    }

    /// Whether it asks for more than a stranger's rule gets.
    pub fn needs_trust(&self) -> bool {
        self.manifest.needs_trust() || self.command_hook().is_some()
    }

    /// The command that would let the rule have what it asks for.
    pub fn trust_command(&self) -> String {
        match (&self.path, self.origin) {
            (Some(path), Origin::Named | Origin::User) => {
                format!(
                    "wasm-hook trust {}",
                    text::shell_quote(&path.to_string_lossy())
                )
            }
            _ => "wasm-hook trust --project".to_owned(),
        }
    }

    /// Where its manifest is, or would be.
    pub fn manifest_path(&self) -> Option<PathBuf> {
        self.path.as_deref().map(manifest_beside)
    }
}
