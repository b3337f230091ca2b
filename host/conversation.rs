//! What wasm-hook remembers of a conversation: notices already shown, and text that waits for a later event.

use std::{fs, io::Write, path::PathBuf};

use crate::{agents::Undelivered, disk, event::Event, home::Home, os, text, tidy};

const KEPT_FILES: usize = 2000;
const MAX_WAITING_BYTES: u64 = 64 << 10;

fn file(home: &Home, event: &Event, topic: &str) -> PathBuf {
    let conversation = event.session.as_deref().unwrap_or_default();
    home.conversations().join(text::short_hash(format!("{}\0{conversation}\0{topic}", event.platform)))
}

/// Whether this is the first time that the conversation meets `topic`. If that cannot be recorded, every time is.
pub fn is_first(home: &Home, event: &Event, topic: &str) -> bool {
    let mark = file(home, event, topic);
    if mark.exists() {
        return false;
    }
    tidy::keep_newest(&home.conversations(), KEPT_FILES);
    let _ = os::create_private_dir(&home.conversations())
        .and_then(|()| os::private_file().write(true).create(true).open(mark));
    true
}

pub fn hold(home: &Home, event: &Event, texts: &Undelivered) {
    if texts.injections.is_empty() && texts.notices.is_empty() {
        return;
    }
    let line = serde_json::to_string(texts).unwrap_or_default() + "\n";
    let mailbox = disk::append(&file(home, event, ""))
        .ok()
        .filter(|file| file.metadata().is_ok_and(|metadata| metadata.len() < MAX_WAITING_BYTES));
    // The text is in the audit log either way.
    let _ = mailbox.map(|mut mailbox| mailbox.write_all(line.as_bytes()));
}

/// Takes all that was held. Of several calls at once, one gets it.
pub fn take(home: &Home, event: &Event) -> Vec<Undelivered> {
    let mailbox = file(home, event, "");
    let claimed = mailbox.with_extension(std::process::id().to_string());
    if !mailbox.exists() || fs::rename(&mailbox, &claimed).is_err() {
        return Vec::new();
    }
    let lines = fs::read_to_string(&claimed).unwrap_or_default();
    tidy::remove(&[claimed]);
    lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
