//! The shell model: which commands a line would run, as far as its text can tell.

mod bash;
mod braces;
mod builtins;
mod expand;
mod find;
mod interpreters;
mod launch;
mod scan;
mod scope;
mod syntax;
mod walker;
mod windows;
mod word;
mod wrappers;

use std::{
    collections::BTreeMap,
    panic,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

pub use word::Word;

use crate::{system::deadline, text, text::units::Size};

const MAX_LENGTH: Size = Size::mib(16);
const MAX_SUBSTITUTIONS: usize = 100_000;
const MAX_CITED_INPUTS: usize = 4096;
const MAX_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Bash,
    PowerShell,
    Cmd,
}

/// Where a line starts out.
#[derive(Clone, Debug)]
pub struct Place {
    pub dir: Option<String>,
    pub home: Option<String>,
}

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// Why part of the line could not be read.
    pub unclear: Option<String>,
    inputs: OnceLock<BTreeMap<String, String>>,
}

/// One command that would run. `wit/rule.wit` describes each field.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub program: String,
    pub words: Vec<Word>,
    pub flags: Vec<String>,
    pub wrappers: Vec<String>,
    pub env: Vec<(String, String)>,
    pub redirects: Vec<Redirect>,
    pub dir: Option<String>,
    pub remote: bool,
    pub piped_from: Option<u32>,
    pub source: String,
    pub stdin: Option<Arc<str>>,
    pub code: Vec<Code>,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub operator: &'static str,
    pub target: Word,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: &'static str,
    pub text: String,
}

impl Script {
    fn unclear(why: impl Into<String>) -> Self {
        Self {
            unclear: Some(why.into()),
            ..Self::default()
        }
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
        let named = |name: &String| {
            programs
                .iter()
                .any(|program| program.eq_ignore_ascii_case(name))
        };
        let in_code = |code: &Code| {
            let unread = !matches!(code.language, "shell" | "powershell" | "cmd");
            unread && programs.iter().any(|program| code.text.contains(program))
        };
        self.unclear.is_some()
            || self.commands.iter().any(|command| {
                named(&command.program)
                    || !word::is_known(&command.program)
                    || command.wrappers.iter().any(named)
                    || command.code.iter().any(in_code)
            })
    }
}

fn inputs_by_source(commands: &[Command]) -> BTreeMap<String, String> {
    let mut fed = BTreeMap::<&str, Vec<&str>>::new();
    for command in commands {
        command.stdin.iter().for_each(|input| {
            fed.entry(&command.source)
                .or_default()
                .extend([" <<< ", input.trim()])
        });
    }
    // Each of many like commands is cited with what all of them are fed, so a digest stands for a long list.
    let cited = |parts: Vec<&str>| match parts.concat() {
        all if parts.len() > 2 && all.len() > MAX_CITED_INPUTS => {
            format!(" <<< {}", text::sha256(all))
        }
        all => all,
    };
    fed.into_iter()
        .map(|(source, parts)| (source.to_owned(), cited(parts)))
        .collect()
}

pub fn analyse(line: &str, dialect: Dialect, place: Place) -> Script {
    if line.len() as u64 > MAX_LENGTH.0 {
        return Script::unclear(format!("it is longer than the limit of {MAX_LENGTH}"));
    }
    let openers = line
        .bytes()
        .filter(|byte| matches!(byte, b'(' | b'{' | b'['))
        .count();
    let script = if line.len() < 2048 && openers < 16 {
        panic::catch_unwind(|| walker::walk(line, dialect, place)).ok()
    } else {
        // The parser recurses and backtracks, so anything big gets its own stack and a time limit.
        let substitutions =
            line.matches("$(").count() + line.matches("${").count() + line.matches("$[").count();
        if substitutions > MAX_SUBSTITUTIONS {
            return Script::unclear(format!(
                "it has more than {MAX_SUBSTITUTIONS} substitutions"
            ));
        }
        let (line, stack) = (
            line.to_owned(),
            (32 << 20) + substitutions * (16 << 10) + openers.min(100_000) * 1024,
        );
        deadline::run_until(Instant::now() + MAX_TIME, stack, move || {
            walker::walk(&line, dialect, place)
        })
    };
    script.unwrap_or_else(|| Script::unclear("it is too intricate to read"))
}
