//! What a rule can do beyond judging. Each capability is a grant type with a pure `allows`, and its operations.
//!
//! An operation returns `Result<Result<T, E>, Refusal>`: the inner error is for the rule to handle,
//! and the outer one ends the rule.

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

/// The `[grant]` table of a manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub read: Vec<files::Grant>,
    pub write: Vec<files::Grant>,
    /// Whether it may learn where any symbolic link leads.
    pub links: bool,
    /// Whether it may learn what any git repository holds.
    pub repository: bool,
    pub env: Vec<env::Grant>,
    pub http: Vec<http::Grant>,
    pub exec: Vec<exec::Grant>,
    pub effects: Vec<EffectGrant>,
}

/// An effect that needs a grant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectGrant {
    Allow,
    Rewrite,
    ReplaceOutput,
}

impl Grants {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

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
        let powers = self.effects.iter().map(|power| match power {
            EffectGrant::Allow => "approve tool calls without asking you",
            EffectGrant::Rewrite => "change a tool's input before it runs",
            EffectGrant::ReplaceOutput => "change what the model sees of a tool's output",
        });
        let lines = (self
            .read
            .iter()
            .map(|grant| format!("read {}", grant.describe())))
        .chain(
            self.write
                .iter()
                .map(|grant| format!("write {}", grant.describe())),
        )
        .chain(
            self.links
                .then(|| "see where symbolic links lead".to_owned()),
        )
        .chain(self.repository.then(|| {
            "see the branches of git repositories, and which of their files have changed".to_owned()
        }))
        .chain(
            self.env
                .iter()
                .map(|grant| format!("read and set the environment variable `{grant}`")),
        )
        .chain(
            self.http
                .iter()
                .map(|grant| format!("send anything that it sees to `{grant}`")),
        )
        .chain(
            self.exec
                .iter()
                .map(|grant| format!("run `{grant}`, with your full authority")),
        )
        .chain(powers.map(str::to_owned));
        lines
            .map(|line| text::one_line(&line, usize::MAX))
            .collect()
    }

    pub fn require(&self, power: EffectGrant) -> Result<(), Refusal> {
        let name = json!(power);
        self.effects
            .contains(&power)
            .then_some(())
            .ok_or_else(|| Refusal::new(format!("use the effect {name}"), "effects", name))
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
    pub fn new(attempt: String, key: &str, entry: serde_json::Value) -> Self {
        Self {
            line: Some(format!(
                "{key} = [{}]",
                text::clip(&entry.to_string().replace("\",\"", "\", \""), 1000)
            )),
            ..Self::always(attempt)
        }
    }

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
