//! Finds the code that a shell, an interpreter or a database client is handed.

use super::{Invocation, Printed, Walker};
use crate::{
    Action, Code, Dialect, How, Kind, Word,
    catalog::format::{CodeOperands, CodeSource, Language, Prints},
    path,
};

/// The language of a file that has no `#!` line, by its extension.
pub const EXTENSIONS: [(&str, Language); 6] = [
    (".py", Language::Python),
    (".sh", Language::Shell),
    (".bash", Language::Shell),
    (".ps1", Language::Powershell),
    (".bat", Language::Cmd),
    (".cmd", Language::Cmd),
];

/// Folders of installed code, which has a function for everything and is known by its name instead.
const LIBRARY_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

impl Walker {
    pub(super) fn interpret(&mut self, invocation: &Invocation, source: &CodeSource) -> Printed {
        let arguments = &invocation.arguments;
        let operands = arguments.operands.as_slice();
        let mut texts: Vec<Word> = source
            .options
            .iter()
            .flat_map(|option| arguments.values(option))
            .cloned()
            .collect();
        let mut files: Vec<&Word> = source
            .files
            .iter()
            .flat_map(|option| arguments.values(option))
            .collect();
        let has_code = !texts.is_empty() || !files.is_empty();
        let mut script_arguments = operands;
        match (source.operands, operands) {
            (CodeOperands::Script, [script, rest @ ..]) if !has_code => {
                files.push(script);
                script_arguments = rest;
                self.run_catalogued_script(invocation);
            }
            (CodeOperands::Line, [line, rest @ ..]) => {
                texts.push(line.clone());
                script_arguments = rest.get(1..).unwrap_or_default();
            }
            (CodeOperands::First, [first, ..]) if !has_code => texts.push(first.clone()),
            (CodeOperands::Each, _) => texts.extend_from_slice(operands),
            (CodeOperands::Database, [_, rest @ ..]) => texts.extend_from_slice(rest),
            (CodeOperands::Joined, [_, ..]) => texts.push(Word::join(operands, " ")),
            _ => {}
        }

        let is_stdin = |file: &Word| matches!(file.text.as_str(), "-" | "/dev/stdin");
        let has_none =
            texts.is_empty() && files.is_empty() && source.operands != CodeOperands::First;
        let reads_input = has_none || files.iter().any(|file| is_stdin(file));
        files.retain(|file| !is_stdin(file));
        if reads_input {
            let redirected = invocation
                .call
                .redirects
                .iter()
                .rfind(|redirect| redirect.operator == "<");
            match (&invocation.call.input.text, redirected) {
                (Some(input), _) => texts.push(Word::clone(input)),
                (None, Some(redirect)) => files.push(&redirect.target),
                (None, None) => self.run_unknown_input(invocation, source.language),
            }
        }

        let mut printed = None;
        for text in &texts {
            printed = self.run_text(invocation, source.language, text, script_arguments);
        }
        for file in files {
            if !self.run_file(invocation, source.language, file, script_arguments) {
                self.act_on(invocation, Kind::Opaque, &file.text);
            }
        }
        printed
    }

    /// `python manage.py flush` and `php artisan db:wipe` run programs that have entries of their own.
    fn run_catalogued_script(&mut self, invocation: &Invocation) {
        let mut words = invocation.arguments.operands.clone();
        words[0] = Word::literal(words[0].program());
        if self.program(&words[0].text).is_some() {
            let mut call = invocation.call.inner(words);
            let inputs = invocation
                .call
                .redirects
                .iter()
                .filter(|redirect| redirect.operator == "<");
            call.redirects.extend(inputs.cloned());
            self.through(&invocation.name, |walker| walker.launch(call));
        }
    }

    /// The code comes through a pipe whose text the line does not show.
    pub fn run_unknown_input(&mut self, invocation: &Invocation, language: Language) {
        self.note_hidden_code(invocation);
        self.act_on(invocation, Kind::Opaque, &invocation.title());
        // As in `cat reset.sql | psql`.
        for file in self.files_printed_by(invocation.call.input.from) {
            self.run_file(invocation, language, &file, &[]);
        }
    }

    /// As in `bash -c "$(cat reset.sh)"`.
    pub fn run_substituted_files(
        &mut self,
        invocation: &Invocation,
        language: Language,
        text: &Word,
    ) {
        let mut substitutions = invocation.call.substitutions.clone();
        if text.text.starts_with(crate::word::UNKNOWN) && substitutions.len() == 1 {
            for file in self.files_printed_by(substitutions.next()) {
                self.run_file(invocation, language, &file, &[]);
            }
        }
    }

    /// The files that a command prints whole.
    pub(super) fn files_printed_by(&self, command: Option<usize>) -> Vec<Word> {
        let Some(from) = command.filter(|from| self.commands[*from].prints == Prints::Lines) else {
            return Vec::new();
        };
        let latest = self.actions.iter().rev().take(64);
        let reads =
            latest.filter(|action| action.command == Some(from) && action.kind == Kind::Read);
        let files: Vec<Word> = reads.map(|action| Word::literal(&action.target)).collect();
        let arguments = &self.commands[from].arguments;
        if arguments.options.is_empty() && files.len() == arguments.operands.len() {
            files
        } else {
            Vec::new()
        }
    }

    /// Notes code that nobody can have read, as it was downloaded or decoded just now.
    fn note_hidden_code(&mut self, invocation: &Invocation) {
        let mut found = Vec::new();
        for feeder in self.feeders(invocation.index) {
            match feeder.prints {
                Prints::Download => found.push((Kind::ShellRunDownload, feeder.program.clone())),
                Prints::Decoded => found.push((Kind::ShellRunDecoded, feeder.program.clone())),
                _ => {}
            }
        }
        for (kind, program) in found {
            self.act_on(invocation, kind, &program);
        }
    }

    /// Reads code that the line spells out.
    pub fn run_text(
        &mut self,
        invocation: &Invocation,
        language: Language,
        text: &Word,
        arguments: &[Word],
    ) -> Printed {
        self.expose(invocation, language, text);
        self.run_substituted_files(invocation, language, text);
        let Some(dialect) = dialect_of(language) else {
            self.read_code(invocation, language, &text.text);
            return None;
        };
        let arguments = Some(arguments).filter(|arguments| !arguments.is_empty());
        self.through(&invocation.name, |walker| {
            walker
                .new_shell(&text.text, dialect, arguments, &invocation.call)
                .text
        })
    }

    /// Makes code known to rules as the command's own.
    pub fn expose(&mut self, invocation: &Invocation, language: Language, text: &Word) {
        if text.text.trim_start().starts_with(crate::word::UNKNOWN) {
            self.note_hidden_code(invocation);
        }
        self.commands[invocation.index].code.push(Code {
            language: name_of(language),
            text: text.text.clone(),
        });
    }

    /// Reads a file of code, and says whether it could.
    pub fn run_file(
        &mut self,
        invocation: &Invocation,
        language: Language,
        file: &Word,
        arguments: &[Word],
    ) -> bool {
        // What the line has just written is as much its own as a heredoc.
        if let Some(text) = self.written_file(file) {
            self.run_text(invocation, language, &text, arguments);
            return true;
        }
        let Some(path) = self.local_path(invocation.dir.as_deref(), file) else {
            return false;
        };
        if path.split('/').any(|part| LIBRARY_FOLDERS.contains(&part)) {
            return false;
        }
        let Some(text) = self.read_file(&path) else {
            return false;
        };
        self.act(invocation, Action::new(Kind::Read, &path).how(How::Quiet));
        if self.written.contains_key(&path) {
            self.act_on(invocation, Kind::Opaque, &path);
        }
        self.inside(invocation, &path, |walker| {
            walker.through(&invocation.name, |walker| {
                walker.run_script(invocation, language, &path, &text, arguments)
            });
        });
        true
    }

    fn run_script(
        &mut self,
        invocation: &Invocation,
        language: Language,
        path: &str,
        text: &str,
        arguments: &[Word],
    ) {
        for name in ["0", "BASH_SOURCE"] {
            self.scope.export(name, Word::literal(path));
        }
        self.scope
            .export("psscriptroot", Word::literal(path::parent(path)));
        match dialect_of(language) {
            Some(dialect) => {
                self.new_shell(text, dialect, Some(arguments), &invocation.call);
            }
            None => self.read_code(invocation, language, text),
        }
    }

    /// Reads a program that is named by its path, if it is a script.
    pub(super) fn run_executable(&mut self, invocation: &Invocation, name: &Word) -> bool {
        let path = self.local_path(self.scope.dir().as_deref(), name);
        let Some(text) = path.as_ref().and_then(|path| self.read_file(path)) else {
            return false;
        };
        let language = match text.strip_prefix("#!") {
            Some(rest) => self.language_of_shebang(rest),
            None => {
                let by_extension = EXTENSIONS
                    .iter()
                    .find(|(extension, _)| name.text.ends_with(extension));
                Some(by_extension.map_or(Language::Shell, |(_, language)| *language))
            }
        };
        let file = Word::literal(path.unwrap_or_default());
        language.is_some_and(|language| {
            self.run_file(invocation, language, &file, invocation.call.args())
        })
    }

    /// The language of the first interpreter that a `#!` line names.
    pub fn language_of_shebang(&mut self, after_mark: &str) -> Option<Language> {
        let line = after_mark.lines().next()?;
        line.split_whitespace().take(6).find_map(|word| {
            let program = self.program(&Word::literal(word).program())?;
            program
                .forms
                .iter()
                .find_map(|form| Some(form.code.as_ref()?.language))
        })
    }
}

fn dialect_of(language: Language) -> Option<Dialect> {
    match language {
        Language::Shell => Some(Dialect::Bash),
        Language::Fish => Some(Dialect::Fish),
        Language::Powershell => Some(Dialect::PowerShell),
        Language::Cmd => Some(Dialect::Cmd),
        _ => None,
    }
}

/// The name under which rules know a language.
fn name_of(language: Language) -> &'static str {
    match language {
        Language::Shell | Language::Fish => "shell",
        Language::Powershell => "powershell",
        Language::Cmd => "cmd",
        Language::Python => "python",
        Language::Javascript => "javascript",
        Language::Ruby => "ruby",
        Language::Perl => "perl",
        Language::Php => "php",
        Language::R => "r",
        Language::Awk => "awk",
        Language::Tcl => "tcl",
        Language::Applescript => "applescript",
        Language::Sql
        | Language::Postgres
        | Language::Mysql
        | Language::Sqlite
        | Language::Mssql => "sql",
        Language::Redis => "redis",
        Language::Mongo => "mongo",
    }
}
