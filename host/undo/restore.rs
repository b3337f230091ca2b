//! Carries out a plan. Whatever it replaces is saved first, so a restore can itself be undone.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gix_object::bstr::ByteSlice;

use super::{
    DAY,
    checkpoint::{Call, Checkpoint, Intent},
    compare::Present,
    entry::{Content, Entry, File},
    finish,
    history::{Plan, Step},
    refs::{self, Refs},
    save::{self, Copier, Named},
    store::Reader,
};
use crate::{
    repository,
    system::{disk, os},
    text::units::Size,
};

/// What its owner needs of a folder to put things in it.
const OWNER_ALL: u32 = 0o700;

/// What could not be restored, and why.
pub type Failures = Vec<(String, anyhow::Error)>;

struct Restore<'a> {
    reader: &'a Reader<'a>,
    plan: &'a Plan<'a>,
    /// The present state.
    saved: Checkpoint,
    /// The mode that each folder is to end with, once it has been filled.
    folder_modes: BTreeMap<PathBuf, u32>,
    prepared: BTreeSet<PathBuf>,
    failures: Failures,
    deadline: Instant,
}

/// `call` describes the restore itself. `progress` hears how many steps are done.
pub fn run(
    reader: &Reader,
    plan: &Plan,
    call: Call,
    mut progress: impl FnMut(usize),
) -> Result<Failures> {
    let deadline = Instant::now() + DAY;
    let _lock = reader
        .store
        .share(Instant::now() + Duration::from_secs(60))?;
    let mut restore = Restore {
        reader,
        plan,
        saved: Checkpoint {
            call,
            ..Checkpoint::default()
        },
        folder_modes: BTreeMap::new(),
        prepared: BTreeSet::new(),
        failures: Vec::new(),
        deadline,
    };
    let unsaved = restore
        .save_present()
        .context("cannot save the present state, so nothing was changed")?;

    let (removals, others): (Vec<_>, Vec<_>) = plan
        .steps
        .iter()
        .partition(|(_, step)| step.wanted == Entry::Absent);
    for (done, (path, step)) in removals.into_iter().rev().chain(others).enumerate() {
        progress(done);
        let is_at_stake = |inner: &PathBuf| {
            inner == path || (replaces_folder(&step.wanted) && inner.starts_with(path))
        };
        let result = if unsaved.iter().any(is_at_stake) {
            Err(anyhow!(
                "what is there now cannot be saved first\nhint: move it away, and try again"
            ))
        } else {
            restore.apply(path, step)
        };
        restore.note(path, result);
    }
    for (folder, mode) in restore.folder_modes.clone().into_iter().rev() {
        restore.note(&folder, os::set_mode(&folder, mode).map_err(Into::into));
    }
    restore.restore_refs();
    // Without an outcome it still has all that it saved.
    let _ = finish::restore(reader.store, &restore.saved, deadline);
    Ok(restore.failures)
}

impl Restore<'_> {
    fn note(&mut self, path: &Path, result: Result<()>) {
        if let Err(error) = result {
            self.failures.push((path.display().to_string(), error));
        }
    }

    /// Writes the restore's own checkpoint. Returns the paths that it could not save.
    fn save_present(&mut self) -> Result<Vec<PathBuf>> {
        let store = self.reader.store;
        let call = self.saved.call.clone();
        // The user may have taken their time over the plan.
        let present = Present::default();
        let mut targets = BTreeMap::new();
        let mut absent = Vec::new();
        for (path, step) in &self.plan.steps {
            let found = present.entry(path);
            if found == Entry::Absent {
                absent.push((path.into(), found));
                continue;
            }
            let named = Named {
                intent: if matches!(step.wanted, Entry::Mode(_)) {
                    Intent::Chmod
                } else {
                    Intent::Delete
                },
                is_tree: replaces_folder(&step.wanted),
                command: None,
            };
            targets.insert(path.clone(), named);
        }
        let copier = Copier::new(store, &call.id, self.deadline, Size(u64::MAX));
        let (named, unsaved) = save::before_restore(&targets, &copier, call.project.as_ref());
        self.saved.named = named;
        self.saved.named.extend(absent);
        for work_tree in self.plan.checkpoint.refs.keys() {
            if let Ok(refs) = Refs::at(work_tree.as_ref(), self.deadline) {
                self.saved
                    .refs
                    .insert(work_tree.clone(), copier.put_value(&refs)?);
            }
        }
        store.add(&self.saved)?;
        Ok(unsaved.into_iter().map(|unsaved| unsaved.path).collect())
    }

    fn apply(&mut self, path: &Path, step: &Step) -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        let is_real = folder.is_dir() && disk::resolve(folder) == folder;
        if !is_real && step.wanted == Entry::Absent {
            return Ok(());
        }
        ensure!(is_real, "`{}` is not a folder", folder.display());
        let found = Entry::at(path);
        self.ensure_saved(path, &found, &step.wanted)?;
        if !matches!(step.wanted, Entry::Mode(_)) {
            self.prepare(folder)?;
        }
        match (&step.wanted, &found) {
            (Entry::Absent, Entry::Absent) => {}
            (Entry::Absent, Entry::Folder { .. }) => {
                // It stays if anything else has been put in it.
                if fs::remove_dir(path).is_ok() {
                    self.folder_modes.remove(path);
                }
            }
            (Entry::Absent, _) => fs::remove_file(path)?,
            (Entry::Mode(mode) | Entry::Folder { mode }, Entry::Folder { .. }) => {
                self.open_folder(path, *mode)?
            }
            (Entry::Mode(mode), Entry::File(_)) => os::set_mode(path, *mode)?,
            (Entry::Folder { mode }, _) => {
                if found != Entry::Absent {
                    fs::remove_file(path)?;
                }
                os::create_private_dir(path)?;
                os::copy_owner(&folder.metadata()?, path);
                self.open_folder(path, *mode)?;
            }
            (Entry::Link { target }, _) => {
                let draft = disk::draft_names()
                    .make_in(os::without_length_limit(folder), |draft| {
                        os::symlink(target.as_ref(), draft)
                    })?;
                self.put_in_place(draft.into_temp_path(), path, &found)?;
            }
            (Entry::File(file), _) => self.write_file(path, folder, file, &found)?,
            (Entry::Mode(_) | Entry::Skipped, _) => bail!("it is no longer there"),
        }
        Ok(())
    }

    /// Fails if what is about to be replaced is not what was saved a moment ago.
    fn ensure_saved(&self, path: &Path, found: &Entry, wanted: &Entry) -> Result<()> {
        let is_saved = match (self.saved.named.get(path.as_os_str()), found) {
            (_, Entry::Absent) => true,
            (_, Entry::Skipped) => {
                bail!("something other than a file, a folder or a link is there")
            }
            _ if matches!(wanted, Entry::Mode(_)) => true,
            (Some(Entry::File(saved)), Entry::File(now)) => now.is_unwritten_since(saved),
            (Some(Entry::Folder { .. }), Entry::Folder { .. }) => true,
            (saved, _) => saved == Some(found),
        };
        ensure!(is_saved, "it is being changed right now");
        Ok(())
    }

    /// Makes a folder writable for now, and removes the drafts of a restore that was killed.
    fn prepare(&mut self, folder: &Path) -> Result<()> {
        if self.prepared.insert(folder.to_owned()) {
            let mode = os::mode(&folder.metadata()?);
            if mode & OWNER_ALL != OWNER_ALL && cfg!(unix) {
                self.open_folder(folder, mode)?;
            }
            disk::remove_abandoned_drafts(folder);
        }
        Ok(())
    }

    fn open_folder(&mut self, folder: &Path, mode: u32) -> Result<()> {
        os::set_mode(folder, mode | OWNER_ALL)?;
        if mode & OWNER_ALL == OWNER_ALL {
            self.folder_modes.remove(folder);
        } else {
            self.folder_modes.insert(folder.to_owned(), mode);
        }
        Ok(())
    }

    fn write_file(&mut self, path: &Path, folder: &Path, file: &File, found: &Entry) -> Result<()> {
        if let Content::Linked(number) = file.content {
            let link = self.reader.store.link(&self.plan.call().id, number);
            let draft = disk::draft_names().make_in(os::without_length_limit(folder), |draft| {
                fs::hard_link(&link, draft)
            })?;
            os::set_mode(draft.path(), file.mode)?;
            self.put_in_place(draft.into_temp_path(), path, found)?;
            // From now on it would only mirror the file.
            return Ok(fs::remove_file(link)?);
        }
        let mut draft = disk::draft_in(folder)?;
        match &file.content {
            Content::Object(digest) => self.reader.store.copy_out(digest, draft.as_file_mut())?,
            other => draft.write_all(&self.reader.bytes(other)?)?,
        }
        if found.file().is_some() {
            draft.as_file().sync_all()?;
        } else if let Ok(nanoseconds @ 1..) = u64::try_from(file.stamp.modified_ns) {
            // One that replaces a file stays new, so that a build notices it.
            draft
                .as_file()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds))?;
        }
        let model = if found.file().is_some() { path } else { folder };
        os::copy_owner(&model.metadata()?, draft.path());
        os::set_mode(draft.path(), file.mode)?;
        self.put_in_place(draft.into_temp_path(), path, found)
    }

    fn put_in_place(
        &mut self,
        draft: tempfile::TempPath,
        path: &Path,
        found: &Entry,
    ) -> Result<()> {
        if found.is_folder() {
            fs::remove_dir_all(path)?;
            self.folder_modes
                .retain(|folder, _| !folder.starts_with(path));
        }
        Ok(draft
            .persist(os::without_length_limit(path))
            .map_err(|failure| failure.error)?)
    }

    fn restore_refs(&mut self) {
        let mut rewound = BTreeSet::new();
        for step in &self.plan.refs {
            let (work_tree, lost) = (Path::new(&step.change.work_tree), &step.change.lost);
            match lost.restore(work_tree) {
                Err(error) => self.failures.push((lost.title(), error)),
                Ok(())
                    if refs::open(work_tree, self.deadline)
                        .is_ok_and(|repository| lost.is_head_of(&repository)) =>
                {
                    rewound.insert(work_tree);
                }
                Ok(()) => {}
            }
        }
        for (work_tree, digest) in &self.plan.checkpoint.refs {
            let work_tree = Path::new(work_tree);
            if !self.saved.refs.contains_key(work_tree.as_os_str()) {
                continue;
            }
            let is_restored = |name: &[u8]| {
                let path = repository::path_in(work_tree, name.as_bstr());
                rewound.contains(work_tree)
                    || path.is_some_and(|path| self.plan.steps.contains_key(&path))
            };
            let refs = self.reader.store.get_value::<Refs>(digest);
            if let Err(error) =
                refs.and_then(|refs| refs.restore_index(work_tree, is_restored, self.deadline))
            {
                self.failures.push(("what was staged".to_owned(), error));
            }
        }
    }
}

/// Whether restoring this takes away any folder that is in its place, with all that is in it.
fn replaces_folder(wanted: &Entry) -> bool {
    matches!(wanted, Entry::File(_) | Entry::Link { .. })
}
