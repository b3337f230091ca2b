//! The `repository` interface, as an adapter between WIT types and [`crate::repository`].

use std::path::Path;

use wasmtime::Result;

use super::wit::repository::{Change, Error, Host, UnsavedPath, UntrackedPath};
use crate::{
    capabilities,
    repository::{
        Repository,
        unsaved::{self, State},
    },
    runtime::state::HostState,
};

/// The outer error ends the rule, and the inner one is for it to handle.
type Answer<T> = Result<Result<T, Error>>;

impl HostState {
    fn ask_repository<T>(
        &self,
        dir: &str,
        question: impl FnOnce(&Repository) -> anyhow::Result<T>,
    ) -> Answer<T> {
        let invocation = &self.invocation;
        let dir = invocation.files().absolute(dir);
        let deadline =
            capabilities::repository::deadline(self.grants().repository, invocation.deadline)?;
        let answer = match Repository::open(&dir, deadline) {
            Ok(None) => return Ok(Err(Error::NoRepository)),
            Ok(Some(repository)) => question(&repository),
            Err(error) => Err(error),
        };
        Ok(answer.map_err(|error| Error::Unreadable(format!("{error:#}"))))
    }
}

impl Host for HostState {
    fn unsaved(&mut self, path: String, is_pattern: bool) -> Answer<Vec<UnsavedPath>> {
        let deadline =
            capabilities::repository::deadline(self.grants().repository, self.invocation.deadline)?;
        let event = &self.invocation.event;
        // Otherwise every path would seem to be absent, as it does from outside the agent's container.
        if !Path::new(&event.cwd).is_dir() {
            return Ok(Err(Error::Unreadable(
                "the call's directory does not exist here".to_owned(),
            )));
        }
        let target = self.invocation.files().absolute(&path);
        let found = match unsaved::list(&target, is_pattern, deadline) {
            Ok(found) => found,
            Err(error) => return Ok(Err(Error::Unreadable(format!("{error:#}")))),
        };
        let is_recent =
            |path: &Path| capabilities::repository::is_recent(path, event.transcript.as_deref());
        let is_target_recent = is_pattern || is_recent(&target);
        let paths = found.into_iter().map(|(path, state)| UnsavedPath {
            is_recent: is_target_recent && state != State::Modified && is_recent(&path),
            path: spelled(&path),
            ignored_as: match &state {
                State::Ignored(topmost) => Some(spelled(topmost)),
                _ => None,
            },
            kind: state.name().to_owned(),
        });
        Ok(Ok(paths.collect()))
    }

    fn changes(&mut self, dir: String, pathspecs: Vec<String>) -> Answer<Vec<Change>> {
        self.ask_repository(&dir, |repository| {
            let changes = repository.changes(&pathspecs)?.into_iter();
            Ok(changes
                .map(|(path, change)| Change {
                    path: path.to_string(),
                    kind: change.name().to_owned(),
                })
                .collect())
        })
    }

    fn untracked(
        &mut self,
        dir: String,
        pathspecs: Vec<String>,
        excludes: Vec<String>,
    ) -> Answer<Vec<UntrackedPath>> {
        self.ask_repository(&dir, |repository| {
            let paths = repository
                .untracked(&pathspecs, &excludes)?
                .into_iter()
                .map(|untracked| UntrackedPath {
                    path: untracked.path.to_string(),
                    kind: untracked.kind.name().to_owned(),
                    in_untracked_folder: untracked.in_untracked_folder,
                });
            Ok(paths.collect())
        })
    }

    fn submodules(&mut self, dir: String, pathspecs: Vec<String>) -> Answer<Vec<String>> {
        self.ask_repository(&dir, |repository| {
            let folders = repository.submodules(&pathspecs)?;
            Ok(folders
                .iter()
                .map(|folder| folder.to_string_lossy().into_owned())
                .collect())
        })
    }

    fn commit(&mut self, dir: String, revision: String) -> Answer<Option<String>> {
        self.ask_repository(&dir, |repository| {
            Ok(repository.commit(&revision)?.map(|id| id.to_string()))
        })
    }

    fn is_ancestor(&mut self, dir: String, ancestor: String, descendant: String) -> Answer<bool> {
        self.ask_repository(&dir, |repository| {
            repository.is_ancestor(&ancestor, &descendant)
        })
    }

    fn symbolic_ref(&mut self, dir: String, name: String) -> Answer<Option<String>> {
        self.ask_repository(&dir, |repository| repository.symbolic_target(&name))
    }

    fn refs(&mut self, dir: String, prefix: String) -> Answer<Vec<String>> {
        self.ask_repository(&dir, |repository| repository.ref_names(&prefix))
    }
}

/// A path as actions spell it, and with a last slash if it is a folder.
fn spelled(path: &Path) -> String {
    let is_folder = path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir());
    wasm_hook_actions::path::normalize(&path.to_string_lossy()) + if is_folder { "/" } else { "" }
}
