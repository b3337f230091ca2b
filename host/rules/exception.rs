//! Exceptions: objections that the user does not want to hear.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    event::Event,
    home::{
        Home, fingerprint, {self},
    },
    system::disk,
    text,
    verdict::Objection,
};

/// Applies when all of its keys match.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Exception {
    pub rule: Option<String>,
    /// May have `*`.
    pub check: Option<String>,
    /// The very command that was objected to.
    pub command: Option<String>,
    /// Such a command, with `*` for any text.
    pub like: Option<String>,
    /// Stands for one exact command or input that cannot be written out. `wasm-hook except` makes it.
    pub fingerprint: Option<String>,
    /// A file, a folder or a glob.
    pub path: Option<String>,
    /// The one project in which it applies.
    pub project: Option<String>,
    /// When it ends, such as `2027-01-31T17:00:00Z`.
    pub until: Option<String>,
}

impl Serialize for Exception {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Exception {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let exception = Self::deserialize(deserializer)?;
        if exception
            .until
            .as_ref()
            .is_some_and(|until| until.parse::<Timestamp>().is_err())
        {
            return Err(serde::de::Error::custom(
                "`until` is not a time such as \"2027-01-31T17:00:00Z\"",
            ));
        }
        let is_narrowed = [
            &exception.check,
            &exception.command,
            &exception.like,
            &exception.fingerprint,
            &exception.path,
        ]
        .iter()
        .any(|key| key.is_some());
        is_narrowed.then_some(exception).ok_or_else(|| {
            serde::de::Error::custom("an exception needs `check`, `command`, `like` or `path`")
        })
    }
}

impl Exception {
    pub fn covers(&self, objection: &Objection, event: &Event, home: &Home) -> bool {
        fn fits<T>(
            wanted: &Option<String>,
            actual: Option<T>,
            test: impl Fn(&str, T) -> bool,
        ) -> bool {
            wanted
                .as_deref()
                .is_none_or(|wanted| actual.is_some_and(|actual| test(wanted, actual)))
        }
        let cited = &objection.citation;
        let command = cited.command.as_deref().or(event.command()).map(str::trim);
        let paths: Vec<&str> = cited.path.as_deref().map_or_else(
            || {
                event
                    .files()
                    .iter()
                    .map(|file| file.path.as_str())
                    .collect()
            },
            |path| vec![path],
        );
        fits(&self.rule, Some(objection.rule.as_str()), |wanted, rule| {
            rule == wanted
        }) && fits(&self.check, cited.check.as_deref(), text::wildcard)
            && fits(&self.command, command, |wanted, command| {
                wanted.trim() == command || wanted.trim() == event.without_messages(command)
            })
            && fits(&self.until, Some(()), |until, ()| {
                until
                    .parse()
                    .is_ok_and(|until: Timestamp| Timestamp::now() < until)
            })
            && fits(&self.like, command, text::wildcard)
            && fits(
                &self.path,
                Some(&paths).filter(|paths| !paths.is_empty()),
                |wanted, paths| {
                    paths
                        .iter()
                        .all(|path| covers_path(wanted, path, event.root()))
                },
            )
            && fits(&self.project, Some(event.root()), |wanted, root| {
                home::expand(wanted.as_ref()) == root
            })
            && self.fingerprint.as_ref().is_none_or(|wanted| {
                let actual = objection
                    .exact_subject(event)
                    .and_then(|subject| fingerprint::of(home, &subject).ok());
                actual.as_ref() == Some(wanted)
            })
    }
}

fn covers_path(wanted: &str, path: &str, project: &Path) -> bool {
    let wanted = disk::normalize(&project.join(home::expand(wanted.as_ref())));
    // The project's own path may have characters that a glob would take for wildcards.
    let base = if wanted.starts_with(project) {
        project
    } else {
        Path::new("")
    };
    let inside = |path: &Path| {
        Some(
            path.strip_prefix(base)
                .ok()?
                .to_string_lossy()
                .replace('\\', "/"),
        )
    };
    Path::new(path).starts_with(&wanted)
        || inside(&wanted)
            .zip(inside(path.as_ref()))
            .is_some_and(|(glob, path)| fast_glob::glob_match(glob, path))
}
