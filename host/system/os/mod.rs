//! What differs between operating systems.
//!
//! `unix.rs` and `windows.rs` offer the same functions, and one of them is compiled in as this module. So a caller
//! takes a file's [`Stamp`] with `Stamp::of(path)`, and compares it with an earlier one, with no `cfg` of its own.

use std::{fs, path::Path, time::SystemTime};

use serde::{Deserialize, Serialize};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

const SECOND_NS: i64 = 1_000_000_000;
/// The longest tick of a file system's clock, where it keeps fractions of a second and where it does not.
pub const FINE_TICK_NS: u64 = 20_000_000;
pub const COARSE_TICK_NS: u64 = 2_000_000_000;

/// What the file system says of a file's identity and last change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified_ns: i64,
    /// Unlike the modification time, no program can set this back.
    pub changed_ns: i64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| stamp(&metadata))
    }

    /// Whether a second edit could still fall in the same tick of the file system's clock, and so not show.
    pub fn changed_just_now(&self) -> bool {
        let tick = if self.changed_ns % SECOND_NS == 0 {
            COARSE_TICK_NS
        } else {
            FINE_TICK_NS
        };
        nanoseconds(SystemTime::now()).abs_diff(self.changed_ns) < tick
    }
}

/// The room on a file system, in bytes.
pub struct Space {
    pub free: u64,
    pub total: u64,
}

/// A time as a [`Stamp`] gives it.
pub fn nanoseconds(time: SystemTime) -> i64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    since.unwrap_or_default().as_nanos() as i64
}
