//! The secrets among a command's words and input.
//!
//! This errs towards more. It goes by the words alone, so that it holds for a form that the catalogue does not list.

use crate::{
    Command,
    catalog::format::{Operands, Program, SecretPlace},
    word,
};

impl Command {
    /// The values that `program`, which is this command's, takes for secrets.
    pub fn secrets(&self, program: &Program) -> Vec<String> {
        let words: Vec<&str> = self
            .words
            .iter()
            .skip(1)
            .map(|word| word.text.as_str())
            .collect();
        let mut values = Vec::new();
        for place in &program.secrets {
            let Some(rest) = after_command(&words, &place.command) else {
                continue;
            };
            values.extend(given_to(&words, place));
            let mut operands = rest.iter().copied().filter(|word| !word.starts_with('-'));
            match place.operands {
                Some(Operands::First) => values.extend(operands.next()),
                Some(Operands::Last) => values.extend(operands.next_back()),
                Some(Operands::AllButFirst) => values.extend(operands.skip(1)),
                Some(_) => values.extend(operands),
                None => {}
            }
            if place.input {
                values.extend(self.stdin.iter().flat_map(|input| input.lines()).take(100));
            }
        }
        let values = values
            .into_iter()
            .filter(|value| word::is_known(value))
            .map(without_name);
        values
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

/// The words after those of a subcommand such as `secret|variable set`, if they are there.
fn after_command<'w>(mut words: &'w [&'w str], command: &str) -> Option<&'w [&'w str]> {
    for wanted in command.split_whitespace() {
        let is_it = |word: &&str| {
            wanted
                .split('|')
                .any(|choice| word::wildcard(&choice.to_lowercase(), &word.to_lowercase()))
        };
        words = &words[words.iter().position(is_it)? + 1..];
    }
    Some(words)
}

fn given_to<'w>(words: &[&'w str], place: &SecretPlace) -> Vec<&'w str> {
    let mut values = Vec::new();
    for (position, word) in words.iter().enumerate() {
        for option in &place.options {
            let is_short = option.len() == 2;
            let ends_cluster = is_short
                && word.len() <= 5
                && word.starts_with('-')
                && !word.starts_with("--")
                && word.ends_with(&option[1..]);
            match word.strip_prefix(option.as_str()) {
                Some(attached)
                    if !attached.is_empty() && (is_short || attached.starts_with(['=', ':'])) =>
                {
                    values.push(attached.trim_start_matches(['=', ':']));
                }
                stripped if (stripped == Some("") || ends_cluster) && !place.attached => {
                    values.extend(
                        words
                            .get(position + 1)
                            .filter(|next| !next.starts_with('-')),
                    );
                }
                _ => {}
            }
        }
    }
    values
}

/// The value of `NAME=value`. The `=` at the end of base64 is no such.
fn without_name(value: &str) -> &str {
    match value.split_once('=') {
        Some((name, rest))
            if word::name_length(name) == name.len()
                && !rest.trim_matches('=').is_empty()
                && name.len() < 40 =>
        {
            rest
        }
        _ => value,
    }
}
