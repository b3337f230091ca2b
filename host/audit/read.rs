//! Reads the audit log back, passing over whatever a full disk left damaged.

use std::fs;

use super::{Entry, files};
use crate::home::Home;

/// How every entry starts. Within an entry, its quotes would be escaped.
const OPENING: &str = "{\"version\":";

/// The entry at the end of a line. A write that was cut short runs into the next one.
pub fn parse(line: &str) -> Option<(Entry, &str)> {
    let json = &line[line.rfind(OPENING)?..];
    Some((serde_json::from_str(json).ok()?, json.trim_end()))
}

/// Visits entries and their JSON, newest first, while `visit` returns true. Only lines that hold `needle` are parsed.
pub fn newest_first(home: &Home, needle: &str, mut visit: impl FnMut(Entry, &str) -> bool) {
    for path in files(home).iter().rev() {
        let bytes = fs::read(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().rev().filter(|line| line.contains(needle));
        for (entry, json) in lines.filter_map(parse) {
            let goes_on = visit(entry, json);
            if !goes_on {
                return;
            }
        }
    }
}

/// The newest entry that is wanted, and its JSON.
pub fn find(home: &Home, needle: &str, wanted: impl Fn(&Entry) -> bool) -> Option<(Entry, String)> {
    let mut found = None;
    newest_first(home, needle, |entry, json| {
        if wanted(&entry) {
            found = Some((entry, json.to_owned()));
        }
        found.is_none()
    });
    found
}
