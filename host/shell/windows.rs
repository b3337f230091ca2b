//! The common forms of PowerShell and cmd lines.

use std::{iter::Peekable, rc::Rc, str::Chars};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    Dialect, Redirect, Word,
    launch::Call,
    walker::{Stream, Walker},
    word::{has_wildcard, listed},
};
use crate::text;

const ALIASES: &[(&str, &str)] = &[
    ("remove-item", "rm ri del erase rd rmdir"),
    ("get-content", "cat gc type"),
    ("get-childitem", "ls dir gci"),
    ("set-location", "cd sl chdir"),
    ("copy-item", "cp copy cpi"),
    ("move-item", "mv move mi"),
    ("set-content", "sc"),
    ("add-content", "ac"),
    ("clear-content", "clc"),
    ("select-string", "sls"),
    ("write-output", "echo write"),
    ("invoke-expression", "iex"),
    ("invoke-webrequest", "iwr"),
    ("invoke-restmethod", "irm"),
];

/// Methods of .NET, by the end of their name, and the cmdlet that does the same to their first argument.
const METHODS: &[(&str, &str)] = &[
    ("io.directory]::delete", "remove-item -recurse"),
    ("io.file]::delete", "remove-item"),
    ("io.file]::readalltext", "get-content"),
    ("io.file]::readalllines", "get-content"),
    ("io.file]::readallbytes", "get-content"),
    ("io.file]::writealltext", "set-content"),
];

/// The line that `powershell`, `cmd` or `Invoke-Expression` is given.
pub fn line_of(program: &str, args: &[Word], piped: Option<Rc<Word>>) -> Option<(Dialect, String)> {
    let option = |at: usize| args[at].text.to_lowercase();
    if program == "cmd" {
        let at = (0..args.len()).find(|at| listed("/c /k //c //k", &option(*at)))?;
        return Some((Dialect::Cmd, rejoin(&args[at + 1..])));
    }
    let mut at = 0;
    let line = loop {
        let Some(word) = args.get(at).filter(|word| word.text != "-") else {
            break piped?.text.clone();
        };
        let names = |full: &str| word.is_option() && full.starts_with(&option(at));
        if names("-file") {
            return None;
        } else if names("-encodedcommand") || option(at) == "-ec" {
            let bytes = BASE64_STANDARD.decode(&args.get(at + 1)?.text).ok()?;
            break String::from_utf16_lossy(
                &bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|pair| u16::from_le_bytes(*pair))
                    .collect::<Vec<_>>(),
            );
        } else if !word.is_option() {
            break rejoin(&args[at..]);
        }
        at += 1 + usize::from(
            names("-executionpolicy")
                || names("-windowstyle")
                || names("-workingdirectory")
                || option(at) == "-ep",
        );
    };
    Some((Dialect::PowerShell, line))
}

fn rejoin(words: &[Word]) -> String {
    let quoted = |word: &Word| {
        if words.len() > 1 && word.text.contains(' ') {
            format!("\"{}\"", word.text)
        } else {
            word.text.clone()
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// One line being read.
struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    dialect: Dialect,
    words: Vec<Word>,
    current: Option<Word>,
    redirects: Vec<Redirect>,
    /// The redirection that waits for its target.
    operator: Option<&'static str>,
    input: Stream,
}

impl Reader<'_> {
    fn push(&mut self, text: &str) {
        self.current.get_or_insert_default().text.push_str(text);
    }

    fn end_word(&mut self) {
        // Cmdlets and cmd's own commands match wildcards whether or not they are quoted.
        let Some(word) = self.current.take().map(|word| Word {
            glob: has_wildcard(&word.text),
            ..word
        }) else {
            return;
        };
        match self.operator.take() {
            Some(operator) => self.redirects.push(Redirect {
                operator,
                target: word,
            }),
            None => self.words.push(word),
        }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.chars.next_if(|c| wanted(*c))).collect()
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if_eq(&wanted).is_some()
    }
}

impl Walker {
    pub fn windows(&mut self, line: &str, dialect: Dialect) {
        if self.spend(line.len()) {
            self.statements(
                &mut line.chars().peekable(),
                dialect,
                None,
                Vec::new(),
                Stream::default(),
            );
        }
    }

    /// Reads statements up to `closer`, and returns the last one's output.
    fn statements(
        &mut self,
        chars: &mut Peekable<Chars>,
        dialect: Dialect,
        closer: Option<char>,
        first_words: Vec<Word>,
        input: Stream,
    ) -> Stream {
        let mut reader = Reader {
            chars: chars.clone(),
            dialect,
            words: first_words,
            current: None,
            redirects: Vec::new(),
            operator: None,
            input,
        };
        let powershell = dialect == Dialect::PowerShell;
        loop {
            let Some(c) = reader.chars.next() else {
                if closer.is_some() {
                    self.give_up("a bracket in it does not close");
                }
                break;
            };
            match c {
                _ if Some(c) == closer => break,
                '"' => self.double_quoted(&mut reader),
                '\'' if powershell => {
                    let text = reader.take_while(|c| c != '\'');
                    if !reader.eat('\'') {
                        self.give_up("a quote in it does not end");
                    }
                    reader.push(&text);
                }
                '@' if powershell && matches!(reader.chars.peek(), Some('\'' | '"')) => {
                    here_string(&mut reader)
                }
                '@' if reader.current.is_none() => {}
                '#' if powershell && reader.current.is_none() => {
                    drop(reader.take_while(|c| c != '\n'))
                }
                '~' if powershell && reader.current.is_none() => {
                    reader.push(&self.scope.word("HOME").text)
                }
                '=' if powershell
                    && reader.words.len() + usize::from(reader.current.is_some()) == 1 =>
                {
                    reader.end_word();
                    reader.words.push(Word::literal("="));
                }
                '(' | '{' if powershell || (c == '(' && reader.current.is_none()) => {
                    self.block(&mut reader, c)
                }
                '>' | '<' => {
                    reader.current.take_if(|word| listed("1 2 *", &word.text));
                    reader.end_word();
                    let operator = if c == '<' {
                        "<"
                    } else if reader.eat('>') {
                        ">>"
                    } else {
                        ">"
                    };
                    reader.operator =
                        (!reader.eat('&') || reader.chars.next().is_none()).then_some(operator);
                }
                '|' if !reader.eat('|') => reader.input = self.statement(&mut reader),
                '|' | '&' | '\n' => drop(self.statement(&mut reader)),
                ';' if powershell => drop(self.statement(&mut reader)),
                ' ' | '\t' | '\r' | ',' => reader.end_word(),
                _ => self.character(&mut reader, c),
            }
        }
        let output = self.statement(&mut reader);
        *chars = reader.chars;
        output
    }

    fn block(&mut self, reader: &mut Reader, opener: char) {
        let (closer, dialect, input) = (
            if opener == '(' { ')' } else { '}' },
            reader.dialect,
            reader.input.clone(),
        );
        if let Some(items) = input.text.as_deref() {
            self.scope.set("_", vec![items.clone()]);
        }
        let before = reader
            .current
            .as_ref()
            .filter(|word| word.text.len() < 64)
            .map(|word| word.text.to_lowercase());
        let method = METHODS
            .iter()
            .find(|(name, _)| before.as_ref().is_some_and(|before| before.ends_with(name)));
        let cmdlet = method
            .into_iter()
            .flat_map(|(_, cmdlet)| cmdlet.split(' '))
            .map(Word::literal)
            .collect();
        let output = self.nested(|walker| {
            walker.statements(
                &mut reader.chars,
                dialect,
                Some(closer),
                cmdlet,
                Stream {
                    text: None,
                    ..input
                },
            )
        });
        if opener == '(' {
            reader.push(&output.text.map_or_else(
                || Word::unknown("expression").text,
                |word| word.text.trim_end().to_owned(),
            ));
        }
    }

    fn double_quoted(&mut self, reader: &mut Reader) {
        reader.push("");
        loop {
            match reader.chars.next() {
                Some('"') => return,
                Some('^') => reader.push("^"),
                Some(c) => self.character(reader, c),
                None => return self.give_up("a quote in it does not end"),
            }
        }
    }

    /// Reads an ordinary character, an escape or a variable.
    fn character(&mut self, reader: &mut Reader, c: char) {
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
        let name = match (reader.dialect, c) {
            (Dialect::PowerShell, '`') | (Dialect::Cmd, '^') => {
                reader.eat('\r');
                return reader
                    .chars
                    .next()
                    .filter(|c| *c != '\n')
                    .into_iter()
                    .for_each(|c| reader.push(&c.to_string()));
            }
            (Dialect::PowerShell, '$') if reader.eat('(') => return self.block(reader, '('),
            (Dialect::PowerShell, '$') if reader.eat('{') => {
                (reader.take_while(|c| c != '}'), reader.eat('}')).0
            }
            (Dialect::PowerShell, '$') => reader.take_while(is_name),
            (Dialect::Cmd, '%') => (reader.take_while(is_name), reader.eat('%')).0,
            _ => return reader.push(c.encode_utf8(&mut [0; 4])),
        };
        let name = name.to_lowercase();
        let mut ahead = reader.chars.clone().take(64).filter(|c| *c != ' ');
        let value = match name.strip_prefix("env:").unwrap_or(&name) {
            name if reader.words.is_empty()
                && reader.current.is_none()
                && ahead.next() == Some('=') =>
            {
                name.to_owned()
            }
            "home" | "userprofile" | "homepath" => self.scope.word("HOME").text,
            "appdata" | "localappdata" => self.scope.word("HOME").text + "/AppData/Local",
            "pwd" | "cd" => self.scope.word("PWD").text,
            "temp" | "tmp" => self.scope.word("TMPDIR").text,
            "windir" | "systemroot" => r"C:\Windows".to_owned(),
            "programfiles" => r"C:\Program Files".to_owned(),
            "systemdrive" | "homedrive" => "C:".to_owned(),
            literal @ ("true" | "false" | "null") => literal.to_owned(),
            name => self.scope.word(name).text,
        };
        if self.spend(value.len()) {
            reader.push(&value);
        }
    }

    fn statement(&mut self, reader: &mut Reader) -> Stream {
        reader.end_word();
        let (mut words, redirects, input) = (
            std::mem::take(&mut reader.words),
            std::mem::take(&mut reader.redirects),
            std::mem::take(&mut reader.input),
        );
        let source = text::clip(&rejoin(&words), 4096).into_owned();
        let lower = |word: &Word| word.text.to_lowercase();
        match words.as_slice() {
            [] => return Stream::default(),
            [name, equals, value @ ..] if equals.text == "=" => {
                let name = lower(name);
                let output = match value {
                    [only] => Stream::of(only.clone()),
                    _ => {
                        reader.words = value.to_vec();
                        self.nested(|walker| walker.statement(reader))
                    }
                };
                self.scope.set(
                    &name,
                    vec![
                        output
                            .text
                            .map_or_else(|| Word::unknown(&name), |word| (*word).clone()),
                    ],
                );
                return Stream::default();
            }
            [set, assignment] if reader.dialect == Dialect::Cmd && lower(set) == "set" => {
                assignment.text.split_once('=').inspect(|(name, value)| {
                    self.scope
                        .set(&name.to_lowercase(), vec![Word::literal(*value)])
                });
                return Stream::default();
            }
            [test, exist, _, _, ..] if lower(test) == "if" && lower(exist) == "exist" => {
                drop(words.drain(..3))
            }
            [start, _, ..] if listed("call .", &lower(start)) => drop(words.remove(0)),
            _ => {}
        }
        let mut program = words[0].program();
        let is_cmd = reader.dialect == Dialect::Cmd;
        if let Some((cmdlet, _)) = ALIASES
            .iter()
            .find(|(_, aliases)| !is_cmd && listed(aliases, &program))
        {
            (program, words[0]) = ((*cmdlet).to_owned(), Word::literal(*cmdlet));
        }
        if program == "remove-item" {
            words.extend(input.items().unwrap_or_else(|| {
                input
                    .from
                    .map(|_| Word::unknown("input"))
                    .into_iter()
                    .collect()
            }));
        }
        let output = match program.as_str() {
            "get-childitem" | "get-item" => {
                Some(children(&words[1..], program == "get-item").into())
            }
            "where-object" | "?" | "select-object" | "sort-object" => input.text.clone(),
            "join-path" => Some(Word::join(&words[1..], "/").into()),
            _ => None,
        };
        let is_switch = |word: &&Word| {
            if is_cmd {
                word.text.starts_with('/') && word.text.len() <= 8
            } else {
                word.is_option()
            }
        };
        let own_style = if is_cmd {
            listed("rd rmdir del erase format", &program)
        } else {
            program.contains('-') && !program.starts_with("docker")
        };
        let flags = own_style.then(|| words.iter().filter(is_switch).map(lower).collect());
        let launched = self.launch(Call {
            words,
            redirects,
            input,
            source,
            flags,
            ..Call::default()
        });
        Stream {
            text: output.or(launched.text),
            ..launched
        }
    }
}

fn here_string(reader: &mut Reader) {
    let ending = format!("\n{}@", reader.chars.next().unwrap_or_default());
    let mut text = String::new();
    for c in reader.chars.by_ref() {
        text.push(c);
        if text.ends_with(&ending) {
            break;
        }
    }
    reader.push(text.trim_end_matches(&ending));
}

/// What `Get-ChildItem` lists, as a pattern.
fn children(args: &[Word], itself: bool) -> Word {
    let named = |names: &str| {
        args.windows(2)
            .find(|pair| listed(names, &pair[0].text.to_lowercase()))
            .map(|pair| pair[1].text.as_str())
    };
    let path = named("-path -literalpath")
        .or(args
            .first()
            .filter(|word| !word.is_option())
            .map(|word| word.text.as_str()))
        .unwrap_or(".");
    let name = named("-filter -include").unwrap_or("*");
    Word::pattern(if itself || has_wildcard(path) {
        path.to_owned()
    } else {
        format!("{path}/**/{name}")
    })
}
