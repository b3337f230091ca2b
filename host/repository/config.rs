//! Git's configuration: the system's, the user's and the repository's, with their includes.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use gix_config::{
    File, Source,
    file::{Metadata, includes, init},
    path::interpolate,
};

use super::location::Location;
use crate::{home, system::disk};

/// Every file's settings, the later overriding the earlier.
pub struct Config(File);

/// The hash function that names the repository's objects.
pub fn object_format(location: &Location) -> Result<gix_hash::Kind> {
    let own = [(location.common_dir.join("config"), Source::Local)];
    match Config::read(&own, init::Options::default())?
        .text("extensions.objectFormat")
        .as_deref()
    {
        None | Some("sha1") => Ok(gix_hash::Kind::Sha1),
        Some("sha256") => Ok(gix_hash::Kind::Sha256),
        Some(other) => bail!("its object format `{other}` is unknown"),
    }
}

/// A file in the user's `~/.config/git`.
pub fn user_file(name: &str) -> Option<PathBuf> {
    let folder = variable("XDG_CONFIG_HOME").or_else(|| Some(home::user_dir()?.join(".config")))?;
    Some(folder.join("git").join(name))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The library would run `git` to find this file, so it is looked for in its usual place.
fn system_file() -> Option<PathBuf> {
    if variable("GIT_CONFIG_NOSYSTEM").is_some() {
        return None;
    }
    if let Some(path) = variable("GIT_CONFIG_SYSTEM") {
        return Some(path);
    }
    if cfg!(windows) {
        Some(variable("ProgramFiles")?.join("Git/etc/gitconfig"))
    } else {
        Some("/etc/gitconfig".into())
    }
}

fn user_files() -> Vec<PathBuf> {
    if let Some(path) = variable("GIT_CONFIG_GLOBAL") {
        return vec![path];
    }
    let classic = home::user_dir().map(|home| home.join(".gitconfig"));
    [user_file("config"), classic]
        .into_iter()
        .flatten()
        .collect()
}

impl Config {
    /// `branch` is the full name of the current branch, on which an include may depend.
    pub fn load(location: &Location, branch: Option<&str>) -> Result<Self> {
        let mut files = Vec::new();
        if let Some(path) = system_file() {
            files.push((path, Source::System));
        }
        for path in user_files() {
            files.push((path, Source::User));
        }
        files.push((location.common_dir.join("config"), Source::Local));
        files.push((location.git_dir.join("config.worktree"), Source::Worktree));

        let home = home::user_dir();
        let branch = branch.and_then(|name| gix_ref::FullName::try_from(name).ok());
        let conditions = includes::conditional::Context {
            git_dir: Some(&location.git_dir),
            current_dir: Some(&location.work_tree),
            branch_name: branch.as_ref().map(|name| name.as_ref()),
            // Most installed gits ignore this condition.
            hostname: None,
        };
        let includes = includes::Options {
            allow_missing_git_dir_parents: true,
            ..includes::Options::follow(paths_from(home.as_deref()), conditions)
        };
        let config = Self::read(
            &files,
            init::Options {
                includes,
                lossy: true,
                ignore_io_errors: false,
            },
        )?;

        // A submodule names its own folder here. Any other value sends git to files that we do not look at.
        if let Some(work_tree) = config.text("core.worktree") {
            let named = disk::resolve(&location.git_dir.join(work_tree));
            ensure!(
                named == location.work_tree,
                "`core.worktree` names another folder"
            );
        }
        Ok(config)
    }

    fn read(files: &[(PathBuf, Source)], options: init::Options) -> Result<Self> {
        let present = files.iter().filter(|(path, _)| path.is_file());
        let sources = present.map(|(path, source)| Metadata::from(*source).at(path));
        let file =
            File::from_paths_metadata(sources, options).context("cannot read its configuration")?;
        Ok(Self(file.unwrap_or_default()))
    }

    /// The last value of a key such as `branch.main.remote`.
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.string(key).map(|value| value.to_string())
    }

    /// Each value of a key, the weakest first.
    pub fn texts(&self, key: &str) -> Vec<String> {
        self.0
            .strings(key)
            .unwrap_or_default()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// `None` if the key is unset, or is no boolean.
    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.0.boolean(key).ok()?
    }

    /// A value that names a file, with `~` expanded.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        self.0
            .path(key)?
            .interpolate(paths_from(home::user_dir().as_deref()))
            .ok()
    }

    /// How patterns treat letter case.
    pub fn case(&self) -> gix_ignore::glob::pattern::Case {
        use gix_ignore::glob::pattern::Case;
        if self.boolean("core.ignoreCase") == Some(true) {
            Case::Fold
        } else {
            Case::Sensitive
        }
    }
}

fn paths_from(home: Option<&Path>) -> interpolate::Context<'_> {
    interpolate::Context {
        home_dir: home,
        ..Default::default()
    }
}
