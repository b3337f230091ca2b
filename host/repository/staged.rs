//! Compares the index with the last commit.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use gix_hash::ObjectId;
use gix_index::{Entry, entry::Mode, extension::Tree as CachedTree};
use gix_object::{
    FindExt,
    bstr::{BStr, BString, ByteSlice},
};

use super::{Change, Changes, MAX_DEPTH, Repository, conversion, pathspec::Pathspec};

/// A committed folder's entries. As in the index, a folder's name ends in `/`.
type Committed = BTreeMap<BString, (Mode, ObjectId)>;

/// The files that are staged, or whose removal is.
pub fn compare(
    repository: &Repository,
    index: &gix_index::State,
    pathspec: &Pathspec,
) -> Result<Changes> {
    let objects = repository.objects()?;
    let root = match repository.refs.resolve("HEAD")? {
        Some(commit) => Some(
            objects
                .find_commit_iter(&commit, &mut Vec::new())?
                .tree_id()?,
        ),
        None => None,
    };
    let mut comparison = Comparison {
        repository,
        index,
        objects,
        pathspec,
        changes: Changes::new(),
    };
    comparison.compare_folder(BStr::new(""), root, index.entries(), index.tree())?;
    Ok(comparison.changes)
}

struct Comparison<'a> {
    repository: &'a Repository,
    index: &'a gix_index::State,
    objects: gix_odb::Handle,
    pathspec: &'a Pathspec,
    changes: Changes,
}

impl Comparison<'_> {
    /// `folder` is empty or ends in `/`, and `entries` are all that the index has in it.
    fn compare_folder(
        &mut self,
        folder: &BStr,
        tree: Option<ObjectId>,
        mut entries: &[Entry],
        cached: Option<&CachedTree>,
    ) -> Result<()> {
        // The index remembers the hash of each folder in which nothing has been staged.
        if cached.is_some_and(|cached| cached.num_entries.is_some() && Some(cached.id) == tree) {
            return Ok(());
        }
        if folder
            .strip_suffix(b"/")
            .is_some_and(|path| !self.pathspec.may_reach_into(path.as_bstr()))
        {
            return Ok(());
        }
        self.repository.check_time()?;
        ensure!(
            folder.find_iter("/").count() < MAX_DEPTH,
            "its folders are nested too deeply"
        );

        let mut committed = self.read_tree(tree)?;
        while let Some(entry) = entries.first() {
            let path = entry.path(self.index);
            let rest = path[folder.len()..].as_bstr();
            // A sparse index has one entry, ending in `/`, for a folder that is not checked out.
            let Some(slash) = rest.find_byte(b'/').filter(|slash| slash + 1 < rest.len()) else {
                if committed.remove(rest) != Some((entry.mode, entry.id)) {
                    self.report(path, Change::Staged);
                }
                entries = &entries[1..];
                continue;
            };
            let inner = path[..folder.len() + slash + 1].as_bstr();
            let count = entries.partition_point(|entry| entry.path(self.index).starts_with(inner));
            ensure!(count > 0, "its index is not sorted");
            let inner_tree = committed.remove(rest[..=slash].as_bstr()).map(|(_, id)| id);
            let inner_cached = cached.and_then(|cached| {
                cached
                    .children
                    .iter()
                    .find(|child| *child.name == *rest[..slash])
            });
            self.compare_folder(inner, inner_tree, &entries[..count], inner_cached)?;
            entries = &entries[count..];
        }
        self.report_removed(folder, committed)
    }

    /// Reports what the commit has and the index lacks.
    fn report_removed(&mut self, folder: &BStr, removed: Committed) -> Result<()> {
        for (name, (mode, id)) in removed {
            let path = BString::from([folder.as_bytes(), &name].concat());
            if mode == Mode::DIR {
                self.compare_folder(path.as_bstr(), Some(id), &[], None)?;
                continue;
            }
            // After `git rm --cached` the file is still there, and a reset would overwrite it.
            let file = self.repository.on_disk(path.as_bstr())?;
            let is_edited = file.is_file() && !conversion::is_blob(self.repository, &file, id)?;
            self.report(
                path.as_bstr(),
                if is_edited {
                    Change::Modified
                } else {
                    Change::Deleted
                },
            );
        }
        Ok(())
    }

    fn read_tree(&self, tree: Option<ObjectId>) -> Result<Committed> {
        let mut committed = Committed::new();
        let Some(tree) = tree.filter(|tree| !tree.is_empty_tree()) else {
            return Ok(committed);
        };
        for entry in self.objects.find_tree_iter(&tree, &mut Vec::new())? {
            let entry = entry?;
            let mut name = entry.filename.to_owned();
            if entry.mode.is_tree() {
                name.push(b'/');
            }
            committed.insert(name, (Mode::from(entry.mode), entry.oid.to_owned()));
        }
        Ok(committed)
    }

    fn report(&mut self, path: &BStr, change: Change) {
        if self.pathspec.includes(path) {
            self.changes.insert(path.to_owned(), change);
        }
    }
}
