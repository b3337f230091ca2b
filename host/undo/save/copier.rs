//! Puts files into the store, within the time and the room that one call has.

use std::{
    fs::{self, Metadata},
    io::{self, Read},
    path::Path,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use anyhow::Result;
use serde::Serialize;

use crate::{
    system::{disk, os},
    text::units::Size,
    undo::{
        entry::{Content, Digest, File, Shortfall},
        store::Store,
    },
};

/// What a modest machine hashes and copies in a second. A copy that would take too long is not begun.
const BYTES_PER_SECOND: f64 = 200e6;
/// Up to this size, a file is read in one piece.
const SMALL: Size = Size::mib(1);
/// This much of the disk is left free, or a twentieth of a small one.
const RESERVE: Size = Size::mib(1 << 10);

/// Threads can share it.
pub struct Copier<'a> {
    pub store: &'a Store,
    pub deadline: Instant,
    id: &'a str,
    budget: Duration,
    /// Why nothing can be saved, if so.
    obstacle: Option<Shortfall>,
    /// Whether it only says what it would be able to save.
    is_dry_run: bool,
    is_disk_full: bool,
    room: AtomicU64,
    added: AtomicU64,
    links: AtomicU32,
}

impl<'a> Copier<'a> {
    /// `id` is the checkpoint's, and `max_size` is the most that it may add.
    pub fn new(store: &'a Store, id: &'a str, deadline: Instant, max_size: Size) -> Self {
        let space = store
            .path()
            .ancestors()
            .find_map(|folder| os::space(folder).ok());
        let (free, total) = space.map_or((u64::MAX, 0), |space| (space.free, space.total));
        let spare = free.saturating_sub(RESERVE.0.min(total / 20));
        // Source files are small, and a nearly full disk should not make every edit ask.
        let crumbs = SMALL.0.min(free / 64);
        Self {
            store,
            deadline,
            id,
            budget: deadline.saturating_duration_since(Instant::now()),
            obstacle: None,
            is_dry_run: false,
            is_disk_full: spare == 0,
            room: AtomicU64::new(spare.max(crumbs).min(max_size.0)),
            added: AtomicU64::new(0),
            links: AtomicU32::new(0),
        }
    }

    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    pub fn hindered_by(self, obstacle: Option<Shortfall>) -> Self {
        Self { obstacle, ..self }
    }

    pub fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// How many bytes the store has grown by.
    pub fn added(&self) -> u64 {
        self.added.load(Relaxed)
    }

    pub fn put_value(&self, value: &impl Serialize) -> Result<Digest> {
        let (digest, added) = self.store.put_value(value)?;
        self.added.fetch_add(added, Relaxed);
        Ok(digest)
    }

    /// Copies the file that looked like `file`.
    pub fn copy(&self, path: &Path, file: &File) -> Content {
        match self.try_copy(path, file.stamp.size) {
            Ok(digest) => Content::Object(digest),
            Err(shortfall) => Content::Unsaved(shortfall),
        }
    }

    fn try_copy(&self, path: &Path, size: u64) -> Result<Digest, Shortfall> {
        let started = Instant::now();
        let needed = Duration::from_secs_f64(size as f64 / BYTES_PER_SECOND);
        if let Some(obstacle) = self.obstacle {
            return Err(obstacle);
        } else if needed > self.budget {
            return Err(Shortfall::TooLarge);
        } else if started + needed > self.deadline {
            return Err(Shortfall::OutOfTime);
        }
        let mut source = fs::File::open(path).map_err(|_| Shortfall::Unreadable)?;
        let stored_size = |metadata: Metadata| os::stored_size(&metadata);
        let weight = if size > SMALL.0 {
            source.metadata().map_or(size, stored_size)
        } else {
            size
        };
        let taken = self
            .room
            .try_update(Relaxed, Relaxed, |room| room.checked_sub(weight));
        taken.map_err(|_| Shortfall::NoRoom)?;
        if self.is_dry_run {
            return Ok(Digest::default());
        }
        let stored = if size > SMALL.0 {
            self.store
                .put_stream(source, self.deadline)
                .map(|digest| (digest, weight))
        } else {
            let mut bytes = Vec::with_capacity(size as usize + 1);
            source
                .read_to_end(&mut bytes)
                .map_err(|_| Shortfall::Unreadable)?;
            self.store.put(&bytes)
        };
        let (digest, added) = stored.map_err(|error| match error.kind() {
            // On a slow disk, every later call would spend its time on the same file.
            io::ErrorKind::TimedOut if started.elapsed() > self.budget / 2 => Shortfall::TooLarge,
            io::ErrorKind::TimedOut => Shortfall::OutOfTime,
            _ => Shortfall::of_writing(&error),
        })?;
        self.added.fetch_add(added, Relaxed);
        Ok(digest)
    }

    /// Gives a file that is about to be deleted a second name, or else copies it.
    pub fn link_or_copy(&self, path: &Path, file: &File) -> Content {
        // On a full disk, the delete is there to make room, which a link would keep it from doing.
        if self.obstacle.is_some() || self.is_disk_full || self.is_late() {
            return self.copy(path, file);
        }
        let number = self.links.fetch_add(1, Relaxed);
        let link = self.store.link(self.id, number);
        let folder = link.parent().unwrap_or(&link);
        if self.is_dry_run || disk::in_private_folder(folder, || fs::hard_link(path, &link)).is_ok()
        {
            Content::Linked(number)
        } else {
            self.copy(path, file)
        }
    }
}
