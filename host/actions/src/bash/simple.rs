//! Expands a simple command: its assignments, words and redirections.

use std::mem;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind as RedirectKind,
    IoFileRedirectTarget as Target, IoRedirect,
};

use crate::{
    Action, Kind, Redirect, Word,
    analysis::Sink,
    walk::{Call, Stream, Walker},
    word,
};

const MAX_SOURCE: usize = 4096;
/// Builtins whose arguments are assignments.
const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];
/// Builtins that put their arguments or input into the environment.
const LOADERS: [&str; 4] = ["export", "eval", "source", "."];

impl Walker {
    pub(super) fn simple(&mut self, simple: &ast::SimpleCommand, input: &Stream) -> Stream {
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|items| &items.0);
        let suffix = simple.suffix.iter().flat_map(|items| &items.0);
        let items: Vec<&Item> = prefix.chain(&name).chain(suffix).collect();

        let mut call = Call {
            input: input.clone(),
            ..Call::default()
        };
        let first_substitution = self.commands.len();
        let outer_sink = self.position.sink;
        for (at, item) in items.iter().enumerate() {
            let program = call.words.first().map_or("", |name| name.text.as_str());
            // `env` with no command after the variables would print them.
            let loads = LOADERS.contains(&program) || (program == "env" && at + 1 < items.len());
            self.position.sink = match program {
                _ if loads => Sink::Environment,
                "echo" | "printf" | "" => Sink::Shown,
                _ => Sink::Argument,
            };
            self.expand_item(item, name.is_some(), &mut call);
        }
        self.position.sink = outer_sink;
        call.substitutions = first_substitution..self.commands.len();
        let written: Vec<String> = items.into_iter().map(as_written).collect();
        call.source = word::clip(&written.join(" "), MAX_SOURCE);

        if call.words.is_empty() && call.redirects.is_empty() {
            return Stream::empty();
        }
        self.run_simple(call)
    }

    fn expand_item(&mut self, item: &Item, has_program: bool, call: &mut Call) {
        let program = call.words.first().map(|name| name.text.as_str());
        match item {
            Item::AssignmentWord(assignment, _)
                if program.is_none_or(|name| DECLARATIONS.contains(&name)) =>
            {
                self.position.sink = Sink::Variable;
                let (name, value) = self.assignment(assignment);
                // Each assignment of a bare list sees the ones before it.
                match program {
                    None if has_program => call.env.push((name, Word::join(&value, " "))),
                    Some("export") => self.scope.export(&name, Word::join(&value, " ")),
                    _ => self.scope.set(&name, value),
                }
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                call.words.extend(self.words(&word.value))
            }
            Item::IoRedirect(redirect) => self.redirect(redirect, call),
            Item::ProcessSubstitution(_, subshell) => {
                call.input =
                    self.subshell(|walker| walker.list(&subshell.list, &Stream::default()));
                call.words.push(Word::literal("/dev/stdin"));
            }
        }
    }

    /// Calls the function of that name, or else starts the program.
    fn run_simple(&mut self, mut call: Call) -> Stream {
        let Some(function) = call
            .words
            .first()
            .and_then(|name| self.functions.get(&name.text))
            .cloned()
        else {
            return self.launch(call);
        };
        if function.is_running.get() {
            // A function that pipes itself into itself doubles without end.
            let feeds_itself = call
                .input
                .from
                .is_some_and(|from| self.commands[from].words == call.words);
            let is_bomb = feeds_itself && call.words.len() == 1;
            let name = call.words[0].text.clone();
            let output = self.launch(call);
            if is_bomb {
                self.actions.push(Action {
                    command: output.from,
                    ..Action::new(Kind::ProcessForkBomb, name)
                });
            }
            return output;
        }
        let arguments = call.words.split_off(1);
        let input = call.input.clone();
        self.bare_redirects(call);
        self.call_function(&function, Some(arguments), &input)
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
            let is_modest = |earlier: &[Word]| {
                earlier.len() < 1000 && earlier.iter().all(|word| word.text.len() < 4096)
            };
            let earlier = match self.scope.get(name) {
                Some(earlier) if is_modest(&earlier) => earlier.to_vec(),
                _ => vec![Word::unknown(name)],
            };
            value.splice(..0, earlier);
            if matches!(assignment.value, ast::AssignmentValue::Scalar(_)) {
                value = vec![Word::join(&value, "")];
            }
        }
        (name.clone(), value)
    }

    /// Records the redirections of a block, and returns its input.
    pub(super) fn redirect_block(
        &mut self,
        redirects: &Option<ast::RedirectList>,
        input: &Stream,
    ) -> Stream {
        let mut call = Call {
            input: input.clone(),
            ..Call::default()
        };
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut call);
            call.source
                .push_str(&as_written(&Item::IoRedirect(redirect.clone())));
        }
        let input = mem::take(&mut call.input);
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

    fn redirect(&mut self, redirect: &IoRedirect, call: &mut Call) {
        match redirect {
            IoRedirect::HereString(_, word) => call.input = Stream::of(self.value(&word.value)),
            IoRedirect::HereDocument(_, doc) if doc.requires_expansion => {
                call.input = Stream::of(self.heredoc(&doc.doc.value))
            }
            IoRedirect::HereDocument(_, doc) => {
                call.input = Stream::of(Word::literal(&doc.doc.value))
            }
            IoRedirect::OutputAndError(target, true) => {
                self.redirect_file(">>", target, true, call)
            }
            IoRedirect::OutputAndError(target, false) => {
                self.redirect_file(">", target, true, call)
            }
            IoRedirect::File(_, _, Target::Fd(_)) => {}
            IoRedirect::File(_, _, Target::Duplicate(target)) if is_descriptor(&target.value) => {}
            IoRedirect::File(_, kind, Target::ProcessSubstitution(_, subshell)) => {
                let output =
                    self.subshell(|walker| walker.list(&subshell.list, &Stream::default()));
                if matches!(kind, RedirectKind::Read) {
                    call.input = output;
                }
            }
            IoRedirect::File(
                descriptor,
                kind,
                Target::Filename(target) | Target::Duplicate(target),
            ) => {
                let operator = match kind {
                    RedirectKind::Read | RedirectKind::DuplicateInput => "<",
                    RedirectKind::Append | RedirectKind::ReadAndWrite => ">>",
                    RedirectKind::Write | RedirectKind::Clobber | RedirectKind::DuplicateOutput => {
                        ">"
                    }
                };
                self.redirect_file(
                    operator,
                    target,
                    descriptor.is_none_or(|number| number < 2),
                    call,
                );
            }
        }
    }

    fn redirect_file(
        &mut self,
        operator: &'static str,
        target: &ast::Word,
        is_standard: bool,
        call: &mut Call,
    ) {
        for target in self.words(&target.value) {
            if operator == "<" {
                call.input = Stream {
                    text: self.written_file(&target),
                    from: None,
                };
            } else if is_standard {
                call.output = Some(Redirect {
                    operator,
                    target: target.clone(),
                });
            }
            call.redirects.push(Redirect { operator, target });
        }
    }
}

fn is_descriptor(target: &str) -> bool {
    target
        .trim_end_matches('-')
        .bytes()
        .all(|byte| byte.is_ascii_digit())
}

/// An item as written, without a heredoc's body.
fn as_written(item: &Item) -> String {
    match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => word::clip(&word.value, MAX_SOURCE),
        Item::IoRedirect(IoRedirect::HereDocument(_, doc)) => format!("<<{}", doc.here_end.value),
        Item::ProcessSubstitution(..)
        | Item::IoRedirect(IoRedirect::File(_, _, Target::ProcessSubstitution(..))) => {
            "<(…)".to_owned()
        }
        Item::IoRedirect(redirect) => redirect.to_string().replacen("& ", "&", 1),
    }
}
