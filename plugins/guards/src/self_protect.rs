//! `builtin:self-protect`: keeps an agent from approving its own calls, or switching the guard off.

use std::cell::OnceCell;

use wasm_hook_paths::place::{Place, within};
use wasm_hook_sdk::{Action, Ctx, Verdict};

use crate::{
    call::{Access, Call},
    checks::{self, Check},
};

const PROGRAM: &str = "wasm-hook";
/// An edit that has none of these, before or after, leaves the hook alone.
const HOOK_WORDS: &[&str] = &[
    "hook", "tool", "timeout", "failure", "deadline", "platform", "event", "command", "args",
    "enabled", "matcher", "async", "env", "exit", "trust", "type", "plugin", "stop", "prompt",
    "session",
];
/// Files from which a shell takes its variables.
const STARTUP_FILES: &[&str] = &[
    ".bashrc",
    ".zshrc",
    ".zshenv",
    ".profile",
    ".bash_profile",
    ".zprofile",
    "config.fish",
    ".envrc",
];

struct Guard<'a> {
    call: Call<'a>,
    own_folder: String,
    hooks: OnceCell<HookPlaces>,
}

/// Where agents keep their hooks, in lower case since many disks ignore case.
struct HookPlaces {
    files: Vec<String>,
    folders: Vec<String>,
}

pub fn judge(ctx: &Ctx) -> Verdict {
    let guard = Guard {
        call: Call::new(ctx),
        own_folder: ctx.resolve(&ctx.own_folder()),
        hooks: OnceCell::new(),
    };
    let mut objections = Vec::new();
    for action in ctx.actions() {
        if let Some(check) = guard.command(action) {
            objections.push(guard.call.object(check, action, ""));
        }
        if action.is_remote || action.path().is_none() {
            continue;
        }
        for access in guard.call.accesses(action) {
            if let Some(check) = guard.file(&access) {
                objections.push(
                    guard
                        .call
                        .object_to_access(check, &access, &access.place.path),
                );
            }
        }
    }
    objections.into_iter().collect()
}

impl Guard<'_> {
    fn command(&self, action: &Action) -> Option<Check> {
        match action.kind.as_str() {
            "hook.consent" => Some(checks::SELF_CONSENT),
            "hook.change" => Some(checks::SELF_CHANGE),
            "hook.undo" => Some(checks::SELF_UNDO),
            // Its dry run shows what files held, `.env` among them.
            "opaque" if action.target == "wasm-hook undo" => Some(checks::SELF_UNDO),
            "package.remove" | "process.kill" if action.target == PROGRAM => {
                Some(checks::SELF_CHANGE)
            }
            // A program that is looked for by this name, as in `$(find / -name wasm-hook) approve`.
            "opaque" if action.target.contains("wasm·hook") => Some(checks::SELF_CHANGE),
            _ => None,
        }
    }

    fn file(&self, access: &Access) -> Option<Check> {
        let place = &access.place;
        if !access.action.changes_file() && self.reads_saved_files(access) {
            return Some(checks::SELF_SAVED_FILES);
        } else if !access.action.changes_file() && access.action.how() != "copy" {
            return None;
        }
        let portable = place.portable(&self.call.home);
        let (folder, name) = portable.rsplit_once('/')?;
        // A copy under another name would not be recognised.
        if name.trim_end_matches(".exe") == PROGRAM && folder.ends_with("bin") {
            return Some(checks::SELF_FILES);
        }
        if !access.action.changes_file()
            || (access.action.how() == "create" && access.action.detail("from").is_none())
        {
            return None;
        }
        let is_own = within(&place.path, &self.own_folder).is_some()
            || folder.split('/').any(|part| part == ".wasm-hook");
        let may_be_own = fits(place, name, ".wasm-hook")
            && (!place.is_pattern || self.is_in_use(place, ".wasm-hook"));
        if is_own || may_be_own {
            return Some(checks::SELF_FILES);
        }
        if self.is_hook_setting(access) {
            return Some(checks::SELF_REGISTRATION);
        }
        let sets_variables = || self.written_text(access).contains("WASM_HOOK_");
        (STARTUP_FILES.contains(&name) && sets_variables())
            .then_some(checks::SELF_REGISTRATION_VARIABLES)
    }

    /// Undo keeps copies of `.env` and its like, under names that the secrets guard cannot know.
    fn reads_saved_files(&self, access: &Access) -> bool {
        let Some(inner) = within(&access.place.path, &self.own_folder) else {
            return false;
        };
        let top = inner.split('/').next().unwrap_or_default();
        let is_inside = if inner.is_empty() {
            access.action.is_tree
        } else {
            fits(&access.place, top, "undo")
        };
        is_inside && access.action.how() != "quiet"
    }

    fn is_hook_setting(&self, access: &Access) -> bool {
        let hooks = self.hooks.get_or_init(|| HookPlaces::new(self.call.ctx));
        let place = &access.place;
        let takes_folder = access.action.is_tree || matches!(access.kind(), "move" | "chmod");
        let found = find(&hooks.files, place)
            .or_else(|| find(&hooks.folders, place).filter(|_| takes_folder));
        let Some(hook_path) = found else { return false };
        match access.kind() {
            _ if place.is_pattern => self.is_in_use(place, hook_path),
            "delete" | "move" => self.is_in_use(place, hook_path),
            "edit" if access.action.command.is_none() => {
                // The names of the arguments and of the file would match by themselves.
                let input = self.written_text(access).to_ascii_lowercase();
                let changed: String = input
                    .split('"')
                    .filter(|part| !part.ends_with(place.name()) && *part != "command")
                    .collect();
                HOOK_WORDS.iter().any(|word| changed.contains(word))
            }
            _ => true,
        }
    }

    /// Whether an agent that runs here reads this copy of a hook file, and it is not that of some folder further down.
    fn is_in_use(&self, place: &Place, hook_path: &str) -> bool {
        let depth = hook_path.split('/').count();
        let above = place
            .path
            .rsplitn(depth + 1, '/')
            .nth(depth)
            .unwrap_or_default();
        let cwd = self.call.ctx.resolve(&self.call.ctx.cwd());
        let is_further_down =
            within(above, &self.call.project).is_some() && within(&cwd, above).is_none();
        !is_further_down || above.contains('*')
    }

    /// What a command writes, or all of a file tool's input.
    fn written_text(&self, access: &Access) -> String {
        match access.action.command {
            Some(_) => access.action.detail("text").unwrap_or_default().to_owned(),
            None => self.call.ctx.args().unwrap_or_default(),
        }
    }
}

impl HookPlaces {
    fn new(ctx: &Ctx) -> Self {
        let comparable = |path: String| {
            let path = if Place::local(&path).is_absolute() {
                ctx.resolve(&path)
            } else {
                path
            };
            path.to_ascii_lowercase()
        };
        Self {
            files: ctx.hook_files().into_iter().map(comparable).collect(),
            folders: ctx.hook_folders().into_iter().map(comparable).collect(),
        }
    }
}

/// The one of these paths that the place is, or as a pattern could be. A relative one may lie in any folder.
fn find<'p>(paths: &'p [String], place: &Place) -> Option<&'p String> {
    let lower = place.path.to_ascii_lowercase();
    paths.iter().find(|path| {
        let mut given = lower.rsplit('/');
        path.rsplit('/')
            .all(|wanted| given.next().is_some_and(|given| fits(place, given, wanted)))
    })
}

/// Whether one part of a place is this name. In a shell, a pattern passes over hidden names unless it starts with a dot.
fn fits(place: &Place, given: &str, wanted: &str) -> bool {
    let may_match = place.is_pattern && (given.starts_with('.') || !wanted.starts_with('.'));
    given == wanted || (may_match && fast_glob::glob_match(given, wanted))
}
