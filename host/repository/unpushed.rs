//! The commits that no remote has yet, and what each of them changes.

use std::collections::{BTreeMap, BinaryHeap, HashMap};

use anyhow::{Result, ensure};
use gix_hash::ObjectId;
use gix_object::{FindExt, bstr::BString};

use super::{MAX_DEPTH, Objects, Repository};

/// How many are listed, the newest first.
const MAX_COMMITS: usize = 1000;

/// A file that a commit adds or changes.
pub struct FileChange {
    pub name: BString,
    pub old: Option<ObjectId>,
    pub new: ObjectId,
}

impl Repository {
    /// The commits in a revision's history that are in that of no branch whose full name starts with `prefix`.
    pub fn unpushed(&self, revision: &str, prefix: &str) -> Result<Vec<ObjectId>> {
        let objects = self.objects()?;
        let Some(tip) = self.commit(revision)? else {
            return Ok(Vec::new());
        };
        let mut starts = vec![(tip, false)];
        for name in self.ref_names(prefix)? {
            starts.extend(self.refs.resolve(&name)?.map(|id| (id, true)));
        }
        // Both histories are walked together from the newest commit, until only pushed ones are left.
        let mut is_pushed: HashMap<ObjectId, bool> = HashMap::new();
        let mut queue = BinaryHeap::new();
        let mut buffer = Vec::new();
        let mut unpushed = Vec::new();
        loop {
            for (id, pushed) in starts.drain(..) {
                let known = is_pushed.get(&id).copied();
                if known == Some(true) || known == Some(pushed) {
                    continue;
                }
                // A shallow clone lacks the oldest parents.
                if let Ok(commit) = objects.find_commit(&id, &mut buffer) {
                    is_pushed.insert(id, pushed);
                    queue.push((
                        commit.time()?.seconds,
                        pushed,
                        id,
                        commit.parents().collect::<Vec<_>>(),
                    ));
                }
            }
            let is_done = queue.iter().all(|(_, _, id, _)| is_pushed[id]);
            let Some((_, _, id, parents)) = queue
                .pop()
                .filter(|_| !is_done && unpushed.len() < MAX_COMMITS)
            else {
                unpushed.retain(|id| !is_pushed[id]);
                return Ok(unpushed);
            };
            self.check_time()?;
            // What a merge brings is in the commits that it merges.
            if !is_pushed[&id] && parents.len() < 2 {
                unpushed.push(id);
            }
            starts.extend(parents.into_iter().map(|parent| (parent, is_pushed[&id])));
        }
    }
}

impl Objects {
    /// What a commit has that its first parent has not.
    pub fn changes_of(&self, commit: ObjectId) -> Result<Vec<FileChange>> {
        let mut buffer = Vec::new();
        let mut own = Vec::new();
        let parsed = self.0.find_commit(&commit, &mut own)?;
        let (tree, parent) = (parsed.tree(), parsed.parents().next());
        let earlier = parent.and_then(|parent| {
            self.0
                .find_commit_iter(&parent, &mut buffer)
                .ok()?
                .tree_id()
                .ok()
        });
        let mut changes = Vec::new();
        let mut pending = vec![(BString::default(), earlier, tree, 0)];
        while let Some((folder, earlier, tree, depth)) = pending.pop() {
            ensure!(depth < MAX_DEPTH, "its folders are nested too deeply");
            let before = self.entries_of(earlier)?;
            for ((name, is_folder), new) in self.entries_of(Some(tree))? {
                let old = before.get(&(name.clone(), is_folder)).copied();
                let mut name = BString::from([folder.as_slice(), &name].concat());
                if old == Some(new) {
                    continue;
                } else if is_folder {
                    name.push(b'/');
                    pending.push((name, old, new, depth + 1));
                } else {
                    changes.push(FileChange { name, old, new });
                }
            }
        }
        Ok(changes)
    }

    /// By name, and whether each is a folder.
    fn entries_of(&self, tree: Option<ObjectId>) -> Result<BTreeMap<(BString, bool), ObjectId>> {
        let mut entries = BTreeMap::new();
        if let Some(tree) = tree.filter(|tree| !tree.is_empty_tree()) {
            for entry in self.0.find_tree_iter(&tree, &mut Vec::new())? {
                let entry = entry?;
                entries.insert(
                    (entry.filename.to_owned(), entry.mode.is_tree()),
                    entry.oid.to_owned(),
                );
            }
        }
        Ok(entries)
    }
}
