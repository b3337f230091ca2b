//! Proves that the guard is live, and finds what is wrong if it is not.
//!
//! [`Doctor::rules`] loads and runs each rule. [`Doctor::agent`] reads one agent's settings, and runs the handler
//! that it finds there on a [`probe`]: a harmless call that must be denied. Both return [`Finding`]s.
//!
//! Say that the program was moved after `wasm-hook install`. The handler in Claude Code's settings cannot be started,
//! so the finding is `HookBroken`. Its severity is a fault, and its hint is to install again.

mod agent;
mod drift;
mod finding;
mod policy;
pub mod probe;
mod rules;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

pub use self::finding::{Finding, Severity};
use super::install::{self, Scope, Target};
use crate::{
    agents::{self, Agent},
    home::{self, Home},
    rules::{Rule, RuleSet},
};

/// The setup as it is seen from the current project.
pub struct Doctor<'a> {
    home: &'a Home,
    project: PathBuf,
    /// While this is an error, the hook denies every call.
    rule_set: Result<RuleSet>,
}

impl<'a> Doctor<'a> {
    pub fn new(home: &'a Home) -> Result<Self> {
        Ok(Self {
            home,
            project: super::current_project()?,
            rule_set: super::every_rule(home, &[]),
        })
    }

    /// What there is to say of the rules, and of the cache that they are compiled into.
    pub fn rules(&self) -> Result<Vec<Finding>> {
        rules::examine(self)
    }

    /// What there is to say of one agent's registration.
    pub fn agent(&self, agent: &'static Agent) -> Vec<Finding> {
        let mut findings = agent::examine(self, agent);
        findings.extend(drift::findings(self, agent));
        findings
    }

    /// Whether every guard is on, and each of these registrations denies a probe and has no fault.
    pub fn finds_live(&self, targets: &[Target]) -> bool {
        let is_sound = |finding: &Finding| {
            finding.severity() != Severity::Fault && !matches!(finding, Finding::GuardOff { .. })
        };
        self.rules()
            .is_ok_and(|findings| findings.iter().all(is_sound))
            && targets
                .iter()
                .all(|target| agent::examine(self, target.agent).iter().all(is_sound))
    }

    /// The agents that are installed here, or have settings.
    pub fn agents_in_use(&self) -> Vec<&'static Agent> {
        let has_settings = |agent| {
            self.targets(agent)
                .iter()
                .any(|target| target.path.exists())
        };
        let is_in_use = |agent: &&'static Agent| install::is_present(agent) || has_settings(agent);
        agents::ALL.into_iter().rev().filter(is_in_use).collect()
    }

    fn enabled_rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        let rules = self.rule_set.iter().flat_map(|rule_set| &rule_set.rules);
        rules.filter(|rule| rule.enabled)
    }

    /// Every place in which the agent could be registered.
    fn targets(&self, agent: &'static Agent) -> Vec<Target> {
        let mut scopes = vec![Scope::User];
        if home::user_dir().as_ref() != Some(&self.project) {
            scopes.push(Scope::Project(self.project.clone()));
        }
        scopes.extend([Scope::Plugin, Scope::Managed]);
        scopes
            .into_iter()
            .filter_map(|scope| Target::new(agent, scope))
            .collect()
    }
}
