//! Where a call's rules are to be looked for.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::builtin;
use crate::{event::project::folders_with, home, home::variables};

/// Everything besides files that decides which rules run.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// If there are any, no others are looked for.
    pub(super) named: Vec<PathBuf>,
    /// Run in either case.
    pub(super) added: Vec<PathBuf>,
    /// The project, if it has a `.wasm-hook` folder.
    pub(super) project: Option<PathBuf>,
    /// Such folders around the project. Their pinned rules and their profiles apply too, so that a nested folder cannot hide them.
    pub(super) outer: Vec<PathBuf>,
    /// Whether every manifest is honoured, for an author's trial.
    pub trusting: bool,
    /// Whether rules that are switched off are listed too.
    pub complete: bool,
    /// Whether configuration is left out, so that a rule's cases mean the same on every machine.
    pub unconfigured: bool,
}

impl Selection {
    /// A relative name is looked for in `base` first, then in the process's directory.
    pub fn new(named: &[PathBuf], project: Option<&Path>, base: Option<&Path>) -> Self {
        let locate = |path: &PathBuf| {
            let path = home::expand(path);
            if path.has_root()
                || path
                    .to_str()
                    .is_some_and(|name| name.starts_with(builtin::PREFIX))
            {
                return path;
            }
            let in_base = base
                .map(|base| base.join(&path))
                .filter(|path| path.exists());
            in_base
                .or_else(|| std::path::absolute(&path).ok())
                .unwrap_or(path)
        };
        let project = project.filter(|project| project.join(home::FOLDER).exists());
        let outer = project
            .and_then(Path::parent)
            .into_iter()
            .flat_map(|parent| folders_with(home::FOLDER, parent));
        Self {
            named: named.iter().map(locate).collect(),
            added: added_by_environment().iter().map(locate).collect(),
            project: project.map(Path::to_owned),
            outer: outer.map(Path::to_owned).collect(),
            ..Self::default()
        }
    }
}

fn added_by_environment() -> Vec<PathBuf> {
    let Some(list) = variables::RULES.text() else {
        return Vec::new();
    };
    // The colon in `builtin:NAME` is no separator.
    let list = list.replace(builtin::PREFIX, "\0");
    let paths = list
        .split(';')
        .flat_map(env::split_paths)
        .filter(|path| !path.as_os_str().is_empty());
    paths
        .map(|path| path.to_string_lossy().replace('\0', builtin::PREFIX).into())
        .collect()
}
