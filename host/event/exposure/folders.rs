//! Secrets in a folder that a call would serve or upload.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use wasm_hook_actions::{Action, Analysis, Kind, Word, path};

use super::{Search, contents, filters::Filters};
use crate::{
    secrets::{self, Masker},
    system::disk,
};

impl Search<'_> {
    pub(super) fn served(&self, action: &Action) -> Option<Action> {
        exposure(Kind::SecretServe, action.target.as_ref(), |_| true)
    }

    pub(super) fn uploaded(&self, action: &Action) -> Option<Action> {
        let folder = Path::new(action.path()?);
        if !action.is_tree || !folder.is_dir() {
            return self.in_archive_file(Kind::SecretUpload, folder);
        }
        let command = self.analysis.commands.get(action.command?)?;
        let filters = Filters::of(command, folder);
        exposure(Kind::SecretUpload, folder, |inner| {
            !filters.leave_out(inner)
        })
    }

    /// Whether it packs a folder that the same line then sends, through a pipe or as a file.
    pub(super) fn is_packed_to_send(&self, read: &Action) -> bool {
        let is_packing = read.is_tree && read.how.is_none() && read.detail("pattern").is_none();
        let feeders = || self.feeders.get_or_init(|| feeders(self.analysis));
        is_packing && read.command.is_some_and(|index| feeders().contains(&index))
    }
}

/// The commands whose output is piped to another machine, or that name a file which a later one sends.
fn feeders(analysis: &Analysis) -> HashSet<usize> {
    let mut feeders = HashSet::new();
    let mut last_senders = HashMap::new();
    let is_sending = |action: &&Action| matches!(action.kind, Kind::Send | Kind::Connect);
    let source = |index: usize| analysis.commands.get(index)?.piped_from;
    for action in analysis.actions.iter().filter(is_sending) {
        let Some(sender) = action.command else {
            continue;
        };
        let mut stage = sender;
        while let Some(earlier) = source(stage)
            && feeders.insert(earlier)
        {
            stage = earlier;
        }
        // A folder that is sent is searched for itself.
        if let Some(file) = action.path().filter(|file| !Path::new(file).is_dir()) {
            last_senders.insert(path::name(file), sender);
        }
    }
    for (index, command) in analysis.commands.iter().enumerate() {
        let targets = command.redirects.iter().map(|redirect| &redirect.target);
        let is_sent_later = |word: &Word| {
            let name = path::name(word.text.rsplit('=').next().unwrap_or_default());
            last_senders.get(name).is_some_and(|sender| *sender > index)
        };
        if command.words.iter().chain(targets).any(is_sent_later) {
            feeders.insert(index);
        }
    }
    feeders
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
