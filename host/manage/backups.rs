//! Copies of the files that wasm-hook changes or removes, in `backups/`.
//!
//! The same contents are kept once. Of a settings file, the first copy and the latest few are kept. A copy of a rule
//! is never dropped, since no other may exist.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::{
    home::Home,
    system::{
        disk::{self, Sync},
        tidy,
    },
    text,
};

/// How many copies of one settings file are kept, besides the first.
const KEPT_SETTINGS: usize = 10;

/// Keeps a copy of a file that is about to be changed or removed, and returns where.
pub fn back_up(home: &Home, path: &Path, contents: &[u8]) -> Result<PathBuf> {
    let earlier = copies_of(home, path);
    let is_same = |copy: &PathBuf| fs::read(copy).is_ok_and(|old| old == contents);
    if let Some(first) = earlier.first().filter(|first| is_same(first)) {
        return Ok(first.clone());
    }
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%3f");
    let copy = home.backups().join(format!("{time}{}", name_ending(path)));
    disk::replace(&copy, contents, Sync::Wait)?;
    let repeats: Vec<PathBuf> = earlier
        .into_iter()
        .filter(|old| *old != copy && is_same(old))
        .collect();
    tidy::remove(&repeats);
    Ok(copy)
}

/// The same for an agent's settings, of which the copies between the first and the latest are dropped.
pub fn back_up_settings(home: &Home, path: &Path, contents: &[u8]) -> Result<PathBuf> {
    let copy = back_up(home, path, contents)?;
    let mut later: Vec<PathBuf> = copies_of(home, path).into_iter().skip(1).collect();
    later.truncate(later.len().saturating_sub(KEPT_SETTINGS));
    // If the clock was set back, the new copy looks old.
    later.retain(|old| *old != copy);
    tidy::remove(&later);
    Ok(copy)
}

/// Oldest first.
fn copies_of(home: &Home, path: &Path) -> Vec<PathBuf> {
    let ending = name_ending(path);
    let mut copies = disk::children(&home.backups());
    copies.retain(|copy| copy.to_string_lossy().ends_with(&ending));
    copies
}

/// The hash tells apart the `.claude/settings.json` of the user and of each project.
fn name_ending(path: &Path) -> String {
    let hash = text::short_hash(path.as_os_str().as_encoded_bytes());
    let folder = path
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!(
        "-{}-{}-{}",
        &hash[..8],
        folder.trim_start_matches('.'),
        name.trim_start_matches('.')
    )
}
