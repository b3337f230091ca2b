//! Where symbolic links lead.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use super::Refusal;
use crate::disk;

const MAX_PATH: usize = 32 << 10;
const MAX_FOLDERS: usize = 1000;

/// Remembers folders for the length of one call, so that each further path in one costs a single look at the disk.
#[derive(Default)]
pub struct Links(Mutex<BTreeMap<OsString, PathBuf>>);

pub fn require(is_granted: bool) -> Result<(), Refusal> {
    let refusal = || Refusal { line: Some("links = true".to_owned()), ..Refusal::always("follow symbolic links") };
    is_granted.then_some(()).ok_or_else(refusal)
}

impl Links {
    pub fn resolve(&self, path: &Path) -> PathBuf {
        if path.as_os_str().len() > MAX_PATH {
            return path.to_owned();
        }
        let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| !path.is_symlink()) else {
            return disk::resolve(path);
        };
        let mut folders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if folders.len() == MAX_FOLDERS {
            folders.clear();
        }
        folders.entry(folder.into()).or_insert_with(|| disk::resolve(folder)).join(name)
    }
}
