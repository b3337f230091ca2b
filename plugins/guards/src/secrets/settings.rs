//! Tells a search of an env file for plain settings from one that could show a secret.

/// Parts of a name that say that its value is a secret.
const SECRET_WORDS: &[&str] = &[
    "KEY", "SECRET", "TOKEN", "PASS", "PWD", "AUTH", "CRED", "SALT", "PIN", "DSN", "PRIVATE",
    "SIGN",
];
const MAX_PLAIN_WORD: usize = 12;

/// Whether all that a pattern such as `^PORT=` or `^(A|B)=` finds in the file is plain settings.
pub fn finds_only_settings(pattern: &str, file: &str) -> bool {
    let Some(choices) = pattern
        .strip_prefix('^')
        .map(|rest| rest.trim_end_matches('='))
    else {
        return false;
    };
    let choices = choices
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .or(Some(choices).filter(|one| !one.contains('|')));
    let names: Vec<&str> = choices.unwrap_or_default().split('|').collect();
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    // The search may ignore case, and may find a longer name.
    let is_found = |line: &&str| {
        names
            .iter()
            .any(|name| line.to_uppercase().starts_with(&name.to_uppercase()))
    };
    names.iter().all(is_name) && file.lines().filter(is_found).all(is_setting)
}

fn is_setting(line: &str) -> bool {
    let (name, value) = line.split_once('=').unwrap_or((line, ""));
    let value = value.trim().trim_matches(['"', '\'']);
    let is_number = value.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_word = value.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    value.len() <= MAX_PLAIN_WORD
        && (is_number || is_word)
        && !SECRET_WORDS
            .iter()
            .any(|word| name.to_uppercase().contains(word))
}

/// Whether some value goes on over several lines, which a filter that keeps names would show.
pub fn has_value_over_lines(file: &str) -> bool {
    let values = file
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once('='));
    values
        .map(|(_, value)| value.trim())
        .any(|value| value.starts_with(['"', '\'']) && !value[1..].contains(&value[..1]))
}
