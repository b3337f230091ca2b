//! Git commands that lose uncommitted work. Where the repository shows that nothing would be lost, they pass.

use wasm_hook_paths::{output, place::UNKNOWN};
use wasm_hook_sdk::{Action, Repository, RepositoryError, UntrackedPath};

use super::{Finding, Guard, naming};
use crate::checks;

/// How deep submodules of submodules are looked into.
const MAX_DEPTH: usize = 4;

/// The files that would be lost, or why that cannot be told.
type Lost = Result<Vec<String>, RepositoryError>;

impl Guard<'_> {
    pub(super) fn git(&self, action: &Action) -> Option<Finding> {
        if action.detail("saved") == Some("all") {
            return None;
        }
        // A repository in scratch that the line has yet to make.
        let is_absent = || {
            self.repository(&action.target)
                .and_then(|repository| repository.commit("HEAD"))
                == Err(RepositoryError::NoRepository)
        };
        if self.is_disposable(&action.target, action) && is_absent() {
            return None;
        }
        let pathspecs = action.detail_values("pathspec");
        let (check, lost) = match action.kind.as_str() {
            "git.reset" if !self.keeps_commits(action) => {
                return Some((
                    checks::GIT_RESET_COMMITS,
                    naming(&self.discarded(action, &[]).unwrap_or_default()),
                ));
            }
            "git.reset" => (checks::GIT_RESET_HARD, self.discarded(action, &[])),
            "git.clean" => (checks::GIT_CLEAN, self.cleaned(action, &pathspecs)),
            "git.remove-worktree" => (checks::GIT_DISCARD, self.in_work_tree(action)),
            _ => (checks::GIT_DISCARD, self.discarded(action, &pathspecs)),
        };
        let is_only_output =
            !pathspecs.is_empty() && pathspecs.iter().all(|path| output::may_be_rebuilt(path));
        let is_only_files = !pathspecs.is_empty() && pathspecs.iter().all(|path| is_one_file(path));
        match lost {
            Ok(files) if files.is_empty() => None,
            Ok(files) => Some((check, naming(&files))),
            Err(_) if is_only_output || self.is_disposable(&action.target, action) => None,
            // Git would refuse to run there.
            Err(RepositoryError::NoRepository) if is_only_files || picks_a_side(action) => None,
            Err(_) => Some((check, String::new())),
        }
    }

    /// The repository in a directory, if the line shows which directory that is.
    pub(super) fn repository(&self, dir: &str) -> Result<Repository<'_>, RepositoryError> {
        if dir.contains(UNKNOWN) || !self.may_query() {
            return Err(unknown());
        }
        Ok(self.call.ctx.repository(dir))
    }

    /// The action's repository, if its work tree is still as it was before the line.
    fn unchanged_repository(
        &self,
        action: &Action,
        pathspecs: &[String],
    ) -> Result<Repository<'_>, RepositoryError> {
        // Picking a side loses only the changes that were there before the merge.
        let has_changed = comes_after(action, "changes")
            || (comes_after(action, "merge") && !picks_a_side(action));
        if has_changed || pathspecs.iter().any(|path| path.contains(UNKNOWN)) {
            return Err(unknown());
        }
        self.repository(&action.target)
    }

    /// Whether a reset would leave all of the branch's commits on it.
    fn keeps_commits(&self, action: &Action) -> bool {
        let revision = action.detail("revision").unwrap_or("HEAD");
        if matches!(revision, "HEAD" | "@") {
            return true;
        }
        let repository = self.repository(&action.target);
        !comes_after(action, "commits")
            && repository
                .is_ok_and(|repository| repository.is_ancestor("HEAD", revision) == Ok(true))
    }

    /// The tracked files whose changes the action would throw away.
    fn discarded(&self, action: &Action, pathspecs: &[String]) -> Lost {
        if !pathspecs.is_empty() && pathspecs.iter().all(|path| output::is_regenerated(path)) {
            return Ok(Vec::new());
        }
        // Files that the line does not spell out, such as a list of the conflicts, may be any.
        let is_any_file =
            picks_a_side(action) && pathspecs.iter().any(|path| path.contains(UNKNOWN));
        let pathspecs = if is_any_file { &[] } else { pathspecs };
        let submodules = action.detail("submodules");
        let mut files = Vec::new();
        if action.detail("saved").is_none() && submodules != Some("only") {
            let repository = self.unchanged_repository(action, pathspecs)?;
            files = changed_files(&repository, pathspecs, picks_a_side(action))?;
            // New files that the line has staged go with the other changes.
            if comes_after(action, "staging") && pathspecs.is_empty() {
                files.extend(
                    repository
                        .untracked(&[], &[])?
                        .into_iter()
                        .filter(|file| file.kind == "new")
                        .map(|file| file.path),
                );
            }
        }
        if submodules.is_some() {
            files.extend(self.in_submodules(&action.target, pathspecs, 0)?);
        }
        Ok(files)
    }

    fn in_submodules(&self, dir: &str, pathspecs: &[String], depth: usize) -> Lost {
        let mut files = Vec::new();
        for folder in self.repository(dir)?.submodules(pathspecs)? {
            let changed = changed_files(&self.repository(&folder)?, &[], false)?;
            files.extend(
                changed
                    .iter()
                    .map(|file| format!("{}/{file}", self.in_project(&folder))),
            );
            if depth < MAX_DEPTH {
                files.extend(self.in_submodules(&folder, &[], depth + 1)?);
            }
        }
        Ok(files)
    }

    /// What a `git clean` would remove, less what is rebuilt.
    fn cleaned(&self, action: &Action, pathspecs: &[String]) -> Lost {
        let mut taken = action.detail_values("takes");
        if action.detail("saved") == Some("untracked") {
            taken.retain(|kind| kind != "new");
        }
        if taken.is_empty() {
            return Ok(Vec::new());
        }
        let here = [".".to_owned()];
        let repository = self.unchanged_repository(action, pathspecs)?;
        let mut untracked = repository.untracked(
            if pathspecs.is_empty() {
                &here
            } else {
                pathspecs
            },
            &action.detail_values("exclude"),
        )?;
        untracked.retain(|file| {
            taken.contains(&file.kind)
                && (action.is_tree || !file.in_untracked_folder)
                && !is_output(file)
        });
        Ok(untracked.into_iter().map(|file| file.path).collect())
    }

    /// What removing a whole work tree would lose. Git takes its ignored files even without force.
    fn in_work_tree(&self, action: &Action) -> Lost {
        if action.is_remote || action.target.contains(UNKNOWN) || !self.may_query() {
            return Err(unknown());
        }
        let mut files = Vec::new();
        for file in self.call.ctx.unsaved(&action.target, false)? {
            let relative =
                wasm_hook_paths::place::within(&file.path, &action.target).unwrap_or(&file.path);
            if file.kind != "ignored" && !output::is_rebuilt(relative) {
                files.push(relative.to_owned());
            }
        }
        Ok(files)
    }
}

/// A name such as `build` counts only where git ignores it.
fn is_output(file: &UntrackedPath) -> bool {
    if file.kind != "ignored" {
        return output::is_rebuilt(&file.path);
    }
    // Under a pathspec, the folder that is ignored may lie above the file.
    output::is_ignored_output(&file.path)
        || (file.in_untracked_folder && output::may_be_rebuilt(&file.path))
}

fn unknown() -> RepositoryError {
    RepositoryError::Unreadable("the line does not show it".to_owned())
}

fn picks_a_side(action: &Action) -> bool {
    action.detail("resolves").is_some()
}

/// Whether the line has done `changes`, a `merge`, `staging` or `commits` before this action.
fn comes_after(action: &Action, what: &str) -> bool {
    action
        .detail_values("after")
        .iter()
        .any(|earlier| earlier == what)
}

fn changed_files(repository: &Repository, pathspecs: &[String], resolves_conflicts: bool) -> Lost {
    // Bringing a deleted file back loses nothing.
    let changes = repository.changes(pathspecs)?.into_iter();
    Ok(changes
        .filter(|change| !matches!(change.kind.as_str(), "deleted" | "skipped"))
        .filter(|change| {
            !(resolves_conflicts && matches!(change.kind.as_str(), "conflicted" | "staged"))
        })
        .map(|change| change.path)
        .collect())
}

fn is_one_file(pathspec: &str) -> bool {
    let extension = pathspec
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    !pathspec.contains(['*', UNKNOWN])
        && !extension.is_empty()
        && extension.chars().all(|c| c.is_ascii_alphabetic())
}
