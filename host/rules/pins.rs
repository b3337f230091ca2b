//! The files that the user has trusted, each by the hash of what was shown.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    home::{self, Home},
    repository,
    system::disk::{
        Sync, {self},
    },
};

#[derive(Default, Serialize, Deserialize)]
pub struct Pins {
    /// Each file's latest pin.
    pub pins: BTreeMap<PathBuf, Pin>,
    /// Those that a project's files had before, which another branch may still have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier: BTreeMap<PathBuf, Vec<Pin>>,
    /// The `.wasm-hook` folders whose rules are trusted through edits that ask for no more.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub followed: BTreeSet<PathBuf>,
    /// The versions that are trusted only because their folder is followed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unreviewed: BTreeMap<PathBuf, BTreeSet<Pin>>,
}

/// The hashes of a file as the user reviewed it. Trust holds while they match.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pin {
    pub sha256: String,
    /// `None` for a file that has no manifest.
    pub manifest_sha256: Option<String>,
}

impl Pin {
    /// The pin of a project's `config.toml`.
    pub fn of_config(text: &str) -> Self {
        Self {
            sha256: crate::text::sha256(text),
            manifest_sha256: None,
        }
    }
}

impl Pins {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(disk::load_json(&home.pins())?.unwrap_or_default())
    }

    pub fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = disk::lock_briefly(&home.pins())?;
        let mut all = Self::load(home)?;
        let result = change(&mut all);
        disk::save_json(&home.pins(), &all, Sync::Wait)?;
        Ok(result)
    }

    pub fn latest(&self, path: &Path) -> Option<&Pin> {
        self.pins.get(&shared(path)).or_else(|| self.pins.get(path))
    }

    pub fn trusts(&self, path: &Path, actual: &Pin) -> bool {
        let shared = shared(path);
        let earlier = self.earlier.get(&shared).into_iter().flatten();
        earlier
            .chain(self.pins.get(&shared))
            .chain(self.pins.get(path))
            .any(|pin| pin == actual)
    }

    /// The latest version of a project's file that the user has seen.
    pub fn last_reviewed(&self, path: &Path) -> Option<&Pin> {
        let earlier = self.earlier.get(&shared(path)).into_iter().flatten();
        earlier
            .chain(self.latest(path))
            .rfind(|pin| !self.is_unreviewed(path, pin))
    }

    pub fn is_unreviewed(&self, path: &Path, pin: &Pin) -> bool {
        !self.unreviewed.is_empty()
            && self
                .unreviewed
                .get(&shared(path))
                .is_some_and(|pins| pins.contains(pin))
    }

    pub fn set_reviewed(&mut self, path: &Path, pin: &Pin, is_reviewed: bool) {
        let pins = self.unreviewed.entry(shared(path)).or_default();
        if is_reviewed {
            pins.remove(pin);
        } else {
            pins.insert(pin.clone());
        }
        self.unreviewed.retain(|_, pins| !pins.is_empty());
    }

    pub fn follows(&self, path: &Path) -> bool {
        self.followed
            .iter()
            .any(|folder| shared(path).starts_with(folder))
    }

    /// The pinned files of a folder.
    pub fn files_in(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let shared = shared(folder);
        let inside = self.pins.keys().filter(|path| {
            path.parent()
                .is_some_and(|parent| parent == folder || parent == shared)
        });
        inside
            .filter_map(|path| Some(folder.join(path.file_name()?)))
            .collect()
    }

    /// Pins a project's file, and keeps trusting its earlier versions.
    pub fn add_version(&mut self, path: &Path, pin: Pin) {
        let path = shared(path);
        if let Some(old) = self
            .pins
            .insert(path.clone(), pin.clone())
            .filter(|old| *old != pin)
        {
            let earlier = self.earlier.entry(path).or_default();
            earlier.retain(|known| *known != old && *known != pin);
            earlier.push(old);
        }
    }

    /// Ends the trust in all that lies at a path, and returns how many files that is.
    pub fn revoke(&mut self, place: &Path) -> usize {
        let shared = shared(place);
        let is_kept = |path: &Path| !path.starts_with(place) && !path.starts_with(&shared);
        let before = self.pins.len();
        self.pins.retain(|path, _| is_kept(path));
        self.earlier.retain(|path, _| is_kept(path));
        self.unreviewed.retain(|path, _| is_kept(path));
        // Following would trust it again.
        self.followed
            .retain(|folder| is_kept(folder) && !shared.starts_with(folder));
        before - self.pins.len()
    }
}

/// A project's file as the repository's main work tree has it, so that all its work trees share their trust.
pub fn shared(path: &Path) -> PathBuf {
    let is_in_project = path.iter().any(|part| part == home::FOLDER);
    let moved = || {
        let root = repository::root(path)?;
        Some(repository::main_work_tree(root)?.join(path.strip_prefix(root).ok()?))
    };
    is_in_project
        .then(moved)
        .flatten()
        .unwrap_or_else(|| path.to_owned())
}

/// The name under which a file is pinned. A link is its own file, since its manifest lies beside the link.
pub fn key(path: &Path) -> PathBuf {
    disk::resolve_folder_of(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}
