//! Reads one call's input by its tool's row.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use wasm_hook_actions::{Dialect, path::has_drive};

use super::{
    arguments::{self, Arguments},
    infer,
    rows::{Role, ToolSpec, common_kind, tool},
};
use crate::{
    agents::protocol::{Agent, payload::text},
    event::{File, Kind, Tool, patch},
    home,
    system::disk,
    text::shell_quote,
};

/// One call being decoded.
struct Decoder<'a> {
    agent: &'a Agent,
    payload: &'a Value,
    input: Arguments<'a>,
    lower_name: String,
    cwd: &'a mut String,
    tool: Tool,
}

/// Also moves `cwd` to the directory that a shell call names.
pub fn decode(agent: &Agent, name: &str, payload: &Value, cwd: &mut String) -> Result<Tool> {
    let mut decoder = Decoder {
        agent,
        payload,
        input: Arguments(&payload["tool_input"]),
        lower_name: name.to_lowercase(),
        cwd,
        tool: Tool {
            name: name.to_owned(),
            ..Tool::default()
        },
    };
    let spec = agent
        .tools
        .iter()
        .find(|spec| spec.name.eq_ignore_ascii_case(name));
    if payload["mcp_tool_name"].is_string() {
        decoder.unlisted();
    } else if let Some(spec) = spec {
        decoder.listed(spec)?;
    } else if let Some(kind) = common_kind(&decoder.lower_name) {
        decoder.listed(&tool("", kind, "", ""))?;
    } else {
        decoder.unlisted();
    }
    Ok(decoder.tool)
}

impl Decoder<'_> {
    fn listed(&mut self, spec: &ToolSpec) -> Result<()> {
        self.tool.kind = spec.kind;
        match spec.kind {
            Kind::Shell if spec.role == Role::Interpreter => {
                let code = shell_quote(self.input.text(spec.key).unwrap_or_default());
                self.tool.command = Some((format!("{} {code}", spec.second_key), Dialect::Bash));
            }
            Kind::Shell => self.shell(spec)?,
            Kind::Read if spec.role == Role::Upload => self.upload(spec),
            Kind::Delete if spec.role == Role::DiscardWorktree => self.discard_worktree(spec),
            Kind::Edit if self.lower_name.ends_with("patch") || self.input.0.is_string() => {
                self.patch();
                self.add_files(spec.key, spec.kind);
            }
            Kind::Read | Kind::Write | Kind::Edit | Kind::Delete | Kind::List => {
                self.add_files(spec.key, spec.kind);
                self.add_content(spec.second_key);
            }
            Kind::Search => self.search(spec),
            Kind::Web => self.web(),
            Kind::Agent => self.subagent(),
            Kind::Mcp | Kind::Other => {}
        }
        Ok(())
    }

    /// An MCP tool keeps its kind. Any other takes the kind of what it does.
    fn unlisted(&mut self) {
        let name = self.tool.name.clone();
        let mcp = self.mcp_name(&name);
        if let Some((server, member)) = &mcp {
            self.detail("server", Some(&server.to_lowercase()));
            self.detail("tool", Some(&member.to_lowercase()));
        }
        let call = match &mcp {
            Some((server, member)) => infer::Unlisted::mcp(server, member, self.input),
            None => infer::Unlisted::native(&name, self.input),
        };
        if let Some(line) = call.command() {
            let dialect = call.dialect().unwrap_or_else(|| self.dialect());
            self.tool.command = Some((line, dialect));
            self.change_directory(self.input.directory());
        }
        self.tool.files = call.files(self.cwd);
        if call.sends_files() && !self.tool.files.is_empty() {
            self.detail("sends", Some("true"));
        }
        if self.tool.is(Kind::Search) {
            self.search_details("", false);
        }
        self.tool.kind = if mcp.is_some() {
            Kind::Mcp
        } else if self.tool.command.is_some() {
            Kind::Shell
        } else {
            self.tool
                .files
                .last()
                .map_or(Kind::Other, |file| file.action)
        };
    }

    /// The server and the tool, if this is an MCP call.
    fn mcp_name(&self, name: &str) -> Option<(String, String)> {
        if let Some(member) = text(self.payload, &["mcp_tool_name"]) {
            let server = text(self.payload, &["mcp_server_name"]).unwrap_or_default();
            return Some((server.to_owned(), member.to_owned()));
        }
        let prefixed = |prefix: &str, separator: &str| {
            let (start, rest) = name.split_at_checked(prefix.len())?;
            if start.eq_ignore_ascii_case(prefix) {
                rest.split_once(separator)
            } else {
                None
            }
        };
        let (server, member) = prefixed("mcp__", "__")
            .or_else(|| prefixed("mcp_", "_"))
            .or_else(|| (self.agent.split_mcp)(name))?;
        Some((server.to_owned(), member.to_owned()))
    }

    fn detail(&mut self, name: &'static str, value: Option<&str>) {
        if let Some(value) = value {
            self.tool.details.push((name, value.to_owned()));
        }
    }

    /// A detail with one item on each line.
    fn list_detail(&mut self, name: &'static str, items: &[&str]) {
        if !items.is_empty() {
            self.tool.details.push((name, items.join("\n")));
        }
    }

    fn shell(&mut self, spec: &ToolSpec) -> Result<()> {
        // An agent ignores every key but its own, so only a tool without a row is read under the others.
        let has_row = !spec.name.is_empty();
        let line = if has_row {
            self.input.command(spec.key)
        } else {
            self.input.command_with_args()
        };
        let line = line.or_else(|| arguments::command_line(self.input.0));
        let is_no_shell = match spec.role {
            Role::SecondShell => line.is_none(),
            Role::Keyboard => !line
                .as_ref()
                .is_some_and(|line| infer::is_readable(line, self.dialect())),
            _ => false,
        };
        if is_no_shell {
            self.tool.kind = Kind::Other;
            return Ok(());
        }
        let line = line.with_context(|| format!("its `{}` call has no command", self.tool.name))?;
        self.tool.command = Some((line, self.dialect()));
        let directory = if has_row {
            self.input.text(spec.second_key)
        } else {
            self.input.directory()
        };
        self.change_directory(directory);
        Ok(())
    }

    fn change_directory(&mut self, directory: Option<&str>) {
        if let Some(directory) = directory {
            let path = Path::new(self.cwd).join(home::expand(directory.as_ref()));
            *self.cwd = disk::normalize(&path).to_string_lossy().into_owned();
        }
    }

    /// Several agents call their shell tool `bash` whatever it runs, so that name says nothing.
    fn dialect(&self) -> Dialect {
        if self.lower_name.contains("powershell") {
            return Dialect::PowerShell;
        }
        if let Some(dialect) = windows_dialect(&self.lower_name) {
            return dialect;
        }
        if let Some(shell) = text(self.payload, &["shell"]) {
            let program = shell.rsplit(['/', '\\']).next().unwrap_or(shell);
            return windows_dialect(&program.to_lowercase()).unwrap_or(Dialect::Bash);
        }
        let place = text(self.payload, &["workspace_cwd", "cwd"]);
        let is_on_windows = cfg!(windows) || place.is_some_and(has_drive);
        if is_on_windows && self.agent.uses_powershell {
            Dialect::PowerShell
        } else {
            Dialect::Bash
        }
    }

    fn upload(&mut self, spec: &ToolSpec) {
        for path in self.input.strings(&[spec.key, spec.second_key]) {
            self.tool
                .files
                .push(File::new(self.cwd, path, Kind::Read, None));
        }
        if self.tool.files.is_empty() {
            self.tool.kind = Kind::Other;
        } else {
            self.detail("sends", Some("true"));
        }
    }

    fn discard_worktree(&mut self, spec: &ToolSpec) {
        let flag = &self.input.0[spec.key];
        if *flag == true || *flag == "true" {
            self.detail("discards", Some("worktree"));
        } else {
            self.tool.kind = Kind::Other;
        }
    }

    fn patch(&mut self) {
        for text in self.input.all_texts() {
            self.tool.files.extend(patch::files(text, self.cwd));
        }
    }

    fn add_files(&mut self, key: &str, action: Kind) {
        for file in self.input.files(key, action, self.cwd) {
            let Some(unmarked) = self
                .agent
                .path_mark
                .and_then(|mark| file.given.strip_prefix(mark))
            else {
                self.tool.files.push(file);
                continue;
            };
            self.tool
                .files
                .push(File::new(self.cwd, unmarked, action, file.content.clone()));
            // The mark can also be part of a real name, as in `@types/`.
            let first_part = file.given.split(['/', '\\']).next().unwrap_or_default();
            if Path::new(self.cwd).join(first_part).exists() {
                self.tool.files.push(file);
            }
        }
    }

    /// Gives a file the new text under the tool's own key, if none of the usual ones held any.
    fn add_content(&mut self, key: &str) {
        let content = self
            .tool
            .files
            .last_mut()
            .and_then(|file| file.content.as_mut());
        if let Some(content) = content.filter(|content| content.is_empty()) {
            content.push_str(self.input.text(key).unwrap_or_default());
        }
    }

    fn search(&mut self, spec: &ToolSpec) {
        self.add_files("", Kind::Search);
        // Hermes Agent's one tool searches names too.
        self.search_details(
            spec.key,
            spec.role == Role::Grep && self.input.0["target"] != "files",
        );
        if self.tool.files.is_empty() {
            self.tool
                .files
                .push(File::new(self.cwd, ".", Kind::Search, None));
        }
    }

    fn search_details(&mut self, key: &str, is_grep: bool) {
        let reads_contents = is_grep || self.lower_name.contains("grep") || self.lower_name == "rg";
        self.detail("kind", Some(if reads_contents { "grep" } else { "glob" }));
        self.detail("pattern", text(self.input.0, &[key, "pattern", "query"]));
        self.detail("include", text(self.input.0, arguments::INCLUDE_KEYS));
        self.list_detail("includes", &self.input.includes());
        let path = self.tool.files.first().map(|file| file.given.clone());
        self.detail("path", path.as_deref());
    }

    fn web(&mut self) {
        let urls = self.input.urls();
        self.detail(
            "action",
            Some(if self.lower_name.contains("search") {
                "search"
            } else {
                "fetch"
            }),
        );
        self.detail("url", urls.first().copied());
        self.list_detail("urls", &urls);
        self.detail("query", self.input.text("query"));
    }

    fn subagent(&mut self) {
        let task = self.input.0.pointer("/Subagents/0").unwrap_or(self.input.0);
        let kind = ["workflow", "task"]
            .into_iter()
            .find(|kind| self.lower_name.ends_with(kind));
        self.detail("kind", kind.or(Some("agent")));
        self.detail(
            "description",
            text(
                task,
                &[
                    "description",
                    "name",
                    "task_name",
                    "Role",
                    "prompt",
                    "message",
                ],
            ),
        );
        self.detail("prompt", text(task, &["prompt", "message", "Prompt"]));
    }
}

/// The dialect of a Windows shell, by its name in lower case.
pub(super) fn windows_dialect(program: &str) -> Option<Dialect> {
    match program.trim_end_matches(".exe") {
        "powershell" | "pwsh" => Some(Dialect::PowerShell),
        "cmd" => Some(Dialect::Cmd),
        _ => None,
    }
}
