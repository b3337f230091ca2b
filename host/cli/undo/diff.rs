//! Prints how a restore would change each text file.

use std::path::Path;

use anyhow::Result;

use super::show;
use crate::{
    cli::terminal::{self, out},
    system::disk,
    text::{self, units::Size},
    undo::{
        entry::{Content, Entry},
        history::{History, Plan, Step},
    },
};

const MAX_TEXT: Size = Size::mib(1);

pub fn print(history: &History, plan: &Plan) {
    for (path, step) in &plan.steps {
        let name = show::path(history, path);
        match texts(history, path, step) {
            Ok(Some((now, then))) if now != then => {
                out!(
                    "\n{}",
                    terminal::diff(
                        &now,
                        &then,
                        &format!("{name} (now)"),
                        &format!("{name} (restored)")
                    )
                );
            }
            Ok(_) => {}
            Err(error) => out!("\n{name}: {}", text::printable(&format!("{error:#}"))),
        }
    }
}

/// The file as it is and as it would be. `None` unless both are short texts, or nothing.
fn texts(history: &History, path: &Path, step: &Step) -> Result<Option<(String, String)>> {
    let then = match &step.wanted {
        Entry::File(file)
            if file.stamp.size <= MAX_TEXT.0 && !matches!(file.content, Content::Linked(_)) =>
        {
            history.reader.bytes(&file.content)?
        }
        Entry::Absent => Vec::new(),
        _ => return Ok(None),
    };
    let now = match &step.found {
        Entry::File(file) if file.stamp.size > MAX_TEXT.0 => return Ok(None),
        Entry::File(_) => disk::read(path, MAX_TEXT)?.unwrap_or_default(),
        _ => Vec::new(),
    };
    let as_text = |bytes: Vec<u8>| {
        String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0') && text.len() as u64 <= MAX_TEXT.0)
    };
    Ok(as_text(now).zip(as_text(then)))
}
