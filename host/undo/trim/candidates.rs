//! Reads the checkpoints that have not expired, and finds which hold the only copy of something.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    io,
    time::{Duration, SystemTime},
};

use anyhow::Result;

use crate::{
    system::{disk, os},
    undo::{
        DAY, Settings,
        checkpoint::{LaterFormat, Record},
        entry::{Content, Digest, Entry},
        finish,
        places::Places,
        store::{Filed, Reader, Store},
    },
};

/// A checkpoint that has not expired.
pub struct Candidate {
    pub filed: Filed,
    pub record: Record,
    /// The size of the deleted files that its hard links hold.
    pub held_bytes: u64,
    pub holds_only_copy: bool,
}

pub fn age(filed: &Filed) -> Duration {
    let nanoseconds = os::nanoseconds(SystemTime::now()) - filed.time_ns;
    Duration::from_nanos(nanoseconds.try_into().unwrap_or(0))
}

/// `None` if the checkpoint is damaged, or if a call has removed it since it was listed.
pub fn read(filed: &Filed) -> Result<Option<Record>> {
    let error = match Store::read(&filed.path) {
        Ok(record) => return Ok(Some(record)),
        Err(error) => error,
    };
    let is_unreadable = error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| !disk::is_absence(error));
    if is_unreadable || error.is::<LaterFormat>() {
        // There is no telling which objects it needs.
        return Err(error);
    }
    Ok(None)
}

/// The newest first.
pub fn candidates(
    store: &Store,
    mut all: Vec<Filed>,
    settings: &Settings,
) -> Result<Vec<Candidate>> {
    all.sort_by_key(|filed| -filed.time_ns);
    let mut search = OnlyCopies {
        reader: Reader::new(store),
        seen_bases: HashSet::new(),
        seen: HashSet::new(),
        places: HashMap::new(),
    };
    let mut candidates = Vec::new();
    for filed in all
        .into_iter()
        .filter(|filed| age(filed) <= settings.keep.0)
    {
        let Some(record) = read(&filed)? else {
            continue;
        };
        let has_ended = record.outcome.is_some() || age(&filed) > DAY;
        candidates.push(Candidate {
            held_bytes: if has_ended {
                finish::release_survivors(store, &record.checkpoint)
            } else {
                0
            },
            holds_only_copy: search.has_any(&record),
            filed,
            record,
        });
    }
    Ok(candidates)
}

/// Goes from the newest checkpoint to the oldest, so that a lost file counts for the last one that has it.
struct OnlyCopies<'a> {
    reader: Reader<'a>,
    seen_bases: HashSet<Digest>,
    seen: HashSet<OsString>,
    places: HashMap<OsString, Places>,
}

impl OnlyCopies<'_> {
    fn has_any(&mut self, record: &Record) -> bool {
        let checkpoint = &record.checkpoint;
        let project = &checkpoint.call.project;
        let new_places = || Places::new(project.as_ref(), self.reader.store.path());
        let places = self
            .places
            .entry(project.clone())
            .or_insert_with(new_places);
        let mut has_any = record
            .outcome
            .as_ref()
            .is_some_and(|outcome| outcome.is_loss);
        let mut check = |path: &OsString, entry: &Entry| {
            let is_held = entry.file().is_some_and(|file| {
                matches!(file.content, Content::Object(_) | Content::Linked(_))
            });
            if is_held
                && self.seen.insert(path.clone())
                && Entry::at(path.as_ref()) == Entry::Absent
            {
                has_any |= !places.is_output(path.as_ref());
            }
        };
        for (path, entry) in &checkpoint.named {
            check(path, entry);
        }
        for sweep in &checkpoint.sweeps {
            for (path, entry) in &sweep.delta {
                check(path, entry.as_ref().unwrap_or(&Entry::Absent));
            }
            let Ok(base) = self.reader.base(sweep) else {
                continue;
            };
            let is_whole = !sweep.delta.values().any(Option::is_none);
            if sweep
                .base
                .is_some_and(|digest| self.seen_bases.contains(&digest))
            {
                continue;
            }
            for (path, entry) in base
                .iter()
                .filter(|(path, _)| !sweep.delta.contains_key(*path))
            {
                check(path, entry);
            }
            if is_whole {
                self.seen_bases.extend(sweep.base);
            }
        }
        has_any
    }
}
