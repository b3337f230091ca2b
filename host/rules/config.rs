//! `config.toml`, the user's or a project's.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use toml_edit::{DocumentMut, Item, Table};

use super::{exception::Exception, manifest::Settings, packs::Packs};
use crate::{
    capabilities::Grants,
    system::disk::{
        Sync, {self},
    },
    undo,
};

/// From laxest to strictest.
pub const PROFILES: [&str; 3] = ["minimal", "standard", "strict"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Config {
    version: Option<u32>,
    /// Whether rules found in projects run at all.
    pub project_rules: Option<bool>,
    pub log: Option<bool>,
    /// Only the user's own counts.
    pub undo: Option<undo::Settings>,
    pub rules: BTreeMap<String, RuleConfig>,
    pub except: Vec<Exception>,
    pub packs: Packs,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RuleConfig {
    pub enabled: Option<bool>,
    /// Checks that are switched off.
    pub off: Vec<String>,
    pub settings: Settings,
    /// Grants beyond the manifest's, such as for a URL that only the user knows.
    pub grant: Grants,
}

impl Config {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<u32>,
        }
        // A later format is named as such, not by the first key that this one lacks.
        let config = super::toml::parse_toml::<Self>(text, path);
        let version = config.as_ref().map_or_else(
            |_| super::toml::parse_toml::<Header>(text, path).ok()?.version,
            |config| config.version,
        );
        disk::check_version(version.unwrap_or(disk::FORMAT_VERSION), path)?;
        config
    }

    /// Whether it does more than name profiles.
    pub fn needs_trust(&self) -> bool {
        let only_profile = |rule: &RuleConfig| {
            rule.enabled.is_none()
                && rule.off.is_empty()
                && rule.grant.is_empty()
                && rule.settings.0.keys().all(|key| key == "profile")
        };
        self.project_rules.is_some()
            || self.log.is_some()
            || self.undo.is_some()
            || !self.except.is_empty()
            || !self.packs.is_empty()
            || !self.rules.values().all(only_profile)
    }
}

/// Whether the file has `log = false`. It is read line by line, so that this holds while the rest is broken.
pub fn forbids_log(path: &Path) -> bool {
    let text = disk::read_text(path).ok().flatten().unwrap_or_default();
    text.lines().any(|line| {
        toml_edit::de::from_str::<Config>(line).is_ok_and(|config| config.log == Some(false))
    })
}

/// Changes a config file, keeping its comments, order and line ends.
pub fn edit(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    let _lock = disk::lock_briefly(path)?;
    let old =
        disk::read_text(path)?.unwrap_or_else(|| format!("version = {}\n", disk::FORMAT_VERSION));
    Config::parse(&old, path)?;
    let mut document: DocumentMut = old.parse()?;
    change(&mut document)?;
    let mut new = document.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Config::parse(&new, path).context("the change would break the file")?;
    disk::replace(path, new.as_bytes(), Sync::Wait)
}

/// A table of tables, such as `rules`. A new one gets no heading of its own.
pub fn section<'d>(document: &'d mut DocumentMut, name: &str) -> &'d mut Item {
    let mut heading_only = Table::new();
    heading_only.set_implicit(true);
    document.entry(name).or_insert(Item::Table(heading_only))
}
