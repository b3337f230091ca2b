//! The work of the commands that set the guard up and look after it, one module to a command.
//!
//! Nothing here prints or asks. A function returns what it found or did, and `cli` shows that. Work that needs the
//! user's consent comes in two steps, so that the question can go between them. Work that takes long reports its
//! progress to a function that the caller gives.
//!
//! Say that the user runs `wasm-hook add deploy.js`. [`add::fetch`] reads the rule, and [`trust::RuleReview`] holds
//! what it asks for. `cli` shows that and asks. Only after a yes does [`add::Addition::apply`] pin and copy the very
//! bytes that were shown.

pub mod add;
mod backups;
pub mod bench;
pub mod build;
pub mod check;
pub mod clean;
pub mod doctor;
mod download;
pub mod except;
pub mod install;
pub mod log;
pub mod new;
pub mod packaged;
pub mod packs;
pub mod probe;
pub mod replay;
pub mod stats;
pub mod switch;
pub mod trust;
pub mod undo;
pub mod update;

use std::{
    env,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::{
    event::project,
    home::Home,
    rules::{CachedRules, RuleSet, Selection},
    runtime::{CallContext, Mode},
};

/// The deadline of a call that no agent is waiting for.
pub const PATIENCE: Duration = Duration::from_secs(600);

/// The project that the user's terminal is in.
pub fn current_project() -> Result<PathBuf> {
    Ok(project::root(&env::current_dir()?))
}

/// The rules that a hook would find here, with those that are switched off.
pub fn every_rule(home: &Home, named: &[PathBuf]) -> Result<RuleSet> {
    let mut selection = Selection::new(named, Some(&current_project()?), None);
    selection.complete = true;
    Ok(CachedRules::load(home, selection)?.rule_set)
}

/// These rules as their author means them: with every grant, and without the user's configuration.
fn rules_as_written(home: &Home, paths: &[PathBuf]) -> Result<RuleSet> {
    let mut selection = Selection::new(paths, None, None);
    selection.unconfigured = true;
    selection.trusting = true;
    Ok(CachedRules::load(home, selection)?.rule_set)
}

fn patient_context(home: &Home, mode: Mode) -> CallContext {
    CallContext::new(home, mode, Instant::now() + PATIENCE)
}
