//! Finds the command, paths, new text, globs and URLs in a tool's input, under any of the keys that agents use.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    agents::protocol::payload::text,
    event::{File, Kind},
    text::shell_quote,
};

/// The keys that hold a shell line, or its words.
pub const COMMAND_KEYS: &[&str] = &[
    "command",
    "CommandLine",
    "cmd",
    "command_line",
    "commandLine",
    "shell_command",
];
/// The keys that hold a path, or a list of them.
pub const PATH_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "FilePath",
    "TargetFile",
    "AbsolutePath",
    "DirectoryPath",
    "path",
    "dir_path",
    "file",
    "notebook_path",
    "image_path",
    "target_file",
    "paths",
    "SearchPath",
    "SearchDirectory",
    "absolute_path",
    "relative_path",
    "directory_path",
    "target_directory",
    "local_path",
    "localPath",
    "filepath",
    "filename",
    "file_paths",
    "filePaths",
    "files",
];
/// The keys that hold all of a file's new text.
pub const CONTENT_KEYS: &[&str] = &["content", "CodeContent", "file_text", "contents"];
/// The keys that hold the new part of an edited file.
pub const EDIT_KEYS: &[&str] = &[
    "new_string",
    "newString",
    "new_str",
    "newStr",
    "newText",
    "new_source",
    "ReplacementContent",
    "newCode",
];
/// The keys that narrow a search to some files.
pub const INCLUDE_KEYS: &[&str] = &[
    "glob",
    "include",
    "include_pattern",
    "includePattern",
    "Includes",
    "file_glob",
    "glob_pattern",
];
/// The keys that hold a list of steps, each of which may have its own path and text.
const STEP_KEYS: &[&str] = &[
    "edits",
    "ReplacementChunks",
    "replacements",
    "operations",
    "files",
];
const DIRECTORY_KEYS: &[&str] = &[
    "cwd",
    "workdir",
    "working_directory",
    "workingDirectory",
    "directory",
];
/// One text is copied for no more paths than this, and for the last, so that a call cannot multiply its own size.
const MAX_COPIES: usize = 16;

/// A tool's input.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a Value);

impl<'a> Arguments<'a> {
    /// The string under this key, unless it is empty.
    pub fn text(self, key: &str) -> Option<&'a str> {
        if key.is_empty() {
            None
        } else {
            text(self.0, &[key])
        }
    }

    /// Whether any of these keys has a value.
    pub fn has_any(self, keys: &[&str]) -> bool {
        keys.iter().any(|key| !self.0[key].is_null())
    }

    /// The strings under these keys, alone or in lists, each once.
    pub fn strings(self, keys: &[&str]) -> Vec<&'a str> {
        let mut strings = Vec::new();
        for value in keys.iter().filter_map(|key| self.0.get(key)) {
            let items = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            strings.extend(items.iter().filter_map(Value::as_str));
        }
        let mut seen = HashSet::new();
        strings.retain(|string| seen.insert(*string));
        strings
    }

    /// The input if it is a string, or else each of its members that is one.
    pub fn all_texts(self) -> Vec<&'a str> {
        match self.0 {
            Value::Object(members) => members.values().filter_map(Value::as_str).collect(),
            other => other.as_str().into_iter().collect(),
        }
    }

    /// The shell line under `key` or a usual key. If `key` holds a task, it is that task's line.
    pub fn command(self, key: &str) -> Option<String> {
        if self.0[key].is_object() {
            return Self(&self.0[key]).command_with_args();
        }
        [key]
            .iter()
            .chain(COMMAND_KEYS)
            .find_map(|key| command_line(self.0.get(key)?))
    }

    /// The shell line of a tool that may take a list of `commands`, or further words in `args`.
    pub fn command_with_args(self) -> Option<String> {
        let Some(line) = COMMAND_KEYS
            .iter()
            .find_map(|key| command_line(self.0.get(key)?))
        else {
            let lines = self.strings(&["commands"]);
            return (!lines.is_empty()).then(|| lines.join("\n"));
        };
        let Some(words) = command_line(&self.0["args"]).filter(|words| !words.is_empty()) else {
            return Some(line);
        };
        if line.contains(char::is_whitespace) {
            // The tool may ignore `args`, so a `--dry-run` there must not excuse the line itself.
            return Some(format!("{line}\n{line} {words}"));
        }
        Some(format!("{line} {words}"))
    }

    /// The directory in which a command is to run.
    pub fn directory(self) -> Option<&'a str> {
        text(self.0, DIRECTORY_KEYS)
    }

    /// The steps of a call that does several things.
    pub fn steps(self) -> impl Iterator<Item = Self> {
        STEP_KEYS
            .iter()
            .filter_map(move |key| self.0[key].as_array())
            .flatten()
            .map(Self)
    }

    /// Every key that could hold a path counts, so that a decoy cannot hide the one that the agent reads.
    pub fn files(self, key: &str, action: Kind, cwd: &str) -> Vec<File> {
        let mut files = self.own_files(key, action, cwd);
        for step in self.steps() {
            files.extend(step.own_files(key, action, cwd));
        }
        files
    }

    fn own_files(self, key: &str, action: Kind, cwd: &str) -> Vec<File> {
        let paths = self.strings(&[&[key], PATH_KEYS].concat());
        let has_content = matches!(action, Kind::Write | Kind::Edit) && !paths.is_empty();
        let mut content = has_content.then(|| self.new_text());
        let mut files = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            let mut file = File::new(
                cwd,
                path.strip_prefix("file://").unwrap_or(path),
                action,
                None,
            );
            if index + 1 == paths.len() {
                file.content = content.take();
            } else if index < MAX_COPIES {
                file.content = content.clone();
            }
            files.push(file);
        }
        files
    }

    fn new_text(self) -> String {
        let mut texts = Vec::new();
        for edit in [self].into_iter().chain(self.steps()) {
            texts.extend(
                CONTENT_KEYS
                    .iter()
                    .chain(EDIT_KEYS)
                    .filter_map(|key| edit.0[key].as_str()),
            );
        }
        if texts.is_empty() {
            // These keys mean other things too, so they count only in the absence of a plain one.
            return text(self.0, &["code", "text"])
                .unwrap_or_default()
                .to_owned();
        }
        texts.join("\n")
    }

    /// Each glob that narrows a search.
    pub fn includes(self) -> Vec<&'a str> {
        self.strings(INCLUDE_KEYS)
            .into_iter()
            .flat_map(split_globs)
            .collect()
    }

    /// The URLs under a key of their own, or else those in the prompt.
    pub fn urls(self) -> Vec<&'a str> {
        let named = self.strings(&["url", "Url", "urls"]);
        if named.iter().any(|url| !url.is_empty()) {
            return named;
        }
        let mut urls = Vec::new();
        for word in self.text("prompt").unwrap_or_default().split_whitespace() {
            let lower = word.to_ascii_lowercase();
            if let Some(start) = ["https://", "http://"]
                .into_iter()
                .filter_map(|scheme| lower.find(scheme))
                .min()
            {
                urls.push(word[start..].trim_end_matches(['.', ',', ')', '"', '\'', '>']));
            }
        }
        urls
    }
}

/// A shell line, from a string or from a list of words.
pub fn command_line(value: &Value) -> Option<String> {
    let Some(words) = value.as_array() else {
        return value.as_str().map(str::to_owned);
    };
    let mut quoted = Vec::new();
    for word in words {
        quoted.push(shell_quote(word.as_str()?));
    }
    Some(quoted.join(" "))
}

/// Splits at white space, and at commas outside braces.
fn split_globs(list: &str) -> Vec<&str> {
    let mut globs = Vec::new();
    for word in list.split_whitespace() {
        let mut depth = 0_usize;
        let mut start = 0;
        for (at, character) in word.char_indices() {
            match character {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                ',' if depth == 0 => {
                    globs.push(&word[start..at]);
                    start = at + 1;
                }
                _ => {}
            }
        }
        globs.push(&word[start..]);
    }
    globs.retain(|glob| !glob.is_empty());
    globs
}
