//! The rows of an agent's tool table, and the names that mean the same on every agent.

use crate::{agents::protocol::Agent, event::Kind};

/// One row of an agent's tool table.
pub struct ToolSpec {
    pub name: &'static str,
    pub kind: Kind,
    /// The argument that holds its command, path, pattern, URL or prompt.
    pub key: &'static str,
    /// The argument that holds a shell's directory or a file's new text.
    pub second_key: &'static str,
    pub(super) role: Role,
}

/// When a tool is of its row's kind. On any other call it is of the kind `other`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Always,
    /// When it is given a command.
    SecondShell,
    /// When what it types into a running program can be read as a shell line.
    Keyboard,
    /// When it is given local files, under either key, to send elsewhere.
    Upload,
    /// When its key is true.
    DiscardWorktree,
    /// Always, and it searches what files hold, whatever its name.
    Grep,
    /// Always, as a line that hands its code to the command in the second key.
    Interpreter,
}

/// A tool that is always of this kind.
pub const fn tool(
    name: &'static str,
    kind: Kind,
    key: &'static str,
    second_key: &'static str,
) -> ToolSpec {
    ToolSpec {
        name,
        kind,
        key,
        second_key,
        role: Role::Always,
    }
}

/// A tool that is a shell only when it is given a command.
pub const fn second_shell(
    name: &'static str,
    key: &'static str,
    directory_key: &'static str,
) -> ToolSpec {
    ToolSpec {
        role: Role::SecondShell,
        ..tool(name, Kind::Shell, key, directory_key)
    }
}

/// A tool that types into a running program, which may be a shell.
pub const fn keyboard(name: &'static str, key: &'static str) -> ToolSpec {
    ToolSpec {
        role: Role::Keyboard,
        ..tool(name, Kind::Shell, key, "")
    }
}

/// A tool that sends the files under these keys off the machine.
pub const fn upload(name: &'static str, key: &'static str, second_key: &'static str) -> ToolSpec {
    ToolSpec {
        role: Role::Upload,
        ..tool(name, Kind::Read, key, second_key)
    }
}

/// A tool that throws away a worktree's changes when this argument is true.
pub const fn discard_worktree(name: &'static str, key: &'static str) -> ToolSpec {
    ToolSpec {
        role: Role::DiscardWorktree,
        ..tool(name, Kind::Delete, key, "")
    }
}

/// A tool that searches the contents of files.
pub const fn grep(name: &'static str, key: &'static str) -> ToolSpec {
    ToolSpec {
        role: Role::Grep,
        ..tool(name, Kind::Search, key, "")
    }
}

/// A tool that runs the code under this key, as `command` would.
pub const fn interpreter(name: &'static str, key: &'static str, command: &'static str) -> ToolSpec {
    ToolSpec {
        role: Role::Interpreter,
        ..tool(name, Kind::Shell, key, command)
    }
}

/// A tool whose `command` or `path` is neither a shell line nor a file.
pub const fn other(name: &'static str) -> ToolSpec {
    tool(name, Kind::Other, "", "")
}

/// Names that mean the same on any agent.
const COMMON: &[(Kind, &str)] = &[
    (
        Kind::Shell,
        "bash sh zsh shell powershell pwsh cmd cmd.exe command terminal run_command run_shell_command exec_command \
         run_in_terminal execute_bash run_terminal_command run_terminal_cmd runterminalcommand launch-process",
    ),
    (
        Kind::Read,
        "read view view_file read_file read_many_files view_image viewimage notebookread",
    ),
    (
        Kind::Write,
        "write write_file write_to_file create_file overwrite_file",
    ),
    (
        Kind::Edit,
        "edit multi_edit multiedit notebookedit notebook_edit replace replace_file_content multi_replace_file_content \
         edit_file modify_file strreplace str_replace replace_string_in_file apply_patch applypatch patch",
    ),
    (
        Kind::Delete,
        "delete delete_file remove remove_file rm unlink unlink_file",
    ),
    (Kind::List, "list ls list_dir list_directory read_dir"),
    (
        Kind::Search,
        "glob grep grep_search rg find_by_name file_search",
    ),
    (
        Kind::Web,
        "webfetch web_fetch read_url_content fetch_url url_content websearch search_web web_search google_web_search",
    ),
    (
        Kind::Agent,
        "agent spawn_agent subagent start_agent workflow run_workflow task create_task new_task",
    ),
];

pub(super) fn common_kind(lower_name: &str) -> Option<Kind> {
    let row = COMMON.iter().find(|(_, names)| {
        names
            .split_ascii_whitespace()
            .any(|name| name == lower_name)
    });
    row.map(|(kind, _)| *kind)
}

/// Whether the agent's table, or the common one, has a tool of this name.
pub fn is_listed(agent: &Agent, name: &str) -> bool {
    agent
        .tools
        .iter()
        .any(|spec| spec.name.eq_ignore_ascii_case(name))
        || common_kind(&name.to_lowercase()).is_some()
}
