//! Applies the user's and the projects' config to the rules that were found.

use std::path::Path;

use super::{
    Origin, Rule, Trust, builtin,
    config::{Config, PROFILES},
    discover::Discovery,
    exception::Exception,
    manifest::Settings,
    pins::Pin,
};
use crate::{disk, text};

impl Discovery<'_> {
    /// The rule that a name in a config file means. A bare name is a built-in unless the user has such a rule.
    fn full_name(&self, name: &str) -> String {
        let is_builtin = builtin::named(name).is_some() && !self.rules.iter().any(|rule| rule.name == name);
        if is_builtin { format!("{}{name}", builtin::PREFIX) } else { name.to_owned() }
    }

    /// Applies a config file, and returns its exceptions.
    pub(super) fn configure(&mut self, config: Config, is_users: bool) -> Vec<Exception> {
        let mut exceptions = config.except;
        for exception in &mut exceptions {
            exception.rule = exception.rule.as_deref().map(|name| self.full_name(name));
        }
        for (name, changes) in config.rules {
            let name = self.full_name(&name);
            let is_meant =
                |rule: &Rule| rule.name == name || (!is_users && rule.name.strip_prefix("project:") == Some(&name));
            if self.selection.named.is_empty()
                && !name.starts_with("project:")
                && changes.enabled == Some(true)
                && !self.rules.iter().any(is_meant)
            {
                self.warnings
                    .push(format!("the config turns on `{}`, but there is no such rule", text::one_line(&name, 80)));
            }
            for rule in self.rules.iter_mut().filter(|rule| is_meant(rule)) {
                // The user's word on a project's rule is final.
                let overruled = !is_users && rule.origin == Origin::Project && !rule.enabled;
                rule.enabled = changes.enabled.filter(|_| !overruled).unwrap_or(rule.enabled);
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

    pub(super) fn configure_project(&mut self, path: &Path) -> Vec<Exception> {
        let read = disk::read_text(self.witnesses.watch(path)).transpose();
        let Some(read) = read else { return Vec::new() };
        let Ok((config, text)) = read.and_then(|text| Ok((Config::parse(&text, path)?, text))) else {
            self.warnings.push(
                "this project's `.wasm-hook/config.toml` cannot be read; `wasm-hook trust --project` shows why"
                    .to_owned(),
            );
            return Vec::new();
        };
        if self
            .pinned(path, Some(&Pin { sha256: text::sha256(text), manifest_sha256: None }))
            .is_some_and(Trust::has_grants)
        {
            return self.configure(config, false);
        }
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
        if is_withheld {
            self.warnings.push("this project's `.wasm-hook/config.toml` can only raise a guard's profile until you run `wasm-hook trust --project`".to_owned());
        }
        Vec::new()
    }
}
