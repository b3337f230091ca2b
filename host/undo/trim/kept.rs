//! Chooses the checkpoints that stay, and gathers the files that they need.

use std::{collections::HashSet, path::PathBuf};

use anyhow::Result;

use super::candidates::{self, Candidate, age};
use crate::undo::{
    DAY, Settings,
    checkpoint::Record,
    entry::{Content, Digest, Entry},
    store::{Filed, Reader, Store, bytes_in},
};

/// Less than the limit, so that the next call does not start another trim.
pub fn target(settings: &Settings) -> u64 {
    settings.max_size.0 / 5 * 4
}

pub struct Kept<'a> {
    reader: Reader<'a>,
    /// The checkpoints that have been looked at, whether they stay or not.
    seen: HashSet<PathBuf>,
    pub ids: HashSet<String>,
    pub files: HashSet<PathBuf>,
    pub bytes: u64,
}

impl<'a> Kept<'a> {
    /// What stays of `all`. With no `settings`, nothing does.
    pub fn of(store: &'a Store, all: Vec<Filed>, settings: Option<&Settings>) -> Result<Self> {
        let mut kept = Self {
            reader: Reader::new(store),
            seen: all.iter().map(|filed| filed.path.clone()).collect(),
            ids: HashSet::new(),
            files: HashSet::new(),
            bytes: 0,
        };
        if let Some(settings) = settings {
            kept.choose(candidates::candidates(store, all, settings)?, settings);
        }
        Ok(kept)
    }

    /// Adds the checkpoints that calls have made in the meantime. They may use objects that were about to go.
    pub fn add_newer(&mut self) -> Result<()> {
        for filed in self.reader.store.all_checkpoints() {
            if self.seen.insert(filed.path.clone())
                && let Some(record) = candidates::read(&filed)?
            {
                let mut files = self.objects_of(&record);
                files.insert(filed.path);
                self.bytes += files.iter().map(|path| bytes_in(path)).sum::<u64>();
                self.files.extend(files);
                self.ids.insert(filed.id);
            }
        }
        Ok(())
    }

    fn choose(&mut self, mut candidates: Vec<Candidate>, settings: &Settings) {
        // The call that has just been made stays in any case.
        if let Some((_, older)) = candidates.split_first_mut() {
            older.sort_by_key(|candidate| !candidate.holds_only_copy);
        }
        for candidate in candidates {
            let mut files = self.objects_of(&candidate.record);
            files.insert(candidate.filed.path.clone());
            let mut bytes: u64 = files.iter().map(|path| bytes_in(path)).sum();
            // A hard link takes no new room, so a large delete can be undone for a day whatever its size.
            let is_recent = age(&candidate.filed) < DAY;
            if !(is_recent && candidate.holds_only_copy) {
                bytes += candidate.held_bytes;
            }
            let is_running = is_recent && self.ids.is_empty();
            if is_running || self.bytes + bytes <= target(settings) {
                self.bytes += bytes;
                self.files.extend(files);
                self.ids.insert(candidate.filed.id);
            }
        }
    }

    /// The objects that a checkpoint needs, beyond those that are kept already.
    fn objects_of(&self, record: &Record) -> HashSet<PathBuf> {
        let store = self.reader.store;
        let copy_of = |entry: &Entry| match entry.file()?.content {
            Content::Object(digest) => Some(digest),
            _ => None,
        };
        let checkpoint = &record.checkpoint;
        let mut digests: Vec<Digest> = checkpoint.refs.values().copied().collect();
        digests.extend(checkpoint.named.values().filter_map(copy_of));
        for sweep in &checkpoint.sweeps {
            digests.extend(sweep.delta.values().flatten().filter_map(copy_of));
            if let Some(digest) = sweep
                .base
                .filter(|digest| !self.files.contains(&store.object(digest)))
            {
                digests.push(digest);
                digests.extend(
                    self.reader
                        .base(sweep)
                        .unwrap_or_default()
                        .values()
                        .filter_map(copy_of),
                );
            }
        }
        let paths = digests.iter().map(|digest| store.object(digest));
        paths.filter(|path| !self.files.contains(path)).collect()
    }
}
