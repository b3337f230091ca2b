//! Prints a plan, or a timeline of calls.

use std::path::{Path, PathBuf};

use crate::{
    cli::terminal::{bold, out},
    home, text,
    text::units::Size,
    undo::{
        checkpoint::Call,
        entry::{Entry, File},
        history::{Change, History, Plan, Step},
        refs::Lost,
    },
};

/// How many ordinary steps are shown before the question. Those that overwrite newer work are all shown.
const MAX_STEPS: usize = 40;
/// How many paths a timeline names for each verb.
const MAX_LISTED: usize = 4;

pub fn path(history: &History, path: &Path) -> String {
    let in_project = path
        .strip_prefix(history.project())
        .ok()
        .filter(|inner| *inner != Path::new(""));
    let in_home = || Some(Path::new("~").join(path.strip_prefix(home::user_dir()?).ok()?));
    let short = in_project
        .map(Path::to_owned)
        .or_else(in_home)
        .unwrap_or_else(|| path.to_owned());
    text::printable(&short.to_string_lossy()).replace('\n', "\\n")
}

fn heading(history: &History, call: &Call) {
    let inside = format!(
        "{}{}",
        history.project().display(),
        std::path::MAIN_SEPARATOR
    );
    out!(
        "{}  {}  {}  {}",
        bold(text::one_line(&call.id, 24)),
        text::local_time(jiff::Timestamp::from_nanosecond(call.time_ns.into()).unwrap_or_default()),
        text::one_line(&call.agent, 24),
        text::one_line(&call.subject.replace(&inside, ""), 100)
    );
}

pub fn plan(history: &History, plan: &Plan, shows_all: bool) {
    heading(history, plan.call());
    if plan.is_late {
        out!("This changed after the call had ended, so it may be someone else's doing.");
    } else if plan.is_open_ended {
        out!("It is not known when the call ended, so some of this may be someone else's doing.");
    }
    out!();
    let mut room = if shows_all { usize::MAX } else { MAX_STEPS };
    let mut hidden = 0;
    let mut steps = plan.steps.iter().peekable();
    while let Some((step_path, step)) = steps.next() {
        // A folder that only comes back to hold its files goes without saying.
        let is_filled = steps
            .peek()
            .is_some_and(|(next, _)| next.starts_with(step_path));
        if is_filled && step.wanted.is_folder() && step.found == Entry::Absent {
            continue;
        } else if room == 0 && !step.is_changed_since {
            hidden += 1;
            continue;
        }
        room = room.saturating_sub(1);
        let (verb, note) = describe(step);
        line(
            verb,
            &format!("{}{note}", path(history, step_path)),
            step.is_changed_since,
        );
    }
    if hidden > 0 {
        out!("  and {hidden} more; `--dry-run` shows all");
    }
    for step in &plan.refs {
        let lost = &step.change.lost;
        let title = text::one_line(&lost.title(), 200);
        match lost {
            Lost::Tip {
                old, new: Some(_), ..
            } => line(
                "move back",
                &format!("{title} (to {old:.7})"),
                step.is_changed_since,
            ),
            Lost::Tip { old, .. } => line(
                "bring back",
                &format!("{title} (at {old:.7})"),
                step.is_changed_since,
            ),
            Lost::Stash { .. } | Lost::Staged { .. } => line("bring back", &title, false),
        }
    }
    for (lost, why) in plan
        .beyond
        .iter()
        .take(if shows_all { usize::MAX } else { MAX_STEPS })
    {
        line(
            "cannot",
            &format!("{}: {}", path(history, lost), text::printable(why)),
            false,
        );
    }
}

/// Points to work that is still lost, in case that is what the user is after.
pub fn earlier_losses(history: &History, plan: &Plan) {
    for earlier in history.earlier_losses(plan).take(MAX_LISTED) {
        let files = earlier
            .steps
            .iter()
            .filter(|(_, step)| step.wanted.file().is_some_and(File::has_stamp));
        let names: Vec<String> = files
            .take(MAX_LISTED)
            .map(|(file, _)| path(history, file))
            .collect();
        out!(
            "hint: an earlier call destroyed {}; `wasm-hook undo {}` brings that back",
            names.join(", "),
            earlier.call().id
        );
    }
}

fn line(verb: &str, what: &str, is_changed_since: bool) {
    let warning = if is_changed_since {
        bold("  ! changed since the call")
    } else {
        String::new()
    };
    out!("  {verb:10}  {what}{warning}");
}

/// What a step does, and a note to follow its path.
fn describe(step: &Step) -> (&'static str, String) {
    match (&step.wanted, &step.found) {
        (Entry::Absent, _) => ("remove", String::new()),
        (Entry::Mode(mode), _) | (Entry::Folder { mode }, Entry::Folder { .. }) => {
            ("set mode", format!(" (to {mode:o})"))
        }
        (Entry::Folder { .. }, Entry::Absent) => ("bring back", "/".to_owned()),
        (Entry::Folder { .. }, Entry::Link { .. }) => {
            ("bring back", "/ (in place of a link)".to_owned())
        }
        (Entry::Folder { .. }, _) => ("bring back", "/ (in place of a file)".to_owned()),
        (_, Entry::Folder { .. }) => (
            "bring back",
            " (in place of a folder and all in it)".to_owned(),
        ),
        (Entry::File(file), Entry::Absent) if file.stamp.size > 0 => (
            "bring back",
            format!(" ({})", Size(file.stamp.size).rounded()),
        ),
        (_, Entry::Absent) => ("bring back", String::new()),
        _ => ("revert", String::new()),
    }
}

/// The latest calls that changed anything, or one call in full. The newest comes last, nearest to the prompt.
pub fn timeline(history: &History, only: Option<usize>, paths: &[PathBuf], count: usize) {
    let limit = if only.is_some() {
        usize::MAX
    } else {
        MAX_LISTED
    };
    let positions = (0..history.records.len())
        .rev()
        .filter(|position| only.is_none_or(|only| only == *position));
    let described = positions.map(|position| (position, lines_of(history, position, paths, limit)));
    let calls: Vec<_> = described
        .filter(|(_, lines)| !lines.is_empty())
        .take(count)
        .collect();
    if calls.is_empty() {
        eprintln!("No saved call has changed anything.");
    }
    for (position, lines) in calls.into_iter().rev() {
        heading(history, &history.records[position].checkpoint.call);
        for line in lines {
            out!("    {line}");
        }
    }
}

fn lines_of(history: &History, position: usize, paths: &[PathBuf], limit: usize) -> Vec<String> {
    let mut changes = match history.changes(position) {
        Ok(changes) => changes,
        Err(error) => return vec![text::printable(&format!("damaged: {error:#}"))],
    };
    if !paths.is_empty() {
        changes
            .files
            .retain(|change| paths.iter().any(|path| change.path.starts_with(path)));
        changes.refs.clear();
    }
    let mut lines = Vec::new();
    for (is_late, prefix) in [(false, ""), (true, "afterwards, ")] {
        for verb in ["removed", "changed", "moved", "created"] {
            let fits = |change: &&Change| {
                change.is_late == is_late
                    && change.verb(&history.records[position].checkpoint) == verb
            };
            let named = changes.files.iter().filter(fits);
            let count = named.clone().count();
            let slash = |change: &Change| if change.before.is_folder() { "/" } else { "" };
            let first: Vec<String> = named
                .take(limit)
                .map(|change| path(history, &change.path) + slash(change))
                .collect();
            match count - first.len() {
                _ if count == 0 => {}
                0 => lines.push(format!("{prefix}{verb} {}", first.join(", "))),
                more => lines.push(format!(
                    "{prefix}{verb} {} and {more} more",
                    first.join(", ")
                )),
            }
        }
    }
    for change in &changes.refs {
        let verb = if matches!(change.lost, Lost::Tip { new: Some(_), .. }) {
            "moved"
        } else {
            "removed"
        };
        lines.push(format!(
            "{verb} {}",
            text::one_line(&change.lost.title(), 200)
        ));
    }
    lines
}
