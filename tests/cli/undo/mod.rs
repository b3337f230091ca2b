//! Undo. Each test damages only files that it has made, in its own sandbox.

mod faults;
mod files;
mod git;
mod limits;
mod notices;
mod random;
mod restoring;

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Output, Sandbox};

/// A program that the catalogue does not know.
const OPAQUE: &str = "mystery --tidy";

/// Two committed files, one of them since changed, an untracked one, and ignored ones.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/.gitconfig", "[user]\nname = u\nemail = u@example.com\n")
        .write(".gitignore", "build/\n.env\n*.db*\n")
        .write("src/clean.c", "as committed\n")
        .write("src/main.c", "one\n");
    sandbox
        .sh("git init -q -b main && git add . && git commit -qm first")
        .succeeds();
    sandbox
        .write("src/main.c", "one\ntwo\nthree\n")
        .write("notes.txt", "my notes\n")
        .write(".env", "PORT=1\n")
        .write("build/app", "built");
    sandbox
}

fn shell(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

impl Sandbox {
    pub fn before(&self, call: &Value) -> Output {
        self.send("claude", &self.event("PreToolUse", call.clone()))
    }

    pub fn after(&self, call: &Value) -> Output {
        let mut payload = self.event("PostToolUse", call.clone());
        payload["tool_response"] = json!({"stdout": ""});
        self.send("claude", &payload)
    }

    /// Announces `command`, runs `effect` in its place, and returns the reply to its end.
    #[track_caller]
    fn pretend(&self, command: &str, effect: &str) -> Output {
        self.before(&shell(command)).succeeds().lacks("\"deny\"");
        self.sh(effect).succeeds();
        self.after(&shell(command))
    }

    #[track_caller]
    fn act(&self, command: &str) -> Output {
        self.pretend(command, command)
    }

    #[track_caller]
    fn undo(&self, words: &[&str]) -> Output {
        let output = self.run(&[&["undo", "--yes"], words].concat());
        output.succeeds();
        output
    }

    /// The files in one of the store's folders, at any depth.
    fn stored(&self, folder: &str) -> Vec<PathBuf> {
        let folder = self.path("~/.wasm-hook/undo").join(folder);
        let paths = state_of(&folder).into_keys().map(|path| folder.join(path));
        paths.filter(|path| path.is_file()).collect()
    }

    fn state(&self) -> State {
        state_of(&self.project)
    }
}

/// The id that a notice or a restore names.
#[track_caller]
fn id_in(output: &Output) -> String {
    let text = output.all();
    let (_, rest) = text
        .rsplit_once("`wasm-hook undo ")
        .unwrap_or_else(|| panic!("{output:#?}"));
    rest[..8].to_owned()
}

type State = BTreeMap<PathBuf, String>;

/// The kind, mode and content of all that is in a folder, without `.git`.
fn state_of(root: &Path) -> State {
    let mut state = State::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let mode = metadata.permissions().mode() & 0o7777;
            let description = if entry.file_name() == ".git" {
                continue;
            } else if metadata.is_symlink() {
                format!("link to {:?}", fs::read_link(&path).unwrap())
            } else if metadata.is_dir() {
                folders.push(path.clone());
                format!("folder {mode:o}")
            } else {
                format!(
                    "file {mode:o} {}",
                    hex::encode(Sha256::digest(fs::read(&path).unwrap()))
                )
            };
            state.insert(path.strip_prefix(root).unwrap().to_owned(), description);
        }
    }
    state
}

/// A file of this length that takes no room.
fn sparse(path: &Path, length: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, "start").unwrap();
    fs::File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_len(length)
        .unwrap();
}
