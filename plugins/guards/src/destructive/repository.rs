//! What git says of a repository, and what the line has done to it since.

use std::collections::{BTreeMap, BTreeSet};

use wasm_hook_sdk::{Program, Word};

use super::{Guard, git::Git, zones};
use crate::place::{Place, UNKNOWN, within};

const MAX_QUERIES: usize = 32;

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

impl Guard<'_> {
    /// Asks git a question that changes nothing; `None` if it cannot answer.
    ///
    /// Text from the line must come after `--`, be an option's value, or be known not to start with `-`.
    pub(super) fn query(&mut self, dir: Option<&str>, args: &[&str]) -> Option<Vec<String>> {
        let dir = dir.filter(|dir| !dir.contains(UNKNOWN))?;
        self.repositories.queries += 1;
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
        if self.repositories.queries > MAX_QUERIES
            || args[0] == "status"
                && run(&["config", "--show-scope", "--get-regexp", "^filter\\."])?.text().lines().any(is_own_filter)
        {
            return None;
        }
        Some(run(args).filter(|output| output.is_success())?.text().lines().map(str::to_owned).collect())
    }

    /// The changed files under these paths, as `git status` prints them.
    pub(super) fn changes(&mut self, dir: Option<&str>, untracked: bool, paths: &[&str]) -> Option<Vec<String>> {
        let listing: &[&str] =
            if untracked { &["--untracked-files=normal", "--ignored"] } else { &["--untracked-files=no"] };
        let dir = dir.filter(|_| !self.repositories.changed);
        self.query(dir, &[&["status", "--porcelain", "--ignore-submodules=dirty"], listing, &["--"], paths].concat())
    }

    pub(super) fn is_committed(&mut self, place: &Place) -> bool {
        let is_in_work_tree = self.call.work_tree().is_some_and(|root| within(&place.path, root).is_some());
        let root = if is_in_work_tree { self.ctx.git_root() } else { Some(self.ctx.project()) };
        let root = root.filter(|_| !place.remote && place.path.starts_with('/'));
        let is_expendable = |line: &String| match line.strip_prefix("!! ") {
            Some(ignored) => zones::may_be_rebuilt(ignored),
            None => zones::is_rebuilt(line.get(3..).unwrap_or_default()),
        };
        self.changes(root.as_deref(), true, &[&place.path]).is_some_and(|lines| lines.iter().all(is_expendable))
    }

    /// Whether these revisions hold any commit.
    pub(super) fn has_commits(&mut self, git: &Git, revisions: &str) -> Option<bool> {
        let dir = git.dir.as_deref().filter(|_| !revisions.starts_with('-'));
        Some(!self.query(dir, &["rev-list", "--max-count=1", revisions])?.is_empty())
    }

    /// Whether `git checkout` would take this word for a branch or a commit.
    pub(super) fn is_revision(&mut self, git: &Git, word: &Word) -> Option<bool> {
        let name = Some(&word.text).filter(|name| word.known && !word.glob && !name.starts_with('-'))?;
        if self.has_commits(git, &format!("{name}^{{commit}}")).is_some() {
            return Some(true);
        }
        // A branch that only a remote has. No branch has these characters, which would make a pattern.
        let of_remotes = format!("--remotes=*/{}", name.replace(['*', '?', '['], " "));
        Some(!self.query(git.dir.as_deref(), &["rev-list", "--max-count=1", &of_remotes])?.is_empty())
    }

    /// The branch that the line has switched to here. It is unknown if that was in what may be the same repository.
    pub(super) fn switched_branch(&self, git: &Git) -> Option<String> {
        let in_work_tree = |site: &str| self.call.work_tree().is_some_and(|root| within(site, root).is_some());
        let is_related = |site: &str| {
            [(site, git.site.as_str()), (git.site.as_str(), site)]
                .into_iter()
                .any(|(one, other)| one.contains(UNKNOWN) || within(one, other).is_some())
                || (in_work_tree(site) && in_work_tree(&git.site))
        };
        let (site, branch) = self.repositories.switches.iter().rfind(|(site, _)| is_related(site))?;
        Some(if *site == git.site { branch.clone() } else { UNKNOWN.to_string() })
    }

    /// Whether the line has put every change somewhere safe before this command.
    pub(super) fn is_saved(&self, git: &Git) -> bool {
        // A hook can refuse a commit, so only what waits for its success is safe.
        let waits_for = |commit: &String| {
            let line = self.call.line();
            let between = line.split_once(commit.as_str())?.1.rsplit_once(git.whole.source.as_str())?.0;
            Some(between.contains("&&") && between.split("&&").all(|step| !step.trim().contains([';', '|', '&', '\n'])))
        };
        self.repositories.stashed.contains(&git.site)
            || self.repositories.committed.get(&git.site).and_then(waits_for).unwrap_or(false)
    }
}

fn is_own_filter(line: &str) -> bool {
    let is_large_files = line.split_once(' ').is_some_and(|(_, value)| {
        value == "true"
            || ["clean -- %f", "smudge -- %f", "filter-process"].iter().any(|use_| value == format!("git-lfs {use_}"))
    });
    !line.starts_with("global") && !line.starts_with("system") && !is_large_files
}
