//! Known secrets inside a tar or zip file that a call would upload or commit.
//!
//! Vendors' tokens are not looked for, since an archive of dependencies is full of made-up ones.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    path::Path,
};

use flate2::read::MultiGzDecoder;
use wasm_hook_actions::{Action, Kind};
use zip::ZipArchive;

use super::{MAX_NAMES, Search};
use crate::secrets;

const CHUNK_BYTES: u64 = 1 << 20;
/// How much of one chunk is searched again with the next, for a value that lies in both.
const OVERLAP_BYTES: usize = 8 << 10;

#[derive(Clone, Copy)]
pub enum Format {
    Tar,
    Gzip,
    Zip,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "tar" => Some(Self::Tar),
            "gz" | "tgz" => Some(Self::Gzip),
            "zip" => Some(Self::Zip),
            _ => None,
        }
    }
}

impl Search<'_> {
    pub(super) fn in_archive_file(&self, kind: Kind, path: &Path) -> Option<Action> {
        if Format::of(path).is_none() || !path.is_file() {
            return None;
        }
        self.in_archive(kind, path, BufReader::new(File::open(path).ok()?))
    }

    /// `source` has the bytes of the archive at `path`.
    pub(super) fn in_archive(
        &self,
        kind: Kind,
        path: &Path,
        source: impl Read + Seek,
    ) -> Option<Action> {
        if self.event.masker().known.is_empty() {
            return None;
        }
        let names = match Format::of(path)? {
            Format::Tar => self.first_known(source),
            Format::Gzip => self.first_known(MultiGzDecoder::new(source)),
            Format::Zip => {
                let mut archive = ZipArchive::new(source).ok()?;
                let mut members = (0..archive.len()).take_while(|_| !self.is_late());
                members.find_map(|index| self.first_known(archive.by_index(index).ok()?))
            }
        };
        Some(Action::new(kind, names?).with("in", path.to_string_lossy()))
    }

    /// The names of the first known values in a stream.
    fn first_known(&self, mut source: impl Read) -> Option<String> {
        let mut bytes = Vec::new();
        while !self.is_late() {
            let mut chunk = (&mut source).take(CHUNK_BYTES);
            if chunk.read_to_end(&mut bytes).ok()? == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&bytes);
            let found = self.event.masker().find_known(&text);
            if !found.is_empty() {
                return Some(secrets::names_of(&found, MAX_NAMES).join(", "));
            }
            bytes.drain(..bytes.len().saturating_sub(OVERLAP_BYTES));
        }
        None
    }
}
