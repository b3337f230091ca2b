//! Finds any number of known values in one pass, also where they are encoded.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

use super::{
    Found,
    known::{Known, MIN_LENGTH},
};

/// The number of bits in the filter, as a power of two.
const FILTER_BITS: u32 = 16;
/// How far before a value that is not distinctive its name is looked for.
const NAME_REACH: usize = 8;
/// A shorter piece of base64 could occur by chance.
const MIN_ENCODED: usize = 8;

#[derive(Default)]
pub struct Needles {
    /// Each spelling with the position of its secret, sorted.
    spellings: Vec<(Vec<u8>, usize)>,
    /// A bit for the hash of each spelling's first bytes, which rules out most places at once.
    filter: Vec<u64>,
}

fn slot(start: [u8; MIN_LENGTH]) -> (usize, u64) {
    let hash = u32::from_le_bytes(start).wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

impl Needles {
    pub fn of(known: &[Known]) -> Self {
        let mut needles = Self::default();
        for (position, secret) in known.iter().enumerate() {
            needles.spellings.extend(
                spellings(secret)
                    .into_iter()
                    .map(|spelling| (spelling.into_bytes(), position)),
            );
        }
        needles.spellings.sort();
        needles
            .spellings
            .dedup_by(|later, earlier| later.0 == earlier.0 && known[earlier.1].is_distinctive);
        if !known.is_empty() {
            needles.filter = vec![0; 1 << FILTER_BITS >> 6];
        }
        for start in needles
            .spellings
            .iter()
            .filter_map(|(spelling, _)| spelling.first_chunk())
        {
            let (word, bit) = slot(*start);
            needles.filter[word] |= bit;
        }
        needles
    }

    pub fn find<'k>(&self, text: &str, known: &'k [Known]) -> Vec<Found<'k>> {
        let mut found = Vec::new();
        if self.spellings.is_empty() {
            return found;
        }
        let bytes = text.as_bytes();
        for (at, start) in bytes.array_windows().enumerate() {
            let (word, bit) = slot(*start);
            if self.filter[word] & bit == 0 {
                continue;
            }
            for (length, secret) in self.matches_at(&bytes[at..]) {
                let range = at..at + length;
                if known[secret].is_distinctive || is_named(text, &range, &known[secret].name) {
                    found.push(Found {
                        range,
                        name: known[secret].name.as_str().into(),
                    });
                }
            }
        }
        found
    }

    /// The length and the secret of each spelling that `rest` starts with. A line break in it is passed over.
    fn matches_at(&self, rest: &[u8]) -> Vec<(usize, usize)> {
        let mut matches = Vec::new();
        let mut candidates = self.spellings.as_slice();
        let mut depth = 0;
        let mut breaks = 0;
        for (at, byte) in rest.iter().enumerate() {
            if matches!(byte, b'\n' | b'\r') && depth > 0 && breaks < 2 {
                breaks += 1;
                continue;
            }
            breaks = 0;
            // All the candidates have the same first `depth` bytes, and are longer than that.
            let start = candidates.partition_point(|(spelling, _)| spelling[depth] < *byte);
            let count =
                candidates[start..].partition_point(|(spelling, _)| spelling[depth] == *byte);
            candidates = &candidates[start..start + count];
            depth += 1;
            let ended = candidates.partition_point(|(spelling, _)| spelling.len() == depth);
            matches.extend(
                candidates[..ended]
                    .iter()
                    .map(|(_, secret)| (at + 1, *secret)),
            );
            candidates = &candidates[ended..];
            if candidates.is_empty() {
                break;
            }
        }
        matches
    }
}

/// Whether a whole word stands right after the name, or as the password of a URL.
fn is_named(text: &str, range: &std::ops::Range<usize>, name: &str) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let gap = before
        .bytes()
        .rev()
        .take(NAME_REACH)
        .take_while(|byte| b"=:> \t\"'\\".contains(byte))
        .count();
    let is_in_url = before.ends_with(':') && after.starts_with('@');
    is_in_url
        || (gap > 0
            && before[..before.len() - gap].ends_with(name)
            && !after.starts_with(char::is_alphanumeric))
}

/// A value as it is, and as a URL, JSON or base64 would hold it.
fn spellings(secret: &Known) -> Vec<String> {
    // A password that was taken from a URL is used in its decoded form.
    let decoded = url::form_urlencoded::parse(secret.value.as_bytes()).next();
    let decoded = decoded.filter(|_| secret.value.contains('%'));
    let mut spellings = spellings_of(&secret.value, secret.is_distinctive);
    if let Some((decoded, _)) = decoded.filter(|(decoded, _)| decoded.len() >= MIN_LENGTH) {
        spellings.extend(spellings_of(&decoded, secret.is_distinctive));
    }
    spellings
}

fn spellings_of(value: &str, is_distinctive: bool) -> Vec<String> {
    let mut spellings = vec![value.to_owned()];
    if !value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        let in_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let in_path = in_form.replace('+', "%20");
        // JavaScript leaves a few more marks as they are, and Python the slash.
        let in_javascript = [
            ("%21", "!"),
            ("%27", "'"),
            ("%28", "("),
            ("%29", ")"),
            ("%7E", "~"),
        ];
        spellings.push(
            in_javascript
                .iter()
                .fold(in_path.clone(), |text, (code, mark)| {
                    text.replace(code, mark)
                }),
        );
        let in_python = in_path.replace('*', "%2A").replace("%7E", "~");
        spellings.extend([in_python.replace("%2F", "/"), in_python, in_form, in_path]);
        spellings.push(value.replace('\\', "\\\\").replace('"', "\\\""));
        spellings.push(value.replace('/', "\\/"));
        // Python's JSON escapes all that is not ASCII, and Go's the marks of HTML.
        spellings.push(escape_in_json(value, |c| !c.is_ascii()));
        spellings.push(escape_in_json(value, |c| "&<>".contains(c)));
    }
    if is_distinctive {
        // What comes before it shifts its bits by one of three amounts. The characters that it shares with its neighbours are left out.
        for shift in 0..3 {
            let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], value.as_bytes()].concat());
            let own = &encoded[(8 * shift).div_ceil(6)..8 * (shift + value.len()) / 6];
            if own.len() >= MIN_ENCODED {
                spellings.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
            }
        }
    }
    spellings.retain(|spelling| spelling.len() >= MIN_LENGTH);
    spellings
}

fn escape_in_json(value: &str, is_escaped: fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for c in value.chars() {
        if is_escaped(c) {
            escaped.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            escaped.push(c);
        }
    }
    escaped
}
