//! Secrets that a call would print where they could not be masked.

use std::{env, path::Path};

use wasm_hook_actions::{Action, How, Kind};

use super::Search;
use crate::{event::Masking, secrets::known::Known};

impl Search<'_> {
    pub(super) fn printed(&self, action: &Action) -> Option<Action> {
        if action.how.is_some() || self.is_sure_to_be_masked() {
            return None;
        }
        let pattern = action.detail("pattern");
        let is_shown = |secret: &&Known| {
            let is_source = match (action.kind, secret.file.as_deref()) {
                (Kind::VariableRead, file) => {
                    secret.name.eq_ignore_ascii_case(&action.target)
                        || (action.target == "*" && file.is_none_or(|file| self.loads(file)))
                }
                (_, Some(file)) if action.is_tree => {
                    pattern.is_some() && file.starts_with(&action.target)
                }
                // An env file has a check of its own.
                (_, file) => file.is_some_and(|file| {
                    file == Path::new(&action.target) && !action.target.contains(".env")
                }),
            };
            is_source && pattern.is_none_or(|pattern| may_match(pattern, secret))
        };
        let secret = self.event.masker().known.iter().find(is_shown)?;
        Some(Action::new(Kind::SecretShow, &secret.name))
    }

    /// Whether the line puts a file's variables into its environment.
    fn loads(&self, file: &Path) -> bool {
        let mut actions = self.analysis.actions.iter();
        actions.any(|action| action.how == Some(How::Load) && file == Path::new(&action.target))
    }

    fn is_sure_to_be_masked(&self) -> bool {
        let is_one_pipeline = || {
            self.analysis
                .listed()
                .iter()
                .skip(1)
                .all(|command| command.piped_from.is_some())
        };
        match self.event.masking {
            Masking::Always => true,
            Masking::Never => false,
            // What only reads does not print and then fail, unless it misses something or a command follows it.
            Masking::OnSuccess => {
                self.analysis.is_read_only()
                    && is_one_pipeline()
                    && !self.analysis.actions.iter().any(reads_what_is_missing)
            }
        }
    }
}

fn reads_what_is_missing(action: &Action) -> bool {
    match action.kind {
        Kind::Read => !action.is_pattern && !Path::new(&action.target).exists(),
        Kind::VariableRead => action.target != "*" && env::var_os(&action.target).is_none(),
        _ => false,
    }
}

/// Whether a regular expression could find a secret's line, going by the words in it.
fn may_match(pattern: &str, secret: &Known) -> bool {
    let line = format!("{}={}", secret.name, secret.value).to_lowercase();
    pattern.to_lowercase().split('|').any(|choice| {
        let words = choice.split(|c: char| !c.is_alphanumeric() && c != '_');
        // A single letter is more often an escape, such as `\b`.
        words.filter(|word| word.len() > 1).all(|word| {
            line.contains(word)
                || (choice.contains('\\') && line.contains(&word[word.ceil_char_boundary(1)..]))
        })
    })
}
