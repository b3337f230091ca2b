//! Where agents keep their hooks, gathered from the adapters for the guard that protects those files.
//!
//! A relative path stands for any path that ends so, in a home directory or a project. A folder that a
//! variable has moved gives absolute paths too.

use std::path::{Path, PathBuf};

use super::{
    ALL,
    protocol::registration::{Enabling, Registration},
};
use crate::system::disk;

/// Folders that hold much besides an agent's settings.
const SHARED_FOLDERS: [&str; 4] = [".agents", ".agents/plugins", ".config", ".github"];

/// The files that register hooks, or can switch them off.
pub fn files() -> Vec<String> {
    let mut files: Vec<PathBuf> = registrations().flat_map(files_of).collect();
    for policy in ALL.into_iter().flat_map(|agent| agent.policies) {
        files.extend(
            policy
                .files
                .iter()
                .map(|file| PathBuf::from(file.trim_start_matches("~/"))),
        );
    }
    // A bare name, such as a project's `crush.json`, could be in any folder that a call empties.
    files.retain(|file| file.iter().count() > 1);
    as_sorted_text(files)
}

/// The folders that take those files with them when they are moved or deleted.
pub fn folders() -> Vec<String> {
    let borrowers = ALL.into_iter().filter_map(|agent| agent.borrowed.as_ref());
    let mut folders: Vec<PathBuf> = borrowers
        .filter_map(|borrowed| borrowed.folder)
        .map(PathBuf::from)
        .collect();
    for registration in registrations() {
        let own = own_folders(registration);
        let is_agents = |folder: &&Path| {
            if folder.is_absolute() {
                return own.iter().any(|own| folder.starts_with(own));
            }
            folder.file_name().is_some()
                && !SHARED_FOLDERS.iter().any(|shared| folder.ends_with(shared))
        };
        for file in files_of(registration) {
            folders.extend(
                file.ancestors()
                    .skip(1)
                    .filter(is_agents)
                    .map(Path::to_owned),
            );
        }
    }
    as_sorted_text(folders)
}

fn registrations() -> impl Iterator<Item = &'static Registration> {
    ALL.into_iter()
        .filter_map(|agent| agent.registration.as_ref())
}

fn own_folders(registration: &Registration) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = registration.folders.iter().map(PathBuf::from).collect();
    let is_moved = registration
        .moved_by
        .is_some_and(|(variable, _)| std::env::var_os(variable).is_some());
    if let Some(moved) = registration.folder().filter(|_| is_moved) {
        folders.push(disk::resolve(&moved));
        folders.push(moved);
    }
    folders
}

fn files_of(registration: &Registration) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut registered: Vec<PathBuf> = registration
        .project_file
        .iter()
        .map(PathBuf::from)
        .collect();
    for folder in own_folders(registration) {
        let in_home = registration.user_file.strip_prefix("~/");
        registered.push(in_home.map_or_else(|| folder.join(registration.user_file), PathBuf::from));
        let enabling = registration.enabling.as_ref().map(Enabling::file);
        for file in registration.trust_files.iter().chain(&enabling) {
            files.push(folder.join(file));
        }
        if let Some([plugin, manifest, hooks]) = registration.plugin {
            files.push(folder.join(plugin).join(manifest));
            files.push(folder.join(plugin).join(hooks));
        }
    }
    for file in registered {
        let switches = registration.off_switches.iter().map(|(switch, ..)| switch);
        let companions = registration.companions.iter().map(|(name, _)| name);
        for beside in switches.chain(companions).chain(registration.outranked_by) {
            files.push(disk::normalize(&file.with_file_name(beside)));
        }
        files.push(file);
    }
    files
}

fn as_sorted_text(paths: Vec<PathBuf>) -> Vec<String> {
    let mut texts: Vec<String> = paths
        .iter()
        .map(|path| path.to_string_lossy().replace('\\', "/"))
        .collect();
    texts.sort();
    texts.dedup();
    texts
}
