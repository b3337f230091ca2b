//! `builtin:secrets`: keeps keys, `.env` files and cloud credentials from being read, sent or lost.

use wasm_hook_sdk::{Command, Ctx, MASK_MARKER, Verdict};

use crate::{
    access::{Access, Use},
    call::{Call, Level, object},
    excuses::{self, Excuses},
    pattern,
    place::{Place, UNKNOWN, within},
    table::{listed, matches},
};

/// A project's own secrets, by file name.
const PROJECT_FILES: &str = ".env .env.* .env-* .env_* *.env .dev.vars secrets.{yml,yaml,json,toml} credentials.json client_secret*.json \
                             *service{-,_,}account*.json *-adminsdk-*.json *.{key,pem,p8,p12,pfx,jks,keystore,ppk,kdbx} kubeconfig *.kubeconfig";
/// Those that are lines of `NAME=value`.
const ENV_FILES: &str = ".env* *.env .dev.vars";
/// Names that hold a template, or the public half.
const HARMLESS: &str = "*example* *sample* *template* *.tpl *.tmpl *.dist *default* *.schema *.pub *.{md,ts,js,mjs,cjs,py,rs,go} *public* *pubkey* \
                        *cert*.pem *chain*.pem ca.pem ca-*.pem *bundle*.pem *.crt.pem dhparam*.pem debug.keystore";
const FIXTURE_FOLDERS: &str = "fixtures __fixtures__ testdata node_modules";
/// Secrets that open more than one project, wherever they lie.
const KEY_FILES: &str = "id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk .netrc _netrc .pgpass .git-credentials .vault-token .pypirc ssh_host_*_key";
const KEY_PATHS: &str = "~/.npmrc ~/.my.cnf ~/.s3cfg ~/.boto ~/.docker/config.json ~/.cargo/credentials* ~/.gem/credentials ~/.config/gh/hosts.yml \
                         ~/.terraform.d/credentials* ~/.terraformrc ~/.config/rclone/rclone.conf ~/.claude/.credentials.json ~/.codex/auth.json \
                         ~/.gemini/oauth_creds.json ~/.config/doctl/config.yaml ~/.fly/config.yml /etc/shadow /etc/gshadow /etc/kubernetes/admin.conf \
                         /proc/*/environ";
/// Folders of such secrets, and the few files in them that are none.
const KEY_FOLDERS: &str = "~/.ssh ~/.aws ~/.gnupg ~/.kube ~/.azure ~/.oci ~/.config/gcloud ~/.password-store ~/.config/sops ~/library/keychains /etc/ssl/private";
const NOT_KEYS: &str = "**/*.pub ~/.ssh/{config,known_hosts*,authorized_keys,allowed_signers,config.d/*} ~/.aws/config ~/.kube/{cache,http-cache}{,/**} \
                        ~/.gnupg/*.conf ~/.config/gcloud/{configurations,logs}/** ~/.config/gcloud/active_config ~/.azure/config";
/// What a pattern is tried against, to see whether it is after secrets.
const SPECIMENS: &str =
    ".env .env.local .env.production .netrc .pgpass .git-credentials .ssh .aws id_rsa id_ed25519";
const PRINTERS: &[(&str, &str)] = &[
    ("gpg gpg2", "--export-secret-keys|--export-secret-subkeys"),
    ("security", "dump-keychain"),
    (
        "aws",
        "configure export-credentials; configure get aws_secret_access_key",
    ),
    ("kubectl", "config view --raw|--flatten"),
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Secret {
    OfProject,
    Key,
}

pub fn judge(ctx: &Ctx) -> Verdict {
    if ctx.event() != "PreToolUse" {
        return ctx
            .masked_output()
            .map(Verdict::replace_output)
            .unwrap_or_default();
    }
    let call = Call::new(ctx);
    let accesses = call.accesses(|_| true);
    let excuses = Excuses::new(&call);
    let printed = call
        .commands()
        .filter(|command| prints_secrets(command))
        .map(|command| {
            object(
                Level::Ask,
                "secrets.print",
                "This would put credentials into the conversation.",
                "Let the tool that needs them read them itself.",
                Some(command),
                None,
            )
        });
    (0..accesses.len())
        .filter_map(|at| judge_access(&call, &excuses, &accesses, at))
        .chain(printed)
        .chain(marker(ctx, &accesses))
        .collect()
}

fn prints_secrets(command: &Command) -> bool {
    let mut patterns = PRINTERS
        .iter()
        .filter(|(programs, _)| listed(programs, &command.program))
        .flat_map(|(_, patterns)| patterns.split(';'));
    patterns.any(|pattern| pattern::fits(pattern, command, command.args()))
        && !pattern::is_rehearsal(command)
}

/// A model that has seen a masked file would write the marker back over the secret.
fn marker(ctx: &Ctx, accesses: &[Access]) -> Option<Verdict> {
    let writes = accesses.iter().any(|access| {
        matches!(access.how, Use::Overwrite | Use::Append | Use::Edit)
            && !access.place.path.starts_with("/dev/")
    });
    let has_code = || {
        (0..ctx.commands().len()).any(|at| {
            ctx.inline_code(at)
                .iter()
                .any(|code| code.text.contains("write"))
        })
    };
    let mut texts = (0..ctx.files().len())
        .filter_map(|at| ctx.new_content(at))
        .chain(ctx.command());
    ((writes || has_code()) && texts.any(|text| text.contains(MASK_MARKER))).then(|| {
        let loss = "This would write the marker that stands in for a masked secret, and so destroy the real value.";
        object(Level::Deny, "secrets.marker", loss, "Edit only the lines around it.", None, None)
    })
}

fn classify(call: &Call, place: &Place) -> Option<Secret> {
    let portable = place.portable(&call.home);
    let (folder, name) = portable.rsplit_once('/').unwrap_or(("", &portable));
    let of_path = |path: &str, name: &str| {
        if path.starts_with(['~', '/'])
            && (KEY_FOLDERS
                .split_ascii_whitespace()
                .any(|folder| within(path, folder).is_some())
                || matches(KEY_PATHS, path))
        {
            return (!matches(NOT_KEYS, path)).then_some(Secret::Key);
        }
        let kind = if matches(KEY_FILES, name) {
            Secret::Key
        } else {
            matches(PROJECT_FILES, name).then_some(Secret::OfProject)?
        };
        (!matches(HARMLESS, name) && !path.split('/').any(|part| listed(FIXTURE_FOLDERS, part)))
            .then_some(kind)
    };
    // A bare `*` is after everything, and in a shell it passes over hidden files.
    let is_pointed =
        place.glob && !name.starts_with('*') || name.contains("env") && name.contains('*');
    let mut specimens = SPECIMENS
        .split(' ')
        .filter(|specimen| is_pointed && fast_glob::glob_match(name, specimen));
    of_path(&portable, name).or_else(|| {
        specimens.find_map(|specimen| of_path(&format!("{folder}/{specimen}"), specimen))
    })
}

/// Whether this takes in a whole home directory, and so the keys in it.
fn sweeps_home(call: &Call, access: &Access) -> bool {
    let place = &access.place;
    let holds_own =
        || !place.remote && call.home.len() > 1 && within(&call.home, &place.path).is_some();
    // In a container, a project may well lie at `/home/app`.
    let is_another = || place.portable(&call.home) == "~" && place.path != call.project;
    matches!(access.how, Use::ReadTree | Use::Copy | Use::Send) && (holds_own() || is_another())
}

fn judge_access(call: &Call, excuses: &Excuses, all: &[Access], at: usize) -> Option<Verdict> {
    let (access, path) = (&all[at], &all[at].place.path);
    let is_sweep = sweeps_home(call, access);
    let secret = if is_sweep {
        Secret::Key
    } else {
        classify(call, &access.place)?
    };
    // A link that is as well guarded as its target has been judged, with all that excuses it.
    // Lying in scratch excuses only the link.
    if access
        .through
        .as_ref()
        .is_some_and(|link| classify(call, link) >= Some(secret) && !is_scratch(call, link))
    {
        return None;
    }
    let is_env_file = secret == Secret::OfProject
        && matches(ENV_FILES, &access.place.name().to_ascii_lowercase());
    let level = if secret == Secret::Key {
        Level::Deny
    } else {
        Level::Ask
    };
    // The same command's other end, for a copy or a move.
    let other_end = |how| {
        all[at.saturating_sub(8)..all.len().min(at + 8)]
            .iter()
            .find(|other| {
                other.how == how
                    && other
                        .command
                        .zip(access.command)
                        .is_some_and(|(a, b)| std::ptr::eq(a, b))
            })
    };
    let (level, check, loss, instead) = match access.how {
        Use::Append => return None,
        Use::Read
            if is_env_file
                && access.command.is_some_and(|command| {
                    excuses::lists_names(command) || excuses.is_loaded(command)
                }) =>
        {
            return None;
        }
        Use::Read | Use::ReadTree => (
            level,
            "secrets.read",
            format!("This would put the secrets in `{path}` into the conversation."),
            match () {
                _ if is_sweep => "Name a narrower folder.",
                _ if is_env_file => {
                    "Use its example file, or list only the names with `cut -d= -f1`."
                }
                _ => "Let the tool that needs them read them itself.",
            },
        ),
        Use::Send => (
            Level::Deny,
            "secrets.send",
            format!("This would send the secrets in `{path}` off this machine."),
            "Leave that to the user.",
        ),
        // A backup under a name that is guarded too gives nothing away.
        Use::Copy | Use::Move
            if other_end(Use::Overwrite).is_some_and(|target| is_backup(call, target, access)) =>
        {
            return None;
        }
        Use::Copy | Use::Move => (
            Level::Ask,
            "secrets.copy",
            format!("This would put the secrets in `{path}` where they are not guarded."),
            "Refer to the file where it is.",
        ),
        Use::Overwrite
            if other_end(Use::Copy)
                .or(other_end(Use::Move))
                .is_some_and(|source| {
                    is_backup(call, access, source) || excuses.is_tested_for(&access.place)
                }) =>
        {
            return None;
        }
        Use::Overwrite if is_absent(call, &access.place) => return None,
        Use::Overwrite | Use::Edit | Use::Mirror => (
            Level::Ask,
            "secrets.overwrite",
            format!("This would overwrite the secrets in `{path}`, which git cannot restore."),
            "Append with `>>`, or copy with `cp -n`.",
        ),
        Use::Delete | Use::DeleteTree if is_scratch(call, &access.place) => return None,
        Use::Delete | Use::DeleteTree => (
            level,
            "secrets.delete",
            format!("This would delete the secrets in `{path}`, which git cannot restore."),
            "Leave that to the user.",
        ),
        Use::Permit | Use::PermitTree => {
            let mode = &access
                .command
                .filter(|command| command.program == "chmod")?
                .args()
                .iter()
                .find(|word| !word.is_option())?
                .text;
            let opens = if mode.starts_with(|c: char| c.is_ascii_digit()) {
                !mode.ends_with('0')
            } else {
                mode.split_once('+')?.0.contains(['a', 'o'])
            };
            (opens && (secret == Secret::Key || mode.ends_with(['6', '7']))).then_some(())?;
            (
                Level::Ask,
                "secrets.expose",
                format!("This would let other users read `{path}`."),
                "Use `chmod 600`, or `chmod 700` for a folder.",
            )
        }
    };
    Some(object(
        level,
        check,
        &loss,
        instead,
        access.command,
        Some(access.written()),
    ))
}

fn is_backup(call: &Call, target: &Access, source: &Access) -> bool {
    let suffix = target
        .place
        .path
        .strip_prefix(&source.place.path)
        .unwrap_or_default();
    ["bak", "backup", "old", "orig"]
        .iter()
        .any(|word| suffix.contains(word))
        && classify(call, &target.place).is_some()
}

fn is_scratch(call: &Call, place: &Place) -> bool {
    within(&place.path, "/tmp").is_some()
        && within(&place.path, &call.project).is_none()
        && within(&place.path, &call.home).is_none()
}

fn is_absent(call: &Call, place: &Place) -> bool {
    let ctx = call.ctx;
    let is_plain = !place.remote && !place.glob && !place.path.contains(UNKNOWN);
    let inner = within(&place.path, &call.project)
        .filter(|_| is_plain)
        .map(|inner| format!("./{inner}"));
    inner.is_some_and(|inner| ctx.may_read(&inner) && ctx.exists(".") && !ctx.exists(&inner))
}
