//! A call that an agent is waiting on: asks are settled, held text is delivered, and all is recorded.

use std::time::{Duration, Instant};

use super::{Judge, Judgement, background, close};
use crate::{
    agents::{Answer, Call, carry},
    approval, audit, conversation,
    event::Phase,
    home::Home,
    language::say,
    reply::Reply,
    rules::{Catalog, Memo, Rule, config},
    runtime::{Mode, Runtime, Surroundings},
    text,
    verdict::{Effect, Verdict},
};

/// Rules must be done this long before the process's deadline, so that what they did decide is still said.
const TIME_TO_ANSWER: Duration = Duration::from_millis(60);

#[derive(Clone, Default)]
pub struct Options {
    pub approval: approval::Options,
    pub allow_on_error: bool,
    /// Whether the log gets whole payloads.
    pub debug: bool,
    /// Whether to leave no trace: no dialog, code, store or log.
    pub dry_run: bool,
}

pub struct Response {
    pub reply: Reply,
    pub answer: Answer,
    pub judgement: Judgement,
    id: String,
}

pub struct Hook<'a> {
    pub home: &'a Home,
    pub runtime: &'a Runtime,
    pub options: &'a Options,
    pub started: Instant,
    pub deadline: Instant,
}

impl Response {
    /// For a call that no rule could judge. `rules` are those that would have.
    pub fn of_failure(call: &Call, rules: &[&std::sync::Arc<Rule>], cause: &str) -> Self {
        let mut judgement = Judgement::default();
        close(&call.event, rules, format!("wasm-hook: {cause}"))
            .into_iter()
            .for_each(|effect| judgement.verdict.add(effect));
        let (answer, _) = call.fit(&judgement.verdict, "");
        Self { reply: call.agent.encode(&answer, &call.event), answer, judgement, id: audit::new_id() }
    }

    /// Logs a call that failed before its configuration was loaded.
    pub fn record_failure(&self, home: &Home, call: &Call, started: Instant, debug: bool) {
        if !config::forbids_log(&home.config()) {
            self.record(home, call, started, debug);
        }
    }

    /// Adds the call to the audit log.
    fn record(&self, home: &Home, call: &Call, started: Instant, debug: bool) {
        audit::append(home, &self.entry(home, call, started, debug));
    }

    fn entry(&self, home: &Home, call: &Call, started: Instant, debug: bool) -> audit::Entry {
        let Judgement { verdict, runs, .. } = &self.judgement;
        let own_word = || verdict.denials.first().map(|denial| &denial.reason).or(verdict.notices.first());
        audit::Entry {
            error: runs.is_empty().then(own_word).flatten().map(|text| audit::excerpt(text)),
            payload: debug.then(|| call.event.raw.clone()),
            ..audit::Entry::new(
                self.id.clone(),
                &call.event,
                self.answer.name(),
                runs.iter().map(|run| run.record(home)).collect(),
                started,
            )
        }
    }
}

impl Hook<'_> {
    pub fn respond(&self, call: &Call, catalog: &Catalog) -> Response {
        let (event, is_live) = (&call.event, !self.options.dry_run);
        let surroundings = Surroundings::new(
            self.home,
            if is_live { Mode::Live } else { Mode::Trial },
            self.deadline - TIME_TO_ANSWER,
        );
        let judge = Judge { catalog, runtime: self.runtime, allow_on_error: self.options.allow_on_error };
        let mut judgement = judge.judge(call, surroundings);
        let verdict = &mut judgement.verdict;
        if is_live {
            approval::settle(self.home, call, verdict, &self.options.approval, self.deadline);
        }
        for warning in judgement
            .warnings
            .iter()
            .filter(|warning| !is_live || conversation::is_first(self.home, event, warning))
            .take(10)
        {
            verdict.add(Effect::Notice(format!("wasm-hook: {warning}")));
        }
        let carries = call.agent.carries(event);
        if is_live && carries & (carry::INJECT | carry::NOTICE) != 0 {
            self.deliver_held_text(call, verdict, carries & carry::INJECT != 0);
        }
        let id = audit::new_id();
        let (answer, waiting) =
            call.fit(verdict, &footer(call, verdict, Some(id.as_str()).filter(|_| is_live && catalog.logs)));
        if is_live {
            conversation::hold(self.home, event, &waiting);
        }
        Response { reply: call.agent.encode(&answer, event), answer, judgement, id }
    }

    fn deliver_held_text(&self, call: &Call, verdict: &mut Verdict, reaches_model: bool) {
        for mut held in conversation::take(self.home, &call.event) {
            held.notices.drain(..).for_each(|text| verdict.add(Effect::Notice(text)));
            if reaches_model {
                held.injections.drain(..).for_each(|text| verdict.add(Effect::Inject(text)));
            }
            conversation::hold(self.home, &call.event, &held);
        }
    }

    /// All that can wait until the agent has its reply.
    pub fn follow_up(&self, call: &Call, memo: &Memo, response: &Response) {
        if self.options.dry_run {
            return;
        }
        if memo.catalog.logs {
            response.record(self.home, call, self.started, self.options.debug);
        }
        if memo
            .catalog
            .rules
            .iter()
            .any(|rule| rule.manifest.runs_in_background(&call.event) && rule.wakes(&call.event))
        {
            let entry = audit::Entry {
                known_rules: Some(memo.catalog.rules.len()),
                ..response.entry(self.home, call, self.started, false)
            };
            background::start(call, &memo.selection, &entry);
        }
    }
}

/// Names what was refused, and where to read more.
fn footer(call: &Call, verdict: &Verdict, id: Option<&str>) -> String {
    if !verdict.refuses() && verdict.asks.is_empty() && verdict.input.is_none() {
        return String::new();
    }
    let subject = call
        .event
        .subject()
        .filter(|_| call.event.phase() == Phase::BeforeTool)
        .map(|subject| text::one_line(&subject, 300));
    let subject = subject.map(|subject| say!("\nCall: {subject}", "\n调用：{subject}"));
    subject
        .into_iter()
        .chain(id.map(|id| say!("\nDetails: wasm-hook log {id}", "\n详情：wasm-hook log {id}")))
        .collect()
}
