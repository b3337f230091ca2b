//! Git commands that lose uncommitted work. Where git can say that nothing would be lost, they pass.

use wasm_hook_sdk::{Command, Program, Word};

use super::{Check, Guard, Profile, ask, zones};
use crate::place::{Place, listed};

const STASH: &str = "Run `git stash -u` instead, which can be undone.";
const RESET: Check = ask("git.reset-hard", "This would throw away uncommitted changes{}.", STASH);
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
const DISCARD: Check = ask("git.discard", "This would throw away uncommitted changes{}.", STASH);
const DROP: Check =
    ask("git.stash-drop", "This would throw away a stash.", "Use `git stash pop`, or leave it.").from(Profile::Strict);
const BRANCH: Check = ask(
    "git.delete-branch",
    "This would delete or move the branch {}, with any commits that are not pushed.",
    "Use `git branch -d`, which refuses to lose commits.",
);

/// Options before the subcommand that take a value.
const GLOBAL_OPTIONS: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
const MAX_QUERIES: usize = 12;
const MAX_NAMED: usize = 8;

/// What the line has done to the repository so far.
#[derive(Default)]
pub struct Repository {
    /// Set once the line has put its changes away.
    stashed: bool,
    /// Set once it has done something after which git's answer of now no longer holds.
    pub changed: bool,
    /// The branch that it has switched to.
    pub branch: Option<String>,
    queries: usize,
}

/// A git command with its own options taken off: `words[0]` is the subcommand.
pub struct Git<'a> {
    pub whole: &'a Command,
    pub command: Command,
    /// `None` where git cannot be asked.
    pub dir: Option<String>,
}

impl<'a> Git<'a> {
    fn new(whole: &'a Command) -> Option<Self> {
        let (mut args, mut dir) = (
            whole.args(),
            whole.dir.clone().filter(|_| !whole.remote && !whole.env.iter().any(|(name, _)| name.starts_with("GIT_"))),
        );
        while let Some(option) = args.first().filter(|word| word.is_option()) {
            match option.text.as_str() {
                "-C" => {
                    dir = args.get(1).zip(dir).map(|(to, from)| {
                        if to.text.starts_with(['/', '⟨']) { to.text.clone() } else { format!("{from}/{}", to.text) }
                    })
                }
                other if other.starts_with("--git-dir") || other.starts_with("--work-tree") => dir = None,
                _ => {}
            }
            args = args.get(1 + usize::from(GLOBAL_OPTIONS.contains(&option.text.as_str()))..)?;
        }
        let own_flags = whole.args()[..whole.args().len() - args.len()].iter().filter(|word| word.is_option()).count();
        let command = Command {
            program: args.first()?.text.clone(),
            words: args.to_vec(),
            flags: whole.flags.iter().skip(own_flags).cloned().collect(),
            ..whole.clone()
        };
        Some(Self { whole, command, dir })
    }

    /// Git takes any unambiguous start of a long option.
    pub fn has(&self, options: &str) -> bool {
        let is = |option: &str, flag: &String| {
            option == flag || (flag.len() > 3 && option.starts_with(flag.as_str()) && flag != "--force")
        };
        options.split(' ').any(|option| self.command.flags.iter().any(|flag| is(option, flag)))
    }
}

impl Guard<'_> {
    pub(super) fn git(&mut self, whole: &Command) {
        let Some(git) = Some(whole).filter(|whole| whole.program == "git").and_then(Git::new) else { return };
        let operands =
            git.command.operands_skipping(&["-s", "--source", "-e", "--exclude", "-m", "-b", "-B", "-c", "-C"]);
        let first = operands.first().map_or("", |word| word.text.as_str());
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
            "checkout" | "switch" if !git.has("-p --patch --ours --theirs") => self.checkout(&git, &operands),
            "restore" if git.has("-W --worktree") || !git.has("-S --staged -p --patch --ours --theirs") => {
                self.discard(&git, &DISCARD, &operands)
            }
            "rm" if git.has("-f --force") && git.has("-r") && !git.has("--cached -n") && listed(". * :/", first) => {
                self.discard(&git, &DISCARD, &operands)
            }
            "read-tree" if git.has("-u") && git.has("--reset") => self.discard(&git, &DISCARD, &[]),
            "checkout-index" if git.has("-f --force") && git.has("-a --all") && !git.has("--prefix") => {
                self.discard(&git, &DISCARD, &[])
            }
            "branch" if git.has("-D") || git.has("-f --force") => {
                let named = operands.iter().take(if git.has("-D -d --delete") { usize::MAX } else { 1 });
                for branch in named.filter(|word| !word.known || self.is_protected(&word.text)).collect::<Vec<_>>() {
                    self.object(&BRANCH, &format!("`{}`", branch.text), Some(whole), None);
                }
            }
            "stash" if first == "drop" && self.repository.stashed => self.object(&DISCARD, "", Some(whole), None),
            "stash" if first == "drop" => self.object(&DROP, "", Some(whole), None),
            "stash" if listed("pop apply", first) => (self.repository.stashed, self.repository.changed) = (false, true),
            "stash" => {
                self.repository.stashed |= first.is_empty() || first == "save" || operands.len() == 1 && first == "push"
            }
            "apply" if git.has("-R --reverse") && self.is_fed_by_git(whole, "diff") => {
                self.discard(&git, &DISCARD, &[])
            }
            "reset" | "apply" | "merge" | "cherry-pick" | "rebase" => self.repository.changed = true,
            _ => {}
        }
    }

    /// Whether the command's input or arguments come from that git subcommand.
    pub(super) fn is_fed_by_git(&self, command: &Command, subcommand: &str) -> bool {
        let upstream = |command: &Command| self.ctx.commands().get(command.piped_from? as usize);
        let mut sources = std::iter::successors(upstream(command), |earlier| upstream(earlier)).take(16);
        let substituted = format!("⟨git·{}", subcommand.replace('-', "·"));
        sources.any(|source| source.program == "git" && source.operands().contains(&subcommand))
            || command.args().iter().any(|word| word.text.starts_with(&substituted))
    }

    /// Asks git a question that changes nothing; `None` if it cannot answer.
    pub(super) fn query(&mut self, dir: Option<&str>, args: &[&str]) -> Option<Vec<String>> {
        let dir = dir.filter(|dir| !dir.contains('⟨'))?;
        self.repository.queries += 1;
        let run = |args: &[&str]| {
            let git = Program::new("git").args([
                "--no-optional-locks",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.quotePath=false",
                "-C",
                dir,
            ]);
            self.ctx.run(&git.args(args.iter().copied()).timeout_ms(3000)).ok()
        };
        // `git status` runs a repository's filters, and the agent may have written those.
        if self.repository.queries > MAX_QUERIES
            || args[0] == "status"
                && run(&["config", "--show-scope", "--get-regexp", "^filter\\."])?.text().lines().any(is_own_filter)
        {
            return None;
        }
        Some(run(args).filter(|output| output.is_success())?.text().lines().map(str::to_owned).collect())
    }

    /// The changed files under these paths, as `git status` prints them.
    fn changes(&mut self, dir: Option<&str>, untracked: bool, paths: &[&str]) -> Option<Vec<String>> {
        let listing = if untracked { "--ignored" } else { "--untracked-files=no" };
        let dir = dir.filter(|_| !self.repository.changed);
        self.query(dir, &[&["status", "--porcelain", "--ignore-submodules=dirty", listing, "--"], paths].concat())
    }

    pub(super) fn is_committed(&mut self, place: &Place) -> bool {
        let project = Some(self.ctx.project()).filter(|_| !place.remote && place.path.starts_with('/'));
        let changes = self.changes(project.as_deref(), true, &[&place.path]);
        changes.is_some_and(|lines| lines.iter().all(|line| zones::is_rebuilt(line.get(3..).unwrap_or_default())))
    }

    fn reset(&mut self, git: &Git, target: &str) {
        let keeps_commits = target.is_empty() || listed("HEAD @", target) || {
            let left_behind =
                self.query(git.dir.as_deref(), &["rev-list", "--max-count=1", &format!("{target}..HEAD")]);
            left_behind.is_some_and(|commits| commits.is_empty())
        };
        if keeps_commits {
            return self.discard(git, &RESET, &[]);
        }
        let files = self.changes(git.dir.as_deref(), false, &[]).unwrap_or_default();
        self.object(&REWIND, &naming(files.iter().filter_map(|line| line.get(3..))), Some(git.whole), None);
    }

    fn checkout(&mut self, git: &Git, operands: &[&Word]) {
        let after_dashes: Vec<&Word> = git.command.args().iter().skip_while(|word| word.text != "--").skip(1).collect();
        let is_path = |word: &&&Word| {
            word.glob || word.text.ends_with('/') || word.text.starts_with([':', '.', '*']) || looks_like_file(word)
        };
        let paths =
            if after_dashes.is_empty() { operands.iter().filter(is_path).copied().collect() } else { after_dashes };
        if git.command.program == "checkout" && !paths.is_empty() {
            return self.discard(git, &DISCARD, &paths);
        }
        let created = git.command.values_of(&["-b", "-B", "-c", "-C"]).first().map(|name| (*name).to_owned());
        self.repository.branch =
            created.or_else(|| Some(operands.first()?.text.clone())).or(self.repository.branch.take());
    }

    fn discard(&mut self, git: &Git, check: &Check, paths: &[&Word]) {
        if self.repository.stashed {
            return;
        }
        let dir = git.dir.as_deref().filter(|_| paths.iter().all(|word| word.known));
        let names: Vec<&str> = paths.iter().map(|word| word.text.as_str()).collect();
        let is_regenerated =
            |name: &&str| zones::is_rebuilt(name) || name.ends_with(".lock") || name.contains("-lock.");
        match self.changes(dir, false, &names) {
            Some(lines) => {
                // Bringing a deleted file back loses nothing.
                let mut files = lines
                    .iter()
                    .filter(|line| !line.starts_with(" D") && !line.starts_with("D "))
                    .filter_map(|line| line.get(3..))
                    .peekable();
                if files.peek().is_some() && !(names.iter().all(is_regenerated) && !names.is_empty()) {
                    self.object(check, &naming(files), Some(git.whole), None);
                }
            }
            None if !paths.is_empty()
                && paths.iter().all(|word| looks_like_file(word) || is_regenerated(&word.text.as_str())) => {}
            None => self.object(check, "", Some(git.whole), None),
        }
    }

    fn clean(&mut self, git: &Git, paths: &[&Word]) {
        let mut preview = vec!["clean", "--dry-run"];
        preview.extend(["-d", "-x", "-X"].into_iter().filter(|flag| git.command.has_flag(&[flag])));
        // A second `-f` also takes nested repositories.
        preview.extend(git.command.flags.iter().filter(|flag| listed("-f --force", flag)).map(|_| "-f"));
        git.command.values_of(&["-e", "--exclude"]).into_iter().for_each(|pattern| preview.extend(["-e", pattern]));
        preview.extend(["--"].into_iter().chain(paths.iter().map(|word| word.text.as_str())));
        let dir = git.dir.as_deref().filter(|_| paths.iter().all(|word| word.known) && !self.repository.changed);
        match self.query(dir, &preview) {
            Some(lines) => {
                let mut files = lines
                    .iter()
                    .filter(|line| !line.starts_with("Would skip"))
                    .map(|line| line.trim_start_matches("Would remove "))
                    .filter(|name| !zones::is_rebuilt(name))
                    .peekable();
                if files.peek().is_some() {
                    self.object(&CLEAN, &naming(files), Some(git.whole), None);
                }
            }
            None if !paths.is_empty() && paths.iter().all(|word| zones::is_rebuilt(&word.text)) => {}
            None => self.object(&CLEAN, "", Some(git.whole), None),
        }
    }
}

fn is_own_filter(line: &str) -> bool {
    let is_large_files = line.split_once(' ').is_some_and(|(_, value)| {
        value == "true"
            || ["clean -- %f", "smudge -- %f", "filter-process"].iter().any(|use_| value == format!("git-lfs {use_}"))
    });
    !line.starts_with("global") && !line.starts_with("system") && !is_large_files
}

/// Unlike a branch such as `v1.2`, a file ends in letters.
fn looks_like_file(word: &Word) -> bool {
    let extension = word.text.rsplit_once('.').map_or("", |(_, extension)| extension);
    word.known
        && !word.text.contains('*')
        && (2..10).contains(&extension.len())
        && extension.chars().all(|c| c.is_ascii_alphabetic())
}

fn naming<'a>(files: impl Iterator<Item = &'a str>) -> String {
    let files: Vec<&str> = files.collect();
    match files.len() {
        0 => String::new(),
        count if count <= MAX_NAMED => format!(" ({})", files.join(", ")),
        count => format!(" ({} and {} more)", files[..MAX_NAMED].join(", "), count - MAX_NAMED),
    }
}
