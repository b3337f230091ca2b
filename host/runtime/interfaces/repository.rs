//! The `repository` interface, as an adapter between WIT types and [`crate::repository`].

use wasmtime::Result;

use super::wit::repository::{Change, Error, Host, UntrackedPath};
use crate::{capabilities, repository::Repository, runtime::state::HostState};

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
        let answer = match capabilities::repository::open(
            invocation.rule.manifest.grant.repository,
            &dir,
            invocation.deadline,
        )? {
            Ok(None) => return Ok(Err(Error::NoRepository)),
            Ok(Some(repository)) => question(&repository),
            Err(error) => Err(error),
        };
        Ok(answer.map_err(|error| Error::Unreadable(format!("{error:#}"))))
    }
}

impl Host for HostState {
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
