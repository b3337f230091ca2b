//! What a name such as `DB_PASSWORD` or `nextPageToken` says of its value.

/// Words for a secret. The longer ones also count at the end of a word, as in `PGPASSWORD`.
const SECRET: [&str; 20] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "credential",
    "credentials",
    "authorization",
    "bearer",
    "sshpass",
    "storepass",
    "keypass",
    "accesskey",
    "secretkey",
    "authkey",
    "pass",
    "pwd",
    "pw",
    "auth",
];
const MIN_ENDING: usize = 5;
/// Words that make the `key` after them a secret.
const KINDS_OF_KEY: [&str; 17] = [
    "api",
    "access",
    "secret",
    "private",
    "account",
    "auth",
    "master",
    "encryption",
    "signing",
    "license",
    "app",
    "application",
    "service",
    "role",
    "admin",
    "subscription",
    "deploy",
];
/// Words that make the `token` after them a mere handle, which a model needs for its next request.
const KINDS_OF_HANDLE: [&str; 16] = [
    "lock",
    "change",
    "client",
    "request",
    "action",
    "starting",
    "update",
    "import",
    "sync",
    "task",
    "product",
    "purchase",
    "confirmation",
    "pagination",
    "cancellation",
    "resume",
];
/// Words that may follow the one for a secret, and change nothing.
const QUALIFIERS: [&str; 13] = [
    "base",
    "prod",
    "production",
    "dev",
    "staging",
    "test",
    "live",
    "old",
    "new",
    "value",
    "string",
    "data",
    "base64",
];
/// Words by which a name stands for something public.
const PUBLIC: [&str; 5] = ["public", "publishable", "pub", "anon", "vite"];
/// Words that make the `token` or `key` right after them public.
const KINDS_OF_PUBLIC: [&str; 6] = [
    "page",
    "next",
    "continuation",
    "cursor",
    "idempotency",
    "site",
];
/// Words by which a name stands for a fact, unless it ends in a word for a secret.
const FACTS: [&str; 39] = [
    "price",
    "plan",
    "product",
    "sheet",
    "spreadsheet",
    "folder",
    "channel",
    "bucket",
    "id",
    "ids",
    "name",
    "file",
    "path",
    "dir",
    "hash",
    "hashed",
    "sha",
    "sha1",
    "sha256",
    "checksum",
    "digest",
    "fingerprint",
    "integrity",
    "page",
    "next",
    "continuation",
    "cursor",
    "idempotency",
    "address",
    "arn",
    "uuid",
    "version",
    "revision",
    "commit",
    "sock",
    "regex",
    "pattern",
    "stdin",
    "site",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    /// It ends in a word for a secret.
    Secret,
    /// It has such a word elsewhere, or ends in `key`. Only a random value is then a secret.
    Hint,
    Public,
    Other,
}

pub fn label(name: &str) -> Label {
    let words = words(name);
    let is_secret = |position: usize| {
        let word = words[position].as_str();
        let follows_kind = position > 0 && KINDS_OF_KEY.contains(&words[position - 1].as_str());
        let is_meant = |secret: &&str| {
            word == *secret || (secret.len() >= MIN_ENDING && word.ends_with(secret))
        };
        SECRET.iter().any(is_meant) || (word == "key" && follows_kind)
    };
    let is_qualifier =
        |word: &String| QUALIFIERS.contains(&word.as_str()) || word.parse::<u32>().is_ok();
    let Some(last) = words.iter().rposition(|word| !is_qualifier(word)) else {
        return Label::Other;
    };
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let follows = |list: &[&str]| last > 0 && list.contains(&words[last - 1].as_str());
    let ending = words[last].as_str();
    let is_public_kind = matches!(ending, "token" | "key") && follows(&KINDS_OF_PUBLIC);
    if (has(&PUBLIC) && !is_password(ending)) || is_public_kind {
        Label::Public
    } else if ending == "token" && follows(&KINDS_OF_HANDLE) {
        Label::Hint
    } else if is_secret(last) {
        Label::Secret
    } else if matches!(ending, "key" | "salt" | "pepper") {
        Label::Hint
    } else if has(&FACTS) {
        Label::Public
    } else if (0..last).any(is_secret) {
        Label::Hint
    } else {
        Label::Other
    }
}

/// Nothing before these makes them public, as in `VITE_CLIENT_SECRET`.
fn is_password(word: &str) -> bool {
    word.ends_with("password") || word.ends_with("secret")
}

/// In lower case, split at marks and at capitals.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            if !previous.is_ascii_alphanumeric()
                || (c.is_ascii_uppercase() && previous.is_ascii_lowercase())
            {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.push(c.to_ascii_lowercase());
            }
        }
        previous = c;
    }
    words
}
