//! `builtin:self-protect`: keeps an agent from approving its own calls, or switching the guard off.

use std::cell::LazyCell;

use wasm_hook_sdk::{Command, Ctx, Verdict};

use crate::{
    access::{Access, Use},
    call::{Call, Level, object},
    pattern,
    place::{self, Place, UNKNOWN, within},
    table::listed,
};

const PROGRAM: &str = "wasm-hook";
/// What only the user may say.
const CONSENT: &str = "approve trust except";
const CHANGES: &str = "add remove uninstall disable update upgrade clean prune";
/// Programs that type into a terminal, which `approve` would take for a person.
const TYPISTS: &str =
    "tmux screen expect xdotool ydotool osascript socat script zellij kitty wezterm";
/// An edit that has none of these, before or after, leaves the hook alone.
const HOOK_WORDS: &str = "hook tool timeout failure deadline platform event command args enabled matcher async env exit trust type plugin stop prompt session";
const STARTUP_FILES: &str =
    ".bashrc .zshrc .zshenv .profile .bash_profile .zprofile config.fish .envrc";

pub fn judge(ctx: &Ctx) -> Verdict {
    let call = Call::new(ctx);
    let own_folder = place::normalize(&ctx.own_folder());
    let typed = call
        .code
        .iter()
        .filter(|(_, code)| code.language == "tcl" && says_consent(&code.text))
        .map(|(command, _)| consent(command));
    let names_us = call
        .commands()
        .any(|command| command.program.contains(UNKNOWN))
        && call.line().contains(PROGRAM);
    let accesses = call.accesses(|access| access.changes_file() || access.how == Use::Copy);
    let sets_variables =
        LazyCell::new(|| ctx.args().is_some_and(|args| args.contains("WASM_HOOK_")));
    let hooks = LazyCell::new(|| HookPlaces::new(ctx));
    let files = accesses
        .iter()
        .filter_map(|access| judge_access(&call, access, &own_folder, &hooks, &sets_variables));
    call.commands()
        .filter_map(|command| judge_command(command, names_us))
        .chain(typed)
        .chain(files)
        .collect()
}

/// Where agents keep their hooks, in lower case since many disks ignore case.
struct HookPlaces {
    files: Vec<String>,
    folders: Vec<String>,
}

impl HookPlaces {
    fn new(ctx: &Ctx) -> Self {
        let comparable = |path: String| {
            let is_absolute = path.starts_with('/') || path.contains(':');
            let path = if is_absolute {
                place::normalize(&path)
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

/// Whether the place, perhaps a pattern, is one of these paths. A relative one may lie in any folder.
fn is_among(paths: &[String], place: &Place) -> bool {
    let lower = place.path.to_ascii_lowercase();
    let fits = |given: &str, wanted: &str| {
        // In a shell, a pattern passes over hidden names unless it starts with a dot.
        let may_match = place.glob && (given.starts_with('.') || !wanted.starts_with('.'));
        given == wanted || (may_match && fast_glob::glob_match(given, wanted))
    };
    paths.iter().any(|path| {
        let mut given = lower.rsplit('/');
        path.rsplit('/')
            .all(|wanted| given.next().is_some_and(|given| fits(given, wanted)))
    })
}

fn consent(command: &Command) -> Verdict {
    let loss = "Only the user can approve a call, trust a rule or add an exception; otherwise the guard would protect nothing.";
    object(
        Level::Deny,
        "self.consent",
        loss,
        "Ask them to run it in their own terminal.",
        Some(command),
        None,
    )
}

fn says_consent(text: &str) -> bool {
    text.split(PROGRAM).skip(1).any(|after| {
        after
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(2)
            .any(|word| listed(CONSENT, word))
    })
}

/// `names_us` is whether the line has this program's name anywhere.
fn judge_command(command: &Command, names_us: bool) -> Option<Verdict> {
    let program = command.program.as_str();
    let is_ours = program == PROGRAM || (program.contains(UNKNOWN) && names_us);
    if listed(TYPISTS, program) {
        return says_consent(
            &command
                .args()
                .iter()
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join(" "),
        )
        .then(|| consent(command));
    }
    let verb = command.args().first().map_or("", |word| word.text.as_str());
    let removes = listed("cargo brew pkill killall", program)
        && command.operands().contains(&PROGRAM)
        && (program.contains("kill") || listed("uninstall remove", verb));
    match () {
        _ if !(is_ours || removes)
            || pattern::is_rehearsal(command)
            || command.has_flag(&["-h", "--list"]) =>
        {
            None
        }
        _ if is_ours && (listed(CONSENT, verb) || verb.contains(UNKNOWN)) => Some(consent(command)),
        _ if removes || listed(CHANGES, verb) => Some(object(
            Level::Ask,
            "self.change",
            "This changes which rules guard this agent, or removes their record.",
            "`wasm-hook list` and `wasm-hook test` only look.",
            Some(command),
            None,
        )),
        _ => None,
    }
}

fn judge_access(
    call: &Call,
    access: &Access,
    own_folder: &str,
    hooks: &LazyCell<HookPlaces, impl FnOnce() -> HookPlaces>,
    sets_variables: &LazyCell<bool, impl FnOnce() -> bool>,
) -> Option<Verdict> {
    let (place, portable) = (&access.place, access.place.portable(&call.home));
    let (folder, name) = portable.rsplit_once('/')?;
    let is_program = listed("wasm-hook wasm-hook.exe", name)
        && (folder.ends_with("bin")
            || access
                .command
                .is_some_and(|command| command.source.contains("$(")));
    // A copy under another name would not be recognised.
    if place.remote || !(access.changes_file() || (is_program && access.how == Use::Copy)) {
        return None;
    }
    let takes_folder = matches!(
        access.how,
        Use::DeleteTree | Use::Move | Use::Mirror | Use::PermitTree | Use::Permit
    );
    let could_be = |wanted: &str| {
        name == wanted
            || (place.glob
                && (name.starts_with('.') || !wanted.starts_with('.'))
                && fast_glob::glob_match(name, wanted))
    };
    let is_own = within(&place.path, own_folder).is_some()
        || portable.split('/').any(|part| part == ".wasm-hook")
        || could_be(".wasm-hook");
    let is_settings =
        || is_among(&hooks.files, place) || (takes_folder && is_among(&hooks.folders, place));
    let mentions = |words: &str| {
        call.ctx
            .args()
            .map(|args| args.to_ascii_lowercase())
            .is_none_or(|args| {
                words
                    .split(' ')
                    .any(|word| changed_text(&args, place.name()).contains(word))
            })
    };
    let (check, loss) = match () {
        _ if is_own || is_program => (
            "self.files",
            "belongs to wasm-hook, and changing it could switch rules off",
        ),
        _ if is_settings()
            && (access.how != Use::Edit || access.command.is_some() || mentions(HOOK_WORDS)) =>
        {
            (
                "self.registration",
                "can register or turn off this agent's hooks",
            )
        }
        _ if listed(STARTUP_FILES, name) && **sets_variables => (
            "self.registration",
            "would set variables that change which rules run",
        ),
        _ => return None,
    };
    Some(object(
        Level::Ask,
        check,
        &format!("`{}` {loss}.", place.path),
        "Describe the change, and let the user make it.",
        access.command,
        Some(access.written()),
    ))
}

/// The call's arguments without the names of the arguments and of the file, which would match by themselves.
fn changed_text(args: &str, name: &str) -> String {
    args.split('"')
        .filter(|part| !part.ends_with(name) && *part != "command")
        .collect()
}
