//! Keeps secrets out of what the model reads and out of what is stored.
//!
//! A [`Masker`] finds a secret in three ways: by its value, which [`known`] has read from an env file, the environment
//! or a file of logins; by its shape, which is one of the [`formats`]; and by one of the [`labels`] before it.
//!
//! Say that `.env` has `DB_PASSWORD=Tr0ub4dor&3x`, and a script prints `connecting with Tr0ub4dor&3x`. Nothing in that
//! line looks secret, but the value is known, so the model reads `connecting with` and the [`MARKER`].

mod env_file;
mod formats;
pub mod known;
mod labels;
mod looks;
mod names;
mod needles;
mod pem;
mod sources;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, ops::Range};

pub use self::sources::read as read_known;
use self::{known::Known, labels::Eagerness, needles::Needles};

/// What stands in for a secret.
pub const MARKER: &str = concat!("[masked by ", "wasm-hook]");

/// A secret in a text.
pub struct Found<'a> {
    pub range: Range<usize>,
    /// What a person would know it by, such as `DB_PASSWORD` or `a GitHub token`.
    pub name: Cow<'a, str>,
}

#[derive(Default)]
pub struct Masker {
    pub known: Vec<Known>,
    needles: Needles,
}

impl Masker {
    pub fn new(known: Vec<Known>) -> Self {
        Self {
            needles: Needles::of(&known),
            known,
        }
    }

    /// The known values.
    pub fn find_known(&self, text: &str) -> Vec<Found<'_>> {
        self.needles.find(text, &self.known)
    }

    /// The tokens of some vendor, and private keys.
    pub fn find_issued(text: &str) -> Vec<Found<'static>> {
        let mut found = formats::find(text, formats::ISSUED);
        found.extend(pem::find(text));
        found
    }

    /// All that is very likely a secret. A mistake here corrupts what the model reads.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Found<'a>> {
        let mut found = self.find_known(text);
        found.extend(Self::find_issued(text));
        found.extend(formats::find(text, formats::GENERIC));
        found.extend(labels::find(text, Eagerness::Sure));
        found
    }

    /// A tool's output with its secrets masked; `None` if it has none.
    pub fn for_model(&self, text: &str) -> Option<String> {
        let found = self.find(text);
        (!found.is_empty()).then(|| cover(text, found))
    }

    /// A short text that will be stored, without anything that may be a secret. `typed` are more that it may hold.
    pub fn for_log(&self, text: &str, typed: &[String]) -> String {
        let mut found = self.find(text);
        found.extend(labels::find(text, Eagerness::Wary));
        let ranges = looks::random_words(text)
            .into_iter()
            .chain(typed.iter().flat_map(|value| occurrences(text, value)));
        found.extend(ranges.map(|range| Found {
            range,
            name: "".into(),
        }));
        cover(text, found)
    }
}

/// Where a command's text has a value. If quoting has broken it up, that is where its parts are.
fn occurrences(text: &str, value: &str) -> Vec<Range<usize>> {
    let whole = |part: &str| -> Vec<Range<usize>> {
        let ranges = text.match_indices(part).map(|(at, _)| at..at + part.len());
        // A short one, such as `a`, is also part of other words.
        let stands_alone = |range: &Range<usize>| {
            part.len() > 3 || !text[range.end..].starts_with(char::is_alphanumeric)
        };
        ranges.filter(stands_alone).collect()
    };
    if text.contains(value) {
        return whole(value);
    }
    let parts = value.split(|c: char| !c.is_alphanumeric());
    parts
        .filter(|part| part.len() > 2)
        .flat_map(whole)
        .collect()
}

fn cover(text: &str, mut found: Vec<Found>) -> String {
    found.sort_by_key(|found| found.range.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for Found { range, .. } in found.into_iter().filter(|found| !found.range.is_empty()) {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MARKER);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// The distinct names among what was found, in order.
pub fn names_of(found: &[Found], limit: usize) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (position, one) in found.iter().enumerate() {
        // Several ways may have found one secret, and the first knows it best.
        let overlaps = |earlier: &Found| {
            earlier.range.start < one.range.end && one.range.start < earlier.range.end
        };
        if !names.iter().any(|name| *name == one.name)
            && !found[..position.min(1000)].iter().any(overlaps)
        {
            names.push(one.name.to_string());
        }
        if names.len() == limit {
            break;
        }
    }
    names
}
