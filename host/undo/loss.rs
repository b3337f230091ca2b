//! Tells the loss of someone's work from an ordinary edit, and from an agent clearing up after itself.

use std::{
    cell::{LazyCell, OnceCell, RefCell},
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use gix_object::bstr::ByteSlice;

use super::{
    checkpoint::{Checkpoint, Intent},
    entry::{Content, Entry, File},
    places::{self, Places},
    store::{Filed, Reader, Store},
};
use crate::{
    repository::{self, Objects, Repository},
    system::{disk, os},
    text::units::Size,
};

/// A larger file is judged by its size alone.
const MAX_READ: Size = Size::mib(16);

pub struct Losses<'a> {
    reader: &'a Reader<'a>,
    checkpoint: &'a Checkpoint,
    transcript: Option<&'a str>,
    deadline: Instant,
    places: OnceCell<Places>,
    conversation: OnceCell<Conversation>,
    repositories: RefCell<HashMap<PathBuf, Option<Objects>>>,
}

struct Conversation {
    started_ns: i64,
    /// Its checkpoints before this one, the oldest first. Each is read when it is first needed.
    earlier: Vec<(Filed, OnceCell<Option<Checkpoint>>)>,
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
            deadline,
            places: OnceCell::new(),
            conversation: OnceCell::new(),
            repositories: RefCell::default(),
        }
    }

    /// Whether a change destroyed work that is older than the conversation, and that git lacks.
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
        let is_small = file.stamp.size <= MAX_READ.0;
        let old = LazyCell::new(|| {
            is_small
                .then(|| self.reader.bytes(&file.content).ok())
                .flatten()
        });
        let is_destroyed = match after.file() {
            None => true,
            Some(now) if intent == Some(Intent::Edit) => now.stamp.size == 0,
            Some(now) if now.stamp.size < file.stamp.size / 2 => true,
            Some(now) if now.is_unwritten_since(file) => false,
            Some(_) => match disk::read(path, MAX_READ).ok().flatten() {
                Some(new) if self.has_git(path, &new) => true,
                new => {
                    intent == Some(Intent::Replace)
                        && self.is_replaced(file, old.as_deref(), new.as_deref())
                }
            },
        };
        is_destroyed
            && !self.places().is_output(path)
            && !self.is_conversations_own(path, file)
            && !old.as_ref().is_some_and(|old| self.has_git(path, old))
    }

    /// Whether most lines are gone of a file that the conversation had not written to yet.
    fn is_replaced(&self, file: &File, old: Option<&[u8]>, new: Option<&[u8]>) -> bool {
        if let (Some(old), Some(new)) = (old, new) {
            let kept: HashSet<&[u8]> = new.lines().map(<[u8]>::trim_ascii).collect();
            let lines = old
                .lines()
                .map(<[u8]>::trim_ascii)
                .filter(|line| !line.is_empty());
            let (same, gone): (Vec<_>, Vec<_>) = lines.partition(|line| kept.contains(line));
            if gone.len() <= same.len() {
                return false;
            }
        }
        file.stamp.modified_ns <= self.conversation().started_ns
    }

    /// An editor that saves by renaming makes a file look new, so its first appearance is what counts.
    fn is_conversations_own(&self, path: &Path, file: &File) -> bool {
        let Conversation {
            started_ns,
            earlier,
        } = self.conversation();
        if file.born_ns <= *started_ns {
            return false;
        }
        let checkpoints = earlier.iter().filter_map(|(filed, read)| {
            read.get_or_init(|| Some(Store::read(&filed.path).ok()?.checkpoint))
                .as_ref()
        });
        let mut entries = checkpoints.filter_map(|checkpoint| self.reader.entry(checkpoint, path));
        match entries.find(|entry| !matches!(entry, Entry::Mode(_))) {
            Some(Entry::File(first)) => first.born_ns > *started_ns,
            _ => true,
        }
    }

    fn conversation(&self) -> &Conversation {
        self.conversation.get_or_init(|| {
            let call = &self.checkpoint.call;
            let mut filed =
                Store::checkpoints_in(&self.reader.store.folder_of(call.project.as_ref()));
            filed.retain(|filed| {
                filed.conversation == call.conversation && filed.time_ns < call.time_ns
            });
            let first_ns = filed.first().map_or(call.time_ns, |first| first.time_ns);
            let transcript = self
                .transcript
                .and_then(|path| fs::metadata(path).ok()?.created().ok());
            Conversation {
                started_ns: transcript.map_or(first_ns, os::nanoseconds).min(first_ns),
                earlier: filed
                    .into_iter()
                    .map(|filed| (filed, OnceCell::new()))
                    .collect(),
            }
        })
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

    /// Whether the repository around a path has these bytes, with either kind of line end.
    fn has_git(&self, path: &Path, bytes: &[u8]) -> bool {
        let Some(work_tree) = repository::root(path).filter(|_| Instant::now() < self.deadline)
        else {
            return false;
        };
        let open = || {
            Repository::open(work_tree, self.deadline)
                .ok()??
                .database()
                .ok()
        };
        let mut repositories = self.repositories.borrow_mut();
        let objects = repositories
            .entry(work_tree.to_owned())
            .or_insert_with(open);
        objects.as_ref().is_some_and(|objects| {
            objects.has_blob_of(bytes)
                || (bytes.contains(&b'\r') && objects.has_blob_of(&bytes.replace("\r\n", "\n")))
        })
    }
}
