//! Tells whether any file that a rule set came from has changed since.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use crate::system::os::Stamp;

const SECOND_NS: i64 = 1_000_000_000;
/// The longest tick of a file system's clock, where it keeps fractions of a second and where it does not.
const FINE_TICK_NS: u64 = 20_000_000;
const COARSE_TICK_NS: u64 = 2_000_000_000;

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
        if stamp.is_some_and(changed_just_now) {
            self.mark_unreliable();
        }
        self.stamps.push((path.to_owned(), stamp));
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

fn changed_just_now(stamp: Stamp) -> bool {
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as i64;
    let tick = if stamp.changed_ns % SECOND_NS == 0 {
        COARSE_TICK_NS
    } else {
        FINE_TICK_NS
    };
    now.abs_diff(stamp.changed_ns) < tick
}
