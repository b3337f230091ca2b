//! Branches, tags and `HEAD`, in either of git's two ways of storing them.

use anyhow::{Result, bail};
use gix_hash::ObjectId;

use super::{
    location::Location,
    reftable::{
        Table, Target, {self},
    },
};

/// Git follows no more symbolic refs than this.
const MAX_HOPS: usize = 5;

/// A repository's refs, by their full names.
pub struct Refs {
    storage: Storage,
    hash: gix_hash::Kind,
}

enum Storage {
    /// One file for each ref, and `packed-refs`.
    Files(gix_ref::file::Store),
    Reftable(Table),
}

impl Refs {
    pub fn open(location: &Location, hash: gix_hash::Kind) -> Result<Self> {
        let Location {
            git_dir,
            common_dir,
            ..
        } = location;
        let is_linked = git_dir != common_dir;
        let storage = if common_dir.join("reftable").is_dir() {
            let mut table = reftable::read_stack(&common_dir.join("reftable"))?;
            if is_linked {
                // `HEAD` and its like belong to each work tree.
                table.retain(|name, _| name.starts_with("refs/"));
                table.extend(reftable::read_stack(&git_dir.join("reftable"))?);
            }
            Storage::Reftable(table)
        } else if is_linked {
            Storage::Files(gix_ref::file::Store::for_linked_worktree(
                git_dir.clone(),
                common_dir.clone(),
                hash,
            ))
        } else {
            Storage::Files(gix_ref::file::Store::at(git_dir.clone(), hash))
        };
        Ok(Self { storage, hash })
    }

    pub fn hash(&self) -> gix_hash::Kind {
        self.hash
    }

    fn find(&self, name: &str) -> Result<Option<Target>> {
        let store = match &self.storage {
            Storage::Reftable(table) => return Ok(table.get(name).cloned()),
            Storage::Files(store) => store,
        };
        if gix_ref::FullName::try_from(name).is_err() {
            return Ok(None);
        }
        // The library also tries longer names, as git does for a short one.
        let found = store
            .try_find(name)?
            .filter(|found| found.name.as_bstr() == name);
        Ok(found.map(|found| match found.target {
            gix_ref::Target::Object(id) => Target::Object(id),
            gix_ref::Target::Symbolic(name) => Target::Symbolic(name.to_string()),
        }))
    }

    /// The object that a ref leads to; `None` if there is no such ref, or its branch has no commit yet.
    pub fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        let mut name = name.to_owned();
        for _ in 0..=MAX_HOPS {
            match self.find(&name)? {
                None => return Ok(None),
                Some(Target::Object(id)) => return Ok(Some(id)),
                Some(Target::Symbolic(next)) => name = next,
            }
        }
        bail!("the ref `{name}` is part of a loop")
    }

    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        Ok(match self.find(name)? {
            Some(Target::Symbolic(target)) => Some(target),
            _ => None,
        })
    }

    /// The current branch's short name, or seven hex digits.
    pub fn describe_head(&self) -> Result<Option<String>> {
        Ok(self.find("HEAD")?.map(|target| match target {
            Target::Symbolic(name) => name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned(),
            Target::Object(id) => id.to_hex_with_len(7).to_string(),
        }))
    }

    pub fn names(&self, prefix: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        match &self.storage {
            Storage::Reftable(table) => names.extend(
                table
                    .keys()
                    .filter(|name| name.starts_with("refs/"))
                    .cloned(),
            ),
            Storage::Files(store) => {
                for found in store.iter()?.all()? {
                    names.push(found?.name.to_string());
                }
            }
        }
        names.retain(|name| name.starts_with(prefix));
        Ok(names)
    }
}
