//! Keeps the store within its age and its size.
//!
//! Checkpoints are ranked, and kept from the top for as long as they fit. Then whatever none of those refers to goes.
//! Calls go on saving all the while: they wait only while files are removed, and that is done in short turns.

mod candidates;
mod kept;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use self::kept::Kept;
use super::{
    Settings,
    store::{Store, bytes_in},
};
use crate::system::disk;

/// The hidden subcommand that trims, in a process of its own.
pub const COMMAND: &str = "trim-undo-store";
/// How long it waits for another trim, and for calls that are saving.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long it removes files before it lets calls in, and how long it then leaves them to take the lock.
const TURN: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Trimmed {
    pub checkpoints: usize,
    pub bytes: u64,
}

/// A file or folder that may have to go.
enum Stored {
    /// A second name for a checkpoint.
    Pointer(PathBuf),
    /// A checkpoint, an object or a draft.
    File(PathBuf),
    /// One checkpoint's hard links.
    Links(PathBuf),
}

impl Stored {
    fn is_needed(&self, kept: &Kept) -> bool {
        match self {
            Self::Pointer(path) => {
                Store::read(path).is_ok_and(|record| kept.ids.contains(&record.checkpoint.call.id))
            }
            Self::File(path) => kept.files.contains(path),
            Self::Links(folder) => folder
                .file_name()
                .is_some_and(|id| kept.ids.contains(&*id.to_string_lossy())),
        }
    }

    fn bytes(&self) -> u64 {
        match self {
            Self::Pointer(_) => 0,
            Self::File(path) | Self::Links(path) => bytes_in(path),
        }
    }

    fn remove(&self) -> io::Result<()> {
        let removal = match self {
            Self::Pointer(path) | Self::File(path) => fs::remove_file(path),
            Self::Links(folder) => fs::remove_dir_all(folder),
        };
        match removal {
            // A call that ends may have removed it first.
            Err(error) if disk::is_absence(&error) => Ok(()),
            other => other,
        }
    }
}

/// With no `settings`, everything goes.
pub fn run(store: &Store, settings: Option<&Settings>, is_dry_run: bool) -> Result<Trimmed> {
    if !store.path().exists() {
        return Ok(Trimmed::default());
    }
    let _only_trim = store.lock_for_trim(Instant::now() + PATIENCE)?;
    let all = store.all_checkpoints();
    let count = all.len();
    let mut kept = Kept::of(store, all, settings)?;
    let mut trimmed = Trimmed {
        checkpoints: count - kept.ids.len(),
        bytes: 0,
    };
    let mut files = files_in(store);
    files.retain(|file| !file.is_needed(&kept));
    let links = children(&store.links(), Stored::Links);
    let mut remove = |stored: &Stored, kept: &Kept| {
        if stored.is_needed(kept) {
            return Ok(());
        }
        trimmed.bytes += stored.bytes();
        if is_dry_run { Ok(()) } else { stored.remove() }
    };

    let mut lock = take_turn(store, &mut kept)?;
    let mut turn_began = Instant::now();
    for file in &files {
        if turn_began.elapsed() > TURN {
            drop(lock);
            thread::sleep(PAUSE);
            lock = take_turn(store, &mut kept)?;
            turn_began = Instant::now();
        }
        remove(file, &kept)?;
    }
    if !is_dry_run {
        for folder in store.projects() {
            // Only an empty one goes.
            let _ = fs::remove_dir(folder);
        }
        disk::remove_abandoned_drafts(store.path());
        store.recount(kept.bytes.min(settings.map_or(0, kept::target)))?;
    }
    // These can take long, and no call will use them again.
    drop(lock);
    for folder in &links {
        remove(folder, &kept)?;
    }
    Ok(trimmed)
}

/// Each file comes before those that it refers to.
fn files_in(store: &Store) -> Vec<Stored> {
    let mut files = children(&store.all_latest(), Stored::Pointer);
    files.extend(children(&store.all_pending(), Stored::Pointer));
    for folder in store.projects() {
        files.extend(children(&folder, Stored::File));
    }
    files.extend(children(&store.objects(), Stored::File));
    files
}

fn children(folder: &Path, kind: fn(PathBuf) -> Stored) -> Vec<Stored> {
    disk::children(folder).into_iter().map(kind).collect()
}

/// Keeps calls away, with `kept` up to date.
fn take_turn(store: &Store, kept: &mut Kept) -> Result<File> {
    // The bulk of the reading is done before calls have to wait.
    kept.add_newer()?;
    let lock = store.lock(Instant::now() + PATIENCE)?;
    kept.add_newer()?;
    Ok(lock)
}
