//! The commands whose effect on the shell, or whose output, can be told from their words.

use std::{path::Path, rc::Rc};

use super::{
    Redirect, Word, scan,
    scope::ARGUMENTS,
    walker::{Stream, Walker},
    word::{
        option_value, {self},
    },
};
use crate::repository;

/// The variable that holds the directory stack; no script can spell it.
const STACK: &str = "pushd PWD";

impl Walker {
    /// Applies the command to the scope, and returns its output if that is known.
    pub fn builtin(&mut self, program: &str, args: &[Word], input: &Stream) -> Option<Rc<Word>> {
        let operands: Vec<&Word> = args.iter().filter(|word| !word.is_option()).collect();
        let line = |word: &Word, text: &str| Some(word.with_text(format!("{text}\n")).into());
        match (program, operands.as_slice()) {
            ("cd" | "chdir" | "set-location", []) => {
                self.scope.change_dir(&self.scope.word("HOME"))
            }
            ("cd", [back]) if back.text == "-" => self.scope.change_dir(&self.scope.word("OLDPWD")),
            ("cd" | "chdir" | "set-location", [.., to]) => self.scope.change_dir(to),
            ("pushd" | "push-location", [to]) => {
                let below = self.scope.get(STACK).unwrap_or_default();
                self.scope.set(
                    STACK,
                    [self.scope.word("PWD")]
                        .into_iter()
                        .chain(below.iter().take(64).cloned())
                        .collect(),
                );
                self.scope.change_dir(to);
            }
            ("popd" | "pop-location", _) => {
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
            ("export", names) => names
                .iter()
                .for_each(|name| self.scope.export(&name.text, self.scope.word(&name.text))),
            ("unset", names) => names
                .iter()
                .for_each(|name| self.scope.set(&name.text, Vec::new())),
            ("read", [.., name]) => {
                operands
                    .iter()
                    .for_each(|name| self.scope.forget(&name.text));
                let only_name = operands.iter().filter(|word| !word.text.is_empty()).count() == 1;
                if let Some([line, ..]) = input.items().as_deref().filter(|_| only_name) {
                    self.scope.set(&name.text, vec![line.clone()]);
                }
            }
            ("mapfile" | "readarray", [.., name]) => {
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
            ("shift", _) | ("set", [_, ..]) if !args[0].is_option() => self.scope.forget(ARGUMENTS),
            ("trap", [action, _, ..]) => self.traps.push(action.text.clone()),
            ("set" | "true" | ":" | "mkdir" | "sleep" | "local", _) => {}
            ("echo" | "write-output", _) => {
                let options = args
                    .iter()
                    .take_while(|word| {
                        word.is_option() && word.text[1..].chars().all(|c| "neE".contains(c))
                    })
                    .count();
                let said = Word::join(&args[options..], " ");
                let escapes = args[..options]
                    .iter()
                    .any(|option| option.text.contains('e'));
                return line(
                    &said,
                    &if escapes {
                        scan::unescape(&said.text)
                    } else {
                        said.text.clone()
                    },
                );
            }
            ("printf", _) if args.first().is_some_and(|word| word.text == "-v") => {
                self.scope.forget(&args.get(1)?.text)
            }
            ("printf", [_, ..]) => {
                return printf(&args[usize::from(args[0].text == "--")..]).map(Rc::new);
            }
            ("pwd", _) => return line(&Word::default(), &self.scope.dir()?),
            ("whoami", _) => return line(&Word::default(), &self.scope.word("USER").text),
            ("mktemp", _) => return line(&Word::default(), &self.temporary(args)),
            ("which" | "command", [name]) => return line(name, &name.text),
            ("basename", [path]) => {
                return line(path, path.text.trim_end_matches('/').rsplit('/').next()?);
            }
            ("dirname", [path]) if path.is_known() || path.text.contains('/') => {
                let parent = path
                    .text
                    .trim_end_matches('/')
                    .rsplit_once('/')
                    .map_or(".", |(parent, _)| parent);
                return line(path, if parent.is_empty() { "/" } else { parent });
            }
            ("realpath" | "readlink", [path]) => {
                return line(
                    path,
                    &word::resolve(self.scope.dir().as_deref(), &path.text)?,
                );
            }
            ("git", [verb])
                if verb.text == "rev-parse"
                    && args.iter().any(|word| word.text == "--show-toplevel") =>
            {
                let dir = self.scope.dir().filter(|_| !self.scope.is_remote())?;
                return line(
                    &Word::default(),
                    repository::root(Path::new(&dir))
                        .and_then(Path::to_str)
                        .unwrap_or(&dir),
                );
            }
            ("ls", [_, ..]) if operands.iter().all(|word| word.glob) => {
                return Some(
                    Word::join(&operands.into_iter().cloned().collect::<Vec<_>>(), "\n").into(),
                );
            }
            // A file is listed under its own name. These may yet be folders, whose entries are unknown.
            ("ls", [_, ..]) if operands.iter().all(|word| looks_like_a_file(&word.text)) => {
                let listed: Vec<Word> = operands
                    .into_iter()
                    .cloned()
                    .chain([Word::unknown("ls")])
                    .collect();
                return Some(Word::join(&listed, "\n").into());
            }
            ("cat", [path]) if !matches!(path.text.as_str(), "-" | "/dev/stdin") => {
                return self.written_file(path);
            }
            ("cat", [] | [_]) => return input.text.clone(),
            ("tee", files) => {
                for file in files {
                    self.remember_file(
                        &Redirect {
                            operator: ">",
                            target: (*file).clone(),
                        },
                        input,
                    );
                }
                return input.text.clone();
            }
            // What passes these is still among the names that a pattern stands for.
            ("sort" | "uniq" | "head" | "tail" | "grep", _) => {
                return input.text.clone().filter(|input| input.glob);
            }
            _ => return None,
        }
        Some(Rc::default())
    }

    /// The path that `mktemp` would make.
    fn temporary(&self, mut args: &[Word]) -> String {
        let mut folder = None;
        let mut template = None;
        while let Some(word) = args.first() {
            let option = option_value("-p --tmpdir", args).filter(|_| word.text != "--tmpdir");
            if !word.is_option() {
                template = Some(word.text.as_str());
            } else if word.text == "--tmpdir"
                || (word.text.ends_with('t') && !word.text.starts_with("--"))
            {
                folder = Some(self.scope.word("TMPDIR").text);
            }
            args = &args[option.as_ref().map_or(1, |(_, length)| *length)..];
            folder = option.map(|(folder, _)| folder.text).or(folder);
        }
        let default = if self.scope.is_remote() {
            "/tmp".to_owned()
        } else {
            self.scope.word("TMPDIR").text
        };
        let folder = folder
            .or(template.is_none().then_some(default))
            .map(|folder| folder + "/")
            .unwrap_or_default();
        format!(
            "{folder}{}{}",
            template.unwrap_or("tmp.").trim_end_matches('X'),
            Word::unknown("mktemp").text
        )
    }
}

fn looks_like_a_file(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with(".env") || name.trim_matches('.').contains('.'))
}

fn printf(args: &[Word]) -> Option<Word> {
    let (format, values) = args.split_first()?;
    let format = scan::unescape(&format.text).replace("%b", "%s");
    let parts: Vec<&str> = format.split("%s").collect();
    if format.len() * values.len() > 1 << 20 {
        return None;
    }
    let rounds = if parts.len() > 1 {
        values.len().div_ceil(parts.len() - 1).max(1)
    } else {
        1
    };
    let mut remaining = values.iter().map(|value| value.text.as_str());
    let mut text = String::new();
    for _ in 0..rounds {
        text.push_str(parts[0]);
        parts[1..]
            .iter()
            .for_each(|part| text.extend([remaining.next().unwrap_or_default(), part]));
    }
    Some(Word {
        text,
        glob: values.iter().any(|value| value.glob),
    })
}
