//! Puts a rule set together: finds the rules, configures them, and holds back what is not trusted.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wasm_hook_actions::catalog::Catalog;

use super::{
    builtin,
    config::Config,
    configure::{self, Owner},
    discover::Discovery,
    exception::Exception,
    managed, packs, programs,
    rule::{Rule, Trust},
    selection::Selection,
    stamps::FileStamps,
};
use crate::{
    approval::pause,
    event::Event,
    home::{self, Home},
    system::disk,
    undo,
    verdict::Effect,
};

/// Every rule that a call could run, in order, with the settings that apply to them all.
#[derive(Default, Serialize, Deserialize)]
pub struct RuleSet {
    pub rules: Vec<Arc<Rule>>,
    pub exceptions: Vec<Exception>,
    /// An administrator's, which alone hold for a managed rule.
    pub managed_exceptions: Vec<Exception>,
    /// Whether the user's pause counts. It does not for a rule's cases.
    pub may_pause: bool,
    /// The catalogue, with the programs that the user has added.
    pub catalog: Arc<Catalog>,
    /// What the user should hear once per conversation.
    pub warnings: Vec<String>,
    /// Whether calls go into the audit log.
    pub logs: bool,
    pub undo: undo::Settings,
}

impl RuleSet {
    /// Whether a rule is to run on the event, which is then read by this set's catalogue.
    pub fn wakes(&self, rule: &Rule, event: &Event) -> bool {
        event.catalog.get_or_init(|| self.catalog.clone());
        rule.wakes(event)
    }

    /// Whether an effect is an objection that an exception or a pause sets aside.
    pub fn excuses(&self, rule: &Rule, effect: &Effect, event: &Event, home: &Home) -> bool {
        let Some(objection) = effect.objection() else {
            return false;
        };
        let covers = |exception: &Exception| exception.covers(objection, event, home);
        let is_paused = || {
            let is_pausable = rule.is_guard() && rule.name != builtin::SELF_PROTECT;
            self.may_pause && is_pausable && matches!(effect, Effect::Ask(_)) && pause::is_on(home)
        };
        self.managed_exceptions.iter().any(covers)
            || (!rule.is_managed && (self.exceptions.iter().any(covers) || is_paused()))
    }

    /// Reads it from the disk, and records in `stamps` each path that it looks at.
    pub(super) fn load(
        home: &Home,
        selection: &Selection,
        stamps: &mut FileStamps,
    ) -> Result<Self> {
        let config = user_config(home, selection, stamps)?;
        let mut found = Discovery::new(home, selection, stamps)?;
        let managed = managed::config(&mut found)?;
        let logs = managed.log.or(config.log) != Some(false);
        let mut undo = managed.undo.or(config.undo).unwrap_or_default();
        let has_project_rules = managed.project_rules.or(config.project_rules) != Some(false);
        let own_folder = disk::resolve(home.path());
        let project = selection
            .project
            .as_deref()
            .map(folder_of)
            .filter(|folder| disk::resolve(folder) != own_folder);
        let outer: Vec<PathBuf> = selection.outer.iter().map(|root| folder_of(root)).collect();

        let mut catalog = Catalog::default();
        for name in selection.named.iter().chain(&selection.added) {
            found.add_named(name)?;
        }
        let named_count = found.rules.len();
        if selection.named.is_empty() {
            found.add_builtins()?;
            if found.is_managed {
                managed::add(&mut found, &mut catalog)?;
            }
            found.add_users_rules()?;
            packs::add_users(&mut found, &config.packs);
            if let Some(folder) = project.as_ref().filter(|_| has_project_rules) {
                for outer_folder in &outer {
                    found.add_pinned_rules(outer_folder);
                }
                found.add_project_rules(folder);
                for folder in outer.iter().chain([folder]) {
                    let listed = configure::trusted_packs(&mut found, folder);
                    packs::add_projects(&mut found, &listed);
                }
            }
        }

        let managed_exceptions = configure::apply(&mut found, managed, Owner::Administrator);
        let mut exceptions = configure::apply(&mut found, config, Owner::User);
        for folder in &outer {
            configure::apply_outer_project(&mut found, folder);
        }
        if let Some(folder) = &project {
            exceptions.extend(configure::apply_project(&mut found, folder));
        }

        for folder in found.pack_folders.clone() {
            programs::add_users(&mut found, &folder, &mut catalog)?;
        }
        if !selection.unconfigured {
            programs::add_users(&mut found, home.path(), &mut catalog)?;
        }
        for folder in outer.iter().chain(&project) {
            programs::add_projects(&mut found, folder, &mut catalog);
        }

        // A rule that is named runs whatever a config says, and after the usual ones.
        for rule in &mut found.rules[..named_count] {
            rule.enabled = true;
        }
        found.rules.rotate_left(named_count);
        found
            .rules
            .retain(|rule| rule.enabled || selection.complete);
        // Whoever names the only rules to run gets no more than those.
        undo.enabled &=
            selection.named.is_empty() || found.rules.iter().any(|rule| rule.name == undo::GUARD);
        let rules = found
            .rules
            .into_iter()
            .map(withhold_grants)
            .map(Arc::new)
            .collect();
        Ok(Self {
            rules,
            exceptions,
            managed_exceptions,
            may_pause: !selection.unconfigured,
            catalog: catalog.into(),
            warnings: found.warnings,
            logs,
            undo,
        })
    }
}

fn user_config(home: &Home, selection: &Selection, stamps: &mut FileStamps) -> Result<Config> {
    if selection.unconfigured {
        return Ok(Config::default());
    }
    let path = home.config();
    stamps.record(&path);
    Config::parse(&disk::read_text(&path)?.unwrap_or_default(), &path)
}

/// A project's `.wasm-hook` folder.
fn folder_of(root: &Path) -> PathBuf {
    disk::resolve(root).join(home::FOLDER)
}

/// A rule that asks for more than it is trusted with cannot run at all.
fn withhold_grants(mut rule: Rule) -> Rule {
    if rule.code.is_ok() && !rule.trust.has_grants() && rule.needs_trust() {
        let standing = if rule.trust == Trust::Changed {
            "it has changed since it was trusted"
        } else {
            "it is not trusted"
        };
        let remedy = rule.trust_command();
        let need = if rule.command_hook().is_some() {
            "it runs with your full authority"
        } else {
            "it asks for grants or higher limits"
        };
        rule.code = Err(format!(
            "{need}, and {standing}\nhint: review it with `{remedy}`"
        ));
    }
    rule
}
