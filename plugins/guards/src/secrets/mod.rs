//! `builtin:secrets`: keeps keys, `.env` files and cloud credentials from being read, sent or lost.

mod settings;

use std::cell::LazyCell;

use wasm_hook_paths::{
    place::{Place, UNKNOWN, within, within_any},
    secret_files::{self as files, Secret},
    system,
};
use wasm_hook_sdk::{Action, Ctx, MASK_MARKER, Verdict};

use crate::{
    call::{Access, Call},
    checks::{self, Check},
};

pub fn judge(ctx: &Ctx) -> Verdict {
    if ctx.event() != "PreToolUse" {
        return ctx
            .masked_output()
            .map(Verdict::replace_output)
            .unwrap_or_default();
    }
    if ctx.actions().is_empty() {
        return Verdict::pass();
    }
    let call = Call::new(ctx);
    let mut objections = Vec::new();
    for action in ctx.actions() {
        if action.kind == "secret.print" && action.how().is_empty() {
            objections.push(call.object(checks::SECRETS_PRINT, action, ""));
        }
        if let Some(check) =
            checks::of_kind(&action.kind).filter(|_| action.kind.starts_with("secret."))
        {
            objections.push(call.object_to_secret(check, action));
        }
        for access in call.accesses(action) {
            if let Some(check) = judge_access(&call, &access) {
                objections.push(call.object_to_access(check, &access, &access.place.path));
            }
        }
    }
    if let Some(action) = user_of_marker(ctx) {
        objections.push(call.object(checks::SECRETS_MARKER, action, ""));
    }
    objections.into_iter().collect()
}

/// A model that has seen a masked value would put the marker in its place: in a file, a remote's URL or a secret store.
fn user_of_marker(ctx: &Ctx) -> Option<&Action> {
    let has_marker = |text: &str| text.contains(MASK_MARKER);
    if !has_marker(&ctx.args()?) {
        return None;
    }
    let is_in_content = || {
        (0..ctx.files().len())
            .filter_map(|at| ctx.new_content(at))
            .any(|text| has_marker(&text))
    };
    // A commit's message may well speak of it.
    let is_commit = |index| {
        ctx.actions()
            .iter()
            .any(|other| other.kind == "git.commit" && other.command == Some(index))
    };
    let is_given_it = |index: usize| {
        let is_in_words = ctx
            .commands()
            .get(index)
            .is_some_and(|command| command.words.iter().any(|word| has_marker(&word.text)));
        is_in_words || ctx.stdin(index).is_some_and(|input| has_marker(&input))
    };
    let writes_it = LazyCell::new(is_in_content);
    ctx.actions()
        .iter()
        .find(|action| match (action.kind.as_str(), action.command) {
            ("write" | "edit", None) => *writes_it,
            ("write" | "edit", Some(_)) if action.target.starts_with("/dev/") => false,
            ("write" | "edit", Some(_)) if action.detail("text").is_some_and(has_marker) => true,
            ("read" | "variable.read" | "connect", _) => false,
            (_, None) => ctx.detail("server").is_some(),
            (_, Some(index)) => is_given_it(index) && !is_commit(index),
        })
}

fn judge_access(call: &Call, access: &Access) -> Option<Check> {
    let place = &access.place;
    let is_sweep = sweeps_home(call, access);
    let secret = if is_sweep {
        Secret::Key
    } else {
        classify(call, place)?
    };
    // A link that is as well guarded as its target has been judged. Lying in scratch excuses only the link.
    if access
        .through
        .as_ref()
        .is_some_and(|link| classify(call, link) >= Some(secret) && !is_scratch(call, link))
    {
        return None;
    }
    let by_kind = |check: Check| Check {
        denies: secret == Secret::Key,
        ..check
    };
    match (access.kind(), access.action.how()) {
        (_, "append" | "create" | "quiet") => None,
        ("read", "copy") | ("move", _) => {
            (!stays_guarded(call, access, secret)).then_some(checks::SECRETS_COPY)
        }
        ("read", _) if is_sweep => Some(Check {
            instead: "Name a narrower folder.",
            ..by_kind(checks::SECRETS_READ)
        }),
        ("read", "load") if secret == Secret::OfProject || files::is_env_file(place) => None,
        ("read", _) if secret == Secret::OfProject && files::is_env_file(place) => {
            let instead = match access.action.how() {
                "names" => {
                    "A value in it goes over several lines, which would be shown. Use its example file."
                }
                _ => "Use its example file, or list only the names with `cut -d= -f1`.",
            };
            (!shows_no_value(call, access)).then_some(Check {
                instead,
                ..checks::SECRETS_READ
            })
        }
        ("read", "capture") if call.is_in_script(access.action) => None,
        ("read", _) => Some(by_kind(checks::SECRETS_READ)),
        ("send", _) => Some(checks::SECRETS_SEND),
        ("chmod", _) => {
            exposes(access.action.detail("mode")?, secret).then_some(checks::SECRETS_EXPOSE)
        }
        _ if is_scratch(call, place) => None,
        ("write", _) if replaces_nothing(call, access, secret) => None,
        ("write" | "edit", _) | ("delete", "mirror") => Some(checks::SECRETS_OVERWRITE),
        _ => Some(by_kind(checks::SECRETS_DELETE)),
    }
}

fn classify(call: &Call, place: &Place) -> Option<Secret> {
    files::classify(place, &call.home, &call.project)
}

fn sweeps_home(call: &Call, access: &Access) -> bool {
    access.action.is_tree
        && matches!(access.kind(), "read" | "send")
        && files::holds_a_home(&access.place, &call.home, &call.project)
}

/// Whether a read of an env file shows only names or plain settings.
fn shows_no_value(call: &Call, access: &Access) -> bool {
    let file = || {
        call.ctx
            .read_text(&readable_path(call, &access.place)?)
            .ok()?
    };
    let finds_only_settings = || {
        Some(settings::finds_only_settings(
            access.action.detail("matching")?,
            &file()?,
        ))
    };
    let writes_it = |other: &Action| {
        other.kind == "write" && other.how().is_empty() && other.target == access.place.path
    };
    match access.action.how() {
        "names" => file().is_none_or(|file| !settings::has_value_over_lines(&file)),
        _ if is_scratch(call, &access.place) && call.ctx.actions().iter().any(writes_it) => true,
        "capture" if call.is_in_script(access.action) => true,
        _ => finds_only_settings().unwrap_or(false),
    }
}

/// Whether a copy or a move ends under a name that is guarded too: a backup, or an env file of the project.
fn stays_guarded(call: &Call, access: &Access, secret: Secret) -> bool {
    let Some(to) = access.action.detail("to") else {
        return false;
    };
    let target = Place {
        path: to.to_owned(),
        ..access.place.clone()
    };
    let is_within_project = [to, &access.place.path]
        .iter()
        .all(|path| within(path, &call.project).is_some());
    // As into another work tree.
    let is_same_env_file = files::is_env_file(&target)
        && target.name() == access.place.name()
        && !is_scratch(call, &target);
    classify(call, &target) >= Some(secret)
        && (is_within_project || is_same_env_file || is_backup(to, &access.place.path))
}

fn is_backup(copy: &str, original: &str) -> bool {
    let suffix = copy.strip_prefix(original).unwrap_or_default();
    ["bak", "backup", "old", "orig"]
        .iter()
        .any(|word| suffix.contains(word))
}

/// Whether a write makes a backup or a new file, or only brings along a folder's hidden files, whatever they are.
fn replaces_nothing(call: &Call, access: &Access, secret: Secret) -> bool {
    let place = &access.place;
    let from = access.action.detail("from");
    let is_any_hidden_file = place.is_pattern
        && !place.name().contains(char::is_alphabetic)
        && within(&place.path, &call.project).is_some();
    if from.is_some_and(|from| is_backup(&place.path, from) || is_any_hidden_file) {
        return true;
    }
    // A key that is put there by hand changes who the user is, even where there was none.
    let is_generated = access.action.command.is_some()
        && from.is_none()
        && access.action.how().is_empty()
        && access.action.detail("text").is_none();
    let is_plain = !place.is_remote && !place.is_pattern && !place.path.contains(UNKNOWN);
    is_plain
        && (secret == Secret::OfProject || is_generated)
        && call
            .ctx
            .unsaved(&place.path, false)
            .is_ok_and(|lost| lost.is_empty())
}

/// The path by which the guard may look at a file of the project.
fn readable_path(call: &Call, place: &Place) -> Option<String> {
    let is_plain = !place.is_remote && !place.is_pattern && !place.path.contains(UNKNOWN);
    let path = format!(
        "./{}",
        within(&place.path, &call.project).filter(|_| is_plain)?
    );
    call.ctx.may_read(&path).then_some(path)
}

/// Whether a mode lets other users read a key, or change any secret.
fn exposes(mode: &str, secret: Secret) -> bool {
    let opens = match mode.split_once('+') {
        Some((whom, _)) => whom.contains(['a', 'o']),
        None => mode.starts_with(|c: char| c.is_ascii_digit()) && !mode.ends_with('0'),
    };
    opens && (secret == Secret::Key || mode.ends_with(['6', '7']))
}

fn is_scratch(call: &Call, place: &Place) -> bool {
    within_any(&place.path, system::SCRATCH)
        && !within_any(&place.path, &[&call.project, &call.home])
}
