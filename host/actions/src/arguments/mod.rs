//! The one option parser. It reads a command's words by the program's entry in the catalogue.
//!
//! By git's entry, `git -C web commit -am"done" src` has the subcommand `commit`, the options `-C web`, `-a` and
//! `-m done`, and the operand `src`. A program with no entry is read as GNU tools are, with no option taking a value.

mod parser;
mod select;

pub(crate) use self::parser::parse;
use crate::{
    Word,
    catalog::format::{Arity, Form, Operands, OptionSpec, Program},
    wildcard,
};

/// Options that mean a dry run wherever they exist. A program that lacks one refuses it, and so does nothing either.
const DRY_RUN: [&str; 9] = [
    "--dry-run",
    "--dryrun",
    "--dryRun",
    "-dry-run",
    "--what-if",
    "-whatif",
    "--pretend",
    "--no-act",
    "--preview",
];
const HELP: [&str; 3] = ["--help", "-help", "/?"];

/// A command's words, sorted by what they are.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// Its words under their usual names, such as `volume` and `rm`.
    pub subcommand: Vec<String>,
    pub options: Vec<GivenOption>,
    pub operands: Vec<Word>,
    /// The index of the program's form that fits.
    pub form: Option<usize>,
    /// Whether the form fits only if some word is the value of an option that the catalogue lacks.
    pub(crate) is_guess: bool,
    /// How many words come up to the end of the subcommand.
    pub(crate) subcommand_end: usize,
    /// How many operands come before `--`, if there is one.
    pub(crate) before_dashes: Option<usize>,
}

/// One option as it was given.
#[derive(Clone, Debug)]
pub struct GivenOption {
    /// As written, but in full.
    pub name: String,
    pub values: Vec<Word>,
    /// `None` if the catalogue does not list it.
    pub spec: Option<OptionSpec>,
    /// The index of the word that it is in.
    pub(crate) position: usize,
}

impl GivenOption {
    /// Every way to spell it.
    pub fn names(&self) -> Vec<String> {
        match &self.spec {
            Some(spec) => spec.names().map(str::to_owned).collect(),
            None => vec![self.name.clone()],
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name || self.spec.as_ref().is_some_and(|spec| spec.is_named(name))
    }

    fn is_switched_off(&self) -> bool {
        matches!(self.values.as_slice(), [value] if matches!(value.text.as_str(), "false" | "none"))
    }
}

impl Arguments {
    /// Whether an option is given, under any of its names. `--name=a|b` also asks for one of those values.
    pub fn has(&self, condition: &str) -> bool {
        let Some((name, patterns)) = condition.split_once('=') else {
            let last = self.options.iter().rfind(|option| option.is(condition));
            return last.is_some_and(|option| !option.is_switched_off());
        };
        self.values(name).any(|value| {
            patterns
                .split('|')
                .any(|pattern| fits(pattern, &value.text))
        })
    }

    pub fn has_any(&self, conditions: &[impl AsRef<str>]) -> bool {
        conditions
            .iter()
            .any(|condition| self.has(condition.as_ref()))
    }

    /// How many times an option is given.
    pub fn count(&self, name: &str) -> usize {
        self.options.iter().filter(|option| option.is(name)).count()
    }

    /// The values of an option, each time that it is given.
    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Word> {
        self.options
            .iter()
            .filter(move |option| option.is(name))
            .flat_map(|option| &option.values)
    }

    /// The last value of an option.
    pub fn value(&self, name: &str) -> Option<&Word> {
        self.values(name).last()
    }

    /// The options' names as they were written.
    pub fn flags(&self) -> Vec<String> {
        self.options
            .iter()
            .map(|option| option.name.clone())
            .collect()
    }

    pub(crate) fn after_dashes(&self) -> &[Word] {
        self.before_dashes
            .and_then(|count| self.operands.get(count..))
            .unwrap_or_default()
    }

    pub(crate) fn pick(&self, which: Operands) -> &[Word] {
        let count = self.operands.len();
        let range = match which {
            Operands::All => 0..count,
            Operands::First => 0..1,
            Operands::Second => 1..2,
            Operands::Last => count.saturating_sub(1)..count,
            Operands::AllButFirst => 1..count,
            Operands::AllButLast => 0..count.saturating_sub(1),
        };
        self.operands.get(range).unwrap_or_default()
    }

    pub(crate) fn has_unknown_option(&self) -> bool {
        self.options.iter().any(|option| option.spec.is_none())
    }

    /// Whether the program only prints its manual or its version. One that lists such an option means something else.
    pub(crate) fn asks_for_help(&self) -> bool {
        // After a subcommand, `--version` names a version.
        let is_bare = self.subcommand.is_empty() && self.operands.is_empty();
        let mut unlisted = self.options.iter().filter(|option| option.spec.is_none());
        unlisted.any(|option| {
            HELP.contains(&option.name.as_str()) || (is_bare && option.name == "--version")
        })
    }

    pub(crate) fn is_dry_run(&self, program: &Program, form: &Form) -> bool {
        // A program that gives one of the usual names a value means something else by it.
        let takes_value = |option: &GivenOption| {
            option
                .spec
                .as_ref()
                .is_some_and(|spec| spec.arity() == Arity::One)
        };
        let is_usual = |name: &&str| {
            self.has(name)
                && !self
                    .options
                    .iter()
                    .any(|option| option.is(name) && takes_value(option))
        };
        // npm and its like take a flag's value as a word of its own.
        let is_taken_back =
            self.has("--no-dry-run") || self.operands.iter().any(|word| word.text == "false");
        (DRY_RUN.iter().any(is_usual) && !is_taken_back)
            || self.has_any(&program.dry_run)
            || self.has_any(&form.dry_run)
    }
}

/// Whether the text fits a pattern of the catalogue, in any case.
fn fits(pattern: &str, text: &str) -> bool {
    if pattern.contains('*') {
        wildcard(&pattern.to_ascii_lowercase(), &text.to_ascii_lowercase())
    } else {
        pattern.eq_ignore_ascii_case(text)
    }
}
