//! Lists where a folder differs from its last commit, or all of it if it has none. Nothing is copied here.

use std::{
    borrow::Cow,
    collections::VecDeque,
    ffi::OsString,
    fs::{DirEntry, Metadata},
    mem,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use anyhow::Result;
use gix_object::bstr::{BStr, BString, ByteSlice};
use wasm_hook_paths::output;

use crate::{
    repository::{self, BlobCheck, Committed, Ignores, Repository, Tracked, unsaved},
    system::{os, parallel},
    text::units::Size,
    undo::{
        checkpoint::{Commit, Sweep},
        entry::{self, Entry, Listing},
        folders,
    },
};

/// How many entries are listed in folders that git does not track, and in those that it ignores.
const MAX_UNTRACKED: usize = 100_000;
const MAX_IGNORED: usize = 10_000;
/// How many of those folders are read before the count is checked again.
const BATCH: usize = 64;
/// A log or the like that git does not ignore is saved while it is small.
const MAX_OUTPUT_FILE: Size = Size::mib(1);

/// A work tree's repository, as far as a walk needs it.
pub struct Git {
    pub repository: Repository,
    pub tracked: Tracked,
    pub file_mode: u32,
}

impl Git {
    /// `None` unless the folder is the root of a work tree that can be read.
    pub fn at(root: &Path, deadline: Instant) -> Option<Self> {
        root.join(".git").symlink_metadata().ok()?;
        let repository = Repository::open(root, deadline).ok()??;
        Some(Self {
            tracked: Tracked::of(&repository).ok()?,
            file_mode: entry::mode_of_file(&repository.head_file().metadata().ok()?) & 0o666,
            repository,
        })
    }

    pub fn commit(&self) -> Option<Commit> {
        Some(Commit {
            objects: self.repository.objects_folder().into(),
            id: self.tracked.commit?.to_string(),
            file_mode: self.file_mode,
        })
    }
}

pub struct Found {
    pub path: PathBuf,
    pub entry: Entry,
    /// For a file that may yet turn out to be as the commit has it.
    pub committed: Option<Committed>,
}

#[derive(Default)]
pub struct Walked {
    pub found: Vec<Found>,
    /// Work trees inside this one.
    pub nested: Vec<PathBuf>,
    /// Folders that there was no time or room for.
    pub cut_short: Vec<PathBuf>,
    /// Whether any of those is tracked.
    pub lacks_tracked: bool,
    pending: Vec<Folder>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Tracked,
    Untracked,
    Ignored,
}

struct Folder {
    path: PathBuf,
    /// Its name in the index, with a last slash. Empty for the root.
    prefix: BString,
    /// The index's entries in it.
    range: Range<usize>,
    ignores: Option<Arc<Ignores>>,
    standing: Standing,
}

/// One walk's fixed facts, which its threads share.
pub struct Walk<'a> {
    tracked: Option<&'a Tracked>,
    file_mode: u32,
    /// A file that git has not seen change, and that has not changed since this time, is its blob.
    checked_ns: i64,
    store: &'a Path,
    deadline: Instant,
    ignores: Option<Arc<Ignores>>,
    /// The last sweep's listing, whose files are looked at again.
    earlier: &'a Listing,
}

impl<'a> Walk<'a> {
    pub fn new(
        git: Option<&'a Git>,
        store: &'a Path,
        earlier: &'a Listing,
        deadline: Instant,
    ) -> Self {
        Self {
            tracked: git.map(|git| &git.tracked),
            file_mode: git.map_or(0, |git| git.file_mode),
            checked_ns: i64::MAX,
            store,
            deadline,
            ignores: git.and_then(|git| Ignores::of(&git.repository).ok()),
            earlier,
        }
    }

    /// Where git may convert files, only those that the last sweep of this commit compared are taken on trust.
    pub fn minding_conversions(self, git: &Git, check: &Result<BlobCheck>, last: &Sweep) -> Self {
        if check.as_ref().is_ok_and(|check| !check.may_convert()) {
            return self;
        }
        let compared_ns = last.whole_at_ns.filter(|_| last.commit == git.commit());
        Self {
            checked_ns: compared_ns.map_or(i64::MIN, |time| time - os::COARSE_TICK_NS as i64),
            ..self
        }
    }

    pub fn run(&self, root: &Path) -> Walked {
        let mut walked = Walked::default();
        let entry = Entry::at(root);
        if entry.is_folder() {
            walked.pending.push(Folder {
                path: root.to_owned(),
                prefix: BString::default(),
                range: self.tracked.map_or(0..0, Tracked::all),
                ignores: self.ignores.clone(),
                standing: Standing::Tracked,
            });
        }
        walked.add(root.to_owned(), entry);
        // What a person made comes before what a program may have made in bulk.
        self.visit_all(&mut walked, Standing::Tracked, usize::MAX, usize::MAX);
        self.visit_all(&mut walked, Standing::Untracked, MAX_UNTRACKED, BATCH);
        self.visit_all(&mut walked, Standing::Ignored, MAX_IGNORED, BATCH);
        walked
    }

    /// Visits the folders of one standing, the shallowest first.
    fn visit_all(&self, walked: &mut Walked, standing: Standing, limit: usize, batch: usize) {
        let start = walked.found.len();
        let mut queue = VecDeque::new();
        let mut later = Vec::new();
        loop {
            for folder in mem::take(&mut walked.pending) {
                if folder.standing == standing {
                    queue.push_back(folder);
                } else {
                    later.push(folder);
                }
            }
            if queue.is_empty() {
                walked.pending = later;
                return;
            }
            let room = limit.saturating_sub(walked.found.len() - start);
            let folders: Vec<Folder> = queue.drain(..batch.min(queue.len())).collect();
            for part in parallel::map(&folders, |folder| self.visit(folder, room)) {
                walked.found.extend(part.found);
                walked.nested.extend(part.nested);
                walked.cut_short.extend(part.cut_short);
                walked.lacks_tracked |= part.lacks_tracked;
                walked.pending.extend(part.pending);
            }
        }
    }

    fn visit(&self, folder: &Folder, room: usize) -> Walked {
        let mut walked = Walked::default();
        let Some(children) = self.read(folder, room, &mut walked) else {
            walked.add(folder.path.clone(), Entry::Skipped);
            walked.lacks_tracked = folder.standing == Standing::Tracked;
            return walked;
        };
        let mut ignores = folder.ignores.clone();
        if folder.standing != Standing::Ignored
            && children.iter().any(|(name, _)| name == ".gitignore")
        {
            ignores = ignores.map(|outer| outer.enter(&folder.path).unwrap_or(outer));
        }
        let mut seen = Vec::new();
        let mut name = folder.prefix.clone();
        for (own_name, child) in &children {
            let Some(metadata) = child.metadata().ok().filter(|_| own_name != ".git") else {
                continue;
            };
            name.truncate(folder.prefix.len());
            name.extend_from_slice(own_name.as_encoded_bytes());
            let child = Child {
                folder,
                entry: child,
                name: name.as_bstr(),
                metadata,
                ignores: &ignores,
            };
            seen.push(if child.metadata.is_dir() {
                self.add_folder(&child, &mut walked)
            } else {
                self.add_file(&child, &mut walked)
            });
        }
        self.add_missing(folder, seen, &mut walked);
        walked
    }

    fn read(
        &self,
        folder: &Folder,
        room: usize,
        walked: &mut Walked,
    ) -> Option<Vec<(OsString, DirEntry)>> {
        let children = folder
            .path
            .read_dir()
            .ok()?
            .flatten()
            .take(room.saturating_add(1));
        let mut children: Vec<_> = children.map(|child| (child.file_name(), child)).collect();
        if children.len() > room || Instant::now() > self.deadline {
            walked.cut_short.push(folder.path.clone());
            return None;
        }
        // Where a limit cuts the walk short, it should do so at the same place each time.
        if folder.standing != Standing::Tracked {
            children.sort_by(|one, other| one.0.cmp(&other.0));
        }
        Some(children)
    }

    /// Returns the index's entries that it accounts for.
    fn add_file(&self, child: &Child, walked: &mut Walked) -> Range<usize> {
        let position = self
            .tracked
            .and_then(|tracked| tracked.position(&child.folder.range, child.name));
        let (Some(tracked), Some(position)) = (self.tracked, position) else {
            let name = child.own_name();
            let is_large = child.metadata.len() > MAX_OUTPUT_FILE.0;
            // A small file with a name such as `settings.js` may be output, or may have been written by hand.
            let is_output = match (is_large, child.is_ignored()) {
                (false, false) => false,
                (true, true) => output::is_ignored_output(&name),
                _ => output::is_rebuilt(&name),
            };
            if !is_output {
                let path = child.entry.path();
                walked.add(path.clone(), Entry::of(&path, &child.metadata));
            }
            return 0..0;
        };
        let stamp = os::stamp(&child.metadata);
        let committed = tracked
            .committed(position, &stamp)
            .filter(|_| child.metadata.is_file());
        let is_implied = committed.is_some_and(|committed| {
            committed.is_untouched
                && stamp.changed_ns < self.checked_ns
                && entry::mode_of_file(&child.metadata)
                    == entry::committed_mode(self.file_mode, committed.is_executable)
                && (self.checked_ns == i64::MAX
                    || !self.earlier.contains_key(child.entry.path().as_os_str()))
        });
        if !is_implied {
            let path = child.entry.path();
            let entry = Entry::of(&path, &child.metadata);
            walked.found.push(Found {
                path,
                entry,
                committed,
            });
        }
        position..position + 1
    }

    /// Returns the index's entries that it accounts for.
    fn add_folder(&self, child: &Child, walked: &mut Walked) -> Range<usize> {
        let path = child.entry.path();
        let prefix = BString::from([child.name.as_bytes(), b"/"].concat());
        let range = self.tracked.map_or(0..0, |tracked| {
            tracked.under(&child.folder.range, prefix.as_bstr())
        });
        let standing = if !range.is_empty() {
            Standing::Tracked
        } else if child.is_ignored() {
            Standing::Ignored
        } else {
            Standing::Untracked
        };
        if standing != Standing::Tracked {
            let name = child.own_name();
            // Inside an ignored folder, a name such as `lib` says nothing.
            let is_topmost_ignored =
                standing == Standing::Ignored && child.folder.standing != standing;
            let is_output = output::is_rebuilt(&name)
                || (is_topmost_ignored
                    && output::is_ignored_output(&name)
                    && !folders::is_kept_by_someone(&path))
                || unsaved::is_cache(&path)
                || path == self.store;
            if is_output || path.join(".git").exists() {
                if !is_output {
                    walked.nested.push(path.clone());
                }
                walked.add(path, Entry::Skipped);
                return range;
            }
        }
        let mode = os::mode(&child.metadata);
        if standing != Standing::Tracked || mode != entry::executable(self.file_mode) {
            walked.add(path.clone(), Entry::Folder { mode });
        }
        walked.pending.push(Folder {
            path,
            prefix,
            range: range.clone(),
            ignores: child.ignores.clone(),
            standing,
        });
        range
    }

    /// Lists what the index has in a folder, and the disk has not.
    fn add_missing(&self, folder: &Folder, mut seen: Vec<Range<usize>>, walked: &mut Walked) {
        let Some(tracked) = self.tracked else { return };
        seen.retain(|range| !range.is_empty());
        seen.sort_by_key(|range| range.start);
        seen.push(folder.range.end..folder.range.end);
        let mut next = folder.range.start;
        let mut missing = Vec::new();
        for range in seen {
            for position in next..range.start {
                let inner = &tracked.name_at(position)[folder.prefix.len()..];
                missing.extend(inner.split_str("/").next().filter(|name| !name.is_empty()));
            }
            next = range.end;
        }
        missing.dedup();
        for path in missing
            .iter()
            .filter_map(|name| repository::path_in(&folder.path, name.as_bstr()))
        {
            // Something else may stand in its place, or a conflict may give it several entries.
            if Entry::at(&path) == Entry::Absent {
                walked.add(path, Entry::Absent);
            }
        }
    }
}

impl Walked {
    /// A later entry for a path replaces an earlier one.
    fn add(&mut self, path: PathBuf, entry: Entry) {
        self.found.push(Found {
            path,
            entry,
            committed: None,
        });
    }
}

/// One entry of a folder.
struct Child<'a> {
    folder: &'a Folder,
    entry: &'a DirEntry,
    /// As the index would have it.
    name: &'a BStr,
    metadata: Metadata,
    ignores: &'a Option<Arc<Ignores>>,
}

impl Child<'_> {
    fn own_name(&self) -> Cow<'_, str> {
        self.name[self.folder.prefix.len()..].to_str_lossy()
    }

    fn is_ignored(&self) -> bool {
        let matches = |ignores: &Arc<Ignores>| ignores.ignores(self.name, self.metadata.is_dir());
        self.folder.standing == Standing::Ignored || self.ignores.as_ref().is_some_and(matches)
    }
}
