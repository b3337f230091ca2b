//! Branches, tags and stashes: what they were, which are lost, and how they come back.
//!
//! Saving only reads. Restoring runs `git`, which knows how to lock a repository and keep its reflog.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use gix_object::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{
    repository::{Repository, Tracked},
    system::programs,
};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";

/// Part of the store's format, as are the two types below.
#[derive(Serialize, Deserialize)]
pub struct Refs {
    /// The ref that is checked out, which is `HEAD` itself if that is detached.
    pub head: String,
    commit: Option<String>,
    tips: BTreeMap<String, String>,
    /// Each commit with its message, the oldest first.
    stashes: Vec<(String, String)>,
    /// Where the index differs from the commit: a mode and a blob, or `None` for a removal.
    staged: BTreeMap<Vec<u8>, Option<(u32, String)>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RefChange {
    pub work_tree: OsString,
    pub lost: Lost,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Lost {
    /// A ref that was deleted, or moved to where its old commit is not among its history.
    Tip {
        name: String,
        old: String,
        new: Option<String>,
    },
    Stash {
        id: String,
        message: String,
    },
    /// A version of a file that only the index had.
    Staged {
        name: Vec<u8>,
        mode: u32,
        id: String,
    },
}

pub fn open(work_tree: &Path, deadline: Instant) -> Result<Repository> {
    let repository = Repository::open(work_tree, deadline)?;
    let repository = repository.filter(|repository| repository.work_tree() == work_tree);
    repository.with_context(|| format!("`{}` is no longer a repository", work_tree.display()))
}

fn head_of(repository: &Repository) -> Result<String> {
    Ok(repository
        .symbolic_target("HEAD")?
        .unwrap_or_else(|| "HEAD".to_owned()))
}

fn tip_of(repository: &Repository, name: &str) -> Result<Option<String>> {
    Ok(repository.object_of(name)?.map(|id| id.to_string()))
}

fn is_staged(tracked: &Tracked, name: &[u8], id: &str) -> bool {
    tracked
        .blob_at(name.as_bstr())
        .is_some_and(|blob| id.parse().ok() == Some(blob))
}

fn stage(work_tree: &Path, entries: &[(&[u8], u32, String)]) -> Result<()> {
    let mut lines = Vec::new();
    for (name, mode, id) in entries {
        lines.extend([format!("{mode:o} {id}\t").as_bytes(), name, b"\0"].concat());
    }
    git(work_tree, &["update-index", "-z", "--index-info"], &lines)
}

impl Refs {
    pub fn at(work_tree: &Path, deadline: Instant) -> Result<Self> {
        let repository = open(work_tree, deadline)?;
        Self::of(&repository, &Tracked::of(&repository)?)
    }

    pub fn of(repository: &Repository, tracked: &Tracked) -> Result<Self> {
        let head = head_of(repository)?;
        let mut tips = BTreeMap::new();
        let names = [
            repository.ref_names(BRANCHES)?,
            repository.ref_names(TAGS)?,
            vec![head.clone()],
        ];
        for name in names.concat() {
            if let Some(id) = tip_of(repository, &name)? {
                tips.insert(name, id);
            }
        }
        let stashes = repository.stashes()?.into_iter();
        let staged = tracked.staged().into_iter();
        Ok(Self {
            head,
            commit: tracked.commit.map(|id| id.to_string()),
            tips,
            stashes: stashes
                .map(|(id, message)| (id.to_string(), message))
                .collect(),
            staged: staged
                .map(|(name, entry)| (name.into(), entry.map(|(mode, id)| (mode, id.to_string()))))
                .collect(),
        })
    }

    /// What the repository has lost since. With `counts_advances`, a branch that has gained commits is among that.
    pub fn lost(&self, repository: &Repository, counts_advances: bool) -> Result<Vec<Lost>> {
        let mut lost = Vec::new();
        // Leaving a detached commit for a branch is no loss.
        let is_detached = head_of(repository)? == "HEAD";
        for (name, old) in self
            .tips
            .iter()
            .filter(|(name, _)| *name != "HEAD" || is_detached)
        {
            let new = tip_of(repository, name)?;
            let is_kept = new.as_ref().is_some_and(|new| {
                let may_advance = !counts_advances && !name.starts_with(TAGS);
                new == old || (may_advance && repository.is_ancestor(old, new).unwrap_or(false))
            });
            if !is_kept {
                lost.push(Lost::Tip {
                    name: name.clone(),
                    old: old.clone(),
                    new,
                });
            }
        }
        for (id, message) in &self.stashes {
            let stash = Lost::Stash {
                id: id.clone(),
                message: message.clone(),
            };
            if !stash.is_back(repository)? {
                lost.push(stash);
            }
        }
        Ok(lost)
    }

    /// The staged versions that the index no longer has.
    pub fn lost_staged(&self, repository: &Repository) -> Result<Vec<Lost>> {
        if self.staged.is_empty() {
            return Ok(Vec::new());
        }
        let tracked = Tracked::of(repository)?;
        let mut lost = Vec::new();
        for (name, entry) in &self.staged {
            if let Some((mode, id)) = entry
                .clone()
                .filter(|(_, id)| !is_staged(&tracked, name, id))
            {
                lost.push(Lost::Staged {
                    name: name.clone(),
                    mode,
                    id,
                });
            }
        }
        Ok(lost)
    }

    /// Stages again what was staged, among the files that `wants` picks. It does nothing on another commit.
    pub fn restore_index(
        &self,
        work_tree: &Path,
        wants: impl Fn(&[u8]) -> bool,
        deadline: Instant,
    ) -> Result<()> {
        let repository = open(work_tree, deadline)?;
        let tracked = Tracked::of(&repository)?;
        let now = Self::of(&repository, &tracked)?;
        let all: BTreeSet<&Vec<u8>> = self.staged.keys().chain(now.staged.keys()).collect();
        let differs =
            |name: &&Vec<u8>| self.staged.get(*name) != now.staged.get(*name) && wants(name);
        let names: Vec<&Vec<u8>> = all.into_iter().filter(differs).collect();
        let Some(commit) = tracked
            .commit
            .filter(|_| now.commit == self.commit && !names.is_empty())
        else {
            return Ok(());
        };
        let objects = repository.database()?;
        let tree = objects.tree_of(commit)?;
        let mut entries = Vec::new();
        for name in names {
            let committed = || {
                tree.get(name.as_slice())
                    .map(|(mode, id)| (*mode, id.to_string()))
            };
            let entry = self.staged.get(name).cloned().unwrap_or_else(committed);
            let (mode, id) = entry.unwrap_or_else(|| (0, commit.kind().null().to_string()));
            // Git may have pruned a blob that was only ever staged.
            if mode == 0 || objects.has(id.parse()?) {
                entries.push((name.as_slice(), mode, id));
            }
        }
        stage(work_tree, &entries)
    }
}

impl Lost {
    /// Whether the repository has it again.
    pub fn is_back(&self, repository: &Repository) -> Result<bool> {
        Ok(match self {
            Self::Tip { name, old, .. } => tip_of(repository, name)?.as_ref() == Some(old),
            Self::Staged { name, id, .. } => is_staged(&Tracked::of(repository)?, name, id),
            Self::Stash { id, .. } => repository
                .stashes()?
                .iter()
                .any(|(stash, _)| id.parse().ok() == Some(*stash)),
        })
    }

    /// Whether the ref has moved again since it was lost.
    pub fn has_moved_on(&self, repository: &Repository) -> bool {
        match self {
            Self::Tip { name, new, .. } => tip_of(repository, name).is_ok_and(|now| now != *new),
            Self::Stash { .. } | Self::Staged { .. } => false,
        }
    }

    /// Whether it is a name for commits that the work tree still has in its history.
    pub fn is_merged(&self, repository: &Repository) -> bool {
        matches!(self, Self::Tip { old, .. } if repository.is_ancestor(old, "HEAD").unwrap_or(false))
    }

    /// Whether it is what the work tree has checked out.
    pub fn is_head_of(&self, repository: &Repository) -> bool {
        matches!(self, Self::Tip { name, .. } if head_of(repository).is_ok_and(|head| head == *name))
    }

    pub fn restore(&self, work_tree: &Path) -> Result<()> {
        let args: &[&str] = match self {
            Self::Tip { name, old, .. } => &[
                "update-ref",
                "--no-deref",
                "-m",
                "wasm-hook undo",
                name,
                old,
            ],
            Self::Staged { name, mode, id } => {
                return stage(work_tree, &[(name, *mode, id.clone())]);
            }
            Self::Stash { id, message } => &["stash", "store", "--quiet", "-m", message, id],
        };
        git(work_tree, args, &[])
    }

    /// Such as `branch fix` or `stash "WIP on main"`.
    pub fn title(&self) -> String {
        match self {
            Self::Tip { name, .. } => {
                match (name.strip_prefix(BRANCHES), name.strip_prefix(TAGS)) {
                    (Some(branch), _) => format!("branch {branch}"),
                    (_, Some(tag)) => format!("tag {tag}"),
                    _ => name.clone(),
                }
            }
            Self::Staged { name, .. } => format!("the staged {}", name.as_bstr()),
            Self::Stash { message, .. } => format!("stash \"{message}\""),
        }
    }
}

fn git(work_tree: &Path, args: &[&str], input: &[u8]) -> Result<()> {
    let program = programs::find("git", Some(work_tree)).context("`git` is not installed")?;
    let mut child = Command::new(program)
        // The agent may have written the repository's hooks.
        .args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.fsmonitor=false",
        ])
        .args(args)
        .current_dir(work_tree)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If git has stopped reading, its own message says why.
        let _ = stdin.write_all(input);
    }
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "git says: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}
