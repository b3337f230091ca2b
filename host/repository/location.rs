//! Finds the work tree around a directory, and the folders in which git keeps its data.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::system::disk;

/// Where a repository's parts are. All paths have their links resolved.
pub struct Location {
    pub work_tree: PathBuf,
    /// The directory that the question comes from, relative to the work tree.
    pub prefix: PathBuf,
    /// Holds `HEAD` and the index.
    pub git_dir: PathBuf,
    /// Holds what linked work trees share: objects, branches and configuration.
    pub common_dir: PathBuf,
}

/// The root of the work tree around a directory, spelled as `dir` is.
pub fn root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// The main work tree of a linked one. Any folder could claim to be that, so the repository must say so too.
pub fn main_work_tree(linked: &Path) -> Option<PathBuf> {
    let dot_git = linked.join(".git");
    let git_dir = follow_git_file(&dot_git)
        .ok()
        .filter(|_| dot_git.is_file())?;
    let claimed = disk::read_text(&git_dir.join("gitdir")).ok()??;
    let common_dir = git_dir
        .parent()
        .filter(|folder| folder.ends_with("worktrees"))?
        .parent()?;
    let is_mutual = disk::resolve(&git_dir.join(claimed.trim())) == disk::resolve(&dot_git);
    // A bare repository has none, and stands in for it.
    let main = if common_dir.ends_with(".git") {
        common_dir.parent()?
    } else {
        common_dir
    };
    is_mutual.then(|| main.to_owned())
}

impl Location {
    /// `None` if no repository lies around `dir`.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        let dir = disk::resolve(dir);
        for folder in dir.ancestors() {
            let dot_git = folder.join(".git");
            if dot_git.exists() {
                let git_dir = follow_git_file(&dot_git)?;
                ensure!(
                    git_dir.join("HEAD").is_file(),
                    "`{}` has no `HEAD`",
                    git_dir.display()
                );
                return Ok(Some(Self {
                    work_tree: folder.to_owned(),
                    prefix: dir.strip_prefix(folder)?.to_owned(),
                    common_dir: common_dir(&git_dir)?,
                    git_dir,
                }));
            }
            // A clone can bring such a folder, whose configuration could name any work tree.
            let is_bare = folder.join("HEAD").is_file() && folder.join("refs").is_dir();
            ensure!(
                !is_bare,
                "`{}` is a repository with no work tree",
                folder.display()
            );
        }
        Ok(None)
    }
}

/// In a linked work tree or a submodule, `.git` is a file that names the real folder.
fn follow_git_file(dot_git: &Path) -> Result<PathBuf> {
    if dot_git.is_dir() {
        return Ok(disk::resolve(dot_git));
    }
    let text = disk::read_text(dot_git)?.unwrap_or_default();
    let target = text
        .strip_prefix("gitdir:")
        .with_context(|| format!("`{}` names no repository", dot_git.display()))?;
    Ok(disk::resolve(
        &dot_git.with_file_name("").join(target.trim()),
    ))
}

fn common_dir(git_dir: &Path) -> Result<PathBuf> {
    Ok(match disk::read_text(&git_dir.join("commondir"))? {
        Some(target) => disk::resolve(&git_dir.join(target.trim())),
        None => git_dir.to_owned(),
    })
}
