//! Words, and the program names that they spell.

/// Starts a part of a word that cannot be known.
pub const UNKNOWN: char = '⟨';

/// A word after expansion. What cannot be known is named between `⟨` and `⟩`, in characters that
/// no shell treats specially, so that the text can be split and parsed again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// Whether the text is a pattern for file names.
    pub glob: bool,
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            glob: false,
        }
    }

    pub fn pattern(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            glob: true,
        }
    }

    pub fn unknown(source: &str) -> Self {
        let parts = source
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|part| !part.is_empty());
        let name = parts
            .take(5)
            .map(|part| &part[..part.len().min(32)])
            .collect::<Vec<_>>()
            .join("·");
        Self::literal(format!("{UNKNOWN}{name}⟩"))
    }

    pub fn is_known(&self) -> bool {
        is_known(&self.text)
    }

    pub fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    /// Another word of the same standing.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            glob: self.glob && has_wildcard(&text),
            text,
        }
    }

    pub fn join(words: &[Self], separator: &str) -> Self {
        let text = words
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(separator);
        Self {
            text,
            glob: words.iter().any(|word| word.glob),
        }
    }

    /// The text of each word.
    pub fn texts(words: &[Self]) -> Vec<String> {
        words.iter().map(|word| word.text.clone()).collect()
    }

    /// The program that this word names.
    pub fn program(&self) -> String {
        let name = self
            .text
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .to_lowercase();
        // Package runners take `prisma@latest` or `ruff==0.9`.
        let name = name
            .split_once(['@', '=', '<', '>'])
            .filter(|(name, _)| !name.is_empty())
            .map_or(name.as_str(), |(name, _)| name);
        [".exe", ".cmd", ".bat"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name)
            .to_owned()
    }
}

pub fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?'])
        || text
            .split_once('[')
            .is_some_and(|(_, rest)| rest.contains(']'))
}

/// Whether the text fits a pattern in which `*` stands for any run of characters.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let Some(mut rest) = text
        .strip_prefix(head)
        .and_then(|rest| rest.strip_suffix(last))
    else {
        return false;
    };
    for piece in middle.split('*') {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    true
}

/// At most `limit` bytes of the text, with an ellipsis if some are left out.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    }
}

/// The word as a POSIX shell would have to be given it. A pattern stays live.
pub fn quote(word: &Word) -> String {
    let mut quoted = String::new();
    for c in word.text.chars() {
        let is_plain =
            c.is_alphanumeric() || "/._-+:@%,=⟨⟩·".contains(c) || (word.glob && "*?[]".contains(c));
        match c {
            '\n' => quoted.push_str("'\n'"),
            _ if is_plain => quoted.push(c),
            _ => quoted.extend(['\\', c]),
        }
    }
    if quoted.is_empty() {
        "''".to_owned()
    } else {
        quoted
    }
}

/// The words as a shell line.
pub fn quote_all(words: &[Word]) -> String {
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The length of the variable name with which the text starts.
pub fn name_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

/// The name and value of a word such as `A=1`.
pub fn assignment(word: &Word) -> Option<(String, Word)> {
    let (name, value) = word.text.split_once('=')?;
    (!name.is_empty() && name_length(name) == name.len())
        .then(|| (name.to_owned(), word.with_text(value)))
}
