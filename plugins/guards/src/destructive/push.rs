//! Pushes that rewrite or delete what others have fetched.

use super::{Check, Guard, Profile, ask, git::Git};
use crate::{place::UNKNOWN, table::listed};

const FORCED_MAIN: Check = ask(
    "git.force-push-main",
    "This would overwrite the shared history of {}, and other people's commits with it.",
    "Use `git revert`, or push to a new branch.",
)
.denied()
.from(Profile::Minimal);
const FORCED_UNKNOWN: Check = ask(
    "git.force-push",
    "This would overwrite the history of {}, which may be the default branch.",
    "Name another branch, and use `--force-with-lease`.",
)
.from(Profile::Minimal);
const FORCED: Check = ask(
    "git.force-push",
    "This would overwrite {}, even commits that someone else has pushed there.",
    "Use `--force-with-lease`.",
);
const DELETED_MAIN: Check = ask(
    "git.delete-main",
    "This would delete {} for everyone.",
    "Delete only merged feature branches.",
)
.denied()
.from(Profile::Minimal);
const MIRRORED: Check = ask(
    "git.push-mirror",
    "This would overwrite or delete remote branches to match this clone.",
    "Push the branches that you mean, by name.",
)
.from(Profile::Minimal);

impl Guard<'_> {
    pub(super) fn is_protected(&self, branch: &str) -> bool {
        let extra = self.ctx.setting("protected").unwrap_or_default();
        listed("main master trunk", branch)
            || extra
                .split(['[', ']', ',', '"'])
                .any(|name| !name.is_empty() && fast_glob::glob_match(name, branch))
    }

    fn current_branch(&mut self, git: &Git) -> Option<String> {
        if let Some(switched) = self.switched_branch(git) {
            return Some(switched);
        }
        let head = self.symbolic_ref(git, "HEAD")?;
        Some(head.trim_start_matches("refs/heads/").to_owned())
    }

    fn symbolic_ref(&mut self, git: &Git, name: &str) -> Option<String> {
        self.repository(git.dir.as_deref())
            .ok()?
            .symbolic_ref(name)
            .ok()?
    }

    fn is_default(&mut self, git: &Git, remote: &str, branch: &str) -> bool {
        let folder = format!("refs/remotes/{remote}");
        self.is_protected(branch)
            || self.symbolic_ref(git, &format!("{folder}/HEAD"))
                == Some(format!("{folder}/{branch}"))
    }

    pub(super) fn push(&mut self, git: &Git) {
        if git.has("-n") {
            return;
        }
        let (forced, leased) = (git.has("-f --force"), git.has("--force-with-lease"));
        if git.has("--mirror --prune") || ((forced || leased) && git.has("--all --branches")) {
            return self.object(&MIRRORED, "", Some(git.whole), None);
        }
        let operands: Vec<&str> = git
            .command
            .operands_skipping(&["-o", "--push-option", "--repo"])
            .into_iter()
            .map(|word| word.text.as_str())
            .collect();
        let (remote, refspecs) = (
            operands.first().copied().unwrap_or("origin"),
            operands.get(1..).filter(|refspecs| !refspecs.is_empty()),
        );
        for refspec in refspecs.unwrap_or(if git.has("--tags") {
            &["refs/tags/*"]
        } else {
            &["HEAD"]
        }) {
            let (forced, deletes) = (
                forced || refspec.starts_with('+'),
                git.has("-d --delete") || refspec.trim_start_matches('+').starts_with(':'),
            );
            if !forced && !leased && !deletes {
                continue;
            }
            let target = refspec
                .trim_start_matches('+')
                .rsplit(':')
                .next()
                .unwrap_or_default()
                .trim_start_matches("refs/heads/");
            let is_current = listed("HEAD @", target)
                || target.contains("show·current")
                || target.contains("abbrev·ref");
            let branch = if is_current {
                self.current_branch(git)
            } else {
                Some(target.to_owned())
            }
            .filter(|name| !name.starts_with([UNKNOWN, '*', '-']));
            let check = match &branch {
                Some(branch) if self.is_default(git, remote, branch) => {
                    if deletes {
                        &DELETED_MAIN
                    } else {
                        &FORCED_MAIN
                    }
                }
                _ if deletes => continue,
                None => &FORCED_UNKNOWN,
                Some(_) if forced => &FORCED,
                Some(_) => continue,
            };
            self.object(
                check,
                &branch.map_or("a branch".to_owned(), |branch| format!("`{branch}`")),
                Some(git.whole),
                None,
            );
        }
    }
}
