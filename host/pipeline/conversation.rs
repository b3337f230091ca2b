//! What wasm-hook remembers of a conversation: notices already shown, and text that waits for a later event.

use std::{fs, io::Write, path::PathBuf, process};

use crate::{
    agents::Undelivered,
    event::Event,
    home::Home,
    system::{disk, tidy},
    text,
};

const KEPT_FILES: usize = 2000;
const MAX_HELD_BYTES: u64 = 64 << 10;

/// A short name for the conversation.
pub fn key(event: &Event) -> String {
    text::short_hash(format!(
        "{}\0{}",
        event.platform,
        event.session.as_deref().unwrap_or_default()
    ))
}

fn file(home: &Home, event: &Event, topic: &str) -> PathBuf {
    let conversation = event.session.as_deref().unwrap_or_default();
    home.conversations().join(text::short_hash(format!(
        "{}\0{conversation}\0{topic}",
        event.platform
    )))
}

/// The file in which text waits for a later event.
fn mailbox(home: &Home, event: &Event) -> PathBuf {
    file(home, event, "")
}

/// Records that the conversation has met `topic`, and returns whether that is new.
///
/// If it cannot be recorded, it is new every time.
pub fn is_first_time(home: &Home, event: &Event, topic: &str) -> bool {
    let mark = file(home, event, topic);
    if mark.exists() {
        return false;
    }
    tidy::keep_newest(&home.conversations(), KEPT_FILES);
    let _ = disk::append(&mark);
    true
}

/// Keeps text for a later event. A failure is let pass, as the text is in the audit log either way.
pub fn hold(home: &Home, event: &Event, texts: &Undelivered) {
    if texts.injections.is_empty() && texts.notices.is_empty() {
        return;
    }
    let line = serde_json::to_string(texts).unwrap_or_default() + "\n";
    if let Ok(mut file) = disk::append(&mailbox(home, event))
        && file
            .metadata()
            .is_ok_and(|metadata| metadata.len() < MAX_HELD_BYTES)
    {
        let _ = file.write_all(line.as_bytes());
    }
}

/// Takes all that was held. Of several calls at once, one gets it.
pub fn take(home: &Home, event: &Event) -> Vec<Undelivered> {
    let mailbox = mailbox(home, event);
    let claimed = mailbox.with_extension(process::id().to_string());
    if !mailbox.exists() || fs::rename(&mailbox, &claimed).is_err() {
        return Vec::new();
    }
    let lines = fs::read_to_string(&claimed).unwrap_or_default();
    tidy::remove(&[claimed]);
    lines
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
