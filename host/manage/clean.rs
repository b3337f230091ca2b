//! Finds and removes the files in wasm-hook's own folder that are no longer needed.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};

use crate::{audit, home::Home, runtime::cache, system::disk};

/// Compiled rules that have not been loaded for this long are probably no longer anyone's.
const UNUSED_AFTER: Duration = Duration::from_secs(30 * 86_400);

/// A file that can go.
pub struct Leftover {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Leftover {
    fn at(path: PathBuf) -> Self {
        let bytes = fs::metadata(&path).map_or(0, |metadata| metadata.len());
        Self { path, bytes }
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove `{}`", self.path.display()))
    }
}

/// All but the newest `kept_logs` log files, stale compiled rules, and approval codes.
pub fn leftovers(home: &Home, kept_logs: usize) -> Vec<Leftover> {
    let mut paths = audit::surplus(home, kept_logs);
    for path in disk::children(&cache::folder(home)) {
        if cache::is_stale(&path) || is_unused(&path) {
            paths.push(path);
        }
    }
    paths.extend(disk::children(&home.approvals()));
    paths.into_iter().map(Leftover::at).collect()
}

fn is_unused(path: &Path) -> bool {
    let Ok(accessed) = fs::metadata(path).and_then(|metadata| metadata.accessed()) else {
        return false;
    };
    accessed.elapsed().is_ok_and(|age| age > UNUSED_AFTER)
}
