//! A project's checkpoints in order, and what each call changed.
//!
//! A call's outcome says what was different when it ended. Whatever else differs at the next look, which is the next
//! checkpoint that has the path or else the disk, changed *late*. That may be the call's doing, if it left a process
//! running, or the user's. So late changes are only offered where the call has none of its own.

mod plan;

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    ffi::OsString,
    path::{Path, PathBuf},
    rc::Rc,
    time::Instant,
};

use anyhow::Result;

pub use self::plan::{Plan, Step};
use super::{
    DAY,
    checkpoint::{Checkpoint, Commit, Intent, Record, Sweep},
    compare::{self, Present},
    entry::Entry,
    finish,
    places::Places,
    refs::{Lost, RefChange, Refs},
    save,
    store::{Reader, Store},
};
use crate::repository;

pub struct History<'a> {
    pub reader: Reader<'a>,
    /// The oldest first.
    pub records: Vec<Record>,
    /// Why some checkpoints could not be read.
    pub unreadable: Vec<anyhow::Error>,
    places: Places,
    present: Present,
    /// Each swept folder as it is now.
    looks: RefCell<HashMap<OsString, Rc<Sweep>>>,
    deadline: Instant,
}

pub struct Change {
    pub path: PathBuf,
    pub before: Entry,
    pub after: Entry,
    pub is_late: bool,
}

#[derive(Default)]
pub struct Changes {
    pub files: Vec<Change>,
    pub refs: Vec<RefChange>,
    /// The folders whose committed files cannot be among them, and why.
    pub gaps: Vec<(PathBuf, String)>,
}

impl<'a> History<'a> {
    /// Reads one of the store's folders of checkpoints.
    pub fn load(store: &'a Store, folder: &Path) -> Self {
        let mut records = Vec::new();
        let mut unreadable = Vec::new();
        for filed in Store::checkpoints_in(folder) {
            match Store::read(&filed.path) {
                Ok(record) => records.push(record),
                // A call may have superseded it just now.
                Err(_) if !filed.path.exists() => {}
                Err(error) => unreadable.push(error),
            }
        }
        let project = records
            .first()
            .map(|record| record.checkpoint.call.project.clone());
        Self {
            reader: Reader::new(store),
            places: Places::new(project.unwrap_or_default().as_ref(), store.path()),
            records,
            unreadable,
            present: Present::default(),
            looks: RefCell::default(),
            deadline: Instant::now() + DAY,
        }
    }

    pub fn project(&self) -> &Path {
        &self.places.project
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.records
            .iter()
            .position(|record| record.checkpoint.call.id == id)
    }

    /// What the call at a position changed, and what changed after it.
    pub fn changes(&self, position: usize) -> Result<Changes> {
        let Record {
            checkpoint,
            outcome,
        } = &self.records[position];
        let mut changes = Changes {
            refs: match outcome {
                Some(outcome) if !checkpoint.call.is_background => outcome.refs.clone(),
                _ => finish::lost_refs(self.reader.store, checkpoint, self.deadline),
            },
            ..Changes::default()
        };
        let mut saved = self.reader.listed(checkpoint)?;
        let mut committed = BTreeSet::new();
        let mut rewound = BTreeSet::new();
        for sweep in checkpoint
            .sweeps
            .iter()
            .filter(|sweep| sweep.commit.is_some())
        {
            match self.committed_candidates(position, sweep) {
                Ok(paths) => committed.extend(paths),
                Err(error) => changes
                    .gaps
                    .push((sweep.root.clone().into(), error.to_string())),
            }
            rewound.extend(
                self.rewound_files(position, sweep, &changes.refs)
                    .unwrap_or_default(),
            );
        }
        committed.extend(rewound.iter().cloned());
        committed.extend(
            outcome
                .iter()
                .flat_map(|outcome| outcome.changed.keys().map(PathBuf::from)),
        );
        committed.retain(|path| !saved.contains_key(path.as_os_str()));
        for path in &committed {
            if let Some(entry) = self.reader.entry(checkpoint, path) {
                saved.insert(path.into(), entry);
            }
        }

        for (path, before) in saved {
            let at_end = outcome
                .as_ref()
                .and_then(|outcome| outcome.changed.get(&path));
            let path = PathBuf::from(path);
            let (after, is_own) = match at_end {
                Some(after) => (after.clone(), true),
                None => {
                    let Some(after) = self.next_difference(position, &path, &before) else {
                        continue;
                    };
                    let is_own = match outcome {
                        _ if checkpoint.call.is_background || rewound.contains(&path) => true,
                        // Committed files were not looked at when the call ended, but their times tell.
                        Some(outcome) if !outcome.is_loss && committed.contains(&path) => after
                            .file()
                            .is_none_or(|file| file.stamp.changed_ns <= outcome.time_ns),
                        Some(_) => false,
                        None => true,
                    };
                    (after, is_own)
                }
            };
            changes.files.push(Change {
                path,
                before,
                after,
                is_late: !is_own,
            });
        }
        Ok(changes)
    }

    /// What the next look at a path found, if that is not what was saved.
    fn next_difference(&self, position: usize, path: &Path, before: &Entry) -> Option<Entry> {
        // A sweep passes over output, so its silence only counts for what an earlier sweep did list.
        let was_swept = !self.records[position]
            .checkpoint
            .named
            .contains_key(path.as_os_str());
        for Record { checkpoint, .. } in &self.records[position + 1..] {
            let after = match self.reader.entry(checkpoint, path) {
                // From here on, any other mode is that call's doing.
                Some(Entry::Mode(mode)) if before.mode() == Some(mode) => {
                    let now = self.present.entry(path);
                    return (now.mode().is_none()).then_some(now);
                }
                Some(Entry::Mode(_)) => continue,
                Some(entry) => entry,
                None if was_swept && self.reader.has_looked_for(checkpoint, path) => Entry::Absent,
                None => continue,
            };
            return compare::entries_differ(&self.reader, before, &after).then_some(after);
        }
        self.present.change_from(before, path)
    }

    /// The committed files that may have changed between a sweep and the next of the same folder.
    fn committed_candidates(&self, position: usize, sweep: &Sweep) -> Result<Vec<PathBuf>> {
        let root = Path::new(&sweep.root);
        let mut paths = Vec::new();
        for Record { checkpoint, .. } in &self.records[position + 1..] {
            let named = checkpoint.named.keys().map(PathBuf::from);
            paths.extend(named.filter(|path| path.starts_with(root)));
            if let Some(next) = checkpoint.sweep_of(root) {
                paths.extend(self.reader.committed_that_may_differ(sweep, next)?);
                return Ok(paths);
            }
        }
        let look = || Rc::new(save::look(root, &self.places.store, self.deadline));
        let now = self
            .looks
            .borrow_mut()
            .entry(sweep.root.clone())
            .or_insert_with(look)
            .clone();
        paths.extend(self.reader.committed_that_may_differ(sweep, &now)?);
        Ok(paths)
    }

    /// If the call moved the branch that was checked out off its commits, the files that differ between the two.
    fn rewound_files(
        &self,
        position: usize,
        sweep: &Sweep,
        refs: &[RefChange],
    ) -> Option<Vec<PathBuf>> {
        let digest = self.records[position].checkpoint.refs.get(&sweep.root)?;
        let head = self.reader.store.get_value::<Refs>(digest).ok()?.head;
        let new = refs.iter().find_map(|change| match &change.lost {
            Lost::Tip { name, new, .. } if *name == head && change.work_tree == sweep.root => {
                new.clone()
            }
            _ => None,
        })?;
        let old = sweep.commit.as_ref()?;
        let before = self.reader.tree(old).ok()?;
        let after = self
            .reader
            .tree(&Commit {
                id: new,
                ..old.clone()
            })
            .ok()?;
        let differing = before
            .iter()
            .filter(|(name, entry)| after.get(*name) != Some(entry));
        Some(
            differing
                .filter_map(|(name, _)| repository::path_in(sweep.root.as_ref(), name.as_ref()))
                .collect(),
        )
    }
}

impl Change {
    /// One word for what happened.
    pub fn verb(&self, checkpoint: &Checkpoint) -> &'static str {
        match (&self.before, &self.after) {
            (_, Entry::Absent)
                if !self.is_late && checkpoint.intent(&self.path) == Some(Intent::Keep) =>
            {
                "moved"
            }
            (Entry::Absent, _) => "created",
            (_, Entry::Absent) => "removed",
            _ => "changed",
        }
    }
}
