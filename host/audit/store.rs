//! The log's files: one a day, or more if they grow large.

use std::{
    fs,
    io::{self, Seek, Write},
    path::PathBuf,
};

use jiff::{Timestamp, tz::Offset};

use super::entry::Entry;
use crate::{
    home::Home,
    system::{disk, tidy},
};

pub const KEPT_FILES: usize = 14;
const MAX_FILE_BYTES: u64 = 20 << 20;

/// The log's files, oldest first.
pub fn files(home: &Home) -> Vec<PathBuf> {
    disk::children(&home.logs())
        .into_iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        })
        .collect()
}

/// All but the newest `kept` files.
pub fn surplus(home: &Home, kept: usize) -> Vec<PathBuf> {
    let mut files = files(home);
    files.truncate(files.len().saturating_sub(kept));
    files
}

/// A log that cannot be written never changes a verdict.
pub fn append(home: &Home, entry: &Entry) {
    let _ = try_append(home, entry);
}

fn try_append(home: &Home, entry: &Entry) -> io::Result<()> {
    let mut line = Vec::with_capacity(1024);
    serde_json::to_writer(&mut line, entry)?;
    line.push(b'\n');
    let now = Offset::UTC.to_datetime(Timestamp::now());
    let path = home.logs().join(format!("{}.jsonl", now.date()));
    let mut file = disk::append(&path)?;
    // One write to a file opened for appending, which concurrent calls cannot tear.
    let written = file.write(&line)? as u64;
    let size = file.stream_position()?;
    if size == written {
        // Should the clock have been set back, today's file sorts first and must still stay.
        let mut old_files = surplus(home, KEPT_FILES);
        old_files.retain(|old| *old != path);
        tidy::remove(&old_files);
    }
    // Exactly one call's line crosses the limit.
    if size >= MAX_FILE_BYTES && size - written < MAX_FILE_BYTES {
        let extension = format!("{}.jsonl", now.strftime("%H%M%S%3f"));
        fs::rename(&path, path.with_extension(extension))?;
    }
    Ok(())
}
