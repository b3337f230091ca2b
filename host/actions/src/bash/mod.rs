//! Follows bash's control flow down to its simple commands.
//!
//! Both sides of a branch are visited, and what either changes is unknown afterwards. In a script, a branch whose
//! condition is known to fail is passed over, so that `./dev.sh test` does not count as `./dev.sh reset`.

mod braces;
mod builtins;
mod conditions;
mod expand;
mod fish;
mod scan;
mod simple;
pub mod syntax;
mod zsh;

use std::{cell::Cell, rc::Rc};

use brush_parser::ast::{self, CompoundCommand as Compound};

use crate::{
    Word,
    walk::{Stream, Walker, scope::ARGUMENTS},
    wildcard,
};

/// A shell function.
pub struct Function {
    body: ast::FunctionBody,
    is_called: Cell<bool>,
    is_running: Cell<bool>,
}

impl Walker {
    /// Reads a bash line in the current shell.
    pub fn bash(&mut self, line: &str, input: &Stream) -> Stream {
        if !self.spend(line.len()) || !self.has_room_for(line) {
            return Stream::default();
        }
        match syntax::parse(line) {
            Ok(program) => self.sequence(
                program.complete_commands.iter().flat_map(|list| &list.0),
                input,
            ),
            Err(why) => {
                self.give_up(why);
                Stream::default()
            }
        }
    }

    fn list(&mut self, list: &ast::CompoundList, input: &Stream) -> Stream {
        self.nested(|walker| walker.sequence(list.0.iter(), input))
    }

    fn sequence<'a>(
        &mut self,
        items: impl Iterator<Item = &'a ast::CompoundListItem>,
        input: &Stream,
    ) -> Stream {
        let mut outputs = Vec::new();
        for ast::CompoundListItem(chain, separator) in items {
            outputs.push(match separator {
                ast::SeparatorOperator::Async => {
                    self.has_background = true;
                    self.subshell(|walker| walker.chain(chain, input))
                }
                ast::SeparatorOperator::Sequence => self.chain(chain, input),
            });
            // After a `cd` that fails, the next command runs where the shell was.
            if std::mem::take(&mut self.has_failed_cd) && !conditions::leaves_on_failure(chain) {
                self.scope.set_dir(None);
            }
        }
        concatenate(outputs)
    }

    /// Commands joined by `&&` and `||`. Success is assumed, except of a test.
    fn chain(&mut self, chain: &ast::AndOrList, input: &Stream) -> Stream {
        let first = self.pipeline(&chain.first, input);
        if chain.additional.is_empty() {
            return first;
        }
        let is_test = conditions::is_test(&chain.first);
        let outcome = self.outcome_of_pipeline(&chain.first);
        let mut outputs = vec![first];
        if is_test && outcome.is_none() {
            self.perhaps(|walker| walker.links(chain, None, input, &mut outputs));
        } else {
            let mark = self.scope.mark();
            self.links(chain, outcome, input, &mut outputs);
            self.scope.doubt_reassignments(mark);
        }
        concatenate(outputs)
    }

    /// The rest of a chain, given whether its first command is known to succeed.
    fn links(
        &mut self,
        chain: &ast::AndOrList,
        mut outcome: Option<bool>,
        input: &Stream,
        outputs: &mut Vec<Stream>,
    ) {
        let outer = self.position;
        let mut previous = Some(&chain.first);
        for link in &chain.additional {
            match link {
                ast::AndOr::And(_) if outcome == Some(false) => {}
                ast::AndOr::Or(_) if outcome == Some(true) => {}
                ast::AndOr::And(next) => {
                    let is_plain = |pipeline: &ast::Pipeline| {
                        !pipeline.bang
                            && matches!(pipeline.seq.last(), Some(ast::Command::Simple(_)))
                    };
                    if previous.is_some_and(is_plain) {
                        self.position.follows = self.commands.len().checked_sub(1);
                    }
                    self.position.test_held = Some(!chain.first.bang);
                    outputs.push(self.pipeline(next, input));
                    previous = Some(next);
                    outcome = None;
                }
                ast::AndOr::Or(next) => {
                    self.position.follows = outer.follows;
                    self.position.test_held = Some(chain.first.bang);
                    self.perhaps(|walker| {
                        let output = walker.pipeline(next, input);
                        if output.text.is_some() {
                            outputs.push(output);
                        }
                    });
                    previous = None;
                    outcome = None;
                }
            }
        }
        self.position = outer;
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: &Stream) -> Stream {
        if let [only] = pipeline.seq.as_slice() {
            return self.command(only, input);
        }
        let mut stream = input.clone();
        for stage in &pipeline.seq {
            stream = self.subshell(|walker| walker.command(stage, &stream));
        }
        stream
    }

    fn command(&mut self, command: &ast::Command, input: &Stream) -> Stream {
        if !self.spend(64) {
            return Stream::default();
        }
        match command {
            ast::Command::Simple(simple) => self.simple(simple, input),
            ast::Command::Compound(compound, redirects) => {
                let input = self.redirect_block(redirects, input);
                self.compound(compound, &input)
            }
            ast::Command::Function(definition) => {
                let function = Function {
                    body: definition.body.clone(),
                    is_called: false.into(),
                    is_running: false.into(),
                };
                self.functions
                    .insert(definition.fname.value.clone(), function.into());
                Stream::empty()
            }
        }
    }

    fn compound(&mut self, compound: &Compound, input: &Stream) -> Stream {
        match compound {
            Compound::BraceGroup(group) => return self.list(&group.list, input),
            Compound::Subshell(subshell) => {
                return self.subshell(|walker| walker.list(&subshell.list, input));
            }
            Compound::Coprocess(coprocess) => {
                self.subshell(|walker| walker.command(&coprocess.body, &Stream::default()));
            }
            Compound::Arithmetic(arithmetic) => {
                self.arithmetic(&arithmetic.expr.value);
            }
            Compound::ArithmeticForClause(clause) => {
                for expression in [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten()
                {
                    self.arithmetic(&expression.value);
                }
                self.unroll(Vec::new(), |walker, _| {
                    walker.list(&clause.body.list, input);
                });
            }
            Compound::ExtendedTest(test) => {
                self.extended_test(&test.expr);
                return Stream::default();
            }
            Compound::ForClause(clause) => self.for_loop(clause, input),
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.while_loop(clause, input)
            }
            Compound::IfClause(clause) => self.if_clause(clause, input),
            Compound::CaseClause(clause) => self.case_clause(clause, input),
        }
        Stream {
            text: None,
            from: self.commands.len().checked_sub(1),
        }
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, input: &Stream) {
        let values = match &clause.values {
            Some(values) => values
                .iter()
                .flat_map(|value| self.words(&value.value))
                .collect(),
            None => self.words("\"$@\""),
        };
        if values.is_empty() && self.is_in_script() {
            return;
        }
        self.unroll(values, |walker, value| {
            walker.scope.set(&clause.variable_name, vec![value]);
            walker.list(&clause.body.list, input);
        });
    }

    fn while_loop(&mut self, clause: &ast::WhileOrUntilClauseCommand, input: &Stream) {
        let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
        self.unroll(input.items().unwrap_or_default(), |walker, line| {
            let line = Stream {
                from: input.from,
                ..Stream::of(line)
            };
            walker.list(condition, if input.text.is_some() { &line } else { input });
            walker.list(&body.list, &Stream::default());
        });
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand, input: &Stream) {
        let others = clause
            .elses
            .iter()
            .flatten()
            .map(|other| (other.condition.as_ref(), &other.body));
        let mut possible = Vec::new();
        for (condition, body) in [(Some(&clause.condition), &clause.then)]
            .into_iter()
            .chain(others)
        {
            let outcome = match condition {
                Some(condition) => {
                    self.list(condition, input);
                    self.outcome_of_list(condition)
                }
                None => Some(true),
            };
            match outcome {
                Some(false) => {}
                Some(true) if possible.is_empty() => {
                    self.list(body, input);
                    return;
                }
                Some(true) => {
                    possible.push(body);
                    break;
                }
                None => possible.push(body),
            }
        }
        let is_negated = clause
            .condition
            .0
            .first()
            .is_some_and(|item| item.0.first.bang);
        self.branches(possible, |walker, body| {
            walker.position.test_held = Some(std::ptr::eq(body, &clause.then) != is_negated);
            walker.list(body, input);
        });
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, input: &Stream) {
        let value = self.value(&clause.value.value);
        let falls_through =
            |case: &ast::CaseItem| !matches!(case.post_action, ast::CaseItemPostAction::ExitCase);
        let is_decided =
            self.is_in_script() && value.is_known() && !clause.cases.iter().any(falls_through);
        let mut possible = Vec::new();
        for case in &clause.cases {
            let patterns: Vec<Word> = case
                .patterns
                .iter()
                .map(|pattern| self.value(&pattern.value))
                .collect();
            let is_plain =
                |pattern: &Word| pattern.is_known() && !pattern.text.contains(['?', '[', '(']);
            let fits = patterns
                .iter()
                .any(|pattern| wildcard(&pattern.text, &value.text));
            if !is_decided || fits || !patterns.iter().all(is_plain) {
                possible.extend(case.cmd.iter());
            }
            if is_decided && fits {
                break;
            }
        }
        self.branches(possible, |walker, body| {
            walker.list(body, input);
        });
    }

    pub fn call_function(
        &mut self,
        function: &Function,
        arguments: Option<Vec<Word>>,
        input: &Stream,
    ) -> Stream {
        let outer = self.scope.get(ARGUMENTS).map(|outer| outer.to_vec());
        self.set_arguments(arguments);
        function.is_called.set(true);
        function.is_running.set(true);
        let input = self.redirect_block(&function.body.1, input);
        let output = self.nested(|walker| walker.compound(&function.body.0, &input));
        function.is_running.set(false);
        self.set_arguments(outer);
        output
    }

    fn set_arguments(&mut self, arguments: Option<Vec<Word>>) {
        match arguments {
            Some(arguments) => self.scope.set(ARGUMENTS, arguments),
            None => self.scope.forget(ARGUMENTS),
        }
    }

    /// An agent's shell may outlive the line, and a later one may call these.
    pub fn visit_uncalled_functions(&mut self) {
        let functions: Vec<Rc<Function>> = self.functions.values().cloned().collect();
        for function in functions {
            if !function.is_called.get() {
                self.subshell(|walker| walker.call_function(&function, None, &Stream::default()));
            }
        }
    }
}

/// What several commands print together: known only if each part is.
fn concatenate(mut outputs: Vec<Stream>) -> Stream {
    if outputs.len() == 1 {
        return outputs.remove(0);
    }
    let size: Option<usize> = outputs
        .iter()
        .map(|output| Some(output.text.as_ref()?.text.len()))
        .sum();
    let text = size.filter(|size| *size < 1 << 20).map(|_| {
        let parts: Vec<Word> = outputs
            .iter()
            .filter_map(|output| output.text.as_deref().cloned())
            .collect();
        Word::join(&parts, "").into()
    });
    Stream {
        text,
        from: outputs.iter().rev().find_map(|output| output.from),
    }
}
