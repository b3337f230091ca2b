//! Lists what lies in the work tree and not in the index.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use gix_ignore::{Search, glob::pattern::Case};
use gix_object::bstr::{BStr, BString, ByteSlice, ByteVec};

use super::{Ignores, MAX_DEPTH, Repository, pathspec::Pathspec};

const MAX_ENTRIES: usize = 200_000;

/// Why git does not have a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UntrackedKind {
    /// Nobody has added it.
    New,
    /// An ignore file covers it.
    Ignored,
    /// One of the caller's own patterns covers it.
    Excluded,
    /// It is a folder with a repository of its own.
    Repository,
}

impl UntrackedKind {
    /// The name that rules see.
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Ignored => "ignored",
            Self::Excluded => "excluded",
            Self::Repository => "repository",
        }
    }
}

/// A file that git does not have, or a whole folder that is ignored or is a repository.
#[derive(Debug)]
pub struct Untracked {
    /// From the work tree's root. A folder's ends in `/`.
    pub path: BString,
    pub kind: UntrackedKind,
    /// Whether it is, or lies in, a folder that has no tracked file.
    pub in_untracked_folder: bool,
    /// The topmost folder above it that is ignored, if any is.
    pub ignored_folder: Option<BString>,
}

pub fn list(
    repository: &Repository,
    index: &gix_index::State,
    pathspec: Pathspec,
    excludes: &[String],
) -> Result<Vec<Untracked>> {
    let mut walk = Walk {
        repository,
        index,
        pathspec,
        ignores: Ignores::of(repository)?,
        excludes: Search::from_overrides(excludes, Default::default()),
        case: repository.config.case(),
        found: Vec::new(),
    };
    let root = Folder {
        path: BString::default(),
        kind: UntrackedKind::New,
        is_untracked: false,
        ignored_folder: None,
    };
    walk.visit_folder(&root, &repository.location.work_tree)?;
    walk.found.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(walk.found)
}

/// A folder that is being read.
struct Folder {
    /// Empty, or ending in `/`.
    path: BString,
    /// All that is in an ignored folder is ignored, whatever a later pattern says.
    kind: UntrackedKind,
    is_untracked: bool,
    /// The topmost folder that is ignored, from the root down to this one.
    ignored_folder: Option<BString>,
}

struct Walk<'a> {
    repository: &'a Repository,
    index: &'a gix_index::State,
    pathspec: Pathspec,
    /// The patterns of the folders from the root down to the current one.
    ignores: Arc<Ignores>,
    excludes: Search,
    case: Case,
    found: Vec<Untracked>,
}

impl Walk<'_> {
    fn visit_folder(&mut self, folder: &Folder, on_disk: &Path) -> Result<()> {
        self.repository.check_time()?;
        ensure!(
            folder.path.find_iter("/").count() < MAX_DEPTH,
            "its folders are nested too deeply"
        );
        let entries = fs::read_dir(on_disk)
            .with_context(|| format!("cannot read `{}`", on_disk.display()))?;
        let outer_ignores = self.ignores.clone();
        self.ignores = outer_ignores.enter(on_disk)?;
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            if name == ".git" {
                continue;
            }
            let mut path = folder.path.clone();
            path.push_str(name.as_encoded_bytes());
            if entry.file_type()?.is_dir() {
                self.visit_subfolder(folder, path, &entry.path())?;
            } else if !self.is_tracked(path.as_bstr()) && self.pathspec.includes(path.as_bstr()) {
                let kind = self.kind_of(folder, path.as_bstr(), false);
                self.report(Untracked {
                    path,
                    kind,
                    in_untracked_folder: folder.is_untracked,
                    ignored_folder: folder.ignored_folder.clone(),
                })?;
            }
        }
        self.ignores = outer_ignores;
        Ok(())
    }

    fn visit_subfolder(&mut self, parent: &Folder, name: BString, on_disk: &Path) -> Result<()> {
        let is_submodule = self
            .index
            .entry_by_path(name.as_bstr())
            .is_some_and(|entry| entry.mode.is_submodule());
        let has_repository = || on_disk.join(".git").exists();
        if !self.pathspec.may_reach_into(name.as_bstr()) || (is_submodule && has_repository()) {
            return Ok(());
        }
        let path = BString::from([name.as_bytes(), b"/"].concat());
        let is_untracked = self.index.prefixed_entries(path.as_bstr()).is_none();
        let mut kind = self.kind_of(parent, name.as_bstr(), true);
        if is_untracked && has_repository() {
            kind = UntrackedKind::Repository;
        }
        if is_untracked && kind != UntrackedKind::New && self.pathspec.includes(name.as_bstr()) {
            return self.report(Untracked {
                path,
                kind,
                in_untracked_folder: true,
                ignored_folder: parent.ignored_folder.clone(),
            });
        }
        let as_topmost = || (kind == UntrackedKind::Ignored).then(|| path.clone());
        self.visit_folder(
            &Folder {
                ignored_folder: parent.ignored_folder.clone().or_else(as_topmost),
                path,
                kind,
                is_untracked,
            },
            on_disk,
        )
    }

    fn is_tracked(&self, path: &BStr) -> bool {
        self.index.entry_range(path).is_some()
    }

    fn kind_of(&self, parent: &Folder, path: &BStr, is_folder: bool) -> UntrackedKind {
        if parent.kind != UntrackedKind::New {
            return parent.kind;
        }
        let excluded =
            self.excludes
                .pattern_matching_relative_path(path, Some(is_folder), self.case);
        match excluded {
            Some(found) if found.pattern.is_negative() => UntrackedKind::New,
            Some(_) => UntrackedKind::Excluded,
            None if self.ignores.ignores(path, is_folder) => UntrackedKind::Ignored,
            None => UntrackedKind::New,
        }
    }

    fn report(&mut self, untracked: Untracked) -> Result<()> {
        ensure!(
            self.found.len() < MAX_ENTRIES,
            "it has more than {MAX_ENTRIES} untracked files"
        );
        self.found.push(untracked);
        Ok(())
    }
}
