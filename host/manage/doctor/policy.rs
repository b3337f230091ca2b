//! Finds the settings, most of them an administrator's, that keep an agent from running the user's hooks.

use std::path::{Path, PathBuf};

use super::Finding;
use crate::{
    agents::{
        Agent,
        registration::{self, Policy},
    },
    home,
    system::disk,
};

/// Every such setting that is in force for this agent. Of a policy's files, the last that has a setting decides.
pub fn findings(agent: &Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    for policy in agent.policies {
        let files = files_of(policy);
        for (pointer, off) in policy.switches {
            let last = files
                .iter()
                .rev()
                .find_map(|file| Some((file, switch_in(file, pointer)?)));
            if let Some((file, value)) = last
                && value == *off
            {
                findings.push(Finding::DisabledByPolicy {
                    file: file.clone(),
                    setting: setting_name(pointer),
                    value,
                });
            }
        }
    }
    findings
}

/// The boolean at a JSON pointer in a settings file.
pub fn switch_in(file: &Path, pointer: &str) -> Option<bool> {
    let settings = registration::read_settings(file);
    settings.pointer(pointer)?.as_bool()
}

/// A JSON pointer as people write it, with dots between the parts.
pub fn setting_name(pointer: &str) -> String {
    pointer[1..].replace('/', ".")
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
