//! Runs the rules on one call, and merges their effects into a verdict.

use std::{sync::Arc, time::Instant};

use super::{
    fail_closed, ordinary,
    rewrites::{self, RewrittenCall},
    rule_run::RuleRun,
};
use crate::{
    agents::Call,
    event::{Event, Phase},
    rules::{OnFailure, Rule, RuleSet, Trust},
    runtime::{CallContext, Failure, Mode, Runtime, Session, UsedInstances},
    text::{self, messages},
    verdict::{Effect, Verdict},
};

/// All that the rules made of one call.
#[derive(Default)]
pub struct Judgement {
    pub verdict: Verdict,
    /// In order. After a rewrite, a rule appears once more.
    pub runs: Vec<RuleRun>,
    /// What the user should hear once per conversation.
    pub warnings: Vec<String>,
    /// The call as it will run, after any rewrites.
    pub event: Option<Arc<Event>>,
    /// Freed with the judgement, which is after the reply has gone out.
    _instances: UsedInstances,
}

/// A set of rules, and the means to run them.
pub struct Judge<'a> {
    pub rule_set: &'a RuleSet,
    pub runtime: &'a Runtime,
    /// Whether a rule that fails is skipped, instead of denying.
    pub allow_on_error: bool,
}

/// One call's judging, while it goes on.
struct Progress<'a> {
    session: Session<'a>,
    call: RewrittenCall,
    judgement: Judgement,
    /// Whether the reply has gone out, so that this is the turn of the rules that only observe.
    in_background: bool,
}

impl Judge<'_> {
    /// Runs each rule that the call concerns.
    pub fn judge(&self, call: &Call, context: CallContext) -> Judgement {
        let mut progress = Progress {
            // Only the background process is handed the finished call's log entry.
            in_background: context.outcome.is_some(),
            session: self.runtime.session(context.into()),
            call: RewrittenCall::new(call),
            judgement: Judgement {
                warnings: self.rule_set.warnings.clone(),
                ..Judgement::default()
            },
        };
        // A rewrite must not slip past a rule that ran before it, so after one, all the rules run again.
        loop {
            let earlier_rewrites = progress.call.rewrite_count();
            self.run_all(&mut progress);
            if progress.call.rewrite_count() == earlier_rewrites
                || progress.judgement.verdict.refuses()
            {
                break;
            }
        }
        let mut judgement = progress.judgement;
        judgement.verdict.input = progress.call.new_input();
        judgement.event = Some(progress.call.event().clone());
        judgement._instances = progress.session.end();
        judgement
    }

    fn run_all(&self, progress: &mut Progress) {
        // After a rewrite all the rules run again, so one answer serves a round.
        let mut is_ordinary = None;
        for (position, rule) in self.rule_set.rules.iter().enumerate() {
            let event = progress.call.event().clone();
            if rule.manifest.runs_in_background(&event) != progress.in_background
                || !self.rule_set.wakes(rule, &event)
            {
                continue;
            }
            // A trial runs the guards in any case, to show what each makes of the call.
            let context = progress.session.context();
            if rule.is_guard()
                && context.mode == Mode::Live
                && *is_ordinary.get_or_insert_with(|| ordinary::is_ordinary(&event, context))
            {
                continue;
            }
            let mut run = self.run_one(&mut progress.session, rule, event);
            if let (Some(_), OnFailure::Run(code)) = (&run.failure, &rule.on_failure) {
                let reviewed = Rule {
                    code: Ok(code.clone()),
                    ..Rule::clone(rule)
                };
                run = self.run_one(&mut progress.session, &reviewed.into(), run.event);
                let warning = messages::edit_failed(rule.plain_name());
                progress.judgement.warnings.push(warning);
            }
            progress.apply_changes(position, &mut run);
            for effect in &run.effects {
                progress
                    .judgement
                    .verdict
                    .add(notice_if_too_late(effect, &run));
            }
            if let Some(failure) = &run.failure {
                self.add_failure(&mut progress.judgement, &run, failure);
                // Output that the failure withholds is withheld from later rules too.
                if let Some(output) = &progress.judgement.verdict.output {
                    progress.call.replace_output(output);
                }
            }
            progress.judgement.runs.push(run);
        }
    }

    /// Runs a rule, and sets aside the objections that the user has excepted.
    fn run_one(&self, session: &mut Session, rule: &Arc<Rule>, event: Arc<Event>) -> RuleRun {
        let started = Instant::now();
        let outcome = session.run(rule, &event);
        let (effects, failure) = match outcome.effects {
            Ok(effects) => (effects, None),
            Err(failure) => (Vec::new(), Some(failure)),
        };
        let (excepted, effects) = effects.into_iter().partition(|effect| {
            self.rule_set
                .excuses(rule, effect, &event, self.runtime.home())
        });
        RuleRun {
            rule: rule.clone(),
            event,
            effects,
            failure,
            excepted,
            dropped: outcome.dropped,
            log: outcome.log,
            time: started.elapsed(),
        }
    }

    fn add_failure(&self, judgement: &mut Judgement, run: &RuleRun, failure: &Failure) {
        // In a replay, such a rule is reported as not judged.
        if failure.needs_side_effect {
            return;
        }
        // The cause is left out: it may hold the repository's own words, which could reach the model.
        let is_untrusted = run.rule.trust == Trust::Repository;
        if is_untrusted || matches!(run.rule.on_failure, OnFailure::Skip) {
            let name = run.rule.plain_name();
            judgement
                .warnings
                .push(if is_untrusted && failure.lacks_trust {
                    messages::untrusted_rule_skipped(name)
                } else {
                    messages::broken_rule_skipped(name)
                });
            return;
        }
        let name = text::one_line(&run.rule.name, 80);
        if self.allow_on_error && !run.rule.is_managed {
            judgement.verdict.add(Effect::Notice(messages::rule_skipped(
                name,
                &failure.message,
            )));
            return;
        }
        let message = messages::rule_failed(name, &failure.message);
        let effects = if failure.was_masking && run.event.phase() == Phase::Output {
            fail_closed::withhold_output(message)
        } else {
            fail_closed::effects(&run.event, &[&run.rule], message)
        };
        for effect in effects {
            judgement.verdict.add(effect);
        }
    }
}

impl Progress<'_> {
    /// Applies a rule's changes to the call. A change that cannot hold fails the rule.
    fn apply_changes(&mut self, position: usize, run: &mut RuleRun) {
        let may_rewrite = !self.in_background;
        if let Err(error) = self.call.ensure_not_undone(position, &run.effects) {
            run.failure = Some(Failure::new(&error, &run.rule, &[]));
        } else if let Err(error) = self.call.apply(position, &run.effects, may_rewrite) {
            run.effects.clear();
            run.failure = Some(Failure::new(&error, &run.rule, &[]));
        }
    }
}

/// The effect, or a notice if it is a rewrite that comes when there is nothing to change.
fn notice_if_too_late(effect: &Effect, run: &RuleRun) -> Effect {
    if matches!(effect, Effect::Rewrite(_)) && !rewrites::is_rewritable(&run.event) {
        return Effect::Notice(messages::nothing_to_rewrite(
            &run.rule.name,
            &run.event.name,
        ));
    }
    effect.clone()
}
