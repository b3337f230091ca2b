//! The secrets around one call.

use std::path::Path;

use wasm_hook_actions::{Analysis, analyse, path};

use super::{Event, Phase, detached_context};
use crate::{
    home,
    secrets::{self, Masker},
};

/// How many words of a line are tried as programs or env files.
const MAX_WORDS: usize = 2000;

/// When an agent lets a tool's output be masked.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Masking {
    #[default]
    Always,
    /// Not that of a command that fails.
    OnSuccess,
    Never,
}

impl Event {
    /// It knows the values that this call could come by. They are read on first use.
    pub fn masker(&self) -> &Masker {
        self.masker.get_or_init(|| {
            let files = self.files().iter().map(|file| file.path.as_str());
            let named = self
                .words()
                .chain(files)
                .filter(|word| word.contains("env") || word.ends_with(".json"))
                .map(|word| word.replace("${HOME}", "~").replace("$HOME", "~"))
                .map(|word| Path::new(&self.cwd).join(home::expand(word.as_ref())));
            secrets::read_known(self.root(), self.cwd.as_ref(), &named.collect::<Vec<_>>())
        })
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let line = self.command().unwrap_or_default();
        line.split(|c: char| c.is_whitespace() || "'\"`=;|&()<>".contains(c))
            .filter(|word| !word.is_empty())
            .take(MAX_WORDS)
    }

    /// A text about this call, without whatever may be a secret.
    pub fn mask_for_log(&self, text: &str) -> String {
        self.masker().for_log(
            text,
            self.typed_secrets.get_or_init(|| self.find_typed_secrets()),
        )
    }

    /// What the line gives to options that the catalogue says are for secrets.
    fn find_typed_secrets(&self) -> Vec<String> {
        let Some((line, dialect)) = self.tool.as_ref().and_then(|tool| tool.command.as_ref())
        else {
            return Vec::new();
        };
        let catalog = self.catalog.get().cloned().unwrap_or_default();
        let in_analysis = |analysis: &Analysis| {
            let commands = analysis.commands.iter();
            commands
                .flat_map(|command| {
                    catalog
                        .find(&command.program)
                        .map_or(Vec::new(), |program| command.secrets(&program))
                })
                .collect()
        };
        // After a tool, nothing else needs the line to be read.
        let takes_secrets = |word: &str| {
            catalog
                .find(&path::name(word).to_lowercase())
                .is_some_and(|program| !program.secrets.is_empty())
        };
        if self.phase() == Phase::BeforeTool && self.analysis.get().is_some() {
            in_analysis(self.analysis())
        } else if self.words().any(takes_secrets) {
            let mut context = detached_context(Some(self.cwd.clone()));
            context.catalog = catalog.clone();
            in_analysis(&analyse(line, *dialect, &context))
        } else {
            Vec::new()
        }
    }
}
