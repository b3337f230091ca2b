//! Tells whether what was saved differs from what came later.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use super::{
    entry::{Content, Entry, File},
    store::{self, Reader},
};
use crate::repository;

/// The disk as it is now. Nothing is seen through a link that has taken a folder's place.
#[derive(Default)]
pub struct Present {
    /// `None` for a real folder, and otherwise what to say of any path in it.
    folders: RefCell<HashMap<PathBuf, Option<Entry>>>,
}

impl Present {
    pub fn entry(&self, path: &Path) -> Entry {
        let hidden = path.parent().and_then(|folder| self.obstacle(folder));
        hidden.unwrap_or_else(|| Entry::at(path))
    }

    fn obstacle(&self, folder: &Path) -> Option<Entry> {
        if let Some(known) = self.folders.borrow().get(folder) {
            return known.clone();
        }
        let obstacle = match self.entry(folder) {
            Entry::Folder { .. } => None,
            Entry::Skipped => Some(Entry::Skipped),
            _ => Some(Entry::Absent),
        };
        self.folders
            .borrow_mut()
            .insert(folder.to_owned(), obstacle.clone());
        obstacle
    }

    /// What is at a path, if that is not what was saved.
    pub fn change_from(&self, saved: &Entry, path: &Path) -> Option<Entry> {
        let now = self.entry(path);
        differs(saved, &now, |before, after| is_on_disk(before, after, path)).then_some(now)
    }
}

/// Whether two checkpoints disagree about a path.
pub fn entries_differ(reader: &Reader, earlier: &Entry, later: &Entry) -> bool {
    differs(earlier, later, |before, after| {
        match (&before.content, &after.content) {
            (Content::Object(one), Content::Object(other)) => one == other,
            (Content::Blob { id: one, .. }, Content::Blob { id: other, .. }) => one == other,
            (copy @ Content::Object(_), Content::Blob { id, .. })
            | (Content::Blob { id, .. }, copy @ Content::Object(_)) => {
                reader.bytes(copy).is_ok_and(|bytes| is_blob(&bytes, id))
            }
            _ => after.is_unwritten_since(before),
        }
    })
}

fn differs(before: &Entry, after: &Entry, has_same_bytes: impl Fn(&File, &File) -> bool) -> bool {
    match (before, after) {
        (Entry::Skipped, after) => *after == Entry::Absent,
        (_, Entry::Skipped) => false,
        (Entry::Mode(mode), after) => after.mode().is_some_and(|later| later != *mode),
        (Entry::File(before), Entry::File(after)) => {
            let is_untouched = before.is_settled && before.stamp == after.stamp;
            before.mode != after.mode || !(is_untouched || has_same_bytes(before, after))
        }
        _ => before != after,
    }
}

/// Whether the file at a path, which looks like `now`, has the bytes that were saved.
pub fn is_on_disk(saved: &File, now: &File, path: &Path) -> bool {
    if saved.has_stamp() && saved.stamp.size != now.stamp.size {
        return false;
    }
    let is_same = match &saved.content {
        Content::Object(digest) => fs::File::open(path)
            .and_then(store::digest_of)
            .map(|found| found == *digest),
        Content::Blob { id, .. } => fs::read(path).map(|bytes| is_blob(&bytes, id)),
        Content::Linked(_) | Content::Unsaved(_) => return now.is_unwritten_since(saved),
    };
    is_same.unwrap_or_else(|_| now.is_unwritten_since(saved))
}

fn is_blob(bytes: &[u8], id: &str) -> bool {
    id.parse()
        .is_ok_and(|id| repository::hashes_to(bytes, id).unwrap_or(false))
}
