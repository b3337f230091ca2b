//! One option of a program.

use serde::{Deserialize, Serialize};

/// An option's names with spaces between them, and a mark for what follows it: `-o --output=`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OptionSpec(String);

/// What follows an option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arity {
    /// Nothing, and it has no mark.
    Flag,
    /// A value, attached or as the next word. The mark is `=`.
    One,
    /// Two values. The mark is `==`.
    Two,
    /// A value only if it is attached. The mark is `[=]`.
    Optional,
    /// Every word up to the next option. The mark is `=*`.
    Many,
    /// All the words that are left. The mark is `...`.
    Rest,
}

const MARKS: [(&str, Arity); 5] = [
    ("[=]", Arity::Optional),
    ("==", Arity::Two),
    ("=*", Arity::Many),
    ("=", Arity::One),
    ("...", Arity::Rest),
];

impl OptionSpec {
    fn split(&self) -> (&str, Arity) {
        for (mark, arity) in MARKS {
            if let Some(names) = self.0.strip_suffix(mark) {
                return (names, arity);
            }
        }
        (&self.0, Arity::Flag)
    }

    /// Each way to spell it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.split().0.split(' ')
    }

    pub fn arity(&self) -> Arity {
        self.split().1
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// As the file has it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
