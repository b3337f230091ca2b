//! Paths as actions give them: absolute, with `/` between folders, and on Windows with a drive in upper case.

use crate::word::UNKNOWN;

/// Stands for a working directory that cannot be known.
pub const UNKNOWN_DIR: &str = "⟨dir⟩";
/// No system has longer paths, and a line of many `cd`s must not grow one without end.
const MAX_LENGTH: usize = 4096;

/// Whether a path starts with a drive, as `C:\Users` does.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// `path` as seen from `dir`, with its `..` and any last slash still in it.
pub fn join(dir: Option<&str>, path: &str) -> String {
    let drive = dir.filter(|dir| has_drive(dir)).map(|dir| &dir[..2]);
    let slashed = path.replace('\\', "/");
    // `\\?\C:\x` is `C:\x`.
    let slashed = slashed.strip_prefix("//?/").unwrap_or(&slashed);
    if let Some(native) = from_git_bash(slashed, drive.is_some() && path.starts_with('/')) {
        return native;
    }
    if let Some(drive) = drive.filter(|_| path.starts_with('\\') && !path.starts_with(r"\\")) {
        return format!("{drive}{slashed}");
    }
    let is_home = slashed == "~" || slashed.starts_with("~/");
    let is_elsewhere = is_home && dir.is_none_or(|dir| dir.starts_with('~'));
    if slashed.starts_with(['/', UNKNOWN]) || has_drive(slashed) || is_elsewhere {
        return slashed.to_owned();
    }
    format!("{}/{slashed}", dir.unwrap_or(UNKNOWN_DIR))
}

/// Git Bash spells `C:\Users` as `/c/Users`, and Cygwin as `/cygdrive/c/Users`.
fn from_git_bash(path: &str, is_windows: bool) -> Option<String> {
    let path = path
        .strip_prefix("/cygdrive")
        .unwrap_or(path)
        .strip_prefix('/')?;
    let (letter, rest) = path.split_once('/').unwrap_or((path, ""));
    let top = rest.split('/').next().unwrap_or_default();
    let looks_like_windows =
        top.eq_ignore_ascii_case("users") || top.eq_ignore_ascii_case("windows");
    let is_drive = matches!(letter.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    (is_drive && (is_windows || looks_like_windows)).then(|| format!("{letter}:/{rest}"))
}

/// An absolute path without `.`, `..` or a last slash.
pub fn normalize(path: &str) -> String {
    let path = path.replace('\\', "/");
    let (root, rest) = match path.split_once('/').unwrap_or((&path, "")) {
        (drive, rest) if has_drive(drive) => (drive.to_ascii_uppercase(), rest),
        (root, rest) => (root.to_owned(), rest),
    };
    let mut parts = vec![root.as_str()];
    for part in rest.split('/') {
        match (part, parts.as_slice()) {
            ("" | ".", _) => {}
            ("..", ["~"]) => parts = vec!["", "home"],
            ("..", [only]) if only.contains(UNKNOWN) => parts = vec!["⟨parent⟩"],
            ("..", [_]) => {}
            ("..", _) => parts.truncate(parts.len() - 1),
            _ => parts.push(part),
        }
    }
    match parts.as_slice() {
        [root] if root.is_empty() || has_drive(root) => format!("{root}/"),
        _ => parts.join("/"),
    }
}

/// `path` as seen from `dir`; `None` if its start cannot be known.
pub fn resolve(dir: Option<&str>, path: &str) -> Option<String> {
    let whole = join(dir, path);
    // An unknown part may stand for several folders, so there is no telling where `..` leads from it.
    let climbs_from_unknown = whole
        .split_once(UNKNOWN)
        .is_some_and(|(_, after)| after.split('/').any(|part| part == ".."));
    if whole.starts_with(UNKNOWN) || climbs_from_unknown {
        return None;
    }
    Some(normalize(&whole)).filter(|path| path.len() <= MAX_LENGTH)
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// The last part of a path.
pub fn name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\'])
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
}

/// The folder that holds a normalised path.
pub fn parent(path: &str) -> String {
    normalize(&format!("{path}/.."))
}

/// The host in a URL, or in an address such as `me@example.com`.
pub fn host(address: &str) -> String {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = after_scheme
        .split(['/', '?', '#', '\\'])
        .next()
        .unwrap_or_default();
    let with_port = authority.rsplit('@').next().unwrap_or_default();
    match with_port.strip_prefix('[') {
        Some(bracketed) => bracketed
            .split(']')
            .next()
            .unwrap_or_default()
            .to_lowercase(),
        None => with_port
            .split(':')
            .next()
            .unwrap_or_default()
            .to_lowercase(),
    }
}
