//! Picks the form of a program that fits a command.

use super::{Arguments, fits};
use crate::catalog::format::{Form, Program};

/// A subcommand is looked for among this many operands.
pub const MAX_PATH: usize = 8;

/// One of the first operands.
pub struct Leading<'a> {
    pub text: &'a str,
    /// Whether it follows an option that the catalogue does not list, and so may be that option's value.
    pub may_be_value: bool,
    /// The index of its word.
    pub position: usize,
}

/// How a form's subcommand compares with the operands so far.
pub enum PathMatch {
    No,
    /// More operands could complete it.
    Partial,
    /// Its words under their usual names, and how many operands they take up.
    Whole(Vec<String>, usize),
}

/// A form that fits.
pub struct Selection {
    pub form: usize,
    pub subcommand: Vec<String>,
    /// How many operands the subcommand takes up.
    pub length: usize,
    /// Whether more operands could make an earlier form fit.
    pub is_provisional: bool,
}

/// The first form that fits. `arguments` still has the subcommand among its operands.
pub fn select(program: &Program, arguments: &Arguments, leading: &[Leading]) -> Option<Selection> {
    let exact = first_fit(program, arguments, leading, false);
    if !program.abbreviates_commands || exact.as_ref().is_some_and(|selection| selection.length > 0)
    {
        return exact;
    }
    first_fit(program, arguments, leading, true)
}

fn first_fit(
    program: &Program,
    arguments: &Arguments,
    leading: &[Leading],
    abbreviates: bool,
) -> Option<Selection> {
    let mut is_provisional = false;
    for (index, form) in program.forms.iter().enumerate() {
        match match_path(&form.command, leading, abbreviates) {
            PathMatch::No => {}
            PathMatch::Partial => is_provisional = true,
            PathMatch::Whole(subcommand, length) => {
                if meets_conditions(form, arguments, length) {
                    return Some(Selection {
                        form: index,
                        subcommand,
                        length,
                        is_provisional,
                    });
                }
            }
        }
    }
    None
}

fn meets_conditions(form: &Form, arguments: &Arguments, path_length: usize) -> bool {
    let operands = &arguments.operands[path_length..];
    let has_operand = |patterns: &[String]| {
        patterns
            .iter()
            .any(|pattern| operands.iter().any(|word| fits(pattern, &word.text)))
    };
    (form.with.is_empty() || arguments.has_any(&form.with))
        && form
            .with_all
            .iter()
            .all(|condition| arguments.has(condition))
        && !arguments.has_any(&form.without)
        && (form.operand.is_empty() || has_operand(&form.operand))
        && !has_operand(&form.unless_operand)
        && form.max_operands.is_none_or(|most| operands.len() <= most)
}

/// Compares a form's `command` with the first operands.
pub fn match_path(path: &str, leading: &[Leading], abbreviates: bool) -> PathMatch {
    let path = path.trim_start();
    if path.is_empty() {
        return PathMatch::Whole(Vec::new(), 0);
    }
    let (step, later_steps) = path.split_once(char::is_whitespace).unwrap_or((path, ""));
    let Some((operand, later)) = leading.split_first() else {
        return PathMatch::Partial;
    };

    let mut outcome = PathMatch::No;
    if step == "**" {
        outcome = match_path(later_steps, leading, abbreviates);
        outcome = outcome.or(|| match_path(path, later, abbreviates).after(Some(operand.text)));
    } else if let Some(name) = usual_name(step, operand.text, abbreviates) {
        outcome = match_path(later_steps, later, abbreviates).after(Some(name));
    }
    if operand.may_be_value && step != "**" {
        outcome = outcome.or(|| match_path(path, later, abbreviates).after(None));
    }
    outcome
}

/// The choice in `rm|remove` that the word stands for.
fn usual_name<'a>(step: &'a str, word: &'a str, abbreviates: bool) -> Option<&'a str> {
    for choice in step.split('|') {
        if fits(choice, word) {
            return Some(if choice.contains('*') { word } else { choice });
        }
    }
    step.split('|')
        .find(|choice| abbreviates && !word.is_empty() && choice.starts_with(word))
}

impl PathMatch {
    /// The same match with one more operand before it, which is a word of the subcommand or an option's value.
    fn after(self, name: Option<&str>) -> Self {
        let Self::Whole(mut names, length) = self else {
            return self;
        };
        if let Some(name) = name {
            names.insert(0, name.to_owned());
        }
        Self::Whole(names, length + 1)
    }

    fn or(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Whole(..)) {
            return self;
        }
        match other() {
            Self::No => self,
            better => better,
        }
    }
}
