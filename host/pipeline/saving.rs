//! Undo's part in a call: saving before the tool runs, and telling of a loss after it.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use super::{background, conversation, judge::Judgement, live::Hook};
use crate::{
    agents::{Call, Carries},
    audit, capabilities,
    event::{Event, PRE_TOOL_USE, Phase},
    repository::unsaved::{self, State},
    rules::RuleSet,
    system::{disk, os},
    text::{self, messages, units::Size},
    undo::{
        GUARD,
        checkpoint::{self, Intent},
        entry::Shortfall,
        finish::{self, Ending, Report},
        save::{self, Saver, Unsaved, Written},
        store::Store,
        trim,
    },
    verdict::{Citation, Effect, Objection, Verdict},
};

const CHECK: &str = "undo.unsaved";
/// The keys by which agents' shell tools are told not to wait.
const BACKGROUND_KEYS: [&str; 2] = ["run_in_background", "is_background"];
/// How many unsaved paths are asked about, and how many paths a notice names.
const MAX_NAMED: usize = 3;
/// From this size on, the user hears that a delete has not made room yet.
const NOTABLE_SIZE: Size = Size::mib(1 << 10);
/// Saving ends this long before the process's deadline.
const TIME_TO_FINISH: Duration = Duration::from_millis(500);

/// A checkpoint whose call has not been answered yet.
pub struct Provisional {
    written: Written,
    subject: String,
}

impl Hook<'_> {
    /// Saves what the call could destroy. What cannot be saved becomes a question in the judgement.
    pub(super) fn save(
        &self,
        id: &str,
        rule_set: &RuleSet,
        judgement: &mut Judgement,
    ) -> Option<Provisional> {
        let event = judgement.event.clone()?;
        let is_guarded = judgement.runs.iter().any(|run| run.rule.name == GUARD);
        if event.name != PRE_TOOL_USE
            || judgement.verdict.refuses()
            || !(rule_set.undo.enabled || is_guarded)
        {
            return None;
        }
        event.catalog.get_or_init(|| rule_set.catalog.clone());
        let analysis = event.analysis();
        if !analysis.actions.iter().any(save::could_damage) {
            return None;
        }
        let saver = Saver {
            store: &Store::of(self.home),
            settings: &rule_set.undo,
            deadline: self.budget(),
            is_dry_run: self.options.dry_run,
        };
        let saved = saver.save(describe(id, &event), analysis);

        let objections = self.objections(&event, &saved.unsaved);
        self.add_objections(objections, &event, rule_set, judgement);
        if let Some(project) = &saved.too_wide {
            self.tell_once(
                &event,
                "too wide",
                &mut judgement.verdict,
                messages::undo_too_wide(shown(project, &event)),
            );
        }
        let unswept = saved.unswept.iter().map(|(path, why)| (path, *why));
        let unedited = saved
            .unsaved
            .iter()
            .filter(|unsaved| !asks(unsaved) && rule_set.undo.enabled);
        let left_out: Vec<_> = unswept
            .chain(unedited.map(|unsaved| (&unsaved.path, unsaved.why)))
            .collect();
        if let Some((_, why)) = left_out.first() {
            let paths = left_out.iter().map(|(path, _)| shown(path, &event));
            let notice = messages::undo_cut_short(naming(paths), reason(*why));
            self.tell_once(&event, "cut short", &mut judgement.verdict, notice);
        }
        Some(Provisional {
            written: saved.written?,
            subject: event.subject().unwrap_or_default(),
        })
    }

    /// Keeps the checkpoint if the tool may run.
    pub(super) fn conclude(&self, provisional: Provisional, is_refused: bool, rule_set: &RuleSet) {
        let store = Store::of(self.home);
        if is_refused {
            provisional.written.discard(&store, &rule_set.undo);
        } else if provisional
            .written
            .keep(&store, &provisional.subject, &rule_set.undo)
        {
            // A store that cannot be trimmed now is tried again later.
            let _ = start_trimming(&store);
        }
    }

    /// After a tool, notes what it changed, and tells of any work that it destroyed.
    pub(super) fn finish(&self, call: &Call, verdict: &mut Verdict) {
        let event = &call.event;
        let store = Store::of(self.home);
        if event.phase() == Phase::Prompt {
            return finish::abandoned_calls(&store, &conversation::key(event), self.budget());
        }
        let Some(subject) = event.subject().filter(|_| event.phase() == Phase::Output) else {
            return;
        };
        let pending = store.pending(&conversation::key(event), &subject);
        let ending = Ending {
            transcript: event.transcript.as_deref(),
            may_be_running: event.command().is_some() && (call.agent.exit_code)(event).is_none(),
        };
        let Some(report) = finish::call(&store, &pending, &ending, self.budget()) else {
            return;
        };
        for line in lines_about(&report, event) {
            // An agent that carries only one of the two gets the line through that.
            let carries = call.agent.carries(event);
            if carries.contains(Carries::NOTICE) == carries.contains(Carries::INJECT) {
                verdict.add(Effect::Notice(line.clone()));
            }
            verdict.add(Effect::Inject(line));
        }
    }

    fn budget(&self) -> Instant {
        (Instant::now() + save::BUDGET).min(self.deadline - TIME_TO_FINISH)
    }

    fn tell_once(&self, event: &Event, topic: &str, verdict: &mut Verdict, notice: String) {
        if !self.options.dry_run && conversation::is_first_time(self.home, event, topic) {
            verdict.add(Effect::Notice(notice));
        }
    }

    /// One for each unsaved path that holds work.
    fn objections<'e>(
        &self,
        event: &'e Event,
        unsaved: &'e [Unsaved],
    ) -> impl Iterator<Item = Objection> + 'e {
        let deadline = self.budget();
        let at_stake = unsaved
            .iter()
            .filter(move |unsaved| asks(unsaved) && holds_work(&unsaved.path, event, deadline));
        at_stake.map(move |unsaved| {
            let command = unsaved
                .named
                .command
                .and_then(|index| event.analysis().commands.get(index));
            Objection {
                rule: GUARD.to_owned(),
                citation: Citation {
                    check: Some(CHECK.to_owned()),
                    command: command.map(|command| command.source.clone()),
                    path: Some(unsaved.path.to_string_lossy().into_owned()),
                },
                ..Objection::new(messages::undo_unsaved(
                    shown(&unsaved.path, event),
                    reason(unsaved.why),
                ))
            }
        })
    }

    fn add_objections(
        &self,
        objections: impl Iterator<Item = Objection>,
        event: &Arc<Event>,
        rule_set: &RuleSet,
        judgement: &mut Judgement,
    ) {
        let Some(run) = judgement
            .runs
            .iter_mut()
            .rfind(|run| run.rule.name == GUARD)
        else {
            return;
        };
        if run
            .rule
            .manifest
            .settings
            .0
            .get("profile")
            .is_some_and(|profile| profile == "minimal")
        {
            return;
        }
        let rule = run.rule.clone();
        let asks = objections
            .map(Effect::Ask)
            .filter(|ask| !rule_set.excuses(&rule, ask, event, self.home));
        for ask in asks.take(MAX_NAMED) {
            run.effects.push(ask.clone());
            judgement.verdict.add(ask);
        }
    }
}

fn describe(id: &str, event: &Event) -> checkpoint::Call {
    let is_set = |key: &&str| event.input().is_some_and(|input| input[*key] == true);
    checkpoint::Call {
        id: id.to_owned(),
        time_ns: os::nanoseconds(SystemTime::now()),
        project: event.root().into(),
        agent: event.platform.to_owned(),
        conversation: conversation::key(event),
        subject: audit::summary(event).unwrap_or_default(),
        is_background: event.analysis().has_background || BACKGROUND_KEYS.iter().any(is_set),
        ..checkpoint::Call::default()
    }
}

/// An edit keeps most of a file, and is everyday work even where nothing can be saved.
fn asks(unsaved: &Unsaved) -> bool {
    unsaved.named.intent != Intent::Edit || unsaved.why == Shortfall::TooLarge
}

/// Whether a path has anything that git lacks, and that the conversation has not just made.
fn holds_work(path: &Path, event: &Event, deadline: Instant) -> bool {
    let is_own =
        |path: &Path| capabilities::repository::is_recent(path, event.transcript.as_deref());
    let is_work = |(path, state): &(PathBuf, State)| *state == State::Modified || !is_own(path);
    let is_empty = path
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0);
    if is_empty {
        return false;
    }
    // Each look reads the repository again, and there may be thousands of paths.
    if Instant::now() > deadline {
        return true;
    }
    let found = unsaved::list(path, !path.exists(), deadline);
    found.map_or(true, |found| found.iter().any(is_work))
}

fn reason(why: Shortfall) -> String {
    match why {
        Shortfall::TooLarge => messages::undo_too_large(),
        Shortfall::TooMany | Shortfall::OutOfTime | Shortfall::NotTried => {
            messages::undo_too_much()
        }
        Shortfall::NoRoom => messages::undo_no_room(),
        Shortfall::Unreadable => messages::undo_unreadable(),
        Shortfall::Unwritable => messages::undo_unwritable(),
        Shortfall::SwitchedOff => messages::undo_switched_off(),
    }
}

fn lines_about(report: &Report, event: &Event) -> Vec<String> {
    let mut lines = Vec::new();
    let refs = report
        .refs
        .iter()
        .map(|change| text::one_line(&change.lost.title(), 80));
    let lost: Vec<String> = refs
        .chain(report.lost.iter().map(|path| shown(path, event)))
        .collect();
    if !lost.is_empty() {
        lines.push(messages::undo_lost(naming(lost.into_iter()), &report.id));
    }
    if !report.unsaved.is_empty() {
        lines.push(messages::undo_lost_for_good(naming(
            report.unsaved.iter().map(|path| shown(path, event)),
        )));
    }
    if report.held_bytes >= NOTABLE_SIZE.0 {
        lines.push(messages::undo_holds_room(Size(report.held_bytes).rounded()));
    }
    lines
}

fn shown(path: &Path, event: &Event) -> String {
    let inner = path
        .strip_prefix(disk::resolve(event.root()))
        .ok()
        .filter(|inner| *inner != Path::new(""));
    text::one_line(&inner.unwrap_or(path).to_string_lossy(), 120)
}

/// The first few, and how many more there are.
fn naming(mut items: impl ExactSizeIterator<Item = String>) -> String {
    let first: Vec<String> = items.by_ref().take(MAX_NAMED).collect();
    match items.len() {
        0 => first.join(", "),
        more => messages::some_and_more(first.join(", "), more),
    }
}

fn start_trimming(store: &Store) -> anyhow::Result<()> {
    // Otherwise each call would start one, until the first had finished.
    store.recount(0)?;
    let mut command = Command::new(env::current_exe()?);
    background::detach(command.arg(trim::COMMAND), &[])
}
