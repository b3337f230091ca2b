//! Reads blobs and trees, also when their work tree is gone.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use gix_hash::ObjectId;
use gix_index::entry::Mode;
use gix_object::{
    Exists, FindExt, FindHeader, Kind,
    bstr::{BStr, BString},
};

use super::{MAX_ALLOCATION, MAX_DEPTH, conversion, tracked::IndexEntry};

/// A commit's files, links and submodules, by their paths from the root.
pub type Tree = BTreeMap<BString, IndexEntry>;

/// A repository's object database.
pub struct Objects(pub(super) gix_odb::Handle);

/// The names in a folder of a tree, at any depth. The root's name is empty.
pub fn under<'t>(tree: &'t Tree, folder: &BStr) -> impl Iterator<Item = &'t BStr> + use<'t> {
    let mut prefix = folder.to_owned();
    if !prefix.is_empty() {
        prefix.push(b'/');
    }
    let later = tree
        .range(prefix.clone()..)
        .map(|(name, _)| BStr::new(name));
    later.take_while(move |name| name.starts_with(&prefix))
}

pub(super) fn open(folder: &Path, hash: gix_hash::Kind) -> Result<gix_odb::Handle> {
    let mut options = gix_odb::store::init::Options {
        current_dir: Some(folder.to_owned()),
        ..Default::default()
    };
    options.decode_limits.max_entry_bytes = Some(MAX_ALLOCATION);
    options.decode_limits.max_decode_workspace_bytes = Some(MAX_ALLOCATION);
    gix_odb::at_opts(folder, hash, [], options).context("cannot read its objects")
}

impl Objects {
    pub fn open(folder: &Path, hash: gix_hash::Kind) -> Result<Self> {
        open(folder, hash).map(Self)
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.0.exists(&id).unwrap_or(false)
    }

    pub fn size_of(&self, id: ObjectId) -> Option<u64> {
        Some(self.0.try_header(&id).ok()??.size)
    }

    /// The id that a blob with these bytes would have.
    pub fn id_of(&self, bytes: &[u8]) -> Option<ObjectId> {
        gix_object::compute_hash(self.0.store_ref().object_hash(), Kind::Blob, bytes).ok()
    }

    /// What a commit has at a path from its root.
    pub fn blob_at(&self, commit: ObjectId, name: &BStr) -> Option<ObjectId> {
        let mut buffer = Vec::new();
        let mut id = self
            .0
            .find_commit_iter(&commit, &mut buffer)
            .ok()?
            .tree_id()
            .ok()?;
        for part in name.split(|byte| *byte == b'/') {
            let mut entries = self
                .0
                .find_tree_iter(&id, &mut buffer)
                .ok()?
                .map_while(Result::ok);
            id = entries.find(|entry| entry.filename == part)?.oid.to_owned();
        }
        Some(id)
    }

    /// A blob's bytes, checked against its hash.
    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.find_blob(&id, &mut bytes)?;
        ensure!(
            conversion::hashes_to(&bytes, id)?,
            "git's object {id} is damaged"
        );
        Ok(bytes)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<Tree> {
        let root = self
            .0
            .find_commit_iter(&commit, &mut Vec::new())?
            .tree_id()?;
        let mut files = Vec::new();
        let mut pending = vec![(BString::default(), root, 0)];
        let mut buffer = Vec::new();
        while let Some((folder, id, depth)) = pending.pop() {
            ensure!(depth < MAX_DEPTH, "its folders are nested too deeply");
            if id.is_empty_tree() {
                continue;
            }
            for entry in self.0.find_tree_iter(&id, &mut buffer)? {
                let entry = entry?;
                // Git refuses to check out such a name, which would lead out of the work tree.
                let is_safe = !matches!(&**entry.filename, b"" | b"." | b".." | b".git")
                    && !entry.filename.contains(&b'/');
                ensure!(is_safe, "its tree has the name `{}`", entry.filename);
                let mut name = BString::from([folder.as_slice(), entry.filename].concat());
                if entry.mode.is_tree() {
                    name.push(b'/');
                    pending.push((name, entry.oid.to_owned(), depth + 1));
                } else {
                    files.push((name, (Mode::from(entry.mode).bits(), entry.oid.to_owned())));
                }
            }
        }
        Ok(files.into_iter().collect())
    }
}
