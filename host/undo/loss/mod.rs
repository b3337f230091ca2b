//! Tells the loss of someone's work from an ordinary edit, and from an agent clearing up after itself.

mod conversation;
mod git;

use std::{
    cell::{LazyCell, OnceCell},
    collections::HashSet,
    path::Path,
    time::Instant,
};

use gix_object::bstr::ByteSlice;

use self::{conversation::Conversation, git::Repositories};
use super::{
    checkpoint::{Checkpoint, Intent},
    entry::{Content, Entry, File},
    places::{self, Places},
    store::Reader,
};
use crate::{system::disk, text::units::Size};

/// A larger file is judged by its size alone.
const MAX_READ: Size = Size::mib(16);
/// What a program that packs a file adds to its name.
const PACKED: [&str; 5] = ["gz", "bz2", "xz", "zst", "lz4"];

pub struct Losses<'a> {
    reader: &'a Reader<'a>,
    checkpoint: &'a Checkpoint,
    transcript: Option<&'a str>,
    places: OnceCell<Places>,
    conversation: OnceCell<Conversation>,
    repositories: Repositories,
}

impl<'a> Losses<'a> {
    pub fn new(
        reader: &'a Reader,
        checkpoint: &'a Checkpoint,
        transcript: Option<&'a str>,
        deadline: Instant,
    ) -> Self {
        Self {
            reader,
            checkpoint,
            transcript,
            places: OnceCell::new(),
            conversation: OnceCell::new(),
            repositories: Repositories::new(deadline),
        }
    }

    /// Whether a change destroyed work that git lacks, and that the conversation did not make.
    pub fn is_loss(&self, path: &Path, before: &Entry, after: &Entry) -> bool {
        let intent = self.checkpoint.intent(path);
        let Some(file) = before.file().filter(|file| file.stamp.size > 0) else {
            return false;
        };
        // A database drops its companions whenever it is closed.
        let is_companion = places::database_of(path) != path && intent != Some(Intent::Delete);
        if is_companion
            || intent == Some(Intent::Keep)
            || matches!(file.content, Content::Blob { .. })
        {
            return false;
        }
        let old = LazyCell::new(|| self.bytes_of(file));
        let is_destroyed = match after.file() {
            None => intent.is_some() || !self.was_packed(path),
            Some(now) if now.stamp.size == 0 => true,
            Some(now) if now.stamp.size < file.stamp.size / 2 => {
                intent != Some(Intent::Edit) || self.had_earlier_work(path, file)
            }
            Some(now) if intent == Some(Intent::Edit) || now.is_unwritten_since(file) => false,
            Some(_) => match (&*old, disk::read(path, MAX_READ).ok().flatten()) {
                (_, Some(new)) if self.repositories.has_blob(path, &new) => true,
                (Some(old), Some(new)) if !old.contains(&0) => {
                    is_rewritten(old, &new) && self.had_earlier_work(path, file)
                }
                _ => intent == Some(Intent::Replace) && self.had_earlier_work(path, file),
            },
        };
        is_destroyed
            && (!self.places().is_output(path) || self.is_tracked(path))
            && !self.conversation().has_made(&self.first_seen(path, file))
            && !old
                .as_ref()
                .is_some_and(|old| self.is_safe_in_git(path, old))
    }

    /// Some projects keep sources in a folder named `build`.
    pub fn is_tracked(&self, path: &Path) -> bool {
        self.repositories.is_tracked(path)
    }

    /// Whether the conversation made a repository, as by cloning one to look at.
    pub fn is_own_repository(&self, root: &Path) -> bool {
        self.conversation().has_seen_without(self.reader, root)
    }

    fn bytes_of(&self, file: &File) -> Option<Vec<u8>> {
        let is_small = file.stamp.size <= MAX_READ.0;
        is_small
            .then(|| self.reader.bytes(&file.content).ok())
            .flatten()
    }

    /// Whether the call has left the file under its name with an ending such as `.gz` added or taken off.
    fn was_packed(&self, path: &Path) -> bool {
        let is_new = |other: &Path| {
            let was_there = self
                .reader
                .entry(self.checkpoint, other)
                .is_some_and(|entry| entry != Entry::Absent);
            other.is_file() && !was_there
        };
        PACKED.iter().any(|ending| {
            let is_unpacked =
                path.extension() == Some(ending.as_ref()) && is_new(&path.with_extension(""));
            is_unpacked || is_new(&path.with_added_extension(ending))
        })
    }

    /// Whether the file held uncommitted work before the conversation began. An agent may rewrite its own at will.
    fn had_earlier_work(&self, path: &Path, file: &File) -> bool {
        let Entry::File(first) = self.first_seen(path, file) else {
            return false;
        };
        let is_committed = || {
            self.bytes_of(&first)
                .is_some_and(|bytes| self.repositories.has_blob(path, &bytes))
        };
        first.has_stamp()
            && first.stamp.modified_ns <= self.conversation().started_ns
            && !is_committed()
    }

    /// An editor that saves by renaming makes a file look new, so its first appearance is what counts.
    fn first_seen(&self, path: &Path, file: &File) -> Entry {
        let conversation = self.conversation();
        let is_untouched = file.born_ns.max(file.stamp.modified_ns) <= conversation.started_ns;
        let first = (!is_untouched).then(|| conversation.first_entry(self.reader, path));
        match first.flatten() {
            // Something older may have been moved there since.
            Some(Entry::Absent) if file.born_ns <= conversation.started_ns => {
                Entry::File(file.clone())
            }
            first => first.unwrap_or_else(|| Entry::File(file.clone())),
        }
    }

    fn is_safe_in_git(&self, path: &Path, bytes: &[u8]) -> bool {
        let is_safe = |bytes: &[u8]| {
            self.repositories.has_blob(path, bytes)
                && (self.checkpoint.is_careful_git() || self.repositories.can_reach(path, bytes))
        };
        is_safe(bytes) || (bytes.contains(&b'\r') && is_safe(&bytes.replace("\r\n", "\n")))
    }

    fn conversation(&self) -> &Conversation {
        let new = || Conversation::up_to(self.reader.store, &self.checkpoint.call, self.transcript);
        self.conversation.get_or_init(new)
    }

    fn places(&self) -> &Places {
        let new = || {
            Places::new(
                self.checkpoint.call.project.as_ref(),
                self.reader.store.path(),
            )
        };
        self.places.get_or_init(new)
    }
}

/// Whether most lines are gone. Spaces and punctuation do not count, as a formatter changes those.
fn is_rewritten(old: &[u8], new: &[u8]) -> bool {
    let lines = |text: &[u8]| -> Vec<Vec<u8>> {
        let letters = |line: &[u8]| {
            line.iter()
                .copied()
                .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
                .collect()
        };
        text.lines()
            .map(letters)
            .filter(|line: &Vec<u8>| !line.is_empty())
            .collect()
    };
    let (old, new) = (lines(old), lines(new));
    let kept: HashSet<&Vec<u8>> = new.iter().collect();
    let gone = old.iter().filter(|line| !kept.contains(line)).count();
    2 * gone > old.len() && old.concat() != new.concat()
}
