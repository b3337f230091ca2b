//! Answers what the reading of a line asks about this machine.

use std::{
    collections::BTreeMap,
    env,
    path::Path,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use wasm_hook_actions::{Analysis, Machine, path};

use crate::{
    repository::{self, Repository},
    system::{deadline, disk},
    text::{self, units::Size},
};

/// How many different questions of one kind a line may put to repositories.
const MAX_QUESTIONS: usize = 500;
const MAX_REPOSITORY_TIME: Duration = Duration::from_secs(1);

type Work = Box<dyn FnOnce() -> Analysis + Send>;

/// Gives a reading its thread, and tells it nothing.
pub struct NoDisk;

impl Machine for NoDisk {
    fn run_bounded(&self, stack_bytes: usize, time: Duration, work: Work) -> Option<Analysis> {
        deadline::run_until(Instant::now() + time, stack_bytes, work)
    }
}

/// The disk, with each answer of git's kept for the rest of the line.
#[derive(Default)]
pub struct ThisMachine {
    settings: Answers<Vec<String>>,
    branches: Answers<Option<String>>,
    revisions: Answers<bool>,
}

/// By directory and question. `None` where there is no repository.
#[derive(Default)]
struct Answers<T>(Mutex<BTreeMap<(String, String), Option<T>>>);

impl<T: Clone> Answers<T> {
    fn get(
        &self,
        dir: &str,
        question: &str,
        ask: impl FnOnce(Result<Repository>) -> T,
    ) -> Option<T> {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (dir.to_owned(), question.to_owned());
        if !answers.contains_key(&key) && answers.len() < MAX_QUESTIONS {
            let repository = Repository::open(dir.as_ref(), Instant::now() + MAX_REPOSITORY_TIME);
            answers.insert(key.clone(), repository.transpose().map(ask));
        }
        answers.get(&key)?.clone()
    }
}

impl Machine for ThisMachine {
    fn read(&self, file: &str, limit: usize) -> Option<String> {
        let metadata = Path::new(file).metadata().ok()?;
        let real = disk::resolve(file.as_ref());
        if !metadata.is_file()
            || metadata.len() > limit as u64
            || wasm_hook_paths::system::VIRTUAL
                .iter()
                .any(|folder| real.starts_with(folder))
        {
            return None;
        }
        let bytes = disk::read(&real, Size(limit as u64)).ok()??;
        Some(text::decode_lossy(&bytes).into_owned())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let children = disk::children(folder.as_ref());
        children
            .iter()
            .filter_map(|child| Some(child.file_name()?.to_str()?.to_owned()))
            .collect()
    }

    fn is_folder(&self, path: &str) -> bool {
        Path::new(path).is_dir()
    }

    fn may_have_variable(&self, name: &str) -> bool {
        env::var_os(name).is_some()
    }

    fn work_tree(&self, dir: &str) -> Option<String> {
        Some(path::normalize(repository::root(dir.as_ref())?.to_str()?))
    }

    fn git_config(&self, dir: &str, key: &str) -> Vec<String> {
        let values = |repository: Result<Repository>| {
            repository
                .map(|repository| repository.settings(key))
                .unwrap_or_default()
        };
        self.settings.get(dir, key, values).unwrap_or_default()
    }

    fn git_branch(&self, dir: &str) -> Option<String> {
        let head = self.branches.get(dir, "HEAD", |repository| {
            repository.ok()?.symbolic_target("HEAD").ok()?
        })??;
        Some(head.trim_start_matches("refs/heads/").to_owned())
    }

    fn is_git_revision(&self, dir: &str, name: &str) -> Option<bool> {
        // A name that cannot be looked up may as well be a folder with changes in it.
        self.revisions.get(dir, name, |repository| {
            is_revision(repository, name).unwrap_or(name.contains("@{"))
        })
    }

    fn run_bounded(&self, stack_bytes: usize, time: Duration, work: Work) -> Option<Analysis> {
        NoDisk.run_bounded(stack_bytes, time, work)
    }
}

/// Whether the name is a commit's, or that of a branch which only a remote has.
fn is_revision(repository: Result<Repository>, name: &str) -> Result<bool> {
    let repository = repository?;
    let is_named = |full: &String| full.splitn(4, '/').nth(3) == Some(name);
    Ok(repository.commit(name)?.is_some()
        || repository.ref_names("refs/remotes/")?.iter().any(is_named))
}
