//! Words, and the paths and program names that they spell.

const UNKNOWN: char = '⟨';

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

    /// The program that this word names.
    pub fn program(&self) -> String {
        let name = self
            .text
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .to_lowercase();
        // Package runners take `prisma@latest`.
        let name = name
            .split_once('@')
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

/// `path` as seen from `dir`, without `.` and `..`; `None` if its start cannot be known.
pub fn resolve(dir: Option<&str>, path: &str) -> Option<String> {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    let whole = match dir {
        _ if path.starts_with(UNKNOWN) => return None,
        _ if has_drive || path.starts_with('/') || (dir.is_none() && path.starts_with('~')) => {
            path.to_owned()
        }
        Some(dir) => format!("{dir}/{path}"),
        None => return None,
    };
    let mut parts = whole.split(['/', '\\']);
    let mut kept = vec![parts.next()?];
    for part in parts {
        match part {
            "" | "." => {}
            ".." if kept
                .last()
                .is_some_and(|last| *last == "~" || !is_known(last)) =>
            {
                return None;
            }
            ".." => kept.truncate((kept.len() - 1).max(1)),
            _ => kept.push(part),
        }
    }
    // No system has longer paths, and a line of many `cd`s must not grow one without end.
    Some(if kept == [""] {
        "/".to_owned()
    } else {
        kept.join("/")
    })
    .filter(|path| path.len() <= 4096)
}

/// The options among `args`, without values and with clusters split.
pub fn flags(program: &str, args: &[Word]) -> Vec<String> {
    const SINGLE_DASH: [&str; 12] = [
        "find",
        "terraform",
        "tofu",
        "terragrunt",
        "go",
        "java",
        "openssl",
        "flyway",
        "mvn",
        "pwsh",
        "powershell",
        "xcodebuild",
    ];
    let mut flags = Vec::new();
    for word in args
        .iter()
        .take_while(|word| word.text != "--")
        .filter(|word| word.is_option())
    {
        let name = word.text.split(['=', ' ', '\n']).next().unwrap_or_default();
        let letters = &name[1..];
        if letters.contains('-') || SINGLE_DASH.contains(&program) {
            flags.push(name.to_owned());
        } else {
            flags.extend(
                letters
                    .chars()
                    .take(16)
                    .take_while(char::is_ascii_alphanumeric)
                    .map(|letter| format!("-{letter}")),
            );
        }
    }
    flags
}

/// Whether a space-separated table has this entry.
pub fn listed(table: &str, entry: &str) -> bool {
    table.split_ascii_whitespace().any(|name| name == entry)
}

/// If the word at the head of `args` is one of `options` and so takes a value: that value, and how many words both fill.
pub fn option_value(options: &str, args: &[Word]) -> Option<(Word, usize)> {
    let word = args.first().filter(|word| word.is_option())?;
    let following = || Some((args.get(1)?.clone(), 2));
    if listed(options, &word.text) {
        return following();
    }
    if let Some((_, value)) = word
        .text
        .split_once('=')
        .filter(|(name, _)| listed(options, name))
    {
        return Some((word.with_text(value), 1));
    }
    // In a cluster such as `-lc`, the value is the rest of the word, or else the next word.
    let mut letters = word
        .text
        .bytes()
        .enumerate()
        .skip(1)
        .take_while(|(_, letter)| letter.is_ascii_alphanumeric());
    let (at, _) = letters.find(|(_, letter)| {
        options
            .split(' ')
            .any(|option| option.as_bytes() == [b'-', *letter])
    })?;
    match &word.text[at + 1..] {
        "" => following(),
        // Later in a cluster, the letter may be part of another option's value, which seldom has spaces.
        attached => (at == 1 || attached.contains(' ')).then(|| (word.with_text(attached), 1)),
    }
}
