//! Keeps folders that only ever grow within bounds.

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

use crate::disk;

/// The files of a folder that are beyond `count` files or `bytes` in all, newest kept first.
pub fn surplus(folder: &Path, count: usize, bytes: u64) -> Vec<PathBuf> {
    let described =
        |path: PathBuf| fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|metadata| (metadata, path));
    let mut files: Vec<_> = disk::children(folder).into_iter().filter_map(described).collect();
    files.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
    let mut total = 0;
    let is_surplus = |(index, (metadata, _)): &(usize, (fs::Metadata, PathBuf))| {
        total += metadata.len();
        *index >= count || total > bytes
    };
    files.into_iter().enumerate().filter(is_surplus).map(|(_, (_, path))| path).collect()
}

/// Tidying is never worth failing for: what stays is tried again next time.
pub fn remove(files: &[PathBuf]) {
    files.iter().for_each(|file| drop(fs::remove_file(file)));
}

pub fn keep_newest(folder: &Path, count: usize) {
    remove(&surplus(folder, count, u64::MAX));
}
