//! Whether git has the bytes that a file held.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
    time::Instant,
};

use gix_hash::ObjectId;
use gix_object::bstr::ByteSlice;

use crate::repository::{self, Objects, Repository, Tracked};

/// Where a person would look for a file: the last commit, and the tracked and untracked parts of the newest stash.
const REVISIONS: [&str; 3] = ["HEAD", "refs/stash", "refs/stash^3"];

/// Each work tree's repository, opened once. Past the deadline, git is taken to have nothing.
pub struct Repositories {
    opened: RefCell<HashMap<PathBuf, Option<Rc<Opened>>>>,
    deadline: Instant,
}

struct Opened {
    repository: Repository,
    objects: Objects,
    tracked: OnceCell<Option<Tracked>>,
}

impl Repositories {
    pub fn new(deadline: Instant) -> Self {
        Self {
            opened: RefCell::default(),
            deadline,
        }
    }

    fn around(&self, path: &Path) -> Option<Rc<Opened>> {
        let work_tree = repository::root(path).filter(|_| Instant::now() < self.deadline)?;
        let open = || {
            let repository = Repository::open(work_tree, self.deadline).ok()??;
            Some(Rc::new(Opened {
                objects: repository.database().ok()?,
                repository,
                tracked: OnceCell::new(),
            }))
        };
        self.opened
            .borrow_mut()
            .entry(work_tree.to_owned())
            .or_insert_with(open)
            .clone()
    }

    /// Whether the repository around a path has such a blob, even one that nothing refers to.
    pub fn has_blob(&self, path: &Path, bytes: &[u8]) -> bool {
        self.around(path).is_some_and(|opened| {
            opened
                .objects
                .id_of(bytes)
                .is_some_and(|id| opened.objects.has(id))
        })
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        self.around(path)
            .is_some_and(|opened| opened.staged_at(path).is_some())
    }

    /// Whether it has those bytes under that path, where a person would look.
    pub fn can_reach(&self, path: &Path, bytes: &[u8]) -> bool {
        let find = || {
            let opened = self.around(path)?;
            let Opened {
                repository,
                objects,
                ..
            } = &*opened;
            let id = objects.id_of(bytes);
            let name = repository::name_in(repository.work_tree(), path)?;
            let mut commits = REVISIONS
                .iter()
                .filter_map(|revision| repository.commit(revision).ok()?);
            if commits.any(|commit| objects.blob_at(commit, name.as_bstr()) == id) {
                return Some(true);
            }
            Some(opened.staged_at(path) == id)
        };
        find().unwrap_or(false)
    }
}

impl Opened {
    fn staged_at(&self, path: &Path) -> Option<ObjectId> {
        let tracked = self
            .tracked
            .get_or_init(|| Tracked::of(&self.repository).ok())
            .as_ref()?;
        tracked.blob_at(repository::name_in(&tracked.work_tree, path)?.as_bstr())
    }
}
