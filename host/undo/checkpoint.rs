//! What was saved for one call, and what came of that call. These types are part of the store's format.
//!
//! A checkpoint's file has a header line, a frame with the [`Checkpoint`], and once the call has ended a frame with
//! its [`Outcome`]. A frame is a length, a checksum, and a value as postcard writes it.

use std::{collections::BTreeMap, ffi::OsString, path::Path};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest as _, Sha256};

use super::{
    entry::{Digest, Entry, Listing},
    refs::RefChange,
};

const MAGIC: &str = "wasm-hook undo ";
const HEADER: &str = "wasm-hook undo 1\n";
const CHECKSUM_BYTES: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub call: Call,
    /// What the call was to do to each path that it names.
    pub intents: BTreeMap<OsString, Intent>,
    /// Those paths, and all that is in them.
    pub named: Listing,
    pub sweeps: Vec<Sweep>,
    /// The object that holds each work tree's refs.
    pub refs: BTreeMap<OsString, Digest>,
}

/// What a checkpoint was made for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// As in the audit log.
    pub id: String,
    pub time_ns: i64,
    pub project: OsString,
    pub agent: String,
    /// A hash of the agent and its session.
    pub conversation: String,
    /// The command or the paths, with secrets masked.
    pub subject: String,
    /// Whether it may go on after the agent has had its result.
    pub is_background: bool,
    /// Whether it tells git to throw away commits, stashes or changes.
    pub discards: bool,
    /// For a restore, the id of the call that it undoes.
    pub undoes: Option<String>,
}

/// In the order in which targets are saved. A hard link must not stand for a file that the call also writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Intent {
    Replace,
    Edit,
    Delete,
    /// A move, or a write at the end.
    Keep,
    Chmod,
}

/// A folder that a call could change anywhere, or a file that it might change.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub root: OsString,
    /// Stands for every file in it that the listing does not mention.
    pub commit: Option<Commit>,
    /// An object with a listing, which many sweeps share.
    pub base: Option<Digest>,
    /// Where this sweep's listing differs from that one.
    pub delta: BTreeMap<OsString, Option<Entry>>,
    /// When it began, if it got through all the tracked folders.
    pub whole_at_ns: Option<i64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    /// The repository's folder of objects.
    pub objects: OsString,
    pub id: String,
    /// The mode of its plain files on disk.
    pub file_mode: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub time_ns: i64,
    /// What is now at each listed path that differs.
    pub changed: Listing,
    pub refs: Vec<RefChange>,
    /// Whether it destroyed work that git lacks. Only then does `changed` also have the committed files.
    pub is_loss: bool,
}

/// All that a checkpoint's file holds.
pub struct Record {
    pub checkpoint: Checkpoint,
    /// `None` if the agent never said that the call had ended.
    pub outcome: Option<Outcome>,
}

/// A checkpoint that a later release wrote.
#[derive(Debug)]
pub struct LaterFormat;

impl std::fmt::Display for LaterFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("it has a later format than this wasm-hook reads\nhint: update wasm-hook")
    }
}

impl Checkpoint {
    /// Unless it is told to discard, git puts somewhere whatever it takes out of the work tree.
    pub fn is_careful_git(&self) -> bool {
        !self.refs.is_empty() && !self.call.discards
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok([HEADER.as_bytes(), &frame(self)?].concat())
    }

    /// What the call was to do to a path, or to the nearest folder above it that it names.
    pub fn intent(&self, path: &Path) -> Option<Intent> {
        path.ancestors()
            .find_map(|above| self.intents.get(above.as_os_str()).copied())
    }

    pub fn sweep_of(&self, root: &Path) -> Option<&Sweep> {
        self.sweeps.iter().find(|sweep| sweep.root == root)
    }

    /// The innermost sweep that takes in a path.
    pub fn sweep_around(&self, path: &Path) -> Option<&Sweep> {
        let around = self
            .sweeps
            .iter()
            .filter(|sweep| path.starts_with(&sweep.root));
        around.max_by_key(|sweep| sweep.root.len())
    }
}

impl Record {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let Some(mut rest) = bytes.strip_prefix(HEADER.as_bytes()) else {
            let version = bytes.strip_prefix(MAGIC.as_bytes());
            if version.is_some_and(|version| version.first().is_some_and(u8::is_ascii_digit)) {
                bail!(LaterFormat);
            }
            bail!("it is damaged");
        };
        Ok(Self {
            checkpoint: take_frame(&mut rest).context("it is damaged")?,
            // One that was cut off by a kill is as good as none.
            outcome: take_frame(&mut rest),
        })
    }
}

pub fn frame(value: &impl Serialize) -> Result<Vec<u8>> {
    let body = postcard::to_vec(value)?;
    let length = u32::try_from(body.len())?.to_le_bytes();
    Ok([&length, &Sha256::digest(&body)[..CHECKSUM_BYTES], &body].concat())
}

fn take_frame<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_at_checked(CHECKSUM_BYTES)?;
    let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    if Sha256::digest(body)[..CHECKSUM_BYTES] != *checksum {
        return None;
    }
    *bytes = rest;
    postcard::from_bytes(body).ok()
}
