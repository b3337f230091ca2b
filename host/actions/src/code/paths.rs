//! Works out the path that an expression spells.

use std::collections::BTreeMap;

use super::tokens::{REACH, Token};

const HOME_NAMES: [&str; 4] = ["home", "homedir", "HOME", "USERPROFILE"];
const HOME_SPELLINGS: [&str; 5] = [
    "~",
    "$HOME",
    "$ENV{HOME}",
    "${process.env.HOME}",
    "${os.homedir()}",
];
const HERE_NAMES: [&str; 3] = ["getcwd", "cwd", "pwd"];
const PARENT_NAMES: [&str; 2] = ["parent", "dirname"];
/// Names that only pass a path along.
const NEUTRAL_NAMES: [&str; 25] = [
    "os",
    "path",
    "join",
    "Path",
    "pathlib",
    "expanduser",
    "expandvars",
    "resolve",
    "abspath",
    "realpath",
    "str",
    "require",
    "process",
    "env",
    "environ",
    "get",
    "getenv",
    "ENV",
    "File",
    "Dir",
    "expand_path",
    "Deno",
    "import",
    "__import__",
    "r",
];
const MODULES: [&str; 6] = ["os", "path", "fs", "pathlib", "node:os", "node:path"];

/// The variables that hold paths. `None` is one that holds something else.
pub struct Paths<'a> {
    pub home: &'a str,
    pub variables: BTreeMap<&'a str, Option<String>>,
}

impl<'a> Paths<'a> {
    /// Notes `name = …`, given the tokens after the `=`.
    pub fn assign(&mut self, name: &'a str, after: &[Token]) {
        let length = after
            .iter()
            .take(REACH)
            .take_while(|token| **token != Token::Mark(';'))
            .count();
        let value = self.of(&after[..length]);
        self.variables.insert(name, value);
    }

    /// The path that an expression spells; `None` if any part of it is not plain.
    pub fn of(&self, expression: &[Token]) -> Option<String> {
        let mut parts: Vec<String> = Vec::new();
        for token in expression {
            match token {
                Token::Text(text)
                    if MODULES.contains(&text.as_str())
                        && expression.contains(&Token::Name("require")) => {}
                Token::Text(text) if HOME_NAMES[2..].contains(&text.as_str()) => {
                    parts.push(self.home.to_owned())
                }
                Token::Text(text) => {
                    parts.push(self.expand_home(text.trim_start_matches(['<', '>', ' '])))
                }
                Token::Name(name) => match self.variables.get(name) {
                    Some(Some(value)) => parts.push(value.clone()),
                    _ if HOME_NAMES.contains(name) => parts.push(self.home.to_owned()),
                    _ if HERE_NAMES.contains(name) => parts.push(".".to_owned()),
                    _ if PARENT_NAMES.contains(name) => parts.push("..".to_owned()),
                    _ if NEUTRAL_NAMES.contains(name) || *name == "f" => {}
                    _ => return None,
                },
                _ => {}
            }
        }
        Some(parts.join("/"))
            .filter(|path| !path.is_empty() && path.len() < 4096 && !path.contains(['{', '\n']))
    }

    fn expand_home(&self, text: &str) -> String {
        match HOME_SPELLINGS
            .iter()
            .find_map(|spelling| text.strip_prefix(spelling))
        {
            Some(rest) => format!("{}{rest}", self.home),
            None => text.to_owned(),
        }
    }
}

/// The expression before a method's dot.
pub fn receiver<'a>(before: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let mut depth = 0;
    let is_part = |token: &&Token| {
        depth += i32::from(**token == Token::Mark(')')) - i32::from(**token == Token::Mark('('));
        depth > 0 || (depth == 0 && !matches!(token, Token::Mark(';' | '=' | ',' | ':')))
    };
    &before[before.len() - before.iter().rev().take(REACH).take_while(is_part).count()..]
}
