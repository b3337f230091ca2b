//! Branches that are rewritten or deleted.

use wasm_hook_paths::place::UNKNOWN;
use wasm_hook_sdk::Action;

use super::{Finding, Guard};
use crate::checks;

const ALWAYS_PROTECTED: [&str; 3] = ["main", "master", "trunk"];

impl Guard<'_> {
    pub(super) fn branch(&self, action: &Action) -> Option<Finding> {
        let is_known = !action.target.starts_with([UNKNOWN, '*']);
        let is_protected = is_known && self.is_protected(action);
        let check = match action.kind.as_str() {
            "git.delete-branch" if is_protected || action.target.contains(UNKNOWN) => {
                checks::GIT_DELETE_BRANCH
            }
            "git.delete-remote-branch" if is_protected => checks::GIT_DELETE_MAIN,
            "git.force-push" if is_protected => checks::GIT_FORCE_PUSH_MAIN,
            "git.force-push" if !is_known => checks::GIT_FORCE_PUSH_UNKNOWN,
            "git.force-push" if action.detail("lease").is_none() => checks::GIT_FORCE_PUSH,
            _ => return None,
        };
        Some((check, format!("`{}`", action.target)))
    }

    /// Whether the branch is one that the settings name, or the remote's default.
    fn is_protected(&self, action: &Action) -> bool {
        let branch = action.target.as_str();
        let listed = self.call.ctx.setting("protected").unwrap_or_default();
        let mut patterns = listed
            .split(['[', ']', ',', '"'])
            .filter(|pattern| !pattern.is_empty());
        ALWAYS_PROTECTED.contains(&branch)
            || patterns.any(|pattern| fast_glob::glob_match(pattern, branch))
            || self.default_branch(action).as_deref() == Some(branch)
    }

    fn default_branch(&self, action: &Action) -> Option<String> {
        let folder = format!("refs/remotes/{}/", action.detail("remote")?);
        let repository = self.repository(action.detail("repository")?).ok()?;
        let head = repository.symbolic_ref(&format!("{folder}HEAD")).ok()??;
        head.strip_prefix(&folder).map(str::to_owned)
    }
}
