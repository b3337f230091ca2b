//! What a tool that no table lists does, judged by the words of its name and by its input.
//!
//! An agent's own tool works on this machine, so its `command` is a shell line and its `path` is a file. An MCP tool
//! may work on anything, so it needs evidence: `mcp__fs__delete_file` removes a file here, and
//! `mcp__github__delete_file`, given an `owner` and a `repo`, does not.

use std::path::Path;

use wasm_hook_actions::{Dialect, analyse};

use super::{
    arguments::{Arguments, CONTENT_KEYS, EDIT_KEYS},
    decoder::windows_dialect,
};
use crate::{
    agents::protocol::payload::text,
    event::{
        File, Kind, patch, {self},
    },
    home,
};

/// Words in a name that say that the tool runs shell lines.
const SHELL_WORDS: &[&str] = &[
    "shell",
    "bash",
    "sh",
    "zsh",
    "powershell",
    "pwsh",
    "cmd",
    "terminal",
    "exec",
    "process",
    "ssh",
];
/// Words in a name that say that the tool works on files.
const FILE_WORDS: &[&str] = &["file", "files", "filesystem", "fs", "path", "paths"];
const FOLDER_WORDS: &[&str] = &["directory", "directories", "dir", "folder", "folders"];
/// Words in a name that say that its paths are in another service.
const REMOTE_WORDS: &[&str] = &[
    "github",
    "gitlab",
    "gitea",
    "bitbucket",
    "s3",
    "gcs",
    "drive",
    "gdrive",
    "onedrive",
    "dropbox",
    "sharepoint",
    "notion",
    "http",
    "ftp",
    "sftp",
    "remote",
];
/// Arguments that say the same.
const REMOTE_KEYS: &[&str] = &[
    "owner",
    "repo",
    "repository",
    "project_id",
    "projectId",
    "bucket",
    "url",
    "base_url",
    "endpoint",
];
/// Arguments that name another machine, whose paths can look just like this one's.
const MACHINE_KEYS: &[&str] = &["host", "container", "container_id", "pod", "sandbox_id"];
/// Arguments whose name says that they hold a file, where `path` alone could be part of a URL.
const FILE_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "filepath",
    "file_paths",
    "filePaths",
    "absolute_path",
];
/// Arguments that name a file on this machine even in a call to another service.
const LOCAL_KEYS: &[&str] = &["local_path", "localPath"];
/// Arguments that choose among the things that one tool can do.
const VERB_KEYS: &[&str] = &["command", "action", "operation", "mode"];
const SOURCE_KEYS: &[&str] = &[
    "source",
    "source_path",
    "sourcePath",
    "src",
    "from",
    "old_path",
    "oldPath",
    "path",
];
const DESTINATION_KEYS: &[&str] = &[
    "destination",
    "destination_path",
    "destinationPath",
    "dest",
    "dst",
    "to",
    "new_path",
    "newPath",
    "target",
];

const UPLOAD_VERBS: &[&str] = &["upload", "attach", "send", "publish", "share"];
const MOVE_VERBS: &[&str] = &["move", "mv", "rename"];
const COPY_VERBS: &[&str] = &["copy", "cp"];
const DELETE_VERBS: &[&str] = &["delete", "remove", "rm", "rmdir", "unlink", "trash"];
const EDIT_VERBS: &[&str] = &[
    "edit", "replace", "patch", "insert", "append", "modify", "update",
];
const WRITE_VERBS: &[&str] = &["write", "overwrite", "save", "download"];
const CREATE_VERBS: &[&str] = &["create", "put", "make", "mkdir"];
const SEARCH_VERBS: &[&str] = &["grep", "glob", "search", "find"];
const LIST_VERBS: &[&str] = &["list", "ls", "tree", "stat", "info", "exists"];

/// The words of a name, in lower case: `readFile` and `read_file` both have `read` and `file`.
#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        let mut follows_lower_case = false;
        for character in name.chars() {
            if character.is_uppercase() && follows_lower_case {
                spaced.push(' ');
            }
            follows_lower_case = character.is_lowercase();
            spaced.push(if character.is_alphanumeric() {
                character
            } else {
                ' '
            });
        }
        // These two brands would lose their meaning in halves.
        let spaced = spaced
            .to_lowercase()
            .replace("power shell", "powershell")
            .replace("git hub", "github");
        Self(spaced.split_whitespace().map(str::to_owned).collect())
    }

    fn has_any(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| wanted.contains(&word.as_str()))
    }
}

/// A call of a tool that no table lists.
pub struct Unlisted<'a> {
    /// `None` for one of the agent's own tools.
    server: Option<Words>,
    name: Words,
    /// The words of an argument such as `"action": "delete"`.
    verbs: Words,
    input: Arguments<'a>,
}

impl<'a> Unlisted<'a> {
    /// A call of one of the agent's own tools.
    pub fn native(name: &str, input: Arguments<'a>) -> Self {
        let verbs: Vec<&str> = input
            .strings(VERB_KEYS)
            .into_iter()
            .filter(|verb| is_one_word(verb))
            .collect();
        Self {
            server: None,
            name: Words::of(name),
            verbs: Words::of(&verbs.join(" ")),
            input,
        }
    }

    /// A call of a tool of this MCP server.
    pub fn mcp(server: &str, name: &str, input: Arguments<'a>) -> Self {
        Self {
            server: Some(Words::of(server)),
            ..Self::native(name, input)
        }
    }

    fn is_named(&self, words: &[&str]) -> bool {
        self.name.has_any(words)
            || self
                .server
                .as_ref()
                .is_some_and(|server| server.has_any(words))
    }

    fn does(&self, verbs: &[&str]) -> bool {
        self.name.has_any(verbs) || self.verbs.has_any(verbs)
    }

    /// The shell line that it runs.
    pub fn command(&self) -> Option<String> {
        let is_shell = self.is_named(SHELL_WORDS);
        let Some(line) = self.input.command_with_args() else {
            // What is typed into a running process may be in any language.
            let typed = text(self.input.0, &["script", "input", "code"])?;
            return (is_shell && is_readable(typed, self.dialect().unwrap_or(Dialect::Bash)))
                .then(|| typed.to_owned());
        };
        let is_command = if is_shell {
            true
        } else if is_one_word(&line) {
            // Beside a path, or to an MCP server, one word such as `view` or `list` only chooses an action.
            let has_path = !self.input.files("", Kind::Read, "").is_empty();
            !has_path && (self.server.is_none() || self.name.has_any(&["command"]))
        } else {
            // An MCP server's command may as well be SQL or prose, of which the guards could make nothing.
            self.server.is_none()
                || self.name.has_any(&["command", "commands"])
                || is_readable(&line, self.dialect().unwrap_or(Dialect::Bash))
        };
        is_command.then_some(line)
    }

    /// PowerShell, if its name says so. In a name, `cmd` is most often short for "command".
    pub fn dialect(&self) -> Option<Dialect> {
        if self.is_named(&["powershell", "pwsh"]) {
            return Some(Dialect::PowerShell);
        }
        windows_dialect(&self.input.text("shell")?.to_lowercase())
    }

    /// Whether the files that it reads leave the machine.
    pub fn sends_files(&self) -> bool {
        self.does(UPLOAD_VERBS)
    }

    /// The files on this machine that it touches.
    pub fn files(&self, cwd: &str) -> Vec<File> {
        let mut files = self.named_files(cwd);
        files.retain(|file| !file.given.is_empty() && !file.given.contains("://"));
        // A server for the file system ignores a stray `url`, which therefore must not hide its path.
        if self
            .server
            .as_ref()
            .is_none_or(|server| server.has_any(&["filesystem", "fs"]))
        {
            return files;
        }
        if self.is_named(REMOTE_WORDS) || self.input.has_any(MACHINE_KEYS) {
            return self.transferred_files(cwd);
        }
        if files.iter().any(|file| is_spelled_locally(file, cwd)) {
            return files;
        }
        if self.input.has_any(REMOTE_KEYS) {
            return self.transferred_files(cwd);
        }
        let says_files = self.is_named(FILE_WORDS)
            || self.is_named(FOLDER_WORDS)
            || self.input.has_any(FILE_KEYS);
        if says_files || files.iter().any(|file| Path::new(&file.path).is_file()) {
            files
        } else {
            Vec::new()
        }
    }

    /// The local end of an upload or a download.
    fn transferred_files(&self, cwd: &str) -> Vec<File> {
        let is_download = self.does(&["download"]);
        let mut paths = self.input.strings(LOCAL_KEYS);
        if paths.is_empty() && self.sends_files() && !self.input.has_any(CONTENT_KEYS) {
            paths = self.input.strings(FILE_KEYS);
        }
        let action = if is_download { Kind::Write } else { Kind::Read };
        paths
            .into_iter()
            .map(|path| File::new(cwd, path, action, None))
            .collect()
    }

    fn named_files(&self, cwd: &str) -> Vec<File> {
        let is_move = self.does(MOVE_VERBS);
        let destination =
            text(self.input.0, DESTINATION_KEYS).filter(|_| is_move || self.does(COPY_VERBS));
        if let Some(destination) = destination {
            let action = if is_move { Kind::Delete } else { Kind::Read };
            let sources = self.input.strings(&[SOURCE_KEYS, FILE_KEYS].concat());
            let mut files: Vec<File> = sources
                .into_iter()
                .map(|path| File::new(cwd, path, action, None))
                .collect();
            files.push(File::new(cwd, destination, Kind::Write, None));
            return files;
        }
        let mut files = self.input.files("", self.action(), cwd);
        if self.does(&["patch"]) {
            for text in self.input.all_texts() {
                files.extend(patch::files(text, cwd));
            }
        }
        files
    }

    /// What it does to its paths. Where nothing shows more, it reads them.
    fn action(&self) -> Kind {
        let has_content = self.input.has_any(CONTENT_KEYS);
        let has_edits =
            self.input.has_any(EDIT_KEYS) || self.input.steps().any(|step| step.has_any(EDIT_KEYS));
        let names_files = self.name.has_any(FILE_WORDS);
        let names_folders = self.name.has_any(FOLDER_WORDS);
        if self.does(DELETE_VERBS) {
            // `remove_unused_imports` leaves its file in place.
            let has_no_object = self
                .name
                .0
                .last()
                .is_some_and(|word| DELETE_VERBS.contains(&word.as_str()));
            let takes_whole =
                names_files || names_folders || has_no_object || self.verbs.has_any(DELETE_VERBS);
            return if takes_whole {
                Kind::Delete
            } else {
                Kind::Edit
            };
        }
        if self.sends_files() {
            return Kind::Read;
        }
        if has_edits || self.does(EDIT_VERBS) {
            return Kind::Edit;
        }
        if has_content || self.does(WRITE_VERBS) || (self.does(CREATE_VERBS) && names_files) {
            return Kind::Write;
        }
        if self.does(SEARCH_VERBS) {
            return Kind::Search;
        }
        if self.does(LIST_VERBS) || names_folders {
            Kind::List
        } else {
            Kind::Read
        }
    }
}

fn is_one_word(text: &str) -> bool {
    text.chars()
        .all(|character| character.is_alphanumeric() || matches!(character, '_' | '-' | '.'))
}

/// Whether the path spells out the way into the home or working directory.
fn is_spelled_locally(file: &File, cwd: &str) -> bool {
    let given = home::expand(file.given.as_ref());
    // Every URL path is below `/`.
    let is_inside = |folder: &Path| folder.parent().is_some() && given.starts_with(folder);
    is_inside(Path::new(cwd)) || home::user_dir().is_some_and(|home| is_inside(&home))
}

pub fn is_readable(line: &str, dialect: Dialect) -> bool {
    analyse(line, dialect, &event::detached_context(None))
        .unclear
        .is_none()
}
