//! Bytes that are kept under their hash.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use digest_io::IoWrapper;
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest as _, Sha256};

use super::{Store, draft_beside, write_new};
use crate::undo::entry::Digest;

const CHUNK_BYTES: u64 = 256 << 10;

impl Store {
    pub fn objects(&self) -> PathBuf {
        self.0.join("objects")
    }

    pub fn object(&self, digest: &Digest) -> PathBuf {
        self.objects().join(hex::encode(digest))
    }

    /// Also returns how many bytes the store has grown by.
    pub fn put(&self, bytes: &[u8]) -> io::Result<(Digest, u64)> {
        let digest = Sha256::digest(bytes).into();
        let path = self.object(&digest);
        // One that has been damaged is written again.
        if fs::read(&path).is_ok_and(|stored| stored == bytes) {
            return Ok((digest, 0));
        }
        write_new(&path, bytes)?;
        Ok((digest, bytes.len() as u64))
    }

    /// For a file that is too large to hold in memory. It fails with `TimedOut` at the deadline.
    pub fn put_stream(&self, source: File, deadline: Instant) -> io::Result<Digest> {
        let mut draft = draft_beside(&self.object(&Digest::default()))?;
        let digest = copy_with_holes(source, draft.as_file_mut(), Some(deadline))?;
        draft.persist(self.object(&digest))?;
        Ok(digest)
    }

    pub fn put_value(&self, value: &impl Serialize) -> Result<(Digest, u64)> {
        Ok(self.put(&postcard::to_vec(value)?)?)
    }

    /// An object's bytes, checked against its hash.
    pub fn get(&self, digest: &Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_object(digest)?.read_to_end(&mut bytes)?;
        ensure!(Sha256::digest(&bytes)[..] == *digest, DAMAGED);
        Ok(bytes)
    }

    pub fn get_value<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        Ok(postcard::from_bytes(&self.get(digest)?)?)
    }

    /// Writes an object into a file. After an error, that file must not be used.
    pub fn copy_out(&self, digest: &Digest, target: &mut File) -> Result<()> {
        let copied = copy_with_holes(self.open_object(digest)?, target, None)?;
        ensure!(copied == *digest, DAMAGED);
        Ok(())
    }

    fn open_object(&self, digest: &Digest) -> Result<File> {
        File::open(self.object(digest)).context("its saved copy cannot be read")
    }
}

const DAMAGED: &str = "its saved copy is damaged";

pub fn digest_of(mut source: impl Read) -> io::Result<Digest> {
    let mut hasher = IoWrapper(Sha256::new());
    io::copy(&mut source, &mut hasher)?;
    Ok(hasher.0.finalize().into())
}

/// Copies a file and hashes it. Long runs of zeros take no room in the copy.
fn copy_with_holes(
    source: File,
    target: &mut File,
    deadline: Option<Instant>,
) -> io::Result<Digest> {
    let mut hasher = Sha256::new();
    let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
    let mut length = 0;
    while (&source).take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        hasher.update(&chunk);
        length += chunk.len() as u64;
        if chunk.iter().all(|byte| *byte == 0) {
            target.seek(SeekFrom::Start(length))?;
        } else {
            target.write_all(&chunk)?;
        }
        chunk.clear();
    }
    target.set_len(length)?;
    Ok(hasher.finalize().into())
}
