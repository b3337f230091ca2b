//! What differs between operating systems.
//!
//! `unix.rs` and `windows.rs` offer the same functions, and one of them is compiled in as this module. So a caller
//! takes a file's [`Stamp`] with `Stamp::of(path)`, and compares it with an earlier one, with no `cfg` of its own.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// What the file system says of a file's identity and last change.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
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
}
