//! Chooses a call to undo, and works out what on disk would have to change.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Change, History};
use crate::undo::{
    checkpoint::{Call, Checkpoint},
    compare,
    entry::{Content, Entry, File, Shortfall},
    loss::Losses,
    places,
    refs::{self, RefChange},
};

/// For a folder that the checkpoint does not have, and that has to be there for what it does have.
const USUAL_FOLDER_MODE: u32 = 0o755;

pub struct Plan<'a> {
    pub checkpoint: &'a Checkpoint,
    /// Folders come before what is in them.
    pub steps: BTreeMap<PathBuf, Step>,
    pub refs: Vec<RefStep>,
    /// What the call changed, and cannot be brought back, with the reason.
    pub beyond: Vec<(PathBuf, String)>,
    /// Whether these changes came after the call had ended.
    pub is_late: bool,
}

pub struct Step {
    pub wanted: Entry,
    pub found: Entry,
    /// Whether a restore would overwrite something newer than what the call left.
    pub is_changed_since: bool,
}

pub struct RefStep {
    pub change: RefChange,
    pub is_changed_since: bool,
}

impl Plan<'_> {
    pub fn call(&self) -> &Call {
        &self.checkpoint.call
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.refs.is_empty()
    }
}

impl History<'_> {
    /// The plan for the latest call whose damage under these paths is still there. With no paths, that is anywhere.
    pub fn latest_plan(&self, paths: &[PathBuf]) -> Result<Option<Plan<'_>>> {
        let mut second_best = None;
        for (position, record) in self.records.iter().enumerate().rev() {
            // A restore that was cut off is to be carried on with, and not taken back.
            if record.checkpoint.call.undoes.is_some() && record.outcome.is_none() {
                continue;
            }
            let plan = self.plan(position, paths)?;
            // Where the last call's damage is beyond repair, the user must hear so, and not be offered another call.
            let is_beyond_repair = self.has_lost_work(&plan)
                && plan
                    .beyond
                    .iter()
                    .any(|(path, _)| self.present.entry(path) == Entry::Absent);
            if is_beyond_repair || self.is_damage(&plan) {
                return Ok(Some(plan));
            } else if !plan.is_empty() && second_best.is_none() {
                second_best = Some(plan);
            }
        }
        Ok(second_best)
    }

    /// A build that replaces its output, or the user's own edit after a call, is not what they mean to undo.
    fn is_damage(&self, plan: &Plan) -> bool {
        let losses = Losses::new(&self.reader, plan.checkpoint, None, self.deadline);
        let matters = |(path, step): (&PathBuf, &Step)| {
            if plan.is_late {
                losses.is_loss(path, &step.wanted, &step.found)
            } else {
                !self.places.is_output(path)
            }
        };
        !plan.refs.is_empty() || plan.steps.iter().any(matters)
    }

    /// Whether what a plan cannot bring back is more than output.
    pub fn has_lost_work(&self, plan: &Plan) -> bool {
        plan.beyond
            .iter()
            .any(|(path, _)| !self.places.is_output(path))
    }

    /// The plan for the call at a position.
    pub fn plan(&self, position: usize, paths: &[PathBuf]) -> Result<Plan<'_>> {
        let checkpoint = &self.records[position].checkpoint;
        let changes = self.changes(position)?;
        let mut plan = Plan {
            checkpoint,
            steps: BTreeMap::new(),
            refs: Vec::new(),
            beyond: Vec::new(),
            is_late: false,
        };
        if paths.is_empty() {
            plan.refs = changes
                .refs
                .into_iter()
                .filter_map(|change| self.ref_step(change))
                .collect();
        }
        let is_meant = |change: &&Change| {
            paths.is_empty() || paths.iter().any(|path| change.path.starts_with(path))
        };
        let (late, own): (Vec<&Change>, Vec<&Change>) = changes
            .files
            .iter()
            .filter(is_meant)
            .partition(|change| change.is_late);
        for change in own {
            self.add_change(&mut plan, change);
        }
        plan.is_late = plan.is_empty() && plan.beyond.is_empty();
        // There is no telling when a committed file went, so others that went may have gone with it.
        let is_unsure = |step: &Step| {
            step.found == Entry::Absent && !step.wanted.file().is_some_and(File::has_stamp)
        };
        let takes_removals = plan.refs.is_empty() && plan.steps.values().all(is_unsure);
        for change in late {
            if plan.is_late || (takes_removals && change.after == Entry::Absent) {
                self.add_change(&mut plan, change);
            }
        }
        self.add_companions(&mut plan);
        self.add_folders(&mut plan);
        if !plan.is_empty() || !plan.beyond.is_empty() {
            let gaps = changes
                .gaps
                .iter()
                .map(|gap| (self.project().to_owned(), gap.to_string()));
            plan.beyond.extend(gaps);
        }
        Ok(plan)
    }

    fn ref_step(&self, change: RefChange) -> Option<RefStep> {
        let repository = refs::open(change.work_tree.as_ref(), self.deadline).ok()?;
        if change.lost.is_back(&repository).ok()? {
            return None;
        }
        Some(RefStep {
            is_changed_since: change.lost.has_moved_on(&repository),
            change,
        })
    }

    fn add_change(&self, plan: &mut Plan, change: &Change) {
        // What a call created is left alone. Only a restore is taken back in full.
        let is_restore = plan.call().undoes.is_some();
        if change.before == Entry::Absent && !is_restore {
            return;
        }
        let is_changed_since = self
            .present
            .change_from(&change.after, &change.path)
            .is_some();
        self.add_step(plan, &change.path, change.before.clone(), is_changed_since);
    }

    fn add_step(&self, plan: &mut Plan, path: &Path, mut wanted: Entry, is_changed_since: bool) {
        let Some(found) = self.present.change_from(&wanted, path) else {
            return;
        };
        if let (Entry::File(saved), Entry::File(now)) = (&wanted, &found)
            && compare::is_on_disk(saved, now, path)
        {
            wanted = Entry::Mode(saved.mode);
        }
        if let Some(why) = self.why_not_restorable(plan.call(), &wanted) {
            return plan.beyond.push((path.to_owned(), why.to_owned()));
        }
        let step = Step {
            is_changed_since: is_changed_since && found != Entry::Absent,
            wanted,
            found,
        };
        plan.steps.insert(path.to_owned(), step);
    }

    fn why_not_restorable(&self, call: &Call, wanted: &Entry) -> Option<&'static str> {
        let Entry::File(file) = wanted else {
            return (*wanted == Entry::Skipped).then_some("it was passed over");
        };
        match file.content {
            Content::Object(_) | Content::Blob { .. } => None,
            Content::Linked(number) => match Entry::at(&self.reader.store.link(&call.id, number)) {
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

    /// A database and its companions come back together, and a companion that was not there then goes.
    fn add_companions(&self, plan: &mut Plan) {
        let restored = plan
            .steps
            .iter()
            .filter(|(_, step)| step.wanted.file().is_some());
        let companions: Vec<PathBuf> = restored
            .flat_map(|(path, _)| places::companions(path))
            .collect();
        for path in companions {
            let saved = self.reader.entry(plan.checkpoint, &path);
            let is_database = places::database_of(&path) == path;
            let wanted = saved.or((!is_database).then_some(Entry::Absent));
            if let Some(wanted) = wanted.filter(|_| !plan.steps.contains_key(&path)) {
                self.add_step(plan, &path, wanted, true);
            }
        }
    }

    /// Adds the folders that the steps need. A step is given up if a link stands where the checkpoint knows of nothing.
    fn add_folders(&self, plan: &mut Plan) {
        let needing = plan
            .steps
            .iter()
            .filter(|(_, step)| step.wanted != Entry::Absent);
        let paths: Vec<PathBuf> = needing.map(|(path, _)| path.clone()).collect();
        for path in paths {
            let mut needed = Vec::new();
            for folder in path.ancestors().skip(1) {
                let found = self.present.entry(folder);
                if found.is_folder() || found == Entry::Skipped {
                    break;
                }
                needed.push((folder, found));
            }
            let is_foreign = |(folder, found): &&(&Path, Entry)| {
                let is_inside = folder
                    .parent()
                    .is_some_and(|above| above.starts_with(self.project()));
                *found != Entry::Absent
                    && !is_inside
                    && self.reader.entry(plan.checkpoint, folder).is_none()
            };
            if let Some((folder, _)) = needed.iter().find(is_foreign) {
                let why = format!("`{}` is no longer a folder", folder.display());
                plan.steps.remove(&path);
                plan.beyond.push((path.clone(), why));
                continue;
            }
            for (folder, found) in needed {
                plan.steps.entry(folder.to_owned()).or_insert_with(|| {
                    let saved = self
                        .reader
                        .entry(plan.checkpoint, folder)
                        .filter(Entry::is_folder);
                    Step {
                        wanted: saved.unwrap_or(Entry::Folder {
                            mode: USUAL_FOLDER_MODE,
                        }),
                        is_changed_since: found != Entry::Absent,
                        found,
                    }
                });
            }
        }
    }
}
