//! Values that their surroundings call secret: `api_key=…`, `"token": "…"`, `--password …`, `postgres://me:…@db`.

use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::memmem;

use super::{
    Found, looks,
    names::{self, Label},
};

/// How sure one must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Eagerness {
    /// For a tool's output, which is mostly code: the value must look random.
    Sure,
    /// For the log: any value will do.
    Wary,
}

const MIN_SURE: usize = 16;
const MIN_SURE_PASSWORD: usize = 10;
const MAX_NAME: usize = 64;
const MAX_VALUE: usize = 8192;
/// What comes between `Authorization:` and the credential.
const SCHEMES: [&str; 7] = [
    "bearer", "basic", "token", "apikey", "api-key", "key", "bot",
];
/// More names that the log takes for a secret's.
const WARY_NAMES: [&str; 9] = [
    "cookie",
    "session",
    "sessionid",
    "sig",
    "signature",
    "pin",
    "passin",
    "passout",
    "pat",
];

pub fn find(text: &str, eagerness: Eagerness) -> Vec<Found<'_>> {
    let bytes = text.as_bytes();
    let shortest = if eagerness == Eagerness::Sure {
        MIN_SURE_PASSWORD
    } else {
        1
    };
    let mut found = in_urls(text, eagerness);
    let mut at = 0;
    while at < bytes.len() {
        if !is_between(bytes[at]) {
            at += 1;
            continue;
        }
        let gap = at..gap_end(bytes, at);
        at = gap.end;
        if bytes.get(at..at + shortest).is_none_or(|start| {
            start.iter().any(|byte| ends_value(*byte)) && eagerness == Eagerness::Sure
        }) {
            continue;
        }
        let pair = Pair::at(text, gap);
        let range = match eagerness {
            Eagerness::Sure => pair.sure_value(),
            Eagerness::Wary => pair.wary_value(),
        };
        if let Some(range) = range {
            at = at.max(range.end);
            found.push(Found {
                range,
                name: pair.name.trim_start_matches('-').into(),
            });
        }
    }
    found
}

/// Whether a byte can stand between a name and its value.
fn is_between(byte: u8) -> bool {
    matches!(
        byte,
        b'=' | b':' | b' ' | b'\t' | b'"' | b'\'' | b'\\' | b'>' | b'`'
    )
}

/// Colours belong to the gap.
fn gap_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += match &bytes[at..] {
            [byte, ..] if is_between(*byte) => 1,
            [0x1b, b'[', code @ ..] => {
                3 + code
                    .iter()
                    .take_while(|byte| b"0123456789;".contains(byte))
                    .count()
            }
            _ => return at,
        };
        if bytes.get(at - 1).is_none_or(|byte| !byte.is_ascii()) {
            return at - 1;
        }
    }
}

fn ends_value(byte: u8) -> bool {
    byte <= b' '
        || matches!(
            byte,
            b'"' | b'\'' | b'\\' | b'`' | b'&' | b';' | b',' | b'<' | b'(' | b')'
        )
}

fn name_before(text: &str, end: usize) -> &str {
    // As in `os.environ["KEY"] = …`.
    let end = end
        - text[..end]
            .bytes()
            .rev()
            .take(2)
            .take_while(|byte| b"]\"'".contains(byte))
            .count();
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let length = text.as_bytes()[..end]
        .iter()
        .rev()
        .take(MAX_NAME)
        .take_while(|byte| is_in_name(byte))
        .count();
    &text[end - length..end]
}

/// A name, and the gap after it.
struct Pair<'a> {
    text: &'a str,
    name: &'a str,
    gap: Range<usize>,
    /// Whether the name stands further back, as in `["--token", "…"]`, `setPassword("…")` or `name: TOKEN, value: …`.
    is_indirect: bool,
}

/// The last name before `end`, if one is near.
fn earlier_name(text: &str, end: usize) -> &str {
    let before = text.as_bytes()[..end].iter().rev().take(MAX_NAME);
    let skipped = before
        .take_while(|byte| byte.is_ascii_whitespace() || b",\"'\\".contains(byte))
        .count();
    name_before(text, end - skipped)
}

fn is_constant(name: &str) -> bool {
    name.contains('_') && !name.contains(char::is_lowercase)
}

impl<'a> Pair<'a> {
    fn at(text: &'a str, gap: Range<usize>) -> Self {
        let own = name_before(text, gap.start);
        let is_quoted = text[gap.clone()].ends_with(['"', '\'']);
        let earlier = match (own, text.as_bytes()[..gap.start].last()) {
            ("value", _) => Some(earlier_name(text, gap.start - own.len())),
            ("", Some(b'(')) if is_quoted => {
                Some(name_before(text, gap.start - 1)).filter(|name| name.contains("set"))
            }
            ("", Some(b',' | b'\n')) if is_quoted => Some(earlier_name(text, gap.start))
                .filter(|name| name.starts_with("--") || is_constant(name)),
            _ => None,
        };
        Self {
            text,
            name: earlier.unwrap_or(own),
            gap,
            is_indirect: earlier.is_some(),
        }
    }

    fn is_assignment(&self) -> bool {
        self.is_indirect || self.text[self.gap.clone()].contains(['=', ':', '>'])
    }

    /// The login of `Authorization: Basic`, unless it is an example.
    fn basic_login(&self) -> Option<Range<usize>> {
        let range = self.value_until(ends_value);
        let login = String::from_utf8(STANDARD.decode(&self.text[range.clone()]).ok()?).ok()?;
        is_password_like(login.split_once(':')?.1).then_some(range)
    }

    /// As in `--token VALUE`, `Bearer VALUE`, or two columns.
    fn is_option_or_table(&self) -> bool {
        let gap = &self.text[self.gap.clone()];
        let is_plain_word = !self
            .name
            .bytes()
            .skip(1)
            .any(|byte| byte.is_ascii_uppercase());
        gap.starts_with([' ', '\t']) && (is_plain_word || gap != " " || self.name.contains('_'))
    }

    /// In an ARN or a type's path, a colon only parts one name from the next.
    fn is_part_of_path(&self) -> bool {
        let lead = &self.text[self
            .text
            .floor_char_boundary(self.gap.start.saturating_sub(MAX_NAME))
            ..self.gap.start];
        lead.rsplit(' ')
            .next()
            .is_some_and(|word| word.contains("arn:") || word.contains("::"))
    }

    /// The bytes from the gap's end that are not `ends`.
    fn value_until(&self, ends: impl Fn(u8) -> bool) -> Range<usize> {
        let rest = self.text.as_bytes()[self.gap.end..].iter().take(MAX_VALUE);
        let length = rest.take_while(|byte| !ends(**byte)).count();
        self.gap.end..self.text.ceil_char_boundary(self.gap.end + length)
    }

    fn sure_value(&self) -> Option<Range<usize>> {
        if self.name == "Basic" {
            return self.basic_login();
        }
        // Test runners write `PASS:` before a test's name.
        if !has_stem(self.name)
            || (self.name == "PASS" && self.text[self.gap.start..].starts_with(':'))
        {
            return None;
        }
        let is_secret = match names::label(self.name) {
            Label::Secret if self.is_part_of_path() => false,
            Label::Secret => self.is_assignment() || self.is_option_or_table(),
            Label::Hint => is_constant(self.name) && self.is_assignment() && !self.is_indirect,
            Label::Public | Label::Other => false,
        };
        let mut range = self.value_until(|byte| !is_secret || ends_value(byte));
        range.end = range.start
            + self.text[range.clone()]
                .trim_end_matches(['.', ']', '}', ':'])
                .len();
        let value = &self.text[range.clone()];
        let is_password = self.name.to_ascii_lowercase().contains("pass") && self.is_assignment();
        let after = &self.text[range.end..];
        let has_operator = !is_password && value.trim_end_matches('=').contains(['=', '?']);
        // A lock file lists packages such as `FirebaseAuth` with their hashes.
        let is_checksum =
            self.name.ends_with("Auth") && value.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_code = has_operator
            || is_checksum
            || (self.is_indirect && is_constant(value))
            || (after.starts_with(['(', '<']) && !after.starts_with("</"))
            || after.starts_with("...")
            || is_code_or_name(value);
        let shortest = if is_password {
            MIN_SURE_PASSWORD
        } else {
            MIN_SURE
        };
        let has_digit_or_length = value.len() >= 20 || value.contains(|c: char| c.is_ascii_digit());
        (value.len() >= shortest
            && !is_code
            && has_digit_or_length
            && looks::is_random(value.as_bytes()))
        .then_some(range)
    }

    fn wary_value(&self) -> Option<Range<usize>> {
        let name = self.name.to_ascii_lowercase();
        let gap = &self.text[self.gap.clone()];
        let opening = gap.chars().last().filter(|c| matches!(c, '"' | '\''));
        let is_wary_name = WARY_NAMES.contains(&name.rsplit(['-', '_']).next().unwrap_or_default());
        let label = if is_wary_name {
            Label::Secret
        } else {
            names::label(self.name)
        };
        let lead = &self.text.as_bytes()[..self.gap.start];
        let is_sql = lead
            .last_chunk::<13>()
            .is_some_and(|words| words.eq_ignore_ascii_case(b"identified by"));
        // In `grep "token = " src`, the name's string has ended.
        if !name.starts_with('-') && (gap.ends_with("\" ") || gap.ends_with("' ")) {
            return None;
        }
        let range = match opening {
            Some(quote) if self.is_indirect || gap.contains([' ', '=', ':']) => {
                self.value_until(|byte| char::from(byte) == quote)
            }
            _ if name.ends_with("cookie") => self.value_until(|byte| b"\"'\n".contains(&byte)),
            _ => self.value_until(|byte| byte <= b' ' || b"\"'&;".contains(&byte)),
        };
        let range = match self.text[range.clone()].split_once(' ') {
            Some((scheme, _)) if SCHEMES.contains(&scheme.to_ascii_lowercase().as_str()) => {
                range.start + scheme.len() + 1..range.end
            }
            _ => range,
        };
        let value = self.text[range.clone()].trim_end_matches('\\');
        let is_scheme = SCHEMES.contains(&value.to_ascii_lowercase().as_str());
        let is_reference = value.starts_with("$(")
            || value.starts_with("${")
            || (value.starts_with('$') && !value.contains(char::is_lowercase));
        if is_scheme || is_reference || (value.starts_with('-') && !self.is_assignment()) {
            return None;
        }
        let follows_scheme = SCHEMES.contains(&name.as_str())
            && !self.is_indirect
            && self.text[..self.gap.start - name.len()]
                .trim_end()
                .ends_with(':');
        let has_digit = value.contains(|c: char| c.is_ascii_digit())
            && value.len() >= 6
            && !value.contains(['/', '.']);
        let is_secret = match label {
            _ if is_sql || follows_scheme || name == "bearer" => true,
            Label::Secret if self.is_indirect => !is_constant(value) && !value.starts_with('-'),
            Label::Secret if self.is_assignment() && !gap.starts_with(['"', '\'', ' ']) => true,
            Label::Secret if self.is_assignment() => gap.contains(['=', ':']),
            Label::Secret => {
                name.starts_with('-')
                    || (name.ends_with("password") && opening.is_some())
                    || has_digit
            }
            Label::Hint => {
                (self.is_assignment() || name.starts_with('-'))
                    && (has_digit || name.ends_with("key"))
                    && value.len() >= 6
            }
            Label::Public | Label::Other => false,
        };
        is_secret.then(|| range.start..range.start + value.len())
    }
}

fn is_code_or_name(value: &str) -> bool {
    let is_dotted_name = value.contains('.')
        && value
            .split(['.', '/'])
            .any(|part| part.len() >= 8 && looks::is_wordy(part.as_bytes()));
    is_dotted_name
        || value.starts_with(['$', '@', '#', '%', '.', '*', '!'])
        || value.contains(['{', '[', '|'])
        || ["0x", "arn:", "AKIA"]
            .iter()
            .any(|start| value.starts_with(start))
        || ["::", "://", "..."].iter().any(|part| value.contains(part))
}

/// A quick way to say no to most names.
fn has_stem(name: &str) -> bool {
    let stems = [
        b"key", b"tok", b"sec", b"pas", b"pwd", b"aut", b"cre", b"bea", b"_pw",
    ];
    name.as_bytes()
        .windows(3)
        .any(|run| stems.iter().any(|stem| run.eq_ignore_ascii_case(*stem)))
}

/// Passwords between `://` and `@`, and tokens in a user name's place.
fn in_urls(text: &str, eagerness: Eagerness) -> Vec<Found<'static>> {
    let mut found = Vec::new();
    for at in memmem::find_iter(text.as_bytes(), b"://") {
        let start = at + 3;
        let rest = text.as_bytes()[start..].iter().take(512);
        let length = rest
            .take_while(|byte| **byte > b' ' && !b"\"'`<>\\".contains(byte))
            .count();
        let url = &text[start..text.floor_char_boundary(start + length)];
        let Some(range) = password_in(url) else {
            continue;
        };
        let value = &url[range.clone()];
        let is_secret = match (eagerness, range.start) {
            (_, 0) => {
                value.len() >= 20
                    && looks::is_random(value.as_bytes())
                    && !value.bytes().all(|byte| byte.is_ascii_hexdigit())
            }
            (Eagerness::Sure, _) => is_password_like(value),
            (Eagerness::Wary, _) => !value.starts_with('$'),
        };
        if is_secret
            || (eagerness == Eagerness::Wary
                && range.start == 0
                && value.len() >= 8
                && value.contains(|c: char| c.is_ascii_digit()))
        {
            found.push(Found {
                range: start + range.start..start + range.end,
                name: "the password in a URL".into(),
            });
        }
    }
    found
}

/// Where the password is in what follows `://`, or the user's name if there is none.
pub fn password_in(url: &str) -> Option<Range<usize>> {
    let authority = url.split('/').next().unwrap_or_default();
    // A password may have a `/` that should have been escaped. A port has only digits.
    let has_open_password = authority
        .rsplit_once(':')
        .is_some_and(|(_, last)| last.parse::<u32>().is_err() && !last.contains(['$', '{', ']']));
    let end = authority
        .rfind('@')
        .or_else(|| url.find('@').filter(|_| has_open_password))?;
    Some(url[..end].find(':').map_or(0, |colon| colon + 1)..end)
}

fn is_password_like(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.bytes().any(|byte| test(&byte));
    let is_template = value.contains(['{', '[', '*']) || value.starts_with(['$', '%']);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_about_passwords = ["pass", "ssw", "secret", "1234"]
        .iter()
        .any(|word| value.to_ascii_lowercase().contains(word));
    value.len() >= 8
        && !is_template
        && !looks::is_stand_in(value.as_bytes())
        && (looks::is_random(value.as_bytes())
            || (is_mixed && !is_about_passwords && !value.contains(['%', '/', ','])))
}
