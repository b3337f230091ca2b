//! Secrets that a push would publish.

use std::collections::HashSet;

use anyhow::Result;
use gix_hash::ObjectId;
use gix_object::bstr::ByteSlice;
use wasm_hook_actions::{Action, Kind};

use super::{MAX_ACTIONS, Search, commits::small_blob};
use crate::{
    repository::{self, Repository},
    text,
};

impl Search<'_> {
    pub(super) fn pushed(&self, push: &Action) -> Vec<Action> {
        self.try_pushed(push).unwrap_or_default()
    }

    fn try_pushed(&self, push: &Action) -> Result<Vec<Action>> {
        let Some(repository) = self.repository_of(push)? else {
            return Ok(Vec::new());
        };
        let revisions = self.sent_by(push, &repository)?;
        let mut commits = self.lacked_by("refs/remotes/", &revisions, &repository)?;
        let new_count = commits.len();
        if !self.event.masker().known.is_empty() {
            // Another remote may be a private one.
            let remote = format!(
                "refs/remotes/{}/",
                push.detail("remote").unwrap_or_default()
            );
            let mut others = self.lacked_by(&remote, &revisions, &repository)?;
            others.retain(|commit| !commits.contains(commit));
            commits.extend(others);
        }
        let objects = repository.database()?;
        let mut found: Vec<Action> = Vec::new();
        for (position, commit) in commits.into_iter().enumerate() {
            for change in objects.changes_of(commit)? {
                if self.is_late() || found.len() >= MAX_ACTIONS {
                    return Ok(found);
                }
                let Some(path) = repository::path_in(repository.work_tree(), change.name.as_bstr())
                else {
                    continue;
                };
                let bytes = small_blob(&objects, Some(change.new));
                // In a fork, tokens in the history that is published already are not the user's.
                let has_known = || {
                    let text = text::decode_lossy(&bytes);
                    !self.event.masker().find_known(&text).is_empty()
                };
                if position >= new_count && !has_known() {
                    continue;
                }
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

    /// The commits that are in no branch whose name starts with `prefix`.
    fn lacked_by(
        &self,
        prefix: &str,
        revisions: &[String],
        repository: &Repository,
    ) -> Result<Vec<ObjectId>> {
        let mut commits = Vec::new();
        for revision in revisions.iter().take_while(|_| !self.is_late()) {
            commits.extend(repository.unpushed(revision, prefix)?);
        }
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(*commit));
        Ok(commits)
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
        if push.detail("source").is_none() {
            revisions.push("HEAD".to_owned());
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
}
