//! `wasm-hook check`

mod case;

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use self::case::Case;
use super::{
    terminal::{indented, out, status},
    test,
};
use crate::{
    agents,
    capabilities::Grants,
    home::Home,
    pipeline::Judge,
    rules::{CachedRules, Rule, RuleSet, Selection, source},
    runtime::{CallContext, Mode, Runtime},
    system::disk,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The cases to run, in place of `NAME.cases.toml` beside each rule
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Also honour grants that reach outside a case's own made-up project
    #[arg(long)]
    trust: bool,
    /// The rules to check [default: those with cases, here and among the live rules]
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

fn cases_of(rule: &Path) -> PathBuf {
    rule.with_extension("cases.toml")
}

pub fn run(home: &Home, args: &Args) -> Result<bool> {
    let live = super::every_rule(home, &[]).unwrap_or_default().rules;
    let (mut named, runtime) = (args.rules.clone(), Runtime::new(home));
    let mut all_load = true;
    if named.is_empty() {
        let mut candidates = source::files_at(&env::current_dir()?);
        // Without any cases here, these scripts are just a project's source.
        if !candidates.iter().any(|rule| cases_of(rule).exists()) {
            candidates.clear();
        }
        candidates.extend(live.iter().filter_map(|rule| rule.path.clone()));
        let without_cases: Vec<PathBuf>;
        (named, without_cases) = candidates
            .into_iter()
            .partition(|rule| cases_of(rule).exists());
        all_load = report_broken(home, &runtime, &without_cases)?;
        ensure!(
            !named.is_empty(),
            "no rule here has a `NAME.cases.toml` beside it\nhint: name a rule, or run `wasm-hook build` first"
        );
    }
    let mut selection = Selection::new(&named, None, None);
    selection.unconfigured = true;
    let as_named = CachedRules::load(home, selection.clone())?.rule_set.rules;
    selection.trusting = true;
    let mut counts = [0, 0];
    for (rule, as_named) in CachedRules::load(home, selection)?
        .rule_set
        .rules
        .iter()
        .zip(&as_named)
    {
        let standing = live
            .iter()
            .find(|live| live.path.is_some() && live.path == rule.path)
            .unwrap_or(as_named);
        let mut rule = Rule::clone(rule);
        rule.manifest.background = false;
        if !args.trust && !standing.trust.has_grants() {
            rule.manifest.grant = harmless(rule.manifest.grant);
        }
        runtime
            .verify(&rule)
            .with_context(|| format!("rule `{}` cannot be loaded", rule.name))?;
        let table = args
            .cases
            .clone()
            .or_else(|| rule.path.as_deref().map(cases_of))
            .context("a built-in has no cases beside it\nhint: name some with `--cases`")?;
        let mut effects = Vec::new();
        for case in case::load(&table)? {
            let mismatches = try_case(home, &runtime, &rule, &case, &mut effects)
                .with_context(|| format!("case `{}`", case.label()))?;
            counts[usize::from(!mismatches.is_empty())] += 1;
            out!(
                "{} {}: {}",
                status(if mismatches.is_empty() { "ok" } else { "FAIL" }, 4),
                text::one_line(&rule.name, 80),
                text::one_line(case.label(), 100)
            );
            mismatches.iter().for_each(|(mismatch, agents)| {
                out!(
                    "{}",
                    indented(&format!("on {}: {mismatch}", agents.join(", ")), 5)
                )
            });
        }
        effects.sort_unstable();
        effects.dedup();
        test::withheld(standing, &effects).inspect(|note| out!("note: {}", text::printable(note)));
        if rule.manifest.grant != standing.manifest.grant && !standing.trust.has_grants() {
            out!(
                "note: its grants outside the case's own project were left out; `--trust` honours them"
            );
        }
    }
    out!("{} case(s) as expected, {} not", counts[0], counts[1]);
    Ok(all_load && counts[1] == 0)
}

/// Names those of these rules that cannot be loaded, and returns whether all can.
fn report_broken(home: &Home, runtime: &Runtime, paths: &[PathBuf]) -> Result<bool> {
    if paths.is_empty() {
        return Ok(true);
    }
    let mut selection = Selection::new(paths, None, None);
    selection.unconfigured = true;
    selection.trusting = true;
    let mut all_load = true;
    for rule in CachedRules::load(home, selection)?.rule_set.rules {
        if let Err(error) = runtime.verify(&rule) {
            all_load = false;
            out!(
                "{} {}: it cannot be loaded",
                status("FAIL", 4),
                text::one_line(&rule.name, 80)
            );
            out!("{}", indented(&format!("{error:#}"), 5));
        }
    }
    Ok(all_load)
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

/// Runs a case on each agent that has its event, and returns each mismatch with the agents that showed it.
fn try_case(
    home: &Home,
    runtime: &Runtime,
    rule: &Rule,
    case: &Case,
    effects: &mut Vec<&str>,
) -> Result<BTreeMap<String, Vec<&'static str>>> {
    let (sample, mut rule, mut mismatches) =
        (case.sample(), rule.clone(), BTreeMap::<_, Vec<_>>::new());
    rule.manifest.settings.0.extend(case.settings.0.clone());
    let rule_set = RuleSet {
        rules: vec![rule.into()],
        ..RuleSet::default()
    };
    let event = agents::common_event_name(sample.event())
        .with_context(|| format!("no agent sends `{}`", sample.event()))?;
    for agent in agents::ALL
        .into_iter()
        .filter(|agent| agent.spec(event).is_some())
    {
        let scratch = tempfile::tempdir()?;
        let project = disk::resolve(scratch.path()).join("project");
        // The folder marks the project's root, whatever lies above it.
        std::fs::create_dir_all(project.join(crate::home::FOLDER))?;
        case.furnish(&project)?;
        let usual = CallContext::new(home, Mode::Trial, Instant::now() + Duration::from_secs(600));
        let context = CallContext {
            clock: case.clock()?,
            variables: Some(case.env.clone()),
            ..usual
        };
        let judgement = Judge {
            rule_set: &rule_set,
            runtime,
            allow_on_error: false,
        }
        .judge(&sample.call(agent, &project)?, context);
        effects.extend(
            judgement
                .runs
                .iter()
                .flat_map(|run| &run.effects)
                .map(|effect| effect.name()),
        );
        if let Some(mismatch) = case.mismatch(&judgement) {
            mismatches
                .entry(mismatch.replace(&*project.to_string_lossy(), "PROJECT"))
                .or_default()
                .push(agent.name);
        }
    }
    Ok(mismatches)
}
