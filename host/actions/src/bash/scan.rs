//! Finds where a quoted or bracketed part of a word ends, and decodes escapes.

use super::syntax::MAX_NESTING;

/// The index of the `closer` that ends the part whose content starts at `from`.
pub fn end_of(text: &str, from: usize, closer: u8) -> Option<usize> {
    nested_end(text, from, closer, 0)
}

fn nested_end(text: &str, from: usize, closer: u8, depth: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let inner = |from, closer| {
        (depth < MAX_NESTING)
            .then(|| nested_end(text, from, closer, depth + 1))
            .flatten()
    };
    let line_end = |from: usize| {
        memchr::memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |length| from + length)
    };
    let (mut at, mut heredocs) = (from, Vec::new());
    loop {
        let (quoted, is_code) = (closer == b'"', closer == b')');
        at = match bytes.get(at..)? {
            [] => return None,
            [byte, ..] if *byte == closer => return Some(at),
            [b'\\', ..] => at + 1,
            _ if matches!(closer, b'`' | b'\'') => at,
            [b'`', ..] => inner(at + 1, b'`')?,
            [b'$', b'(', ..] => inner(at + 2, b')')?,
            [b'$', b'{', ..] => inner(at + 2, b'}')?,
            _ if quoted => at,
            [b'$', b'\'', ..] => inner(at + 2, b'\'')?,
            [b'\'', rest @ ..] => at + 1 + memchr::memchr(b'\'', rest)?,
            [b'"', ..] => inner(at + 1, b'"')?,
            _ if !is_code => at,
            [b'(', ..] => inner(at + 1, b')')?,
            [b'#', ..] if bytes[at - 1].is_ascii_whitespace() => line_end(at) - 1,
            [b'<', b'<', b'<', ..] => at + 2,
            [b'<', b'<', ..] => {
                heredocs.extend(delimiter(&text[at + 2..]));
                at + 1
            }
            [b'\n', ..] => {
                for delimiter in heredocs.drain(..) {
                    while bytes.get(at + 1).is_some() {
                        let line = &text[at + 1..line_end(at + 1)];
                        at += 1 + line.len();
                        if line.trim_start_matches('\t') == delimiter {
                            break;
                        }
                    }
                }
                at
            }
            _ => at,
        } + 1;
    }
}

/// The word that ends a heredoc. A number is the right side of an arithmetic shift.
fn delimiter(after_operator: &str) -> Option<String> {
    let word = after_operator
        .trim_start_matches('-')
        .trim_start_matches([' ', '\t']);
    let word = match word.chars().next()? {
        quote @ ('\'' | '"') => word[1..].split(quote).next()?,
        _ => word
            .split(|c: char| c.is_whitespace() || ";&|<>()".contains(c))
            .next()?,
    };
    word.parse::<u64>().is_err().then(|| word.replace('\\', ""))
}

/// Decodes the escapes of `$'…'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        decoded.push_str(before);
        let number = |digits: &str, radix: u32, most: usize| {
            let length = digits
                .chars()
                .take(most)
                .take_while(|c| c.is_digit(radix))
                .count();
            let character = char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)?;
            Some((character, after.len() - digits.len() + length))
        };
        let escape = match after.chars().next() {
            Some('x') => number(&after[1..], 16, 2),
            Some('u') => number(&after[1..], 16, 4),
            Some('U') => number(&after[1..], 16, 8),
            Some('0'..='7') => number(after, 8, 3),
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some(same @ ('\\' | '\'' | '"')) => Some((same, 1)),
            _ => None,
        };
        let (character, length) = escape.unwrap_or(('\\', 0));
        decoded.push(character);
        rest = &after[length..];
    }
    decoded + rest
}
