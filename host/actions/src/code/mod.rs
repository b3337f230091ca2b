//! What code plainly does: the calls in it, and never the text in its strings.
//!
//! In `python3 -c 'shutil.rmtree("data")'`, the call `rmtree` with a path that is spelled out becomes a `delete`.
//! Code can do more than its calls show, so it is opaque as well. Statements for a database are read in full.

mod calls;
mod databases;
mod paths;
mod reachable;
mod sql;
mod tokens;

pub use self::sql::actions_of_sql;
use crate::{
    Action, Dialect, How, Kind, Word,
    catalog::format::{CodeOperands, Language},
    walk::{Invocation, Walker},
};

impl Walker {
    /// Adds the actions of code in any language but a shell's.
    pub fn read_code(&mut self, invocation: &Invocation, language: Language, text: &str) {
        if !self.spend(text.len()) {
            return;
        }
        let first_action = self.actions.len();
        match language {
            Language::Sql
            | Language::Postgres
            | Language::Mysql
            | Language::Sqlite
            | Language::Mssql => self.read_sql(invocation, language, text),
            Language::Redis => {
                let repeats = self.position.repeats;
                for action in text
                    .lines()
                    .filter_map(|line| databases::redis(line, repeats))
                {
                    self.act(invocation, action);
                }
            }
            _ => self.read_program(invocation, language, text),
        }
        // A file's code has no command of its own, so its actions say where they are from.
        if self.is_reading_file_of(invocation) {
            for action in self.actions[first_action..]
                .iter_mut()
                .filter(|action| action.command == Some(invocation.index))
            {
                action.details.push(("in-script", "true".to_owned()));
            }
        }
    }

    /// Whether the code comes from a file that the command runs, and not from the command's own words.
    fn is_reading_file_of(&self, invocation: &Invocation) -> bool {
        self.scripts.chain.len() > self.commands[invocation.index].chain.len()
    }

    fn read_sql(&mut self, invocation: &Invocation, language: Language, text: &str) {
        let has_file = invocation
            .form()
            .and_then(|form| form.code.as_ref())
            .is_some_and(|code| code.operands == CodeOperands::Database);
        let file = invocation.arguments.operands.first().filter(|_| has_file);
        if has_file && file.is_none_or(|file| file.text == ":memory:") {
            return self.act_on(invocation, Kind::Opaque, &invocation.name);
        }
        for mut action in sql::read(text, language) {
            if let Some(file) = file {
                action = action.with(
                    "database",
                    Action::on_path(Kind::Edit, file, invocation.dir.as_deref()).target,
                );
            }
            self.act(invocation, action);
        }
        for included in sql::included_files(text) {
            // Text that the line has written has no file to tell that it includes itself.
            self.nested(|walker| {
                walker.run_file(invocation, language, &Word::literal(included), &[])
            });
        }
        for line in sql::shell_escapes(text) {
            self.run_from_code(invocation, line);
        }
    }

    fn read_program(&mut self, invocation: &Invocation, language: Language, text: &str) {
        let is_file = self.is_reading_file_of(invocation);
        let mut tokens = tokens::tokenize(text, language);
        let reachable_python;
        if is_file && language == Language::Python {
            reachable_python = reachable::python(text, &tokens);
            tokens = tokens::tokenize(&reachable_python, language);
        } else if is_file && language == Language::Javascript {
            tokens = reachable::javascript(&tokens);
        }
        if language != Language::Awk || !calls::awk_only_prints(&tokens) {
            self.act_on(invocation, Kind::Opaque, &invocation.name);
        }
        for line in calls::shell_lines(&tokens, language, text) {
            self.run_from_code(invocation, &line);
        }
        if language == Language::Awk {
            return;
        }
        let home = self.scope.word("HOME").text;
        for mut found in calls::file_calls(&tokens, language, &home) {
            // A program reads its files to use them.
            if is_file && found.kind == Kind::Read {
                found.how = Some(How::Quiet);
            }
            let word = Word {
                glob: found.path.contains('*'),
                text: found.path,
            };
            let action =
                Action::on_path(found.kind, &word, invocation.dir.as_deref()).tree(found.is_tree);
            self.act(
                invocation,
                Action {
                    how: found.how,
                    ..action
                },
            );
        }
        for action in databases::in_code(&tokens, language) {
            self.act(invocation, action);
        }
    }

    /// Reads a shell line that code starts. Its commands are not the line's own.
    fn run_from_code(&mut self, invocation: &Invocation, line: &str) {
        let first = self.commands.len();
        let call = crate::walk::Call {
            input: Default::default(),
            ..invocation.call.clone()
        };
        self.through(&invocation.name, |walker| {
            walker.new_shell(line, Dialect::Bash, None, &call)
        });
        for command in &mut self.commands[first..] {
            command.is_listed = false;
        }
    }
}
