//! What a replay adds up to.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{
    agents::Call,
    audit,
    pipeline::{Judgement, RuleRun},
    verdict::Effect,
};

const EXAMPLES: usize = 3;

/// Counts of the calls that were replayed, and of why some would have been stopped.
#[derive(Default, Serialize)]
pub struct Report {
    pub transcripts: usize,
    pub calls: usize,
    pub stopped: usize,
    pub damaged_lines: usize,
    /// Calls in scripts whose input is not a literal, and so is not in the transcript.
    pub computed_calls: usize,
    /// By rule, then check.
    pub checks: BTreeMap<String, Group>,
    /// By rule, the calls on which it would have had to act on the world.
    pub not_judged: BTreeMap<String, usize>,
}

#[derive(Default, Serialize)]
pub struct Group {
    pub count: usize,
    pub examples: Vec<String>,
}

impl Report {
    pub(super) fn add(&mut self, call: &Call, judgement: &Judgement) {
        self.calls += 1;
        if judgement.verdict.refuses() || !judgement.verdict.asks.is_empty() {
            self.stopped += 1;
        }
        for run in &judgement.runs {
            let rule = &run.rule.name;
            if run
                .failure
                .as_ref()
                .is_some_and(|failure| failure.needs_side_effect)
            {
                *self.not_judged.entry(rule.clone()).or_default() += 1;
                continue;
            }
            for label in labels(run) {
                let group = self.checks.entry(format!("{rule} {label}")).or_default();
                group.add(call);
            }
        }
    }
}

impl Group {
    fn add(&mut self, call: &Call) {
        self.count += 1;
        if self.examples.len() < EXAMPLES {
            let example = audit::excerpt(&call.event, &call.event.subject().unwrap_or_default());
            if !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }
}

/// Each way in which a run stops the call, such as `secrets.read (deny)`.
fn labels(run: &RuleRun) -> BTreeSet<String> {
    if let Some(failure) = &run.failure {
        let cause = failure.message.lines().next().unwrap_or_default();
        return BTreeSet::from([format!("failed: {cause}")]);
    }
    let mut labels = BTreeSet::new();
    for effect in &run.effects {
        let check = match effect {
            Effect::Deny(objection) | Effect::Ask(objection) => objection.citation.check.as_deref(),
            Effect::Stop(_) => None,
            _ => continue,
        };
        let label = format!("{} ({})", check.unwrap_or_default(), effect.name());
        labels.insert(label.trim_start().to_owned());
    }
    labels
}
