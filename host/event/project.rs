//! Finds a project's root.

use std::path::{Path, PathBuf};

use crate::{
    home,
    system::{disk, os::Stamp},
};

/// The nearest folder at or above `start` that has `.wasm-hook`, else the nearest work tree, else `start`.
///
/// The search passes through nested work trees, so that a submodule keeps its parent's rules.
pub fn root(start: &Path) -> PathBuf {
    folders_with(home::FOLDER, start)
        .next()
        .or_else(|| folders_with(".git", start).next())
        .unwrap_or(start)
        .to_owned()
}

/// Nearest first. It stops short of the home directory, whose `.wasm-hook` is the user's own, and of shared folders.
pub fn folders_with<'a>(name: &'a str, start: &'a Path) -> impl Iterator<Item = &'a Path> {
    let user = home::user_dir();
    let temporary = std::env::temp_dir();
    let user_by_link = user.clone();
    let inode = |folder: &Path| Stamp::of(folder).map(|stamp| stamp.inode);
    let is_user = move |folder: &Path| {
        user_by_link.as_deref().is_some_and(|user| {
            inode(user) == inode(folder) && disk::resolve(user) == disk::resolve(folder)
        })
    };
    start
        .ancestors()
        .take_while(move |folder| {
            Some(*folder) != user.as_deref() && *folder != temporary && folder.parent().is_some()
        })
        .filter(move |folder| folder.join(name).exists())
        .take_while(move |folder| !is_user(folder))
}
