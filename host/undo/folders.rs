//! Tells from a first look whether a folder with a name for output is worth saving.

use std::{fs::DirEntry, path::Path};

use wasm_hook_paths::output;

/// A folder such as `node_modules` is saved only if it is this small, as half of one is of no use.
const MAX_SMALL: usize = 200;

pub fn is_small(folder: &Path) -> bool {
    first_entries(folder).len() <= MAX_SMALL
}

/// Whether it is a folder such as `out` that is small, or that holds data and not a build.
pub fn is_kept_by_someone(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    if !output::is_often_kept(&name.to_string_lossy()) {
        return false;
    }
    let mut entries = first_entries(folder);
    if entries.len() <= MAX_SMALL {
        return true;
    }
    entries.retain(|entry| !is_folder(entry));
    let is_result = |entry: &&DirEntry| output::is_result(&entry.file_name().to_string_lossy());
    2 * entries.iter().filter(is_result).count() > entries.len()
}

/// One more than a small folder has, if there are that many. Going down first finds files among many folders.
fn first_entries(folder: &Path) -> Vec<DirEntry> {
    let mut entries = Vec::new();
    let mut open = Vec::from_iter(folder.read_dir());
    while let Some(deepest) = open.last_mut()
        && entries.len() <= MAX_SMALL
    {
        let Some(Ok(entry)) = deepest.next() else {
            open.pop();
            continue;
        };
        if is_folder(&entry) {
            open.extend(entry.path().read_dir());
        }
        entries.push(entry);
    }
    entries
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}
