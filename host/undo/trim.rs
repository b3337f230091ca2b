//! Keeps the store within its age and its size.
//!
//! Checkpoints are ranked, and kept from the top for as long as they fit. Then whatever none of those refers to goes.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs, io,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;

use super::{
    DAY, Settings,
    checkpoint::{LaterFormat, Record},
    entry::{Content, Digest, Entry},
    finish,
    places::Places,
    store::{Filed, Reader, Store, bytes_in},
};
use crate::system::{disk, os};

/// The hidden subcommand that trims, in a process of its own.
pub const COMMAND: &str = "trim-undo-store";
/// How long it waits for calls that are saving.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Trimmed {
    pub checkpoints: usize,
    pub bytes: u64,
}

/// A checkpoint that has not expired.
struct Candidate {
    filed: Filed,
    record: Record,
    /// The size of the deleted files that its hard links hold.
    held_bytes: u64,
    holds_only_copy: bool,
}

/// With no `settings`, everything goes.
pub fn run(store: &Store, settings: Option<&Settings>, is_dry_run: bool) -> Result<Trimmed> {
    if !store.path().exists() {
        return Ok(Trimmed::default());
    }
    let lock = store.lock(Instant::now() + PATIENCE)?;
    let all = store.all_checkpoints();
    let count = all.len();
    let mut kept = Kept::new(store);
    if let Some(settings) = settings {
        kept.choose(candidates(store, all, settings)?, settings);
    }

    // Each file goes before those that it refers to.
    let mut doomed = Vec::new();
    for pointer in [store.all_latest(), store.all_pending()]
        .iter()
        .flat_map(|folder| disk::children(folder))
    {
        if !Store::read(&pointer).is_ok_and(|record| kept.ids.contains(&record.checkpoint.call.id))
        {
            doomed.push(pointer);
        }
    }
    let pointers = doomed.len();
    let files = store
        .projects()
        .into_iter()
        .chain([store.objects()])
        .flat_map(|folder| disk::children(&folder));
    doomed.extend(files.filter(|path| !kept.files.contains(path)));
    let mut link_folders = disk::children(&store.links());
    link_folders.retain(|folder| {
        !folder
            .file_name()
            .is_some_and(|id| kept.ids.contains(&*id.to_string_lossy()))
    });

    let trimmed = Trimmed {
        checkpoints: count - kept.ids.len(),
        bytes: doomed[pointers..]
            .iter()
            .chain(&link_folders)
            .map(|path| bytes_in(path))
            .sum(),
    };
    if is_dry_run {
        return Ok(trimmed);
    }
    for path in &doomed {
        unless_gone(fs::remove_file(path))?;
    }
    for folder in store.projects() {
        // Only an empty one goes.
        let _ = fs::remove_dir(folder);
    }
    disk::remove_abandoned_drafts(store.path());
    store.recount(kept.bytes.min(settings.map_or(0, target)))?;
    // This can take long, and no call will use these again.
    drop(lock);
    for folder in link_folders {
        unless_gone(fs::remove_dir_all(folder))?;
    }
    Ok(trimmed)
}

/// A call that ends, or another trim, may have removed it first.
fn unless_gone(removal: io::Result<()>) -> io::Result<()> {
    match removal {
        Err(error) if disk::is_absence(&error) => Ok(()),
        other => other,
    }
}

/// Less than the limit, so that the next call does not start another trim.
fn target(settings: &Settings) -> u64 {
    settings.max_size.0 / 5 * 4
}

fn age(filed: &Filed) -> Duration {
    let nanoseconds = os::nanoseconds(SystemTime::now()) - filed.time_ns;
    Duration::from_nanos(nanoseconds.try_into().unwrap_or(0))
}

/// The newest first.
fn candidates(store: &Store, mut all: Vec<Filed>, settings: &Settings) -> Result<Vec<Candidate>> {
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
        let record = match Store::read(&filed.path) {
            Ok(record) => record,
            // There is no telling which objects it needs.
            Err(error) if error.is::<LaterFormat>() || error.is::<std::io::Error>() => {
                return Err(error);
            }
            Err(_) => continue,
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

struct Kept<'a> {
    reader: Reader<'a>,
    ids: HashSet<String>,
    files: HashSet<PathBuf>,
    bytes: u64,
}

impl<'a> Kept<'a> {
    fn new(store: &'a Store) -> Self {
        Self {
            reader: Reader::new(store),
            ids: HashSet::new(),
            files: HashSet::new(),
            bytes: 0,
        }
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
