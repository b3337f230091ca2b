//! What a value looks like: random, or made of words, or a stand-in that someone typed.

use std::ops::Range;

/// Parts of a value that say that it is not a real one.
const STAND_INS: [&str; 17] = [
    "example",
    "your",
    "changeme",
    "change-me",
    "change_me",
    "placeholder",
    "dummy",
    "sample",
    "redacted",
    "replace",
    "xxxx",
    "****",
    "....",
    "fake",
    "masked",
    "insert",
    "deadbeef",
];
/// The words of which default passwords are made.
const COMMON_WORDS: [&str; 40] = [
    "a",
    "admin",
    "api",
    "app",
    "change",
    "db",
    "default",
    "dev",
    "development",
    "false",
    "guest",
    "here",
    "in",
    "jwt",
    "key",
    "local",
    "me",
    "minioadmin",
    "my",
    "mysql",
    "none",
    "not",
    "null",
    "only",
    "pass",
    "password",
    "postgres",
    "production",
    "redis",
    "root",
    "secret",
    "super",
    "supersecret",
    "test",
    "testing",
    "this",
    "todo",
    "token",
    "true",
    "user",
];
/// In a command, a word this long that looks random is taken for a credential.
const MIN_RANDOM_WORD: usize = 10;
/// The lengths of git's hashes and of SHA-256 in hex.
const HASH_LENGTHS: [usize; 2] = [40, 64];

/// Documentation and tests are full of values that nobody needs protecting from.
pub fn is_stand_in(value: &[u8]) -> bool {
    let lower = value[..value.len().min(256)].to_ascii_lowercase();
    let is_long_chance = |word: &str| word.len() < 5 && value.len() > 64;
    let has = |word: &&str| {
        !is_long_chance(word) && lower.windows(word.len()).any(|run| run == word.as_bytes())
    };
    let is_run = |run: &[u8]| {
        run.windows(2)
            .all(|pair| pair[1] == pair[0].wrapping_add(1))
    };
    let is_repeat = |run: &[u8]| run.iter().all(|byte| *byte == run[0]);
    STAND_INS.iter().any(has) || lower.windows(8).any(|run| is_run(run) || is_repeat(run))
}

/// Such as `postgres` or `dev-secret`, which stand in many files that are no secret.
pub fn is_default(value: &str) -> bool {
    let is_for_development = ["dev", "test", "local"].iter().any(|ending| {
        value
            .strip_suffix(ending)
            .and_then(|rest| rest.strip_suffix(['_', '-']))
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_lowercase()))
    });
    let mut words = value
        .strip_suffix("123")
        .unwrap_or(value)
        .split(['-', '_', ' ', '.']);
    is_for_development
        || words.all(|word| {
            COMMON_WORDS
                .iter()
                .any(|common| word.eq_ignore_ascii_case(common))
        })
}

/// Whether most of it can be pronounced, as in a name or a path. A long number, such as a date, counts neither way.
pub fn is_wordy(value: &[u8]) -> bool {
    let (mut total, mut in_words, mut segments) = (0, 0, 0);
    let mut start = 0;
    for end in 1..=value.len() {
        let (last, next) = (value[end - 1], value.get(end).copied().unwrap_or(b' '));
        let is_before_lower = value.get(end + 1).is_some_and(u8::is_ascii_lowercase);
        let starts_word =
            next.is_ascii_uppercase() && (last.is_ascii_lowercase() || is_before_lower);
        let goes_on = (last.is_ascii_alphabetic() && next.is_ascii_alphabetic() && !starts_word)
            || (last.is_ascii_digit() && next.is_ascii_digit());
        if goes_on {
            continue;
        }
        let segment = &value[start..end];
        start = end;
        if last.is_ascii_alphabetic() || (last.is_ascii_digit() && segment.len() < 4) {
            total += segment.len();
            segments += 1;
            in_words += if is_word(segment) { segment.len() } else { 0 };
        }
    }
    // Random letters also make up syllables, but change case every two or three.
    let has_long_segments = 10 * total >= 33 * segments;
    10 * in_words >= if has_long_segments { 6 } else { 9 } * total
}

fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouyAEIOUY".contains(letter);
    let vowels = letters.iter().filter(|letter| is_vowel(letter)).count();
    let is_hex = letters.iter().all(u8::is_ascii_hexdigit);
    letters.len() >= 3
        && !is_hex
        && 6 * vowels >= letters.len()
        && letters.split(is_vowel).all(|run| run.len() <= 4)
}

/// Whether a machine is likely to have made it.
pub fn is_random(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let kinds = [
        has(u8::is_ascii_lowercase),
        has(u8::is_ascii_uppercase),
        has(u8::is_ascii_digit),
    ];
    let longest_run = value
        .split(|byte| !byte.is_ascii_alphanumeric())
        .map(<[u8]>::len)
        .max();
    value.is_ascii()
        && kinds.iter().filter(|has| **has).count() >= 2
        && longest_run.is_some_and(|length| length >= 8)
        && !is_wordy(value)
        && !is_stand_in(value)
}

/// The words of a command that look like credentials, wherever they stand. Paths and hashes are left readable.
pub fn random_words(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (offset, field) in pieces(text, |c| c.is_whitespace() || "'\"`=,;()<>".contains(c)) {
        let is_path = field.starts_with(['/', '.', '~'])
            && field.matches('/').count() > 1
            && !field.contains('+');
        if is_path && !is_random(field.as_bytes()) || field.starts_with("/tmp/") {
            continue;
        }
        for (start, word) in pieces(field, |c| ":|/".contains(c)) {
            if is_chosen_password(word) || (is_hex_key(word) && !field.contains('/')) {
                found.push(offset + start..offset + start + word.len());
            }
        }
        for (start, word) in pieces(field, |c| !c.is_ascii_alphanumeric() && !"+_-".contains(c)) {
            let is_hex = word
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            let is_name_of_data = is_hex
                && (word.len() < 24 || word.contains('-') || HASH_LENGTHS.contains(&word.len()));
            let longest = word
                .split(['_', '-'])
                .max_by_key(|part| part.len())
                .unwrap_or_default();
            let is_number = longest.bytes().filter(u8::is_ascii_alphabetic).count() < 2;
            let has_digit = longest.contains(|c: char| c.is_ascii_digit());
            let is_long_enough = longest.len()
                >= if has_digit {
                    MIN_RANDOM_WORD
                } else {
                    MIN_RANDOM_WORD + 6
                };
            if is_long_enough && !is_name_of_data && !is_number && is_random(longest.as_bytes()) {
                found.push(offset + start..offset + start + word.len());
            }
        }
    }
    found
}

/// As a site's rules make people write one: both cases, a digit and a mark.
fn is_chosen_password(word: &str) -> bool {
    let has = |test: fn(char) -> bool| word.contains(test);
    let is_pattern_or_file =
        word.starts_with(['$', '^', '*', '%', '@']) || word.contains(['.', '{', '[', '\\']);
    word.len() >= 8
        && has(char::is_uppercase)
        && has(char::is_lowercase)
        && has(char::is_numeric)
        && word.contains(['!', '@', '#', '$', '%', '^', '&', '*'])
        && !is_pattern_or_file
}

/// Many services issue a UUID, or a number in hex.
fn is_hex_key(word: &str) -> bool {
    let is_hex = word
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_hex
        && word.contains(char::is_alphabetic)
        && word.len() >= 20
        && !HASH_LENGTHS.contains(&word.len())
}

/// The parts between separators, each with its offset.
fn pieces(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let parts = text.split(is_separator).filter(|part| !part.is_empty());
    parts.map(|part| (part.as_ptr().addr() - text.as_ptr().addr(), part))
}
