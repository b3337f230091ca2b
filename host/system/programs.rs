//! Finds programs on `PATH`, but never one that a project supplies.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::system::{disk, os};

/// The folders of `PATH`, less those through which `project` could supply a program.
pub fn search_path(project: Option<&Path>) -> Vec<PathBuf> {
    let holds_home = |project: &PathBuf| {
        env::home_dir().is_some_and(|home| disk::resolve(&home).starts_with(project))
    };
    let project = project
        .map(disk::resolve)
        .filter(|project| !holds_home(project));
    let inside = |folder: &Path| {
        project
            .as_ref()
            .is_some_and(|project| disk::resolve(folder).starts_with(project))
    };
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute() && !inside(folder))
        .collect()
}

pub fn find(name: &str, project: Option<&Path>) -> Option<PathBuf> {
    search_path(project)
        .iter()
        .flat_map(|folder| {
            os::PROGRAM_SUFFIXES
                .iter()
                .map(move |suffix| folder.join(format!("{name}{suffix}")))
        })
        .find(|path| os::is_executable(path))
}
