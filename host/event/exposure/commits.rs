//! Secrets that a commit would add to the history, or a push would publish.

use std::{collections::HashSet, path::Path};

use anyhow::Result;
use gix_hash::ObjectId;
use gix_object::bstr::{BString, ByteSlice};
use wasm_hook_actions::{Action, Kind};

use super::{MAX_ACTIONS, MAX_FILE, MAX_NAMES, Search, contents};
use crate::{
    repository::{self, Objects, Repository, Tracked, UntrackedKind},
    secrets,
};

impl Search<'_> {
    /// `stagings` are the line's earlier actions that add to the index.
    pub(super) fn committed(&self, commit: &Action, stagings: &[&Action]) -> Vec<Action> {
        // Where the repository cannot be read, git will have its own say.
        let mut found = self.try_committed(commit, stagings).unwrap_or_default();
        found.extend(self.in_message(commit));
        found
    }

    fn in_message(&self, commit: &Action) -> Option<Action> {
        let command = self.analysis.commands.get(commit.command?)?;
        let words = command.words.iter().map(|word| word.text.as_str());
        let text = words
            .chain(command.stdin.as_deref())
            .collect::<Vec<_>>()
            .join("\n");
        let names = secrets::names_of(&self.secrets_in(&text), MAX_NAMES);
        (!names.is_empty()).then(|| {
            Action::new(
                Kind::SecretCommit,
                format!("{}, in the message", names.join(", ")),
            )
        })
    }

    fn try_committed(&self, commit: &Action, stagings: &[&Action]) -> Result<Vec<Action>> {
        let Some(repository) = self.repository_of(commit)? else {
            return Ok(Vec::new());
        };
        let mut on_disk = Vec::new();
        for action in stagings.iter().copied().chain([commit]) {
            on_disk.extend(self.taken_from_disk(action, repository.work_tree())?);
        }
        on_disk.sort();
        on_disk.dedup();
        let tracked = Tracked::of(&repository)?;
        let objects = repository.database()?;
        let mut staged = tracked.staged();
        staged.retain(|name, _| on_disk.binary_search(name).is_err());

        let from_disk = on_disk.iter().map(|name| (name, None));
        let from_index = staged
            .iter()
            .filter_map(|(name, entry)| Some((name, Some((*entry)?.1))));
        let mut found = Vec::new();
        for (name, blob) in from_disk.chain(from_index).take_while(|_| !self.is_late()) {
            let Some(path) = repository::path_in(repository.work_tree(), name.as_bstr()) else {
                continue;
            };
            let bytes = match blob {
                Some(blob) => small_blob(&objects, Some(blob)),
                None if path.is_symlink() => continue,
                None => contents(&path),
            };
            let earlier = || {
                small_blob(
                    &objects,
                    tracked
                        .commit
                        .and_then(|commit| objects.blob_at(commit, name.as_bstr())),
                )
            };
            found.extend(self.in_file(Kind::SecretCommit, &path, &bytes, earlier));
        }
        Ok(found)
    }

    /// The files whose present content an action would put in the index.
    fn taken_from_disk(&self, action: &Action, work_tree: &Path) -> Result<Vec<BString>> {
        let Some(takes) = action.detail("takes") else {
            return Ok(Vec::new());
        };
        let Some(repository) = self
            .repository_of(action)?
            .filter(|repository| repository.work_tree() == work_tree)
        else {
            return Ok(Vec::new());
        };
        let pathspecs = action
            .details
            .iter()
            .filter(|(name, _)| *name == "pathspec");
        let pathspecs: Vec<String> = pathspecs.map(|(_, pathspec)| pathspec.clone()).collect();
        let mut names: Vec<BString> = repository.changes(&pathspecs)?.into_keys().collect();
        if takes != "tracked" {
            for file in repository.untracked(&pathspecs, &[])? {
                if file.kind == UntrackedKind::New
                    || (file.kind == UntrackedKind::Ignored && takes == "ignored")
                {
                    names.push(file.path);
                }
            }
        }
        Ok(names)
    }

    pub(super) fn pushed(&self, push: &Action) -> Vec<Action> {
        self.try_pushed(push).unwrap_or_default()
    }

    fn try_pushed(&self, push: &Action) -> Result<Vec<Action>> {
        let Some(repository) = self.repository_of(push)? else {
            return Ok(Vec::new());
        };
        let mut commits = Vec::new();
        for revision in self
            .sent_by(push, &repository)?
            .iter()
            .take_while(|_| !self.is_late())
        {
            commits.extend(repository.unpushed(revision)?);
        }
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(*commit));
        let objects = repository.database()?;
        let mut found: Vec<Action> = Vec::new();
        for commit in commits {
            for change in objects.changes_of(commit)? {
                if self.is_late() || found.len() >= MAX_ACTIONS {
                    return Ok(found);
                }
                let Some(path) = repository::path_in(repository.work_tree(), change.name.as_bstr())
                else {
                    continue;
                };
                let bytes = small_blob(&objects, Some(change.new));
                let action = self.in_file(Kind::SecretPush, &path, &bytes, || {
                    small_blob(&objects, change.old)
                });
                found.extend(
                    action.map(|action| {
                        action.with("revision", commit.to_hex_with_len(7).to_string())
                    }),
                );
            }
        }
        Ok(found)
    }

    /// The revisions whose history a push sends.
    fn sent_by(&self, push: &Action, repository: &Repository) -> Result<Vec<String>> {
        let is_commit = |name: &str| repository.commit(name).is_ok_and(|commit| commit.is_some());
        let mut revisions = Vec::new();
        for (_, source) in push.details.iter().filter(|(name, _)| *name == "source") {
            match source.strip_suffix('*') {
                Some(prefix) => revisions.extend(repository.ref_names(prefix)?),
                None if is_commit(source) => revisions.push(source.clone()),
                // A branch that the line has yet to make starts from what is checked out.
                None => revisions.push("HEAD".to_owned()),
            }
        }
        let earlier = &self.analysis.commands[..push.command.unwrap_or_default()];
        for command in earlier.iter().filter(|command| command.program == "git") {
            let words = command.words.iter().map(|word| word.text.as_str());
            let merged = words
                .skip_while(|word| !matches!(*word, "merge" | "rebase"))
                .skip(1);
            revisions.extend(merged.filter(|word| is_commit(word)).map(str::to_owned));
        }
        Ok(revisions)
    }

    fn in_file(
        &self,
        kind: Kind,
        path: &Path,
        bytes: &[u8],
        earlier: impl FnOnce() -> Vec<u8>,
    ) -> Option<Action> {
        let is_binary = bytes[..bytes.len().min(8000)].contains(&0);
        let text = (!is_binary).then(|| String::from_utf8_lossy(bytes))?;
        self.added(kind, path, &text, earlier)
    }

    fn repository_of(&self, action: &Action) -> Result<Option<Repository>> {
        match action
            .detail("repository")
            .map(Path::new)
            .filter(|dir| dir.is_absolute())
        {
            Some(dir) => Repository::open(dir, self.deadline),
            None => Ok(None),
        }
    }

    fn is_late(&self) -> bool {
        std::time::Instant::now() > self.deadline
    }
}

/// Nothing, if there is no such blob or it is large.
fn small_blob(objects: &Objects, id: Option<ObjectId>) -> Vec<u8> {
    let id = id.filter(|id| objects.size_of(*id).is_some_and(|size| size <= MAX_FILE.0));
    id.and_then(|id| objects.blob(id).ok()).unwrap_or_default()
}
