//! A call that an agent is waiting on: files are saved, questions are settled, held text is delivered, and all is recorded.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    background, conversation, fail_closed,
    judge::{Judge, Judgement},
    masking,
};
use crate::{
    agents::{Answer, Call, Carries, Decision},
    approval, audit,
    event::Phase,
    home::Home,
    rules::{CachedRules, Rule, RuleSet, config},
    runtime::{CallContext, Mode, Runtime},
    system::reply::Reply,
    text::{self, messages},
    verdict::{Effect, Verdict},
};

/// Rules must be done this long before the process's deadline, so that what they did decide is still said.
const TIME_TO_ANSWER: Duration = Duration::from_millis(60);
/// How many warnings one reply shows.
const MAX_WARNINGS: usize = 10;

/// What the command line and the environment choose.
#[derive(Clone, Default)]
pub struct Options {
    pub approval: approval::Options,
    /// Whether a rule that fails is skipped, instead of denying.
    pub allow_on_error: bool,
    /// Whether the log gets whole payloads.
    pub debug: bool,
    /// Whether to leave no trace: no dialog, code, store or log.
    pub dry_run: bool,
}

/// The result of one call, at each of its three stages.
pub struct Response {
    /// What the rules said.
    pub judgement: Judgement,
    /// As much of that as this agent can be told.
    pub answer: Answer,
    /// The answer, in the agent's own protocol.
    pub reply: Reply,
    /// The call's id in the audit log.
    id: String,
}

/// The handling of one call.
pub struct Hook<'a> {
    pub home: &'a Home,
    pub runtime: &'a Runtime,
    pub options: &'a Options,
    pub started: Instant,
    /// When the agent must have its reply.
    pub deadline: Instant,
}

impl Hook<'_> {
    /// Judges the call, and makes the reply. The caller delivers it, and then calls [`Self::follow_up`].
    pub fn respond(&self, call: &Call, rule_set: &RuleSet) -> Response {
        let is_live = !self.options.dry_run;
        let mut judgement = self.judge(call, rule_set);
        self.explain_masking(call, &mut judgement.verdict);
        masking::tell_of_partial_search(&mut judgement);
        let id = audit::new_id();
        let checkpoint = self.save(&id, rule_set, &mut judgement);
        if is_live {
            self.finish(call, &mut judgement.verdict);
            approval::settle(
                self.home,
                call,
                &mut judgement.verdict,
                &self.options.approval,
                self.deadline,
            );
        }
        self.add_warnings(call, &mut judgement);
        if is_live {
            self.add_held_text(call, &mut judgement.verdict);
        }

        let logged_id = (is_live && rule_set.logs).then_some(id.as_str());
        let (answer, undelivered) = call.fit(
            &judgement.verdict,
            &footer(call, &judgement.verdict, logged_id),
        );
        if is_live {
            conversation::hold(self.home, &call.event, &undelivered);
        }
        if let Some(checkpoint) = checkpoint {
            self.conclude(
                checkpoint,
                matches!(answer.decision, Decision::Deny(_)),
                rule_set,
            );
        }
        let reply = call.agent.encode(&answer, &call.event);
        Response {
            judgement,
            answer,
            reply,
            id,
        }
    }

    /// Does all that can wait until the agent has its reply.
    pub fn follow_up(&self, call: &Call, rules: &CachedRules, response: &Response) {
        if self.options.dry_run {
            return;
        }
        if rules.rule_set.logs {
            audit::append(
                self.home,
                &response.entry(self.home, call, self.started, self.options.debug),
            );
        }
        let all = &rules.rule_set.rules;
        if all
            .iter()
            .any(|rule| rule.manifest.runs_in_background(&call.event) && rule.wakes(&call.event))
        {
            let mut entry = response.entry(self.home, call, self.started, false);
            entry.known_rules = Some(all.len());
            // Nothing that happens in the background may change the verdict.
            let _ = background::start(call, &rules.selection, &entry);
        }
    }

    fn judge(&self, call: &Call, rule_set: &RuleSet) -> Judgement {
        let mode = if self.options.dry_run {
            Mode::Trial
        } else {
            Mode::Live
        };
        let context = CallContext::new(self.home, mode, self.deadline - TIME_TO_ANSWER);
        let judge = Judge {
            rule_set,
            runtime: self.runtime,
            allow_on_error: self.options.allow_on_error,
        };
        judge.judge(call, context)
    }

    /// Turns the warnings that this conversation has not yet seen into notices.
    fn add_warnings(&self, call: &Call, judgement: &mut Judgement) {
        let is_new = |warning: &&String| {
            self.options.dry_run || conversation::is_first_time(self.home, &call.event, warning)
        };
        for warning in judgement.warnings.iter().filter(is_new).take(MAX_WARNINGS) {
            judgement
                .verdict
                .add(Effect::Notice(format!("wasm-hook: {warning}")));
        }
    }

    /// Adds the text that an earlier event of the conversation could not deliver, if this one can.
    fn add_held_text(&self, call: &Call, verdict: &mut Verdict) {
        let carries = call.agent.carries(&call.event);
        if !carries.intersects(Carries::INJECT | Carries::NOTICE) {
            return;
        }
        for mut held in conversation::take(self.home, &call.event) {
            for text in held.notices.drain(..) {
                verdict.add(Effect::Notice(text));
            }
            if carries.contains(Carries::INJECT) {
                for text in held.injections.drain(..) {
                    verdict.add(Effect::Inject(text));
                }
            }
            conversation::hold(self.home, &call.event, &held);
        }
    }
}

impl Response {
    /// For a call that no rule could judge. `rules` are those that would have.
    pub fn of_failure(call: &Call, rules: &[&Arc<Rule>], cause: &str) -> Self {
        let mut judgement = Judgement::default();
        for effect in fail_closed::effects(&call.event, rules, format!("wasm-hook: {cause}")) {
            judgement.verdict.add(effect);
        }
        let (answer, _) = call.fit(&judgement.verdict, "");
        let reply = call.agent.encode(&answer, &call.event);
        Self {
            judgement,
            answer,
            reply,
            id: audit::new_id(),
        }
    }

    /// Logs a call that failed before its configuration was loaded.
    pub fn record_failure(&self, home: &Home, call: &Call, started: Instant, debug: bool) {
        if !config::forbids_log(&home.config()) {
            audit::append(home, &self.entry(home, call, started, debug));
        }
    }

    fn entry(&self, home: &Home, call: &Call, started: Instant, debug: bool) -> audit::Entry {
        let Judgement { verdict, runs, .. } = &self.judgement;
        let records = runs.iter().map(|run| run.record(home)).collect();
        let mut entry = audit::Entry::new(
            self.id.clone(),
            &call.event,
            self.answer.name(),
            records,
            started,
        );
        // If no rule ran, whatever the verdict says is wasm-hook's own complaint.
        if runs.is_empty() {
            let complaint = verdict
                .denials
                .first()
                .map(|denial| &denial.reason)
                .or(verdict.notices.first());
            entry.error = complaint.map(|text| audit::excerpt(&call.event, text));
        }
        if debug {
            entry.payload = Some(call.event.raw.clone());
        }
        entry
    }
}

/// The last lines of a refusal or a question: what it is about, and where to read more.
fn footer(call: &Call, verdict: &Verdict, logged_id: Option<&str>) -> String {
    let mut footer = String::new();
    if !verdict.refuses() && verdict.asks.is_empty() && verdict.input.is_none() {
        return footer;
    }
    if call.event.phase() == Phase::BeforeTool
        && let Some(subject) = call.event.subject()
    {
        footer += "\n";
        footer += &messages::footer_call(text::one_line(&subject, 300));
    }
    if let Some(id) = logged_id {
        footer += "\n";
        footer += &messages::footer_details(id);
    }
    footer
}
