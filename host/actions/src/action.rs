//! One thing that a call would do.

use crate::{How, Kind, Word, path, word};

/// What is done, to what, and by which command. `wit/rule.wit` describes each detail.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub kind: Kind,
    /// A resolved path or pattern, a host, or whatever else is acted on.
    pub target: String,
    /// Whether the target is a pattern for file names.
    pub is_pattern: bool,
    /// Whether it takes in all that lies in a folder.
    pub is_tree: bool,
    /// Whether it happens on another machine or in a container.
    pub is_remote: bool,
    pub how: Option<How>,
    /// The index of its command in [`Analysis::commands`](crate::Analysis::commands); `None` for another tool.
    pub command: Option<usize>,
    /// Further facts by name. A name may come several times.
    pub details: Vec<(&'static str, String)>,
}

impl Action {
    pub fn new(kind: Kind, target: impl Into<String>) -> Self {
        Self {
            kind,
            target: target.into(),
            is_pattern: false,
            is_tree: false,
            is_remote: false,
            how: None,
            command: None,
            details: Vec::new(),
        }
    }

    /// An action on the path that a word names, as seen from `dir`.
    pub fn on_path(kind: Kind, word: &Word, dir: Option<&str>) -> Self {
        let spelled = path::join(dir, &word.text);
        let mut action = Self::new(kind, path::normalize(&spelled));
        // After `cd */`, the directory is a pattern too.
        action.is_pattern = word.glob || (action.target.contains('*') && !word.text.contains('*'));
        if spelled.ends_with(['/', '.']) || spelled.contains("/../") {
            action.details.push(("spelled", spelled));
        }
        action
    }

    /// Sends a file. The target is the host, and the file is a detail.
    pub fn sending(host: &str, file: &Word, dir: Option<&str>) -> Self {
        let on_file = Self::on_path(Kind::Send, file, dir);
        let path = on_file.target.clone();
        Self {
            target: host.to_owned(),
            ..on_file
        }
        .with("file", path)
    }

    pub fn tree(self, is_tree: bool) -> Self {
        Self { is_tree, ..self }
    }

    pub fn how(self, how: How) -> Self {
        Self {
            how: Some(how),
            ..self
        }
    }

    /// Marks it as acting on a symbolic link itself, and not on what that leads to.
    pub fn keeping_links(self, keeps: bool) -> Self {
        if keeps {
            self.with("keeps-links", "true")
        } else {
            self
        }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.details.push((name, value.into()));
        self
    }

    pub fn detail(&self, name: &str) -> Option<&str> {
        self.details
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.as_str())
    }

    /// Its details with `how` among them, as rules get them.
    pub fn all_details(&self) -> Vec<(String, String)> {
        let how = self.how.map(|how| ("how", how.name()));
        let others = self
            .details
            .iter()
            .map(|(name, value)| (*name, value.as_str()));
        how.into_iter()
            .chain(others)
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }

    /// The file that it concerns, if any.
    pub fn path(&self) -> Option<&str> {
        if self.kind.is_on_file() {
            Some(&self.target)
        } else {
            self.detail("file")
        }
    }

    /// Whether the line spells out all of its target.
    pub fn is_known(&self) -> bool {
        word::is_known(self.path().unwrap_or(&self.target))
    }
}
