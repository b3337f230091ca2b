//! Copies of the project files that the user has trusted, so that those go on running while an edit waits for review.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    pins::Pin,
    source::{MAX_COMPONENT, Source},
};
use crate::{
    home::Home,
    system::disk::{self, Sync},
    text,
};

pub fn file(home: &Home, sha256: &str) -> PathBuf {
    home.reviewed().join(sha256)
}

pub fn keep(home: &Home, bytes: &[u8]) -> Result<()> {
    let file = file(home, &text::sha256(bytes));
    if file.exists() {
        return Ok(());
    }
    disk::replace(&file, bytes, Sync::Wait)
}

pub fn keep_rule(home: &Home, source: &Source) -> Result<()> {
    keep(home, &source.bytes)?;
    source
        .manifest_bytes
        .as_ref()
        .map_or(Ok(()), |bytes| keep(home, bytes))
}

/// The bytes with this hash, if a whole copy is there.
pub fn bytes(home: &Home, sha256: &str) -> Option<Vec<u8>> {
    let bytes = disk::read(&file(home, sha256), MAX_COMPONENT).ok()??;
    (text::sha256(&bytes) == sha256).then_some(bytes)
}

/// The rule at a path, as it was when it got this pin.
pub fn rule(home: &Home, path: &Path, pin: &Pin) -> Option<Source> {
    let manifest = match &pin.manifest_sha256 {
        Some(sha256) => Some(bytes(home, sha256)?),
        None => None,
    };
    Some(Source::new(
        path.to_owned(),
        bytes(home, &pin.sha256)?,
        manifest,
    ))
}
