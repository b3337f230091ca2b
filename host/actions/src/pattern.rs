//! Tells whether a command is one that a person has written down, such as `git commit --no-verify`.
//!
//! Both are read by the program's own grammar, so `git -C web commit -nm done` is that command too.

use crate::{
    Arguments, Command, GivenOption, Word, arguments,
    catalog::{Catalog, without_version},
    wildcard,
};

impl Command {
    /// Whether it has the pattern's program, subcommand, options and operands, and perhaps more. Any word may have `*`.
    pub fn fits(&self, pattern: &str, catalog: &Catalog) -> bool {
        let mut words = pattern.split_whitespace();
        let name = words.next().unwrap_or_default().to_lowercase();
        if !wildcard(&name, &self.program) && without_version(&self.program) != name {
            return false;
        }
        let program = catalog.find(&self.program).unwrap_or_default();
        let wanted = arguments::parse(&program, &words.map(Word::literal).collect::<Vec<_>>());
        self.has_words_of(&wanted) && wanted.options.iter().all(|option| self.has_option(option))
    }

    fn has_words_of(&self, wanted: &Arguments) -> bool {
        let given = &self.arguments;
        let is_same_form = wanted.form.is_some() && wanted.form == given.form;
        let mut words = plain_words(given);
        let has_subcommand = wanted.subcommand.iter().all(|wanted| {
            words.next().is_some_and(|word| {
                wildcard(wanted, word) || (is_same_form && is_short_for(word, wanted))
            })
        });
        has_subcommand
            && wanted
                .operands
                .iter()
                .all(|wanted| words.any(|word| wildcard(&wanted.text, word)))
    }

    fn has_option(&self, wanted: &GivenOption) -> bool {
        let names = wanted.names();
        let mut given = self
            .arguments
            .options
            .iter()
            .filter(|option| names.iter().any(|name| option.is(name)));
        let Some(value) = wanted.values.first() else {
            return names.iter().any(|name| self.arguments.has(name));
        };
        given.any(|option| {
            // The catalogue may not know that it takes a value.
            let next = self
                .words
                .get(option.position + 2)
                .filter(|_| option.spec.is_none());
            option
                .values
                .first()
                .or(next)
                .is_some_and(|given| wildcard(&value.text, &given.text))
        })
    }
}

fn plain_words(arguments: &Arguments) -> impl Iterator<Item = &str> {
    let operands = arguments.operands.iter().map(|word| word.text.as_str());
    arguments
        .subcommand
        .iter()
        .map(String::as_str)
        .chain(operands)
}

/// Whether one is the other with letters left out, as `i` is for `install` and `rm` for `remove`.
fn is_short_for(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() {
        (one, other)
    } else {
        (other, one)
    };
    let mut letters = long.chars();
    short.chars().next() == long.chars().next()
        && short.chars().all(|letter| letters.any(|own| own == letter))
}
