//! Keeps folders that only ever grow within bounds.

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

use super::disk;

/// The files of a folder that are beyond `count` files or `bytes` in all, when the newest are kept first.
pub fn surplus(folder: &Path, count: usize, bytes: u64) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in disk::children(folder) {
        if let Ok(metadata) = fs::metadata(&path)
            && metadata.is_file()
        {
            files.push((path, metadata));
        }
    }
    files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));

    let mut total = 0;
    let mut surplus = Vec::new();
    for (index, (path, metadata)) in files.into_iter().enumerate() {
        total += metadata.len();
        if index >= count || total > bytes {
            surplus.push(path);
        }
    }
    surplus
}

/// Tidying is never worth failing for: what stays is tried again next time.
pub fn remove(files: &[PathBuf]) {
    for file in files {
        let _ = fs::remove_file(file);
    }
}

/// Keeps a folder to that many files. Over that, a quarter go, so that few calls have to look at each file's age.
pub fn keep_newest(folder: &Path, count: usize) {
    if fs::read_dir(folder).is_ok_and(|entries| entries.count() > count) {
        remove(&surplus(folder, count - count / 4, u64::MAX));
    }
}
