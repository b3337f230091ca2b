//! Values that their surroundings call secret: `api_key=…`, `"token": "…"`, `--password …`, `postgres://me:…@db`.

use std::ops::Range;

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
        let gap = at..at
            + bytes[at..]
                .iter()
                .take_while(|byte| is_between(**byte))
                .count();
        at = gap.end;
        if bytes.get(at..at + shortest).is_none_or(|start| {
            start.iter().any(|byte| ends_value(*byte)) && eagerness == Eagerness::Sure
        }) {
            continue;
        }
        let pair = Pair {
            text,
            name: name_before(text, gap.start),
            gap,
        };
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
}

impl Pair<'_> {
    fn is_assignment(&self) -> bool {
        self.text[self.gap.clone()].contains(['=', ':', '>'])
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
        if !has_stem(self.name) {
            return None;
        }
        let is_constant = self.name.contains('_') && !self.name.contains(char::is_lowercase);
        let is_secret = match names::label(self.name) {
            Label::Secret if self.is_part_of_path() => false,
            Label::Secret => self.is_assignment() || self.is_option_or_table(),
            Label::Hint => is_constant && self.is_assignment(),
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
        let is_code = has_operator
            || after.starts_with(['(', '<'])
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
        let is_sql = name == "by"
            && self.text[..self.gap.start]
                .to_ascii_lowercase()
                .ends_with("identified by");
        let range = match opening {
            Some(quote) if gap.contains([' ', '=', ':']) => {
                self.value_until(|byte| char::from(byte) == quote)
            }
            _ if name.ends_with("cookie") => self.value_until(|byte| b"\"'\n".contains(&byte)),
            _ => self.value_until(|byte| byte <= b' ' || b"\"'&;".contains(&byte)),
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
            && self.text[..self.gap.start - name.len()]
                .trim_end()
                .ends_with(':');
        let has_digit = value.contains(|c: char| c.is_ascii_digit())
            && value.len() >= 6
            && !value.contains(['/', '.']);
        let is_secret = match label {
            _ if is_sql || follows_scheme || name == "bearer" => true,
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
