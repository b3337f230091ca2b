//! The grammar of cmd.exe.

use std::{iter::Peekable, mem, str::Chars};

use super::{command_line, live};
use crate::{
    Dialect, Redirect, Word,
    walk::{Call, Stream, Walker},
    word,
};

#[derive(Clone, PartialEq)]
enum Token {
    /// Without its quotes, and with its variables still in it.
    Word(String),
    Redirect(&'static str),
    Open,
    Close,
    Pipe,
    /// `&`, `&&` or `||`.
    And,
    NewLine,
}

impl Walker {
    pub fn cmd(&mut self, line: &str) -> Stream {
        if self.spend(line.len()) {
            self.cmd_sequence(&tokenize(line));
        }
        Stream::default()
    }

    fn cmd_sequence(&mut self, mut tokens: &[Token]) {
        let mut input = Stream::default();
        while !tokens.is_empty() {
            // `for` and `if` take in the rest of their line.
            let takes_line = keyword(tokens, 0)
                .is_some_and(|word| matches!(word.as_str(), "for" | "if" | "rem"));
            let end = outside_brackets(tokens, |token| {
                *token == Token::NewLine
                    || (!takes_line && matches!(token, Token::And | Token::Pipe))
            });
            let output =
                self.nested(|walker| walker.cmd_statement(&tokens[..end], mem::take(&mut input)));
            if tokens.get(end) == Some(&Token::Pipe) {
                input = output;
            }
            tokens = tokens.get(end + 1..).unwrap_or_default();
        }
    }

    fn cmd_statement(&mut self, tokens: &[Token], input: Stream) -> Stream {
        if let [Token::Open, inside @ ..] = tokens {
            let end = outside_brackets(inside, |token| *token == Token::Close);
            self.cmd_sequence(&inside[..end]);
            self.cmd_sequence(inside.get(end + 1..).unwrap_or_default());
            return Stream::default();
        }
        match keyword(tokens, 0).unwrap_or_default().as_str() {
            "rem" | "goto" | "setlocal" | "endlocal" => {}
            label if label.starts_with(':') => {}
            "call" | "else" => self.cmd_sequence(&tokens[1..]),
            "if" => self.cmd_if(&tokens[1..]),
            "for" => self.cmd_for(&tokens[1..]),
            "set" if tokens.len() > 1 => self.cmd_set(&tokens[1..]),
            _ => return self.cmd_simple(tokens, input),
        }
        Stream::default()
    }

    fn cmd_if(&mut self, tokens: &[Token]) {
        let mut at = 0;
        while keyword(tokens, at).is_some_and(|word| word == "/i" || word == "not") {
            at += 1;
        }
        let first = keyword(tokens, at).unwrap_or_default();
        at += match first.as_str() {
            "exist" | "defined" | "errorlevel" => 2,
            comparison if comparison.contains("==") => 1,
            _ => 3,
        };
        self.perhaps(|walker| walker.cmd_sequence(tokens.get(at..).unwrap_or_default()));
    }

    /// `for [/d] [/r [ROOT]] [/f] %x in (SET) do BODY`.
    fn cmd_for(&mut self, tokens: &[Token]) {
        let open = tokens
            .iter()
            .position(|token| *token == Token::Open)
            .unwrap_or(0);
        let after_open = tokens.get(open + 1..).unwrap_or_default();
        let close = outside_brackets(after_open, |token| *token == Token::Close);
        let (Some(variable), Some(body)) = (
            open.checked_sub(2).and_then(|at| keyword(tokens, at)),
            after_open.get(close + 2..),
        ) else {
            return self.give_up("a `for` in it cannot be read");
        };
        let head = self.cmd_words(&tokens[..open - 2]);
        let has = |switch: &str| {
            head.iter()
                .any(|word| word.text.eq_ignore_ascii_case(switch))
        };
        let mut values = self.cmd_words(&after_open[..close]);
        if has("/f") {
            let listing = Word::join(&values, " ").text;
            if let Some(line) = listing.strip_prefix('\'') {
                self.cmd(line.trim_end_matches('\''));
            }
            values.clear();
        } else if has("/r") {
            let root = head
                .last()
                .filter(|word| !word.text.starts_with('/'))
                .map_or(".", |word| &word.text);
            values = values
                .iter()
                .map(|name| Word::pattern(format!("{root}/**/{}", name.text)))
                .collect();
        }
        let name = format!("%{}", variable.trim_start_matches('%'));
        self.unroll(values, |walker, value| {
            walker.scope.set(&name, vec![value]);
            walker.cmd_sequence(body);
        });
    }

    fn cmd_set(&mut self, tokens: &[Token]) {
        let mut words = self.cmd_words(tokens);
        let is_computed = words.first().is_some_and(|word| word.text.starts_with('/'));
        words.drain(..usize::from(is_computed));
        if let Some((name, value)) = Word::join(&words, " ").text.split_once('=') {
            let value = if is_computed {
                Word::unknown(name)
            } else {
                Word::literal(value)
            };
            self.scope.set(&name.to_lowercase(), vec![value]);
        }
    }

    fn cmd_simple(&mut self, tokens: &[Token], input: Stream) -> Stream {
        let mut call = Call {
            input,
            dialect: Dialect::Cmd,
            ..Call::default()
        };
        let mut operator = None;
        for token in tokens {
            match token {
                Token::Redirect(given) => operator = Some(*given),
                Token::Word(text) => match operator.take() {
                    Some(operator) => call.redirects.push(Redirect {
                        operator,
                        target: self.cmd_expand(text),
                    }),
                    None => call.words.push(self.cmd_expand(text)),
                },
                _ => {}
            }
        }
        // `rd/s/q` needs no space.
        if let Some(first) = call.words.first().cloned()
            && let Some(at) = first
                .text
                .find('/')
                .filter(|at| first.text[..*at].chars().all(char::is_alphabetic) && *at > 0)
        {
            call.words.splice(
                ..1,
                [
                    Word::literal(&first.text[..at]),
                    Word::literal(&first.text[at..]),
                ],
            );
        }
        if call.words.is_empty() && call.redirects.is_empty() {
            return Stream::default();
        }
        call.source = word::clip(&command_line(&call.words), 4096);
        self.launch(call)
    }

    fn cmd_words(&mut self, tokens: &[Token]) -> Vec<Word> {
        let mut words = Vec::new();
        for token in tokens {
            if let Token::Word(text) = token {
                words.push(self.cmd_expand(text));
            }
        }
        words
    }

    /// Expands `%NAME%`, and a loop's `%x`.
    fn cmd_expand(&mut self, mut rest: &str) -> Word {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            let after = after.strip_prefix('%').unwrap_or(after);
            let length = word::name_length(after);
            let (name, tail) = if length > 0 && after[length..].starts_with('%') {
                (after[..length].to_lowercase(), &after[length + 1..])
            } else if let Some(tail) = after.strip_prefix("~dp0") {
                ("psscriptroot".to_owned(), tail)
            } else {
                let letters = after.trim_start_matches('~');
                let (letter, tail) = letters.split_at(letters.ceil_char_boundary(1));
                (format!("%{}", letter.to_lowercase()), tail)
            };
            text.push_str(&Word::join(&self.windows_variable(&name), " ").text);
            if name == "psscriptroot" {
                text.push('\\');
            }
            rest = if self.spend(text.len()) { tail } else { "" };
        }
        live(text + rest)
    }
}

/// The word at that index, in lower case.
fn keyword(tokens: &[Token], at: usize) -> Option<String> {
    match tokens.get(at)? {
        Token::Word(text) => Some(text.to_lowercase()),
        _ => None,
    }
}

/// The index of the first wanted token that no bracket encloses, or else the length.
fn outside_brackets(tokens: &[Token], is_wanted: impl Fn(&Token) -> bool) -> usize {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            _ if depth == 0 && is_wanted(token) => return at,
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    tokens.len()
}

fn tokenize(line: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut chars = line.chars().peekable();
    let mut open = 0usize;
    while let Some(&c) = chars.peek() {
        let is_operator = " \t\r\n,;@&|<>(".contains(c) || (c == ')' && open > 0);
        if !is_operator {
            let text = read_word(&mut chars, open > 0);
            let is_descriptor = matches!(text.as_str(), "1" | "2") && chars.peek() == Some(&'>');
            if !is_descriptor {
                tokens.push(Token::Word(text));
            }
            continue;
        }
        chars.next();
        let is_doubled = "&|>".contains(c) && chars.next_if_eq(&c).is_some();
        tokens.push(match c {
            '\n' => Token::NewLine,
            '|' if !is_doubled => Token::Pipe,
            '&' | '|' => Token::And,
            // `2>&1` names no file.
            '>' if chars.next_if_eq(&'&').is_some() => {
                chars.next();
                continue;
            }
            '>' => Token::Redirect(if is_doubled { ">>" } else { ">" }),
            '<' => Token::Redirect("<"),
            '(' => {
                open += 1;
                Token::Open
            }
            ')' => {
                open -= 1;
                Token::Close
            }
            _ => continue,
        });
    }
    tokens
}

/// A quote that never ends runs to the end of its line, as it does in cmd.
fn read_word(chars: &mut Peekable<Chars>, is_in_brackets: bool) -> String {
    let mut text = String::new();
    let mut is_quoted = false;
    let ends_word = |c: char| " \t\r,;&|<>".contains(c) || (c == ')' && is_in_brackets);
    while let Some(c) = chars.next_if(|c| *c != '\n' && (is_quoted || !ends_word(*c))) {
        match c {
            '"' => is_quoted = !is_quoted,
            '^' if !is_quoted => text.extend(chars.next().filter(|escaped| *escaped != '\n')),
            _ => text.push(c),
        }
    }
    text
}
