//! Applies the user's and the projects' config to the rules that were found.

use std::path::Path;

use super::{
    Origin, Rule, Trust,
    allowance::{self, Excess},
    builtin,
    config::{Config, PROFILES, RuleConfig},
    discover::Discovery,
    exception::Exception,
    manifest::Settings,
    pins::Pin,
};
use crate::{disk, text};

const UNREADABLE: &str =
    "this project's `.wasm-hook/config.toml` cannot be read; `wasm-hook trust --project` shows why";
const WITHHELD: &str = "this project's `.wasm-hook/config.toml` can only raise a guard's profile until you run `wasm-hook trust --project`";

/// Whose config it is. A project goes by its `.wasm-hook` folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner<'a> {
    User,
    Project(&'a Path),
    /// A project around the one that the call is in.
    Outer(&'a Path),
}

impl Owner<'_> {
    /// Whether this owner's config means that rule by that name. Projects may have rules of the same name.
    fn means(self, name: &str, rule: &Rule) -> bool {
        let is_own = |folder| {
            rule.origin == Origin::Project
                && rule.path.as_ref().is_some_and(|path| path.starts_with(folder))
                && rule.name.strip_prefix("project:") == Some(name.strip_prefix("project:").unwrap_or(name))
        };
        match self {
            Self::User => rule.name == name,
            Self::Project(folder) => is_own(folder) || (rule.origin != Origin::Project && rule.name == name),
            Self::Outer(folder) => is_own(folder),
        }
    }
}

impl Discovery<'_> {
    /// The rule that a name in a config file means. A bare name is a built-in unless the user has such a rule.
    fn full_name(&self, name: &str) -> String {
        let is_builtin = builtin::named(name).is_some() && !self.rules.iter().any(|rule| rule.name == name);
        if is_builtin { format!("{}{name}", builtin::PREFIX) } else { name.to_owned() }
    }

    /// Applies a config file, and returns its exceptions.
    pub(super) fn configure(&mut self, config: Config, owner: Owner) -> Vec<Exception> {
        let mut exceptions = config.except;
        for exception in &mut exceptions {
            exception.rule = exception.rule.as_deref().map(|name| self.full_name(name));
        }
        for (name, changes) in config.rules {
            let name = self.full_name(&name);
            let is_meant = |rule: &Rule| owner.means(&name, rule);
            if !matches!(owner, Owner::Outer(_)) && !self.rules.iter().any(is_meant) {
                self.warnings.extend(self.no_such_rule(&name, &changes));
            }
            for rule in self.rules.iter_mut().filter(|rule| is_meant(rule)) {
                // The user's word on a project's rule is final.
                let overruled = owner != Owner::User && rule.origin == Origin::Project && !rule.enabled;
                rule.enabled = changes.enabled.filter(|_| !overruled).unwrap_or(rule.enabled);
                // A guard's manifest has all of its settings, so any other is a slip that would go unnoticed.
                let is_slip = |key: &&String| rule.is_guard() && !rule.manifest.settings.0.contains_key(*key);
                let slip = |key: &String| format!("`{name}` has no setting `{}`", text::one_line(key, 80));
                self.warnings.extend(changes.settings.0.keys().filter(is_slip).map(slip));
                rule.manifest.settings.0.extend(changes.settings.0.clone());
                rule.manifest.grant.extend(changes.grant.clone());
                let off = |check: &String| Exception {
                    rule: Some(rule.name.clone()),
                    check: Some(check.clone()),
                    ..Exception::default()
                };
                exceptions.extend(changes.off.iter().map(off));
            }
        }
        exceptions
    }

    /// Config may well name a rule that only some calls have, so this speaks up only where a slip is likely.
    fn no_such_rule(&self, name: &str, changes: &RuleConfig) -> Option<String> {
        if !self.selection.named.is_empty() || name.starts_with("project:") {
            return None;
        }
        let (shown, short) = (text::one_line(name, 80), name.strip_prefix(builtin::PREFIX).unwrap_or(name));
        match text::nearest(short, builtin::ALL.iter().map(|builtin| builtin.name)) {
            Some(meant) => {
                Some(format!("the config names `{shown}`, but there is no such rule; did you mean `{meant}`?"))
            }
            None => (changes.enabled == Some(true))
                .then(|| format!("the config turns on `{shown}`, but there is no such rule")),
        }
    }

    /// Applies as much of a project's config as it has earned, and returns its exceptions.
    pub(super) fn configure_project(&mut self, folder: &Path, is_outer: bool) -> Vec<Exception> {
        let path = &folder.join("config.toml");
        self.witnesses.watch(path);
        let project = folder.parent().unwrap_or(folder);
        if path.exists() && self.pinned(path, None).is_none() && !allowance::stays_inside(project, path) {
            self.warn(Excess::LinkLeadsOut.describe());
            return Vec::new();
        }
        let read = disk::read_text(path).transpose();
        let Some(read) = read else { return Vec::new() };
        let Ok((config, text)) = read.and_then(|text| Ok((Config::parse(&text, path)?, text))) else {
            self.warnings.extend((!is_outer).then(|| UNREADABLE.to_owned()));
            return Vec::new();
        };
        let pin = Pin { sha256: text::sha256(text), manifest_sha256: None };
        let is_pinned = self.pinned(path, Some(&pin)).is_some_and(Trust::has_grants);
        if is_pinned && !is_outer {
            return self.configure(config, Owner::Project(folder));
        }
        if self.raise_profiles(&config) && !is_outer {
            self.warnings.push(WITHHELD.to_owned());
        }
        if is_pinned {
            // Its exceptions were written for its own files and commands.
            self.configure(config, Owner::Outer(folder));
        }
        Vec::new()
    }

    /// Returns whether the config asks for more than that.
    fn raise_profiles(&mut self, config: &Config) -> bool {
        let mut is_withheld = config.needs_trust();
        let rank = |settings: &Settings| {
            PROFILES.iter().position(|name| settings.0.get("profile").is_some_and(|profile| profile == name))
        };
        for (name, changes) in &config.rules {
            let name = format!("{}{}", builtin::PREFIX, name.strip_prefix(builtin::PREFIX).unwrap_or(name));
            for settings in
                self.rules.iter_mut().filter(|rule| rule.name == name).map(|rule| &mut rule.manifest.settings)
            {
                match rank(settings).zip(rank(&changes.settings)) {
                    Some((current, wanted)) if wanted >= current => {
                        drop(settings.0.insert("profile".to_owned(), PROFILES[wanted].into()))
                    }
                    _ => is_withheld |= !changes.settings.0.is_empty(),
                }
            }
        }
        is_withheld
    }
}
