//! Compares the files on disk with the index.

use std::{fs, path::Path};

use anyhow::Result;
use gix_index::{
    Entry,
    entry::{Flags, Mode, Stage, Stat, stat},
};
use gix_object::bstr::BStr;

use super::{
    Change, Changes, Repository,
    conversion::{
        Conversion, {self},
    },
    pathspec::Pathspec,
};
use crate::system::disk;

/// Every field counts, to the nanosecond. A needless mismatch only costs reading the file.
const EXACT: stat::Options = stat::Options {
    trust_ctime: true,
    check_stat: true,
    use_nsec: true,
    use_stdev: false,
};

/// The tracked files that are missing, changed or in conflict.
pub fn compare(
    repository: &Repository,
    index: &gix_index::State,
    pathspec: &Pathspec,
) -> Result<Changes> {
    let comparison = Comparison {
        repository,
        index,
        has_symlinks: repository.config.boolean("core.symlinks").unwrap_or(true),
        has_executable_bit: repository
            .config
            .boolean("core.fileMode")
            .unwrap_or(cfg!(unix)),
    };
    let mut changes = Changes::new();
    for entry in index.entries() {
        let path = entry.path(index);
        // A submodule's files belong to its own repository.
        if entry.mode.is_submodule() || entry.mode.is_sparse() || !pathspec.includes(path) {
            continue;
        }
        repository.check_time()?;
        if let Some(change) = comparison.change_of(entry, path)? {
            changes.insert(path.to_owned(), change);
        }
    }
    Ok(changes)
}

struct Comparison<'a> {
    repository: &'a Repository,
    index: &'a gix_index::State,
    has_symlinks: bool,
    has_executable_bit: bool,
}

impl Comparison<'_> {
    fn change_of(&self, entry: &Entry, path: &BStr) -> Result<Option<Change>> {
        if entry.stage() != Stage::Unconflicted {
            return Ok(Some(Change::Conflicted));
        }
        let is_skipped = entry.flags.contains(Flags::SKIP_WORKTREE);
        let file = self.repository.on_disk(path)?;
        let metadata = match gix_index::fs::Metadata::from_path_no_follow(&file) {
            Ok(metadata) => metadata,
            Err(error) if disk::is_absence(&error) => {
                return Ok((!is_skipped).then_some(Change::Deleted));
            }
            Err(_) => return Ok(Some(Change::Modified)),
        };
        // A file that cannot be read may hold anything.
        if self
            .is_unchanged(entry, path, &file, &metadata)
            .unwrap_or(false)
        {
            return Ok(None);
        }
        Ok(Some(if is_skipped {
            Change::Skipped
        } else {
            Change::Modified
        }))
    }

    fn is_unchanged(
        &self,
        entry: &Entry,
        path: &BStr,
        file: &Path,
        metadata: &gix_index::fs::Metadata,
    ) -> Result<bool> {
        if entry
            .mode
            .change_to_match_fs(metadata, self.has_symlinks, self.has_executable_bit)
            .is_some()
        {
            return Ok(false);
        }
        let now = Stat::from_fs(metadata)?;
        // Git records a size of zero for a file that it means to read again.
        let has_recorded_size = entry.stat.size != 0 || entry.id.is_empty_blob();
        if has_recorded_size && entry.stat.size != now.size {
            return Ok(false);
        }
        // An edit in the same instant as git's own look would not show in the times.
        let is_racy = entry.stat.is_racy(self.index.timestamp(), EXACT);
        if has_recorded_size && !is_racy && entry.stat.matches(&now, EXACT) {
            return Ok(true);
        }
        if entry.mode == Mode::SYMLINK && metadata.is_symlink() {
            let target = fs::read_link(file)?;
            return conversion::hashes_to(target.as_os_str().as_encoded_bytes(), entry.id);
        }
        if conversion::is_blob(self.repository, file, entry.id)? {
            return Ok(true);
        }
        match Conversion::of(self.repository, path)? {
            Conversion::None => Ok(false),
            Conversion::LineEnds => conversion::is_blob_with_lf(file, entry.id),
            Conversion::LargeFile => conversion::is_large_file(self.repository, file, entry.id),
            // The filter is never run, so the time and size that git recorded are all there is to go by.
            Conversion::Opaque => Ok(entry.stat.mtime == now.mtime && entry.stat.size == now.size),
        }
    }
}
