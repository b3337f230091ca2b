//! Once a call has ended, notes what it changed, and finds whether it destroyed anyone's work.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

use anyhow::Result;

use super::{
    checkpoint::{Checkpoint, Outcome, Record},
    compare::Present,
    entry::{Content, Entry, Listing},
    loss::Losses,
    places::Places,
    refs::{self, RefChange, Refs},
    save,
    store::{Reader, Store},
};
use crate::system::{disk, os};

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

/// Finishes the call that a pending name stands for. `None` if nothing was saved for it.
pub fn call(
    store: &Store,
    pending: &Path,
    transcript: Option<&str>,
    deadline: Instant,
) -> Option<Report> {
    let Record {
        checkpoint,
        outcome,
    } = Store::read(pending).ok()?;
    // Of two events at once, only one gets past this.
    fs::remove_file(pending)
        .ok()
        .filter(|()| outcome.is_none())?;
    let reader = Reader::new(store);
    let saved = reader.listed(&checkpoint).ok()?;
    let mut outcome = outcome_of(store, &checkpoint, &saved, deadline);
    let mut report = Report {
        id: checkpoint.call.id.clone(),
        held_bytes: release_survivors(store, &checkpoint),
        ..Report::default()
    };
    let losses = Losses::new(&reader, &checkpoint, transcript, deadline);
    for (path, after) in &outcome.changed {
        match saved.get(path) {
            Some(before) if !losses.is_loss(path.as_ref(), before, after) => {}
            Some(before) if before.is_saved() => report.lost.push(path.into()),
            _ => report.unsaved.push(path.into()),
        }
    }
    if checkpoint.call.drops_refs {
        report.refs = outcome.refs.clone();
    }
    outcome.is_loss = !report.lost.is_empty();
    if outcome.is_loss {
        add_committed(&reader, &checkpoint, &mut outcome.changed, deadline);
    }
    // Without an outcome, a restore compares with the next checkpoint instead.
    let _ = store.add_outcome(&checkpoint.call, &outcome);
    Some(report)
}

/// Finishes the calls of a conversation whose end the agent never reported, such as those that the user refused.
pub fn abandoned_calls(store: &Store, conversation: &str) {
    for pending in disk::children(&store.all_pending()) {
        let name = pending.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(conversation)
            && let Ok(record) = Store::read(&pending)
            && fs::remove_file(&pending).is_ok()
        {
            release_survivors(store, &record.checkpoint);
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
    Outcome {
        time_ns: os::nanoseconds(SystemTime::now()),
        changed,
        refs: lost_refs(store, checkpoint, deadline),
        is_loss: false,
    }
}

/// What the checkpoint's repositories have lost since it was made.
pub fn lost_refs(store: &Store, checkpoint: &Checkpoint, deadline: Instant) -> Vec<RefChange> {
    let mut changes = Vec::new();
    for (work_tree, digest) in &checkpoint.refs {
        let read = || {
            let saved: Refs = store.get_value(digest)?;
            saved.lost(
                &refs::open(work_tree.as_ref(), deadline)?,
                checkpoint.call.undoes.is_some(),
            )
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

/// Finding the committed files that changed takes another walk, which is only worth it after a loss.
fn add_committed(
    reader: &Reader,
    checkpoint: &Checkpoint,
    changed: &mut Listing,
    deadline: Instant,
) {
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
    }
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
        let is_alive = matches!(Entry::at(path.as_ref()), Entry::File(now) if now.stamp.inode == file.stamp.inode);
        if !is_alive {
            held += os::stored_size(&linked);
        } else if !may_be_running {
            let _ = fs::remove_file(link);
        }
    }
    held
}
