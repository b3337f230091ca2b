//! The files that the user has trusted, each by the hash of what was shown.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    home::Home,
    system::disk::{
        Sync, {self},
    },
};

#[derive(Default, Serialize, Deserialize)]
pub struct Pins {
    pub pins: BTreeMap<PathBuf, Pin>,
}

/// The hashes of a file as the user reviewed it. Trust holds while they match.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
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

    pub fn change<T>(
        home: &Home,
        change: impl FnOnce(&mut BTreeMap<PathBuf, Pin>) -> T,
    ) -> Result<T> {
        let _lock = disk::lock_briefly(&home.pins())?;
        let mut all = Self::load(home)?;
        let result = change(&mut all.pins);
        disk::save_json(&home.pins(), &all, Sync::Wait)?;
        Ok(result)
    }
}

/// The name under which a file is pinned. A link is its own file, since its manifest lies beside the link.
pub fn key(path: &Path) -> PathBuf {
    let path = disk::normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    path.parent().zip(path.file_name()).map_or_else(
        || path.clone(),
        |(folder, name)| disk::resolve(folder).join(name),
    )
}
