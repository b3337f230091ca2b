//! Names a text exactly without keeping it, for commands that hold a secret or are too long to log.
//!
//! A plain hash would let a reader of the log guess a short password, so a private key goes into it.

use anyhow::{Result, anyhow};

use crate::{
    home::Home,
    system::disk::{
        Sync, {self},
    },
    text,
};

/// The fingerprint of a text. The key is made on first use.
pub fn of(home: &Home, text: &str) -> Result<String> {
    let key = key(home)?;
    Ok(format!(
        "{:.32}",
        text::sha256(format!("{key}{}", text::sha256(text)))
    ))
}

/// 256 random bits, in hex.
pub fn random_key() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("there is no source of randomness: {error}"))?;
    Ok(text::sha256(bytes))
}

fn key(home: &Home) -> Result<String> {
    let path = home.fingerprint_key();
    if let Some(key) = disk::read_text(&path)? {
        return Ok(key);
    }
    let _lock = disk::lock_briefly(&path)?;
    if let Some(key) = disk::read_text(&path)? {
        return Ok(key);
    }
    let key = random_key()?;
    disk::replace(&path, key.as_bytes(), Sync::Wait)?;
    Ok(key)
}
