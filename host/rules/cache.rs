//! Keeps a rule set on disk, so that a call costs a `stat` for each file rather than a parse and a hash.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{load::RuleSet, selection::Selection, stamps::FileStamps};
use crate::{
    home::Home,
    system::{
        disk::{self, Sync},
        os, tidy,
    },
    text,
};

const KEPT_FILES: usize = 200;

/// A rule set, with what it was made from.
#[derive(Serialize, Deserialize)]
pub struct CachedRules {
    pub selection: Selection,
    stamps: FileStamps,
    pub rule_set: RuleSet,
}

impl CachedRules {
    /// The rules for a selection, from the cache if none of their files has changed.
    pub fn load(home: &Home, selection: Selection) -> Result<Self> {
        let key =
            text::short_hash(postcard::to_vec(&(env!("BUILD_ID"), &selection)).unwrap_or_default());
        let file = folder(home).join(key);
        if let Some(cached) = Self::read(&file)
            && cached.is_current(&selection)
        {
            return Ok(cached);
        }
        let mut stamps = FileStamps::default();
        let rule_set = RuleSet::load(home, &selection, &mut stamps)?;
        stamps.drop_repeats();
        let fresh = Self {
            selection,
            stamps,
            rule_set,
        };
        if fresh.stamps.is_reliable() {
            tidy::keep_newest(&folder(home), KEPT_FILES);
            // Without the file the next call is slower, and no less right.
            let _ = fresh.write(&file);
        }
        Ok(fresh)
    }

    /// Whether loading this selection now would give the same rules.
    pub fn is_current(&self, selection: &Selection) -> bool {
        self.selection == *selection && self.stamps.are_current()
    }

    fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let metadata = file.metadata().ok().filter(os::is_own)?;
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        if checksum(body) != *sum {
            return None;
        }
        postcard::from_bytes(body).ok()
    }

    fn write(&self, path: &Path) -> Result<()> {
        let body = postcard::to_vec(self)?;
        disk::replace(
            path,
            &[&checksum(&body), body.as_slice()].concat(),
            Sync::Skip,
        )
    }
}

fn folder(home: &Home) -> PathBuf {
    home.cache().join("rule-sets")
}

/// Catches damage. Any one changed word changes the sum, since each step can be undone.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mix =
        |sum: u64, word: u64| (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = bytes.as_chunks();
    let mut sum = bytes.len() as u64;
    for word in words {
        sum = mix(sum, u64::from_le_bytes(*word));
    }
    for byte in rest {
        sum = mix(sum, u64::from(*byte));
    }
    sum.to_le_bytes()
}
