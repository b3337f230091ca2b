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
    let why = match tokenize(text).and_then(parse_tokens) {
        Ok(program) => return Ok(program),
        Err(why) => why,
    };
    if let Some(balanced) = with_open_patterns(text)
        && let Ok(program) = tokenize(&balanced).and_then(parse_tokens)
    {
        return Ok(program);
    }
    tokenize(text)
        .map(super::zsh::as_bash)
        .and_then(parse_tokens)
        .map_err(|_| why)
}

/// The tokens of the text with a line break added.
pub fn tokenize(text: &str) -> Result<Vec<Token>, String> {
    let options = ParserOptions::default().tokenizer_options();
    brush_parser::uncached_tokenize_str(&format!("{text}\n"), &options).map_err(invalid)
}

fn parse_tokens(mut tokens: Vec<Token>) -> Result<Program, String> {
    check_nesting(&tokens)?;
    replace_select(&mut tokens);
    brush_parser::parse_tokens(&tokens, &ParserOptions::default()).map_err(invalid)
}

fn invalid(error: impl std::fmt::Display) -> String {
    format!("it is not valid bash: {error}")
}

/// The tokenizer takes the `)` of a `case` pattern for the end of a substitution, unless it has its optional `(`.
fn with_open_patterns(text: &str) -> Option<String> {
    let (before, mut rest) = text.split_at(text.find("$(")?);
    let mut balanced = before.to_owned();
    while let Some(case) = rest.find("case ") {
        let (head, tail) = rest.split_at(case + rest[case..].find(" in")? + " in".len());
        let (arms, after) = tail.split_at(tail.find("esac")?);
        balanced.push_str(head);
        for arm in arms.split_inclusive(";;") {
            let pattern = arm.trim_start();
            balanced.push_str(&arm[..arm.len() - pattern.len()]);
            if !pattern.is_empty() && !pattern.starts_with('(') {
                balanced.push('(');
            }
            balanced.push_str(pattern);
        }
        rest = after;
    }
    Some(balanced + rest).filter(|balanced| balanced != text)
}

/// The parser lacks `select`, which runs its body just as `for` does.
fn replace_select(tokens: &mut [Token]) {
    for at in 0..tokens.len().saturating_sub(3) {
        let is_command = at == 0 || matches!(tokens[at - 1], Token::Operator(..));
        let starts_loop =
            matches!(tokens[at + 2].to_str(), "in" | "do") || tokens[at + 3].to_str() == "do";
        if let Token::Word(word, _) = &mut tokens[at]
            && is_command
            && starts_loop
            && word == "select"
        {
            *word = "for".to_owned();
        }
    }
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
