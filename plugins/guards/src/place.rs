//! Paths as the guards compare them: absolute, with `/` between folders and no drive letter.

use wasm_hook_sdk::Word;

/// Starts a part that the shell model could not know.
pub const UNKNOWN: char = '⟨';
pub const UNKNOWN_DIR: &str = "⟨dir⟩";

/// The rest of `path`, if it is `folder` or lies in it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    /// Starts with `/`, with an unknown part, or with `~` on another machine.
    pub path: String,
    /// With its drive, its `..` and any last slash, all of which matter to the disk.
    pub spelled: String,
    pub glob: bool,
    pub remote: bool,
}

impl Place {
    pub fn new(word: &Word, dir: Option<&str>, remote: bool) -> Self {
        let text = word.text.replace('\\', "/");
        let is_rooted = text.starts_with(['/', UNKNOWN])
            || has_drive(&text)
            || (remote && text.starts_with('~'));
        let whole = if is_rooted {
            text
        } else {
            format!("{}/{text}", dir.unwrap_or(UNKNOWN_DIR))
        };
        // After `cd */`, the directory is a pattern too.
        Self {
            glob: word.glob || (!is_rooted && dir.is_some_and(|dir| dir.contains('*'))),
            path: normalize(&whole),
            spelled: whole,
            remote,
        }
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The path with `~` for a home directory, in lower case since many disks ignore case.
    pub fn portable(&self, home: &str) -> String {
        let of_others = || {
            ["/home/", "/Users/"].iter().find_map(|homes| {
                Some(
                    self.path
                        .strip_prefix(homes)?
                        .split_once('/')
                        .map_or("", |(_, rest)| rest),
                )
            })
        };
        let own = within(&self.path, home).filter(|_| !self.remote && home.len() > 1);
        match own
            .or_else(|| within(&self.path, "/root"))
            .or_else(of_others)
        {
            Some("") => "~".to_owned(),
            Some(rest) => format!("~/{}", rest.to_ascii_lowercase()),
            None => self.path.to_ascii_lowercase(),
        }
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

pub fn normalize(path: &str) -> String {
    let path = path.replace('\\', "/");
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').skip(usize::from(has_drive(&path))) {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", Some(&"~")) => parts = vec!["home"],
            ("..", Some(last)) if last.starts_with(UNKNOWN) && parts.len() == 1 => {
                parts = vec!["⟨parent⟩"]
            }
            ("..", _) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    // WSL and Git Bash spell a Windows drive as a folder.
    let drive = match parts.as_slice() {
        ["mnt", letter, ..] if letter.len() == 1 => 2,
        [letter, "Users" | "Windows", ..] if letter.len() == 1 => 1,
        _ => 0,
    };
    let is_rooted = path.starts_with('/')
        || !parts
            .first()
            .is_some_and(|first| first.starts_with([UNKNOWN, '~']));
    format!(
        "{}{}",
        if is_rooted { "/" } else { "" },
        parts[drive..].join("/")
    )
}
