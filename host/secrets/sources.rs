//! Where known values come from: the project's env files, the environment, and the user's files of logins.

use std::{
    collections::{BTreeSet, VecDeque},
    env,
    ffi::OsString,
    fs,
    io::Read,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use wasm_hook_paths::{
    matches, output,
    secrets::{CREDENTIAL_FILES, ENV_FILES, FIXTURE_FOLDERS, HARMLESS, SETTINGS_FILES},
};

use super::{
    Masker, env_file,
    known::{self, Known},
    labels::{self, Eagerness},
};
use crate::{
    home::{self, Home},
    system::{
        disk::{self, Sync},
        os,
    },
    text::{self, units::Size},
};

const MAX_FILE: Size = Size::mib(16);
/// Claude Code's state, which holds its MCP servers' keys. It is too large to read for every call.
const READ_IF_NAMED: &str = ".claude.json";
/// How far env files are looked for below a project's root.
const MAX_DEPTH: usize = 4;
const MAX_VISITED: usize = 5000;
const MAX_FILES: usize = 200;
/// How long the list of those is kept.
const LIST_LIFETIME: Duration = Duration::from_secs(60);

/// The secrets that a call in `cwd` could come by. `more` are the files that it names.
pub fn read(project: &Path, cwd: &Path, more: &[PathBuf]) -> Masker {
    let user = home::user_dir();
    let is_narrow =
        project.parent().is_some() && user.as_ref().is_none_or(|user| !user.starts_with(project));
    let mut env_files: BTreeSet<PathBuf> = more
        .iter()
        .filter(|path| is_env_file(path))
        .cloned()
        .collect();
    if is_narrow {
        env_files.extend(further_down(project));
    }
    let folders = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(project) && *folder != project);
    let top = names_in(project);
    env_files.extend(
        top.iter()
            .map(|name| project.join(name))
            .filter(|path| is_env_file(path)),
    );
    for folder in folders {
        env_files.extend(
            names_in(folder)
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| is_env_file(path)),
        );
    }

    let mut known = Vec::new();
    for file in env_files.iter().take(MAX_FILES) {
        known.extend(known::among(&env_file::parse(&text_of(file)), Some(file)));
    }
    let variables: Vec<_> = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let variables: Vec<_> = variables
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect();
    known.extend(known::among(&variables, None));

    let is_there = |file: &&&str| {
        top.iter()
            .any(|name| Some(name.as_os_str()) == Path::new(file).iter().next())
    };
    let mut others: Vec<PathBuf> = SETTINGS_FILES
        .iter()
        .filter(is_there)
        .map(|file| project.join(file))
        .collect();
    if let Some(user) = user {
        if more.iter().any(|path| path.ends_with(READ_IF_NAMED)) {
            others.push(user.join(READ_IF_NAMED));
        }
        others.extend(
            CREDENTIAL_FILES
                .iter()
                .chain(SETTINGS_FILES)
                .map(|file| user.join(file)),
        );
    }
    for file in others {
        known.extend(in_logins(&file));
    }
    Masker::new(known)
}

/// Nothing, if it cannot be read: masking goes on by formats and labels.
fn text_of(file: &Path) -> String {
    let bytes = disk::read(file, MAX_FILE)
        .ok()
        .flatten()
        .unwrap_or_default();
    text::decode_lossy(&bytes).into_owned()
}

fn names_in(folder: &Path) -> Vec<OsString> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .take(MAX_VISITED)
        .map(|entry| entry.file_name())
        .collect()
}

fn is_env_file(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase();
    (name.contains("env") || name.ends_with("vars"))
        && matches(ENV_FILES, &name)
        && !matches(HARMLESS, &name)
}

/// The secrets in a file of any format, by their labels.
fn in_logins(file: &Path) -> Vec<Known> {
    let text = text_of(file);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let text = if name == ".netrc" {
        text.replace("password ", "password=")
    } else {
        text
    };
    let pairs: Vec<(&str, &str)> = if name == ".pgpass" {
        text.lines()
            .filter_map(|line| Some(("password", line.splitn(5, ':').nth(4)?)))
            .collect()
    } else if name.ends_with("token") {
        vec![("token", text.trim())]
    } else if is_env_file(file) {
        env_file::parse(&text)
    } else {
        let found = labels::find(&text, Eagerness::Wary)
            .into_iter()
            .chain(Masker::find_issued(&text));
        let labelled = found.map(|found| {
            let label = match found.name {
                std::borrow::Cow::Borrowed(label) if !label.contains(' ') => label,
                _ => "token",
            };
            (label, &text[found.range])
        });
        // In an agent's settings, `Bash(gh auth:*)` is no login.
        labelled
            .filter(|(_, value)| !value.contains([' ', '*', '(']))
            .collect()
    };
    let mut known = known::among(&pairs, Some(file));
    known.retain(|secret| secret.is_distinctive);
    known
}

/// The env files in a project's folders. Looking takes longer than a call should, so their paths are kept for a while.
fn further_down(project: &Path) -> Vec<PathBuf> {
    let name = text::short_hash(project.as_os_str().as_encoded_bytes());
    let Ok(list) = Home::find().map(|home| home.cache().join("env-files").join(name)) else {
        return search(project);
    };
    let read = || -> Option<Vec<OsString>> {
        let mut bytes = Vec::new();
        fs::File::open(&list)
            .ok()?
            .take(MAX_FILE.0)
            .read_to_end(&mut bytes)
            .ok()?;
        let (made_ns, paths): (i64, _) = postcard::from_bytes(&bytes).ok()?;
        let age_ns = os::nanoseconds(SystemTime::now()).abs_diff(made_ns);
        (Duration::from_nanos(age_ns) < LIST_LIFETIME).then_some(paths)
    };
    if let Some(paths) = read() {
        return paths.into_iter().map(PathBuf::from).collect();
    }
    let paths = search(project);
    let names: Vec<_> = paths.iter().map(|path| path.as_os_str()).collect();
    if let Ok(bytes) = postcard::to_vec(&(os::nanoseconds(SystemTime::now()), names)) {
        // Without it, the next call looks again.
        let _ = disk::replace(&list, &bytes, Sync::Skip);
    }
    paths
}

fn search(project: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = VecDeque::from([(project.to_owned(), 0)]);
    let mut visited = 0;
    while let Some((folder, depth)) = folders.pop_front() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            visited += 1;
            if visited > MAX_VISITED || found.len() == MAX_FILES {
                return found;
            }
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.extend(Some(entry.path()).filter(|path| depth > 0 && is_env_file(path)));
            } else if depth < MAX_DEPTH
                && name != ".git"
                && !output::may_be_rebuilt(&name)
                && !FIXTURE_FOLDERS.contains(&name.as_str())
            {
                folders.push_back((entry.path(), depth + 1));
            }
        }
    }
    found
}
