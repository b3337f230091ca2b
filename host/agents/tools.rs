//! From a tool's name and input to what it does.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Agent, payload::text};
use crate::{
    disk,
    event::{File, Kind, Tool, patch},
    home,
    shell::Dialect,
    text::shell_quote,
};

/// One row of an agent's tool table.
pub struct ToolSpec {
    pub name: &'static str,
    pub kind: Kind,
    /// The argument that holds its command, path, pattern, URL or prompt.
    pub key: &'static str,
    /// The argument that holds a shell's directory or a file's new text.
    pub second_key: &'static str,
    /// Whether it is a shell only when given a command.
    pub optional: bool,
}

pub const fn tool(name: &'static str, kind: Kind, key: &'static str, second_key: &'static str) -> ToolSpec {
    ToolSpec { name, kind, key, second_key, optional: false }
}

pub const fn second_shell(name: &'static str, key: &'static str) -> ToolSpec {
    ToolSpec { optional: true, ..tool(name, Kind::Shell, key, "") }
}

/// Names that mean the same on any agent.
const COMMON: &[(Kind, &str)] = &[
    (
        Kind::Shell,
        "bash shell powershell pwsh command terminal run_command run_shell_command exec_command run_in_terminal execute_bash",
    ),
    (Kind::Read, "read view view_file read_file read_many_files view_image viewimage notebookread"),
    (Kind::Write, "write write_file write_to_file create_file overwrite_file"),
    (
        Kind::Edit,
        "edit multi_edit multiedit notebookedit notebook_edit replace replace_file_content multi_replace_file_content edit_file \
                  modify_file strreplace str_replace replace_string_in_file apply_patch applypatch patch",
    ),
    (Kind::Delete, "delete delete_file remove remove_file rm unlink unlink_file"),
    (Kind::List, "list ls list_dir list_directory read_dir"),
    (Kind::Search, "glob grep grep_search rg find_by_name file_search"),
    (
        Kind::Web,
        "webfetch web_fetch read_url_content fetch_url url_content websearch search_web web_search google_web_search",
    ),
    (Kind::Agent, "agent spawn_agent subagent start_agent workflow run_workflow task create_task new_task"),
];

pub const COMMAND_KEYS: &[&str] = &["command", "CommandLine", "cmd"];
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
];
pub const CONTENT_KEYS: &[&str] = &["content", "CodeContent", "file_text"];
const EDIT_KEYS: &[&str] = &["new_string", "newString", "new_str", "new_source", "ReplacementContent"];

/// Also moves `cwd` to the directory that a shell call names.
pub fn decode(agent: &Agent, name: &str, payload: &Value, cwd: &mut String) -> Result<Tool> {
    let (input, lower) = (&payload["tool_input"], name.to_lowercase());
    let mut tool = Tool { name: name.to_owned(), ..Tool::default() };
    let spec = agent.tools.iter().find(|spec| spec.name.eq_ignore_ascii_case(name));
    let common = || {
        COMMON
            .iter()
            .find(|(_, names)| names.split_ascii_whitespace().any(|known| known == lower))
            .map(|(kind, _)| *kind)
    };
    let kind = spec.map(|spec| spec.kind).or_else(common).filter(|_| !payload["mcp_tool_name"].is_string());
    if let Some((server, member)) = mcp(agent, &lower, payload).filter(|_| kind.is_none()) {
        return Ok(Tool { kind: Kind::Mcp, details: vec![("server", server), ("tool", member)], ..tool });
    }
    tool.kind = kind.unwrap_or_default();
    let (key, second_key) = spec.map_or(("", ""), |spec| (spec.key, spec.second_key));
    let mut detail = |name, value: Option<&str>| tool.details.extend(value.map(|value| (name, value.to_owned())));
    match tool.kind {
        Kind::Shell => {
            let line = [key]
                .iter()
                .chain(COMMAND_KEYS)
                .find_map(|key| command_line(input.get(key)?))
                .or_else(|| command_line(input));
            if line.is_none() && spec.is_some_and(|spec| spec.optional) {
                return Ok(Tool { kind: Kind::Other, ..tool });
            }
            let is_powershell =
                matches!(lower.as_str(), "powershell" | "pwsh") || (cfg!(windows) && agent.uses_powershell);
            let line = line.with_context(|| format!("its `{name}` call has no command"))?;
            tool.command = Some((line, if is_powershell { Dialect::PowerShell } else { Dialect::Bash }));
            if let Some(dir) = text(input, &[second_key]).filter(|_| !second_key.is_empty()) {
                *cwd = disk::normalize(&Path::new(cwd).join(home::expand(dir.as_ref()))).to_string_lossy().into_owned();
            }
        }
        Kind::Edit if lower.ends_with("patch") || input.is_string() => {
            let texts = input
                .as_object()
                .into_iter()
                .flat_map(|members| members.values())
                .chain([input])
                .filter_map(Value::as_str);
            tool.files = texts.flat_map(|text| patch::files(text, cwd)).collect();
        }
        Kind::Read | Kind::Write | Kind::Edit | Kind::Delete | Kind::List => {
            tool.files = files(input, key, tool.kind, cwd)
        }
        Kind::Search => {
            detail("kind", Some(if lower.contains("grep") || lower == "rg" { "grep" } else { "glob" }));
            detail("pattern", text(input, &[key, "pattern", "query"]));
            detail("include", text(input, &["glob", "include", "include_pattern"]));
            let files = files(input, "", Kind::Search, cwd);
            detail("path", files.first().map(|file| file.given.as_str()));
            tool.files = if files.is_empty() { vec![File::new(cwd, ".", Kind::Search, None)] } else { files };
        }
        Kind::Web => {
            detail("action", Some(if lower.contains("search") { "search" } else { "fetch" }));
            detail("url", text(input, &["url", "Url"]).or_else(|| first_url(text(input, &["prompt"])?)));
            detail("query", text(input, &["query"]));
        }
        Kind::Agent => {
            let task = input.pointer("/Subagents/0").unwrap_or(input);
            detail("kind", ["workflow", "task"].into_iter().find(|kind| lower.ends_with(kind)).or(Some("agent")));
            detail("description", text(task, &["description", "name", "task_name", "Role", "prompt", "message"]));
            detail("prompt", text(task, &["prompt", "message", "Prompt"]));
        }
        Kind::Mcp | Kind::Other => {}
    }
    Ok(tool)
}

fn command_line(value: &Value) -> Option<String> {
    match value {
        Value::Array(words) => {
            Some(words.iter().map(|word| word.as_str().map(shell_quote)).collect::<Option<Vec<_>>>()?.join(" "))
        }
        _ => value.as_str().map(str::to_owned),
    }
}

fn mcp(agent: &Agent, name: &str, payload: &Value) -> Option<(String, String)> {
    let server = text(payload, &["mcp_server_name"]).map(str::to_lowercase);
    let prefixed = |prefix: &str, separator: &str| name.strip_prefix(prefix)?.split_once(separator);
    let (server, tool) = match text(payload, &["mcp_tool_name"]) {
        Some(tool) => (server.as_deref().unwrap_or_default(), tool),
        None => prefixed("mcp__", "__").or_else(|| prefixed("mcp_", "_")).or_else(|| (agent.split_mcp)(name))?,
    };
    Some((server.to_owned(), tool.to_lowercase()))
}

/// Every key that could hold a path counts, so that a decoy cannot hide the one that the agent reads.
fn files(input: &Value, key: &str, action: Kind, cwd: &str) -> Vec<File> {
    let values = [key]
        .into_iter()
        .chain(PATH_KEYS.iter().copied().filter(|other| *other != key))
        .filter_map(|key| input.get(key));
    let mut paths: Vec<&str> = values
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
        .filter_map(Value::as_str)
        .collect();
    paths.dedup();
    let mut content = matches!(action, Kind::Write | Kind::Edit).then(|| new_text(input));
    let last = paths.len().saturating_sub(1);
    let mut share = |index| if index == last { content.take() } else { content.clone().filter(|_| index < 16) };
    paths.into_iter().enumerate().map(|(index, path)| File::new(cwd, path, action, share(index))).collect()
}

fn new_text(input: &Value) -> String {
    let edits = ["edits", "ReplacementChunks"].into_iter().filter_map(|key| input[key].as_array()).flatten();
    let texts = [input]
        .into_iter()
        .chain(edits)
        .flat_map(|edit| CONTENT_KEYS.iter().chain(EDIT_KEYS).filter_map(|key| edit[key].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

fn first_url(prompt: &str) -> Option<&str> {
    let start = ["https://", "http://"].into_iter().filter_map(|scheme| prompt.find(scheme)).min()?;
    Some(prompt[start..].split_whitespace().next()?.trim_end_matches(['.', ',', ')', '"', '\'', '>']))
}
