//! `builtin:destructive`: stops what would destroy files, history, data or infrastructure.

mod files;
mod git;
mod push;
mod zones;

use wasm_hook_paths::place::Place;
use wasm_hook_sdk::{Action, Ctx, Verdict};

use crate::{
    call::{self, Call},
    checks::{self, Check, Profile},
};

/// For how long one call may have the host read repositories. After that, the answers are unknown.
const MAX_QUERY_MS: i64 = 10_000;
const MAX_NAMED: usize = 8;

struct Guard<'a> {
    call: Call<'a>,
    started_ms: i64,
}

/// A check that an action raises, and the particulars for its text.
type Finding = (Check, String);

pub fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    let profile = match ctx.setting("profile").as_deref() {
        Some("minimal") => Profile::Minimal,
        Some("standard") | None => Profile::Standard,
        Some("strict") => Profile::Strict,
        Some(other) => {
            let hint = "hint: set `profile` to `minimal`, `standard` or `strict` in config.toml";
            return Err(format!("`{other}` is not a profile\n{hint}"));
        }
    };
    let guard = Guard {
        call: Call::new(ctx),
        started_ms: ctx.now_ms(),
    };
    let is_active = |(check, _): &Finding| profile >= check.profile;
    let mut objections = Vec::new();
    for action in ctx.actions() {
        if action.changes_file() {
            for access in guard.call.accesses(action) {
                if let Some((check, particulars)) = guard.file(&access).filter(is_active) {
                    objections.push(guard.call.object_to_access(check, &access, &particulars));
                }
            }
        } else if let Some((check, particulars)) = guard.other(action).filter(is_active) {
            objections.push(guard.call.object(check, action, &particulars));
        }
    }
    Ok(objections.into_iter().collect())
}

impl Guard<'_> {
    fn other(&self, action: &Action) -> Option<Finding> {
        match action.kind.as_str() {
            kind if kind.starts_with("secret.") => None,
            "shell.unclear" => Some((checks::SHELL_UNCLEAR, action.target.clone())),
            "git.discard" | "git.reset" | "git.clean" | "git.remove-worktree" => self.git(action),
            "git.force-push" | "git.delete-remote-branch" | "git.delete-branch" => {
                self.branch(action)
            }
            _ if action
                .detail("database")
                .is_some_and(|file| self.is_disposable(file, action)) =>
            {
                None
            }
            kind => Some((checks::of_kind(kind)?, self.subject(action))),
        }
    }

    /// The statement or the command that a person would know the action by.
    fn subject(&self, action: &Action) -> String {
        let source = || Some(self.call.origin(action)?.source.clone());
        call::quoted(
            &action
                .detail("statement")
                .map(str::to_owned)
                .or_else(source)
                .unwrap_or_default(),
        )
    }

    fn is_disposable(&self, path: &str, action: &Action) -> bool {
        let place = Place {
            is_remote: action.is_remote,
            ..Place::local(path)
        };
        zones::survey(&self.call, &place).zone == zones::Zone::Disposable
    }

    fn may_query(&self) -> bool {
        self.call.ctx.now_ms() - self.started_ms < MAX_QUERY_MS
    }
}

/// The first few files in brackets, after a space.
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
