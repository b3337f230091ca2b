//! Reads the refs of a repository that keeps them in reftables, which gitoxide cannot do.
//!
//! A table is a header, then blocks of refs, then indexes and logs that are of no use here.
//! Git's `technical/reftable` page describes the format.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use gix_hash::ObjectId;

use crate::{system::disk, text::units::Size};

const MAX_TABLE: Size = Size::mib(256);
const MAX_NAME: usize = 4096;
const REF_BLOCK: u8 = b'r';

/// What a ref points at.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Object(ObjectId),
    /// Another ref, by its full name.
    Symbolic(String),
}

/// Refs by their full names.
pub type Table = BTreeMap<String, Target>;

/// The refs of all the tables in a folder. Each table overrides those before it.
pub fn read_stack(folder: &Path) -> Result<Table> {
    let mut refs = Table::new();
    for name in disk::read_text(&folder.join("tables.list"))?
        .unwrap_or_default()
        .lines()
    {
        let bytes = disk::read(&folder.join(name), MAX_TABLE)?
            .context("one of its reftables is missing")?;
        apply_table(&bytes, &mut refs).context("one of its reftables is damaged")?;
    }
    Ok(refs)
}

fn apply_table(bytes: &[u8], refs: &mut Table) -> Result<()> {
    let mut reader = Reader(bytes);
    let hash = read_header(&mut reader)?;
    // The first block's length counts the header too.
    let mut block_start = 0;
    while reader.0.first() == Some(&REF_BLOCK) {
        reader.take(1)?;
        let block_end = block_start + reader.number(3)?;
        let position = bytes.len() - reader.0.len();
        let block = reader.take(
            block_end
                .checked_sub(position)
                .context("a block is too short")?,
        )?;
        apply_block(block, hash, refs)?;
        let padding = reader.0.iter().take_while(|byte| **byte == 0).count();
        reader.take(padding)?;
        block_start = block_end + padding;
    }
    Ok(())
}

fn read_header(reader: &mut Reader) -> Result<gix_hash::Kind> {
    ensure!(reader.take(4)? == b"REFT", "it is no reftable");
    let version = reader.number(1)?;
    // The block size, and the first and last update.
    reader.take(3 + 8 + 8)?;
    match version {
        1 => Ok(gix_hash::Kind::Sha1),
        2 if reader.take(4)? == b"s256" => Ok(gix_hash::Kind::Sha256),
        2 => Ok(gix_hash::Kind::Sha1),
        _ => bail!("its version, {version}, is unknown"),
    }
}

fn apply_block(block: &[u8], hash: gix_hash::Kind, refs: &mut Table) -> Result<()> {
    // A block ends with three bytes for each point that a search can start from, and their count.
    let (rest, count) = block.split_last_chunk().context("a block is too short")?;
    let search_bytes = 3 * usize::from(u16::from_be_bytes(*count));
    let mut records = Reader(
        &rest[..rest
            .len()
            .checked_sub(search_bytes)
            .context("a block is too short")?],
    );
    let mut name = Vec::new();
    while !records.0.is_empty() {
        // Each name shares a start with the one before it.
        name.truncate(records.varint()?);
        let length_and_type = records.varint()?;
        name.extend(records.take(length_and_type >> 3)?);
        ensure!(name.len() <= MAX_NAME, "a name is too long");
        let _update_index = records.varint()?;
        let full_name = String::from_utf8_lossy(&name).into_owned();
        match read_value(&mut records, length_and_type & 7, hash)? {
            Some(target) => refs.insert(full_name, target),
            None => refs.remove(&full_name),
        };
    }
    Ok(())
}

/// `None` for a ref that was deleted.
fn read_value(
    records: &mut Reader,
    value_type: usize,
    hash: gix_hash::Kind,
) -> Result<Option<Target>> {
    match value_type {
        0 => Ok(None),
        // The second type is a tag, followed by what it points at.
        1 | 2 => {
            let ids = records.take(value_type * hash.len_in_bytes())?;
            Ok(Some(Target::Object(ObjectId::try_from(
                &ids[..hash.len_in_bytes()],
            )?)))
        }
        3 => {
            let length = records.varint()?;
            Ok(Some(Target::Symbolic(
                String::from_utf8_lossy(records.take(length)?).into_owned(),
            )))
        }
        _ => bail!("a ref is of an unknown type"),
    }
}

/// The bytes that are still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).context("it is cut off")
    }

    /// A big-endian number of so many bytes.
    fn number(&mut self, bytes: usize) -> Result<usize> {
        Ok(self
            .take(bytes)?
            .iter()
            .fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// Seven bits to a byte. Each further byte also adds one, so that no number has two spellings.
    fn varint(&mut self) -> Result<usize> {
        let mut byte = self.number(1)?;
        let mut value = byte & 0x7f;
        while byte & 0x80 != 0 {
            byte = self.number(1)?;
            let shifted = value
                .checked_add(1)
                .and_then(|value| value.checked_mul(128));
            value = shifted.context("a number is too large")? | (byte & 0x7f);
        }
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table in which `HEAD` points at `refs/heads/main`.
    fn table() -> Vec<u8> {
        let record = [&[0, 4 << 3 | 3][..], b"HEAD", &[0, 15], b"refs/heads/main"].concat();
        let length = 24 + 4 + record.len() as u8 + 5;
        [
            &b"REFT\x01"[..],
            &[0; 19],
            &[REF_BLOCK, 0, 0, length],
            &record,
            &[0, 0, 28, 0, 1],
            b"REFT",
        ]
        .concat()
    }

    #[test]
    fn a_symbolic_ref_is_read() {
        let mut refs = Table::new();
        apply_table(&table(), &mut refs).unwrap();
        assert_eq!(refs["HEAD"], Target::Symbolic("refs/heads/main".to_owned()));
    }

    #[test]
    fn random_damage_is_an_error_or_a_table_and_never_a_panic() {
        let mut rng = fastrand::Rng::with_seed(13);
        let mut errors = 0;
        for _ in 0..20_000 {
            let mut bytes = table();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
            errors += usize::from(apply_table(&bytes, &mut Table::new()).is_err());
        }
        assert!(errors > 1000);
    }
}
