//! Splits code into names, strings and marks, which is enough to find its calls.

use crate::catalog::format::Language;

/// How many tokens of a call are looked at.
pub const REACH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Text between backticks, which some languages run.
    Backticks(String),
    /// Any other character. The end of a line is `;`.
    Mark(char),
}

pub fn tokenize(code: &str, language: Language) -> Vec<Token<'_>> {
    let is_javascript = matches!(language, Language::Javascript | Language::Mongo);
    let has_regexes = is_javascript || language == Language::Awk;
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if rest.starts_with(if is_javascript { "//" } else { "#" }) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if is_javascript && rest.starts_with("/*") {
            length = rest.find("*/").map_or(rest.len(), |end| end + 2);
        } else if c == '/' && has_regexes && expects_value(tokens.last()) {
            length = regex_length(rest);
        } else if matches!(c, '"' | '\'' | '`') {
            let text;
            (text, length) = string(rest, language == Language::Python);
            tokens.push(if c == '`' && !is_javascript {
                Token::Backticks(text)
            } else {
                Token::Text(text)
            });
        } else if c.is_alphabetic() || c == '_' {
            length = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
        } else if c == '\n' {
            tokens.push(Token::Mark(';'));
        } else if !c.is_whitespace() {
            tokens.push(Token::Mark(c));
        }
        rest = &rest[length..];
    }
    tokens
}

/// Whether a `/` after this token would start a regular expression, and not divide.
fn expects_value(before: Option<&Token>) -> bool {
    before.is_none_or(|token| matches!(token, Token::Mark(mark) if "{};(,!~&|=".contains(*mark)))
}

fn regex_length(code: &str) -> usize {
    let mut ends = code
        .char_indices()
        .skip(1)
        .take(1000)
        .take_while(|(_, c)| *c != '\n');
    let end = ends.find(|(at, c)| *c == '/' && !code[..*at].ends_with('\\'));
    end.map_or(1, |(at, _)| at + 1)
}

/// The string at the start of the code, and its length there.
fn string(code: &str, has_triple_quotes: bool) -> (String, usize) {
    let mark = &code[..1];
    let triple = mark.repeat(3);
    let quote = if has_triple_quotes && code.starts_with(&triple) {
        &triple
    } else {
        mark
    };
    let body = &code.as_bytes()[quote.len()..];
    let mut end = 0;
    while end < body.len() && !body[end..].starts_with(quote.as_bytes()) {
        end += 1 + usize::from(body[end] == b'\\');
    }
    let raw = String::from_utf8_lossy(&body[..end.min(body.len())]);
    let text = raw
        .replace(&format!("\\{mark}"), mark)
        .replace("\\\\", "\\");
    (text, (end + 2 * quote.len()).min(code.len()))
}

/// The arguments of the call whose name comes just before `after`, with or without parentheses.
pub fn arguments<'a>(after: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let is_enclosed = after.first() == Some(&Token::Mark('('));
    let is_bare = matches!(
        after.first(),
        Some(Token::Text(_) | Token::Name("Dir" | "ENV" | "File") | Token::Mark('$'))
    );
    if !is_enclosed && !is_bare {
        return Vec::new();
    }
    let inside = &after[usize::from(is_enclosed)..after.len().min(REACH)];
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut end = inside.len();
    for (at, token) in inside.iter().enumerate() {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Mark(',') if depth == 0 => {
                arguments.push(&inside[start..at]);
                start = at + 1;
            }
            Token::Mark(mark) if *mark == ')' || (*mark == ';' && !is_enclosed) => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    arguments.push(&inside[start..end]);
    // An argument may start on a line of its own.
    arguments
        .into_iter()
        .map(|tokens| {
            &tokens[tokens
                .iter()
                .take_while(|token| **token == Token::Mark(';'))
                .count()..]
        })
        .collect()
}

/// The strings among some tokens.
pub fn texts<'a>(tokens: &'a [Token]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| match token {
        Token::Text(text) => Some(text.as_str()),
        _ => None,
    })
}

/// The name before the dot of the member at `at`.
pub fn owner<'a>(tokens: &'a [Token], at: usize) -> Option<&'a str> {
    match &tokens[..at] {
        [.., Token::Name(owner), Token::Mark('.')] => Some(owner),
        _ => None,
    }
}
