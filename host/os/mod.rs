//! What differs between operating systems.

use std::{
    env,
    path::{Path, PathBuf},
};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// The folders of `PATH`, less those through which `project` could supply a program.
pub fn search_path(project: Option<&Path>) -> Vec<PathBuf> {
    let holds_home =
        |project: &PathBuf| env::home_dir().is_some_and(|home| crate::disk::resolve(&home).starts_with(project));
    let project = project.map(crate::disk::resolve).filter(|project| !holds_home(project));
    let inside =
        |folder: &Path| project.as_ref().is_some_and(|project| crate::disk::resolve(folder).starts_with(project));
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute() && !inside(folder))
        .collect()
}

pub fn find_program(name: &str, project: Option<&Path>) -> Option<PathBuf> {
    search_path(project)
        .iter()
        .flat_map(|folder| PROGRAM_SUFFIXES.iter().map(move |suffix| folder.join(format!("{name}{suffix}"))))
        .find(|path| is_executable(path))
}
