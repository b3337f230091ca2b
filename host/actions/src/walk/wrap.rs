//! Programs whose job is to start another.

use std::rc::Rc;

use super::{Call, Invocation, Stream, Walker, scope::ARGUMENTS};
use crate::{
    Dialect, Kind, Word,
    catalog::format::{Language, Launch, Shape},
    word,
};

const SCRIPT_ENDINGS: [&str; 5] = [".sh", ".bash", ".sql", ".py", ".js"];
/// How `concurrently` names package scripts.
const SCRIPT_PREFIXES: [&str; 4] = ["npm:", "yarn:", "pnpm:", "bun:"];

impl Walker {
    /// The words that a wrapper is to run, if the call is one and has any.
    pub(super) fn wrapped_command(&mut self, invocation: &Invocation) -> Option<Vec<Word>> {
        let form = invocation.form()?;
        let launch = form.runs.as_ref()?;
        let arguments = &invocation.arguments;
        if arguments.asks_for_help() || arguments.is_dry_run(&invocation.program, form) {
            return None;
        }
        let mut words: Vec<Word> = match launch.option.as_deref() {
            Some("--") => arguments.after_dashes().to_vec(),
            Some(option) => arguments.values(option).cloned().collect(),
            None => arguments.operands.get(launch.skip..)?.to_vec(),
        };
        if words.is_empty()
            && launch.remote
            && launch.shape == Shape::Line
            && launch.option.is_none()
        {
            // It starts a shell there, which reads its input.
            return Some(words);
        }
        // The value of an option that the catalogue lacks would be taken for the program.
        if let [first, second, ..] = words.as_slice()
            && launch.option.is_none()
            && arguments.has_unknown_option()
            && word::assignment(first).is_none()
            && self.program(&first.program()).is_none()
            && self.program(&second.program()).is_some()
        {
            words.remove(0);
        }
        let has_program = launch.shape != Shape::Words
            || words.iter().any(|word| word::assignment(word).is_none());
        (has_program && !words.is_empty()).then_some(words)
    }

    pub(super) fn run_wrapper(&mut self, mut invocation: Invocation, words: Vec<Word>) -> Stream {
        let program = invocation.program.clone();
        let Some(form) = invocation.arguments.form.map(|index| &program.forms[index]) else {
            return Stream::default();
        };
        let Some(launch) = &form.runs else {
            return Stream::default();
        };

        // A mere wrapper is left out of the line's commands, and its redirections go with the command that it starts.
        let is_listed =
            launch.listed || launch.remote || !matches!(launch.shape, Shape::Words | Shape::Module);
        let mut call = invocation.call.inner(words);
        call.env = invocation.call.env.clone();
        if !is_listed {
            call.redirects = std::mem::take(&mut invocation.call.redirects);
        }
        self.record(&invocation, is_listed);
        let first_action = self.actions.len();
        self.add_effects(&invocation, &program.does);
        self.add_effects(&invocation, &form.does);
        self.add_redirects(&invocation, &None, first_action);

        // These run a builtin in the shell itself, so that a `cd` lasts.
        if matches!(invocation.name.as_str(), "command" | "builtin") {
            self.wrappers.push(invocation.name.clone());
            let output = self.run_words(call);
            self.wrappers.pop();
            return output;
        }
        let script = launch
            .remote
            .then(|| self.script_fed_to(&invocation))
            .flatten();
        let run = |walker: &mut Self, call: Call| {
            walker.through(&invocation.name, |walker| {
                walker.run_wrapped(&invocation, launch, call)
            })
        };
        let Some((path, text)) = script else {
            return run(self, call);
        };
        call.input.text = Some(Word::literal(&*text).into());
        self.inside(&invocation, &path, |walker| {
            run(walker, call);
        });
        Stream::default()
    }

    /// The path and text of the local script in `ssh host bash < setup.sh` or `cat reset.sql | docker exec -i db psql`.
    fn script_fed_to(&mut self, invocation: &Invocation) -> Option<(String, Rc<str>)> {
        let call = &invocation.call;
        let redirected = call
            .redirects
            .iter()
            .rfind(|redirect| redirect.operator == "<");
        let file = match redirected {
            Some(redirect) => redirect.target.clone(),
            None => self.files_printed_by(call.input.from).pop()?,
        };
        // Rules see what a command is fed, and any other file could hold secrets.
        let is_script = SCRIPT_ENDINGS
            .iter()
            .any(|ending| file.text.ends_with(ending));
        let path = self
            .local_path(self.scope.dir().as_deref(), &file)
            .filter(|_| is_script)?;
        let text = self.read_file(&path)?;
        Some((path, text))
    }

    fn run_wrapped(&mut self, invocation: &Invocation, launch: &Launch, mut call: Call) -> Stream {
        if launch.remote {
            self.scope.enter_machine();
            call.env.clear();
        }
        if let Some(option) = &invocation.program.directory {
            for to in invocation.arguments.values(option) {
                self.scope.change_dir(to);
            }
        }
        if launch.elsewhere {
            self.scope.set_dir(None);
        }
        match launch.shape {
            Shape::Module => {
                let stem = call.words[0].text.replace('.', "/");
                for file in [format!("{stem}.py"), format!("{stem}/__main__.py")] {
                    self.run_file(
                        invocation,
                        Language::Python,
                        &Word::literal(file),
                        call.args(),
                    );
                }
                return self.run_words(call);
            }
            Shape::Words => return self.run_words(call),
            Shape::Line if call.words.is_empty() => {
                call.words.push(Word::literal("sh"));
                return self.launch(call);
            }
            Shape::Line => {
                return self.new_shell(
                    &Word::join(&call.words, " ").text,
                    Dialect::Bash,
                    None,
                    &call,
                );
            }
            Shape::Lines => {
                for line in &call.words {
                    let script = SCRIPT_PREFIXES
                        .iter()
                        .find_map(|prefix| line.text.strip_prefix(prefix));
                    let line = match script {
                        Some(name) => format!("run-s {}", word::quote_all(&[Word::literal(name)])),
                        None => line.text.clone(),
                    };
                    self.subshell(|walker| walker.new_shell(&line, Dialect::Bash, None, &call));
                }
            }
            Shape::Keys => self.type_keys(invocation, &call),
        }
        Stream::default()
    }

    /// Starts a program, which may come after variables for it.
    fn run_words(&mut self, mut call: Call) -> Stream {
        let mut start = 0;
        for word in &call.words {
            if let Some(assignment) = word::assignment(word) {
                call.env.push(assignment);
            } else if word.text != "--" {
                break;
            }
            start += 1;
        }
        call.words.drain(..start);
        self.launch(call)
    }

    /// What is typed may be meant for any program, so text that is no command is no flaw of the line.
    fn type_keys(&mut self, invocation: &Invocation, call: &Call) {
        self.act_on(invocation, Kind::Opaque, &invocation.title());
        let is_key =
            |word: &&Word| matches!(word.text.as_str(), "Enter" | "C-m" | "C-j" | "Return");
        let outer_unclear = self.unclear.take();
        for keys in call.words.split(|word| is_key(&word)) {
            let typed = Word::join(keys, " ")
                .text
                .replace("\\n", "\n")
                .replace("\\r", "\n")
                .replace("^M", "\n");
            // socat writes `EXEC:program,option`.
            let line = match typed.split_once(':') {
                Some((lead, rest))
                    if ["exec", "system"]
                        .iter()
                        .any(|kind| lead.to_lowercase().ends_with(kind)) =>
                {
                    rest
                }
                _ => &typed,
            };
            self.subshell(|walker| walker.new_shell(line, Dialect::Bash, None, call));
        }
        self.unclear = outer_unclear;
    }

    /// Reads a line in a shell that `call` starts. The caller restores the scope.
    pub fn new_shell(
        &mut self,
        line: &str,
        dialect: Dialect,
        arguments: Option<&[Word]>,
        call: &Call,
    ) -> Stream {
        self.scope.enter_shell();
        for (name, value) in &call.env {
            self.scope.export(name, value.clone());
        }
        if let Some(arguments) = arguments {
            self.scope.set(ARGUMENTS, arguments.to_vec());
        }
        let reads_itself = call
            .input
            .text
            .as_ref()
            .is_some_and(|input| input.text == line);
        let input = if reads_itself {
            Stream::default()
        } else {
            call.input.clone()
        };
        self.whole_shell(line, dialect, &input)
    }
}
