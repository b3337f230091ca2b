//! Records one command, and follows it into whatever it starts.

use super::{
    Code, Command, Dialect, Redirect, Word, find, interpreters,
    scope::ARGUMENTS,
    walker::{Stream, Walker},
    word::{
        listed, option_value, {self},
    },
    wrappers::{
        Inner, {self},
    },
};

const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish csh tcsh";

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
    /// Its options, in a dialect that does not write them as POSIX does.
    pub flags: Option<Vec<String>>,
}

impl Call {
    /// A command that this one starts.
    pub fn inner(&self, words: Vec<Word>) -> Self {
        Self {
            words,
            input: self.input.clone(),
            source: self.source.clone(),
            ..Self::default()
        }
    }
}

impl Walker {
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
        Stream::of(Word::default())
    }

    pub fn remember_file(&mut self, redirect: &Redirect, content: &Stream) {
        let Some(path) = word::resolve(self.scope.dir().as_deref(), &redirect.target.text) else {
            return;
        };
        let earlier = self
            .written
            .remove(&path)
            .filter(|earlier| redirect.operator == ">>" && earlier.text.len() < 1 << 14);
        if let Some(content) = &content.text {
            let whole = earlier.map_or_else(
                || content.clone(),
                |earlier| Word::literal(earlier.text.clone() + &content.text).into(),
            );
            self.written.insert(path, whole);
        }
    }

    fn start(&mut self, mut call: Call) -> Stream {
        let program = call.words.first().map(Word::program).unwrap_or_default();
        if let Some(wrapped) = wrappers::unwrap(&program, &call.words) {
            if wrapped.remote || matches!(wrapped.inner, Inner::Line(_)) {
                self.record(&program, &call, Vec::new());
                call = call.inner(Vec::new());
            }
            call.env.extend(wrapped.env);
            // These run a builtin in the shell itself, so that a `cd` lasts.
            let in_place = matches!(program.as_str(), "command" | "builtin");
            let visit = |walker: &mut Self| {
                walker.wrappers.push(program.clone());
                if wrapped.remote {
                    walker.scope.enter_machine();
                }
                wrapped.dir.inspect(|dir| walker.scope.change_dir(dir));
                let output = match wrapped.inner {
                    Inner::Words(words) => walker.launch(Call {
                        words,
                        output: None,
                        flags: None,
                        ..call
                    }),
                    Inner::Line(line) => walker.new_shell(&line, Dialect::Bash, &[], &call),
                };
                walker.wrappers.pop();
                output
            };
            return if in_place {
                visit(self)
            } else {
                self.subshell(visit)
            };
        }
        let script = self.script(&program, &call);
        let code = match &script {
            Some((dialect, text, _)) => vec![Code {
                language: language(*dialect),
                text: text.clone(),
            }],
            None => interpreters::code(&program, &call, |path| self.written_file(path)),
        };
        let from = Some(self.record(&program, &call, code));
        let args = call.words.get(1..).unwrap_or_default();
        let text = match (program.as_str(), script) {
            ("eval" | "source" | ".", Some((_, line, _))) => {
                self.bash(&line, &Stream::default()).text
            }
            (_, Some((dialect, line, arguments))) => self.through(&program, |walker| {
                walker.new_shell(&line, dialect, &arguments, &call).text
            }),
            ("find" | "gfind" | "fd" | "fdfind", _) => {
                let search = if program.ends_with("find") && program != "fdfind" {
                    find::find(args)
                } else {
                    find::fd(args)
                };
                for words in search.commands {
                    self.through(&program, |walker| walker.launch(call.inner(words)));
                }
                Some(Word::join(&search.matches, "\n").into())
            }
            ("xargs" | "parallel", _) => self.through(&program, |walker| walker.xargs(args, &call)),
            _ => self.builtin(&program, args, &call.input),
        };
        Stream { text, from }
    }

    fn through<T: Default>(&mut self, program: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.subshell(|walker| {
            walker.wrappers.push(program.to_owned());
            visit(walker)
        })
    }

    fn record(&mut self, program: &str, call: &Call, code: Vec<Code>) -> u32 {
        let stdin = call
            .input
            .text
            .as_ref()
            .filter(|input| self.spend(input.text.len()));
        self.commands.push(Command {
            program: program.to_owned(),
            words: call.words.clone(),
            flags: call
                .flags
                .clone()
                .unwrap_or_else(|| word::flags(program, call.words.get(1..).unwrap_or_default())),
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
            code,
        });
        self.commands.len() as u32 - 1
    }

    fn new_shell(
        &mut self,
        line: &str,
        dialect: Dialect,
        arguments: &[Word],
        call: &Call,
    ) -> Stream {
        self.scope.enter_shell();
        for (name, value) in &call.env {
            self.scope.export(name, value.clone());
        }
        if !arguments.is_empty() {
            self.scope.set(ARGUMENTS, arguments.to_vec());
        }
        let reads_itself = call
            .input
            .text
            .as_ref()
            .is_some_and(|input| input.text == line);
        self.whole_shell(
            line,
            dialect,
            &if reads_itself {
                Stream::default()
            } else {
                call.input.clone()
            },
        )
    }

    /// The shell code that a command runs, where the line shows it, and the arguments for that code.
    fn script(&self, program: &str, call: &Call) -> Option<(Dialect, String, Vec<Word>)> {
        let (name, args) = call.words.split_first()?;
        let piped = || call.input.text.clone();
        let file = |path: &Word| {
            if matches!(path.text.as_str(), "-" | "/dev/stdin") {
                piped()
            } else {
                self.written_file(path)
            }
        };
        let (text, arguments) = match program {
            "eval" => (Word::join(args, " ").into(), args.get(..0)?),
            "source" | "." => (file(args.first()?)?, &args[1..]),
            "pwsh" | "powershell" | "cmd" | "invoke-expression" => {
                let (dialect, line) = super::windows::line_of(program, args, piped())?;
                return Some((dialect, line, Vec::new()));
            }
            _ if listed(SHELLS, program) => {
                let (mut rest, mut letters) = (args, String::new());
                while let Some(option) = rest
                    .first()
                    .filter(|word| word.text.starts_with(['-', '+']))
                {
                    let short = if option.text == "--command" {
                        "-c"
                    } else {
                        option.text.as_str()
                    };
                    letters.extend(Some(short).filter(|text| !text.starts_with("--")));
                    let takes_value = listed("--rcfile --init-file", &option.text)
                        || (option.text.ends_with(['o', 'O']) && !option.text.starts_with("--"));
                    rest = rest.get(1 + usize::from(takes_value)..)?;
                }
                match rest {
                    _ if letters.contains('n') => return None,
                    [line, after @ ..] if letters.contains('c') => {
                        (line.clone().into(), after.get(1..).unwrap_or_default())
                    }
                    [path, after @ ..] if !letters.contains('s') => (file(path)?, after),
                    _ => (piped()?, rest),
                }
            }
            _ => {
                let text = self
                    .written_file(name)
                    .filter(|_| name.text.contains('/'))?;
                let first_line = text.text.lines().next()?;
                (!first_line.starts_with("#!") || first_line.contains("sh"))
                    .then_some((text.clone(), args))?
            }
        };
        Some((Dialect::Bash, text.text.clone(), arguments.to_vec()))
    }

    fn xargs(&mut self, mut args: &[Word], call: &Call) -> Option<std::rc::Rc<Word>> {
        let (mut slot, mut whole_lines) = (None, false);
        while args.first()?.is_option() {
            whole_lines |= listed("-0 --null -d", &args[0].text);
            slot = option_value("-I -J --replace", args)
                .map(|(slot, _)| slot.text)
                .or(slot);
            args = &args[option_value("-I -J -n -P -L -s -d -E -a -j --jobs", args)
                .map_or(1, |(_, length)| length)..];
        }
        let (template, listed_items) = args.split_at(
            args.iter()
                .position(|word| word.text == ":::")
                .unwrap_or(args.len()),
        );
        let slot = slot.or_else(|| {
            template
                .iter()
                .any(|word| word.text.contains("{}"))
                .then(|| "{}".to_owned())
        });
        let items = listed_items
            .get(1..)
            .map(<[Word]>::to_vec)
            .or_else(|| call.input.items());
        let mut items = items.unwrap_or_else(|| vec![Word::unknown("input")]);
        let unfed = Call {
            input: Stream {
                text: None,
                from: call.input.from,
            },
            ..call.inner(Vec::new())
        };
        if let Some(slot) = slot {
            self.unroll(items, |walker, item| {
                drop(walker.launch(unfed.inner(find::fill(template, &slot, &item))))
            });
            return None;
        }
        if !whole_lines {
            items = items
                .iter()
                .flat_map(|item| {
                    item.text
                        .split_whitespace()
                        .map(|part| item.with_text(part))
                })
                .collect();
        }
        self.launch(unfed.inner([template, &items].concat())).text
    }
}

fn language(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Bash => "shell",
        Dialect::PowerShell => "powershell",
        Dialect::Cmd => "cmd",
    }
}
