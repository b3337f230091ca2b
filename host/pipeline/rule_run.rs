//! What came of running one rule on one call.

use std::{sync::Arc, time::Duration};

use serde_json::Value;

use crate::{
    audit,
    event::Event,
    home::Home,
    rules::Rule,
    runtime::Failure,
    verdict::{Effect, Verdict},
};

/// How many of one rule's objections the log keeps.
const MAX_LOGGED_FINDINGS: usize = 20;

/// One run of one rule.
pub struct RuleRun {
    pub rule: Arc<Rule>,
    /// The call as this rule saw it, after earlier rules' rewrites.
    pub event: Arc<Event>,
    /// The effects that count.
    pub effects: Vec<Effect>,
    pub failure: Option<Failure>,
    /// Objections that one of the user's exceptions covered.
    pub excepted: Vec<Effect>,
    /// The names of effects that it was not trusted to have.
    pub dropped: Vec<&'static str>,
    /// The lines that it logged or printed.
    pub log: Vec<String>,
    pub time: Duration,
}

impl RuleRun {
    /// What the verdict would be called if this were the only rule, or `error`.
    pub fn name(&self) -> &'static str {
        if self.failure.is_some() {
            return "error";
        }
        let mut alone = Verdict::default();
        for effect in &self.effects {
            // Only their presence matters here, and they can be large.
            match effect {
                Effect::Rewrite(_) => alone.input = Some(Value::Null),
                Effect::ReplaceOutput(_) => alone.output = Some(String::new()),
                other => alone.add(other.clone()),
            }
        }
        alone.name()
    }

    /// Its part of the call's entry in the audit log.
    pub fn record(&self, home: &Home) -> audit::RuleRecord {
        let mut log: Vec<String> = self
            .log
            .iter()
            .map(|line| audit::excerpt(&self.event, line))
            .collect();
        for effect in &self.effects {
            if let Effect::Stop(reason) = effect {
                log.push(audit::excerpt(&self.event, &format!("stop: {reason}")));
            }
        }
        let findings = self
            .effects
            .iter()
            .filter_map(|effect| audit::Finding::of(effect, &self.event, home));
        audit::RuleRecord {
            rule: self.rule.name.clone(),
            verdict: self.name().to_owned(),
            micros: self.time.as_micros() as u64,
            error: self
                .failure
                .as_ref()
                .map(|failure| audit::excerpt(&self.event, &failure.message)),
            findings: findings.take(MAX_LOGGED_FINDINGS).collect(),
            log,
        }
    }
}
