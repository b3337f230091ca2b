//! Where undo looks, and what it takes for output.

use std::{
    env,
    path::{Path, PathBuf},
    time::Instant,
};

use wasm_hook_paths::{
    output::{self, HOME_CACHES},
    system,
};

use super::folders;
use crate::{home, repository::Repository, system::disk};

/// SQLite keeps part of a database in files with these endings. Restoring only some of them would corrupt it.
const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// The folders that matter to one call, with their links resolved.
pub struct Places {
    pub project: PathBuf,
    pub store: PathBuf,
    home: Option<PathBuf>,
}

impl Places {
    pub fn new(project: &Path, store: &Path) -> Self {
        Self {
            project: disk::resolve(project),
            store: disk::resolve(store),
            home: home::user_dir().map(|home| disk::resolve(&home)),
        }
    }

    /// Whether nothing at this path is ever saved.
    pub fn is_off_limits(&self, path: &Path) -> bool {
        let is_virtual = system::VIRTUAL
            .iter()
            .any(|folder| path.starts_with(folder));
        (is_virtual && !path.starts_with("/dev/shm")) || path.starts_with(&self.store)
    }

    /// Whether a folder is narrow enough to save all of it, unlike a home directory or `/usr`.
    pub fn is_sweepable(&self, folder: &Path) -> bool {
        let portable = portable(folder);
        let is_systems = system::TOP_FOLDERS.contains(&portable.trim_start_matches('/'));
        let holds_home = self
            .home
            .as_ref()
            .is_some_and(|home| home.starts_with(folder));
        let is_shared = system::SCRATCH.contains(&portable.as_str()) || folder == temporary();
        folder.parent().is_some()
            && !(is_systems || holds_home || is_shared || self.is_off_limits(folder))
    }

    /// Whether a path belongs to installed software, or to its downloads.
    pub fn is_installed(&self, path: &Path) -> bool {
        if self.in_project(path).is_some() {
            return false;
        }
        match self.in_home(path) {
            Some(inner) => is_within(&format!("~/{}", portable(inner)), HOME_CACHES),
            None => is_within(&portable(path), system::DATA),
        }
    }

    /// Whether a path can be built or fetched again, or lies where nobody means to keep things.
    pub fn is_disposable(&self, path: &Path) -> bool {
        let is_scratch =
            || is_within(&portable(path), system::SCRATCH) || path.starts_with(temporary());
        let is_elsewhere = self.in_project(path).is_none() && self.in_home(path).is_none();
        self.is_output(path) || (is_elsewhere && is_scratch())
    }

    pub fn is_output(&self, path: &Path) -> bool {
        if let Some(inner) = self.in_project(path) {
            let inner = portable(inner);
            return output::is_rebuilt(&inner) || output::is_named_output(&inner);
        }
        match self.in_home(path) {
            Some(inner) => output::is_rebuilt(&portable(inner)) || self.is_installed(path),
            None => output::is_rebuilt(&portable(path)),
        }
    }

    /// Whether a folder of the project is output only by a name such as `out`, and either git does not ignore it or it holds data.
    pub fn may_be_work(&self, folder: &Path, deadline: Instant) -> bool {
        let has_common_name =
            |inner: String| output::is_named_output(&inner) && !output::is_rebuilt(&inner);
        let is_ignored = || match Repository::open(&self.project, deadline) {
            Ok(Some(repository)) => repository
                .would_track(&folder.join("file"))
                .is_ok_and(|would| !would),
            _ => false,
        };
        self.in_project(folder)
            .map(portable)
            .is_some_and(has_common_name)
            && (!is_ignored() || folders::is_kept_by_someone(folder))
    }

    fn in_project<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let inner = path.strip_prefix(&self.project).ok();
        inner.filter(|_| self.is_sweepable(&self.project))
    }

    fn in_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(self.home.as_ref()?).ok()
    }
}

fn temporary() -> PathBuf {
    let folder = env::temp_dir();
    // On macOS, it is reached through a link.
    if cfg!(target_os = "macos") {
        disk::resolve(&folder)
    } else {
        folder
    }
}

/// A path as the tables spell it: in lower case, with `/`, and without a drive.
fn portable(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', "/").to_lowercase();
    let start = if wasm_hook_actions::path::has_drive(&text) {
        2
    } else {
        0
    };
    text[start..].to_owned()
}

fn is_within(path: &str, folders: &[&str]) -> bool {
    let holds_it = |folder: &&str| wasm_hook_actions::path::within(path, folder).is_some();
    folders.iter().any(holds_it)
}

/// The database of which this may be a companion, or else the path itself.
pub fn database_of(path: &Path) -> &Path {
    let text = path.to_str().unwrap_or_default();
    let database = COMPANIONS
        .iter()
        .find_map(|ending| text.strip_suffix(ending));
    let database = database.map(Path::new);
    database
        .filter(|database| database.extension().is_some())
        .unwrap_or(path)
}

/// The other files that would belong to the same database, if this one did.
pub fn companions(path: &Path) -> Vec<PathBuf> {
    let database = database_of(path);
    if database.extension().is_none() {
        return Vec::new();
    }
    let with_ending = |ending: &&str| {
        let mut name = database.as_os_str().to_owned();
        name.push(ending);
        PathBuf::from(name)
    };
    let all = [""].iter().chain(&COMPANIONS).map(with_ending);
    all.filter(|other| other != path).collect()
}
