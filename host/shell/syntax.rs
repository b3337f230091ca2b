//! Parses bash, within limits that keep the parser's recursion and backtracking small.

use brush_parser::{ParserOptions, Token, ast::Program};

pub const MAX_NESTING: usize = 64;
/// The parser's time doubles with each level of these.
const MAX_BACKTRACKING: usize = 8;
const MAX_TEST_TERMS: usize = 1000;

pub fn too_deep() -> String {
    format!("it nests more than {MAX_NESTING} levels deep")
}

pub fn parse(text: &str) -> Result<Program, String> {
    if open_substitutions(text) > 4 * MAX_NESTING {
        return Err(too_deep());
    }
    parse_as_it_is(text).or_else(|why| {
        with_open_patterns(text)
            .and_then(|text| parse_as_it_is(&text).ok())
            .ok_or(why)
    })
}

/// The tokenizer takes the `)` of a `case` pattern for the end of a substitution, unless it has its optional `(`.
fn with_open_patterns(text: &str) -> Option<String> {
    let start = text.find("$(")?;
    let (mut balanced, mut rest) = (text[..start].to_owned(), &text[start..]);
    while let Some(case) = rest.find("case ") {
        let (head, tail) = rest.split_at(case + rest[case..].find(" in")? + " in".len());
        let (arms, after) = tail.split_at(tail.find("esac")?);
        let open = |arm: &str| {
            let pattern = arm.trim_start();
            format!(
                "{}{}{pattern}",
                &arm[..arm.len() - pattern.len()],
                if pattern.is_empty() || pattern.starts_with('(') {
                    ""
                } else {
                    "("
                }
            )
        };
        balanced.extend([
            head.to_owned(),
            arms.split(";;").map(open).collect::<Vec<_>>().join(";;"),
        ]);
        rest = after;
    }
    Some(balanced + rest).filter(|balanced| balanced != text)
}

fn parse_as_it_is(text: &str) -> Result<Program, String> {
    let options = ParserOptions::default();
    let tokens =
        brush_parser::uncached_tokenize_str(&format!("{text}\n"), &options.tokenizer_options());
    let mut tokens = tokens.map_err(|error| format!("it is not valid bash: {error}"))?;
    check_nesting(&tokens)?;
    // The parser lacks `select`, which runs its body just as `for` does.
    for at in 0..tokens.len().saturating_sub(2) {
        let starts_loop = tokens[at + 2].to_str() == "in"
            && (at == 0 || matches!(tokens[at - 1], Token::Operator(..)));
        if let Token::Word(word, _) = &mut tokens[at]
            && starts_loop
            && word == "select"
        {
            *word = "for".to_owned();
        }
    }
    // It panics on a number too big for a file descriptor before a redirection, which to bash is a plain word.
    for at in 1..tokens.len() {
        if let [Token::Word(word, _), Token::Operator(operator, _)] = &mut tokens[at - 1..=at]
            && operator.starts_with(['<', '>'])
            && word.bytes().all(|byte| byte.is_ascii_digit())
            && word.parse::<i32>().is_err()
        {
            *word = format!("'{word}'");
        }
    }
    brush_parser::parse_tokens(&with_empty_conditions(tokens), &options)
        .map_err(|error| format!("it is not valid bash: {error}"))
}

/// The tokenizer takes the `;;` of `for ((;;))` for the end of a `case` arm.
fn with_empty_conditions(tokens: Vec<Token>) -> Vec<Token> {
    let (mut split, mut in_header) = (Vec::with_capacity(tokens.len()), false);
    for token in tokens {
        in_header |= token.to_str() == "("
            && split
                .iter()
                .rev()
                .take(2)
                .map(Token::to_str)
                .eq(["(", "for"]);
        match token {
            Token::Operator(operator, place) if in_header && operator.starts_with(';') => {
                in_header = false;
                split.extend(
                    operator
                        .chars()
                        .map(|part| Token::Operator(part.into(), place.clone())),
                );
            }
            other => split.push(other),
        }
    }
    split
}

/// Roughly how deep substitutions go, before the tokenizer recurses into them.
fn open_substitutions(text: &str) -> usize {
    let depths = text.as_bytes().windows(2).scan(0usize, |depth, pair| {
        match pair {
            [b'$', b'(' | b'{' | b'['] => *depth += 1,
            [_, b')' | b'}' | b']'] => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn check_nesting(tokens: &[Token]) -> Result<(), String> {
    let mut open: Vec<&str> = Vec::new();
    let (mut at_command, mut test_terms) = (true, 0);
    for token in tokens {
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        let is_keyword = at_command || is_operator || matches!(text, "{" | "]]");
        let closer = match text {
            _ if !is_keyword => None,
            "(" => Some(")"),
            "{" => Some("}"),
            "[[" => Some("]]"),
            "if" => Some("fi"),
            "do" => Some("done"),
            "case" => Some("esac"),
            "while" | "until" => Some("do"),
            "coproc" => Some("\n"),
            _ => None,
        };
        if is_keyword && open.last() == Some(&text) {
            open.pop();
        }
        open.extend(closer);
        test_terms = if open.contains(&"]]") {
            test_terms + 1
        } else {
            0
        };
        if open.len() > MAX_NESTING || test_terms > MAX_TEST_TERMS {
            return Err(too_deep());
        }
        if closer.is_some()
            && open
                .iter()
                .filter(|closer| matches!(**closer, "esac" | ")" | "\n"))
                .count()
                > MAX_BACKTRACKING
        {
            return Err(format!(
                "it nests `case` blocks or parentheses more than {MAX_BACKTRACKING} levels deep"
            ));
        }
        at_command = is_operator
            || (is_keyword
                && (closer.is_some()
                    || matches!(
                        text,
                        "then" | "else" | "elif" | "!" | "time" | "fi" | "done" | "esac" | "}"
                    )));
    }
    Ok(())
}
