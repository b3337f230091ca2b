//! Text from outside, made safe to keep, compare and show.
//!
//! A command, a path or a rule's reason can be of any length, and can hold terminal escapes. So before a command
//! goes into a refusal, [`one_line`] makes it one short line in which control characters are spelled out.
//!
//! [`messages`] has wasm-hook's own sentences in each [`language`], and [`units`] reads amounts such as `5s`.

pub mod language;
pub mod messages;
pub mod units;

use std::borrow::Cow;

use anyhow::{Context, Result};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;
use sha2::{Digest, Sha256};
pub use wasm_hook_actions::wildcard;

/// UTF-8, with or without a byte-order mark.
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    let mut text = String::from_utf8(bytes).context("it is not UTF-8 text")?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// A file that is some other program's to read, so that a flaw in it is no error here.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    // Windows PowerShell saves its files so.
    match bytes.strip_prefix(b"\xff\xfe") {
        Some(wide) => String::from_utf16le_lossy(wide).into(),
        None => String::from_utf8_lossy(bytes),
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file name for `key`, cheap enough for every call. Not for keys that could be made to collide with gain.
pub fn short_hash(key: impl AsRef<[u8]>) -> String {
    let fnv = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!(
        "{:016x}",
        key.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, fnv)
    )
}

/// At most `limit` bytes of the text, with an ellipsis if some are left out.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)]).into()
    }
}

/// Spells out the characters that could steer a terminal or reorder what a person reads.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A printable excerpt on a single line.
pub fn one_line(text: &str, limit: usize) -> String {
    printable(&clip(text.trim(), limit))
        .replace('\n', " ⏎ ")
        .replace('\t', " ")
}

pub fn local_time(time: Timestamp) -> String {
    TimeZone::system()
        .to_datetime(time)
        .strftime("%F %T")
        .to_string()
}

/// A string as it is and anything else as JSON; `None` for null.
pub fn of_json(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// The known name of which `name` is most likely a misspelling.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |other: &&str| {
        (similar::TextDiff::from_chars(name.to_lowercase(), other.to_lowercase()).ratio() * 100.0)
            as u32
    };
    // Comparing is slow, and names of very different lengths cannot be close.
    known
        .filter(|known| name.len() <= 2 * known.len())
        .max_by_key(likeness)
        .filter(|nearest| likeness(nearest) >= 80)
}

/// Quotes a word for a POSIX shell.
pub fn shell_quote(word: &str) -> String {
    let plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+:@%,=".contains(c));
    if plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(pattern: &[u8], text: &[u8]) -> bool {
        match pattern.split_first() {
            None => text.is_empty(),
            Some((b'*', rest)) => (0..=text.len()).any(|skip| by_definition(rest, &text[skip..])),
            Some((byte, rest)) => text.first() == Some(byte) && by_definition(rest, &text[1..]),
        }
    }

    #[test]
    fn wildcard_agrees_with_its_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = |letters: &str| -> String {
            (0..rng.usize(..7))
                .filter_map(|_| rng.choice(letters.chars().collect::<Vec<_>>()))
                .collect()
        };
        for _ in 0..20_000 {
            let pattern = word("abé*");
            let text = word("abé");
            assert_eq!(
                wildcard(&pattern, &text),
                by_definition(pattern.as_bytes(), text.as_bytes()),
                "{pattern} {text}"
            );
        }
    }

    #[test]
    fn escapes_stay_text() {
        assert_eq!(
            printable("a\x1b[2J\u{202e}b\r\nc\r"),
            "a\\u{1b}[2J\\u{202e}b\nc\\r"
        );
    }
}
