//! Chooses a call to undo, and works out what on disk would have to change.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Change, History};
use crate::{
    system::os::Stamp,
    undo::{
        checkpoint::{Call, Checkpoint, Outcome, Record},
        compare,
        entry::{Entry, File},
        loss::Losses,
        places,
        refs::{self, Lost, RefChange},
    },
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
    /// Whether it is not known when the call ended.
    pub is_open_ended: bool,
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
            if is_beyond_repair || self.is_damage(&plan, record) {
                return Ok(Some(plan));
            } else if second_best.is_none() && (!plan.is_empty() || self.has_lost_work(&plan)) {
                second_best = Some(plan);
            }
        }
        Ok(second_best)
    }

    /// The calls before this one whose loss of work has not been undone, the latest first.
    pub fn earlier_losses(&self, plan: &Plan) -> impl Iterator<Item = Plan<'_>> {
        let end = self.position(&plan.call().id).unwrap_or(0);
        let is_loss = |position: &usize| {
            self.records[*position]
                .outcome
                .as_ref()
                .is_some_and(|outcome| outcome.is_loss)
        };
        let plans = (0..end)
            .rev()
            .filter(is_loss)
            .filter_map(|position| self.plan(position, &[]).ok());
        plans.filter(|plan| !plan.is_late && !plan.is_empty())
    }

    /// A build's new output, a switch of branches, or the user's own edit after a call is not what they mean to undo.
    fn is_damage(&self, plan: &Plan, record: &Record) -> bool {
        let call = plan.call();
        let is_careful_git = plan.checkpoint.is_careful_git() && call.undoes.is_none();
        let losses = Losses::new(&self.reader, plan.checkpoint, None, self.deadline);
        let named = plan.checkpoint.intents.keys().map(Path::new);
        let is_folder = |path: &&Path| {
            plan.checkpoint
                .named
                .get(path.as_os_str())
                .is_some_and(Entry::is_folder)
        };
        let like_output: Vec<&Path> = named
            .filter(is_folder)
            .filter(|path| self.places.may_be_work(path, self.deadline))
            .collect();
        let matters = |(path, step): (&PathBuf, &Step)| {
            let is_seen_at_end = |outcome: &Outcome| outcome.changed.contains_key(path.as_os_str());
            let is_unsure = record.outcome.as_ref().is_some_and(|outcome| {
                step.found == Entry::Absent
                    && !is_seen_at_end(outcome)
                    && !call.is_background
                    && has_changed_around(path, outcome)
            });
            if plan.is_late || is_careful_git || is_unsure {
                losses.is_loss(path, &step.wanted, &step.found)
            } else {
                !self.places.is_output(path)
                    || losses.is_tracked(path)
                    || like_output.iter().any(|folder| path.starts_with(folder))
            }
        };
        let is_dropped = |step: &RefStep| {
            !is_careful_git || matches!(step.change.lost, Lost::Tip { new: None, .. })
        };
        plan.refs.iter().any(is_dropped) || plan.steps.iter().any(matters)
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
            is_open_ended: checkpoint.call.is_background
                || self.records[position].outcome.is_none(),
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
            plan.beyond.extend(changes.gaps);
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
        if let Some(why) = self.reader.why_not_restorable(plan.call(), &wanted) {
            plan.beyond.push((path.to_owned(), why.to_owned()));
            return;
        }
        let step = Step {
            is_changed_since: is_changed_since && found != Entry::Absent,
            wanted,
            found,
        };
        plan.steps.insert(path.to_owned(), step);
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

/// Whether the nearest folder above a path has had entries added or removed since a call ended.
fn has_changed_around(path: &Path, outcome: &Outcome) -> bool {
    let folder = path.ancestors().find_map(Stamp::of);
    folder.is_some_and(|folder| folder.modified_ns > outcome.time_ns)
}
