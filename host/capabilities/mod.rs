//! What a rule can do beyond judging. Each capability is a grant type with a pure `allows`, and its operations.
//!
//! An operation returns `Result<Result<T, E>, Refusal>`: the inner error is for the rule to handle,
//! and the outer one ends the rule.
//!
//! Say that a rule with `exec = [["ruff", "**"]]` runs `ruff check app.py`. [`exec::run`] finds that the grant
//! allows it. If ruff is not installed, that is the inner error, and the rule can go on. If the rule runs `curl`
//! instead, it gets a [`Refusal`], which holds the manifest line that would allow that.
//!
//! Nothing here knows of WebAssembly: `runtime/interfaces` connects these operations to a guest.

pub mod env;
pub mod exec;
pub mod files;
pub mod http;
pub mod links;
mod proxy;
pub mod repository;
pub mod store;

use std::{
    fmt,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::text;

/// All that one rule may do: the `[grant]` table of its manifest. The default grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Grants {
    /// The files that it may read and list.
    pub read: Vec<files::Grant>,
    /// The files that it may write.
    pub write: Vec<files::Grant>,
    /// Whether it may learn where any symbolic link leads.
    pub links: bool,
    /// Whether it may learn what any git repository holds.
    pub repository: bool,
    /// The variables that it may read, and set for a program.
    pub env: Vec<env::Grant>,
    /// The URLs that it may send requests to.
    pub http: Vec<http::Grant>,
    /// The programs that it may run, each with a pattern for its arguments.
    pub exec: Vec<exec::Grant>,
    /// The effects that it may have, beyond those that any rule may.
    pub effects: Vec<EffectGrant>,
}

/// An effect that needs a grant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum EffectGrant {
    Allow,
    Rewrite,
    ReplaceOutput,
}

impl EffectGrant {
    fn describe(self) -> &'static str {
        match self {
            Self::Allow => "approve tool calls without asking you",
            Self::Rewrite => "change a tool's input before it runs",
            Self::ReplaceOutput => "change what the model sees of a tool's output",
        }
    }
}

impl Grants {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds further grants, such as those in the user's config.
    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.links |= more.links;
        self.repository |= more.repository;
        self.env.extend(more.env);
        self.http.extend(more.http);
        self.exec.extend(more.exec);
        self.effects.extend(more.effects);
    }

    /// Each grant, in words that complete "It may".
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for grant in &self.read {
            lines.push(format!("read {}", grant.describe()));
        }
        for grant in &self.write {
            lines.push(format!("write {}", grant.describe()));
        }
        if self.links {
            lines.push("see where symbolic links lead".to_owned());
        }
        if self.repository {
            let line =
                "see the branches of git repositories, and which of their files have changed";
            lines.push(line.to_owned());
        }
        for grant in &self.env {
            lines.push(format!("read and set the environment variable `{grant}`"));
        }
        for grant in &self.http {
            lines.push(format!("send anything that it sees to `{grant}`"));
        }
        for grant in &self.exec {
            lines.push(format!("run `{grant}`, with your full authority"));
        }
        for effect in &self.effects {
            lines.push(effect.describe().to_owned());
        }
        lines
            .iter()
            .map(|line| text::one_line(line, usize::MAX))
            .collect()
    }

    /// Refuses an effect that is not granted.
    pub fn require(&self, power: EffectGrant) -> Result<(), Refusal> {
        if self.effects.contains(&power) {
            return Ok(());
        }
        let name = json!(power);
        Err(Refusal::new(
            format!("use the effect {name}"),
            "effects",
            name,
        ))
    }
}

/// Something that a rule tried and may not do.
#[derive(Debug)]
pub struct Refusal {
    /// Completes "It may not".
    pub attempt: String,
    /// The manifest line that would allow it, if any could.
    pub line: Option<String>,
}

impl Refusal {
    /// A refusal that `entry`, under `key` in the `[grant]` table, would lift.
    pub fn new(attempt: String, key: &str, entry: serde_json::Value) -> Self {
        let entry = entry.to_string().replace("\",\"", "\", \"");
        Self {
            line: Some(format!("{key} = [{}]", text::clip(&entry, 1000))),
            ..Self::always(attempt)
        }
    }

    /// A refusal that no grant would lift.
    pub fn always(attempt: impl AsRef<str>) -> Self {
        Self {
            attempt: text::one_line(attempt.as_ref(), 500),
            line: None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it may not {}", self.attempt)
    }
}

impl std::error::Error for Refusal {}

/// When a request with this timeout ends, given the rule's own deadline.
pub fn expiry(timeout_ms: Option<u32>, deadline: Instant) -> Instant {
    deadline.min(Instant::now() + Duration::from_millis(timeout_ms.unwrap_or(10_000).into()))
}
