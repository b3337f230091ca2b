//! Finds a project's root.

use std::path::{Path, PathBuf};

use crate::home;

/// The nearest folder at or above `start` that has `.wasm-hook`, else the nearest work tree, else `start`.
///
/// The search passes through nested work trees, so that a submodule keeps its parent's rules. It
/// stops short of the home directory, whose `.wasm-hook` is the user's own, and of shared folders.
pub fn root(start: &Path) -> PathBuf {
    let (user, temporary) = (home::user_dir(), std::env::temp_dir());
    let is_boundary =
        |folder: &Path| Some(folder) == user.as_deref() || folder == temporary || folder.parent().is_none();
    let nearest_with = |name: &str| {
        start.ancestors().take_while(|folder| !is_boundary(folder)).find(|folder| folder.join(name).exists())
    };
    nearest_with(home::FOLDER).or_else(|| nearest_with(".git")).unwrap_or(start).to_owned()
}
