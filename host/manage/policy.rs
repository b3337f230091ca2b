//! Finds the settings, most of them an administrator's, that keep an agent from running the user's hooks.

use std::path::{Path, PathBuf};

use crate::{
    agents::{
        Agent,
        registration::{
            Policy, {self},
        },
    },
    home,
    system::disk,
};

/// A setting that has switched hooks off.
pub struct Block {
    pub file: PathBuf,
    /// Its name, with dots between the parts.
    pub setting: String,
    pub value: bool,
}

/// Every such setting that is in force for this agent.
pub fn blocks(agent: &Agent) -> Vec<Block> {
    let mut blocks = Vec::new();
    for policy in agent.policies {
        let files = files_of(policy);
        for (pointer, off) in policy.switches {
            let value_in = |file: &PathBuf| {
                registration::read_settings(file)
                    .pointer(pointer)?
                    .as_bool()
            };
            let last = files.iter().rev().find(|file| value_in(file).is_some());
            if let Some(file) = last.filter(|file| value_in(file) == Some(*off)) {
                blocks.push(Block {
                    file: file.clone(),
                    setting: pointer[1..].replace('/', "."),
                    value: *off,
                });
            }
        }
    }
    blocks
}

fn files_of(policy: &Policy) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for place in policy.files {
        let path = home::expand(Path::new(place));
        if path.is_dir() {
            files.extend(
                disk::children(&path)
                    .into_iter()
                    .filter(|file| is_drop_in(file)),
            );
        } else {
            files.push(path);
        }
    }
    files
}

fn is_drop_in(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.starts_with('.')
}
