//! Tells which named values are secrets.

use std::{collections::HashSet, path::Path, sync::Arc};

use super::{
    Masker, labels, looks,
    names::{self, Label},
};

/// A shorter value cannot be told from other text.
pub const MIN_LENGTH: usize = 4;
/// The shortest random value that counts with no word for a secret in its name, and with one at the wrong end.
const MIN_UNLABELLED: usize = 20;
const MIN_HINTED: usize = 12;

/// A secret whose value is at hand. It is never stored.
pub struct Known {
    pub name: String,
    pub value: String,
    /// The file that it is from; `None` for the environment.
    pub file: Option<Arc<Path>>,
    /// Whether it is masked wherever it stands. One like `swordfish` only is after its name, or in a URL.
    pub is_distinctive: bool,
}

/// The secrets among the variables of one file, or of the environment.
pub fn among(pairs: &[(&str, &str)], file: Option<&Path>) -> Vec<Known> {
    let file: Option<Arc<Path>> = file.map(Arc::from);
    let labelled: Vec<_> = pairs
        .iter()
        .filter(|(_, value)| value.len() >= MIN_LENGTH)
        .map(|(name, value)| (*name, *value, names::label(name)))
        .collect();
    // A password that is also the user's or the database's name is none.
    let is_open = |(_, value, label): &&(&str, &str, Label)| {
        matches!(label, Label::Other | Label::Public) && !looks::is_random(value.as_bytes())
    };
    let open: HashSet<&str> = labelled
        .iter()
        .filter(is_open)
        .map(|(_, value, _)| *value)
        .collect();
    let mut known = Vec::new();
    for (name, value, label) in &labelled {
        for secret in secrets_in(value, *label, file.is_some()) {
            if secret.len() >= MIN_LENGTH && !open.contains(secret) && !is_made_up(secret) {
                known.push(Known {
                    name: (*name).to_owned(),
                    value: secret.to_owned(),
                    file: file.clone(),
                    is_distinctive: is_distinctive(secret),
                });
            }
        }
    }
    known
}

/// The value itself, or the parts of it that are secret.
fn secrets_in(value: &str, label: Label, is_from_file: bool) -> Vec<&str> {
    if label == Label::Public {
        return Vec::new();
    }
    let is_plain =
        !value.contains([' ', '\n', '{', ';']) && !value.contains("://") && !value.contains("\\n");
    if let Some((_, url)) = value.split_once("://")
        && let Some(range) = labels::password_in(url).filter(|range| range.start > 0)
    {
        return vec![&url[range]];
    }
    // As Go's database drivers write a login.
    if let Some((login, _)) = value.split_once("@tcp(") {
        return Vec::from_iter(login.split_once(':').map(|(_, password)| password));
    }
    let value = value.strip_prefix("base64:").unwrap_or(value);
    let is_random =
        |shortest: usize| is_plain && value.len() >= shortest && looks::is_random(value.as_bytes());
    let starts_as_path = ["/", "~/", "./", "../"]
        .iter()
        .any(|start| value.starts_with(start));
    let is_path = starts_as_path && !is_random(MIN_UNLABELLED) || value.get(1..3) == Some(":\\");
    let is_whole_secret = match label {
        _ if is_path => false,
        Label::Secret => {
            !value.starts_with('{')
                && !["\n", "${", "://", "-----"]
                    .iter()
                    .any(|part| value.contains(part))
        }
        Label::Hint => is_random(MIN_HINTED),
        // The environment is full of ids, and a file's author has put each value there.
        _ => {
            is_from_file
                && is_random(MIN_UNLABELLED)
                && !value.contains(['.', ':', '@'])
                && !is_uuid(value)
        }
    };
    if is_whole_secret {
        return vec![value];
    }
    let inner = Masker::find_issued(value)
        .into_iter()
        .chain(labels::find(value, labels::Eagerness::Sure));
    let mut parts: Vec<&str> = inner.map(|found| &value[found.range]).collect();
    parts.extend(in_connection_string(value));
    parts.extend(key_in_path(value));
    parts
}

/// The secrets in `Server=db;Password=…`, or in a URL's query.
fn in_connection_string(value: &str) -> impl Iterator<Item = &str> {
    let fields = value
        .split([';', '&', '?'])
        .filter_map(|field| field.split_once('='));
    fields
        .filter(|(name, _)| names::label(name) == Label::Secret)
        .map(|(_, secret)| secret)
}

/// Some services take their key after a version, as in `https://host/v2/KEY`.
fn key_in_path(value: &str) -> Option<&str> {
    let mut parts = value.split_once("://")?.1.rsplit('/');
    let key = parts
        .next()
        .filter(|key| key.len() >= MIN_UNLABELLED && looks::is_random(key.as_bytes()))?;
    parts
        .next()?
        .strip_prefix('v')?
        .parse::<u8>()
        .ok()
        .map(|_| key)
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn is_made_up(value: &str) -> bool {
    let is_template = value.starts_with("${")
        || value.starts_with("$(")
        || (value.starts_with('<') && value.ends_with('>'));
    let is_reference = value.starts_with('$')
        && !value.contains(char::is_lowercase)
        && (value.contains('_') || !looks::is_random(value.as_bytes()));
    is_template
        || is_reference
        || looks::is_default(value)
        || (looks::is_stand_in(value.as_bytes()) && !is_distinctive_anyway(value))
}

/// A real key may hold `your` or `1234` too.
fn is_distinctive_anyway(value: &str) -> bool {
    let distinct: HashSet<u8> = value.bytes().collect();
    !looks::is_wordy(value.as_bytes()) && distinct.len() >= 14
}

fn is_distinctive(value: &str) -> bool {
    let has_letter = value.contains(char::is_alphabetic);
    let has_other = value.contains(|c: char| !c.is_alphabetic() && !"-_. ".contains(c));
    value.len() >= 12
        || (value.len() >= 7 && has_letter && (has_other || looks::is_random(value.as_bytes())))
}
