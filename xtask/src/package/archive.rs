//! Archives with no time or owner in them, so that the same files give the same bytes.

use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

/// A day in 2000. Some unpackers take a time of zero for damage.
const MODIFIED: u64 = 946_684_800;

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
}

impl Member {
    pub fn file(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.to_owned(),
            bytes: bytes.into(),
            mode: 0o644,
        }
    }

    pub fn program(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            mode: 0o755,
            ..Self::file(name, bytes)
        }
    }
}

/// `prefix` goes before each name.
pub fn tar_gz(prefix: &str, members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for member in members {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(member.bytes.len() as u64);
        header.set_mode(member.mode);
        header.set_mtime(MODIFIED);
        archive.append_data(
            &mut header,
            format!("{prefix}{}", member.name),
            member.bytes.as_slice(),
        )?;
    }
    Ok(archive.into_inner()?.finish()?)
}

pub fn zip(members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for member in members {
        archive.start_file(
            &member.name,
            SimpleFileOptions::default().unix_permissions(member.mode),
        )?;
        archive.write_all(&member.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
