//! Whether a file holds a blob, given what git would do to it on the way in.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use gix_attributes::{
    Search, StateRef,
    search::{MetadataCollection, Outcome},
};
use gix_hash::ObjectId;
use gix_object::{
    FindExt, Kind,
    bstr::{BStr, ByteSlice},
};

use super::{Repository, config, read_if_present, read_pattern_file};
use crate::{system::disk, text::units::Size};

/// The largest file whose line ends are converted in memory.
const MAX_TEXT: Size = Size::mib(64);

/// What git does to a file before it stores it.
pub enum Conversion {
    None,
    /// CRLF becomes LF.
    LineEnds,
    /// Git LFS stores a pointer that holds the file's SHA-256.
    LargeFile,
    /// A filter program, or another change that is not repeated here.
    Opaque,
}

impl Conversion {
    /// `path` is given from the work tree's root.
    pub fn of(repository: &Repository, path: &BStr) -> Result<Self> {
        let attributes = attributes_of(repository, path)?;
        let state = |name: &str| {
            let found = attributes
                .iter()
                .find(|found| found.assignment.name.as_str() == name);
            found.map_or(StateRef::Unspecified, |found| found.assignment.state)
        };
        if let Some(filter) = state("filter").as_bstr() {
            if filter == "lfs" {
                return Ok(Self::LargeFile);
            }
            let is_defined = |key: &str| {
                repository
                    .config
                    .text(&format!("filter.{filter}.{key}"))
                    .is_some()
            };
            if is_defined("clean") || is_defined("process") {
                return Ok(Self::Opaque);
            }
        }
        if state("ident").is_set() || state("working-tree-encoding").is_set() {
            return Ok(Self::Opaque);
        }
        let config = &repository.config;
        let converts_all = config.boolean("core.autocrlf") == Some(true)
            || config.text("core.autocrlf").as_deref() == Some("input");
        let is_text = state("text").is_set() || state("eol").is_set() || converts_all;
        Ok(if is_text && !state("text").is_unset() {
            Self::LineEnds
        } else {
            Self::None
        })
    }
}

fn attributes_of(repository: &Repository, path: &BStr) -> Result<Outcome> {
    let root = &repository.location.work_tree;
    let mut names = MetadataCollection::default();
    let mut search = Search::new_globals([] as [PathBuf; 0], &mut Vec::new(), &mut names)?;

    // From the weakest file to the strongest. Only those that apply to the whole tree may define macros.
    if let Some(file) = repository
        .config
        .path("core.attributesFile")
        .or_else(|| config::user_file("attributes"))
    {
        search.add_patterns_buffer(&read_if_present(&file)?, file, None, &mut names, true)?;
    }
    let file = repository.on_disk(path)?;
    let folders: Vec<&Path> = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(root))
        .collect();
    for folder in folders.into_iter().rev() {
        let file = folder.join(".gitattributes");
        search.add_patterns_buffer(
            &read_pattern_file(&file)?,
            file,
            Some(root),
            &mut names,
            folder == root,
        )?;
    }
    let file = repository.location.common_dir.join("info/attributes");
    search.add_patterns_buffer(&read_if_present(&file)?, file, None, &mut names, true)?;

    let mut outcome = Outcome::default();
    outcome.initialize(&names);
    search.pattern_matching_relative_path(
        path,
        repository.config.case(),
        Some(false),
        &mut outcome,
    );
    Ok(outcome)
}

/// Whether these bytes are the blob.
pub fn hashes_to(bytes: &[u8], blob: ObjectId) -> Result<bool> {
    Ok(gix_object::compute_hash(blob.kind(), Kind::Blob, bytes)? == blob)
}

/// Whether the file is the blob, byte for byte.
pub fn is_blob(repository: &Repository, file: &Path, blob: ObjectId) -> Result<bool> {
    let header = gix_object::encode::loose_header(Kind::Blob, file.metadata()?.len());
    Ok(hash_file(repository, blob.kind(), &header, file)? == blob)
}

/// Whether the file is the blob once its line ends are LF.
pub fn is_blob_with_lf(file: &Path, blob: ObjectId) -> Result<bool> {
    let bytes = disk::read(file, MAX_TEXT)?.unwrap_or_default();
    hashes_to(&bytes.replace("\r\n", "\n"), blob)
}

/// Whether the blob is a Git LFS pointer to this file's contents.
pub fn is_large_file(repository: &Repository, file: &Path, blob: ObjectId) -> Result<bool> {
    let digest = hash_file(repository, gix_hash::Kind::Sha256, &[], file)?;
    let mut buffer = Vec::new();
    let pointer = repository.objects()?.find_blob(&blob, &mut buffer)?;
    Ok(pointer
        .data
        .contains_str(format!("\noid sha256:{digest}\n")))
}

fn hash_file(
    repository: &Repository,
    kind: gix_hash::Kind,
    header: &[u8],
    file: &Path,
) -> Result<ObjectId> {
    // Opening a named pipe would wait for a writer.
    ensure!(file.is_file(), "`{}` is not a regular file", file.display());
    let mut source = File::open(file)?;
    let mut hasher = gix_hash::hasher(kind);
    hasher.update(header);
    let mut chunk = vec![0; 64 << 10];
    loop {
        repository.check_time()?;
        match source.read(&mut chunk)? {
            0 => return Ok(hasher.try_finalize()?),
            length => hasher.update(&chunk[..length]),
        }
    }
}
