//! Tells whether a test in a script succeeds, where its words settle that.

use brush_parser::ast::{
    self, BinaryPredicate, CompoundCommand as Compound, ExtendedTestExpr, UnaryPredicate,
};

use crate::{Word, walk::Walker, wildcard};

/// Whether a pipeline is run for its outcome, and so may well fail.
pub fn is_test(pipeline: &ast::Pipeline) -> bool {
    match pipeline.seq.last() {
        Some(ast::Command::Simple(simple)) => {
            let name = simple
                .word_or_name
                .as_ref()
                .map_or("", |name| name.value.as_str());
            matches!(name, "[" | "test" | "false" | "grep")
        }
        other => matches!(
            other,
            Some(ast::Command::Compound(Compound::ExtendedTest(_), _))
        ),
    }
}

/// Whether a chain ends the shell or the function if it fails, as `cd x || exit` does.
pub fn leaves_on_failure(chain: &ast::AndOrList) -> bool {
    let leaves = |pipeline: &ast::Pipeline| {
        let text = pipeline.to_string();
        text.split([' ', ';', '\n'])
            .any(|word| matches!(word, "exit" | "return" | "continue" | "break" | "die"))
    };
    chain
        .additional
        .iter()
        .any(|link| matches!(link, ast::AndOr::Or(pipeline) if leaves(pipeline)))
}

impl Walker {
    /// Visits the words of `[[ … ]]`, for the commands that they may hold.
    pub(super) fn extended_test(&mut self, test: &ExtendedTestExpr) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.extended_test(left);
                self.extended_test(right);
            }
            ExtendedTestExpr::Not(inner) => match inner.as_ref() {
                ExtendedTestExpr::UnaryTest(_, word) => {
                    let file = self.value(&word.value);
                    self.note_existence_test(&file, true);
                }
                other => self.extended_test(other),
            },
            ExtendedTestExpr::Parenthesized(inner) => self.extended_test(inner),
            ExtendedTestExpr::UnaryTest(_, word) => {
                let file = self.value(&word.value);
                self.note_existence_test(&file, false);
            }
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                let value = self.value(&left.value);
                self.note_check(&value);
                self.value(&right.value);
            }
        }
    }

    /// Notes that the line looks for a file, as it does before it makes one that is missing.
    pub(super) fn note_existence_test(&mut self, file: &Word, is_negated: bool) {
        self.note_check(file);
        if let Some(path) = crate::path::resolve(self.scope.dir().as_deref(), &file.text) {
            self.tested_files.insert(path, is_negated);
        }
    }

    /// Whether a list that has just been visited succeeds.
    pub(super) fn outcome_of_list(&mut self, list: &ast::CompoundList) -> Option<bool> {
        let [ast::CompoundListItem(chain, _)] = list.0.as_slice() else {
            return None;
        };
        if chain.additional.is_empty() {
            self.outcome_of_pipeline(&chain.first)
        } else {
            None
        }
    }

    /// The same for a pipeline. On the line itself nothing is settled, so that all of it is judged.
    pub(super) fn outcome_of_pipeline(&mut self, pipeline: &ast::Pipeline) -> Option<bool> {
        if !self.is_in_script() {
            return None;
        }
        let outcome = match pipeline.seq.as_slice() {
            [ast::Command::Compound(Compound::ExtendedTest(test), _)] => {
                self.outcome_of_extended(&test.expr)?
            }
            [ast::Command::Simple(_)] if is_test(pipeline) => {
                outcome_of_test(&self.commands.last()?.words)?
            }
            _ => return None,
        };
        Some(outcome != pipeline.bang)
    }

    fn outcome_of_extended(&mut self, test: &ExtendedTestExpr) -> Option<bool> {
        match test {
            ExtendedTestExpr::Not(inner) => Some(!self.outcome_of_extended(inner)?),
            ExtendedTestExpr::Parenthesized(inner) => self.outcome_of_extended(inner),
            ExtendedTestExpr::And(left, right) => {
                Some(self.outcome_of_extended(left)? && self.outcome_of_extended(right)?)
            }
            ExtendedTestExpr::Or(left, right) => {
                Some(self.outcome_of_extended(left)? || self.outcome_of_extended(right)?)
            }
            ExtendedTestExpr::UnaryTest(UnaryPredicate::StringHasZeroLength, word) => {
                Some(self.known(word)?.is_empty())
            }
            ExtendedTestExpr::UnaryTest(UnaryPredicate::StringHasNonZeroLength, word) => {
                Some(!self.known(word)?.is_empty())
            }
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                let pattern = self
                    .known(right)
                    .filter(|pattern| !pattern.contains(['?', '[', '(']))?;
                let fits = wildcard(&pattern, &self.known(left)?);
                match predicate {
                    BinaryPredicate::StringExactlyMatchesPattern => Some(fits),
                    BinaryPredicate::StringDoesNotExactlyMatchPattern => Some(!fits),
                    _ => None,
                }
            }
            ExtendedTestExpr::UnaryTest(..) => None,
        }
    }

    /// A word's value, if it is known and expanding it again starts nothing.
    fn known(&mut self, word: &ast::Word) -> Option<String> {
        if word.value.contains('`') || word.value.contains("$(") {
            return None;
        }
        Some(self.value(&word.value))
            .filter(Word::is_known)
            .map(|word| word.text)
    }
}

fn outcome_of_test(words: &[Word]) -> Option<bool> {
    let texts: Option<Vec<&str>> = words
        .iter()
        .map(|word| word.is_known().then_some(word.text.as_str()))
        .collect();
    match texts?.as_slice() {
        ["false"] => Some(false),
        ["[", terms @ .., "]"] | ["test", terms @ ..] => match terms {
            [left, "=" | "==", right] => Some(left == right),
            [left, "!=", right] => Some(left != right),
            ["-z", text] => Some(text.is_empty()),
            ["-n", text] => Some(!text.is_empty()),
            _ => None,
        },
        _ => None,
    }
}
