//! Finds the paths that a pattern or a copy would reach.
//!
//! Shells differ in whether a pattern takes hidden names or minds case, so this errs towards more.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use wasm_hook_paths::output;

use super::disk;

/// How many entries are looked at for one pattern or copy.
const MAX_VISITED: usize = 200_000;

/// The paths that were found, and whether those are all.
pub struct Found {
    pub paths: Vec<PathBuf>,
    pub is_whole: bool,
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub fn expand(pattern: &str, deadline: Instant) -> Found {
    let parts: Vec<&str> = pattern.split_inclusive('/').collect();
    let literal = parts.iter().take_while(|part| !has_wildcard(part)).count();
    let start = (PathBuf::from(parts[..literal].concat()), literal);
    search(start, deadline, |(path, depth), pending| {
        let Some(part) = parts.get(depth).map(|part| part.trim_end_matches('/')) else {
            return path.symlink_metadata().is_ok().then_some(path);
        };
        if part == "**" {
            pending.push((path.clone(), depth + 1));
            let folders = subfolders(&path).into_iter();
            pending.extend(folders.map(|folder| (folder, depth)));
        } else if has_wildcard(part) {
            let lower = part.to_lowercase();
            for child in disk::children(&path) {
                let name = child.file_name().unwrap_or_default().to_string_lossy();
                let fits = name == part
                    || fast_glob::glob_match(part, &*name)
                    || fast_glob::glob_match(&lower, name.to_lowercase());
                if fits {
                    pending.push((child, depth + 1));
                }
            }
        } else {
            pending.push((path.join(part), depth + 1));
        }
        None
    })
}

/// What copying one folder's contents into another would replace.
pub fn overlap(source: &Path, target: &Path, deadline: Instant) -> Found {
    search(
        (source.to_owned(), target.to_owned()),
        deadline,
        |(source, target), pending| {
            if !(source.is_dir() && target.is_dir()) {
                return target.symlink_metadata().is_ok().then_some(target);
            }
            for child in disk::children(&source) {
                let arrival = target.join(child.file_name().unwrap_or_default());
                pending.push((child, arrival));
            }
            None
        },
    )
}

/// Visits `start` and all that a visit adds. Each visit may find a path.
fn search<T>(
    start: T,
    deadline: Instant,
    visit: impl Fn(T, &mut Vec<T>) -> Option<PathBuf>,
) -> Found {
    let mut paths = Vec::new();
    let mut pending = vec![start];
    for _ in 0..MAX_VISITED {
        if Instant::now() > deadline {
            break;
        }
        let Some(next) = pending.pop() else { break };
        paths.extend(visit(next, &mut pending));
    }
    Found {
        paths,
        is_whole: pending.is_empty(),
    }
}

/// Without links, git's own folder and output.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && name != ".git"
            && !output::is_rebuilt(&name.to_string_lossy())
        {
            folders.push(entry.path());
        }
    }
    folders
}
