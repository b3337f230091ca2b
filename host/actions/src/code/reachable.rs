//! Leaves out the parts of a file that running it does not reach.
//!
//! A server may well have a route that empties a table, and starting the server empties nothing. So a function that
//! nothing in the file names is passed over, and so is a handler that is only registered.

use std::collections::BTreeMap;

use super::tokens::{REACH, Token};

/// Methods that register a handler for a path.
const REGISTRARS: [&str; 7] = ["get", "post", "put", "patch", "delete", "all", "use"];

/// How often each name occurs.
fn counts<'a>(tokens: &[Token<'a>]) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    for token in tokens {
        if let Token::Name(name) = token {
            *counts.entry(*name).or_default() += 1;
        }
    }
    counts
}

/// Python without the functions that it never names again.
pub fn python(code: &str, tokens: &[Token]) -> String {
    let counts = counts(tokens);
    let mut kept = String::new();
    // The indentation of the `def` that is being left out.
    let mut skipping = None;
    let mut is_command = false;
    for line in code.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if skipping
            .is_some_and(|outer| indent > outer || text.is_empty() || text.starts_with([')', '#']))
        {
            continue;
        }
        let name = text
            .trim_start_matches("async ")
            .strip_prefix("def ")
            .and_then(|rest| rest.split('(').next());
        let is_unused =
            name.is_some_and(|name| counts.get(name) == Some(&1) && !name.starts_with("__"));
        // A command-line framework calls the functions that it decorates.
        skipping = (is_unused && !is_command).then_some(indent);
        is_command = text.starts_with('@') && (is_command || text.contains("command"));
        if skipping.is_none() {
            kept.push_str(line);
            kept.push('\n');
        }
    }
    kept
}

/// JavaScript without the functions that it never names again, and without its handlers.
pub fn javascript<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let counts = counts(tokens);
    let mut kept = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let starts_statement = at == 0
            || matches!(
                tokens[at - 1],
                Token::Mark(';' | '}') | Token::Name("export" | "async")
            );
        let is_called_at_once = at > 1 && tokens[at - 2] == Token::Mark('(');
        let skipped = match &tokens[at..] {
            [Token::Name("function"), Token::Name(name), ..]
                if starts_statement && !is_called_at_once && counts[name] == 1 =>
            {
                function_length(&tokens[at..])
            }
            [
                Token::Mark('.'),
                Token::Name(method),
                Token::Mark('('),
                Token::Text(_),
                Token::Mark(','),
                ..,
            ] if REGISTRARS.contains(method) => {
                let is_route =
                    matches!(&tokens[at + 3], Token::Text(path) if path.starts_with('/'));
                if is_route {
                    2 + bracketed_length(&tokens[at + 2..])
                } else {
                    0
                }
            }
            _ => 0,
        };
        if skipped == 0 {
            kept.push(tokens[at].clone());
        }
        at += skipped.max(1);
    }
    kept
}

/// The length of `function name(…) { … }`.
fn function_length(tokens: &[Token]) -> usize {
    let Some(open) = tokens
        .iter()
        .take(REACH)
        .position(|token| *token == Token::Mark('('))
    else {
        return 0;
    };
    let after_parameters = open + bracketed_length(&tokens[open..]);
    let body = tokens[after_parameters..]
        .iter()
        .take(REACH)
        .position(|token| *token == Token::Mark('{'));
    body.map_or(after_parameters, |body| {
        after_parameters + body + bracketed_length(&tokens[after_parameters + body..])
    })
}

/// The length up to and with the bracket that closes the first one.
fn bracketed_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(matches!(token, Token::Mark('(' | '{')))
            - i32::from(matches!(token, Token::Mark(')' | '}')));
        depth == 0
    });
    end.map_or(tokens.len(), |end| end + 1)
}
