//! The secrets that a call would let out, as further actions.
//!
//! Say that `.env` has `STRIPE_KEY=…`, and the agent writes that value into `README.md`. The tool's own action is a
//! `write`. This adds a `secret.write` whose target is `STRIPE_KEY`, which the secrets guard asks about. No action
//! holds a secret's value.

mod archives;
mod commits;
mod filters;
mod folders;
mod printing;
mod pushes;

use std::{
    cell::OnceCell,
    collections::HashSet,
    path::Path,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use wasm_hook_actions::{Action, Analysis, Kind, UNKNOWN, Word};
use wasm_hook_paths::secrets::FIXTURE_FOLDERS;

use super::Event;
use crate::{
    repository::Repository,
    secrets::{self, Found, Masker},
    system::disk,
    text::units::Size,
};

/// How long repositories are read for one call.
const MAX_TIME: Duration = Duration::from_secs(2);
/// A larger file is not looked into.
const MAX_FILE: Size = Size::mib(4);
/// How many secrets one action names.
const MAX_NAMES: usize = 3;
/// How many such actions a call gets.
const MAX_ACTIONS: usize = 20;

struct Search<'a> {
    event: &'a Event,
    analysis: &'a Analysis,
    deadline: Instant,
    /// The commands whose output leaves the machine.
    feeders: OnceCell<HashSet<usize>>,
}

/// Also notes in the event whether time ran out.
pub fn actions(event: &Event, analysis: &Analysis) -> Vec<Action> {
    let search = Search {
        event,
        analysis,
        deadline: Instant::now() + MAX_TIME,
        feeders: OnceCell::new(),
    };
    let mut found = Vec::new();
    for file in event.files() {
        found.extend(
            file.content
                .as_ref()
                .and_then(|text| search.written(&file.path, text)),
        );
    }
    let mut stagings = Vec::new();
    for action in analysis.actions.iter().filter(|action| !action.is_remote) {
        let exposures = match action.kind {
            _ if found.len() >= MAX_ACTIONS => break,
            Kind::Write | Kind::Edit => Vec::from_iter(
                action
                    .detail("text")
                    .and_then(|text| search.written(&action.target, &search.with_variables(text))),
            ),
            Kind::Send => Vec::from_iter(search.uploaded(action)),
            Kind::Read if search.is_packed_to_send(action) => {
                Vec::from_iter(search.uploaded(action))
            }
            Kind::Read | Kind::VariableRead => Vec::from_iter(search.printed(action)),
            Kind::Serve => Vec::from_iter(search.served(action)),
            Kind::GitChange if action.detail("takes").is_some() => {
                stagings.push(action);
                Vec::new()
            }
            Kind::GitCommit => search.committed(action, &stagings),
            Kind::GitPush | Kind::GitForcePush => search.pushed(action),
            _ => Vec::new(),
        };
        found.extend(exposures.into_iter().map(|exposure| Action {
            command: action.command,
            ..exposure
        }));
    }
    event.is_partly_searched.store(search.is_late(), Relaxed);
    found.truncate(MAX_ACTIONS);
    found
}

impl Search<'_> {
    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// Known values, vendors' tokens and private keys.
    fn secrets_in(&self, text: &str) -> Vec<Found<'_>> {
        let mut found = self.event.masker().find_known(text);
        found.extend(Masker::find_issued(text));
        found
    }

    /// An action for the secrets that `text` has and the file's earlier text has not.
    fn added(
        &self,
        kind: Kind,
        path: &Path,
        text: &str,
        earlier: impl FnOnce() -> Vec<u8>,
    ) -> Option<Action> {
        let inner = path.strip_prefix(self.event.root()).unwrap_or(path);
        let mut found = if is_for_tests(inner) {
            self.event.masker().find_known(text)
        } else {
            self.secrets_in(text)
        };
        if found.is_empty() {
            return None;
        }
        let earlier = earlier();
        found.truncate(1000);
        found.retain(|found| {
            memchr::memmem::find(&earlier, text[found.range.clone()].as_bytes()).is_none()
        });
        let names = secrets::names_of(&found, MAX_NAMES);
        (!names.is_empty())
            .then(|| Action::new(kind, names.join(", ")).with("in", path.to_string_lossy()))
    }

    /// What the shell would make of a text in which it expands a known secret's variable.
    fn with_variables(&self, text: &str) -> String {
        let mut expanded = text.to_owned();
        if text.contains(UNKNOWN) {
            for secret in &self.event.masker().known {
                if text.contains(&Word::unknown(&secret.name).text) {
                    expanded = expanded + "\n" + &secret.value;
                }
            }
        }
        expanded
    }

    fn written(&self, path: &str, text: &str) -> Option<Action> {
        let path = Path::new(path);
        let action = self.added(Kind::SecretWrite, path, text, || contents(path))?;
        let repository = Repository::open(path.parent()?, self.deadline).ok()??;
        repository
            .would_track(&disk::resolve(path))
            .unwrap_or(true)
            .then_some(action)
    }
}

fn contents(path: &Path) -> Vec<u8> {
    disk::read(path, MAX_FILE)
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// A test of something that handles tokens has to make some up.
fn is_for_tests(path: &Path) -> bool {
    // A workflow that runs tests is no test, nor is `api-spec.yaml`.
    !path.starts_with(".github")
        && path
            .iter()
            .map(|part| part.to_string_lossy().to_lowercase())
            .any(|part| {
                let mut words = part.split(['.', '_']);
                FIXTURE_FOLDERS.contains(&part.as_str())
                    || words.any(|word| matches!(word, "test" | "tests" | "spec"))
            })
}
