//! Remembers a catalog, with a stamp of each file that it came from, so that a call costs a `stat` per file.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Catalog, Selection, discover};
use crate::{
    disk::{self, Sync},
    home::Home,
    os::{self, Stamp},
    text, tidy,
};

const KEPT_FILES: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Memo {
    pub selection: Selection,
    witnesses: Witnesses,
    pub catalog: Catalog,
}

/// Every path that discovery looked at, and how it stood just before.
#[derive(Default, Serialize, Deserialize)]
pub struct Witnesses {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// Set when the result must not be reused.
    doubtful: bool,
}

impl Witnesses {
    pub fn watch<'a>(&mut self, path: &'a Path) -> &'a Path {
        let stamp = Stamp::of(path);
        // A second edit within one tick of the file system's clock would leave the stamp as it is.
        self.doubtful |= stamp.is_some_and(|stamp| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
            let tick = if stamp.changed_ns % 1_000_000_000 == 0 { 2_000_000_000 } else { 20_000_000 };
            now.abs_diff(stamp.changed_ns) < tick
        });
        self.stamps.push((path.to_owned(), stamp));
        path
    }

    /// For a failure to read, which may pass without any file changing.
    pub fn doubt(&mut self) {
        self.doubtful = true;
    }
}

impl Memo {
    pub fn load(home: &Home, selection: Selection) -> Result<Self> {
        let key = text::short_hash(postcard::to_stdvec(&(env!("BUILD_ID"), &selection)).unwrap_or_default());
        let file = home.cache().join("catalogs").join(key);
        if let Some(memo) = Self::read(&file).filter(|memo| memo.is_current(&selection)) {
            return Ok(memo);
        }
        let mut witnesses = Witnesses::default();
        let memo = Self { catalog: discover::catalog(home, &selection, &mut witnesses)?, selection, witnesses };
        // Without the file the next call is slower, and no less right.
        if let Some(bytes) = postcard::to_stdvec(&memo).ok().filter(|_| !memo.witnesses.doubtful) {
            tidy::keep_newest(&home.cache().join("catalogs"), KEPT_FILES);
            let _ = disk::replace(&file, &[&checksum(&bytes), bytes.as_slice()].concat(), Sync::Skip);
        }
        Ok(memo)
    }

    fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut bytes = vec![0; file.metadata().ok().filter(os::is_own)?.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        postcard::from_bytes(Some(body).filter(|body| checksum(body) == *sum)?).ok()
    }

    pub fn is_current(&self, selection: &Selection) -> bool {
        let Witnesses { stamps, doubtful } = &self.witnesses;
        !doubtful && self.selection == *selection && stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }
}

/// Catches damage. Any one changed word changes the sum, since each step can be undone.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u64::from_le_bytes(*word)).chain(rest.iter().map(|byte| u64::from(*byte)));
    words
        .fold(bytes.len() as u64, |sum, word| (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .to_le_bytes()
}
