//! From a revision such as `origin/main~2` to a commit.

use anyhow::{Context, Result, bail, ensure};
use gix_hash::{ObjectId, Prefix};
use gix_object::{FindExt, Kind};

use super::Repository;

/// Where git looks for a short name, in order. `*` stands for the name.
const NAME_PATTERNS: [&str; 6] = [
    "*",
    "refs/*",
    "refs/tags/*",
    "refs/heads/*",
    "refs/remotes/*",
    "refs/remotes/*/HEAD",
];
/// How many tags may point at one another.
const MAX_TAGS: usize = 16;

impl Repository {
    /// The commit that a revision names; `None` if it names none.
    ///
    /// Names, hashes, `~`, `^` and `@{upstream}` are understood. Any other notation is an error.
    pub fn commit(&self, revision: &str) -> Result<Option<ObjectId>> {
        let objects = self.objects()?;
        let (name, mut steps) =
            revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let Some(object) = self.object_named(name, &objects)? else {
            return Ok(None);
        };
        let Some(mut commit) = peel_to_commit(object, &objects)? else {
            return Ok(None);
        };
        while !steps.is_empty() {
            let length = steps[1..].find(['~', '^']).map_or(steps.len(), |at| at + 1);
            let (step, rest) = steps.split_at(length);
            match self.take_step(commit, step, &objects)? {
                Some(next) => commit = next,
                None => return Ok(None),
            }
            steps = rest;
        }
        Ok(Some(commit))
    }

    /// Whether the history of one revision holds the commit of another.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        let find = |revision: &str| {
            self.commit(revision)?
                .with_context(|| format!("`{revision}` names no commit"))
        };
        let objects = self.objects()?;
        let mut graph = gix_revision::Graph::new(&objects, None);
        Ok(gix_revision::merge_base::is_ancestor(
            find(ancestor)?,
            find(descendant)?,
            &mut graph,
        )?)
    }

    fn object_named(&self, name: &str, objects: &gix_odb::Handle) -> Result<Option<ObjectId>> {
        if name == "@" {
            return self.refs.resolve("HEAD");
        }
        if let Some(branch) = name
            .strip_suffix("@{u}")
            .or_else(|| name.strip_suffix("@{upstream}"))
        {
            return self.upstream(branch);
        }
        ensure!(
            !name.contains("@{") && !name.contains(':'),
            "the revision `{name}` is not understood"
        );
        for pattern in NAME_PATTERNS {
            if let Some(id) = self.refs.resolve(&pattern.replace('*', name))? {
                return Ok(Some(id));
            }
        }
        let Ok(prefix) = Prefix::from_hex(name) else {
            return Ok(None);
        };
        match objects.lookup_prefix(prefix, None)? {
            Some(Ok(id)) => Ok(Some(id)),
            Some(Err(())) => bail!("several objects start with `{name}`"),
            None => Ok(None),
        }
    }

    /// The tip of the branch that `branch` tracks. An empty name is the current branch.
    fn upstream(&self, branch: &str) -> Result<Option<ObjectId>> {
        let current = self.refs.describe_head()?.unwrap_or_default();
        let branch = if matches!(branch, "" | "HEAD") {
            &current
        } else {
            branch
        };
        let Some(remote) = self.config.text(&format!("branch.{branch}.remote")) else {
            return Ok(None);
        };
        let Some(merge) = self.config.text(&format!("branch.{branch}.merge")) else {
            return Ok(None);
        };
        if remote == "." {
            return self.refs.resolve(&merge);
        }
        self.refs.resolve(&format!(
            "refs/remotes/{remote}/{}",
            merge.trim_start_matches("refs/heads/")
        ))
    }

    /// Follows one `~N` or `^N`; `None` if the history ends first.
    fn take_step(
        &self,
        mut commit: ObjectId,
        step: &str,
        objects: &gix_odb::Handle,
    ) -> Result<Option<ObjectId>> {
        let count: usize = match &step[1..] {
            "" => 1,
            "{}" | "{commit}" => 0,
            digits => digits
                .parse()
                .with_context(|| format!("`{step}` is not understood"))?,
        };
        if step.starts_with('^') && count > 0 {
            return parent(commit, count - 1, objects);
        }
        for _ in 0..count {
            self.check_time()?;
            let Some(first) = parent(commit, 0, objects)? else {
                return Ok(None);
            };
            commit = first;
        }
        Ok(Some(commit))
    }
}

fn parent(
    commit: ObjectId,
    position: usize,
    objects: &gix_odb::Handle,
) -> Result<Option<ObjectId>> {
    let mut buffer = Vec::new();
    Ok(objects
        .find_commit_iter(&commit, &mut buffer)?
        .parent_ids()
        .nth(position))
}

fn peel_to_commit(mut id: ObjectId, objects: &gix_odb::Handle) -> Result<Option<ObjectId>> {
    let mut buffer = Vec::new();
    for _ in 0..MAX_TAGS {
        match objects.find(&id, &mut buffer)?.kind {
            Kind::Commit => return Ok(Some(id)),
            Kind::Tag => id = objects.find_tag_iter(&id, &mut buffer)?.target_id()?,
            Kind::Tree | Kind::Blob => return Ok(None),
        }
    }
    bail!("too many tags point at one another")
}
