//! What all the rules of one call have around them.

use std::{collections::BTreeMap, env, path::PathBuf, time::Instant};

use jiff::{Timestamp, tz::Offset};

use crate::{capabilities::links::LinkResolver, home::Home};

/// How much of what a rule does is real.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Live,
    /// Grants work, but the store starts empty and is not kept.
    Trial,
    /// As a trial, and a rule that would write, run or send anything is not judged.
    Replay,
    /// As a trial, but a write, a program or a request is only held against the grants, and then seems to fail.
    Probe,
    /// A script is only parsed.
    Parse,
}

impl Mode {
    /// Whether a rule may write a file, run a program or send a request.
    pub fn has_side_effects(self) -> bool {
        matches!(self, Self::Live | Self::Trial)
    }
}

/// The world outside the event, which a test can stand in for.
pub struct CallContext {
    pub home: Home,
    pub mode: Mode,
    /// When every rule must have finished.
    pub deadline: Instant,
    /// Stands in for the clock: a fixed instant, in a fixed zone.
    pub clock: Option<(Timestamp, Offset)>,
    /// Stands in for the process's environment.
    pub variables: Option<BTreeMap<String, String>>,
    /// For background rules, what the others decided.
    pub outcome: Option<String>,
    pub links: LinkResolver,
    /// A folder in which a trial keeps the store for its next call.
    pub trial_store: Option<PathBuf>,
}

impl CallContext {
    /// With the real clock and environment.
    pub fn new(home: &Home, mode: Mode, deadline: Instant) -> Self {
        Self {
            home: home.clone(),
            mode,
            deadline,
            clock: None,
            variables: None,
            trial_store: None,
            outcome: None,
            links: LinkResolver::default(),
        }
    }

    /// An environment variable, whether or not a rule may see it.
    pub fn variable(&self, name: &str) -> Option<String> {
        match &self.variables {
            Some(variables) => variables.get(name).cloned(),
            None => env::var(name).ok(),
        }
    }
}
