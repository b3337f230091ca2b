//! Once a call has ended, notes what it changed, and finds whether it destroyed anyone's work.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

use anyhow::Result;
use gix_object::bstr::ByteSlice;

use super::{
    checkpoint::{Checkpoint, Outcome, Record},
    compare::Present,
    entry::{Content, Entry, File, Listing},
    loss::Losses,
    places::Places,
    refs::{self, Lost, RefChange, Refs},
    save,
    store::{Reader, Store},
};
use crate::{
    repository,
    system::{disk, os},
};

/// What there is to tell of a call that has ended.
#[derive(Default)]
pub struct Report {
    pub id: String,
    /// Work that is gone, and that `undo` can bring back.
    pub lost: Vec<PathBuf>,
    /// Work that is gone for good.
    pub unsaved: Vec<PathBuf>,
    pub refs: Vec<RefChange>,
    /// How much room the deleted files still take, behind hard links.
    pub held_bytes: u64,
}

/// What the agent says of a call that it no longer waits for.
pub struct Ending<'a> {
    pub transcript: Option<&'a str>,
    /// Whether it is a command with no exit code, which the agent may have sent to the background.
    pub may_be_running: bool,
}

/// Finishes the call that a pending name stands for. `None` if nothing was saved for it.
pub fn call(store: &Store, pending: &Path, ending: &Ending, deadline: Instant) -> Option<Report> {
    let Record {
        mut checkpoint,
        outcome,
    } = Store::read(pending).ok()?;
    // Of two events at once, only one gets past this.
    fs::remove_file(pending).ok()?;
    if outcome.is_some() {
        return None;
    }
    let is_yet_to_go =
        |(path, entry): (&OsString, &Entry)| entry.is_linked() && Path::new(path).exists();
    if ending.may_be_running && checkpoint.named.iter().any(is_yet_to_go) {
        // Its hard links must outlast it. If that cannot be recorded, a loss must still be told of.
        checkpoint.call.is_background = true;
        let _ = store.add(&checkpoint);
    }
    let reader = Reader::new(store);
    let saved = reader.listed(&checkpoint).ok()?;
    let mut outcome = outcome_of(store, &checkpoint, &saved, deadline);
    let mut report = Report {
        id: checkpoint.call.id.clone(),
        held_bytes: release_survivors(store, &checkpoint),
        ..Report::default()
    };
    let losses = Losses::new(&reader, &checkpoint, ending.transcript, deadline);
    let mut lost: Vec<(PathBuf, &Entry)> = Vec::new();
    for (path, after) in &outcome.changed {
        if let Some(before) = saved
            .get(path)
            .filter(|before| losses.is_loss(path.as_ref(), before, after))
        {
            lost.push((path.into(), before));
        }
    }
    // Another walk is only worth it after a loss.
    if !lost.is_empty() {
        let elsewhere = look_again(&reader, &checkpoint, &mut outcome.changed, deadline);
        lost.retain(|(_, before)| {
            !before
                .file()
                .is_some_and(|file| elsewhere.contains(&file.identity()))
        });
    }
    for (path, before) in lost {
        match reader.why_not_restorable(&checkpoint.call, before) {
            None => report.lost.push(path),
            Some(_) => report.unsaved.push(path),
        }
    }
    for sweep in &checkpoint.sweeps {
        if sweep
            .commit
            .as_ref()
            .is_some_and(|commit| !Path::new(&commit.objects).exists())
            && !losses.is_own_repository(sweep.root.as_ref())
        {
            report.unsaved.push(Path::new(&sweep.root).join(".git"));
        }
    }
    if checkpoint.call.discards {
        let is_merged = |change: &&RefChange| {
            refs::open(change.work_tree.as_ref(), deadline)
                .is_ok_and(|repository| change.lost.is_merged(&repository))
        };
        report.refs = outcome
            .refs
            .iter()
            .filter(|change| !is_merged(change))
            .cloned()
            .collect();
    }
    outcome.is_loss = !report.lost.is_empty();
    // Without an outcome, a restore compares with the next checkpoint instead.
    let _ = store.add_outcome(&checkpoint.call, &outcome);
    Some(report)
}

/// Finishes the calls of a conversation whose end the agent never reported, such as those that the user refused.
pub fn abandoned_calls(store: &Store, conversation: &str, deadline: Instant) {
    for pending in disk::children(&store.all_pending()) {
        let name = pending.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(conversation)
            && let Ok(record) = Store::read(&pending)
            && fs::remove_file(&pending).is_ok()
        {
            let checkpoint = &record.checkpoint;
            release_survivors(store, checkpoint);
            // Whatever changes from here on is not that call's doing.
            if let (None, Ok(saved)) = (&record.outcome, Reader::new(store).listed(checkpoint)) {
                let _ = store.add_outcome(
                    &checkpoint.call,
                    &outcome_of(store, checkpoint, &saved, deadline),
                );
            }
        }
    }
}

pub fn restore(store: &Store, checkpoint: &Checkpoint, deadline: Instant) -> Result<()> {
    release_survivors(store, checkpoint);
    let outcome = outcome_of(store, checkpoint, &checkpoint.named, deadline);
    store.add_outcome(&checkpoint.call, &outcome)
}

fn outcome_of(
    store: &Store,
    checkpoint: &Checkpoint,
    saved: &Listing,
    deadline: Instant,
) -> Outcome {
    let present = Present::default();
    let mut changed = Listing::new();
    for (path, before) in saved {
        if let Some(now) = present.change_from(before, path.as_ref()) {
            changed.insert(path.clone(), now);
        }
    }
    // A file that comes back is staged again anyway.
    let is_implied = |change: &RefChange| match &change.lost {
        Lost::Staged { name, .. } => repository::path_in(change.work_tree.as_ref(), name.as_bstr())
            .is_some_and(|path| changed.contains_key(path.as_os_str())),
        _ => false,
    };
    let mut refs = lost_refs(store, checkpoint, deadline);
    refs.retain(|change| !is_implied(change));
    Outcome {
        time_ns: os::nanoseconds(SystemTime::now()),
        changed,
        refs,
        is_loss: false,
    }
}

/// What the checkpoint's repositories have lost since it was made.
pub fn lost_refs(store: &Store, checkpoint: &Checkpoint, deadline: Instant) -> Vec<RefChange> {
    let mut changes = Vec::new();
    for (work_tree, digest) in &checkpoint.refs {
        let read = || {
            let saved: Refs = store.get_value(digest)?;
            let repository = refs::open(work_tree.as_ref(), deadline)?;
            let mut lost = saved.lost(&repository, checkpoint.call.undoes.is_some())?;
            if checkpoint.call.discards {
                lost.extend(saved.lost_staged(&repository)?);
            }
            anyhow::Ok(lost)
        };
        for lost in read().unwrap_or_default() {
            changes.push(RefChange {
                work_tree: work_tree.clone(),
                lost,
            });
        }
    }
    changes
}

/// Adds the committed files that changed. Returns the identities of the files that git lacks, to tell which have only moved.
fn look_again(
    reader: &Reader,
    checkpoint: &Checkpoint,
    changed: &mut Listing,
    deadline: Instant,
) -> HashSet<(u64, u64, i64)> {
    let mut files = HashSet::new();
    let places = Places::new(checkpoint.call.project.as_ref(), reader.store.path());
    let present = Present::default();
    for sweep in &checkpoint.sweeps {
        let now = save::look(sweep.root.as_ref(), &places.store, deadline);
        for path in reader
            .committed_that_may_differ(sweep, &now)
            .unwrap_or_default()
        {
            if let Some(before) = reader.entry(checkpoint, &path)
                && let Some(after) = present.change_from(&before, &path)
            {
                changed.insert(path.into(), after);
            }
        }
        files.extend(
            now.delta
                .values()
                .flatten()
                .filter_map(Entry::file)
                .map(File::identity),
        );
    }
    files
}

/// Removes the hard links to files that were not deleted after all, and returns the size of the others.
///
/// Such a link saves nothing, since it changes with the file. And some programs, such as gzip, refuse a file that has one.
pub fn release_survivors(store: &Store, checkpoint: &Checkpoint) -> u64 {
    let call = &checkpoint.call;
    let age_ns = os::nanoseconds(SystemTime::now()) - call.time_ns;
    let may_be_running = call.is_background && age_ns < super::DAY.as_nanos() as i64;
    let mut held = 0;
    for (path, entry) in &checkpoint.named {
        let Some(file) = entry.file() else { continue };
        let Content::Linked(number) = file.content else {
            continue;
        };
        let link = store.link(&call.id, number);
        let Ok(linked) = link.symlink_metadata() else {
            continue;
        };
        let is_same = |now: &File| now.identity() == File::of(&linked).identity();
        let is_alive = Entry::at(path.as_ref()).file().is_some_and(is_same);
        if !is_alive {
            held += os::stored_size(&linked);
        } else if !may_be_running {
            let _ = fs::remove_file(link);
        }
    }
    held
}
