//! Sorts a command's words into options and operands, in one pass.

use super::{
    Arguments, GivenOption,
    select::{self, Leading, MAX_PATH, PathMatch},
};
use crate::{
    Word,
    catalog::format::{Arity, OptionSpec, Program, Syntax},
};

/// A longer run of letters after one dash is some value.
const MAX_CLUSTER: usize = 32;

/// Reads the words that follow a program's name.
pub fn parse(program: &Program, words: &[Word]) -> Arguments {
    let mut parser = Parser {
        program,
        words,
        next: 0,
        specs: program.options.iter().collect(),
        leading: Vec::new(),
        follows_unknown_option: false,
        arguments: Arguments::default(),
    };
    parser.learn_options();
    while let Some(word) = parser.take() {
        parser.read(word);
    }
    parser.finish()
}

struct Parser<'a> {
    program: &'a Program,
    words: &'a [Word],
    /// The index of the next word.
    next: usize,
    /// The options that are known so far. A later one hides an earlier one of the same name.
    specs: Vec<&'a OptionSpec>,
    leading: Vec<Leading<'a>>,
    follows_unknown_option: bool,
    arguments: Arguments,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Option<&'a Word> {
        let word = self.words.get(self.next)?;
        self.next += 1;
        Some(word)
    }

    fn read(&mut self, word: &'a Word) {
        let may_be_value = std::mem::take(&mut self.follows_unknown_option);
        if self.arguments.before_dashes.is_some() {
            self.add_operand(word, false);
        } else if word.text == "--" {
            self.arguments.before_dashes = Some(self.arguments.operands.len());
        } else if !self.read_option(word) {
            self.add_operand(word, may_be_value);
        }
    }

    fn finish(mut self) -> Arguments {
        if let Some(selection) = select::select(self.program, &self.arguments, &self.leading) {
            self.arguments.is_guess = selection.length > selection.subcommand.len();
            self.arguments.form = Some(selection.form);
            self.arguments.subcommand = selection.subcommand;
            self.arguments.subcommand_end = self.leading[..selection.length]
                .last()
                .map_or(0, |last| last.position + 1);
            self.arguments.operands.drain(..selection.length);
            if let Some(count) = &mut self.arguments.before_dashes {
                *count = count.saturating_sub(selection.length);
            }
        }
        let has_subcommands = self
            .program
            .forms
            .iter()
            .any(|form| !form.command.is_empty());
        if self.arguments.form.is_none() && has_subcommands && !self.arguments.operands.is_empty() {
            self.arguments
                .subcommand
                .push(self.arguments.operands.remove(0).text);
            self.arguments.before_dashes = self
                .arguments
                .before_dashes
                .map(|count| count.saturating_sub(1));
        }
        self.arguments
    }

    fn add_operand(&mut self, word: &'a Word, may_be_value: bool) {
        self.arguments.operands.push(word.clone());
        if self.leading.len() < MAX_PATH {
            self.leading.push(Leading {
                text: &word.text,
                may_be_value,
                position: self.next - 1,
            });
            self.learn_options();
            self.stop_at_inner_command();
        }
    }

    /// Adds the options of each form whose subcommand has just been completed. An earlier form's win.
    fn learn_options(&mut self) {
        for form in self
            .program
            .forms
            .iter()
            .rev()
            .filter(|form| !form.options.is_empty())
        {
            let found = select::match_path(
                &form.command,
                &self.leading,
                self.program.abbreviates_commands,
            );
            if matches!(found, PathMatch::Whole(_, length) if length == self.leading.len()) {
                self.specs.extend(&form.options);
            }
        }
    }

    /// Once the command that this one starts has begun, every word from there on is an operand.
    fn stop_at_inner_command(&mut self) {
        let Some(selection) = select::select(self.program, &self.arguments, &self.leading) else {
            return;
        };
        let Some(own) = self.program.forms[selection.form].own_operands() else {
            return;
        };
        let kept = selection.length + own;
        let Some(first) = self.leading.get(kept).filter(|_| !selection.is_provisional) else {
            return;
        };
        let start = first.position;
        self.arguments
            .options
            .retain(|option| option.position < start);
        self.arguments.operands.truncate(kept);
        self.arguments
            .operands
            .extend_from_slice(&self.words[start..]);
        self.next = self.words.len();
    }

    /// Reads the word as one or more options, if it is that.
    fn read_option(&mut self, word: &'a Word) -> bool {
        let text = word.text.as_str();
        match self.program.syntax {
            Syntax::Slash if text.starts_with('/') => return self.read_switches(word),
            Syntax::Assignments if !word.is_option() => match text.split_once('=') {
                Some((name, value)) => self.add(name, self.find(name), Some(word.with_text(value))),
                None => return false,
            },
            Syntax::Tar if self.next == 1 && !word.is_option() => {
                for letter in text.chars().take(MAX_CLUSTER) {
                    let name = format!("-{letter}");
                    self.add(&name, self.find(&name), None);
                }
            }
            _ if text.starts_with('+') && self.find(text).is_some() => {
                self.add(text, self.find(text), None)
            }
            _ if !word.is_option() => return false,
            Syntax::Powershell => self.read_parameter(word),
            Syntax::SingleDash => self.read_long(word),
            _ if text.starts_with("--") => self.read_long(word),
            _ => self.read_cluster(word),
        }
        true
    }

    fn find(&self, name: &str) -> Option<&'a OptionSpec> {
        self.specs
            .iter()
            .rev()
            .copied()
            .find(|spec| spec.as_str().contains(name) && spec.is_named(name))
    }

    /// The shortest name that starts so.
    fn complete(&self, start: &str) -> Option<&'a str> {
        let names = self.specs.iter().copied().flat_map(OptionSpec::names);
        names
            .filter(|name| name.starts_with(start))
            .min_by_key(|name| name.len())
    }

    fn read_long(&mut self, word: &Word) {
        let (mut name, value) = match word.text.split_once('=') {
            Some((name, value)) => (name, Some(word.with_text(value))),
            None => (word.text.as_str(), None),
        };
        let mut spec = self.find(name);
        if spec.is_none() && self.program.syntax == Syntax::SingleDash {
            spec = self.find(&format!("-{}", name.trim_start_matches('-')));
        }
        if spec.is_none()
            && self.program.abbreviates_options
            && let Some(full) = self.complete(name)
        {
            name = full;
            spec = self.find(full);
        }
        self.add(name, spec, value);
    }

    /// `-rf`, or `-ofile`, where the first letter that takes a value takes the rest.
    fn read_cluster(&mut self, word: &Word) {
        let text = word.text.as_str();
        let whole = text.split('=').next().unwrap_or_default();
        if whole.len() > 2 && self.find(whole).is_some() {
            return self.read_long(word);
        }
        for (at, letter) in text.char_indices().skip(1).take(MAX_CLUSTER) {
            let name = format!("-{letter}");
            let spec = self.find(&name);
            if spec.is_none() && !letter.is_ascii_alphanumeric() {
                self.follows_unknown_option = false;
                return;
            }
            let rest = &text[at + letter.len_utf8()..];
            if !rest.is_empty() && spec.is_some_and(|spec| spec.arity() != Arity::Flag) {
                // Some parsers take `-n=prod`. To `cut`, the `=` of `-d=` is the value.
                let value = rest
                    .strip_prefix('=')
                    .filter(|value| !value.is_empty())
                    .unwrap_or(rest);
                return self.add(&name, spec, Some(word.with_text(value)));
            }
            self.add(&name, spec, None);
        }
    }

    fn read_parameter(&mut self, word: &Word) {
        let (name, value) = match word.text.split_once(':') {
            Some((name, value)) => (name, Some(word.with_text(value))),
            None => (word.text.as_str(), None),
        };
        let name = name.to_lowercase();
        let full = self.complete(&name).unwrap_or(&name);
        self.add(
            full,
            self.find(full),
            value.filter(|value| !value.text.is_empty()),
        );
    }

    /// `/s`, `/s/q` or `/a:h`. Anything else that starts with a slash is a path.
    fn read_switches(&mut self, word: &Word) -> bool {
        let parts = word.text.split('/').filter(|part| !part.is_empty());
        let names: Vec<String> = parts
            .map(|part| {
                format!(
                    "/{}",
                    part.split(':').next().unwrap_or_default().to_lowercase()
                )
            })
            .collect();
        let is_switch = |name: &String| {
            self.find(name).is_some() || (name.len() <= 3 && !name.contains(['*', '.']))
        };
        if names.is_empty() || !names.iter().all(is_switch) {
            return false;
        }
        for name in &names {
            self.add(name, self.find(name), None);
        }
        self.follows_unknown_option = false;
        true
    }

    /// Records an option, with the words after it that are its values.
    fn add(&mut self, name: &str, spec: Option<&OptionSpec>, attached: Option<Word>) {
        let position = self.next - 1;
        self.follows_unknown_option = spec.is_none() && attached.is_none();
        let mut values = Vec::from_iter(attached);
        let left = &self.words[self.next..];
        let wanted = match spec.map_or(Arity::Flag, OptionSpec::arity) {
            Arity::Flag | Arity::Optional => 0,
            Arity::One => 1 - values.len(),
            Arity::Two => 2 - values.len(),
            Arity::Many => left.iter().take_while(|word| !word.is_option()).count(),
            Arity::Rest => left.len(),
        };
        let taken = &left[..wanted.min(left.len())];
        values.extend_from_slice(taken);
        self.next += taken.len();
        self.arguments.options.push(GivenOption {
            name: name.to_owned(),
            values,
            spec: spec.cloned(),
            position,
        });
    }
}
