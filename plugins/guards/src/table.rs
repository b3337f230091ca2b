//! Looks words up in tables, which are entries with spaces between them.
//!
//! A lookup runs for each table and each word of a script, so it skips from one likely entry to the next.

const WILDCARDS: [u8; 4] = *b"*?[{";

/// What is left of the table from each entry that starts with one of these bytes.
fn starting_with(table: &str, [a, b, c]: [u8; 3]) -> impl Iterator<Item = &str> {
    let found = memchr::memchr3_iter(a, b, c, table.as_bytes());
    found
        .filter(|at| *at == 0 || table.as_bytes()[at - 1] == b' ')
        .map(|at| &table[at..])
}

/// How many bytes the table's first entry shares with the text, before any wildcard if it is a glob.
fn shared(table: &str, text: &str, is_glob: bool) -> usize {
    let is_plain = |byte: u8| byte != b' ' && !(is_glob && WILDCARDS.contains(&byte));
    table
        .bytes()
        .zip(text.bytes())
        .take_while(|(own, other)| own == other && is_plain(*own))
        .count()
}

pub fn listed(table: &str, entry: &str) -> bool {
    let is_entry = |rest: &str| {
        shared(rest, entry, false) == entry.len()
            && matches!(rest.as_bytes().get(entry.len()), None | Some(b' '))
    };
    entry
        .bytes()
        .next()
        .is_some_and(|first| starting_with(table, [first; 3]).any(is_entry))
}

/// Whether any glob matches.
pub fn matches(table: &str, text: &str) -> bool {
    let first = text
        .bytes()
        .next()
        .filter(|first| *first != b' ')
        .unwrap_or(b'*');
    starting_with(table, [first, b'*', b'{'])
        .chain(starting_with(table, *b"?[["))
        .any(|rest| {
            let length = shared(rest, text, true);
            match rest.as_bytes().get(length) {
                None | Some(b' ') => length == text.len(),
                Some(next) if WILDCARDS.contains(next) => {
                    let glob = &rest.as_bytes()
                        [..memchr::memchr(b' ', rest.as_bytes()).unwrap_or(rest.len())];
                    may_end_alike(glob, text) && fast_glob::glob_match(glob, text)
                }
                Some(_) => false,
            }
        })
}

fn may_end_alike(glob: &[u8], text: &str) -> bool {
    matches!(glob.last(), Some(b'*' | b'?' | b']' | b'}' | b'/'))
        || glob.last() == text.as_bytes().last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookups_agree_with_trying_each_entry() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut word = |parts: &[&str], most| -> String {
            (0..rng.usize(..most))
                .map(|_| parts[rng.usize(..parts.len())])
                .collect()
        };
        for _ in 0..100_000 {
            let table = word(
                &["a", "b", "é", "/", " ", " ", "*", "?", "[ab]", "{a,é}"],
                9,
            );
            let text = word(&["a", "a", "b", "é", "/", " ", "*"], 4);
            let entries = || table.split_ascii_whitespace();
            assert_eq!(
                listed(&table, &text),
                entries().any(|entry| entry == text),
                "{table:?} {text:?}"
            );
            let fits = entries().any(|glob| fast_glob::glob_match(glob, &text));
            assert_eq!(matches(&table, &text), fits, "{table:?} {text:?}");
        }
    }
}
