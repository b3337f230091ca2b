//! What the line has done to repositories so far, which their files on disk do not show yet.

use std::collections::{BTreeMap, BTreeSet};

use super::Git;
use crate::{Action, Kind, Word, path, walk::Walker, word::UNKNOWN};

/// How many commands back a chain of `&&` is followed.
const MAX_CHAIN: usize = 64;

/// The keys are those of `Git::site`.
#[derive(Clone, Default)]
pub struct GitState {
    /// Where every change has been stashed, and whether untracked files went too.
    stashed: BTreeMap<String, bool>,
    /// Where every change has been staged.
    staged: BTreeSet<String>,
    /// Where every change has been committed, and by which command.
    committed: BTreeMap<String, usize>,
    /// The work trees that the line has made.
    fresh: BTreeSet<String>,
    /// The branches that it has switched to, in order.
    switches: Vec<(String, String)>,
    settings: BTreeMap<String, String>,
    /// Whether it has done something after which git's list of changes no longer holds.
    has_changed_files: bool,
    /// Whether it has begun or continued a merge, which leaves files with uncommitted changes alone.
    has_merged: bool,
    /// Whether it has staged files, perhaps new ones, and neither committed nor stashed since.
    has_staged: bool,
    pub(super) has_new_commits: bool,
    pub(super) has_new_branches: bool,
}

impl GitState {
    /// The value that the line has given a key.
    pub(super) fn configured(&self, key: &str) -> Option<String> {
        self.settings.get(&key.to_lowercase()).cloned()
    }

    pub(super) fn note_changed_files(&mut self) {
        self.has_changed_files = true;
        self.staged.clear();
        self.committed.clear();
    }

    pub(super) fn note_switch(&mut self, git: &Git, branch: &str) {
        self.switches.push((git.site.clone(), branch.to_owned()));
    }

    pub(super) fn note_unstaging(&mut self) {
        self.staged.clear();
    }

    /// Forgets what a script has saved, since it may have taken another path than the one that was read.
    pub fn distrust_saves(&mut self, before: &Self) {
        self.stashed
            .retain(|site, _| before.stashed.contains_key(site));
        self.staged.retain(|site| before.staged.contains(site));
        self.committed
            .retain(|site, _| before.committed.contains_key(site));
        self.fresh.retain(|folder| before.fresh.contains(folder));
        for (_, branch) in &mut self.switches[before.switches.len()..] {
            *branch = UNKNOWN.to_string();
        }
    }

    pub(super) fn has_stashed(&self) -> bool {
        !self.stashed.is_empty()
    }
}

impl Walker {
    /// Notes a command that loses nothing, but bears on later ones.
    pub(super) fn git_note(&mut self, git: &Git, subcommand: &[&str]) {
        let operands = git.operands();
        let picks_some = git.has_any(&["--patch", "--pathspec-from-file"]);
        match subcommand {
            ["add"] => {
                let takes = if git.has("--update") {
                    "tracked"
                } else if git.has("--force") {
                    "ignored"
                } else {
                    "untracked"
                };
                self.say_what_it_takes(git, Some(takes));
                self.git.has_staged = true;
                self.git.stashed.retain(|_, has_untracked| *has_untracked);
                if !picks_some && self.adds_everything(git) {
                    self.git.staged.insert(git.site.clone());
                }
            }
            ["commit"] => {
                self.say_what_it_takes(
                    git,
                    (git.has("--all") || !operands.is_empty()).then_some("tracked"),
                );
                let takes_all = git.has("--all") || self.git.staged.contains(&git.site);
                if takes_all && operands.is_empty() && !picks_some && !git.has("--only") {
                    self.git
                        .committed
                        .insert(git.site.clone(), git.invocation.index);
                }
                self.git.has_new_commits = true;
                self.git.has_staged = false;
            }
            ["stash"] | ["stash", "push" | "save"] => {
                let takes_all = operands.is_empty() || subcommand.ends_with(&["save"]);
                if takes_all && !picks_some && !git.has("--staged") {
                    self.git
                        .stashed
                        .insert(git.site.clone(), git.has("--include-untracked"));
                }
            }
            ["stash", ..] => {
                self.git.stashed.clear();
                self.git.note_changed_files();
            }
            ["clone"] | ["worktree", "add"] => self.note_fresh(git, subcommand == ["clone"]),
            ["config", ..] => {
                if let [key, value] = operands {
                    self.git
                        .settings
                        .insert(key.text.to_lowercase(), value.text.clone());
                }
            }
            ["fetch" | "pull" | "remote" | "tag", ..] => self.git.has_new_branches = true,
            ["merge" | "rebase" | "cherry-pick" | "revert" | "am"] => {
                self.git.has_merged = true;
                self.git.staged.clear();
                self.git.committed.clear();
            }
            _ => self.git.note_changed_files(),
        }
    }

    /// Tells the action of `git add` or `git commit` which files it takes from the work tree.
    fn say_what_it_takes(&mut self, git: &Git, takes: Option<&'static str>) {
        let mut own = self
            .actions
            .iter_mut()
            .rev()
            .take_while(|action| action.command == Some(git.invocation.index));
        let Some(action) =
            own.find(|action| matches!(action.kind, Kind::GitChange | Kind::GitCommit))
        else {
            return;
        };
        action.details.push(("repository", git.target()));
        action
            .details
            .extend(takes.map(|takes| ("takes", takes.to_owned())));
        if git.operands().iter().all(Word::is_known) {
            action.details.extend(
                git.operands()
                    .iter()
                    .map(|word| ("pathspec", word.text.clone())),
            );
        }
    }

    fn adds_everything(&self, git: &Git) -> bool {
        let is_at_root = || {
            git.dir.is_some()
                && self.context.machine.work_tree(&git.site).as_ref() == Some(&git.site)
        };
        !git.has("--intent-to-add")
            && match git.operands() {
                [] => git.has_any(&["--all", "--update"]),
                [only] => only.text == ":/" || (only.text == "." && is_at_root()),
                _ => false,
            }
    }

    fn note_fresh(&mut self, git: &Git, is_clone: bool) {
        let folder = match git.operands() {
            [address] if is_clone => {
                Word::literal(path::name(&address.text).trim_end_matches(".git"))
            }
            [_, folder, ..] if is_clone => folder.clone(),
            [folder, ..] => folder.clone(),
            [] => return,
        };
        // Git refuses a folder that holds anything, and then the next command would meet what is there.
        if let Some(folder) = self.local_path(git.dir.as_deref(), &folder)
            && self.context.machine.list(&folder).is_empty()
        {
            self.git.fresh.insert(folder);
        }
    }

    /// An action on the repository, with what the line has done to that before.
    pub(super) fn git_action(&self, git: &Git, kind: Kind) -> Action {
        let mut action = Action::new(kind, git.target());
        if self
            .git
            .fresh
            .iter()
            .any(|folder| path::within(&git.site, folder).is_some())
        {
            action = action.with("saved", "all");
        } else if let Some(has_untracked) = self.git.stashed.get(&git.site) {
            action = action.with(
                "saved",
                if *has_untracked {
                    "untracked"
                } else {
                    "tracked"
                },
            );
        } else if self
            .git
            .committed
            .get(&git.site)
            .is_some_and(|commit| self.waits_for(git, *commit))
        {
            action = action.with("saved", "tracked");
        }
        if self.git.has_changed_files {
            action = action.with("after", "changes");
        }
        if self.git.has_merged {
            action = action.with("after", "merge");
        }
        if self.git.has_staged {
            action = action.with("after", "staging");
        }
        if self.git.has_new_commits {
            action = action.with("after", "commits");
        }
        action
    }

    /// A hook can refuse a commit, so only what waits for its success is safe.
    fn waits_for(&self, git: &Git, commit: usize) -> bool {
        let first = self.commands[git.invocation.index].follows;
        std::iter::successors(first, |index| self.commands[*index].follows)
            .take(MAX_CHAIN)
            .any(|index| index == commit)
    }

    /// The branch that is checked out by the time that the command runs.
    pub(super) fn current_branch(&self, git: &Git) -> Option<String> {
        let work_tree = |site: &str| self.context.machine.work_tree(site);
        let may_be_same = |site: &str| {
            site.starts_with(UNKNOWN)
                || git.site.starts_with(UNKNOWN)
                || path::within(site, &git.site).is_some()
                || path::within(&git.site, site).is_some()
                || work_tree(site).is_some_and(|root| Some(root) == work_tree(&git.site))
        };
        match self
            .git
            .switches
            .iter()
            .rev()
            .take(MAX_CHAIN)
            .find(|(site, _)| may_be_same(site))
        {
            Some((site, branch)) => Some(branch.clone())
                .filter(|branch| *site == git.site && !branch.starts_with([UNKNOWN, '-'])),
            None => self.context.machine.git_branch(git.dir.as_ref()?),
        }
    }
}
