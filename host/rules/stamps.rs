//! Tells whether any file that a rule set came from has changed since.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::system::os::Stamp;

/// Every path that was looked at, and how it stood just before.
#[derive(Default, Serialize, Deserialize)]
pub struct FileStamps {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    is_unreliable: bool,
}

impl FileStamps {
    /// Notes a path that is about to be read, whether or not it exists.
    pub fn record(&mut self, path: &Path) {
        let stamp = Stamp::of(path);
        // A second edit within one tick of the file system's clock would leave the stamp as it is.
        if stamp.is_some_and(|stamp| stamp.changed_just_now()) {
            self.mark_unreliable();
        }
        self.stamps.push((path.to_owned(), stamp));
    }

    /// Keeps only the first note of each path, so that a call looks at it once.
    pub fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        self.stamps.retain(|(path, _)| seen.insert(path.clone()));
    }

    /// Says that the result could differ next time even if no stamp does, as after a failure to read.
    pub fn mark_unreliable(&mut self) {
        self.is_unreliable = true;
    }

    pub fn is_reliable(&self) -> bool {
        !self.is_unreliable
    }

    /// Whether every path still stands as it did.
    pub fn are_current(&self) -> bool {
        self.is_reliable()
            && self
                .stamps
                .iter()
                .all(|(path, stamp)| Stamp::of(path) == *stamp)
    }
}
