//! The calls with which code starts programs and touches files.

use std::collections::BTreeMap;

use super::{
    paths::{self, Paths},
    tokens::{self, Token},
};
use crate::{How, Kind, Word, catalog::format::Language, word};

const MAX_CALLS: usize = 1000;
const SHELL_CALLS: [&str; 22] = [
    "system",
    "popen",
    "Popen",
    "run",
    "call",
    "check_call",
    "check_output",
    "getoutput",
    "exec",
    "execSync",
    "execFile",
    "execFileSync",
    "spawn",
    "spawnSync",
    "shell_exec",
    "passthru",
    "execa",
    "execaSync",
    "Command",
    "script",
    "send",
    "keystroke",
];
const TREE_DELETES: [&str; 13] = [
    "rmtree",
    "remove_tree",
    "rmSync",
    "rm",
    "rmdirSync",
    "rm_rf",
    "rm_r",
    "remove_dir",
    "remove_entry",
    "removeSync",
    "emptyDirSync",
    "rimraf",
    "rimrafSync",
];
const DELETES: [&str; 4] = ["remove", "unlink", "unlinkSync", "delete"];
const READS: [&str; 13] = [
    "open",
    "read",
    "readlines",
    "read_text",
    "read_bytes",
    "readFile",
    "readFileSync",
    "readTextFile",
    "readTextFileSync",
    "createReadStream",
    "file_get_contents",
    "readfile",
    "dotenv_values",
];
const WRITES: [&str; 9] = [
    "write",
    "write_text",
    "write_bytes",
    "writeFile",
    "writeFileSync",
    "writeTextFile",
    "writeTextFileSync",
    "file_put_contents",
    "truncate",
];
/// Names that streams and collections have too, and the owners with which they are about files.
const AMBIGUOUS: [&str; 3] = ["write", "remove", "delete"];
const FILE_MODULES: [&str; 6] = ["os", "File", "IO", "Deno", "Bun", "fs"];

/// What a call does to a path that the code spells out.
pub struct FileCall {
    pub kind: Kind,
    pub how: Option<How>,
    pub is_tree: bool,
    pub path: String,
}

/// The shell lines that the code starts.
pub fn shell_lines(tokens: &[Token], language: Language, code: &str) -> Vec<String> {
    let imports_child_process = code.contains("child_process");
    let starts_programs = |name: &str| match (language, name) {
        (Language::Awk, _) => name == "system",
        (Language::Mongo, _) => false,
        (Language::Tcl, _) => matches!(name, "send" | "system"),
        (Language::Applescript, _) => matches!(name, "script" | "keystroke"),
        (_, "script" | "send" | "keystroke") => false,
        // In JavaScript, `exec` is also how a regular expression is applied.
        (_, "exec") => matches!(language, Language::Php | Language::Perl) || imports_child_process,
        _ => SHELL_CALLS.contains(&name),
    };
    let mut lines = Vec::new();
    if language == Language::Tcl {
        let statements = code.split([';', '\n']).map(str::trim);
        lines.extend(
            statements
                .filter_map(|statement| {
                    statement
                        .strip_prefix("spawn ")
                        .or(statement.strip_prefix("exec "))
                })
                .map(str::to_owned),
        );
    }
    for (at, token) in tokens.iter().enumerate() {
        let line = match token {
            Token::Backticks(line)
                if matches!(language, Language::Ruby | Language::Perl | Language::Php) =>
            {
                Some(line.clone())
            }
            Token::Name(name) if starts_programs(name) => line_of_call(&tokens[at + 1..], language),
            _ => None,
        };
        // `run` and `call` are also what database drivers do.
        if let Some(line) =
            line.filter(|line| !line.is_empty() && !super::sql::looks_like_statement(line))
        {
            lines.push(if language == Language::Tcl {
                line.replace("\\r", "\n")
            } else {
                line
            });
        }
    }
    lines.truncate(MAX_CALLS);
    lines
}

fn line_of_call(after: &[Token], language: Language) -> Option<String> {
    let arguments = tokens::arguments(after);
    let is_words =
        |argument: &[Token]| matches!(argument, [Token::Text(_)] | [Token::Mark('['), ..]);
    let given: Vec<&[Token]> = arguments
        .iter()
        .copied()
        .take_while(|argument| is_words(argument))
        .collect();
    match given.as_slice() {
        [] | [[Token::Text(_)]] => Some(concatenation(arguments.first()?, language)),
        _ => {
            let mut words = Vec::new();
            for item in given
                .iter()
                .flat_map(|argument| argument.split(|token| *token == Token::Mark(',')))
            {
                let is_plain = !item.iter().any(|token| matches!(token, Token::Name(_)));
                match tokens::texts(item).next() {
                    Some(text) if is_plain => words.push(Word::literal(text)),
                    _ if is_plain => {}
                    _ => words.push(Word::unknown("value")),
                }
            }
            Some(word::quote_all(&words))
        }
    }
}

/// The text of a concatenation, with an unknown word for each part that is not spelled out.
fn concatenation(expression: &[Token], language: Language) -> String {
    let joins = |mark: Option<&Token>| match language {
        Language::Awk => mark.is_some(),
        Language::Perl | Language::Php => mark == Some(&Token::Mark('.')),
        _ => mark == Some(&Token::Mark('+')),
    };
    let is_unknown = |gap: &[Token]| {
        let has_value = gap
            .iter()
            .any(|token| matches!(token, Token::Name(_) | Token::Mark('$')));
        has_value && (joins(gap.first()) || joins(gap.last()))
    };
    let gaps: Vec<&[Token]> = expression
        .split(|token| matches!(token, Token::Text(_)))
        .collect();
    let is_format = expression.first() == Some(&Token::Name("f"));
    let mut line = String::new();
    for (gap, text) in gaps.iter().zip(tokens::texts(expression).chain([""])) {
        if gaps.len() > 1 && is_unknown(gap) {
            line.push_str("⟨value⟩");
        }
        line.push_str(&if is_format {
            text.replace('{', "${")
        } else {
            text.to_owned()
        });
    }
    line
}

/// Whether an awk program neither starts a program nor writes a file.
pub fn awk_only_prints(tokens: &[Token]) -> bool {
    tokens
        .split(|token| matches!(token, Token::Mark(';' | '{' | '}')))
        .all(|statement| {
            let prints = statement
                .iter()
                .any(|token| matches!(token, Token::Name("print" | "printf")));
            let redirects = statement
                .iter()
                .any(|token| matches!(token, Token::Mark('>' | '|')));
            let starts = statement.iter().any(|token| {
                matches!(
                    token,
                    Token::Name("system" | "getline") | Token::Mark('⟨' | '@')
                )
            });
            !(starts || (prints && redirects))
        })
}

/// What the code does to the paths that it spells out.
pub fn file_calls(tokens: &[Token], language: Language, home: &str) -> Vec<FileCall> {
    let mut paths = Paths {
        home,
        variables: BTreeMap::new(),
    };
    let mut calls = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let Token::Name(name) = token else { continue };
        let after = &tokens[at + 1..];
        if let [Token::Mark('='), value @ ..] = after {
            paths.assign(name, value);
        }
        let Some((mut kind, mut is_tree)) = effect_of(name) else {
            continue;
        };
        if AMBIGUOUS.contains(name)
            && !tokens::owner(tokens, at).is_some_and(|owner| FILE_MODULES.contains(&owner))
        {
            continue;
        }
        let arguments = tokens::arguments(after);
        let later_texts = arguments
            .iter()
            .skip(1)
            .flat_map(|argument| tokens::texts(argument));
        let mode = later_texts
            .into_iter()
            .find(|mode| *name == "open" && mode.len() <= 2)
            .unwrap_or_default();
        if mode.starts_with(['w', '>', 'a']) {
            kind = Kind::Write;
        }
        is_tree |= kind == Kind::Delete
            && arguments
                .iter()
                .any(|argument| argument.contains(&Token::Name("recursive")));

        let has_no_path = arguments
            .first()
            .is_some_and(|first| matches!(first, [] | [Token::Name("missing_ok"), ..]));
        let is_method = name.ends_with("_text")
            || name.ends_with("_bytes")
            || (*name == "unlink" && has_no_path);
        let subjects = match language {
            _ if is_method => vec![paths::receiver(&tokens[..at])],
            // Perl's `open` has a handle and a mode before the path.
            Language::Perl => arguments.into_iter().take(3).collect(),
            _ => arguments.into_iter().take(1).collect(),
        };
        for path in subjects.into_iter().filter_map(|subject| paths.of(subject)) {
            calls.push(FileCall {
                kind,
                how: mode.starts_with('a').then_some(How::Append),
                is_tree,
                path,
            });
        }
    }
    calls.truncate(MAX_CALLS);
    calls
}

/// What a function does to its file, and whether it takes in a whole folder.
fn effect_of(name: &str) -> Option<(Kind, bool)> {
    let tables: [(&[&str], Kind, bool); 4] = [
        (&TREE_DELETES, Kind::Delete, true),
        (&DELETES, Kind::Delete, false),
        (&READS, Kind::Read, false),
        (&WRITES, Kind::Write, false),
    ];
    tables
        .into_iter()
        .find(|(names, ..)| names.contains(&name))
        .map(|(_, kind, is_tree)| (kind, is_tree))
}
