//! What a conversation had done before one of its calls.

use std::{cell::OnceCell, fs, path::Path};

use crate::{
    system::os,
    undo::{
        checkpoint::{Call, Record},
        entry::Entry,
        store::{Filed, Reader, Store},
    },
};

/// How many calls may have been running at once.
const MAX_PARALLEL: usize = 8;

pub struct Conversation {
    pub started_ns: i64,
    /// The oldest first. Each is read when it is first needed.
    earlier: Vec<(Filed, OnceCell<Option<Record>>)>,
}

impl Conversation {
    pub fn up_to(store: &Store, call: &Call, transcript: Option<&str>) -> Self {
        let mut filed = Store::checkpoints_in(&store.folder_of(call.project.as_ref()));
        filed.retain(|filed| {
            filed.conversation == call.conversation && filed.time_ns < call.time_ns
        });
        let first_ns = filed.first().map_or(call.time_ns, |first| first.time_ns);
        let transcript = transcript.and_then(|path| fs::metadata(path).ok()?.created().ok());
        Self {
            started_ns: transcript.map_or(first_ns, os::nanoseconds).min(first_ns),
            earlier: filed
                .into_iter()
                .map(|filed| (filed, OnceCell::new()))
                .collect(),
        }
    }

    fn record(&self, position: usize) -> Option<&Record> {
        let (filed, record) = &self.earlier[position];
        record
            .get_or_init(|| Store::read(&filed.path).ok())
            .as_ref()
    }

    /// What the first checkpoint that has a path says of it.
    pub fn first_entry(&self, reader: &Reader, path: &Path) -> Option<Entry> {
        let records = (0..self.earlier.len()).filter_map(|position| self.record(position));
        let mut entries = records.filter_map(|record| reader.entry(&record.checkpoint, path));
        entries.find(|entry| !matches!(entry, Entry::Mode(_)))
    }

    /// Whether a sweep has found nothing at a path.
    pub fn has_seen_without(&self, reader: &Reader, path: &Path) -> bool {
        let mut records = (0..self.earlier.len()).filter_map(|position| self.record(position));
        records.any(|Record { checkpoint, .. }| {
            reader.has_looked_for(checkpoint, path) && reader.entry(checkpoint, path).is_none()
        })
    }

    /// Whether it made the file that was first seen like this. One that appeared between two calls is the user's.
    pub fn has_made(&self, first: &Entry) -> bool {
        let Some(file) = first.file() else {
            return true;
        };
        if file.born_ns <= self.started_ns {
            return false;
        }
        // A file system's clock lags a little.
        let latest_start = file.born_ns + os::FINE_TICK_NS as i64;
        let begun = self
            .earlier
            .partition_point(|(filed, _)| filed.time_ns <= latest_start);
        let was_running = |record: &Record| {
            let has_ended = record
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.time_ns < file.born_ns);
            !has_ended || record.checkpoint.call.is_background
        };
        // Some calls, such as `touch`, make a file and no checkpoint.
        file.stamp.size == 0
            || begun == 0
            || (0..begun)
                .rev()
                .take(MAX_PARALLEL)
                .filter_map(|position| self.record(position))
                .any(was_running)
    }
}
