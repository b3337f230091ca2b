//! What inline Python, JavaScript, Ruby, Perl, PHP, R and awk plainly do: the calls in it, never the text in its strings.

use wasm_hook_sdk::{Code, Word};

use crate::{access::Use, table::listed};

const SHELL_CALLS: &str = "system popen Popen run call check_call check_output getoutput exec execSync execFile execFileSync spawn spawnSync \
                           shell_exec passthru execa execaSync Command";
const QUERY_CALLS: &str = "execute executescript exec query raw text executeRawUnsafe";
const FILE_CALLS: &[(Use, &str)] = &[
    (
        Use::DeleteTree,
        "rmtree remove_tree rmSync rm rmdirSync rm_rf rm_r remove_dir remove_entry removeSync emptyDirSync rimraf rimrafSync",
    ),
    (Use::Delete, "remove unlink unlinkSync delete"),
    (
        Use::Read,
        "open read readlines read_text read_bytes readFile readFileSync readTextFile readTextFileSync createReadStream file_get_contents readfile dotenv_values",
    ),
    (
        Use::Overwrite,
        "write write_text write_bytes writeFile writeFileSync writeTextFile writeTextFileSync file_put_contents truncate",
    ),
];
/// Names whose value is a well-known folder, and names that only pass a path along.
const HOME_NAMES: &str = "home homedir HOME USERPROFILE";
const HERE_NAMES: &str = "getcwd cwd pwd";
const NEUTRAL_NAMES: &str = "os path join Path pathlib expanduser expandvars resolve abspath realpath str require process env environ get getenv ENV \
                             File Dir expand_path Deno import __import__ r f";
/// How many tokens of a call are looked at.
const REACH: usize = 64;

#[derive(Clone, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Text between backticks, which some languages run.
    Backticks(String),
    Mark(char),
}

fn tokens(code: &Code) -> Vec<Token<'_>> {
    if !listed("python javascript ruby perl php r awk", &code.language) {
        return Vec::new();
    }
    let (mut rest, mut tokens, is_javascript) = (
        code.text.as_str(),
        Vec::new(),
        code.language == "javascript",
    );
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if rest.starts_with(if is_javascript { "//" } else { "#" }) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if c == '/' && code.language == "awk" && expects_value(tokens.last()) {
            let mut ends = rest
                .match_indices('/')
                .skip(1)
                .filter(|(at, _)| !rest[..*at].ends_with('\\'));
            length = ends.next().map_or(1, |(at, _)| at + 1);
        } else if matches!(c, '"' | '\'' | '`') {
            let quote = &rest[..if code.language == "python"
                && rest.as_bytes().get(..3) == Some(&[c as u8; 3])
            {
                3
            } else {
                1
            }];
            let (body, mut end) = (&rest.as_bytes()[quote.len()..], 0);
            while end < body.len() && !body[end..].starts_with(quote.as_bytes()) {
                end += 1 + usize::from(body[end] == b'\\');
            }
            let text = String::from_utf8_lossy(&body[..end.min(body.len())])
                .replace(&format!("\\{c}"), &c.to_string())
                .replace("\\\\", "\\");
            tokens.push(if c == '`' && !is_javascript {
                Token::Backticks(text)
            } else {
                Token::Text(text)
            });
            length = (end + 2 * quote.len()).min(rest.len());
        } else if c.is_alphabetic() || c == '_' {
            length = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
        } else if !c.is_whitespace() || c == '\n' {
            tokens.push(Token::Mark(if c == '\n' { ';' } else { c }));
        }
        rest = &rest[length..];
    }
    tokens
}

/// Whether a `/` after this token would start a regular expression, and not divide.
fn expects_value(before: Option<&Token>) -> bool {
    before.is_none_or(|token| matches!(token, Token::Mark(mark) if "{};(,!~&|".contains(*mark)))
}

/// The text of a concatenation, with an unknown word for each part that is not spelled out.
fn concatenation(expression: &[Token], language: &str) -> String {
    let joins = |mark: Option<&Token>| match language {
        "awk" => mark.is_some(),
        "perl" | "php" => mark == Some(&Token::Mark('.')),
        _ => mark == Some(&Token::Mark('+')),
    };
    let gaps: Vec<&[Token]> = expression
        .split(|token| matches!(token, Token::Text(_)))
        .collect();
    let is_unknown = |gap: &[Token]| {
        let has_value = gap
            .iter()
            .any(|token| matches!(token, Token::Name(_) | Token::Mark('$')));
        has_value && (joins(gap.first()) || joins(gap.last()))
    };
    let gaps = gaps.iter().map(|gap| {
        if gaps.len() > 1 && is_unknown(gap) {
            "⟨value⟩"
        } else {
            ""
        }
    });
    gaps.zip(texts(expression).chain([""]))
        .flat_map(|(gap, text)| [gap, text])
        .collect()
}

/// The arguments of the call whose name comes just before `after`, with or without parentheses.
fn arguments<'a>(after: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let enclosed = after.first() == Some(&Token::Mark('('));
    if !enclosed
        && !matches!(
            after.first(),
            Some(Token::Text(_) | Token::Name("Dir" | "ENV" | "File") | Token::Mark('$'))
        )
    {
        return Vec::new();
    }
    let after = &after[usize::from(enclosed)..after.len().min(REACH)];
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in after.iter().enumerate() {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Mark(',') if depth == 0 => {
                arguments.push(&after[std::mem::replace(&mut start, at + 1)..at])
            }
            Token::Mark(mark) if *mark == ')' || (*mark == ';' && !enclosed) => {
                return [arguments, vec![&after[start..at]]].concat();
            }
            _ => {}
        }
    }
    [arguments, vec![&after[start..]]].concat()
}

fn texts<'a>(tokens: &'a [Token]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| {
        if let Token::Text(text) = token {
            Some(text.as_str())
        } else {
            None
        }
    })
}

/// The shell lines that the code starts.
pub fn shell_lines(code: &Code) -> Vec<String> {
    let tokens = tokens(code);
    let line = |(at, token): (usize, &Token)| match token {
        Token::Backticks(line) if listed("ruby perl php", &code.language) => Some(line.clone()),
        Token::Name(name) if code.language == "awk" && *name != "system" => None,
        // In JavaScript, `exec` is also how a regular expression is applied.
        Token::Name("exec")
            if code.language != "php"
                && code.language != "perl"
                && !code.text.contains("child_process") =>
        {
            None
        }
        Token::Name(name) if listed(SHELL_CALLS, name) => {
            let arguments = arguments(&tokens[at + 1..]);
            let is_words = |argument: &&&[Token]| {
                matches!(argument, [Token::Text(_)] | [Token::Mark('['), ..])
                    || arguments.len() == 1
            };
            let mut given = arguments.iter().take_while(is_words).peekable();
            let is_list = given.peek()?.first() == Some(&Token::Mark('['));
            let words: Vec<&str> = given.flat_map(|argument| texts(argument)).collect();
            let quoted = || {
                words
                    .iter()
                    .map(|word| format!("'{}'", word.replace('\'', r"'\''")))
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            Some(if is_list || (words.len() > 1 && arguments.len() > 1) {
                quoted()
            } else {
                concatenation(arguments[0], &code.language)
            })
            .filter(|line| !line.is_empty())
        }
        _ => None,
    };
    tokens
        .iter()
        .enumerate()
        .filter_map(line)
        .take(1000)
        .collect()
}

/// The SQL that the code hands to a database driver.
pub fn queries(code: &Code) -> Vec<String> {
    let tokens = tokens(code);
    let query = |window: &[Token]| match window {
        [Token::Name(name), Token::Mark('('), Token::Text(sql)] if listed(QUERY_CALLS, name) => {
            Some(sql.clone())
        }
        _ => None,
    };
    tokens.windows(3).filter_map(query).collect()
}

/// What the code does to the paths that it spells out.
pub fn file_uses(code: &Code, home: &str) -> Vec<(Use, Word)> {
    // In awk, these names are free for variables.
    let tokens = if code.language == "awk" {
        Vec::new()
    } else {
        tokens(code)
    };
    let (mut variables, mut uses): (Vec<(&str, Option<String>)>, _) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let (Token::Name(name), after) = (token, &tokens[at + 1..]) else {
            continue;
        };
        if let [Token::Mark('='), value @ ..] = after {
            let length = value
                .iter()
                .take(REACH)
                .take_while(|token| **token != Token::Mark(';'))
                .count();
            variables.push((name, path(&value[..length], home, &variables)));
        }
        let Some((how, _)) = FILE_CALLS.iter().find(|(_, names)| listed(names, name)) else {
            continue;
        };
        let arguments = arguments(after);
        let is_method = name.ends_with("_text")
            || name.ends_with("_bytes")
            || (arguments.first().is_some_and(|first| first.is_empty()) && *name == "unlink");
        let owner = at.checked_sub(2).map(|before| &tokens[before]);
        // `write`, `remove` and `delete` are also what streams and collections do.
        if listed("write remove delete", name)
            && !matches!(
                owner,
                Some(Token::Name("os" | "File" | "IO" | "Deno" | "Bun" | "fs"))
            )
        {
            continue;
        }
        let subjects = if is_method {
            vec![receiver(&tokens[..at])]
        } else {
            arguments
                .iter()
                .copied()
                .take(if code.language == "perl" { 3 } else { 1 })
                .collect()
        };
        let mode = arguments
            .iter()
            .skip(1)
            .flat_map(|argument| texts(argument))
            .find(|mode| *name == "open" && mode.len() <= 2)
            .unwrap_or_default();
        let how = match how {
            _ if mode.starts_with(['w', '>']) => Use::Overwrite,
            _ if mode.starts_with('a') => Use::Append,
            Use::Delete
                if arguments
                    .iter()
                    .any(|argument| argument.contains(&Token::Name("recursive"))) =>
            {
                Use::DeleteTree
            }
            how => *how,
        };
        uses.extend(
            subjects
                .into_iter()
                .filter_map(|subject| path(subject, home, &variables))
                .map(|text| {
                    (
                        how,
                        Word {
                            glob: text.contains('*'),
                            text,
                            known: true,
                        },
                    )
                }),
        );
    }
    uses
}

/// The expression before a method's dot.
fn receiver<'a>(before: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let mut depth = 0;
    let is_part = |token: &&Token| {
        depth += i32::from(**token == Token::Mark(')')) - i32::from(**token == Token::Mark('('));
        depth > 0 || (depth == 0 && !matches!(token, Token::Mark(';' | '=' | ',' | ':')))
    };
    &before[before.len() - before.iter().rev().take(REACH).take_while(is_part).count()..]
}

/// The path that an expression spells; `None` if any part of it is not plain.
fn path(expression: &[Token], home: &str, variables: &[(&str, Option<String>)]) -> Option<String> {
    let mut parts = Vec::new();
    for token in expression {
        match token {
            Token::Text(text)
                if listed("os path fs pathlib node:os node:path", text)
                    && expression.contains(&Token::Name("require")) => {}
            Token::Text(text) if listed("HOME USERPROFILE", text) => parts.push(home.to_owned()),
            Token::Text(text) => {
                let text = text.trim_start_matches(['<', '>', ' ']);
                let from_home = [
                    "~",
                    "$HOME",
                    "$ENV{HOME}",
                    "${process.env.HOME}",
                    "${os.homedir()}",
                ]
                .iter()
                .find_map(|spelling| text.strip_prefix(spelling));
                parts.push(
                    from_home.map_or_else(|| text.to_owned(), |rest| format!("{home}{rest}")),
                );
            }
            Token::Name(name) => match variables
                .iter()
                .rev()
                .take(256)
                .find(|(known, _)| known == name)
            {
                Some((_, Some(value))) => parts.push(value.clone()),
                _ if listed(HOME_NAMES, name) => parts.push(home.to_owned()),
                _ if listed(HERE_NAMES, name) => parts.push(".".to_owned()),
                _ if listed("parent dirname", name) => parts.push("..".to_owned()),
                _ if listed(NEUTRAL_NAMES, name) => {}
                _ => return None,
            },
            _ => {}
        }
    }
    Some(parts.join("/"))
        .filter(|path| !path.is_empty() && path.len() < 4096 && !path.contains(['{', '\n']))
}
