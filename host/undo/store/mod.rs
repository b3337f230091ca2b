//! The store's folders.
//!
//! | Folder | Holds |
//! |---|---|
//! | `checkpoints/PROJECT/TIME-ID-CONVERSATION` | One for each call that was saved |
//! | `objects/SHA256` | Copies of files, and listings |
//! | `links/ID/NUMBER` | Hard links to large files that a call was to delete |
//! | `pending/`, `latest/` | Second names for checkpoints: of calls that have not ended, and of each folder's last sweep |
//!
//! Each file is written under another name and then renamed, and a checkpoint comes after all that it refers to. So
//! a process that is killed leaves only what nothing refers to. Those who save or restore share a lock, which
//! trimming takes for itself while it removes files.

mod objects;
mod reader;
mod usage;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};

pub use self::{objects::digest_of, reader::Reader, usage::bytes_in};
use super::checkpoint::{self, Call, Checkpoint, Outcome, Record};
use crate::{home::Home, system::disk, text};

pub struct Store(PathBuf);

/// A checkpoint's file, and what its name says.
pub struct Filed {
    pub path: PathBuf,
    pub time_ns: i64,
    pub id: String,
    pub conversation: String,
}

impl Store {
    pub fn of(home: &Home) -> Self {
        Self(home.undo())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Keeps trimming away, until the returned file is dropped.
    pub fn share(&self, deadline: Instant) -> Result<File> {
        disk::lock_shared(&self.0.join("store"), deadline)
    }

    /// Keeps everyone else away, until the returned file is dropped.
    pub fn lock(&self, deadline: Instant) -> Result<File> {
        disk::lock(&self.0.join("store"), deadline)
    }

    /// Keeps other trims away, until the returned file is dropped.
    pub fn lock_for_trim(&self, deadline: Instant) -> Result<File> {
        disk::lock(&self.0.join("trim"), deadline)
    }

    /// Each project's folder of checkpoints.
    pub fn projects(&self) -> Vec<PathBuf> {
        disk::children(&self.0.join("checkpoints"))
    }

    pub fn folder_of(&self, project: &Path) -> PathBuf {
        self.0.join("checkpoints").join(name_for(project))
    }

    /// The checkpoints in a project's folder, the oldest first.
    pub fn checkpoints_in(folder: &Path) -> Vec<Filed> {
        let files = folder.read_dir().into_iter().flatten().flatten();
        let mut filed: Vec<Filed> = files.filter_map(|file| Filed::of(file.path())).collect();
        filed.sort_by_key(|filed| filed.time_ns);
        filed
    }

    pub fn all_checkpoints(&self) -> Vec<Filed> {
        let projects = self.projects();
        let filed = projects
            .iter()
            .flat_map(|folder| Self::checkpoints_in(folder));
        filed.collect()
    }

    pub fn find(&self, id: &str) -> Option<Filed> {
        self.all_checkpoints()
            .into_iter()
            .find(|filed| filed.id == id)
    }

    pub fn file_of(&self, call: &Call) -> PathBuf {
        let name = format!("{:019}-{}-{}", call.time_ns, call.id, call.conversation);
        self.folder_of(call.project.as_ref()).join(name)
    }

    pub fn add(&self, checkpoint: &Checkpoint) -> Result<()> {
        Ok(write_new(
            &self.file_of(&checkpoint.call),
            &checkpoint.encode()?,
        )?)
    }

    pub fn add_outcome(&self, call: &Call, outcome: &Outcome) -> Result<()> {
        let mut file = File::options().append(true).open(self.file_of(call))?;
        Ok(file.write_all(&checkpoint::frame(outcome)?)?)
    }

    /// Removes a checkpoint and its hard links. Trimming finds whatever stays.
    pub fn discard(&self, call: &Call) {
        let _ = fs::remove_file(self.file_of(call));
        let _ = fs::remove_dir_all(self.links().join(&call.id));
    }

    pub fn read(path: &Path) -> Result<Record> {
        let read = || Record::decode(&fs::read(path)?);
        read().with_context(|| format!("cannot read the checkpoint `{}`", path.display()))
    }

    pub fn links(&self) -> PathBuf {
        self.0.join("links")
    }

    pub fn link(&self, id: &str, number: u32) -> PathBuf {
        self.links().join(id).join(number.to_string())
    }

    pub fn all_pending(&self) -> PathBuf {
        self.0.join("pending")
    }

    /// Where the event after a call finds its checkpoint.
    pub fn pending(&self, conversation: &str, subject: &str) -> PathBuf {
        let name = format!("{conversation}-{}", text::short_hash(subject));
        self.all_pending().join(name)
    }

    pub fn all_latest(&self) -> PathBuf {
        self.0.join("latest")
    }

    /// Where the next sweep of a folder finds the last one.
    pub fn latest(&self, root: &Path) -> PathBuf {
        self.all_latest().join(name_for(root))
    }

    /// Gives a checkpoint a second name. Without it, the next sweep is slower or a loss goes unmentioned.
    pub fn point(&self, name: &Path, call: &Call) -> io::Result<()> {
        let file = self.file_of(call);
        let folder = name.parent().unwrap_or(name);
        match disk::in_private_folder(folder, || fs::hard_link(&file, name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                fs::remove_file(name)?;
                fs::hard_link(&file, name)
            }
            result => result,
        }
    }
}

impl Filed {
    fn of(path: PathBuf) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.split('-');
        Some(Self {
            time_ns: parts.next()?.parse().ok()?,
            id: parts.next()?.to_owned(),
            conversation: parts.next()?.to_owned(),
            path,
        })
    }
}

fn name_for(path: &Path) -> String {
    text::short_hash(path.as_os_str().as_encoded_bytes())
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    disk::in_private_folder(folder, || disk::draft_names().tempfile_in(folder))
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}
