//! The work tree and branch around a directory, read without starting git.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{disk, programs};

pub fn root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

pub fn branch(dir: &Path) -> Option<String> {
    let root = root(dir)?;
    let head = first_line(&git_dir(root)?.join("HEAD"))?;
    match head.strip_prefix("ref:").map(str::trim) {
        Some("refs/heads/.invalid") => reftable_branch(root),
        Some(name) => Some(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()),
        // HEAD may be a link to any file, so only what is plainly a commit id is passed on.
        None => (head.len() >= 40 && head.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| head[..7].to_owned()),
    }
}

/// A linked work tree or a submodule has a file that names the real folder.
fn git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    Some(root.join(first_line(&dot_git)?.strip_prefix("gitdir:")?.trim()))
}

fn first_line(path: &Path) -> Option<String> {
    Some(disk::read_text(path).ok()??.lines().next()?.to_owned())
}

/// Such a repository keeps HEAD in a binary table that only git reads.
fn reftable_branch(root: &Path) -> Option<String> {
    let git = programs::find("git", Some(root))?;
    [["symbolic-ref", "--short", "HEAD"], ["rev-parse", "--short=7", "HEAD"]].into_iter().find_map(|args| {
        let output = Command::new(&git).args(args).current_dir(root).stdin(Stdio::null()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    })
}
