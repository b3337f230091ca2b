//! What the host reads of a repository, and what the line has done to it since.

use std::collections::{BTreeMap, BTreeSet};

use wasm_hook_sdk::{Repository, RepositoryError, Word};

use super::{Guard, git::Git, zones};
use crate::place::{Place, UNKNOWN, within};

const MAX_QUERIES: usize = 200;

/// Why the guard cannot tell what a command would lose.
#[derive(PartialEq)]
pub enum Unknown {
    /// Git would refuse to run there, unless the line makes a repository first.
    NoRepository,
    Unreadable,
}

impl From<RepositoryError> for Unknown {
    fn from(error: RepositoryError) -> Self {
        match error {
            RepositoryError::NoRepository => Self::NoRepository,
            RepositoryError::Unreadable(_) => Self::Unreadable,
        }
    }
}

/// What the line has done so far. The keys are those of `Git::site`.
#[derive(Default)]
pub struct Repositories {
    /// Where it has stashed every change.
    pub stashed: BTreeSet<String>,
    /// Where it has staged every change.
    pub staged: BTreeSet<String>,
    /// Where it has committed every change, and with which command.
    pub committed: BTreeMap<String, String>,
    /// The branches that it has switched to, in order.
    pub switches: Vec<(String, String)>,
    /// Set once it has done something after which git's list of changes no longer holds.
    pub changed: bool,
    pub has_new_commits: bool,
    pub has_new_branches: bool,
    queries: usize,
}

impl<'a> Guard<'a> {
    /// The repository in a directory, if the line shows which directory that is.
    pub(super) fn repository(&mut self, dir: Option<&str>) -> Result<Repository<'a>, Unknown> {
        self.repositories.queries += 1;
        match dir {
            Some(dir) if !dir.contains(UNKNOWN) && self.repositories.queries <= MAX_QUERIES => {
                Ok(self.ctx.repository(dir))
            }
            _ => Err(Unknown::Unreadable),
        }
    }

    /// The repository, if its work tree is still as it was before the line.
    pub(super) fn unchanged_repository(
        &mut self,
        dir: Option<&str>,
    ) -> Result<Repository<'a>, Unknown> {
        if self.repositories.changed {
            return Err(Unknown::Unreadable);
        }
        self.repository(dir)
    }

    /// The files under these paths whose changes git would discard.
    pub(super) fn changes(
        &mut self,
        dir: Option<&str>,
        paths: &[String],
    ) -> Result<Vec<String>, Unknown> {
        let changes = self.unchanged_repository(dir)?.changes(paths)?;
        // Bringing a deleted file back loses nothing.
        let lost = changes
            .into_iter()
            .filter(|change| !matches!(change.kind.as_str(), "deleted" | "skipped"));
        Ok(lost.map(|change| change.path).collect())
    }

    pub(super) fn is_committed(&mut self, place: &Place) -> bool {
        let is_in_work_tree = self
            .call
            .work_tree()
            .is_some_and(|root| within(&place.path, root).is_some());
        let root = if is_in_work_tree {
            self.ctx.git_root()
        } else {
            Some(self.ctx.project())
        };
        let root = root.filter(|_| !place.remote && place.path.starts_with('/'));
        self.uncommitted_work(root.as_deref(), std::slice::from_ref(&place.path))
            .is_ok_and(|files| files.is_empty())
    }

    /// The files that deleting these paths would lose, those in submodules too.
    pub(super) fn uncommitted_work(
        &mut self,
        dir: Option<&str>,
        paths: &[String],
    ) -> Result<Vec<String>, Unknown> {
        let repository = self.unchanged_repository(dir)?;
        let changes = repository
            .changes(paths)?
            .into_iter()
            .filter(|change| change.kind != "deleted");
        let mut files: Vec<String> = changes
            .map(|change| change.path)
            .filter(|path| !zones::is_rebuilt(path))
            .collect();
        let untracked = repository
            .untracked(paths, &[])?
            .into_iter()
            .filter(|untracked| !zones::is_output(untracked));
        files.extend(untracked.map(|untracked| untracked.path));
        for submodule in repository.submodules(paths)? {
            files.extend(self.uncommitted_work(Some(&submodule), &[])?);
        }
        Ok(files)
    }

    /// Whether moving the current branch to this revision would leave all its commits on it.
    pub(super) fn keeps_commits(&mut self, git: &Git, revision: &str) -> bool {
        let repository = self.repository(git.dir.as_deref());
        repository.is_ok_and(|repository| repository.is_ancestor("HEAD", revision) == Ok(true))
    }

    /// Whether `git checkout` would take this word for a branch or a commit.
    pub(super) fn is_revision(&mut self, git: &Git, word: &Word) -> Option<bool> {
        let name =
            Some(&word.text).filter(|name| word.known && !word.glob && !name.starts_with('-'))?;
        let repository = self.repository(git.dir.as_deref()).ok()?;
        match repository.commit(name) {
            Ok(Some(_)) => return Some(true),
            Ok(None) => {}
            Err(RepositoryError::NoRepository) => return None,
            // A name that cannot be looked up may as well be a folder with changes in it.
            Err(RepositoryError::Unreadable(_)) => return Some(name.contains("@{")),
        }
        // A branch that only a remote has.
        let is_named = |full: &String| full.splitn(4, '/').nth(3) == Some(name);
        Some(
            repository
                .refs("refs/remotes/")
                .is_ok_and(|refs| refs.iter().any(is_named)),
        )
    }

    /// The branch that the line has switched to here. It is unknown if that was in what may be the same repository.
    pub(super) fn switched_branch(&self, git: &Git) -> Option<String> {
        let in_work_tree = |site: &str| {
            self.call
                .work_tree()
                .is_some_and(|root| within(site, root).is_some())
        };
        let is_related = |site: &str| {
            [(site, git.site.as_str()), (git.site.as_str(), site)]
                .into_iter()
                .any(|(one, other)| one.contains(UNKNOWN) || within(one, other).is_some())
                || (in_work_tree(site) && in_work_tree(&git.site))
        };
        let (site, branch) = self
            .repositories
            .switches
            .iter()
            .rfind(|(site, _)| is_related(site))?;
        Some(if *site == git.site {
            branch.clone()
        } else {
            UNKNOWN.to_string()
        })
    }

    /// Whether the line has put every change somewhere safe before this command.
    pub(super) fn is_saved(&self, git: &Git) -> bool {
        // A hook can refuse a commit, so only what waits for its success is safe.
        let waits_for = |commit: &String| {
            let line = self.call.line();
            let between = line
                .split_once(commit.as_str())?
                .1
                .rsplit_once(git.whole.source.as_str())?
                .0;
            Some(
                between.contains("&&")
                    && between
                        .split("&&")
                        .all(|step| !step.trim().contains([';', '|', '&', '\n'])),
            )
        };
        self.repositories.stashed.contains(&git.site)
            || self
                .repositories
                .committed
                .get(&git.site)
                .and_then(waits_for)
                .unwrap_or(false)
    }
}
