//! Whether a file holds a blob, given what git would do to it on the way in.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use gix_attributes::{
    Search, StateRef,
    glob::search::pattern,
    search::{self, MetadataCollection, Outcome},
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

/// The attributes that can make a file differ from its blob.
const CONVERTING: [&str; 6] = [
    "text",
    "eol",
    "crlf",
    "filter",
    "ident",
    "working-tree-encoding",
];

/// What git does to a file before it stores it.
#[derive(PartialEq)]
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
        let file = repository.on_disk(path)?;
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&repository.location.work_tree));
        let mut attributes = Attributes::load(repository, folders.map(Path::to_owned).collect())?;
        Ok(attributes.conversion(repository, path))
    }
}

/// The attribute files of some folders, and those that hold for a whole work tree.
pub struct Attributes {
    search: Search,
    outcome: Outcome,
    /// Whether `core.autocrlf` is on.
    converts_all: bool,
    /// Whether anything in them could ask for a conversion.
    pub may_convert: bool,
}

impl Attributes {
    pub fn load(repository: &Repository, mut folders: Vec<PathBuf>) -> Result<Self> {
        let root = repository.location.work_tree.as_path();
        let config = &repository.config;

        // From the weakest file to the strongest, each with the folder that its patterns start from.
        let mut files = Vec::new();
        let users = config
            .path("core.attributesFile")
            .or_else(|| config::user_file("attributes"));
        if let Some(file) = users {
            files.push((read_if_present(&file)?, file, None));
        }
        folders.sort();
        for folder in folders {
            let file = folder.join(".gitattributes");
            files.push((read_pattern_file(&file)?, file, Some(root)));
        }
        let file = repository.location.common_dir.join("info/attributes");
        files.push((read_if_present(&file)?, file, None));

        let converts_all = config.boolean("core.autocrlf") == Some(true)
            || config.text("core.autocrlf").as_deref() == Some("input");
        let mut may_convert = converts_all;
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals([] as [PathBuf; 0], &mut Vec::new(), &mut names)?;
        for (text, file, start) in files {
            may_convert |= CONVERTING.iter().any(|name| text.contains_str(name));
            // Only those that apply to the whole tree may define macros.
            let has_macros = start.is_none() || file.parent() == Some(root);
            let list = pattern::List::from_bytes(&text, file, start, search::Attributes)?;
            search.add_pattern_list(list, &mut names, has_macros);
        }
        let mut outcome = Outcome::default();
        outcome.initialize(&names);
        Ok(Self {
            search,
            outcome,
            converts_all,
            may_convert,
        })
    }

    /// `path` is given from the work tree's root.
    pub fn conversion(&mut self, repository: &Repository, path: &BStr) -> Conversion {
        let config = &repository.config;
        self.outcome.reset();
        self.search.pattern_matching_relative_path(
            path,
            config.case(),
            Some(false),
            &mut self.outcome,
        );
        let state = |name: &str| {
            let found = self
                .outcome
                .iter()
                .find(|found| found.assignment.name.as_str() == name);
            found.map_or(StateRef::Unspecified, |found| found.assignment.state)
        };
        if let Some(filter) = state("filter").as_bstr() {
            if filter == "lfs" {
                return Conversion::LargeFile;
            }
            let is_defined = |key: &str| config.text(&format!("filter.{filter}.{key}")).is_some();
            if ["clean", "smudge", "process"].into_iter().any(is_defined) {
                return Conversion::Opaque;
            }
        }
        let is_on = |name: &str| matches!(state(name), StateRef::Set | StateRef::Value(_));
        if is_on("ident") || is_on("working-tree-encoding") {
            return Conversion::Opaque;
        }
        let is_text = ["text", "eol", "crlf"].into_iter().any(is_on);
        if (is_text || self.converts_all) && !state("text").is_unset() {
            Conversion::LineEnds
        } else {
            Conversion::None
        }
    }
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
