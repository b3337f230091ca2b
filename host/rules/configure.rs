//! Applies the user's and the projects' config to the rules that were found.

use std::path::Path;

use super::{
    allowance::{self, Excess},
    builtin,
    config::{Config, PROFILES, RuleConfig},
    discover::Discovery,
    exception::Exception,
    manifest::Settings,
    packs::Packs,
    pins::Pin,
    rule::{Origin, Rule, Trust},
};
use crate::{system::disk, text};

const AWAITS_REVIEW: &str = "this project's config has changed, and holds as you last trusted it; review the change with `wasm-hook trust --project`";
const UNREADABLE: &str =
    "this project's `.wasm-hook/config.toml` cannot be read; `wasm-hook trust --project` shows why";
const WITHHELD: &str = "this project's `.wasm-hook/config.toml` can only raise a guard's profile until you run \
                        `wasm-hook trust --project`";

/// Whose config it is. A project goes by its `.wasm-hook` folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner<'a> {
    Administrator,
    User,
    Project(&'a Path),
    /// A project around the one that the call is in.
    Outer(&'a Path),
}

impl Owner<'_> {
    /// Whether this owner's config means that rule by that name. Projects may have rules of the same name.
    fn means(self, name: &str, rule: &Rule) -> bool {
        let is_own = |folder: &Path| {
            let short_name = name.strip_prefix("project:").unwrap_or(name);
            rule.origin == Origin::Project
                && rule
                    .path
                    .as_ref()
                    .is_some_and(|path| path.starts_with(folder))
                && rule.name.strip_prefix("project:") == Some(short_name)
        };
        match self {
            Self::Administrator | Self::User => rule.name == name,
            Self::Project(folder) => {
                is_own(folder) || (rule.origin != Origin::Project && rule.name == name)
            }
            Self::Outer(folder) => is_own(folder),
        }
    }
}

/// Applies a config file in full, and returns its exceptions.
pub fn apply(found: &mut Discovery, config: Config, owner: Owner) -> Vec<Exception> {
    let mut exceptions = config.except;
    for exception in &mut exceptions {
        exception.rule = exception
            .rule
            .as_deref()
            .map(|name| full_name(found, name, owner));
    }
    for (name, changes) in config.rules {
        let name = full_name(found, &name, owner);
        let mut is_known = false;
        for rule in found
            .rules
            .iter_mut()
            .filter(|rule| owner.means(&name, rule))
        {
            is_known = true;
            found.warnings.extend(unknown_settings(rule, &changes));
            if owner == Owner::Administrator {
                rule.is_managed = true;
            } else if rule.is_managed {
                if changes.enabled == Some(false)
                    || !changes.off.is_empty()
                    || !raise_profile(rule, &changes)
                {
                    found.warnings.push(format!("`{}` is managed by your administrator, so a config can only raise its profile", rule.name));
                }
                continue;
            }
            change_rule(rule, &changes, owner);
            for check in &changes.off {
                exceptions.push(Exception {
                    rule: Some(rule.name.clone()),
                    check: Some(check.clone()),
                    ..Exception::default()
                });
            }
        }
        // With named rules, or in an outer project, most of what a config names is rightly absent.
        let should_be_known = found.selection.named.is_empty() && !matches!(owner, Owner::Outer(_));
        if !is_known
            && should_be_known
            && let Some(warning) = no_such_rule(&name, &changes)
        {
            found.warn(warning);
        }
    }
    exceptions
}

/// Applies as much of a project's config as it has earned, and returns its exceptions.
pub fn apply_project(found: &mut Discovery, folder: &Path) -> Vec<Exception> {
    match read_project_config(found, folder) {
        ProjectConfig::Absent => {}
        ProjectConfig::Unreadable => found.warn(UNREADABLE),
        ProjectConfig::Pinned(config) => return apply(found, config, Owner::Project(folder)),
        ProjectConfig::Edited(last, now) => {
            let exceptions = apply(found, last, Owner::Project(folder));
            raise_profiles(found, &now.unwrap_or_default());
            return exceptions;
        }
        ProjectConfig::Unpinned(config) => {
            let is_all_applied = raise_profiles(found, &config) && !config.needs_trust();
            if !is_all_applied {
                found.warn(WITHHELD);
            }
        }
    }
    Vec::new()
}

/// The packs that a project's config lists, as far as the user has trusted it.
pub fn trusted_packs(found: &mut Discovery, folder: &Path) -> Packs {
    match read_project_config(found, folder) {
        ProjectConfig::Pinned(config) | ProjectConfig::Edited(config, _) => config.packs,
        _ => Packs::new(),
    }
}

/// Applies an outer project's profiles, and its settings for its own rules.
pub fn apply_outer_project(found: &mut Discovery, folder: &Path) {
    match read_project_config(found, folder) {
        ProjectConfig::Absent | ProjectConfig::Unreadable => {}
        ProjectConfig::Unpinned(config) => {
            raise_profiles(found, &config);
        }
        ProjectConfig::Pinned(config) | ProjectConfig::Edited(config, _) => {
            raise_profiles(found, &config);
            // Its exceptions are dropped, as they were written for its own files and commands.
            apply(found, config, Owner::Outer(folder));
        }
    }
}

enum ProjectConfig {
    Absent,
    Unreadable,
    Unpinned(Config),
    Pinned(Config),
    /// As it was last trusted, and as it is now if that can be read.
    Edited(Config, Option<Config>),
}

fn read_project_config(found: &mut Discovery, folder: &Path) -> ProjectConfig {
    let path = &folder.join("config.toml");
    found.stamps.record(path);
    let project = folder.parent().unwrap_or(folder);
    if path.exists() && !found.was_ever_pinned(path) && !allowance::stays_inside(project, path) {
        found.warn(Excess::LinkLeadsOut.describe());
        return ProjectConfig::Absent;
    }
    let text = match disk::read_text(path) {
        Ok(Some(text)) => text,
        Ok(None) => return ProjectConfig::Absent,
        Err(_) => return ProjectConfig::Unreadable,
    };
    let trust = found.pinned_trust(path, Some(&Pin::of_config(&text)));
    let config = Config::parse(&text, path);
    if trust == Some(Trust::Changed)
        && let Some(Ok(last)) = found
            .last_trusted_text(path)
            .map(|text| Config::parse(&text, path))
    {
        found.warn(AWAITS_REVIEW);
        return ProjectConfig::Edited(last, config.ok());
    }
    match config {
        Ok(config) if trust.is_some_and(Trust::has_grants) => ProjectConfig::Pinned(config),
        Ok(config) => ProjectConfig::Unpinned(config),
        Err(_) => ProjectConfig::Unreadable,
    }
}

/// The rule that a name in a config file means. A bare name is a built-in unless the user has such a rule.
fn full_name(found: &Discovery, name: &str, owner: Owner) -> String {
    // An administrator never means a user's rule.
    let is_users =
        owner != Owner::Administrator && found.rules.iter().any(|rule| rule.name == name);
    if builtin::named(name).is_some() && !is_users {
        format!("{}{name}", builtin::PREFIX)
    } else if owner == Owner::Administrator && !name.contains(':') {
        format!("managed:{name}")
    } else {
        name.to_owned()
    }
}

fn change_rule(rule: &mut Rule, changes: &RuleConfig, owner: Owner) {
    // The user's word on a project's rule is final.
    let is_overruled = owner != Owner::User && rule.origin == Origin::Project && !rule.enabled;
    if let Some(enabled) = changes.enabled
        && !is_overruled
    {
        rule.enabled = enabled;
    }
    rule.manifest.settings.0.extend(changes.settings.0.clone());
    rule.manifest.grant.extend(changes.grant.clone());
}

/// A guard's manifest has all of its settings, so any other is a slip that would go unnoticed.
fn unknown_settings(rule: &Rule, changes: &RuleConfig) -> Vec<String> {
    if !rule.is_guard() {
        return Vec::new();
    }
    let unknown = changes
        .settings
        .0
        .keys()
        .filter(|key| !rule.manifest.settings.0.contains_key(*key));
    unknown
        .map(|key| {
            format!(
                "`{}` has no setting `{}`",
                rule.name,
                text::one_line(key, 80)
            )
        })
        .collect()
}

/// Config may well name a rule that only some calls have, so this speaks up only where a slip is likely.
fn no_such_rule(name: &str, changes: &RuleConfig) -> Option<String> {
    if name.contains(':') && !name.starts_with(builtin::PREFIX) {
        return None;
    }
    let shown = text::one_line(name, 80);
    let short_name = name.strip_prefix(builtin::PREFIX).unwrap_or(name);
    if let Some(meant) = text::nearest(short_name, builtin::ALL.iter().map(|builtin| builtin.name))
    {
        return Some(format!(
            "the config names `{shown}`, but there is no such rule; did you mean `{meant}`?"
        ));
    }
    (changes.enabled == Some(true))
        .then(|| format!("the config turns on `{shown}`, but there is no such rule"))
}

/// Makes guards stricter where the config says so, and returns whether it has no other settings for them.
fn raise_profiles(found: &mut Discovery, config: &Config) -> bool {
    let mut is_all_applied = true;
    for (name, changes) in &config.rules {
        let name = format!(
            "{}{}",
            builtin::PREFIX,
            name.strip_prefix(builtin::PREFIX).unwrap_or(name)
        );
        for rule in found.rules.iter_mut().filter(|rule| rule.name == name) {
            is_all_applied &= raise_profile(rule, changes);
        }
    }
    is_all_applied
}

/// Returns whether the changes have no other settings.
fn raise_profile(rule: &mut Rule, changes: &RuleConfig) -> bool {
    let settings = &mut rule.manifest.settings;
    match (strictness(settings), strictness(&changes.settings)) {
        (Some(current), Some(wanted)) if wanted >= current => {
            settings
                .0
                .insert("profile".to_owned(), PROFILES[wanted].into());
            true
        }
        _ => changes.settings.0.is_empty(),
    }
}

/// The position of the `profile` setting in [`PROFILES`].
fn strictness(settings: &Settings) -> Option<usize> {
    let profile = settings.0.get("profile")?;
    PROFILES.iter().position(|name| profile == name)
}
