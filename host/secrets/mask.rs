//! Finds secrets in text. The secrets guard and the audit log share these patterns.

use std::ops::Range;

use memchr::memmem;

/// What stands in for a secret.
pub const MARKER: &str = concat!("[masked by ", "wasm-hook]");

/// Each token format: its prefix, the least length of the rest, and what the rest holds besides letters and digits.
const TOKENS: &[(&[&str], usize, &str)] = &[
    (&["AKIA", "ASIA"], 16, ""),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_"], 36, ""),
    (&["github_pat_"], 60, "_"),
    (&["glpat-", "glrt-", "gldt-", "dckr_pat_"], 20, "_-."),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], 24, "-"),
    (&["sk_live_", "rk_live_", "whsec_"], 20, ""),
    (
        &[
            "sk-ant-",
            "sk-proj-",
            "sk-svcacct-",
            "sk-admin-",
            "sk-or-v1-",
        ],
        32,
        "_-",
    ),
    (&["sk-", "gsk_", "xai-"], 32, ""),
    (&["AIza"], 35, "_-"),
    (&["GOCSPX-"], 28, "_-"),
    (&["ya29.", "SG.", "pypi-"], 60, "_-."),
    (&["hvs."], 24, "_-"),
    (
        &[
            "hf_",
            "shpat_",
            "shpss_",
            "dop_v1_",
            "lin_api_",
            "sbp_",
            "AGE-SECRET-KEY-",
        ],
        32,
        "",
    ),
];

/// The length of the token at the start of `text`.
fn token(text: &[u8]) -> Option<usize> {
    TOKENS.iter().find_map(|(prefixes, least, extra)| {
        // The first comparison is only a quick way to say no.
        let opens = |prefix: &[u8]| {
            prefix.first_chunk::<3>() == text.first_chunk() && text.starts_with(prefix)
        };
        let prefix = prefixes.iter().find(|prefix| opens(prefix.as_bytes()))?;
        let rest = &text[prefix.len()..];
        let fits = |byte: &&u8| byte.is_ascii_alphanumeric() || extra.as_bytes().contains(byte);
        let mut body = &rest[..rest.iter().take(2048).take_while(fits).count()];
        body = body.strip_suffix(b".").unwrap_or(body);
        let shaped = match prefix.as_bytes() {
            b"AKIA" | b"ASIA" => body.len() == *least && !body.iter().any(u8::is_ascii_lowercase),
            _ => body.len() >= *least && body.iter().any(u8::is_ascii_digit),
        };
        (shaped && !is_placeholder(body)).then_some(prefix.len() + body.len())
    })
}

/// Documentation is full of tokens that nobody needs protecting from.
fn is_placeholder(body: &[u8]) -> bool {
    body.ends_with(b"EXAMPLE")
        || body
            .windows(8)
            .any(|run| run.iter().all(|byte| *byte == run[0]))
}

/// Whether a new word starts after `text`. A `+` marks a line of a diff, but is also part of base64.
fn ends_word(text: &[u8]) -> bool {
    match text.strip_suffix(b"+").unwrap_or(text) {
        [] | [.., b'\\', b'n' | b't' | b'r'] => true,
        [colour @ .., b'm' | b'K'] => {
            colour
                .iter()
                .rev()
                .take(32)
                .find(|byte| !b"0123456789;".contains(byte))
                == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric() && *last != b'_',
    }
}

fn tokens(text: &[u8], found: &mut Vec<Range<usize>>) {
    // Most words are ruled out by their first two bytes.
    let mut openings = [0u128; 128];
    for prefix in TOKENS.iter().flat_map(|(prefixes, ..)| *prefixes) {
        openings[usize::from(prefix.as_bytes()[0])] |= 1 << prefix.as_bytes()[1];
    }
    let mut at = 0;
    while at + 1 < text.len() {
        let (first, second) = (text[at], text[at + 1]);
        let opens = (first | second) < 128 && openings[usize::from(first)] >> second & 1 == 1;
        match (opens && ends_word(&text[..at]))
            .then(|| token(&text[at..]))
            .flatten()
        {
            Some(length) => {
                found.push(at..at + length);
                at += length;
            }
            None => at += 1,
        }
    }
}

/// The lines of a PEM private key, one by one, so that line numbers around them stay right.
fn private_keys(text: &[u8], found: &mut Vec<Range<usize>>) {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    for header in memmem::find_iter(text, b"PRIVATE KEY") {
        let Some(end) = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"]
            .iter()
            .find(|end| text[header..].starts_with(end.as_bytes()))
        else {
            continue;
        };
        if memmem::find(&text[header.saturating_sub(30)..header], b"-----BEGIN").is_none() {
            continue;
        }
        // The last line is short: it is the longest run after a full one that is no line number.
        let (mut at, mut gap, mut last_line) = (header + end.len(), 0, None);
        while at < text.len() && gap < 160 && !text[at..].starts_with(b"-----") {
            let run = at..at + text[at..].iter().take_while(is_base64).count();
            let step = if text[at] == b'\\' {
                2
            } else {
                run.len().max(1)
            };
            if run.len() >= 40 {
                (gap, last_line) = (0, Some(0..0));
                found.push(run);
            } else {
                gap += step;
                let is_number = text[run.clone()].iter().all(u8::is_ascii_digit);
                last_line = last_line.map(|longest: Range<usize>| {
                    if !is_number && run.len() > longest.len() {
                        run
                    } else {
                        longest
                    }
                });
            }
            at += step;
        }
        found.extend(last_line.filter(|_| {
            text.get(at..)
                .is_some_and(|rest| rest.starts_with(b"-----END"))
        }));
    }
}

/// Values that their surroundings call secret. Too eager for tool output, but right for a log.
fn labelled(text: &str, found: &mut Vec<Range<usize>>) {
    let lower = text.to_ascii_lowercase();
    let value_from = |start: usize| {
        let rest = &text[start..];
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''));
        let ends =
            |c: char| quote.map_or(c.is_whitespace() || "\"'&;".contains(c), |quote| c == quote);
        let start = start + usize::from(quote.is_some());
        start..start + text[start..].find(ends).unwrap_or(text.len() - start)
    };
    for label in [
        "password",
        "passwd",
        "pwd",
        "pass",
        "secret",
        "token",
        "api_key",
        "api-key",
        "apikey",
        "access_key",
        "_key",
        "credentials",
    ] {
        for (at, _) in lower.match_indices(label) {
            let rest = lower[at + label.len()..].trim_start_matches(['"', '\'']);
            let is_option = lower[..at]
                .rsplit(' ')
                .next()
                .is_some_and(|word| word.starts_with("--"));
            let value = rest
                .strip_prefix(['=', ':'])
                .or_else(|| rest.strip_prefix(' ').filter(|_| is_option));
            found.extend(
                value.map(|value| value_from(text.len() - value.trim_start_matches(' ').len())),
            );
        }
    }
    let leads = [
        ("", "bearer "),
        ("", "authorization: basic "),
        ("", "authorization: token "),
        ("", "identified by "),
        ("", " password '"),
        ("", "cookie: "),
        ("", "secret_access_key "),
        ("", "session_token "),
    ];
    let options = [
        ("mysql", " -p"),
        ("mariadb", " -p"),
        ("sshpass", " -p "),
        (" login", " -p "),
        ("redis-cli", " -a "),
        ("curl", " -u"),
        ("gh secret", " --body "),
        ("gh secret", " -b "),
        ("--password-stdin", "echo "),
        ("--password-stdin", "echo -n "),
        ("--password-stdin", "%s "),
        ("--password-stdin", "%s' "),
        ("--password-stdin", "<<<"),
        ("curl", " -u "),
        ("curl", " --user "),
    ];
    for (_, lead) in leads
        .iter()
        .chain(&options)
        .filter(|(program, _)| lower.contains(program))
    {
        found.extend(
            lower
                .match_indices(lead)
                .map(|(at, _)| value_from(at + lead.trim_end_matches('\'').len())),
        );
    }
    for (at, _) in text.match_indices("://") {
        let authority = text[at + 3..]
            .split(|c: char| c == '/' || c.is_whitespace())
            .next()
            .unwrap_or_default();
        found.extend(
            authority
                .find(':')
                .zip(authority.rfind('@'))
                .map(|(colon, sign)| at + 4 + colon..at + 3 + sign),
        );
    }
}

fn well_known(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    tokens(text.as_bytes(), &mut found);
    if text.contains("-----BEGIN") {
        private_keys(text.as_bytes(), &mut found);
    }
    found
}

fn cover(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets.into_iter().filter(|range| !range.is_empty()) {
        if secret.start >= done {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(MARKER);
        }
        done = done.max(secret.end);
    }
    masked + &text[done..]
}

/// Masks well-known token formats and private keys; `None` if there are none.
pub fn known_formats(text: &str) -> Option<String> {
    Some(well_known(text))
        .filter(|found| !found.is_empty())
        .map(|found| cover(text, found))
}

/// Masks those, and passwords too. For short texts that will be stored.
pub fn for_log(text: &str) -> String {
    let mut found = well_known(text);
    labelled(text, &mut found);
    cover(text, found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_is_masked_wherever_it_stands() {
        let mut rng = fastrand::Rng::with_seed(2);
        for (prefixes, least, _) in TOKENS {
            for prefix in *prefixes {
                let body: String = (1..*least).map(|_| rng.uppercase()).collect();
                for (before, after) in [
                    ("", ""),
                    ("KEY=", "\n"),
                    ("é \"", "\""),
                    ("a\\n", ". Next"),
                    ("@@\n+", ""),
                    ("file-3-", ""),
                    ("\x1b[01;31m", ""),
                ] {
                    let masked = known_formats(&format!("{before}{prefix}7{body}{after}"));
                    assert_eq!(masked, Some(format!("{before}{MARKER}{after}")), "{prefix}");
                }
            }
        }
    }

    #[test]
    fn ordinary_output_is_left_alone() {
        for text in [
            "task-0123456789abcdef0123456789abcdef01234567",
            "sk-learn and sk-ant-... and ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1",
            "AKIAIOSFODNN7EXAMPLE",
            "npm_config_registry=1 hf_hub_download password=input()",
            "if line == \"-----BEGIN PRIVATE KEY-----\" { parse(line) }",
        ] {
            assert_eq!(known_formats(text), None, "{text}");
        }
    }

    #[test]
    fn a_private_key_keeps_its_lines() {
        let line = "Qm9k".repeat(16);
        let key = |body: &str, last: &str| {
            format!(
                "1\t-----BEGIN RSA PRIVATE KEY-----\n2\t{body}\n3\t{last}\n4\t-----END RSA PRIVATE KEY-----\n{line}"
            )
        };
        for label in ["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
            let labelled = |key: String| key.replace("RSA PRIVATE KEY", label);
            assert_eq!(
                known_formats(&labelled(key(&line, "Qm9kQQ=="))),
                Some(labelled(key(MARKER, MARKER)))
            );
        }
    }

    #[test]
    fn logs_lose_passwords() {
        for text in [
            "PGPASSWORD=hunter2 psql",
            "mysql -phunter2 shop",
            "x --password 'a hunter2' y",
            "psql postgres://me:hunter2@db/shop",
            "curl -H 'Authorization: Bearer hunter2' x",
            "curl -u me:hunter2 x",
            "curl -ume:hunter2 x",
            "curl -H 'Cookie: session=hunter2' x",
            "aws configure set aws_secret_access_key hunter2",
            "gh secret set NAME --body hunter2",
            "DB_CREDENTIALS=hunter2 x",
            "printf %s hunter2 | docker login --password-stdin",
            "{\"api_key\": \"hunter2\"}",
            "ALTER USER me PASSWORD 'hunter2'",
        ] {
            assert!(!for_log(text).contains("hunter2"), "{}", for_log(text));
        }
        assert_eq!(
            for_log("git commit -m 'token bucket'"),
            "git commit -m 'token bucket'"
        );
    }

    #[test]
    fn random_text_never_panics_and_keeps_what_is_not_secret() {
        let pieces = [
            "é",
            "://",
            ":",
            "@",
            "token",
            "=",
            "'",
            " ",
            "--",
            "\\",
            "-----BEGIN ",
            "PRIVATE KEY-----",
            "sk-",
            "完",
        ];
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..12))
                .map(|_| pieces[rng.usize(..pieces.len())])
                .collect();
            assert!(
                for_log(&text).split(MARKER).all(|kept| text.contains(kept)),
                "{text}"
            );
        }
    }
}
