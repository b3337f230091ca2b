//! Sums up the audit log: outcomes, blocks and time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::log::Filter;
use crate::{
    audit::{RuleRecord, read},
    home::Home,
};

#[derive(Default, Serialize)]
pub struct Stats {
    /// Calls, by outcome.
    pub outcomes: BTreeMap<String, usize>,
    /// Objections and failures, by rule and then check.
    pub blocks: BTreeMap<String, usize>,
    pub rules: BTreeMap<String, RuleTimes>,
}

#[derive(Serialize)]
pub struct RuleTimes {
    pub runs: usize,
    pub median_micros: u64,
    pub max_micros: u64,
}

impl Stats {
    pub fn gather(home: &Home, filter: &Filter) -> Self {
        let mut stats = Self::default();
        let mut times: BTreeMap<String, Vec<u64>> = BTreeMap::new();
        read::newest_first(home, filter.needle(), |entry, _| {
            if filter.admits(&entry) {
                *stats.outcomes.entry(entry.outcome).or_default() += 1;
                for record in entry.rules {
                    stats.count_blocks(&record);
                    times.entry(record.rule).or_default().push(record.micros);
                }
            }
            true
        });
        for (rule, mut micros) in times {
            micros.sort_unstable();
            let runs = micros.len();
            let times = RuleTimes {
                runs,
                median_micros: micros[runs / 2],
                max_micros: micros[runs - 1],
            };
            stats.rules.insert(rule, times);
        }
        stats
    }

    fn count_blocks(&mut self, record: &RuleRecord) {
        let mut count = |check: &str| {
            let label = format!("{} {check}", record.rule);
            *self.blocks.entry(label).or_default() += 1;
        };
        for finding in &record.findings {
            count(finding.citation.check.as_ref().unwrap_or(&finding.effect));
        }
        if record.error.is_some() {
            count("(failed)");
        }
    }
}
