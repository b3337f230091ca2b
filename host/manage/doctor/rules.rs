//! Whether the guards are on, each rule runs, and compiled rules and saved files can be kept.

use std::{path::Path, sync::Arc};

use anyhow::Result;

use super::{Doctor, Finding};
use crate::{
    agents::{self, Call, Sample},
    home::Home,
    manage,
    rules::{Rule, Trust, builtin},
    runtime::{Mode, Runtime, cache},
    system::{
        disk,
        os::{self, Stamp},
    },
    text::units::Size,
    undo::{self, store::Store},
};

pub fn examine(doctor: &Doctor) -> Result<Vec<Finding>> {
    let mut findings = match &doctor.rule_set {
        Ok(_) => guards(doctor),
        Err(error) => vec![Finding::RulesUnreadable {
            cause: format!("{error:#}"),
        }],
    };

    let runtime = Runtime::new(doctor.home);
    let call = Sample::command("true").call(agents::DEFAULT, &doctor.project)?;
    let mut sound = Vec::new();
    for rule in doctor.enabled_rules() {
        match problem_with(&runtime, rule, &call) {
            Some(finding) => findings.push(finding),
            None => sound.push(rule),
        }
    }
    if !sound.is_empty() {
        let names = sound.iter().map(|rule| rule.name.clone()).collect();
        findings.push(Finding::RulesSound { names });
    }
    if let Ok(rule_set) = &doctor.rule_set {
        findings.extend(rule_set.warnings.iter().cloned().map(Finding::RuleWarning));
        findings.push(state_of_undo(doctor.home, rule_set.undo));
    }

    let folder = cache::folder(doctor.home);
    if !is_writable(&doctor.home.cache()) || !is_writable(&folder) {
        findings.push(Finding::CacheUnwritable {
            folder: doctor.home.cache(),
        });
    } else if let Some(rule) = sound.first()
        && !loads_from_cache(doctor.home, rule)
    {
        findings.push(Finding::CacheUnloadable { folder });
    }
    if doctor.project.join(".ai-hook").exists() {
        findings.push(Finding::AiHookFolder);
    }
    Ok(findings)
}

/// Some default guards may be off by the user's choice, but with none there is no guard.
fn guards(doctor: &Doctor) -> Vec<Finding> {
    let mut findings = Vec::new();
    for guard in builtin::ALL.iter() {
        let name = format!("{}{}", builtin::PREFIX, guard.name);
        let is_on = doctor.enabled_rules().any(|rule| rule.name == name);
        if guard.bundle == builtin::Bundle::Guards && !is_on {
            findings.push(Finding::GuardOff { guard: guard.name });
        }
    }
    if !doctor.enabled_rules().any(|rule| rule.is_guard()) {
        findings.push(Finding::EveryGuardOff);
    }
    findings
}

fn problem_with(runtime: &Runtime, rule: &Arc<Rule>, call: &Call) -> Option<Finding> {
    let name = rule.name.clone();
    match (failure_of(runtime, rule, call), rule.trust) {
        (Some(cause), Trust::Repository) => Some(Finding::RepositoryRuleSkipped { name, cause }),
        (Some(cause), _) => Some(Finding::RuleBroken { name, cause }),
        (None, Trust::Repository | Trust::Changed) => Some(Finding::RuleUntrusted {
            name,
            trust_command: rule.trust_command(),
        }),
        (None, _) => None,
    }
}

/// Why the rule cannot be loaded, or fails on an everyday call.
fn failure_of(runtime: &Runtime, rule: &Arc<Rule>, call: &Call) -> Option<String> {
    if let Err(error) = runtime.verify(rule) {
        return Some(format!("{error:#}"));
    }
    if !rule.wakes(&call.event) {
        return None;
    }
    let context = manage::patient_context(runtime.home(), Mode::Replay);
    let mut session = runtime.session(context.into());
    match session.run(rule, &call.event).effects {
        Err(failure) if !failure.needs_side_effect => Some(failure.message),
        _ => None,
    }
}

fn is_writable(folder: &Path) -> bool {
    os::create_private_dir(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
}

/// `rule` has just been loaded. If its compiled file cannot be used, whatever the cause, it is written again.
fn loads_from_cache(home: &Home, rule: &Rule) -> bool {
    let mut files = disk::children(&cache::folder(home));
    files.retain(|file| file.extension() == Some("cwasm".as_ref()));
    let stamps = || files.iter().map(|file| Stamp::of(file)).collect::<Vec<_>>();
    let before = stamps();
    let is_loaded = Runtime::new(home).prepare(rule).is_ok();
    is_loaded && !files.is_empty() && stamps() == before
}

fn state_of_undo(home: &Home, settings: undo::Settings) -> Finding {
    let store = Store::of(home);
    if !settings.enabled {
        Finding::UndoOff
    } else if !is_writable(store.path()) {
        Finding::UndoUnwritable {
            folder: home.undo(),
        }
    } else {
        Finding::UndoReady {
            checkpoints: store.all_checkpoints().len(),
            size: Size(store.size()),
            settings,
        }
    }
}
