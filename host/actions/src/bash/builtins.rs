//! The commands whose effect on the shell, or whose output, can be told from their words.

use std::rc::Rc;

use super::scan;
use crate::{
    Arguments, Kind, Redirect, Word,
    catalog::format::Prints,
    path,
    walk::{Invocation, Printed, Stream, Walker, scope::ARGUMENTS},
};

/// The variable that holds the directory stack; no script can spell it.
const STACK: &str = "pushd PWD";
/// Likewise, set after `set -e`.
const ERREXIT: &str = "set -e";

const MAX_PRINTED_VARIABLES: usize = 16;

impl Walker {
    /// Applies the command to the scope, and returns its output if that is known.
    pub fn builtin(&mut self, invocation: &Invocation) -> Printed {
        let operands = invocation.arguments.operands.as_slice();
        let args = invocation.call.args();
        let input = &invocation.call.input;
        self.note_printed_variables(invocation);
        if invocation.program.name == "set" && invocation.arguments.has_any(&["-u", "-o=nounset"]) {
            self.unset.is_ruled_out = true;
        }
        match (invocation.program.name.as_str(), operands) {
            ("cd" | "set-location", _) => self.cd(&invocation.arguments),
            ("pushd", [to]) => self.push_dir(to),
            ("popd", _) => self.pop_dir(),
            ("export", _) => {
                for name in operands {
                    self.scope.export(&name.text, self.scope.word(&name.text));
                }
            }
            ("unset", _) => {
                for name in operands {
                    self.scope.set(&name.text, Vec::new());
                }
            }
            ("read", _) => self.read_variables(operands, input),
            ("mapfile", [.., name]) => {
                self.scope.set(
                    &name.text,
                    input
                        .items()
                        .unwrap_or_else(|| vec![Word::unknown(&name.text)]),
                );
            }
            ("shift", []) => {
                let rest = self
                    .scope
                    .get(ARGUMENTS)?
                    .iter()
                    .skip(1)
                    .take(1000)
                    .cloned()
                    .collect();
                self.scope.set(ARGUMENTS, rest);
            }
            ("set", _) if args.first().is_some_and(|word| word.text == "--") => {
                self.scope.set(ARGUMENTS, args[1..].to_vec())
            }
            ("shift", _) | ("set", [_, ..]) => self.scope.forget(ARGUMENTS),
            ("test", _) => {
                self.note_check(&Word::join(args, " "));
                let is_negated = args.first().is_some_and(|word| word.text == "!");
                for pair in args
                    .windows(2)
                    .filter(|pair| matches!(pair[0].text.as_str(), "-e" | "-f" | "-s"))
                {
                    self.note_existence_test(&pair[1], is_negated);
                }
            }
            ("test-path", [file, ..]) => self.note_existence_test(file, false),
            ("set", []) if invocation.arguments.has_any(&["-e", "-o=errexit"]) => {
                self.scope.set(ERREXIT, Vec::new())
            }
            ("trap", [action, _, ..]) => self.traps.push(action.text.clone()),
            ("printf", _) if invocation.arguments.has("-v") => {
                let name = &invocation.arguments.value("-v")?.text;
                self.scope.set(
                    name,
                    vec![printf(operands).unwrap_or_else(|| Word::unknown(name))],
                );
            }
            ("set" | "true" | "mkdir" | "sleep" | "local", _) => {}
            _ => return self.printed_by(invocation),
        }
        Some(Rc::default())
    }

    /// Adds an action for each variable of the environment whose value a builtin prints.
    fn note_printed_variables(&mut self, invocation: &Invocation) {
        let args = invocation.call.args();
        let operands = invocation
            .arguments
            .operands
            .iter()
            .map(|word| word.text.as_str());
        let lists = args
            .iter()
            .all(|word| matches!(word.text.as_str(), "-p" | "-x" | "-px" | "-xp"));
        let names: Vec<&str> = match invocation.program.name.as_str() {
            "echo" | "printf" | "write-output" => args
                .iter()
                .flat_map(|word| variables_in(&word.text))
                .collect(),
            "set" if args.is_empty() => vec!["*"],
            "export" | "local" if lists => vec!["*"],
            "local" if invocation.arguments.has("-p") => operands.collect(),
            "get-childitem" | "get-item" => operands
                .filter(|path| path.to_lowercase().starts_with("env:"))
                .map(|path| {
                    Some(&path[4..])
                        .filter(|name| name.len() > 1)
                        .unwrap_or("*")
                })
                .collect(),
            _ => return,
        };
        if invocation.call.output.is_none() {
            for name in names.into_iter().take(MAX_PRINTED_VARIABLES) {
                self.act_on(invocation, Kind::VariableRead, name);
            }
        }
    }

    fn cd(&mut self, arguments: &Arguments) {
        let to = match arguments.operands.last().or(arguments.value("-path")) {
            None => self.scope.word("HOME"),
            Some(back) if back.text == "-" => self.scope.word("OLDPWD"),
            Some(to) => to.clone(),
        };
        self.has_failed_cd |= self.is_missing_folder(&to);
        self.scope.change_dir(&to);
    }

    /// Whether a `cd` there is sure to fail, and the shell to go on.
    fn is_missing_folder(&self, to: &Word) -> bool {
        let machine = &self.context.machine;
        let Some(folder) = self.local_path(self.scope.dir().as_deref(), to) else {
            return false;
        };
        let exits_on_failure = self.scope.get(ERREXIT).is_some();
        let may_have_made_it = || {
            self.actions
                .iter()
                .rev()
                .take(256)
                .any(|action| !action.kind.only_reads())
        };
        let sees_disk = || {
            self.context
                .dir
                .as_ref()
                .is_some_and(|dir| machine.is_folder(dir))
        };
        !exits_on_failure
            && !self.is_in_script()
            && !may_have_made_it()
            && !machine.is_folder(&folder)
            && sees_disk()
    }

    fn push_dir(&mut self, to: &Word) {
        let mut stack = vec![self.scope.word("PWD")];
        stack.extend(
            self.scope
                .get(STACK)
                .unwrap_or_default()
                .iter()
                .take(64)
                .cloned(),
        );
        self.scope.set(STACK, stack);
        self.scope.change_dir(to);
    }

    fn pop_dir(&mut self) {
        let stack = self.scope.get(STACK).unwrap_or_default();
        self.scope.change_dir(
            &stack
                .first()
                .cloned()
                .unwrap_or_else(|| Word::unknown("popd")),
        );
        self.scope
            .set(STACK, stack.iter().skip(1).cloned().collect());
    }

    fn read_variables(&mut self, names: &[Word], input: &Stream) {
        for name in names {
            self.scope.forget(&name.text);
        }
        if let ([name], Some([line, ..])) = (names, input.items().as_deref()) {
            self.scope.set(&name.text, vec![line.clone()]);
        }
    }

    /// The output of a program that only prints.
    fn printed_by(&mut self, invocation: &Invocation) -> Printed {
        let arguments = &invocation.arguments;
        let operands = arguments.operands.as_slice();
        let input = &invocation.call.input;
        let plain = Word::default();
        match (invocation.program.name.as_str(), operands) {
            ("echo" | "write-output", _) => echo(invocation.call.args()),
            ("printf", _) => printf(operands).map(Rc::new),
            ("pwd" | "get-location", _) => line(&plain, &self.scope.dir()?),
            ("whoami", _) => line(&plain, &self.scope.word("USER").text),
            ("mktemp", _) => line(&plain, &self.temporary(arguments)),
            ("which" | "command", [name]) => line(name, &format!("⟨path⟩/bin/{}", name.text)),
            ("basename", [file]) => line(file, path::name(&file.text)),
            ("dirname", [file]) if file.is_known() || file.text.contains('/') => {
                let parent = file
                    .text
                    .trim_end_matches('/')
                    .rsplit_once('/')
                    .map_or(".", |(parent, _)| parent);
                line(file, if parent.is_empty() { "/" } else { parent })
            }
            ("realpath" | "readlink" | "resolve-path", [file]) => {
                line(file, &path::resolve(invocation.dir.as_deref(), &file.text)?)
            }
            ("ls", [_, ..]) if operands.iter().all(|word| word.glob) => {
                Some(Word::join(operands, "\n").into())
            }
            // A file is listed under its own name. These may yet be folders, whose entries are unknown.
            ("ls", [_, ..]) if operands.iter().all(|word| looks_like_a_file(&word.text)) => {
                Some(Word::join(&[operands, &[Word::unknown("ls")]].concat(), "\n").into())
            }
            ("cat", [file]) if !matches!(file.text.as_str(), "-" | "/dev/stdin") => {
                self.written_file(file)
            }
            ("cat", [] | [_]) => input.text.clone(),
            ("tee", _) => {
                for file in operands {
                    self.remember_file(
                        &Redirect {
                            operator: ">",
                            target: file.clone(),
                        },
                        input,
                    );
                }
                input.text.clone()
            }
            // What passes a filter of lines is still among the names that a pattern stands for.
            _ if invocation.form()?.prints == Prints::Lines => {
                input.text.clone().filter(|input| input.glob)
            }
            _ => None,
        }
    }

    /// The path that `mktemp` would make.
    fn temporary(&self, arguments: &Arguments) -> String {
        let template = arguments.operands.first().map(|word| word.text.as_str());
        let usual = if self.scope.is_remote() {
            "/tmp".to_owned()
        } else {
            self.scope.word("TMPDIR").text
        };
        let folder = match arguments.value("-p").or(arguments.value("--tmpdir")) {
            Some(folder) => format!("{}/", folder.text),
            None if template.is_none() || arguments.has_any(&["-t", "--tmpdir"]) => {
                format!("{usual}/")
            }
            None => String::new(),
        };
        format!(
            "{folder}{}{}",
            template.unwrap_or("tmp.").trim_end_matches('X'),
            Word::unknown("mktemp").text
        )
    }
}

/// The unknown parts of a word that are named like variables of the environment.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text
        .split(crate::UNKNOWN)
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('⟩')?.0));
    names.filter(|name| {
        crate::word::name_length(name) == name.len()
            && name.contains(|c: char| c.is_uppercase() || c == '_')
    })
}

/// One line of output, which is a pattern if `like` is.
fn line(like: &Word, text: &str) -> Printed {
    Some(like.with_text(format!("{text}\n")).into())
}

fn echo(args: &[Word]) -> Printed {
    // `echo` is the one program that prints an option which it does not know.
    let is_option =
        |word: &&Word| word.is_option() && word.text[1..].chars().all(|c| "neE".contains(c));
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let said = Word::join(words, " ");
    if options.iter().any(|option| option.text.contains('e')) {
        return line(&said, &scan::unescape(&said.text));
    }
    line(&said, &said.text)
}

fn looks_like_a_file(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or_default();
    name.starts_with(".env") || name.trim_matches('.').contains('.')
}

fn printf(args: &[Word]) -> Option<Word> {
    let (format, values) = args.split_first()?;
    let format = scan::unescape(&format.text).replace("%b", "%s");
    if format.len() * values.len() > 1 << 20 {
        return None;
    }
    let parts: Vec<&str> = format.split("%s").collect();
    let rounds = if parts.len() > 1 {
        values.len().div_ceil(parts.len() - 1).max(1)
    } else {
        1
    };
    let mut remaining = values.iter().map(|value| value.text.as_str());
    let mut text = String::new();
    for _ in 0..rounds {
        text.push_str(parts[0]);
        for part in &parts[1..] {
            text.push_str(remaining.next().unwrap_or_default());
            text.push_str(part);
        }
    }
    Some(Word {
        text,
        glob: values.iter().any(|value| value.glob),
    })
}
