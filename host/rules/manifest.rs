//! A rule's manifest: when it wakes, what it asks for, its limits and its settings.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{
    agents,
    capabilities::Grants,
    event::{Event, Kind, Phase},
    text,
    text::units::{Size, Time},
};

/// The manifest of `rule.js` or `rule.wasm` is `rule.toml`.
pub fn manifest_beside(code: &Path) -> PathBuf {
    code.with_extension("toml")
}

/// The contents of a manifest. A rule without one gets the defaults.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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

/// An empty list puts no condition.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct When {
    pub events: Vec<EventName>,
    pub tools: Vec<Kind>,
    pub programs: Vec<String>,
    pub actions: Vec<ActionPattern>,
    /// At an event with output, that must hold a secret.
    pub secret_in_output: bool,
}

impl When {
    pub fn names(&self, event: &Event) -> bool {
        self.events
            .iter()
            .any(|EventName(name)| *name == event.name)
    }

    pub fn matches(&self, event: &Event) -> bool {
        (self.events.is_empty() || self.names(event))
            && (self.tools.is_empty()
                || event
                    .tool
                    .as_ref()
                    .is_some_and(|tool| self.tools.iter().any(|kind| tool.is(*kind))))
            && (self.programs.is_empty() || event.analysis().may_run(&self.programs))
            && (self.actions.is_empty() || self.actions.iter().any(|pattern| pattern.is_in(event)))
            && (!self.secret_in_output
                || event.phase() != Phase::Output
                || agents::output::masked(event).is_some())
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lists = [
            (
                "events",
                self.events
                    .iter()
                    .map(|name| name.0.as_str())
                    .collect::<Vec<_>>(),
            ),
            ("tools", self.tools.iter().map(|kind| kind.name()).collect()),
            (
                "programs",
                self.programs.iter().map(String::as_str).collect(),
            ),
            (
                "actions",
                self.actions
                    .iter()
                    .map(|pattern| pattern.0.as_str())
                    .collect(),
            ),
        ];
        let mut parts: Vec<_> = lists
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(key, list)| format!("{key} {}", list.join(", ")))
            .collect();
        if self.secret_in_output {
            parts.push("output only if it holds a secret".to_owned());
        }
        f.write_str(&if parts.is_empty() {
            "every event".to_owned()
        } else {
            parts.join("; ")
        })
    }
}

/// A kind of action, or several with `*`, such as `git.*`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ActionPattern(String);

impl TryFrom<String> for ActionPattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if wasm_hook_actions::Kind::ALL
            .iter()
            .any(|kind| text::wildcard(&pattern, kind.name()))
        {
            return Ok(Self(pattern));
        }
        Err(format!("`{pattern}` is no kind of action"))
    }
}

impl ActionPattern {
    fn is_in(&self, event: &Event) -> bool {
        event
            .analysis()
            .actions
            .iter()
            .any(|action| text::wildcard(&self.0, action.kind.name()))
    }
}

/// An event's common name. A name that no agent is known to send is allowed, unless it looks like a slip.
#[derive(Clone, Serialize)]
pub struct EventName(pub String);

impl<'de> Deserialize<'de> for EventName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_manifest = deserializer.is_human_readable();
        let name = String::deserialize(deserializer)?;
        if is_manifest {
            Self::new(&name).map_err(serde::de::Error::custom)
        } else {
            Ok(Self(name))
        }
    }
}

impl EventName {
    /// A name that no agent sends may be a new event's, unless it is close to a known one.
    pub fn new(name: &str) -> Result<Self> {
        if let Some(common) = agents::common_event_name(name) {
            return Ok(Self(common.to_owned()));
        }
        match text::nearest(
            name,
            agents::ALL
                .iter()
                .flat_map(|agent| agent.events)
                .map(|spec| spec.name),
        ) {
            Some(nearest) => anyhow::bail!("no agent sends `{name}`; did you mean `{nearest}`?"),
            None => Ok(Self(name.to_owned())),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
