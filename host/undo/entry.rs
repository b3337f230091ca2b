//! What was at a path. These types are part of the store's format.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, Metadata},
    io,
    path::Path,
};

use serde::{Deserialize, Serialize};

use crate::system::{
    disk,
    os::{self, Stamp},
};

/// The SHA-256 of an object's bytes.
pub type Digest = [u8; 32];

/// Entries by absolute path. No folder on such a path was a symbolic link.
pub type Listing = BTreeMap<OsString, Entry>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Absent,
    Folder {
        mode: u32,
    },
    Link {
        target: OsString,
    },
    File(File),
    /// A file or folder of which only the mode was at stake.
    Mode(u32),
    /// Something that was not looked into, such as `node_modules` or a socket.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub mode: u32,
    /// All zero for a file that is only known from a commit.
    pub stamp: Stamp,
    pub born_ns: i64,
    /// Whether any later edit is sure to change the stamp.
    pub is_settled: bool,
    pub content: Content,
}

/// Where a file's bytes can be found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Object(Digest),
    /// In a repository's folder of objects.
    Blob {
        objects: OsString,
        id: String,
    },
    /// Behind the checkpoint's hard link with this number.
    Linked(u32),
    Unsaved(Shortfall),
}

/// Why something was not saved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shortfall {
    NotTried,
    TooLarge,
    TooMany,
    OutOfTime,
    NoRoom,
    Unreadable,
    Unwritable,
    SwitchedOff,
}

impl Shortfall {
    /// For an error in writing to the store.
    pub fn of_writing(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::NoRoom,
            _ => Self::Unwritable,
        }
    }
}

impl Entry {
    /// What is at a path now. A file's content is not saved yet.
    pub fn at(path: &Path) -> Self {
        match fs::symlink_metadata(path) {
            Ok(metadata) => Self::of(path, &metadata),
            Err(error) if disk::is_absence(&error) => Self::Absent,
            Err(_) => Self::Skipped,
        }
    }

    pub fn of(path: &Path, metadata: &Metadata) -> Self {
        if metadata.is_file() {
            Self::File(File::of(metadata))
        } else if metadata.is_dir() {
            Self::Folder {
                mode: os::mode(metadata),
            }
        } else if let Ok(target) = fs::read_link(path) {
            Self::Link {
                target: target.into(),
            }
        } else {
            Self::Skipped
        }
    }

    pub fn file(&self) -> Option<&File> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::Folder { mode } | Self::Mode(mode) => Some(*mode),
            Self::File(file) => Some(file.mode),
            _ => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn is_linked(&self) -> bool {
        self.file()
            .is_some_and(|file| matches!(file.content, Content::Linked(_)))
    }

    /// Whether a restore could bring it back.
    pub fn is_saved(&self) -> bool {
        match self {
            Self::File(file) => !matches!(file.content, Content::Unsaved(_)),
            other => *other != Self::Skipped,
        }
    }
}

impl File {
    pub fn of(metadata: &Metadata) -> Self {
        let stamp = os::stamp(metadata);
        Self {
            mode: mode_of_file(metadata),
            stamp,
            born_ns: metadata
                .created()
                .map_or(stamp.modified_ns, os::nanoseconds),
            is_settled: !stamp.changed_just_now(),
            content: Content::Unsaved(Shortfall::NotTried),
        }
    }

    /// Whether it was seen on disk, and not only in a commit.
    pub fn has_stamp(&self) -> bool {
        self.stamp != Stamp::default()
    }

    /// Whether it could not be copied only because another process had just removed it.
    pub fn has_vanished(&self, path: &Path) -> bool {
        self.content == Content::Unsaved(Shortfall::Unreadable) && Entry::at(path) == Entry::Absent
    }

    /// Whether both were seen as the same file, not written in between. A new link or mode does not count.
    pub fn is_unwritten_since(&self, earlier: &Self) -> bool {
        self.identity() == earlier.identity()
    }

    /// What stays the same when a file is moved, and changes when it is written.
    pub fn identity(&self) -> (u64, u64, i64) {
        (self.stamp.inode, self.stamp.size, self.stamp.modified_ns)
    }
}

/// Without the set-user-ID bit and its like: a restored file may have another owner.
pub fn mode_of_file(metadata: &Metadata) -> u32 {
    os::mode(metadata) & 0o777
}

/// The mode that a folder or a program has where plain files have this one.
pub fn executable(mode: u32) -> u32 {
    mode | ((mode & 0o444) >> 2)
}

/// The mode of a committed file, where plain files have `file_mode`.
pub fn committed_mode(file_mode: u32, is_executable: bool) -> u32 {
    if is_executable && cfg!(unix) {
        executable(file_mode)
    } else {
        file_mode
    }
}
