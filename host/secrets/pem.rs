//! Private keys between `-----BEGIN` and `-----END`.

use std::ops::Range;

use memchr::memmem;

use super::{Found, looks};

const HEADER_ENDS: [&str; 2] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
/// A full line of a key is at least this long.
const MIN_LINE: usize = 40;
/// How much may stand between two lines, such as a file's name and a line number.
const MAX_GAP: usize = 160;

/// Their lines one by one, so that line numbers around them stay right.
pub fn find(text: &str) -> Vec<Found<'static>> {
    let text = text.as_bytes();
    let mut lines = Vec::new();
    for header in memmem::find_iter(text, b"PRIVATE KEY") {
        let end = HEADER_ENDS
            .iter()
            .find(|end| text[header..].starts_with(end.as_bytes()));
        if let Some(end) = end
            && memmem::find(&text[header.saturating_sub(30)..header], b"-----BEGIN").is_some()
        {
            add_lines(text, header + end.len(), &mut lines);
        }
    }
    let found = lines.into_iter().map(|range| Found {
        range,
        name: "a private key".into(),
    });
    found.collect()
}

fn add_lines(text: &[u8], mut at: usize, lines: &mut Vec<Range<usize>>) {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let mut gap = 0;
    // The last line is short: it is the longest run after a full one that is no line number or file name.
    let mut last_line: Option<Range<usize>> = None;
    while at < text.len() && gap < MAX_GAP && !text[at..].starts_with(b"-----") {
        let run = at..at + text[at..].iter().take_while(is_base64).count();
        let step = if text[at] == b'\\' {
            2
        } else {
            run.len().max(1)
        };
        let bytes = &text[run.clone()];
        let is_hash = || last_line.is_none() && bytes.iter().all(u8::is_ascii_hexdigit);
        let is_path =
            || bytes.iter().filter(|byte| **byte == b'/').count() > 1 && looks::is_wordy(bytes);
        let is_name = || last_line.is_none() && looks::is_wordy(bytes);
        if run.len() >= MIN_LINE && !is_hash() && !is_path() && !is_name() {
            gap = 0;
            last_line = Some(0..0);
            lines.push(run);
        } else {
            gap += step;
            let is_number = bytes.iter().all(u8::is_ascii_digit);
            let after = &text[run.end..];
            let is_file_name =
                matches!(after, [b'.' | b':' | b'_' | b'-', ..]) && !after.starts_with(b"-----");
            if let Some(longest) = last_line
                .as_mut()
                .filter(|longest| !is_number && !is_file_name && run.len() > longest.len())
            {
                *longest = run;
            }
        }
        at += step;
    }
    if text
        .get(at..)
        .is_some_and(|rest| rest.starts_with(b"-----END"))
    {
        lines.extend(last_line);
    }
}
