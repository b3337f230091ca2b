//! Follows the audit log as it grows.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
};

use super::{Entry, files, read};
use crate::{home::Home, system::os::Stamp};

/// A position in the log.
pub struct Tail<'a> {
    home: &'a Home,
    /// How much of each file has been read. By inode rather than by name, since rotation renames a file.
    offsets: BTreeMap<u64, u64>,
}

impl<'a> Tail<'a> {
    pub fn from_now(home: &'a Home) -> Self {
        let offsets = files(home)
            .iter()
            .filter_map(|path| Stamp::of(path))
            .map(|stamp| (stamp.inode, stamp.size))
            .collect();
        Self { home, offsets }
    }

    /// The entries that have been written in full since the last look, with their JSON.
    pub fn read_new(&mut self) -> io::Result<Vec<(Entry, String)>> {
        let mut entries = Vec::new();
        let mut offsets = BTreeMap::new();
        for path in files(self.home) {
            let (Some(stamp), Ok(file)) = (Stamp::of(&path), File::open(&path)) else {
                continue;
            };
            let mut offset = match self.offsets.get(&stamp.inode) {
                Some(&offset) if offset <= stamp.size => offset,
                _ => 0,
            };
            let mut reader = BufReader::new(file);
            reader.seek(SeekFrom::Start(offset))?;
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                offset += line.len() as u64;
                if let Some((entry, json)) = read::parse(&String::from_utf8_lossy(&line)) {
                    entries.push((entry, json.to_owned()));
                }
                line.clear();
            }
            offsets.insert(stamp.inode, offset);
        }
        self.offsets = offsets;
        Ok(entries)
    }
}
