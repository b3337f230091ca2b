//! Makes a call's checkpoint, before the call runs.
//!
//! [`targets`] reads the call's actions. Paths that the call names are saved by [`named`], and folders that it might
//! change anywhere by [`sweep`]. So for `rm old.csv && make`, `old.csv` is named, and the project is swept.

mod copier;
mod named;

mod sweep;
mod targets;
mod walk;

use std::{
    collections::{BTreeMap, VecDeque},
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use wasm_hook_actions::Analysis;

pub use self::{
    copier::Copier,
    sweep::look,
    targets::{Named, could_damage},
};
use self::{sweep::Sweeper, targets::Targets, walk::Git};
use super::{
    Settings,
    checkpoint::{Call, Checkpoint, Intent, Record},
    entry::{Entry, Listing, Shortfall},
    places::Places,
    refs::Refs,
    store::{Reader, Store},
};

/// How long one call may spend on saving.
pub const BUDGET: Duration = Duration::from_secs(2);
/// What a checkpoint's own file is taken to add to the store.
const CHECKPOINT_BYTES: u64 = 4096;

/// A path that a call names, and that could not be saved.
pub struct Unsaved {
    pub path: PathBuf,
    pub named: Named,
    pub why: Shortfall,
}

impl Unsaved {
    fn of(path: &Path, named: Named, why: Shortfall) -> Self {
        Self {
            path: path.to_owned(),
            named,
            why,
        }
    }
}

pub struct Saver<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub deadline: Instant,
    /// Whether to write nothing, and only find what could not be saved.
    pub is_dry_run: bool,
}

#[derive(Default)]
pub struct Saved {
    pub unsaved: Vec<Unsaved>,
    /// What a sweep had to leave out.
    pub unswept: Vec<(PathBuf, Shortfall)>,
    /// The project, if it needed a sweep and is too wide for one.
    pub too_wide: Option<PathBuf>,
    /// `None` if no checkpoint was written.
    pub written: Option<Written>,
}

/// A checkpoint whose call may yet be refused.
pub struct Written {
    call: Call,
    roots: Vec<PathBuf>,
    /// An earlier call whose checkpoint this one makes needless.
    superseded: Option<Call>,
    bytes: u64,
    _lock: fs::File,
}

impl Saver<'_> {
    pub fn save(&self, mut call: Call, analysis: &Analysis) -> Saved {
        let places = Places::new(call.project.as_ref(), self.store.path());
        let targets = Targets::of(analysis, &places, self.deadline);
        call.project = places.project.clone().into();
        call.discards = targets.discards;
        let mut saved = Saved::default();
        let writes = self.settings.enabled && !self.is_dry_run;
        if writes && targets.is_project_too_wide {
            saved.too_wide = Some(places.project.clone());
        }
        for (path, named) in &targets.unlisted {
            saved
                .unsaved
                .push(Unsaved::of(path, *named, Shortfall::TooMany));
        }
        if targets.named.is_empty() && targets.swept.is_empty() && targets.work_trees.is_empty() {
            return saved;
        }

        let lock = writes.then(|| self.store.share(self.deadline));
        let obstacle = match &lock {
            Some(Err(_)) => Some(Shortfall::Unwritable),
            _ if !self.settings.enabled => Some(Shortfall::SwitchedOff),
            _ => None,
        };
        let copier = Copier::new(self.store, &call.id, self.deadline, self.settings.max_size)
            .dry_run(self.is_dry_run)
            .hindered_by(obstacle);
        let (named, unsaved) = named::save(&targets.named, &copier, &places);
        saved.unsaved.extend(unsaved);
        let Some(lock) = lock else { return saved };

        let intents = targets
            .named
            .iter()
            .map(|(path, named)| (path.into(), named.intent));
        let mut checkpoint = Checkpoint {
            call: call.clone(),
            intents: intents.collect(),
            named,
            ..Checkpoint::default()
        };
        let written = lock.and_then(|lock| {
            let superseded =
                self.sweep_all(&mut checkpoint, &targets, &copier, &places, &mut saved)?;
            self.store.add(&checkpoint)?;
            Ok(Written {
                call: call.clone(),
                roots: checkpoint
                    .sweeps
                    .iter()
                    .map(|sweep| sweep.root.clone().into())
                    .collect(),
                superseded,
                bytes: copier.added() + CHECKPOINT_BYTES,
                _lock: lock,
            })
        });
        match written {
            Ok(written) => saved.written = Some(written),
            Err(error) => {
                self.store.discard(&call);
                saved.add_failure(&error, &targets, &places);
            }
        }
        saved
    }

    /// Adds the sweeps and the refs. Returns the earlier call whose checkpoint says nothing more, if any.
    fn sweep_all(
        &self,
        checkpoint: &mut Checkpoint,
        targets: &Targets,
        copier: &Copier,
        places: &Places,
        saved: &mut Saved,
    ) -> Result<Option<Call>> {
        let reader = Reader::new(self.store);
        let sweeper = Sweeper {
            copier,
            reader: &reader,
            store: &places.store,
            named: &checkpoint.named,
            trusts_links: !targets.may_write_before_delete,
            max_bytes: self.settings.max_size.0 / 4,
        };
        let mut last: Option<Record> = None;
        let mut records_read = 0;
        let mut is_as_before = true;
        let mut roots = VecDeque::from(targets.swept.clone());
        while let Some(root) = roots.pop_front() {
            if checkpoint.sweeps.iter().any(|sweep| sweep.root == root) {
                continue;
            } else if copier.is_late() {
                saved.unswept.push((root, Shortfall::OutOfTime));
                continue;
            }
            if last
                .as_ref()
                .and_then(|last| last.checkpoint.sweep_of(&root))
                .is_none()
            {
                last = Store::read(&self.store.latest(&root)).ok();
                records_read += 1;
            }
            let git = Git::at(&root, self.deadline);
            if let Some(git) = git.as_ref().filter(|_| targets.work_trees.contains(&root))
                && let Ok(refs) = Refs::of(&git.repository, &git.tracked)
            {
                checkpoint
                    .refs
                    .insert(root.clone().into(), copier.put_value(&refs)?);
            }
            let last_sweep = last
                .as_ref()
                .and_then(|last| last.checkpoint.sweep_of(&root));
            let swept = sweeper.sweep(&root, git.as_ref(), last_sweep)?;
            is_as_before &= swept.is_as_before;
            roots.extend(swept.nested);
            saved.unswept.extend(swept.unsaved);
            checkpoint.sweeps.push(swept.sweep);
        }
        // A work tree that is too wide to sweep still has refs.
        for root in &targets.work_trees {
            if !checkpoint.refs.contains_key(root.as_os_str())
                && let Ok(refs) = Refs::at(root, self.deadline)
            {
                checkpoint
                    .refs
                    .insert(root.into(), copier.put_value(&refs)?);
            }
        }
        let last =
            last.filter(|last| records_read == 1 && is_as_before && adds_nothing(last, checkpoint));
        Ok(last.map(|last| last.checkpoint.call))
    }
}

/// Whether a call changed nothing, and its checkpoint covers nothing that a later one does not.
fn adds_nothing(earlier: &Record, later: &Checkpoint) -> bool {
    let Record {
        checkpoint,
        outcome,
    } = earlier;
    let is_unchanged = outcome
        .as_ref()
        .is_some_and(|outcome| outcome.changed.is_empty() && outcome.refs.is_empty());
    is_unchanged
        && !checkpoint.call.is_background
        && checkpoint.call.project == later.call.project
        && checkpoint.named.is_empty()
        && checkpoint.sweeps.len() == later.sweeps.len()
        && (checkpoint.refs.is_empty() || checkpoint.refs == later.refs)
}

impl Saved {
    /// Without a checkpoint, nothing at all is saved.
    fn add_failure(&mut self, error: &anyhow::Error, targets: &Targets, places: &Places) {
        let why = error
            .downcast_ref()
            .map_or(Shortfall::Unwritable, Shortfall::of_writing);
        self.unsaved.clear();
        for (path, named) in &targets.named {
            if named.intent < Intent::Keep
                && Entry::at(path) != Entry::Absent
                && !places.is_disposable(path)
            {
                self.unsaved.push(Unsaved::of(path, *named, why));
            }
        }
        self.unswept = targets
            .swept
            .iter()
            .map(|root| (root.clone(), why))
            .collect();
    }
}

impl Written {
    /// For a call that may go ahead. Returns whether it is time to trim the store.
    pub fn keep(self, store: &Store, subject: &str, settings: &Settings) -> bool {
        // The checkpoint is whole without any of these.
        let _ = store.point(&store.pending(&self.call.conversation, subject), &self.call);
        for root in &self.roots {
            let _ = store.point(&store.latest(root), &self.call);
        }
        if let Some(earlier) = &self.superseded {
            store.discard(earlier);
        }
        store.count(self.bytes, settings).unwrap_or(false)
    }

    /// For a call that has been refused.
    pub fn discard(self, store: &Store, settings: &Settings) {
        store.discard(&self.call);
        // Its copies stay until the next trim.
        let _ = store.count(self.bytes, settings);
    }
}

/// Saves what a restore is about to replace.
pub fn before_restore(
    targets: &BTreeMap<PathBuf, Named>,
    copier: &Copier,
    project: &Path,
) -> (Listing, Vec<Unsaved>) {
    named::save_all(targets, copier, &Places::new(project, copier.store.path()))
}
