//! Where the user's own files live, and the environment variables that the user can set.
//!
//! [`Home`] names the files and folders in there, and creates none: each belongs to the module that writes it. For
//! example, with `WASM_HOOK_HOME=/srv/hook`, [`Home::find`] gives `/srv/hook` and [`Home::config`] gives
//! `/srv/hook/config.toml`.

pub mod fingerprint;
pub mod variables;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The name of wasm-hook's folder, in a home directory and in a project.
pub const FOLDER: &str = ".wasm-hook";

/// wasm-hook's folder, which is `~/.wasm-hook` unless `WASM_HOOK_HOME` moves it.
#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    pub fn find() -> Result<Self> {
        let path = match variables::HOME.get() {
            Some(path) => PathBuf::from(path),
            None => user_dir()
                .context("there is no home directory\nhint: set `HOME` or `WASM_HOOK_HOME`")?
                .join(FOLDER),
        };
        // A relative one would follow the agent into whatever project it opens, and trust that.
        ensure!(
            path.is_absolute(),
            "wasm-hook's folder `{}` is not an absolute path\nhint: correct `WASM_HOOK_HOME` or `HOME`",
            path.display()
        );
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// The hashes of the files that the user has trusted.
    pub fn pins(&self) -> PathBuf {
        self.0.join("trust.json")
    }

    /// Copies of the project files that the user has trusted.
    pub fn reviewed(&self) -> PathBuf {
        self.0.join("reviewed")
    }

    pub fn fingerprint_key(&self) -> PathBuf {
        self.0.join("fingerprint.key")
    }

    pub fn rules(&self) -> PathBuf {
        self.0.join("rules")
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// What rules keep between calls.
    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// Calls that wait for `wasm-hook approve`.
    pub fn approvals(&self) -> PathBuf {
        self.0.join("approvals")
    }

    /// Messages that wait for a later event, and marks for those already shown.
    pub fn conversations(&self) -> PathBuf {
        self.0.join("conversations")
    }

    /// What calls could have destroyed.
    pub fn undo(&self) -> PathBuf {
        self.0.join("undo")
    }

    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    /// The one part of this folder that a rule's `write` grant can reach.
    pub fn reports(&self) -> PathBuf {
        self.0.join("reports")
    }
}

/// The user's home directory, which `WASM_HOOK_HOME` does not move.
pub fn user_dir() -> Option<PathBuf> {
    std::env::home_dir()
}

/// Expands a leading `~`, for paths that no shell has seen.
pub fn expand(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), user_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
