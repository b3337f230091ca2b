//! The tool calls in a JavaScript text, as far as its literals show them. The script is never run.
//!
//! `await tools.exec_command({cmd: "ls", workdir: here})` is a call of `exec_command` with the input `{"cmd": "ls"}`,
//! and with a `workdir` too if an earlier `here = "…"` gave it one.

use std::{collections::BTreeMap, iter::Peekable, str::Chars};

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;
/// The most text that variables may stand for in one script, since each use copies it.
const MAX_SUBSTITUTED: usize = 64 << 20;

/// One call of a member of `tools`.
pub struct ScriptedCall {
    pub tool: String,
    /// Null if the script computes it. Members that the script computes are null too.
    pub input: Value,
}

#[derive(PartialEq)]
enum Token {
    /// A name, keyword or number.
    Word(String),
    Text(String),
    /// A template with a substitution in it.
    Computed,
    Mark(char),
}

/// The calls, in the order in which they are written.
pub fn calls(script: &str) -> Vec<ScriptedCall> {
    let tokens = tokens(script);
    let mut reader = Reader {
        rest: &[],
        variables: BTreeMap::new(),
        substituted: 0,
    };
    let mut calls = Vec::new();
    for start in 0..tokens.len() {
        match &tokens[start..] {
            [
                Token::Word(object),
                Token::Mark('.'),
                Token::Word(tool),
                Token::Mark('('),
                rest @ ..,
            ] if object == "tools" => {
                reader.rest = rest;
                calls.push(ScriptedCall {
                    tool: tool.clone(),
                    input: reader.value(0).unwrap_or_default(),
                });
            }
            [Token::Word(name), Token::Mark('='), rest @ ..] => {
                reader.rest = rest;
                let value = reader.value(0).unwrap_or_default();
                reader.variables.insert(name, value);
            }
            _ => {}
        }
    }
    calls
}

struct Reader<'a> {
    rest: &'a [Token],
    variables: BTreeMap<&'a str, Value>,
    substituted: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a Token> {
        let (token, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(token)
    }

    fn eat(&mut self, mark: char) -> bool {
        let is_next = self.rest.first() == Some(&Token::Mark(mark));
        if is_next {
            self.next();
        }
        is_next
    }

    /// A literal, or a variable that holds one; `None` for any other expression.
    fn value(&mut self, depth: usize) -> Option<Value> {
        let value = match self.next()? {
            Token::Text(text) => text.as_str().into(),
            Token::Word(word) => serde_json::from_str(word)
                .ok()
                .or_else(|| self.variable(word))?,
            Token::Mark('{') if depth < MAX_DEPTH => self.object(depth + 1)?,
            _ => return None,
        };
        let goes_on =
            matches!(self.rest.first(), Some(Token::Mark(mark)) if !",;)}".contains(*mark));
        if goes_on { None } else { Some(value) }
    }

    fn variable(&mut self, name: &str) -> Option<Value> {
        if self.substituted > MAX_SUBSTITUTED {
            return None;
        }
        let value = self.variables.get(name)?;
        // An object that held objects could be made to nest without end.
        if value
            .as_object()
            .is_some_and(|members| members.values().any(Value::is_object))
        {
            return None;
        }
        self.substituted += value.to_string().len();
        Some(value.clone())
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        let mut members = Map::new();
        while !self.eat('}') {
            let (Token::Word(key) | Token::Text(key)) = self.next()? else {
                return None;
            };
            let value = if self.eat(':') {
                self.member(depth)
            } else {
                self.variable(key)
            };
            members.insert(key.clone(), value.unwrap_or_default());
            self.eat(',');
        }
        Some(members.into())
    }

    /// Reads a member's value, or else passes over it.
    fn member(&mut self, depth: usize) -> Option<Value> {
        let start = self.rest;
        if let Some(value) = self.value(depth) {
            return Some(value);
        }
        self.rest = start;
        let mut open = 0_usize;
        while let Some(token) = self.rest.first() {
            match token {
                Token::Mark(',' | '}' | ')' | ']') if open == 0 => break,
                Token::Mark('{' | '(' | '[') => open += 1,
                Token::Mark('}' | ')' | ']') => open -= 1,
                _ => {}
            }
            self.next();
        }
        None
    }
}

fn tokens(script: &str) -> Vec<Token> {
    let is_word_part =
        |character: &char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let mut characters = script.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\'' | '`' => tokens.push(string(&mut characters, character)),
            '/' if characters.peek() == Some(&'/') => skip_past(&mut characters, "\n"),
            '/' if characters.peek() == Some(&'*') => skip_past(&mut characters, "*/"),
            _ if is_word_part(&character) => {
                let mut word = character.to_string();
                while let Some(next) = characters.next_if(is_word_part) {
                    word.push(next);
                }
                tokens.push(Token::Word(word));
            }
            _ if character.is_whitespace() => {}
            _ => tokens.push(Token::Mark(character)),
        }
    }
    tokens
}

fn skip_past(characters: &mut Peekable<Chars>, end: &str) {
    let mut skipped = String::new();
    for character in characters {
        skipped.push(character);
        if skipped.ends_with(end) {
            return;
        }
    }
}

/// The rest of a string whose opening quote has been read.
fn string(characters: &mut Peekable<Chars>, quote: char) -> Token {
    let mut text = String::new();
    let mut is_computed = false;
    while let Some(character) = characters.next() {
        match character {
            _ if character == quote => {
                return if is_computed {
                    Token::Computed
                } else {
                    Token::Text(text)
                };
            }
            // The quote was part of a regular expression.
            '\n' if quote != '`' => break,
            '$' if quote == '`' && characters.peek() == Some(&'{') => is_computed = true,
            '\\' => {
                if let Some(character) = escape(characters) {
                    text.push(character);
                }
            }
            _ => text.push(character),
        }
    }
    Token::Computed
}

/// The character that follows a backslash; `None` for a line that is continued.
fn escape(characters: &mut Peekable<Chars>) -> Option<char> {
    let digits: String = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        '\n' => return None,
        'x' => characters.take(2).collect(),
        'u' if characters.peek() == Some(&'{') => characters
            .skip(1)
            .take_while(|digit| *digit != '}')
            .collect(),
        'u' => characters.take(4).collect(),
        other => return Some(other),
    };
    let code = u32::from_str_radix(&digits, 16).ok();
    Some(
        code.and_then(char::from_u32)
            .unwrap_or(char::REPLACEMENT_CHARACTER),
    )
}
