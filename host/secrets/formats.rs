//! The shapes of tokens.

use std::ops::{Range, RangeInclusive};

use super::{Found, looks};

pub struct Format {
    pub name: &'static str,
    pub prefixes: &'static [&'static str],
    /// The length of what follows the prefix.
    pub length: RangeInclusive<usize>,
    /// What that holds besides letters and digits.
    pub marks: &'static str,
    /// Whether the prefix stands in the middle of something, and stays readable.
    pub is_infix: bool,
}

const fn token(
    name: &'static str,
    prefixes: &'static [&'static str],
    length: RangeInclusive<usize>,
    marks: &'static str,
) -> Format {
    Format {
        name,
        prefixes,
        length,
        marks,
        is_infix: false,
    }
}

const fn infix(
    name: &'static str,
    prefixes: &'static [&'static str],
    length: RangeInclusive<usize>,
    marks: &'static str,
) -> Format {
    Format {
        is_infix: true,
        ..token(name, prefixes, length, marks)
    }
}

const MAX_LENGTH: usize = 8192;
const JWT: &str = "a JSON web token";
/// Only names the secret key that comes with it.
const AWS_KEY_ID: &str = "an AWS secret key";
const AWS_SECRET_LENGTH: usize = 40;
/// How far after its id a secret key is looked for.
const AWS_REACH: usize = 200;

/// What a vendor issues, and nobody has a reason to make up.
#[rustfmt::skip]
pub const ISSUED: &[Format] = &[
    token(AWS_KEY_ID, &["AKIA", "ASIA"], 16..=16, ""),
    token("a GitHub token", &["ghp_", "gho_", "ghu_", "ghr_"], 36..=255, ""),
    token("a GitHub token", &["ghs_"], 36..=MAX_LENGTH, "_-."),
    token("a GitHub token", &["github_pat_"], 60..=255, "_"),
    token("a GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "gloas-"], 20..=400, "_-."),
    token("an npm token", &["npm_"], 36..=36, ""),
    token("a PyPI token", &["pypi-"], 60..=MAX_LENGTH, "_-"),
    token("a RubyGems key", &["rubygems_"], 48..=48, ""),
    token("a Docker token", &["dckr_pat_", "dckr_oat_"], 20..=100, "_-"),
    token("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxe-", "xoxr-", "xapp-"], 24..=400, "-"),
    infix("a Slack webhook", &["slack.com/services/", "slack.com/workflows/", "slack.com/triggers/"], 24..=200, "/"),
    infix("a Discord webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], 60..=200, "/_-"),
    token("a Stripe key", &["sk_live_", "rk_live_", "whsec_"], 20..=255, ""),
    token("an Anthropic key", &["sk-ant-"], 32..=400, "_-"),
    token("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], 32..=400, "_-"),
    token("an API key", &["sk-or-v1-", "sk-", "gsk_", "xai-", "pplx-", "r8_"], 32..=200, ""),
    token("a Hugging Face token", &["hf_"], 30..=64, ""),
    token("a Google key", &["AIza"], 35..=35, "_-"),
    token("a Google client secret", &["GOCSPX-"], 28..=28, "_-"),
    token("a Google token", &["ya29."], 60..=MAX_LENGTH, "_-."),
    token("a SendGrid key", &["SG."], 66..=66, "_-."),
    token("a Vault token", &["hvs.", "hvb.", "hvr."], 24..=MAX_LENGTH, "_-"),
    infix("a Terraform token", &[".atlasv1."], 50..=200, "_-="),
    token("a Pulumi token", &["pul-"], 40..=40, ""),
    token("a Fly token", &["fm1r_", "fm1a_", "fm2_", "fo1_"], 40..=MAX_LENGTH, "_-+/="),
    token("a 1Password token", &["ops_eyJ"], 100..=MAX_LENGTH, "_-+/="),
    token("a Doppler token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], 40..=120, "_-."),
    token("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], 32..=64, ""),
    token("a Shopify token", &["shpat_", "shpss_", "shpca_", "shppa_"], 32..=64, ""),
    token("a Supabase key", &["sbp_", "sb_secret_"], 30..=64, "_-"),
    token("a Linear key", &["lin_api_"], 32..=64, ""),
    token("a Sentry token", &["sntrys_", "sntryu_"], 60..=1000, "_+/="),
    token("a Grafana token", &["glsa_", "glc_"], 32..=1000, "_+/="),
    token("an Atlassian token", &["ATATT3"], 100..=400, "_-="),
    token("a Tailscale key", &["tskey-"], 30..=200, "-"),
    infix("a Telegram token", &[":AA"], 32..=33, "_-"),
    // The header of a key in base64, as a kubeconfig holds it.
    token("a private key", &["LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL", "LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF", "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB"], 100..=MAX_LENGTH, "+/="),
    token("an age key", &["AGE-SECRET-KEY-"], 32..=100, ""),
];

/// What tests are full of too. It is masked, but may be written and committed.
pub const GENERIC: &[Format] = &[token(JWT, &["eyJ"], 60..=MAX_LENGTH, "_-.")];

pub fn find(text: &str, formats: &[Format]) -> Vec<Found<'static>> {
    // Most places are ruled out by their first two bytes.
    let mut openings = [0u128; 128];
    for prefix in formats.iter().flat_map(|format| format.prefixes) {
        openings[usize::from(prefix.as_bytes()[0])] |= 1 << prefix.as_bytes()[1];
    }
    let text = text.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    while at + 1 < text.len() {
        let (first, second) = (text[at], text[at + 1]);
        if (first | second) >= 128 || openings[usize::from(first)] >> second & 1 == 0 {
            at += 1;
            continue;
        }
        let mut next = at + 1;
        let is_word_start = starts_word(&text[..at]);
        for format in formats
            .iter()
            .filter(|format| is_word_start || format.is_infix)
        {
            let opens = |prefix: &&&str| {
                prefix.as_bytes()[0] == first && text[at..].starts_with(prefix.as_bytes())
            };
            let Some(prefix) = format.prefixes.iter().find(opens) else {
                continue;
            };
            let start = at + prefix.len();
            let end = start + format.measure(&text[start..]);
            if let Some(range) = format.secret_at(text, at, start..end) {
                found.push(Found {
                    range,
                    name: format.name.into(),
                });
                next = end;
                break;
            } else if end - start > *format.length.end() {
                next = end;
            }
        }
        at = next;
    }
    found
}

impl Format {
    fn measure(&self, rest: &[u8]) -> usize {
        let fits =
            |byte: &&u8| byte.is_ascii_alphanumeric() || self.marks.as_bytes().contains(byte);
        let length = rest
            .iter()
            .take(self.length.end() + 1)
            .take_while(fits)
            .count();
        // The full stop of a sentence.
        length - usize::from(rest[..length].ends_with(b"."))
    }

    fn secret_at(&self, text: &[u8], at: usize, body: Range<usize>) -> Option<Range<usize>> {
        let (before, bytes, after) = (&text[..at], &text[body.clone()], &text[body.end..]);
        if !self.length.contains(&bytes.len())
            || looks::is_wordy(bytes)
            || looks::is_stand_in(&bytes[..bytes.len().min(48)])
        {
            return None;
        }
        let is_file_name = matches!(after, [b'.', letter, ..] if letter.is_ascii_lowercase());
        if is_file_name || (!self.is_infix && is_inside_base64(before, &text[at..body.end], after))
        {
            return None;
        }
        match self.name {
            AWS_KEY_ID => aws_secret(text, body.end),
            JWT if !is_signed_jwt(bytes) => None,
            _ if self.is_infix => Some(body),
            _ => Some(at..body.end),
        }
    }
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

/// Whether a new word starts after `text`, which may end in an escape or a colour.
fn starts_word(text: &[u8]) -> bool {
    match text {
        []
        | [.., b'\\', b'n' | b't' | b'r']
        | [.., b'%', b'2', b'0']
        | [.., b'%', b'3', b'D' | b'A'] => true,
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

/// An image holds any four letters by chance. A `+` alone before a token only marks a line of a diff.
fn is_inside_base64(before: &[u8], token: &[u8], after: &[u8]) -> bool {
    let is_long_run = |mut bytes: std::slice::Iter<u8>| bytes.len() == 16 && bytes.all(is_base64);
    let lead = &before[before.len().saturating_sub(16)..];
    let tail = &after[..after.len().min(16)];
    token.iter().all(is_base64)
        && (is_long_run(lead.iter()) || is_long_run(tail.iter()) || after.starts_with(b"+"))
}

/// The first word after a key's id that has the shape of its secret.
fn aws_secret(text: &[u8], from: usize) -> Option<Range<usize>> {
    let mut start = from;
    for word in text[from..text.len().min(from + AWS_REACH + AWS_SECRET_LENGTH + 1)]
        .split(|byte| !is_base64(byte))
    {
        let is_hash = word.iter().all(u8::is_ascii_hexdigit);
        if word.len() == AWS_SECRET_LENGTH
            && start <= from + AWS_REACH
            && !is_hash
            && looks::is_random(word)
        {
            return Some(start..start + word.len());
        }
        start += word.len() + 1;
    }
    None
}

fn is_signed_jwt(body: &[u8]) -> bool {
    let parts: Vec<&[u8]> = body.split(|byte| *byte == b'.').collect();
    matches!(parts[..], [_, claims, signature] if claims.starts_with(b"ey") && signature.len() >= 20)
}
