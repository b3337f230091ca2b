//! Picks calls out of the audit log.

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::doctor::probe;
use crate::{
    agents::Agent,
    audit::{Entry, read},
    home::Home,
};

/// Which calls are wanted. The probes that `doctor` makes never are.
pub struct Filter<'a> {
    pub agent: Option<&'static Agent>,
    /// A rule's name, with or without its `builtin:` or `project:`.
    pub rule: Option<&'a str>,
    pub verdict: Option<&'a str>,
    pub since: Option<Timestamp>,
}

impl Filter<'_> {
    pub fn admits(&self, entry: &Entry) -> bool {
        let is_too_old = |since| entry.time.parse().is_ok_and(|time: Timestamp| time < since);
        if probe::is_probe(entry)
            || self.since.is_some_and(is_too_old)
            || self.agent.is_some_and(|agent| agent.name != entry.agent)
        {
            return false;
        }
        let mut records = entry
            .rules
            .iter()
            .filter(|record| self.admits_rule(&record.rule));
        let Some(verdict) = self.verdict else {
            return self.rule.is_none() || records.next().is_some();
        };
        if self.rule.is_none() {
            if verdict == entry.outcome || (verdict == "error" && entry.error.is_some()) {
                return true;
            }
            // Some rule passes almost every call, even one that is denied.
            if verdict == "pass" {
                return false;
            }
        }
        records.any(|record| record.verdict == verdict)
    }

    fn admits_rule(&self, name: &str) -> bool {
        let Some(wanted) = self.rule else {
            return true;
        };
        name == wanted || name.split_once(':').is_some_and(|(_, name)| name == wanted)
    }

    /// Text that every admitted line holds.
    pub(super) fn needle(&self) -> &str {
        let agent = self.agent.map(|agent| agent.name);
        self.verdict.or(agent).unwrap_or_default()
    }
}

/// The last `count` admitted calls with their JSON, oldest first.
pub fn latest(home: &Home, filter: &Filter, count: usize) -> Vec<(Entry, String)> {
    let mut calls = Vec::new();
    read::newest_first(home, filter.needle(), |entry, json| {
        if calls.len() < count && filter.admits(&entry) {
            calls.push((entry, json.to_owned()));
        }
        calls.len() < count
    });
    calls.reverse();
    calls
}

/// The call with that id, and its JSON.
pub fn find(home: &Home, id: &str) -> Result<(Entry, String)> {
    read::find(home, id, |entry| entry.id == id).with_context(|| {
        format!("the log has no call `{id}`\nhint: `wasm-hook log` lists recent ones")
    })
}
