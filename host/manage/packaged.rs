//! Which package manager put this program here, and the lasting copy that agents start in its place.
//!
//! npm and Python keep a program in a cache, or in a folder that goes with one version of Node or one environment. A
//! missing hook blocks every tool, so `install` registers a copy in wasm-hook's own folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::update::{CURRENT_VERSION, numbers};
use crate::{
    agents::registration::PROGRAM,
    home::Home,
    system::{
        disk::{self, Sync},
        os,
    },
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manager {
    Npm,
    Python,
    Homebrew,
    Cargo,
}

/// Where the lasting copy came from.
#[derive(Serialize, Deserialize)]
struct Origin {
    manager: Manager,
    release: String,
}

impl Manager {
    /// The one that installed the program at this real path.
    pub fn of(program: &Path) -> Option<Self> {
        let is_under = |name: &str| program.iter().any(|part| part == name);
        let prefix = program.ancestors().nth(2)?;
        let crates = fs::read_to_string(prefix.join(".crates.toml")).unwrap_or_default();
        if is_under("node_modules") {
            Some(Self::Npm)
        } else if is_under("Cellar") {
            Some(Self::Homebrew)
        } else if prefix.join("pyvenv.cfg").exists() || prefix.join("conda-meta").exists() {
            Some(Self::Python)
        } else if crates.contains(&format!("\"{PROGRAM} ")) {
            Some(Self::Cargo)
        } else {
            origin(program).map(|origin| origin.manager)
        }
    }

    pub fn upgrade_command(self) -> &'static str {
        match self {
            Self::Npm => "npx wasm-hook@latest install",
            Self::Python => "uvx wasm-hook@latest install",
            Self::Homebrew => "brew upgrade wasm-hook",
            Self::Cargo => "cargo install --locked wasm-hook",
        }
    }
}

pub fn real_program() -> Result<PathBuf> {
    Ok(disk::canonical(&env::current_exe()?)?)
}

fn origin_file(program: &Path) -> PathBuf {
    program.with_file_name("wasm-hook-origin.json")
}

fn origin(program: &Path) -> Option<Origin> {
    disk::load_json(&origin_file(program)).ok()?
}

fn copy_path(home: &Home) -> PathBuf {
    home.path()
        .join("bin")
        .join(format!("{PROGRAM}{}", env::consts::EXE_SUFFIX))
}

/// A path for this program that outlives its package's folder, if it has such a folder.
pub fn lasting_path(home: &Home, program: &Path) -> Option<PathBuf> {
    match Manager::of(program)? {
        Manager::Npm | Manager::Python => Some(copy_path(home)),
        Manager::Homebrew => {
            let cellar = program
                .ancestors()
                .find(|folder| folder.ends_with("Cellar"))?;
            Some(
                cellar
                    .with_file_name("opt")
                    .join(PROGRAM)
                    .join("bin")
                    .join(PROGRAM),
            )
        }
        Manager::Cargo => None,
    }
}

/// Makes this program the lasting copy, if it needs one, and returns that copy.
pub fn make_copy(home: &Home) -> Result<Option<PathBuf>> {
    let (program, copy) = (real_program()?, copy_path(home));
    let needs_one =
        lasting_path(home, &program).as_ref() == Some(&copy) && disk::resolve(&copy) != program;
    let Some(manager) = Manager::of(&program).filter(|_| needs_one) else {
        return Ok(None);
    };
    let folder = copy.with_file_name("");
    os::create_private_dir(&folder)?;
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    fs::copy(&program, &draft)?;
    draft.as_file().sync_all()?;
    os::make_executable(draft.path())?;
    if cfg!(windows) {
        // A program that is running can be renamed, but not replaced.
        let _ = fs::rename(&copy, copy.with_extension("old"));
    }
    draft
        .persist(&copy)
        .with_context(|| format!("cannot write `{}`", copy.display()))?;
    let release = CURRENT_VERSION.to_owned();
    disk::save_json(
        &origin_file(&copy),
        &Origin { manager, release },
        Sync::Skip,
    )?;
    Ok(Some(copy))
}

/// Brings an older lasting copy up to this version, and returns whether it did.
pub fn refresh_copy(home: &Home) -> Result<bool> {
    let is_older = origin(&copy_path(home))
        .is_some_and(|origin| numbers(&origin.release) < numbers(CURRENT_VERSION));
    Ok(is_older && make_copy(home)?.is_some())
}
