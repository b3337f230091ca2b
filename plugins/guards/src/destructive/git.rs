//! Git commands that lose uncommitted work. Where git can say that nothing would be lost, they pass.

use wasm_hook_sdk::{Command, UntrackedPath, Word};

use super::{Check, Guard, Profile, ask, repository::Unknown, tools::STASH_CLEAR, zones};
use crate::{
    place::{UNKNOWN, normalize},
    table::listed,
};

const STASH: &str = "Run `git stash -u` instead, which can be undone.";
const RESET: Check = ask(
    "git.reset-hard",
    "This would throw away uncommitted changes{}.",
    STASH,
);
const REWIND: Check = ask(
    "git.reset-commits",
    "This would take commits off the branch, and throw away any uncommitted changes{}.",
    "Use `git revert`, or `git reset --soft`.",
);
const CLEAN: Check = ask(
    "git.clean",
    "This would delete untracked files{}, which git cannot restore.",
    "Preview it with `git clean -n`, or run `git stash -u`.",
);
const DISCARD: Check = ask(
    "git.discard",
    "This would throw away uncommitted changes{}.",
    STASH,
);
const DROP: Check = ask(
    "git.stash-drop",
    "This would throw away a stash.",
    "Use `git stash pop`, or leave it.",
)
.from(Profile::Strict);
const BRANCH: Check = ask(
    "git.delete-branch",
    "This would delete or move the branch {}, with any commits that are not pushed.",
    "Use `git branch -d`, which refuses to lose commits.",
);

/// Options before the subcommand that take a value.
const GLOBAL_OPTIONS: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
const MAX_NAMED: usize = 8;

/// A git command with its own options taken off: `words[0]` is the subcommand.
pub struct Git<'a> {
    pub whole: &'a Command,
    pub command: Command,
    /// `None` where git cannot be asked.
    pub dir: Option<String>,
    /// The same for two commands that are sure to work on the same repository.
    pub site: String,
}

impl<'a> Git<'a> {
    fn new(whole: &'a Command) -> Option<Self> {
        let (mut args, mut dir) = (
            whole.args(),
            whole.dir.clone().filter(|_| {
                !whole.remote && !whole.env.iter().any(|(name, _)| name.starts_with("GIT_"))
            }),
        );
        while let Some(option) = args.first().filter(|word| word.is_option()) {
            match option.text.as_str() {
                "-C" => {
                    dir = args.get(1).zip(dir).map(|(to, from)| {
                        if to.text.starts_with(['/', '⟨']) {
                            to.text.clone()
                        } else {
                            format!("{from}/{}", to.text)
                        }
                    })
                }
                other if other.starts_with("--git-dir") || other.starts_with("--work-tree") => {
                    dir = None
                }
                _ => {}
            }
            args = args.get(1 + usize::from(GLOBAL_OPTIONS.contains(&option.text.as_str()))..)?;
        }
        let own = &whole.args()[..whole.args().len() - args.len()];
        let site = dir.as_deref().map_or_else(
            || {
                format!(
                    "{UNKNOWN}{:?}",
                    (
                        whole.remote,
                        &whole.dir,
                        &whole.env,
                        own.iter().map(|word| &word.text).collect::<Vec<_>>()
                    )
                )
            },
            normalize,
        );
        let own_flags = own.iter().filter(|word| word.is_option()).count();
        let command = Command {
            program: args.first()?.text.clone(),
            words: args.to_vec(),
            flags: whole.flags.iter().skip(own_flags).cloned().collect(),
            ..whole.clone()
        };
        Some(Self {
            whole,
            command,
            dir,
            site,
        })
    }

    /// Git takes any unambiguous start of a long option.
    pub fn has(&self, options: &str) -> bool {
        let is = |option: &str, flag: &String| {
            option == flag
                || (flag.len() > 3 && option.starts_with(flag.as_str()) && flag != "--force")
        };
        options
            .split(' ')
            .any(|option| self.command.flags.iter().any(|flag| is(option, flag)))
    }
}

impl Guard<'_> {
    pub(super) fn git(&mut self, whole: &Command) {
        let Some(git) = Some(whole)
            .filter(|whole| whole.program == "git")
            .and_then(Git::new)
        else {
            return;
        };
        let operands = git
            .command
            .operands_skipping(match git.command.program.as_str() {
                "stash" => &["-m", "--message"],
                "commit" => &[
                    "-m",
                    "-am",
                    "-qm",
                    "-sm",
                    "-qam",
                    "--message",
                    "-F",
                    "--file",
                    "-C",
                    "--author",
                    "--date",
                    "--fixup",
                ],
                _ => &[
                    "-s",
                    "--source",
                    "-e",
                    "--exclude",
                    "-b",
                    "-B",
                    "-c",
                    "-C",
                    "--conflict",
                ],
            });
        let first = operands.first().map_or("", |word| word.text.as_str());
        self.repositories.has_new_branches |=
            listed("branch fetch pull remote tag", &git.command.program);
        match git.command.program.as_str() {
            "push" => self.push(&git),
            "reset" if git.has("--hard") => self.reset(&git, first),
            "clean"
                if !git.has("-n -i --interactive")
                    && (git.has("-f --force") || whole.source.contains("requireForce")) =>
            {
                self.clean(&git, &operands)
            }
            "checkout" | "switch"
                if git.has("-f --force --discard-changes")
                    && !git.command.args().iter().any(|word| word.text == "--") =>
            {
                self.discard(&git, &DISCARD, &[])
            }
            "checkout" | "switch" if !git.has("-p --patch --ours --theirs") => {
                self.checkout(&git, &operands)
            }
            "restore"
                if git.has("-W --worktree")
                    || !git.has("-S --staged -p --patch --ours --theirs") =>
            {
                self.discard(&git, &DISCARD, &operands)
            }
            "rm" if git.has("-f --force")
                && git.has("-r")
                && !git.has("--cached -n")
                && listed(". * :/", first) =>
            {
                self.discard(&git, &DISCARD, &operands)
            }
            "read-tree" if git.has("-u") && git.has("--reset") => self.discard(&git, &DISCARD, &[]),
            "checkout-index"
                if git.has("-f --force") && git.has("-a --all") && !git.has("--prefix") =>
            {
                self.discard(&git, &DISCARD, &[])
            }
            "branch" if git.has("-D") || git.has("-f --force") => {
                let named = operands.iter().take(if git.has("-D -d --delete") {
                    usize::MAX
                } else {
                    1
                });
                for branch in named
                    .filter(|word| !word.known || self.is_protected(&word.text))
                    .collect::<Vec<_>>()
                {
                    self.object(&BRANCH, &format!("`{}`", branch.text), Some(whole), None);
                }
            }
            "stash" => self.stash(&git, &operands),
            "add" if self.adds_everything(&git, &operands) => {
                self.repositories.staged.insert(git.site);
            }
            "commit" => self.commit(&git, &operands),
            "apply" if git.has("-R --reverse") && self.is_fed_by_git(whole, "diff") => {
                self.discard(&git, &DISCARD, &[])
            }
            "reset" | "apply" | "merge" | "cherry-pick" | "rebase" => self.note_change(),
            "restore" | "rm" => self.repositories.staged.clear(),
            _ => {}
        }
    }

    /// Whether the command's input or arguments come from that git subcommand.
    pub(super) fn is_fed_by_git(&self, command: &Command, subcommand: &str) -> bool {
        let upstream = |command: &Command| self.ctx.commands().get(command.piped_from? as usize);
        let mut sources =
            std::iter::successors(upstream(command), |earlier| upstream(earlier)).take(16);
        let substituted = format!("⟨git·{}", subcommand.replace('-', "·"));
        sources.any(|source| source.program == "git" && source.operands().contains(&subcommand))
            || command
                .args()
                .iter()
                .any(|word| word.text.starts_with(&substituted))
    }

    fn note_change(&mut self) {
        self.repositories.changed = true;
        self.repositories.staged.clear();
        self.repositories.committed.clear();
    }

    fn stash(&mut self, git: &Git, operands: &[&Word]) {
        let is_repeated = || {
            git.whole.wrappers.iter().any(|wrapper| wrapper == "xargs")
                || self
                    .ctx
                    .command()
                    .is_some_and(|line| line.contains(&format!("while {}", git.whole.source)))
        };
        match operands.first().map_or("push", |verb| verb.text.as_str()) {
            "drop" if is_repeated() => {
                self.object(&STASH_CLEAR, "git stash drop", Some(git.whole), None)
            }
            "drop" if !self.repositories.stashed.is_empty() => {
                self.object(&DISCARD, "", Some(git.whole), None)
            }
            "drop" => self.object(&DROP, "", Some(git.whole), None),
            "pop" | "apply" => {
                self.repositories.stashed.clear();
                self.note_change();
            }
            verb if (verb == "save" || (verb == "push" && operands.len() <= 1))
                && !git.has("-p --patch -S --staged --pathspec-from-file") =>
            {
                self.repositories.stashed.insert(git.site.clone());
            }
            _ => {}
        }
    }

    fn adds_everything(&self, git: &Git, paths: &[&Word]) -> bool {
        let is_at_root = self.call.work_tree() == Some(&git.site);
        !git.has("-n -N -p -i --intent-to-add --patch --interactive --pathspec-from-file")
            && match paths {
                [] => git.has("-A --all -u --update"),
                [path] => path.text == ":/" || (path.text == "." && is_at_root),
                _ => false,
            }
    }

    fn commit(&mut self, git: &Git, paths: &[&Word]) {
        self.repositories.has_new_commits = true;
        let takes_all = git.has("-a --all") || self.repositories.staged.contains(&git.site);
        if takes_all
            && paths.is_empty()
            && !git.has("-p -o --patch --only --interactive --pathspec-from-file")
        {
            self.repositories
                .committed
                .insert(git.site.clone(), git.whole.source.clone());
        }
    }

    fn reset(&mut self, git: &Git, target: &str) {
        let keeps_commits = target.is_empty()
            || listed("HEAD @", target)
            || (!self.repositories.has_new_commits && self.keeps_commits(git, target));
        if keeps_commits {
            return self.discard(git, &RESET, &[]);
        }
        let files = self.changes(git.dir.as_deref(), &[]).unwrap_or_default();
        self.object(&REWIND, &naming(&files), Some(git.whole), None);
    }

    fn checkout(&mut self, git: &Git, operands: &[&Word]) {
        let after_dashes: Vec<&Word> = git
            .command
            .args()
            .iter()
            .skip_while(|word| word.text != "--")
            .skip(1)
            .collect();
        let is_checkout = git.command.program == "checkout";
        if is_checkout && (!after_dashes.is_empty() || git.has("--pathspec-from-file")) {
            return self.discard(git, &DISCARD, &after_dashes);
        }
        if let Some(created) = git
            .command
            .values_of(&[
                "-b",
                "-B",
                "-c",
                "-C",
                "--create",
                "--force-create",
                "--orphan",
            ])
            .first()
        {
            return self
                .repositories
                .switches
                .push((git.site.clone(), (*created).to_owned()));
        }
        let Some((first, rest)) = operands.split_first() else {
            return;
        };
        let is_revision = !is_checkout
            || self
                .is_revision(git, first)
                .unwrap_or_else(|| !looks_like_path(first));
        if is_revision && rest.is_empty() {
            let tracked = first.text.split_once('/').filter(|_| git.has("-t --track"));
            let branch = tracked.map_or(first.text.as_str(), |(_, branch)| branch);
            return self
                .repositories
                .switches
                .push((git.site.clone(), branch.to_owned()));
        }
        // Git cannot know yet of a branch that the line itself fetches or makes.
        if rest.is_empty() && self.repositories.has_new_branches && !looks_like_path(first) {
            self.repositories
                .switches
                .push((git.site.clone(), UNKNOWN.to_string()));
        }
        if is_checkout {
            self.discard(git, &DISCARD, if is_revision { rest } else { operands });
        }
    }

    fn discard(&mut self, git: &Git, check: &Check, paths: &[&Word]) {
        if self.is_saved(git) {
            return;
        }
        let dir = git
            .dir
            .as_deref()
            .filter(|_| paths.iter().all(|word| word.known));
        let names: Vec<String> = paths.iter().map(|word| word.text.clone()).collect();
        let is_regenerated = |name: &str| {
            zones::is_rebuilt(name) || name.ends_with(".lock") || name.contains("-lock.")
        };
        if !names.is_empty() && names.iter().all(|name| is_regenerated(name)) {
            return;
        }
        let is_file_or_output =
            |word: &&Word| looks_like_file(word) || zones::may_be_rebuilt(&word.text);
        match self.changes(dir, &names) {
            Ok(files) if files.is_empty() => {}
            Ok(files) => self.object(check, &naming(&files), Some(git.whole), None),
            Err(Unknown::NoRepository)
                if !paths.is_empty() && paths.iter().all(is_file_or_output) => {}
            Err(_) => self.object(check, "", Some(git.whole), None),
        }
    }

    /// An agent's own tool that removes the work tree that it is in, with all that is not committed.
    pub(super) fn discard_work_tree(&mut self) {
        match self.uncommitted_work(Some(&self.ctx.cwd()), &[]) {
            Ok(files) if files.is_empty() => {}
            files => self.object(&DISCARD, &naming(&files.unwrap_or_default()), None, None),
        }
    }

    fn clean(&mut self, git: &Git, paths: &[&Word]) {
        match self.cleaned(git, paths) {
            Ok(files) if files.is_empty() => {}
            Ok(files) => self.object(&CLEAN, &naming(&files), Some(git.whole), None),
            Err(_)
                if !paths.is_empty()
                    && paths.iter().all(|word| zones::may_be_rebuilt(&word.text)) => {}
            Err(_) => self.object(&CLEAN, "", Some(git.whole), None),
        }
    }

    /// What the `git clean` would remove, less what is rebuilt.
    fn cleaned(&mut self, git: &Git, paths: &[&Word]) -> Result<Vec<String>, Unknown> {
        let has = |flag| git.command.has_flag(&[flag]);
        let enters_folders = has("-d") || !paths.is_empty();
        let forces = git
            .command
            .flags
            .iter()
            .filter(|flag| listed("-f --force", flag))
            .count();
        let is_removed = |untracked: &UntrackedPath| match untracked.kind.as_str() {
            _ if untracked.in_untracked_folder && !enters_folders && !has("-X") => false,
            "ignored" => has("-x") || has("-X"),
            "excluded" => has("-X"),
            // Only a second `-f` takes nested repositories.
            "repository" => forces > 1,
            _ => !has("-X"),
        };
        let mut names: Vec<String> = paths.iter().map(|word| word.text.clone()).collect();
        if names.is_empty() {
            names.push(".".to_owned());
        }
        let excludes: Vec<String> = git
            .command
            .values_of(&["-e", "--exclude"])
            .into_iter()
            .map(str::to_owned)
            .collect();
        let dir = git
            .dir
            .as_deref()
            .filter(|_| paths.iter().all(|word| word.known));
        let mut untracked = self
            .unchanged_repository(dir)?
            .untracked(&names, &excludes)?;
        untracked.retain(|untracked| is_removed(untracked) && !zones::is_output(untracked));
        Ok(untracked
            .into_iter()
            .map(|untracked| untracked.path)
            .collect())
    }
}

fn looks_like_path(word: &Word) -> bool {
    word.glob
        || word.text.ends_with('/')
        || word.text.starts_with([':', '.', '*'])
        || looks_like_file(word)
}

/// Unlike a branch such as `v1.2`, a file ends in letters.
fn looks_like_file(word: &Word) -> bool {
    let extension = word
        .text
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    word.known
        && !word.text.contains('*')
        && (2..10).contains(&extension.len())
        && extension.chars().all(|c| c.is_ascii_alphabetic())
}

fn naming(files: &[String]) -> String {
    match files.len() {
        0 => String::new(),
        count if count <= MAX_NAMED => format!(" ({})", files.join(", ")),
        count => format!(
            " ({} and {} more)",
            files[..MAX_NAMED].join(", "),
            count - MAX_NAMED
        ),
    }
}
