//! Git commands that throw away what is not committed.

use super::Git;
use crate::{Action, Kind, Word, walk::Walker, word::UNKNOWN};

impl Walker {
    /// Throws away the changes under these pathspecs, or with none in the whole work tree.
    pub(super) fn git_discard(&mut self, git: &Git, pathspecs: &[Word]) {
        let mut action = with_pathspecs(self.git_action(git, Kind::GitDiscard), pathspecs);
        if git.has("--ours") {
            action = action.with("resolves", "conflicts");
        }
        self.act(git.invocation, self.with_submodules(git, action));
        self.git.note_unstaging();
    }

    fn with_submodules(&self, git: &Git, action: Action) -> Action {
        let recurses = git.has("--recurse-submodules")
            || (!git.has("--no-recurse-submodules")
                && self.git_boolean(git, "submodule.recurse") == Some(true));
        if recurses {
            action.with("submodules", "too")
        } else {
            action
        }
    }

    pub(super) fn git_discard_in_submodules(&mut self, git: &Git) {
        let action = with_pathspecs(self.git_action(git, Kind::GitDiscard), git.operands());
        self.act(git.invocation, action.with("submodules", "only"));
    }

    pub(super) fn git_reset(&mut self, git: &Git) {
        if !git.has("--hard") {
            return self.git.note_changed_files();
        }
        let revision = git
            .operands()
            .first()
            .map_or("HEAD", |word| word.text.as_str());
        let action = self
            .git_action(git, Kind::GitReset)
            .with("revision", revision);
        self.act(git.invocation, self.with_submodules(git, action));
    }

    pub(super) fn git_clean(&mut self, git: &Git) {
        if !git.has("--force") && self.git_boolean(git, "clean.requireForce") != Some(false) {
            return self.act_on(git.invocation, Kind::GitChange, &git.target());
        }
        let mut action = with_pathspecs(self.git_action(git, Kind::GitClean), git.operands());
        let takes = [
            ("new", !git.has("-X")),
            ("ignored", git.has_any(&["-x", "-X"])),
            ("excluded", git.has("-X")),
            // Only a second `-f` takes nested repositories.
            ("repository", git.invocation.arguments.count("--force") > 1),
        ];
        for (kind, _) in takes.into_iter().filter(|(_, is_taken)| *is_taken) {
            action = action.with("takes", kind);
        }
        for pattern in git.invocation.arguments.values("--exclude") {
            action = action.with("exclude", &pattern.text);
        }
        let enters_folders = git.has_any(&["-d", "-X"]) || !git.operands().is_empty();
        self.act(git.invocation, action.tree(enters_folders));
    }

    pub(super) fn git_checkout(&mut self, git: &Git) {
        let arguments = &git.invocation.arguments;
        let is_checkout = arguments.subcommand == ["checkout"];
        let after_dashes = arguments.after_dashes();
        if is_checkout && (!after_dashes.is_empty() || git.has("--pathspec-from-file")) {
            return self.git_discard(git, after_dashes);
        }
        // With a start point, these move a branch that exists.
        let resets = arguments.options.iter().any(|option| {
            option.is("--create") && matches!(option.name.as_str(), "-B" | "-C" | "--force-create")
        });
        if let Some(moved) = arguments
            .value("--create")
            .filter(|name| resets && !git.operands().is_empty() && self.has_branch(git, name))
        {
            self.act(
                git.invocation,
                Action::new(Kind::GitDeleteBranch, &moved.text).with("repository", git.target()),
            );
        }
        let (branch, pathspecs) = match (arguments.value("--create"), git.operands()) {
            (Some(created), _) => (Some(created.text.as_str()), &[][..]),
            (None, []) => (None, &[][..]),
            (None, [first, rest @ ..]) if !is_checkout || self.is_revision(git, first) => {
                let tracked = first.text.split_once('/').filter(|_| git.has("--track"));
                (
                    rest.is_empty()
                        .then_some(tracked.map_or(first.text.as_str(), |(_, branch)| branch)),
                    rest,
                )
            }
            (None, all) => (None, all),
        };
        // With force, a name that is no path may be a branch that the line has yet to fetch.
        if git.has("--force") && matches!(pathspecs, [only] if !looks_like_path(only)) {
            self.git_discard(git, &[]);
        } else if !pathspecs.is_empty() || git.has("--force") {
            self.git_discard(git, pathspecs);
        } else {
            self.act_on(git.invocation, Kind::GitChange, &git.target());
        }
        if let Some(branch) = branch {
            self.git.note_switch(git, branch);
        } else if matches!(pathspecs, [only] if self.git.has_new_branches && !looks_like_path(only))
        {
            // Git cannot know yet of a branch that the line itself fetches or makes.
            self.git.note_switch(git, &UNKNOWN.to_string());
        }
    }

    fn is_revision(&self, git: &Git, word: &Word) -> bool {
        // As in `git checkout $(git diff --name-only)`.
        let lists_files = ["⟨git·diff", "⟨git·ls·files", "⟨git·status"]
            .iter()
            .any(|start| word.text.starts_with(start));
        if lists_files
            || (!word.is_known() && self.is_fed_a_listing(git.invocation.index))
            || git.has("--ours")
        {
            return false;
        }
        let is_plain = word.is_known() && !word.glob && !word.text.starts_with('-');
        let dir = git.dir.as_ref().filter(|_| is_plain);
        let answer = dir.and_then(|dir| self.context.machine.is_git_revision(dir, &word.text));
        answer.unwrap_or_else(|| !looks_like_path(word))
    }

    /// `git diff | git apply -R` undoes the changes that the diff shows.
    pub(super) fn git_apply(&mut self, git: &Git) {
        let is_diff = |command: &crate::Command| {
            command.program == "git" && command.arguments.subcommand == ["diff"]
        };
        if git.has("--reverse") && self.feeders(git.invocation.index).any(is_diff) {
            self.git_discard(git, &[]);
        }
        self.git.note_changed_files();
    }

    pub(super) fn git_remove_worktree(&mut self, git: &Git) {
        for folder in git.operands() {
            // Git also takes the last part of a work tree's path for the whole.
            let root = git
                .dir
                .as_ref()
                .and_then(|dir| self.context.machine.work_tree(dir));
            let registered = root.and_then(|root| {
                self.read_file(&format!("{root}/.git/worktrees/{}/gitdir", folder.text))
            });
            let folder = registered.map_or(folder.clone(), |link| {
                Word::literal(crate::path::parent(link.trim()))
            });
            self.act(
                git.invocation,
                Action::on_path(
                    Kind::GitRemoveWorktree,
                    &folder,
                    git.invocation.dir.as_deref(),
                ),
            );
        }
    }

    pub(super) fn git_drop_stash(&mut self, git: &Git) {
        let kind = if self.position.repeats {
            Kind::GitClearStashes
        } else if self.git.has_stashed() {
            // It drops what the line has just stashed.
            Kind::GitDiscard
        } else {
            Kind::GitDropStash
        };
        self.act_on(git.invocation, kind, &git.target());
    }
}

fn with_pathspecs(mut action: Action, pathspecs: &[Word]) -> Action {
    action
        .details
        .extend(pathspecs.iter().map(|word| ("pathspec", word.text.clone())));
    action
}

/// Unlike a branch such as `v1.2`, a file ends in letters.
fn looks_like_path(word: &Word) -> bool {
    let extension = word
        .text
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    let is_file = word.is_known()
        && (1..10).contains(&extension.len())
        && extension.chars().all(|c| c.is_ascii_alphabetic())
        && extension != "x";
    is_file || word.glob || word.text.ends_with('/') || word.text.starts_with([':', '.', '*'])
}
