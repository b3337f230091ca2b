//! From a tool's name and input to what it does.
//!
//! The agent's own table is tried first, and then the names that mean the same everywhere. A tool in neither, and
//! every MCP tool, is judged by its input in [`infer`], so that a new name cannot take a call past the rules.
//!
//! For example, Gemini CLI's `run_shell_command` is known by name to be a shell. An unknown `delete_file` with a
//! `path` is in no table, but its name and input show that it deletes that file.

mod arguments;
mod decoder;
mod infer;
mod rows;

pub use self::{
    arguments::{COMMAND_KEYS, CONTENT_KEYS, PATH_KEYS},
    decoder::decode,
    rows::{
        ToolSpec, discard_worktree, grep, interpreter, is_listed, keyboard, other, second_shell,
        tool, upload,
    },
};
