//! Where a line starts out, and what may be asked of the machine.

use std::{sync::Arc, time::Duration};

use crate::{Analysis, catalog::Catalog};

/// The language of a shell line. zsh's common forms are read as bash.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Bash,
    Fish,
    PowerShell,
    Cmd,
}

/// All that the reading of a line depends on, but the line.
#[derive(Clone)]
pub struct Context {
    /// The working directory, if it is known.
    pub dir: Option<String>,
    pub home: Option<String>,
    /// The folder for temporary files.
    pub temp: String,
    pub catalog: Arc<Catalog>,
    pub machine: Arc<dyn Machine>,
}

impl Context {
    /// A context with the built-in catalogue and no disk.
    pub fn detached(dir: &str, home: &str) -> Self {
        Self {
            dir: Some(dir.to_owned()),
            home: Some(home.to_owned()),
            temp: "/tmp".to_owned(),
            catalog: Arc::default(),
            machine: Arc::new(Detached),
        }
    }
}

/// Answers questions about the disk. Paths are absolute, and no answer may come from running a program.
pub trait Machine: Send + Sync {
    /// The text of a regular file of at most `limit` bytes.
    fn read(&self, _path: &str, _limit: usize) -> Option<String> {
        None
    }

    /// The names in a folder.
    fn list(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    fn is_folder(&self, _path: &str) -> bool {
        false
    }

    /// Whether the tool's environment could have a variable.
    fn may_have_variable(&self, _name: &str) -> bool {
        true
    }

    /// The root of the git work tree around a directory.
    fn work_tree(&self, _dir: &str) -> Option<String> {
        None
    }

    /// Each value that git's configuration has for a key there, the weakest first.
    fn git_config(&self, _dir: &str, _key: &str) -> Vec<String> {
        Vec::new()
    }

    /// The branch that is checked out there.
    fn git_branch(&self, _dir: &str) -> Option<String> {
        None
    }

    /// Whether `git checkout` would take the name for a branch or a commit; `None` if there is no telling.
    fn is_git_revision(&self, _dir: &str, _name: &str) -> Option<bool> {
        None
    }

    /// Runs `work` with that much stack, and gives up after that long.
    fn run_bounded(
        &self,
        _stack_bytes: usize,
        _time: Duration,
        work: Box<dyn FnOnce() -> Analysis + Send>,
    ) -> Option<Analysis> {
        Some(work())
    }
}

/// A machine of which nothing is known.
struct Detached;

impl Machine for Detached {}
