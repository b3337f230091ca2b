//! Runs a rule's cases on every agent, each time in a project that is made up for the purpose.
//!
//! Say that `no-publish.cases.toml` expects `deny` for `npm publish`. That command is put into each agent's own
//! payload, decoded and judged. If any verdict differs, the [`Finding`] for the case says how, and on which agents.

mod case;
#[cfg(test)]
mod schemas;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

use self::case::Case;
use super::trust;
use crate::{
    agents,
    capabilities::Grants,
    home::{self, Home},
    pipeline::Judge,
    rules::{CachedRules, Rule, RuleSet, Selection, source},
    runtime::{CallContext, Mode, Runtime},
    system::disk,
};

pub struct Options<'a> {
    /// If there are none: the rules with cases, here and among the live rules.
    pub rules: &'a [PathBuf],
    /// In place of the cases beside each rule.
    pub cases: Option<&'a Path>,
    /// Whether to honour grants that reach outside a case's project.
    pub trust: bool,
}

/// Each way in which a case went wrong, with the agents that showed it.
pub type Mismatches = BTreeMap<String, Vec<&'static str>>;

pub enum Finding<'a> {
    /// A rule without cases cannot be loaded.
    Broken { rule: &'a str, error: anyhow::Error },
    /// A case has been run.
    Case {
        rule: &'a str,
        label: &'a str,
        mismatches: Mismatches,
    },
    /// What the live hook would withhold from the rule.
    Withheld(String),
    /// The rule ran without its grants that reach outside a case's project.
    GrantsLeftOut,
}

/// Hands each finding to `report` as soon as it is known.
pub fn run(home: &Home, options: &Options, report: &mut dyn FnMut(Finding)) -> Result<()> {
    let live = super::every_rule(home, &[]).unwrap_or_default().rules;
    let mut checker = Checker {
        home,
        runtime: Runtime::resident(home),
        options,
        report,
    };
    let paths = if options.rules.is_empty() {
        checker.find_rules(&live)?
    } else {
        options.rules.to_vec()
    };
    let mut selection = Selection::new(&paths, None, None);
    selection.unconfigured = true;
    let as_named = CachedRules::load(home, selection)?.rule_set.rules;
    let as_written = super::rules_as_written(home, &paths)?.rules;
    for (rule, as_named) in as_written.iter().zip(&as_named) {
        let as_live = live
            .iter()
            .find(|live| live.path.is_some() && live.path == rule.path);
        checker.check_rule(Rule::clone(rule), as_live.unwrap_or(as_named))?;
    }
    Ok(())
}

struct Checker<'a> {
    home: &'a Home,
    runtime: Runtime,
    options: &'a Options<'a>,
    report: &'a mut dyn FnMut(Finding),
}

impl Checker<'_> {
    /// The rules that have cases. The others are only loaded.
    fn find_rules(&mut self, live: &[Arc<Rule>]) -> Result<Vec<PathBuf>> {
        let has_cases = |rule: &PathBuf| cases_of(rule).exists();
        let mut candidates = source::files_at(&env::current_dir()?);
        // Without any cases here, these scripts are just a project's source.
        if !candidates.iter().any(has_cases) {
            candidates.clear();
        }
        candidates.extend(live.iter().filter_map(|rule| rule.path.clone()));
        let (with_cases, without): (Vec<_>, Vec<_>) = candidates.into_iter().partition(has_cases);
        if !without.is_empty() {
            for rule in super::rules_as_written(self.home, &without)?.rules {
                if let Err(error) = self.runtime.verify(&rule) {
                    let rule = &rule.name;
                    (self.report)(Finding::Broken { rule, error });
                }
            }
        }
        ensure!(
            !with_cases.is_empty(),
            "no rule here has a `NAME.cases.toml` beside it\nhint: name a rule, or run `wasm-hook build` first"
        );
        Ok(with_cases)
    }

    /// `as_live` is the same rule with the trust that the hook would give it.
    fn check_rule(&mut self, mut rule: Rule, as_live: &Rule) -> Result<()> {
        let is_trusted = as_live.trust.has_grants();
        rule.manifest.background = false;
        if !self.options.trust && !is_trusted {
            rule.manifest.grant = harmless(rule.manifest.grant);
        }
        self.runtime
            .verify(&rule)
            .with_context(|| format!("rule `{}` cannot be loaded", rule.name))?;
        let cases = match self.options.cases {
            Some(path) => path.to_owned(),
            None => rule
                .path
                .as_deref()
                .map(cases_of)
                .context("a built-in has no cases beside it\nhint: name some with `--cases`")?,
        };
        let mut effects = BTreeSet::new();
        for case in case::load(&cases)? {
            let label = case.label();
            let mismatches = self
                .try_case(&rule, &case, &mut effects)
                .with_context(|| format!("case `{label}`"))?;
            (self.report)(Finding::Case {
                rule: &rule.name,
                label,
                mismatches,
            });
        }
        if let Some(note) = trust::withheld(as_live, &Vec::from_iter(effects)) {
            (self.report)(Finding::Withheld(note));
        }
        if !is_trusted && rule.manifest.grant != as_live.manifest.grant {
            (self.report)(Finding::GrantsLeftOut);
        }
        Ok(())
    }

    /// Runs a case on each agent that has its event, and adds the names of the rule's effects to `effects`.
    fn try_case(
        &self,
        rule: &Rule,
        case: &Case,
        effects: &mut BTreeSet<&str>,
    ) -> Result<Mismatches> {
        let mut rule = rule.clone();
        rule.manifest.settings.0.extend(case.settings.0.clone());
        let rule_set = RuleSet {
            rules: vec![rule.into()],
            ..RuleSet::default()
        };
        let judge = Judge {
            rule_set: &rule_set,
            runtime: &self.runtime,
            allow_on_error: false,
        };
        let steps: Vec<&Case> = case.before.iter().chain([case]).collect();
        let mut events = Vec::new();
        for sample in steps.iter().map(|step| step.sample()) {
            let event = agents::common_event_name(sample.event());
            events.push(event.with_context(|| format!("no agent sends `{}`", sample.event()))?);
        }
        let mut mismatches = Mismatches::new();
        // A rule that can change no file leaves one project fit for every agent.
        let grant = &rule_set.rules[0].manifest.grant;
        let may_change_files = !grant.write.is_empty()
            || !grant.exec.is_empty()
            || rule_set.rules[0].command_hook().is_some();
        let scratch = tempfile::tempdir()?;
        let root = disk::resolve(scratch.path());
        for agent in agents::ALL {
            if events.iter().any(|event| agent.spec(event).is_none()) {
                continue;
            }
            let project = root
                .join(if may_change_files {
                    agent.name
                } else {
                    "shared"
                })
                .join("project");
            if !project.exists() {
                // The folder marks the project's root, whatever lies above it.
                fs::create_dir_all(project.join(home::FOLDER))?;
                case.furnish(&project)?;
            }
            for step in &steps {
                let context = CallContext {
                    clock: step.clock()?.or(case.clock()?),
                    variables: Some(case.env.clone()),
                    trial_store: Some(root.join(agent.name).join("store")),
                    ..super::patient_context(self.home, Mode::Trial)
                };
                let judgement = judge.judge(&step.call(agent, &project)?, context);
                for run in &judgement.runs {
                    effects.extend(run.effects.iter().map(|effect| effect.name()));
                }
                if let Some(mismatch) = step.mismatch(&judgement) {
                    let mismatch = mismatch.replace(&*project.to_string_lossy(), "PROJECT");
                    mismatches.entry(mismatch).or_default().push(agent.name);
                }
            }
        }
        Ok(mismatches)
    }
}

fn cases_of(rule: &Path) -> PathBuf {
    crate::rules::manifest_beside(rule).with_extension("cases.toml")
}

/// The grants that reach only what a case makes up, and so are safe to give a stranger.
fn harmless(mut grants: Grants) -> Grants {
    grants.read.retain(|grant| grant.is_in_project());
    grants.write.retain(|grant| grant.is_in_project());
    Grants {
        http: Vec::new(),
        exec: Vec::new(),
        ..grants
    }
}
