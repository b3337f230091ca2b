//! What deleting a path would lose, since git could not give it back.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};

use super::{Change, Repository, untracked::UntrackedKind};
use crate::system::disk;

/// Outside git, how many files are listed and how many entries are looked at.
const MAX_LISTED: usize = 5000;
const MAX_VISITED: usize = 50_000;
const MAX_NESTING: usize = 8;
/// How many branches and remote branches are compared.
const MAX_REFS: usize = 20;
/// Files by which a folder says that it can be made again.
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Why git does not have something.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Modified,
    New,
    /// With the topmost path that git ignores.
    Ignored(PathBuf),
    /// A repository with commits or stashes that no remote has.
    Repository,
}

impl State {
    /// The name that rules see.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Modified => "modified",
            Self::New => "new",
            Self::Ignored(_) => "ignored",
            Self::Repository => "repository",
        }
    }
}

pub type Unsaved = Vec<(PathBuf, State)>;

/// What would be lost with an absolute path, or with all that a pattern matches.
pub fn list(target: &Path, is_pattern: bool, deadline: Instant) -> Result<Unsaved> {
    // A folder that exists is meant by its name, even if that has brackets.
    let has_wildcard =
        |path: &&Path| path.to_string_lossy().contains(['*', '?', '[']) && !path.is_dir();
    if is_pattern
        && let Some(folder) = target
            .ancestors()
            .find(|above| !has_wildcard(above))
            .filter(|above| *above != target)
    {
        let pattern = target
            .strip_prefix(folder)?
            .to_string_lossy()
            .replace('\\', "/");
        return under(
            folder,
            &[pattern.clone(), format!("{pattern}/**")],
            deadline,
            0,
        );
    }
    let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
        return Ok(Vec::new());
    };
    match target.symlink_metadata() {
        Err(error) if disk::is_absence(&error) => Ok(Vec::new()),
        Err(error) => Err(error.into()),
        Ok(_) if name == ".git" => history(folder, deadline),
        Ok(metadata) if metadata.is_dir() => whole_folder(target, deadline, 0),
        _ => under(
            folder,
            &[name.to_string_lossy().replace('[', "\\[")],
            deadline,
            0,
        ),
    }
}

fn whole_folder(folder: &Path, deadline: Instant, depth: usize) -> Result<Unsaved> {
    if holds_no_work(folder) {
        return Ok(Vec::new());
    }
    let mut unsaved = history(folder, deadline)?;
    unsaved.extend(under(folder, &["**".to_owned()], deadline, depth)?);
    Ok(unsaved)
}

fn holds_no_work(folder: &Path) -> bool {
    is_cache(folder)
        || folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether a folder says that it can be made again.
pub fn is_cache(folder: &Path) -> bool {
    CACHE_MARKERS
        .iter()
        .any(|marker| folder.join(marker).is_file())
}

/// The folder's own repository, if it has one with anything that exists nowhere else.
fn history(folder: &Path, deadline: Instant) -> Result<Unsaved> {
    // A work tree's or a submodule's `.git` is a file, and its history lies elsewhere.
    let git_dir = folder.join(".git");
    if !git_dir.is_dir() {
        return Ok(Vec::new());
    }
    let is_pushed = match Repository::open(folder, deadline)? {
        Some(repository) => is_all_pushed(&repository)?,
        None => false,
    };
    Ok(if is_pushed {
        Vec::new()
    } else {
        vec![(git_dir, State::Repository)]
    })
}

fn is_all_pushed(repository: &Repository) -> Result<bool> {
    let branches = repository.ref_names("refs/heads/")?;
    if branches.len() > MAX_REFS || repository.commit("refs/stash")?.is_some() {
        return Ok(false);
    }
    let remotes = repository.ref_names("refs/remotes/")?;
    Ok(branches.iter().all(|branch| {
        let namesakes = remotes
            .iter()
            .filter(|remote| remote.ends_with(&branch["refs/heads".len()..]));
        let mut candidates = namesakes.chain(&remotes).take(MAX_REFS);
        candidates.any(|remote| repository.is_ancestor(branch, remote).unwrap_or(false))
    }))
}

/// What is unsaved among the paths that match these patterns, which start at the folder.
fn under(folder: &Path, patterns: &[String], deadline: Instant, depth: usize) -> Result<Unsaved> {
    ensure!(
        depth < MAX_NESTING,
        "its repositories are nested too deeply"
    );
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let Some(repository) = Repository::open(folder, deadline)? else {
        return outside_git(folder, patterns);
    };
    let pathspecs: Vec<String> = patterns
        .iter()
        .map(|pattern| format!(":(glob,icase){pattern}"))
        .collect();
    // The caller knows the folder by this name, even if a link leads to it.
    let real = disk::resolve(folder);
    let as_named = |on_disk: PathBuf| {
        on_disk
            .strip_prefix(&real)
            .map(|rest| folder.join(rest))
            .unwrap_or_else(|_| on_disk.clone())
    };

    let mut unsaved = Vec::new();
    for (path, change) in repository.changes(&pathspecs)? {
        if change != Change::Deleted {
            unsaved.push((
                as_named(repository.on_disk(path.as_ref())?),
                State::Modified,
            ));
        }
    }
    for untracked in repository.untracked(&pathspecs, &[])? {
        let path = as_named(repository.on_disk(untracked.path.as_ref())?);
        match untracked.kind {
            UntrackedKind::New => unsaved.push((path, State::New)),
            UntrackedKind::Repository => unsaved.extend(whole_folder(&path, deadline, depth + 1)?),
            _ if holds_no_work(&path) => {}
            _ => {
                let topmost = untracked.ignored_folder.as_ref().unwrap_or(&untracked.path);
                unsaved.push((
                    path,
                    State::Ignored(as_named(repository.on_disk(topmost.as_ref())?)),
                ));
            }
        }
    }
    for submodule in repository.submodules(&pathspecs)? {
        unsaved.extend(whole_folder(&as_named(submodule), deadline, depth + 1)?);
    }
    Ok(unsaved)
}

/// The matching files, shallowest first, so that a cut-off list still has those that a person made.
fn outside_git(root: &Path, patterns: &[String]) -> Result<Unsaved> {
    let is_deep = patterns.iter().any(|pattern| pattern.contains(['/', '*']));
    let mut unsaved = Vec::new();
    let mut folders = VecDeque::from([root.to_owned()]);
    let mut visited = 0;
    while let Some(folder) = folders.pop_front().filter(|_| unsaved.len() < MAX_LISTED) {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let path = entry.path();
            visited += 1;
            ensure!(
                visited < MAX_VISITED,
                "it has too many files to look through"
            );
            if !entry.file_type()?.is_dir() {
                let relative = path
                    .strip_prefix(root)?
                    .to_string_lossy()
                    .replace('\\', "/");
                if patterns
                    .iter()
                    .any(|pattern| fast_glob::glob_match(pattern, &relative))
                {
                    unsaved.push((path, State::New));
                }
            } else if is_deep && !is_cache(&path) {
                folders.push_back(path);
            }
        }
    }
    Ok(unsaved)
}
