//! Looks things up in checkpoints, and in the commits that they refer to.

use std::{
    cell::RefCell,
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, bail};
use gix_hash::ObjectId;
use gix_index::entry::Mode;
use gix_object::bstr::ByteSlice;

use super::Store;
use crate::{
    repository::{self, Objects, Tree},
    system::os::Stamp,
    undo::{
        checkpoint::{Call, Checkpoint, Commit, Sweep},
        entry::{self, Content, Digest, Entry, File, Listing, Shortfall},
    },
};

/// It keeps what it has read, as many checkpoints share a listing or a commit.
pub struct Reader<'a> {
    pub store: &'a Store,
    bases: RefCell<HashMap<Digest, Rc<Listing>>>,
    trees: RefCell<HashMap<String, Rc<Tree>>>,
    repositories: RefCell<HashMap<OsString, Rc<Objects>>>,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            bases: RefCell::default(),
            trees: RefCell::default(),
            repositories: RefCell::default(),
        }
    }

    pub fn base(&self, sweep: &Sweep) -> Result<Rc<Listing>> {
        let Some(digest) = sweep.base else {
            return Ok(Rc::default());
        };
        if let Some(base) = self.bases.borrow().get(&digest) {
            return Ok(base.clone());
        }
        let base = self
            .store
            .get_value(&digest)
            .context("cannot read a list of files")?;
        let base = Rc::new(base);
        self.bases.borrow_mut().insert(digest, Rc::clone(&base));
        Ok(base)
    }

    /// A sweep's listing, which leaves out the files that its commit stands for.
    pub fn listing(&self, sweep: &Sweep) -> Result<Listing> {
        let mut listing = Listing::clone(&*self.base(sweep)?);
        for (path, entry) in &sweep.delta {
            match entry {
                Some(entry) => listing.insert(path.clone(), entry.clone()),
                None => listing.remove(path),
            };
        }
        Ok(listing)
    }

    /// All the listings of a checkpoint as one.
    pub fn listed(&self, checkpoint: &Checkpoint) -> Result<Listing> {
        let mut listed = Listing::new();
        let mut sweeps: Vec<&Sweep> = checkpoint.sweeps.iter().collect();
        sweeps.sort_by_key(|sweep| sweep.root.len());
        for sweep in sweeps {
            listed.append(&mut self.listing(sweep)?);
        }
        for path in checkpoint.named.keys() {
            if let Some(entry) = self.entry(checkpoint, path.as_ref()) {
                listed.insert(path.clone(), entry);
            }
        }
        Ok(listed)
    }

    /// What was at a path, if the checkpoint says.
    pub fn entry(&self, checkpoint: &Checkpoint, path: &Path) -> Option<Entry> {
        let named = checkpoint.named.get(path.as_os_str());
        let is_copy = |entry: &Entry| {
            entry.is_saved() && !entry.is_linked() && !matches!(entry, Entry::Mode(_))
        };
        if named.is_some_and(is_copy) {
            return named.cloned();
        }
        let swept = checkpoint.sweep_around(path);
        let swept = swept.and_then(|sweep| self.entry_in(sweep, path));
        let swept = swept.filter(|swept| swept.is_saved() || !named.is_some_and(Entry::is_linked));
        swept.or_else(|| named.cloned())
    }

    /// Why what a call saved cannot be brought back, if so.
    pub fn why_not_restorable(&self, call: &Call, saved: &Entry) -> Option<&'static str> {
        let Entry::File(file) = saved else {
            return (*saved == Entry::Skipped).then_some("it was passed over");
        };
        match file.content {
            Content::Object(_) | Content::Blob { .. } => None,
            Content::Linked(number) => match Entry::at(&self.store.link(&call.id, number)) {
                Entry::File(linked) if linked.is_unwritten_since(file) => None,
                Entry::File(_) => Some("it was written to before it was deleted"),
                _ => Some("it was too large to copy, and outlived the call"),
            },
            Content::Unsaved(Shortfall::TooLarge) => Some("it was too large to save"),
            Content::Unsaved(Shortfall::NoRoom) => Some("there was no room to save it"),
            Content::Unsaved(Shortfall::OutOfTime | Shortfall::TooMany) => {
                Some("there was no time to save it")
            }
            Content::Unsaved(_) => Some("it was not saved"),
        }
    }

    fn entry_in(&self, sweep: &Sweep, path: &Path) -> Option<Entry> {
        match self.nearest_listed(sweep, path).ok()? {
            Some((listed, entry)) if listed == path => Some(entry),
            Some((_, Entry::Skipped)) => None,
            Some((_, Entry::Folder { .. })) | None => self.committed(sweep, path),
            Some(_) => Some(Entry::Absent),
        }
    }

    /// Whether a sweep looked into the folder in which a path would be.
    pub fn has_looked_for(&self, checkpoint: &Checkpoint, path: &Path) -> bool {
        checkpoint.sweep_around(path).is_some_and(|sweep| {
            let nearest = self.nearest_listed(sweep, path);
            !matches!(nearest, Err(_) | Ok(Some((_, Entry::Skipped))))
        })
    }

    /// The listing's entry for a path, or else for the nearest folder above it.
    fn nearest_listed<'p>(
        &self,
        sweep: &Sweep,
        path: &'p Path,
    ) -> Result<Option<(&'p Path, Entry)>> {
        let base = self.base(sweep)?;
        Ok(path.ancestors().find_map(|above| {
            let key = above.as_os_str();
            let entry = sweep.delta.get(key).map_or(base.get(key), Option::as_ref)?;
            Some((above, entry.clone()))
        }))
    }

    /// The file or folder that a sweep's commit has at a path.
    fn committed(&self, sweep: &Sweep, path: &Path) -> Option<Entry> {
        let commit = sweep.commit.as_ref()?;
        let tree = self.tree(commit).ok()?;
        let name = repository::name_in(sweep.root.as_ref(), path)?;
        let Some((mode, id)) = tree.get(&name) else {
            let has_files = repository::under(&tree, name.as_bstr()).next().is_some();
            return has_files.then_some(Entry::Folder {
                mode: entry::executable(commit.file_mode),
            });
        };
        let is_executable = match Mode::from_bits(*mode)? {
            Mode::FILE => false,
            Mode::FILE_EXECUTABLE => true,
            _ => return None,
        };
        Some(Entry::File(File {
            mode: entry::committed_mode(commit.file_mode, is_executable),
            stamp: Stamp::default(),
            born_ns: 0,
            is_settled: false,
            content: Content::Blob {
                objects: commit.objects.clone(),
                id: id.to_string(),
            },
        }))
    }

    /// The paths at which a sweep's commit may differ from what a later sweep of the same folder found.
    pub fn committed_that_may_differ(&self, sweep: &Sweep, later: &Sweep) -> Result<Vec<PathBuf>> {
        if later.commit.is_none() {
            return self.committed_under(sweep, sweep.root.as_ref());
        }
        let earlier = self.listing(sweep)?;
        let mut paths = Vec::new();
        for (path, entry) in self.listing(later)? {
            if earlier.get(&path).is_some_and(|entry| !entry.is_folder()) {
                continue;
            }
            // It may stand where a whole folder was.
            if !entry.is_folder() && entry != Entry::Skipped {
                paths.extend(self.committed_under(sweep, path.as_ref())?);
            }
            paths.push(path.into());
        }
        Ok(paths)
    }

    /// The files that a sweep's commit has under a path.
    fn committed_under(&self, sweep: &Sweep, path: &Path) -> Result<Vec<PathBuf>> {
        let root = Path::new(&sweep.root);
        let (Some(commit), Some(name)) = (&sweep.commit, repository::name_in(root, path)) else {
            return Ok(Vec::new());
        };
        let tree = self.tree(commit)?;
        let names = repository::under(&tree, name.as_bstr());
        Ok(names
            .filter_map(|name| repository::path_in(root, name))
            .collect())
    }

    pub fn tree(&self, commit: &Commit) -> Result<Rc<Tree>> {
        if let Some(tree) = self.trees.borrow().get(&commit.id) {
            return Ok(tree.clone());
        }
        let read = || {
            let id: ObjectId = commit.id.parse()?;
            self.repository(&commit.objects, id)?.tree_of(id)
        };
        let tree = read().with_context(|| format!("git no longer has the commit {}", commit.id))?;
        let tree = Rc::new(tree);
        self.trees
            .borrow_mut()
            .insert(commit.id.clone(), tree.clone());
        Ok(tree)
    }

    /// The bytes of a copy or a blob, checked against their hash.
    pub fn bytes(&self, content: &Content) -> Result<Vec<u8>> {
        match content {
            Content::Object(digest) => self.store.get(digest),
            Content::Blob { objects, id } => {
                let id: ObjectId = id.parse()?;
                let blob = self.repository(objects, id)?.blob(id);
                blob.context("it was committed, and git cannot give it back")
            }
            Content::Linked(_) | Content::Unsaved(_) => bail!("there is no copy of it"),
        }
    }

    fn repository(&self, folder: &OsStr, id: ObjectId) -> Result<Rc<Objects>> {
        if let Some(objects) = self.repositories.borrow().get(folder) {
            return Ok(objects.clone());
        }
        let objects = Rc::new(Objects::open(folder.as_ref(), id.kind())?);
        self.repositories
            .borrow_mut()
            .insert(folder.to_owned(), objects.clone());
        Ok(objects)
    }
}
