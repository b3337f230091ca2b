//! What git holds, read in this process.
//!
//! A repository's configuration can make `git` start programs: filters, a file system monitor, or
//! a fetch of a missing object. So nothing here runs `git`, writes a file or takes a lock. Whatever
//! cannot be read is an error, and callers must take an error to mean that work could be lost.
//!
//! To learn what `git restore src` would discard, a caller opens the repository around the
//! command's directory and asks for `changes(&["src"])`. That compares `HEAD` with the index
//! (`staged`) and the index with the disk (`work_tree`), and gives `src/app.py: modified`.

mod config;
mod conversion;
mod ignores;
mod location;
mod objects;
mod pathspec;
mod refs;
mod reftable;
mod revision;
mod staged;
mod tracked;
mod unpushed;
pub mod unsaved;
mod untracked;
mod work_tree;

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use gix_hash::ObjectId;
use gix_object::bstr::{BStr, BString};

use self::{config::Config, location::Location, pathspec::Pathspec, refs::Refs};
pub use self::{
    conversion::hashes_to,
    ignores::Ignores,
    location::{main_work_tree, root},
    objects::{Objects, Tree, under},
    tracked::{BlobCheck, Committed, Tracked, name_in, path_in},
    untracked::{Untracked, UntrackedKind},
};

use crate::{system::disk, text::units::Size};

/// The most that one object may claim to need.
const MAX_ALLOCATION: u64 = 1 << 30;
/// How many folders deep a tree is followed.
const MAX_DEPTH: usize = 256;

/// How a tracked file differs from its last commit, from the least to the most that is at stake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It is gone, and git has all that it held.
    Deleted,
    /// It has changed on disk, but git has been told to leave it alone.
    Skipped,
    /// Its change is in the index only.
    Staged,
    /// It has changed on disk, or cannot be shown to be the same.
    Modified,
    /// A merge left it unresolved.
    Conflicted,
}

impl Change {
    /// The name that rules see.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deleted => "deleted",
            Self::Skipped => "skipped",
            Self::Staged => "staged",
            Self::Modified => "modified",
            Self::Conflicted => "conflicted",
        }
    }
}

/// Changes by path from the work tree's root.
pub type Changes = BTreeMap<BString, Change>;

/// A work tree and its repository, as seen from one directory.
pub struct Repository {
    location: Location,
    config: Config,
    refs: Refs,
    /// When a long reading gives up.
    deadline: Instant,
}

/// The branch around a directory, or seven hex digits when `HEAD` is detached.
pub fn branch(dir: &Path) -> Option<String> {
    let location = Location::find(dir).ok()??;
    let hash = config::object_format(&location).ok()?;
    Refs::open(&location, hash).ok()?.describe_head().ok()?
}

impl Repository {
    /// The repository that `git` would use in `dir`; `None` if there is none.
    pub fn open(dir: &Path, deadline: Instant) -> Result<Option<Self>> {
        for name in wasm_hook_actions::GIT_LOCATION_VARIABLES {
            if env::var_os(name).is_some() {
                bail!("`{name}` is set");
            }
        }
        let location = Location::find(dir)?;
        location
            .map(|location| Self::at(location, deadline))
            .transpose()
    }

    /// The one that `git init` would make in `dir`. It can only say which files it would take.
    pub fn yet_to_be_made(dir: &Path, deadline: Instant) -> Result<Self> {
        let work_tree = disk::resolve(dir);
        let location = Location {
            prefix: PathBuf::new(),
            git_dir: work_tree.join(".git"),
            common_dir: work_tree.join(".git"),
            work_tree,
        };
        Self::at(location, deadline)
    }

    fn at(location: Location, deadline: Instant) -> Result<Self> {
        let refs = Refs::open(&location, config::object_format(&location)?)?;
        let config = Config::load(&location, refs.symbolic_target("HEAD")?.as_deref())?;
        Ok(Self {
            location,
            config,
            refs,
            deadline,
        })
    }

    pub fn exists(&self) -> bool {
        self.location.git_dir.exists()
    }

    /// The full name that a symbolic ref such as `HEAD` points at.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.refs.symbolic_target(name)
    }

    /// Each value that the configuration has for a key such as `push.default`, the weakest first.
    pub fn settings(&self, key: &str) -> Vec<String> {
        self.config.texts(key)
    }

    /// The full names of the refs that start with `prefix`.
    pub fn ref_names(&self, prefix: &str) -> Result<Vec<String>> {
        self.refs.names(prefix)
    }

    /// The object that a full ref name leads to. For an annotated tag, that is the tag.
    pub fn object_of(&self, name: &str) -> Result<Option<ObjectId>> {
        self.refs.resolve(name)
    }

    /// Each stash with its message, the oldest first. Of a reftable's, only the newest is known.
    pub fn stashes(&self) -> Result<Vec<(ObjectId, String)>> {
        let log = read_if_present(&self.location.common_dir.join("logs/refs/stash"))?;
        let mut stashes = Vec::new();
        for line in gix_ref::file::log::iter::forward(&log) {
            let line = line?;
            stashes.push((line.new_oid(), line.message.to_string()));
        }
        if stashes.is_empty() {
            let newest = self.refs.resolve("refs/stash")?;
            stashes.extend(newest.map(|id| (id, "stash".to_owned())));
        }
        Ok(stashes)
    }

    pub fn database(&self) -> Result<Objects> {
        Objects::open(&self.objects_folder(), self.refs.hash())
    }

    pub fn work_tree(&self) -> &Path {
        &self.location.work_tree
    }

    pub fn objects_folder(&self) -> PathBuf {
        self.location.common_dir.join("objects")
    }

    /// A file that git made with the user's usual permissions.
    pub fn head_file(&self) -> PathBuf {
        self.location.git_dir.join("HEAD")
    }

    /// The tracked files that differ from `HEAD`. With no pathspec, that is in the whole work tree.
    pub fn changes(&self, pathspecs: &[String]) -> Result<Changes> {
        let index = self.index()?;
        let pathspec = Pathspec::new(pathspecs, &self.location, self.config.case())?;
        let mut changes = staged::compare(self, &index, &pathspec)?;
        for (path, on_disk) in work_tree::compare(self, &index, &pathspec)? {
            let change = changes.entry(path).or_insert(on_disk);
            *change = on_disk.max(*change);
        }
        Ok(changes)
    }

    /// What lies in the work tree and not in the index. `excludes` are further ignore patterns.
    pub fn untracked(&self, pathspecs: &[String], excludes: &[String]) -> Result<Vec<Untracked>> {
        let pathspec = Pathspec::new(pathspecs, &self.location, self.config.case())?;
        let index = self.index()?;
        untracked::list(self, &index, pathspec, excludes)
    }

    /// Whether a file is tracked, or `git add` would take it. Its path has its links resolved.
    pub fn would_track(&self, path: &Path) -> Result<bool> {
        let work_tree = self.work_tree();
        let Some(name) = name_in(work_tree, path).filter(|name| !name.starts_with(b".git/")) else {
            return Ok(false);
        };
        let mut ignores = Ignores::of(self)?;
        let mut inner = work_tree.to_owned();
        for part in path.strip_prefix(work_tree)? {
            ignores = ignores.enter(&inner)?;
            inner.push(part);
            if ignores.ignores(
                name_in(work_tree, &inner).unwrap_or_default().as_ref(),
                inner != path,
            ) {
                return Ok(self.index()?.entry_by_path(name.as_ref()).is_some());
            }
        }
        Ok(true)
    }

    /// The folders of the submodules that are checked out.
    pub fn submodules(&self, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        let index = self.index()?;
        let pathspec = Pathspec::new(pathspecs, &self.location, self.config.case())?;
        let mut folders = Vec::new();
        for entry in index.entries() {
            let path = entry.path(&index);
            if !entry.mode.is_submodule() || !pathspec.includes(path) {
                continue;
            }
            let folder = self.on_disk(path)?;
            if folder.join(".git").exists() {
                folders.push(folder);
            }
        }
        Ok(folders)
    }

    fn index(&self) -> Result<gix_index::File> {
        let path = self.location.git_dir.join("index");
        // Opening a named pipe would wait for a writer.
        ensure!(
            path.is_file() || !path.exists(),
            "its index is not a regular file"
        );
        // Git does not verify the checksum on reading either.
        gix_index::File::at_or_default(path, self.refs.hash(), true, Default::default())
            .context("cannot read its index")
    }

    fn objects(&self) -> Result<gix_odb::Handle> {
        objects::open(&self.objects_folder(), self.refs.hash())
    }

    /// Where a path from the index or a tree lies.
    fn on_disk(&self, path: &BStr) -> Result<PathBuf> {
        Ok(self.location.work_tree.join(gix_path::from_bstr(path)?))
    }

    fn check_time(&self) -> Result<()> {
        ensure!(Instant::now() < self.deadline, "reading it takes too long");
        Ok(())
    }
}

/// The bytes of `.gitignore` or `.gitattributes`. Git does not follow a link in their place.
fn read_pattern_file(path: &Path) -> Result<Vec<u8>> {
    if !path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
    {
        return Ok(Vec::new());
    }
    read_if_present(path)
}

/// The bytes of one of git's own small files; none if it does not exist.
fn read_if_present(path: &Path) -> Result<Vec<u8>> {
    // `/dev/null` is the usual way to name no file.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    Ok(disk::read(path, Size::mib(100))?.unwrap_or_default())
}
