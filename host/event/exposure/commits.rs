//! Secrets that a commit would add to the history.
//!
//! The repository is read as it is now, and so what the line does before its commit is added to that: a `git init`,
//! a new `.gitignore`, or a copy of a file.

use std::{io::Cursor, path::Path};

use anyhow::Result;
use gix_hash::ObjectId;
use gix_object::bstr::{BString, ByteSlice};
use wasm_hook_actions::{Action, How, Kind};

use super::{MAX_FILE, MAX_NAMES, Search, archives::Format, contents};
use crate::{
    repository::{self, Objects, Repository, Tracked, UntrackedKind},
    secrets,
    system::disk,
    text,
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
        let line = words
            .chain(command.stdin.as_deref())
            .collect::<Vec<_>>()
            .join("\n");
        let names = secrets::names_of(&self.secrets_in(&line), MAX_NAMES);
        (!names.is_empty()).then(|| {
            Action::new(
                Kind::SecretCommit,
                format!("{}, in the message", names.join(", ")),
            )
        })
    }

    fn try_committed(&self, commit: &Action, stagings: &[&Action]) -> Result<Vec<Action>> {
        let Some(repository) = self.repository_or_new(commit)? else {
            return Ok(Vec::new());
        };
        let mut on_disk = Vec::new();
        let mut found = Vec::new();
        for action in stagings.iter().copied().chain([commit]) {
            if let Some(own) = self.repository_or_new(action)?
                && own.work_tree() == repository.work_tree()
            {
                on_disk.extend(self.taken_from_disk(action, &own)?);
                found.extend(self.in_earlier_writes(action, &own));
            }
        }
        on_disk.sort();
        on_disk.dedup();
        let history = if repository.exists() {
            Some((Tracked::of(&repository)?, repository.database()?))
        } else {
            None
        };
        let earlier = |name: &BString| match &history {
            Some((tracked, objects)) => {
                let blob = tracked
                    .commit
                    .and_then(|commit| objects.blob_at(commit, name.as_bstr()));
                small_blob(objects, blob)
            }
            None => Vec::new(),
        };
        let path_of = |name: &BString| repository::path_in(repository.work_tree(), name.as_bstr());

        let mut archives = Vec::new();
        for name in on_disk.iter().take_while(|_| !self.is_late()) {
            match path_of(name).filter(|path| !path.is_symlink()) {
                Some(path) if Format::of(&path).is_some() => archives.push(path),
                Some(path) => found.extend(self.in_file(
                    Kind::SecretCommit,
                    &path,
                    &contents(&path),
                    || earlier(name),
                )),
                None => {}
            }
        }
        if let Some((tracked, objects)) = &history {
            for (name, entry) in tracked.staged().iter().take_while(|_| !self.is_late()) {
                if let (Some((_, blob)), Some(path)) = (entry, path_of(name))
                    && on_disk.binary_search(name).is_err()
                {
                    let bytes = small_blob(objects, Some(*blob));
                    found.extend(self.in_file(Kind::SecretCommit, &path, &bytes, || earlier(name)));
                }
            }
        }
        // One of these can take all the time that there is.
        for path in archives {
            found.extend(self.in_archive_file(Kind::SecretCommit, &path));
        }
        Ok(found)
    }

    /// The files whose present content an action would put in the index.
    fn taken_from_disk(&self, action: &Action, repository: &Repository) -> Result<Vec<BString>> {
        let Some(takes) = action.detail("takes") else {
            return Ok(Vec::new());
        };
        let pathspecs = pathspecs_of(action);
        let mut names = Vec::new();
        if repository.exists() {
            names.extend(repository.changes(&pathspecs)?.into_keys());
        }
        // The line may have yet to make the folder.
        if takes != "tracked" && repository.work_tree().exists() {
            let ignores = self.ignores_written_before(action, repository);
            let takes_ignored = takes == "ignored" || ignores.replace_the_old;
            for file in repository.untracked(&pathspecs, &ignores.patterns)? {
                let is_taken = match file.kind {
                    UntrackedKind::New => true,
                    UntrackedKind::Ignored => takes_ignored,
                    UntrackedKind::Excluded => takes == "ignored",
                    UntrackedKind::Repository => false,
                };
                if is_taken {
                    names.push(file.path);
                }
            }
        }
        Ok(names)
    }

    /// The secrets in files that the line writes, copies or moves to where an action would take them.
    fn in_earlier_writes(&self, action: &Action, repository: &Repository) -> Vec<Action> {
        if action
            .detail("takes")
            .is_none_or(|takes| takes == "tracked")
        {
            return Vec::new();
        }
        let dir = Path::new(action.detail("repository").unwrap_or_default());
        let pathspecs = pathspecs_of(action);
        let patterns = self.ignores_written_before(action, repository).patterns;
        let in_write = |write: &Action| {
            let to = Path::new(&write.target);
            let name = to.file_name()?.to_str()?;
            let covers = |pathspec: &String| to.starts_with(disk::normalize(&dir.join(pathspec)));
            let is_ignored = |pattern: &String| fast_glob::glob_match(pattern, name);
            let would_track = |path: &Path| repository.would_track(&disk::resolve(path)).ok();
            let is_named = pathspecs.is_empty() || pathspecs.iter().any(covers);
            if !is_named || patterns.iter().any(is_ignored) {
                return None;
            }
            let bytes = match write.detail("from").map(Path::new) {
                // What git has under the old name is nothing new.
                Some(from) if would_track(from)? => return None,
                Some(from) => contents(from),
                // `secrets.write` has asked about this.
                None if repository.exists() => return None,
                None => self.with_variables(write.detail("text")?).into_bytes(),
            };
            let found = self.in_file(Kind::SecretCommit, to, &bytes, || contents(to))?;
            would_track(to)?.then_some(found)
        };
        let writes = self.writes_before(action).take_while(|_| !self.is_late());
        writes.filter_map(in_write).collect()
    }

    fn writes_before(&self, action: &Action) -> impl Iterator<Item = &Action> {
        let actions = self.analysis.actions.iter();
        let earlier = actions.take_while(move |other| !std::ptr::eq(*other, action));
        earlier.filter(|other| other.kind == Kind::Write && !other.is_remote)
    }

    fn ignores_written_before(&self, action: &Action, repository: &Repository) -> WrittenIgnores {
        let file = repository.work_tree().join(".gitignore");
        let mut ignores = WrittenIgnores::default();
        for write in self.writes_before(action) {
            if let Some(text) = write.detail("text")
                && write.target.ends_with(".gitignore")
                && disk::resolve(write.target.as_ref()) == file
            {
                if write.how != Some(How::Append) {
                    ignores.patterns.clear();
                    ignores.replace_the_old = true;
                }
                ignores.patterns.extend(text.lines().map(str::to_owned));
            }
        }
        ignores
    }

    /// Where there is none, the line has a `git init` of its own, or else its commit fails.
    fn repository_or_new(&self, action: &Action) -> Result<Option<Repository>> {
        match (self.repository_of(action)?, self.dir_of(action)) {
            (None, Some(dir)) => Repository::yet_to_be_made(dir, self.deadline).map(Some),
            (found, _) => Ok(found),
        }
    }

    pub(super) fn in_file(
        &self,
        kind: Kind,
        path: &Path,
        bytes: &[u8],
        earlier: impl FnOnce() -> Vec<u8>,
    ) -> Option<Action> {
        let is_binary = text::decode_lossy(&bytes[..bytes.len().min(8000)]).contains('\0');
        if is_binary {
            return self.in_archive(kind, path, Cursor::new(bytes));
        }
        self.added(kind, path, &text::decode_lossy(bytes), || {
            text::decode_lossy(&earlier()).as_bytes().to_vec()
        })
    }

    pub(super) fn repository_of(&self, action: &Action) -> Result<Option<Repository>> {
        match self.dir_of(action) {
            Some(dir) => Repository::open(dir, self.deadline),
            None => Ok(None),
        }
    }

    /// The directory in which git runs, if that is known.
    fn dir_of<'a>(&'a self, action: &'a Action) -> Option<&'a Path> {
        let of_command = || self.analysis.commands.get(action.command?)?.dir.as_deref();
        let dir = Path::new(action.detail("repository").or_else(of_command)?);
        dir.is_absolute().then_some(dir)
    }
}

/// What a line has put into the `.gitignore` at the top of the work tree.
#[derive(Default)]
struct WrittenIgnores {
    patterns: Vec<String>,
    replace_the_old: bool,
}

fn pathspecs_of(action: &Action) -> Vec<String> {
    let details = action.details.iter();
    let pathspecs = details.filter(|(name, _)| *name == "pathspec");
    pathspecs.map(|(_, pathspec)| pathspec.clone()).collect()
}

/// Nothing, if there is no such blob or it is large.
pub fn small_blob(objects: &Objects, id: Option<ObjectId>) -> Vec<u8> {
    let id = id.filter(|id| objects.size_of(*id).is_some_and(|size| size <= MAX_FILE.0));
    id.and_then(|id| objects.blob(id).ok()).unwrap_or_default()
}
