//! A tally of the store's size, so that no call has to add up its files.
//!
//! The file has the time of the last trim and then one number for each addition, in eight bytes each.

use std::{
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{Store, write_new};
use crate::{
    system::{disk, os},
    undo::{DAY, Settings},
};

/// Past this many, a trim is cheaper than reading them on every call.
const MAX_ADDITIONS: usize = 4000;

impl Store {
    fn tally(&self) -> PathBuf {
        self.0.join("usage")
    }

    /// Counts an addition, and returns whether it is time to trim.
    pub fn count(&self, bytes: u64, settings: &Settings) -> io::Result<bool> {
        let mut file = disk::append(&self.tally())?;
        let mut tally = Vec::with_capacity(8 * MAX_ADDITIONS);
        file.rewind()?;
        // Whatever lies beyond this only says again that it is time to trim.
        (&file)
            .take(8 * (MAX_ADDITIONS as u64 + 1))
            .read_to_end(&mut tally)?;
        let known = tally.len();
        if tally.is_empty() {
            tally.extend(now_ns().to_le_bytes());
        }
        tally.extend(bytes.to_le_bytes());
        file.write_all(&tally[known..])?;

        let (numbers, _) = tally.as_chunks();
        let age_ns = now_ns().abs_diff(u64::from_le_bytes(numbers[0]));
        let additions = numbers[1..]
            .iter()
            .map(|number| u64::from_le_bytes(*number));
        Ok(additions.fold(0, u64::saturating_add) > settings.max_size.0
            || u128::from(age_ns) > DAY.min(settings.keep.0).as_nanos()
            || numbers.len() > MAX_ADDITIONS)
    }

    /// Its size in bytes, added up from its files.
    pub fn size(&self) -> u64 {
        let folders = [self.objects(), self.links()]
            .into_iter()
            .chain(self.projects());
        folders.map(|folder| bytes_in(&folder)).sum()
    }

    /// Starts a new tally from this size.
    pub fn recount(&self, bytes: u64) -> io::Result<()> {
        write_new(
            &self.tally(),
            &[now_ns().to_le_bytes(), bytes.to_le_bytes()].concat(),
        )
    }
}

fn now_ns() -> u64 {
    os::nanoseconds(SystemTime::now()) as u64
}

/// The bytes in a file, or in all of a folder.
pub fn bytes_in(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => disk::children(path)
            .iter()
            .map(|child| bytes_in(child))
            .sum(),
        Ok(metadata) => os::stored_size(&metadata),
        Err(_) => 0,
    }
}
