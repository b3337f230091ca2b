//! Git, whose commands mean different things by what the repository holds and how it is configured.
//!
//! The target of a `git.*` action is the directory that git runs in, but for a push or a branch, where it is the
//! branch and the directory is the detail `repository`. An action also says what the line has done before it:
//! after `git stash -u`, a `git clean` has the detail `saved`.

mod discard;
mod push;
mod state;

pub use self::state::GitState;
use crate::{
    Action, Dialect, Kind, Word, path,
    walk::{Invocation, Printed, Walker},
    word,
};

/// Variables that make git use other files than those found from its directory.
pub const GIT_LOCATION_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];

/// One git command.
struct Git<'a> {
    invocation: &'a Invocation,
    /// Its directory, if that is a known one of this machine whose repository git would find in the usual way.
    dir: Option<String>,
    /// The same for two commands that are sure to work on the same repository.
    site: String,
}

impl Git<'_> {
    fn has(&self, option: &str) -> bool {
        self.invocation.arguments.has(option)
    }

    fn has_any(&self, options: &[&str]) -> bool {
        self.invocation.arguments.has_any(options)
    }

    fn operands(&self) -> &[Word] {
        &self.invocation.arguments.operands
    }

    /// The directory as actions give it.
    fn target(&self) -> String {
        match (&self.dir, &self.invocation.dir) {
            (Some(dir), _) => dir.clone(),
            (None, Some(dir)) if !word::is_known(dir) => dir.clone(),
            _ => path::UNKNOWN_DIR.to_owned(),
        }
    }
}

impl Walker {
    pub(super) fn git(&mut self, invocation: &Invocation) -> Printed {
        let git = self.locate(invocation);
        let subcommand: Vec<&str> = invocation
            .arguments
            .subcommand
            .iter()
            .map(String::as_str)
            .collect();
        match subcommand.as_slice() {
            ["rev-parse" | "branch" | "symbolic-ref"]
                if !git.has_any(&["--delete", "--force", "-D", "-M"]) =>
            {
                return self.git_name(&git);
            }
            ["show" | "diff" | "blame" | "cat-file" | "log"] => self.git_show(&git),
            ["push"] => self.git_push(&git),
            ["branch"] => self.git_delete_branches(&git),
            ["reset"] => self.git_reset(&git),
            ["clean"] => self.git_clean(&git),
            ["checkout" | "switch"] => self.git_checkout(&git),
            ["restore" | "rm"] => self.git_discard(&git, git.operands()),
            ["read-tree" | "checkout-index"] => self.git_discard(&git, &[]),
            ["apply"] => self.git_apply(&git),
            ["submodule", ..] => self.git_discard_in_submodules(&git),
            ["worktree", "remove"] => self.git_remove_worktree(&git),
            ["stash", "drop"] => self.git_drop_stash(&git),
            _ => self.git_note(&git, &subcommand),
        }
        None
    }

    fn locate<'a>(&self, invocation: &'a Invocation) -> Git<'a> {
        let is_set = |name: &&str| {
            let mut own = invocation.call.env.iter();
            own.any(|(other, _)| other == name) || self.scope.get(name).is_some()
        };
        let is_moved = invocation.arguments.has_any(&["--git-dir", "--work-tree"])
            || GIT_LOCATION_VARIABLES.iter().any(is_set);
        let dir = invocation
            .dir
            .clone()
            .filter(|dir| word::is_known(dir) && !is_moved && !self.scope.is_remote());
        let site = dir.clone().unwrap_or_else(|| {
            let moved: Vec<_> = ["-C", "--git-dir", "--work-tree"]
                .map(|option| invocation.arguments.value(option))
                .into();
            format!(
                "⟨{:?}",
                (
                    self.scope.is_remote(),
                    self.scope.dir(),
                    &invocation.call.env,
                    moved
                )
            )
        });
        Git {
            invocation,
            dir,
            site,
        }
    }

    /// Each value of a key, from the configuration and then from the line.
    fn git_config(&self, git: &Git, key: &str) -> Vec<String> {
        let mut values = git
            .dir
            .as_ref()
            .map(|dir| self.context.machine.git_config(dir, key))
            .unwrap_or_default();
        values.extend(self.git.configured(key));
        let given = git
            .invocation
            .arguments
            .options
            .iter()
            .filter(|option| option.is("--config-env"));
        for setting in given.flat_map(|option| &option.values) {
            let (name, value) = setting
                .text
                .split_once('=')
                .unwrap_or((&setting.text, "true"));
            if name.eq_ignore_ascii_case(key) {
                values.push(value.to_owned());
            }
        }
        values
    }

    fn git_boolean(&self, git: &Git, key: &str) -> Option<bool> {
        let value = self.git_config(git, key).pop()?.to_lowercase();
        Some(!matches!(value.as_str(), "false" | "no" | "off" | "0"))
    }

    /// What a command prints that only asks for the work tree's root or the branch.
    fn git_name(&self, git: &Git) -> Printed {
        let text = if git.has("--show-toplevel") {
            let dir = git.dir.as_ref()?;
            self.context
                .machine
                .work_tree(dir)
                .unwrap_or_else(|| dir.clone())
        } else {
            let is_head = git.operands().iter().all(|word| word.text == "HEAD");
            let asks_for_branch =
                is_head && git.has_any(&["--show-current", "--abbrev-ref", "--short"]);
            let is_hash =
                git.has("--short") && git.invocation.arguments.subcommand == ["rev-parse"];
            self.current_branch(git)
                .filter(|_| asks_for_branch && !is_hash)?
        };
        Some(Word::literal(text).into())
    }

    /// A command that shows files, which it may name as `HEAD:path`.
    fn git_show(&mut self, git: &Git) {
        let is_exclusion = |word: &&Word| {
            [":!", ":^", ":(exclude"]
                .iter()
                .any(|mark| word.text.starts_with(mark))
        };
        for operand in git.operands().iter().filter(|word| !is_exclusion(word)) {
            let file = operand.with_text(operand.text.rsplit(':').next().unwrap_or_default());
            if !file.text.is_empty() && !file.text.contains("..") {
                self.act(
                    git.invocation,
                    Action::on_path(Kind::Read, &file, git.invocation.dir.as_deref()),
                );
            }
        }
    }

    fn has_branch(&self, git: &Git, name: &Word) -> bool {
        git.dir
            .as_ref()
            .is_some_and(|dir| self.context.machine.is_git_revision(dir, &name.text) == Some(true))
    }

    fn git_delete_branches(&mut self, git: &Git) {
        let operands = git.operands();
        let lost = match operands {
            _ if git.has_any(&["-D", "--delete"]) => operands,
            // A forced rename overwrites the new name.
            [.., last] if git.has_any(&["-M", "--move"]) => std::slice::from_ref(last),
            _ => &operands[..operands.len().min(1)],
        };
        let replaces_nothing = |branch: &Word| {
            git.has("-M")
                && (!self.has_branch(git, branch)
                    || self.current_branch(git).as_ref() == Some(&branch.text))
        };
        let lost: Vec<&Word> = lost
            .iter()
            .filter(|branch| !replaces_nothing(branch))
            .collect();
        for branch in lost {
            self.act(
                git.invocation,
                Action::new(Kind::GitDeleteBranch, &branch.text).with("repository", git.target()),
            );
        }
    }

    /// A subcommand that git does not have itself. An alias cannot hide one that it has.
    pub(super) fn git_alias(&mut self, invocation: &Invocation) {
        let git = self.locate(invocation);
        let (before, rest) = invocation
            .call
            .args()
            .split_at(invocation.arguments.subcommand_end);
        let Some((name, own_options)) = before.split_last() else {
            return;
        };
        let Some(expansion) = self.git_config(&git, &format!("alias.{}", name.text)).pop() else {
            return self.act_on(invocation, Kind::Opaque, &invocation.title());
        };
        self.inside(invocation, &format!("git {}", name.text), |walker| {
            walker.through("git", |walker| {
                let line = match expansion.strip_prefix('!') {
                    Some(shell) => {
                        let root = git
                            .dir
                            .as_ref()
                            .and_then(|dir| walker.context.machine.work_tree(dir));
                        walker.scope.set_dir(root.or(invocation.dir.clone()));
                        format!("{shell} {}", word::quote_all(rest))
                    }
                    None => format!(
                        "git {} {expansion} {}",
                        word::quote_all(own_options),
                        word::quote_all(rest)
                    ),
                };
                walker.new_shell(&line, Dialect::Bash, Some(rest), &invocation.call)
            });
        });
    }
}
