//! Follows bash's control flow down to its simple commands.

use std::{cell::Cell, rc::Rc};

use brush_parser::ast::{
    CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoFileRedirectKind as Kind,
    {self},
};

use super::{
    Redirect, Word,
    launch::Call,
    scope::ARGUMENTS,
    syntax,
    walker::{Stream, Walker},
};
use crate::text;

/// Loops over known words are unrolled, up to this many rounds in all.
const MAX_ROUNDS: usize = 256;
const MAX_SOURCE: usize = 4096;

pub struct Function {
    body: ast::FunctionBody,
    called: Cell<bool>,
    running: Cell<bool>,
}

impl Walker {
    pub fn bash(&mut self, line: &str, input: &Stream) -> Stream {
        if !self.spend(line.len()) {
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
        let outputs = items.map(|ast::CompoundListItem(chain, separator)| match separator {
            ast::SeparatorOperator::Async => self.subshell(|walker| walker.chain(chain, input)),
            ast::SeparatorOperator::Sequence => self.chain(chain, input),
        });
        concatenate(outputs.collect())
    }

    /// Commands joined by `&&` and `||`. Success is assumed, except of a test.
    fn chain(&mut self, chain: &ast::AndOrList, input: &Stream) -> Stream {
        let mut outputs = vec![self.pipeline(&chain.first, input)];
        if chain.additional.is_empty() {
            return outputs.remove(0);
        }
        let mut rest = |walker: &mut Self| {
            for link in &chain.additional {
                match link {
                    ast::AndOr::And(next) => outputs.push(walker.pipeline(next, input)),
                    ast::AndOr::Or(next) => walker.branches([next], |walker, next| {
                        let output = walker.pipeline(next, input);
                        outputs.extend(output.text.is_some().then_some(output));
                    }),
                }
            }
        };
        if is_test(&chain.first) {
            self.branches([()], |walker, ()| rest(walker));
        } else {
            let mark = self.scope.mark();
            rest(self);
            self.scope.doubt_reassignments(mark);
        }
        concatenate(outputs)
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: &Stream) -> Stream {
        match pipeline.seq.as_slice() {
            [only] => self.command(only, input),
            stages => stages.iter().fold(input.clone(), |input, stage| {
                self.subshell(|walker| walker.command(stage, &input))
            }),
        }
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
                    called: false.into(),
                    running: false.into(),
                };
                self.functions
                    .insert(definition.fname.value.clone(), function.into());
                Stream::of(Word::default())
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.redirect_block(redirects, input);
                self.test(&test.expr);
                Stream::default()
            }
        }
    }

    fn test(&mut self, test: &ast::ExtendedTestExpr) {
        use ast::ExtendedTestExpr::{And, BinaryTest, Not, Or, Parenthesized, UnaryTest};
        match test {
            And(left, right) | Or(left, right) => {
                [left, right].into_iter().for_each(|side| self.test(side))
            }
            Not(inner) | Parenthesized(inner) => self.test(inner),
            UnaryTest(_, word) => drop(self.value(&word.value)),
            BinaryTest(_, left, right) => drop([left, right].map(|word| self.value(&word.value))),
        }
    }

    fn compound(&mut self, compound: &Compound, input: &Stream) -> Stream {
        let visit = |walker: &mut Self, list: &ast::CompoundList| drop(walker.list(list, input));
        match compound {
            Compound::BraceGroup(group) => return self.list(&group.list, input),
            Compound::Subshell(subshell) => {
                return self.subshell(|walker| walker.list(&subshell.list, input));
            }
            Compound::Coprocess(coprocess) => {
                drop(self.subshell(|walker| walker.command(&coprocess.body, &Stream::default())))
            }
            Compound::Arithmetic(arithmetic) => drop(self.arithmetic(&arithmetic.expr.value)),
            Compound::ArithmeticForClause(clause) => {
                for expression in [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten()
                {
                    self.arithmetic(&expression.value);
                }
                self.branches([&clause.body.list], visit);
            }
            Compound::ForClause(clause) => {
                let values = match &clause.values {
                    Some(values) => values
                        .iter()
                        .flat_map(|value| self.words(&value.value))
                        .collect(),
                    None => self.words("\"$@\""),
                };
                self.unroll(values, |walker, value| {
                    walker.scope.set(&clause.variable_name, vec![value]);
                    visit(walker, &clause.body.list);
                });
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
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
            Compound::IfClause(clause) => {
                visit(self, &clause.condition);
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .map(|other| (other.condition.as_ref(), &other.body));
                self.branches(
                    [(None, &clause.then)].into_iter().chain(others),
                    |walker, (condition, body)| {
                        condition
                            .into_iter()
                            .chain([body])
                            .for_each(|list| visit(walker, list));
                    },
                );
            }
            Compound::CaseClause(clause) => {
                for word in clause
                    .cases
                    .iter()
                    .flat_map(|case| &case.patterns)
                    .chain([&clause.value])
                {
                    self.value(&word.value);
                }
                self.branches(
                    clause.cases.iter().filter_map(|case| case.cmd.as_ref()),
                    visit,
                );
            }
        }
        Stream {
            text: None,
            from: self.commands.len().checked_sub(1).map(|last| last as u32),
        }
    }

    /// Visits a loop's body for each value, or once with an unknown one if there are none or too many.
    pub fn unroll(&mut self, mut values: Vec<Word>, mut visit: impl FnMut(&mut Self, Word)) {
        if values.is_empty() || self.rounds * values.len() > MAX_ROUNDS {
            values = vec![Word::unknown("item")];
        }
        let outer = self.rounds;
        self.rounds *= values.len();
        self.branches([values], |walker, values| {
            values.into_iter().for_each(|value| visit(walker, value))
        });
        self.rounds = outer;
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, input: &Stream) -> Stream {
        let mut call = Call {
            input: input.clone(),
            ..Call::default()
        };
        let (mut assignments, mut source) = (Vec::new(), Vec::new());
        let name = simple.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) = (
            simple.prefix.iter().flat_map(|items| &items.0),
            simple.suffix.iter().flat_map(|items| &items.0),
        );
        for item in prefix.chain(&name).chain(suffix) {
            let declares = call
                .words
                .first()
                .is_none_or(|name| is_declaration(&name.text));
            match item {
                Item::AssignmentWord(assignment, _) if declares => {
                    let (name, value) = self.assignment(assignment);
                    // Each assignment of a bare list sees the ones before it.
                    match call.words.first() {
                        None if simple.word_or_name.is_some() => {
                            assignments.push((name, Word::join(&value, " ")))
                        }
                        Some(word) if word.text == "export" => {
                            self.scope.export(&name, Word::join(&value, " "))
                        }
                        _ => self.scope.set(&name, value),
                    }
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    call.words.extend(self.words(&word.value))
                }
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut call),
                Item::ProcessSubstitution(_, subshell) => {
                    let output =
                        self.subshell(|walker| walker.list(&subshell.list, &Stream::default()));
                    call.words.push(Word::literal("/dev/stdin"));
                    call.input = output;
                }
            }
            source.push(written(item));
        }
        call.source = text::clip(&source.join(" "), MAX_SOURCE).into_owned();
        call.env = assignments;
        if call.words.is_empty() && call.redirects.is_empty() {
            return Stream::of(Word::default());
        }
        match call
            .words
            .first()
            .and_then(|name| self.functions.get(&name.text))
            .filter(|function| !function.running.get())
        {
            Some(function) => {
                let (function, arguments) = (function.clone(), call.words.split_off(1));
                let input = call.input.clone();
                self.bare_redirects(call);
                self.call(&function, Some(arguments), &input)
            }
            None => self.launch(call),
        }
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> (String, Vec<Word>) {
        let mut value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => vec![self.value(&word.value)],
            ast::AssignmentValue::Array(items) => items
                .iter()
                .flat_map(|(_, word)| self.words(&word.value))
                .collect(),
        };
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.arithmetic(index);
                return (name.clone(), vec![Word::unknown(name)]);
            }
        };
        if assignment.append {
            let earlier = self.scope.get(name).filter(|earlier| {
                earlier.len() < 1000 && earlier.iter().all(|word| word.text.len() < 4096)
            });
            value.splice(
                ..0,
                earlier.map_or_else(|| vec![Word::unknown(name)], |earlier| earlier.to_vec()),
            );
            if matches!(assignment.value, ast::AssignmentValue::Scalar(_)) {
                value = vec![Word::join(&value, "")];
            }
        }
        (name.clone(), value)
    }

    fn call(
        &mut self,
        function: &Function,
        arguments: Option<Vec<Word>>,
        input: &Stream,
    ) -> Stream {
        let outer = self.scope.get(ARGUMENTS).map(|outer| outer.to_vec());
        let set_arguments = |walker: &mut Self, arguments| match arguments {
            Some(arguments) => walker.scope.set(ARGUMENTS, arguments),
            None => walker.scope.forget(ARGUMENTS),
        };
        set_arguments(self, arguments);
        function.called.set(true);
        function.running.set(true);
        let input = self.redirect_block(&function.body.1, input);
        let output = self.nested(|walker| walker.compound(&function.body.0, &input));
        function.running.set(false);
        set_arguments(self, outer);
        output
    }

    /// An agent's shell may outlive the line, and a later one may call these.
    pub fn visit_uncalled_functions(&mut self) {
        for function in self
            .functions
            .values()
            .cloned()
            .collect::<Vec<Rc<Function>>>()
        {
            if !function.called.get() {
                self.subshell(|walker| walker.call(&function, None, &Stream::default()));
            }
        }
    }

    /// Records the redirections of a block, and returns its input.
    fn redirect_block(&mut self, redirects: &Option<ast::RedirectList>, input: &Stream) -> Stream {
        let mut call = Call {
            input: input.clone(),
            ..Call::default()
        };
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut call);
            call.source
                .push_str(&written(&Item::IoRedirect(redirect.clone())));
        }
        let input = call.input.clone();
        self.bare_redirects(call);
        input
    }

    fn bare_redirects(&mut self, call: Call) {
        if !call.redirects.is_empty() {
            self.launch(Call {
                words: Vec::new(),
                ..call
            });
        }
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect, call: &mut Call) {
        use ast::{IoFileRedirectTarget as Target, IoRedirect};
        let (operator, target) = match redirect {
            IoRedirect::HereString(_, word) => {
                return call.input = Stream::of(self.value(&word.value));
            }
            IoRedirect::HereDocument(_, doc) if doc.requires_expansion => {
                return call.input = Stream::of(self.heredoc(&doc.doc.value));
            }
            IoRedirect::HereDocument(_, doc) => {
                return call.input = Stream::of(Word::literal(&doc.doc.value));
            }
            IoRedirect::OutputAndError(target, appends) => {
                (if *appends { ">>" } else { ">" }, target)
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return,
            IoRedirect::File(_, kind, Target::ProcessSubstitution(_, subshell)) => {
                let output =
                    self.subshell(|walker| walker.list(&subshell.list, &Stream::default()));
                return call.input = if matches!(kind, Kind::Read) {
                    output
                } else {
                    call.input.clone()
                };
            }
            IoRedirect::File(_, _, Target::Duplicate(target))
                if target
                    .value
                    .trim_end_matches('-')
                    .bytes()
                    .all(|byte| byte.is_ascii_digit()) =>
            {
                return;
            }
            IoRedirect::File(_, kind, Target::Filename(target) | Target::Duplicate(target)) => {
                match kind {
                    Kind::Read | Kind::DuplicateInput => ("<", target),
                    Kind::Append | Kind::ReadAndWrite => (">>", target),
                    Kind::Write | Kind::Clobber | Kind::DuplicateOutput => (">", target),
                }
            }
        };
        for target in self.words(&target.value) {
            if operator == "<" {
                call.input = Stream {
                    text: self.written_file(&target),
                    from: None,
                };
            } else if !matches!(redirect, IoRedirect::File(Some(2..), ..)) {
                call.output = Some(Redirect {
                    operator,
                    target: target.clone(),
                });
            }
            call.redirects.push(Redirect { operator, target });
        }
    }
}

fn is_declaration(name: &str) -> bool {
    matches!(
        name,
        "export" | "local" | "declare" | "typeset" | "readonly"
    )
}

fn is_test(pipeline: &ast::Pipeline) -> bool {
    match pipeline.seq.last() {
        Some(ast::Command::Simple(simple)) => simple
            .word_or_name
            .as_ref()
            .is_some_and(|name| matches!(name.value.as_str(), "[" | "test" | "false" | "grep")),
        other => matches!(other, Some(ast::Command::ExtendedTest(..))),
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

/// An item as written, without a heredoc's body.
fn written(item: &Item) -> String {
    match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => {
            text::clip(&word.value, MAX_SOURCE).into_owned()
        }
        Item::IoRedirect(ast::IoRedirect::HereDocument(_, doc)) => {
            format!("<<{}", doc.here_end.value)
        }
        Item::ProcessSubstitution(..)
        | Item::IoRedirect(ast::IoRedirect::File(
            _,
            _,
            ast::IoFileRedirectTarget::ProcessSubstitution(..),
        )) => "<(…)".to_owned(),
        Item::IoRedirect(redirect) => redirect.to_string(),
    }
}
