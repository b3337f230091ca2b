//! Which files on disk the last commit has, byte for byte.
//!
//! `work_tree` asks whether git would call a file changed. This asks for more: that the blob alone can bring the
//! file back. The two differ where git converts a file on its way in.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::Result;
use gix_hash::ObjectId;
use gix_index::entry::{Flags, Mode, Stage, stat::Time};
use gix_object::{
    FindHeader,
    bstr::{BStr, BString, ByteSlice},
};

use super::{
    Changes, Repository,
    conversion::{self, Attributes, Conversion},
    pathspec::Pathspec,
    staged,
};
use crate::system::os::Stamp;

/// A mode as git writes it, and an object.
pub type IndexEntry = (u32, ObjectId);

/// A work tree's index beside its last commit. Threads can share it.
pub struct Tracked {
    pub work_tree: PathBuf,
    /// `None` before the first commit.
    pub commit: Option<ObjectId>,
    index: gix_index::State,
    staged: Changes,
}

/// A file that the index has just as the last commit does.
#[derive(Clone, Copy)]
pub struct Committed {
    pub blob: ObjectId,
    pub is_executable: bool,
    /// Whether the file on disk is still the one that git last read.
    pub is_untouched: bool,
}

/// A path in a work tree, as git spells it.
pub fn name_in(work_tree: &Path, path: &Path) -> Option<BString> {
    let relative = gix_path::into_bstr(path.strip_prefix(work_tree).ok()?).ok()?;
    Some(gix_path::to_unix_separators_on_windows(relative).into_owned())
}

/// The reverse of [`name_in`].
pub fn path_in(work_tree: &Path, name: &BStr) -> Option<PathBuf> {
    let relative = gix_path::from_bstr(name).ok()?;
    Some(work_tree.join(relative).components().collect())
}

impl Tracked {
    pub fn of(repository: &Repository) -> Result<Self> {
        let index = repository.index()?;
        let everything = Pathspec::new(&[], &repository.location, repository.config.case())?;
        Ok(Self {
            work_tree: repository.location.work_tree.clone(),
            commit: repository.refs.resolve("HEAD")?,
            staged: staged::compare(repository, &index, &everything)?,
            index: index.into(),
        })
    }

    pub fn all(&self) -> Range<usize> {
        0..self.index.entries().len()
    }

    /// The positions, among those given, of the entries whose names start with `prefix`.
    pub fn under(&self, among: &Range<usize>, prefix: &BStr) -> Range<usize> {
        let entries = &self.index.entries()[among.clone()];
        let start = entries.partition_point(|entry| entry.path(&self.index) < prefix);
        let count =
            entries[start..].partition_point(|entry| entry.path(&self.index).starts_with(prefix));
        among.start + start..among.start + start + count
    }

    /// The position of a name, among those given.
    pub fn position(&self, among: &Range<usize>, name: &BStr) -> Option<usize> {
        let entries = &self.index.entries()[among.clone()];
        let found = entries.binary_search_by(|entry| entry.path(&self.index).cmp(name));
        found.ok().map(|offset| among.start + offset)
    }

    /// What the index has under a name.
    pub fn blob_at(&self, name: &BStr) -> Option<ObjectId> {
        Some(self.index.entries()[self.position(&self.all(), name)?].id)
    }

    /// The name at a position. A folder that a sparse checkout leaves out has one entry.
    pub fn name_at(&self, position: usize) -> &BStr {
        self.index.entries()[position].path(&self.index)
    }

    /// What the last commit has for the regular file at a position, unless something else is staged.
    pub fn committed(&self, position: usize, stamp: &Stamp) -> Option<Committed> {
        let entry = &self.index.entries()[position];
        let is_plain = entry.stage() == Stage::Unconflicted
            && matches!(entry.mode, Mode::FILE | Mode::FILE_EXECUTABLE)
            && !entry.flags.contains(Flags::INTENT_TO_ADD);
        if !is_plain || self.staged.contains_key(entry.path(&self.index)) {
            return None;
        }
        let nanoseconds = |time: Time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs);
        let written = self.index.timestamp();
        let written_ns = written.unix_seconds() * 1_000_000_000 + i64::from(written.nanoseconds());
        let recorded = &entry.stat;
        // Git keeps the low 32 bits of each, and on Windows neither an inode nor a time of change.
        let is_same_file =
            recorded.ino == stamp.inode as u32 && nanoseconds(recorded.ctime) == stamp.changed_ns;
        let is_untouched = (is_same_file || cfg!(windows))
            && recorded.size == stamp.size as u32
            && nanoseconds(recorded.mtime) == stamp.modified_ns
            // An edit in the same instant as git's own look would not show in the times.
            && stamp.modified_ns < written_ns
            // Git records a size of zero for a file that it means to read again.
            && (recorded.size != 0 || entry.id.is_empty_blob());
        Some(Committed {
            blob: entry.id,
            is_executable: entry.mode == Mode::FILE_EXECUTABLE,
            is_untouched,
        })
    }

    /// Where the index differs from the last commit. `None` stands for a staged removal, and conflicts are left out.
    pub fn staged(&self) -> BTreeMap<BString, Option<IndexEntry>> {
        let mut staged = BTreeMap::new();
        for name in self.staged.keys() {
            let position = self.position(&self.all(), name.as_bstr());
            let entry = position.map(|position| &self.index.entries()[position]);
            if entry.is_none_or(|entry| entry.stage() == Stage::Unconflicted) {
                staged.insert(
                    name.clone(),
                    entry.map(|entry| (entry.mode.bits(), entry.id)),
                );
            }
        }
        staged
    }
}

/// Tells whether a committed file is its blob.
pub struct BlobCheck<'a> {
    repository: &'a Repository,
    attributes: Attributes,
    objects: gix_odb::Handle,
}

impl<'a> BlobCheck<'a> {
    pub fn new(repository: &'a Repository, tracked: &Tracked) -> Result<Self> {
        let mut folders = vec![tracked.work_tree.clone()];
        for position in tracked.all() {
            if let Some(folder) = tracked.name_at(position).strip_suffix(b"/.gitattributes") {
                folders.extend(path_in(&tracked.work_tree, folder.as_bstr()));
            }
        }
        Ok(Self {
            repository,
            attributes: Attributes::load(repository, folders)?,
            objects: repository.objects()?,
        })
    }

    /// If not, every untouched file is its blob.
    pub fn may_convert(&self) -> bool {
        self.attributes.may_convert
    }

    /// `name` is the file's path from the work tree's root.
    pub fn is_blob(&mut self, name: &BStr, size: u64, committed: &Committed) -> Result<bool> {
        let conversion = self.attributes.conversion(self.repository, name);
        if committed.is_untouched && conversion == Conversion::None {
            return Ok(true);
        }
        let header = self.objects.try_header(&committed.blob)?;
        if header.is_none_or(|header| header.size != size) {
            return Ok(false);
        }
        // Converting any line end changes the size.
        if committed.is_untouched && conversion == Conversion::LineEnds {
            return Ok(true);
        }
        conversion::is_blob(
            self.repository,
            &self.repository.on_disk(name)?,
            committed.blob,
        )
    }
}
