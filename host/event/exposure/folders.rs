//! Secrets in a folder that a call would serve or upload.

use std::path::{Path, PathBuf};

use wasm_hook_actions::{Action, Command, Kind, path};

use super::{Search, contents};
use crate::{
    secrets::{self, Masker},
    system::disk,
};

/// The catalogue's names for options that choose files in a way that the line does not show.
const OTHER_FILTERS: &[&str] = &[
    "--exclude-from",
    "--files-from",
    "--filter",
    "--exclude-regex",
];

impl Search<'_> {
    pub(super) fn served(&self, action: &Action) -> Option<Action> {
        exposure(Kind::SecretServe, action.target.as_ref(), |_| true)
    }

    pub(super) fn uploaded(&self, action: &Action) -> Option<Action> {
        let command = self.analysis.commands.get(action.command?)?;
        let folder = Path::new(action.path()?);
        if command.arguments.has_any(OTHER_FILTERS) || !folder.is_dir() {
            return None;
        }
        exposure(Kind::SecretUpload, folder, |inner| {
            !is_excluded(command, inner)
        })
    }

    /// Whether it packs a folder for a command that talks to another machine, as in `tar c . | ssh box tar x`.
    pub(super) fn is_piped_away(&self, read: &Action) -> bool {
        if !read.is_tree || read.how.is_some() || read.detail("pattern").is_some() {
            return false;
        }
        let source = |index: &usize| self.analysis.commands.get(*index)?.piped_from;
        self.analysis.actions.iter().any(|other| {
            matches!(other.kind, Kind::Send | Kind::Connect)
                && std::iter::successors(other.command, source)
                    .skip(1)
                    .any(|index| Some(index) == read.command)
        })
    }
}

/// An action for the first secret in a folder. `is_taken` gets its file's path from that folder.
fn exposure(kind: Kind, folder: &Path, is_taken: impl Fn(&Path) -> bool) -> Option<Action> {
    let folder = disk::resolve(folder);
    let masker = secrets::read_known(&folder, &folder, &[]);
    let in_env_files = masker
        .known
        .iter()
        .filter_map(|secret| Some((secret.name.clone(), secret.file.as_deref()?.to_owned())));
    let (name, file) = in_env_files.chain(key_files(&folder)).find(|(_, file)| {
        disk::resolve(file)
            .strip_prefix(&folder)
            .is_ok_and(&is_taken)
    })?;
    Some(Action::new(kind, name).with("in", file.to_string_lossy()))
}

/// The private keys at the top of a folder, with their names.
fn key_files(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let is_named_as_key = |path: &PathBuf| {
        path.extension()
            .is_some_and(|ending| ending == "key" || ending == "pem")
    };
    disk::children(folder)
        .into_iter()
        .filter(is_named_as_key)
        .filter_map(|path| {
            let found = Masker::find_issued(&String::from_utf8_lossy(&contents(&path))).pop()?;
            Some((found.name.into_owned(), path))
        })
}

/// Programs differ in where they anchor a pattern, so it counts if its last part fits any part of the path.
fn is_excluded(command: &Command, inner: &Path) -> bool {
    command.arguments.values("--exclude").any(|pattern| {
        let pattern = pattern
            .text
            .trim_end_matches("/**")
            .trim_end_matches("/*")
            .trim_end_matches('/');
        inner
            .iter()
            .any(|part| fast_glob::glob_match(path::name(pattern), part.as_encoded_bytes()))
    })
}
