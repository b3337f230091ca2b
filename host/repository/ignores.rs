//! The ignore patterns that hold in one folder of a work tree.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use gix_ignore::{Search, glob::pattern::Case};
use gix_object::bstr::BStr;

use super::{Repository, config, read_if_present, read_pattern_file};

/// One folder's own patterns, and those from further out.
pub struct Ignores {
    own: Search,
    outer: Option<Arc<Self>>,
    work_tree: PathBuf,
    case: Case,
}

impl Ignores {
    /// The user's patterns and the repository's, without any `.gitignore`.
    pub fn of(repository: &Repository) -> Result<Arc<Self>> {
        let users = repository
            .config
            .path("core.excludesFile")
            .or_else(|| config::user_file("ignore"));
        let repositorys = repository.location.common_dir.join("info/exclude");
        let mut own = Search::default();
        for file in users.into_iter().chain([repositorys]) {
            own.add_patterns_buffer(&read_if_present(&file)?, file, None, Default::default())?;
        }
        Ok(Arc::new(Self {
            own,
            outer: None,
            work_tree: repository.location.work_tree.clone(),
            case: repository.config.case(),
        }))
    }

    /// These patterns, and those of the folder's `.gitignore`.
    pub fn enter(self: &Arc<Self>, folder: &Path) -> Result<Arc<Self>> {
        let file = folder.join(".gitignore");
        let text = read_pattern_file(&file)?;
        if text.is_empty() {
            return Ok(self.clone());
        }
        let mut own = Search::default();
        own.add_patterns_buffer(&text, file, Some(&self.work_tree), Default::default())?;
        Ok(Arc::new(Self {
            own,
            outer: Some(self.clone()),
            work_tree: self.work_tree.clone(),
            case: self.case,
        }))
    }

    /// Whether the nearest pattern that matches a path ignores it. `path` is given from the work tree's root.
    pub fn ignores(&self, path: &BStr, is_folder: bool) -> bool {
        let found = self
            .own
            .pattern_matching_relative_path(path, Some(is_folder), self.case);
        match (found, &self.outer) {
            (Some(found), _) => !found.pattern.is_negative(),
            (None, Some(outer)) => outer.ignores(path, is_folder),
            (None, None) => false,
        }
    }
}
