//! A rule's manifest: when it wakes, what it asks for, its limits and its settings.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

pub use super::when::{EventName, When};
use crate::{
    capabilities::Grants,
    event::Event,
    text::units::{Size, Time},
};

/// The manifest of `rule.js` or `rule.wasm` is `rule.toml`.
pub fn manifest_beside(code: &Path) -> PathBuf {
    let beside = code.with_extension("toml");
    match in_crate(&beside) {
        Some(manifest) if !beside.exists() => manifest,
        _ => beside,
    }
}

/// For a file in cargo's `target/wasm32-*/PROFILE`, the one of that name in the crate. Cargo writes `-` as `_`.
fn in_crate(built: &Path) -> Option<PathBuf> {
    let platform = built.ancestors().nth(2)?;
    let is_wasm = platform.file_name()?.to_str()?.starts_with("wasm32-");
    let target = platform
        .parent()
        .filter(|target| is_wasm && target.ends_with("target"))?;
    let name = built.file_name()?.to_str()?;
    [name, &name.replace('_', "-")]
        .map(|name| target.with_file_name(name))
        .into_iter()
        .find(|manifest| manifest.exists())
}

/// The contents of a manifest. A rule without one gets the defaults.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Manifest {
    pub description: String,
    /// Whether it only observes, after the reply has gone out.
    pub background: bool,
    /// The events on which a background rule runs as any other does.
    pub foreground: Vec<EventName>,
    pub when: When,
    pub grant: Grants,
    pub limits: Limits,
    pub settings: Settings,
}

impl Manifest {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        super::toml::parse_toml(text, path)
    }

    pub fn runs_in_background(&self, event: &Event) -> bool {
        self.background
            && !self
                .foreground
                .iter()
                .any(|EventName(name)| *name == event.name)
    }

    /// Whether it asks for more than a stranger's rule gets.
    pub fn needs_trust(&self) -> bool {
        !self.grant.is_empty() || self.limits.exceed_defaults()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Limits {
    pub timeout: Time,
    #[serde(deserialize_with = "addressable")]
    pub memory: Size,
    pub fuel: u64,
}

/// A size that a 32-bit guest can address.
fn addressable<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Size, D::Error> {
    let size = Size::deserialize(deserializer)?;
    if size > Size::mib(4096) {
        let message = format!("`{size}` is not a size up to `4GiB`, such as `64MiB`");
        return Err(serde::de::Error::custom(message));
    }
    Ok(size)
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Time::seconds(5),
            memory: Size::mib(128),
            fuel: 50_000_000_000,
        }
    }
}

impl Limits {
    pub fn exceed_defaults(&self) -> bool {
        let usual = Self::default();
        self.timeout > usual.timeout || self.memory > usual.memory || self.fuel > usual.fuel
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} of time, {} of memory and {} fuel",
            self.timeout, self.memory, self.fuel
        )
    }
}

/// A table of any shape. The cache, which needs fixed shapes, keeps it as JSON text.
#[derive(Clone, Default)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Settings(pub Map<String, Value>);

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        serde_json::to_string(&self.0)
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            let mut table = Value::Object(Map::deserialize(deserializer)?);
            dates_as_text(&mut table);
            return Map::deserialize(table)
                .map(Self)
                .map_err(serde::de::Error::custom);
        }
        serde_json::from_str(<&str>::deserialize(deserializer)?)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

/// The TOML parser hands a date over as a table with one private key.
fn dates_as_text(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(dates_as_text),
        Value::Object(table) => match table.remove("$__toml_private_datetime") {
            Some(date) => *value = date,
            None => table.values_mut().for_each(dates_as_text),
        },
        _ => {}
    }
}
