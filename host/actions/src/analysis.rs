//! The result of reading a call.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, OnceLock},
};

use sha2::{Digest, Sha256};

use crate::{Action, Arguments, Kind, Word, catalog::format::Prints, word};

const MAX_CITED_INPUTS: usize = 4096;

/// The commands and actions of one call.
#[derive(Debug, Default)]
pub struct Analysis {
    /// The line's own commands in order, and then its wrappers and the commands of the scripts that it runs.
    pub commands: Vec<Command>,
    /// In the order in which they would happen.
    pub actions: Vec<Action>,
    /// Why part of the line could not be read.
    pub unclear: Option<String>,
    /// Whether it starts something that it does not wait for.
    pub has_background: bool,
    /// Whether a script was left unread, as it needs a thread of its own.
    pub(crate) has_large_script: bool,
    inputs: OnceLock<BTreeMap<String, String>>,
}

/// One command that would run. `wit/rule.wit` describes each public field.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub program: String,
    pub words: Vec<Word>,
    pub arguments: Arc<Arguments>,
    pub wrappers: Vec<String>,
    pub env: Vec<(String, String)>,
    pub redirects: Vec<Redirect>,
    pub dir: Option<String>,
    pub remote: bool,
    pub piped_from: Option<usize>,
    pub source: String,
    pub stdin: Option<Arc<str>>,
    pub code: Vec<Code>,
    /// The commands that led to the script that it is in, outermost first. Empty for the line itself.
    pub chain: Vec<String>,
    /// Whether it is one of the line's own commands.
    pub is_listed: bool,
    /// Whether it only starts the next command, and hands its input on.
    pub(crate) is_wrapper: bool,
    pub(crate) prints: Prints,
    pub(crate) sink: Sink,
    /// For a search, what it looks for.
    pub(crate) pattern: Option<String>,
    /// The commands whose output is among its words.
    pub(crate) substitutions: Range<usize>,
    /// The command that must succeed for this one to run.
    pub(crate) follows: Option<usize>,
}

/// Where output goes that no pipe or redirection takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Sink {
    #[default]
    Shown,
    /// Among the words of a program that does not print them.
    Argument,
    /// `NAME=$(…)`.
    Variable,
    /// `export $(…)` and its like.
    Environment,
}

/// A redirection to or from a file.
#[derive(Clone, Debug)]
pub struct Redirect {
    /// `<`, `>` or `>>`.
    pub operator: &'static str,
    pub target: Word,
}

/// Source code that a command hands to an interpreter or a database.
#[derive(Clone, Debug)]
pub struct Code {
    pub language: &'static str,
    pub text: String,
}

impl Analysis {
    pub(crate) fn mark_unclear(&mut self, why: String) {
        self.actions.push(Action::new(Kind::ShellUnclear, &why));
        self.actions.push(Action::new(Kind::Opaque, ""));
        self.unclear = Some(why);
    }

    /// The commands of the line itself, with wrappers taken off.
    pub fn listed(&self) -> &[Command] {
        &self.commands[..self.commands.partition_point(|command| command.is_listed)]
    }

    /// Whether the call is known to change nothing.
    pub fn is_read_only(&self) -> bool {
        self.actions.iter().all(|action| action.kind.only_reads())
    }

    /// A command's source with what it is fed, since `psql` alone would stand for every statement.
    pub fn with_input(&self, source: String) -> String {
        let inputs = self
            .inputs
            .get_or_init(|| inputs_by_source(&self.commands))
            .get(&source);
        source + inputs.map_or("", String::as_str)
    }

    /// Whether the line runs one of these programs, or might.
    pub fn may_run(&self, programs: &[String]) -> bool {
        let is_named = |name: &String| {
            programs
                .iter()
                .any(|program| program.eq_ignore_ascii_case(name))
        };
        let mentions_one = |code: &Code| {
            let is_walked = matches!(code.language, "shell" | "powershell" | "cmd");
            !is_walked && programs.iter().any(|program| code.text.contains(program))
        };
        let may_be_one = |command: &Command| {
            is_named(&command.program)
                || !word::is_known(&command.program)
                || command.wrappers.iter().any(is_named)
                || command.code.iter().any(mentions_one)
        };
        self.unclear.is_some() || self.listed().iter().any(may_be_one)
    }
}

fn inputs_by_source(commands: &[Command]) -> BTreeMap<String, String> {
    let mut fed = BTreeMap::<&str, Vec<&str>>::new();
    for command in commands {
        if let Some(input) = &command.stdin {
            fed.entry(&command.source).or_default().push(input.trim());
        }
    }
    let mut cited = BTreeMap::new();
    for (source, inputs) in fed {
        let mut all = format!(" <<< {}", inputs.join(" <<< "));
        // Each of many like commands is cited with what all of them are fed, so a digest stands for a long list.
        if inputs.len() > 1 && all.len() > MAX_CITED_INPUTS {
            all = format!(" <<< {}", hex::encode(Sha256::digest(all)));
        }
        cited.insert(source.to_owned(), all);
    }
    cited
}
