//! Records one command, and follows it into whatever it starts.

use std::{
    ops::Range,
    rc::Rc,
    sync::{Arc, LazyLock},
};

use super::{Stream, Walker};
use crate::{
    Arguments, Command, Dialect, Kind, Redirect, Word, arguments,
    catalog::format::{Form, Prints, Program},
    path,
};

/// A program in one of these folders is the one that the catalogue describes. Elsewhere it only has the name.
const SYSTEM_FOLDERS: [&str; 5] = ["/bin", "/sbin", "/usr", "/opt/homebrew", "C:/Windows"];
/// Variables that leave what any program does as it is. Another may make it run something, as `PAGER` does.
const INERT_VARIABLES: [&str; 9] = [
    "LANG", "LC_*", "TZ", "*COLOR*", "TERM", "COLUMNS", "CI", "IFS", "*_TOKEN",
];

/// A simple command, expanded and about to start.
#[derive(Clone, Default)]
pub struct Call {
    pub words: Vec<Word>,
    pub env: Vec<(String, Word)>,
    pub redirects: Vec<Redirect>,
    /// The redirection that takes its standard output.
    pub output: Option<Redirect>,
    pub input: Stream,
    pub source: String,
    /// The shell that starts it, which may have its own names for programs.
    pub dialect: Dialect,
    /// The commands whose output is among its words.
    pub substitutions: Range<usize>,
}

impl Call {
    /// A command that this one starts.
    pub fn inner(&self, words: Vec<Word>) -> Self {
        Self {
            words,
            input: self.input.clone(),
            source: self.source.clone(),
            substitutions: self.substitutions.clone(),
            ..Self::default()
        }
    }

    /// The words after the program.
    pub fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }
}

/// A call that has been read by the catalogue, and recorded.
pub struct Invocation {
    pub call: Call,
    /// The program's name as rules see it.
    pub name: String,
    pub program: Arc<Program>,
    pub arguments: Arc<Arguments>,
    /// The directory that its paths start from, after an option such as `-C`.
    pub dir: Option<String>,
    /// Its index among the commands.
    pub index: usize,
}

impl Invocation {
    pub fn form(&self) -> Option<&Form> {
        self.program.forms.get(self.arguments.form?)
    }

    /// The program and its subcommand.
    pub fn title(&self) -> String {
        let mut words = vec![self.name.as_str()];
        words.extend(self.arguments.subcommand.iter().map(String::as_str));
        words.join(" ")
    }
}

/// The text that a command prints, where that is known.
pub type Printed = Option<Rc<Word>>;

impl Walker {
    /// Reads one simple command, and returns its output.
    pub fn launch(&mut self, call: Call) -> Stream {
        let size = call
            .words
            .iter()
            .map(|word| word.text.len() + 8)
            .sum::<usize>()
            + call.source.len();
        if !self.spend(size) {
            return Stream::default();
        }
        let redirected = call.output.clone();
        let output = self.nested(|walker| walker.start(call));
        let Some(redirect) = redirected else {
            return output;
        };
        self.remember_file(&redirect, &output);
        Stream::empty()
    }

    /// Keeps what a redirection writes, in case the line goes on to run it.
    pub fn remember_file(&mut self, redirect: &Redirect, content: &Stream) {
        let Some(path) = path::resolve(self.scope.dir().as_deref(), &redirect.target.text) else {
            return;
        };
        let mut whole = content.text.clone();
        if redirect.operator == ">>"
            && let Some(added) = &content.text
            && let Some(earlier) = self
                .read_file(&path)
                .filter(|earlier| earlier.len() < 1 << 14)
        {
            whole = Some(Word::literal(format!("{earlier}{}", added.text)).into());
        }
        self.written.insert(path, whole);
    }

    fn start(&mut self, call: Call) -> Stream {
        let invocation = self.identify(call);
        if let Some(inner) = self.wrapped_command(&invocation) {
            return self.run_wrapper(invocation, inner);
        }
        self.record(&invocation, true);
        let first_action = self.actions.len();
        let text = self.follow(&invocation);
        self.add_redirects(&invocation, &text, first_action);
        Stream {
            text,
            from: Some(invocation.index),
        }
    }

    /// Finds a call's program in the catalogue, and parses its arguments.
    fn identify(&mut self, mut call: Call) -> Invocation {
        static UNKNOWN_PROGRAM: LazyLock<Arc<Program>> = LazyLock::new(Arc::default);
        let mut name = call.words.first().map(Word::program).unwrap_or_default();
        let mut program = self.program(&name);
        if let Some(alias) = self.context.catalog.find_alias(&name, call.dialect) {
            // Outside Windows, PowerShell's `rm -rf` is the system's own.
            let is_native =
                program.is_some() && arguments::parse(&alias, call.args()).has_unknown_option();
            if call.dialect == Dialect::Cmd {
                program = Some(alias);
            } else if !is_native {
                name = alias.name.clone();
                call.words[0] = Word::literal(&name);
                program = Some(alias);
            }
        }
        let program = program.unwrap_or_else(|| UNKNOWN_PROGRAM.clone());
        let arguments = Arc::new(arguments::parse(&program, call.args()));

        let mut dir = self.scope.dir();
        if let Some(option) = &program.directory {
            for to in arguments.values(option) {
                dir = path::resolve(dir.as_deref(), &to.text);
            }
        }
        Invocation {
            call,
            name,
            program,
            arguments,
            dir,
            index: self.commands.len(),
        }
    }

    /// Adds the invocation to the commands.
    pub(super) fn record(&mut self, invocation: &Invocation, is_listed: bool) {
        let call = &invocation.call;
        let stdin = call
            .input
            .text
            .as_ref()
            .filter(|input| self.spend(input.text.len()));
        let prints = invocation
            .form()
            .map(|form| form.prints)
            .unwrap_or_default();
        let is_discarded = call
            .output
            .as_ref()
            .is_some_and(|output| output.target.text == "/dev/null")
            && prints == Prints::Lines;
        self.commands.push(Command {
            program: invocation.name.clone(),
            words: call.words.clone(),
            arguments: invocation.arguments.clone(),
            wrappers: self.wrappers.clone(),
            env: call
                .env
                .iter()
                .map(|(name, value)| (name.clone(), value.text.clone()))
                .collect(),
            redirects: call.redirects.clone(),
            dir: self.scope.dir(),
            remote: self.scope.is_remote(),
            piped_from: call.input.from,
            source: call.source.clone(),
            stdin: stdin.map(|input| input.text.as_str().into()),
            code: Vec::new(),
            chain: self.scripts.chain.clone(),
            is_listed: is_listed && !self.is_in_script(),
            is_wrapper: !is_listed,
            prints: if is_discarded {
                Prints::Summary
            } else {
                prints
            },
            pattern: None,
            sink: self.position.sink,
            substitutions: call.substitutions.clone(),
            follows: self.position.follows,
        });
    }

    /// Adds the actions of a command that is no wrapper.
    fn follow(&mut self, invocation: &Invocation) -> Printed {
        let name = invocation.call.words.first()?;
        // A file of the project is read as a script, and is also judged by its name. Neither can hide the other.
        // cmd and `uv run` also look for a script in the current directory.
        let has_script_name = super::interpret::EXTENSIONS
            .iter()
            .any(|(extension, _)| name.text.ends_with(extension));
        let is_own_file =
            self.is_outside_system(name) || (has_script_name && invocation.program.name.is_empty());
        let is_read = is_own_file && self.run_executable(invocation, name);
        if (is_own_file && !is_read)
            || invocation.arguments.is_guess
            || has_potent_variable(&invocation.call)
        {
            self.act_on(invocation, Kind::Opaque, &invocation.name);
        }
        if !invocation.program.name.is_empty() && invocation.arguments.asks_for_help() {
            // After an operand, as in `go run . --help`, the option may be meant for another program.
            if !invocation.arguments.operands.is_empty() {
                self.act_on(invocation, Kind::Opaque, &invocation.title());
            }
            return None;
        }
        let Some(form) = invocation.form() else {
            if !is_own_file {
                self.act_on(invocation, Kind::Opaque, &invocation.title());
                self.call_sourced_function(invocation);
            }
            self.add_effects(invocation, &invocation.program.does);
            return None;
        };
        if invocation.arguments.is_dry_run(&invocation.program, form) {
            // A dry run may still build, download or run hooks.
            self.act(
                invocation,
                crate::Action::new(Kind::Opaque, invocation.title()).with("dry-run", "true"),
            );
            return None;
        }

        self.add_effects(invocation, &invocation.program.does);
        self.add_effects(invocation, &form.does);
        if let Some(source) = &form.code {
            return self.interpret(invocation, source);
        }
        if let Some(reader) = form.reader {
            return self.read(invocation, reader);
        }
        if form.runs.is_some() {
            // With no command of its own, it starts a shell or shows the environment.
            self.act_on(invocation, Kind::Opaque, &invocation.title());
        }
        self.builtin(invocation)
    }

    fn is_outside_system(&self, name: &Word) -> bool {
        if !name.text.contains(['/', '\\']) {
            return false;
        }
        let path = path::resolve(self.scope.dir().as_deref(), &name.text).unwrap_or_default();
        !SYSTEM_FOLDERS
            .iter()
            .any(|folder| path::within(&path, folder).is_some())
    }
}

fn has_potent_variable(call: &Call) -> bool {
    let is_inert = |name: &str| {
        INERT_VARIABLES
            .iter()
            .any(|pattern| crate::wildcard(pattern, name))
    };
    call.env
        .iter()
        .any(|(name, value)| !is_inert(name) && !matches!(value.text.as_str(), "" | "cat"))
}
