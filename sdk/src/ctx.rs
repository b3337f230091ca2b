//! What the agent is doing.

use std::cell::OnceCell;

#[cfg(target_family = "wasm")]
use crate::bindings::wasm_hook::rule::{ctx, shell, sys};
use crate::{Code, Command, File, LocalTime, either};

/// The event that a rule judges, and its way to everything else. Each value is fetched only when asked for.
#[derive(Default)]
pub struct Ctx {
    pub(crate) commands: OnceCell<Vec<Command>>,
    pub(crate) actions: OnceCell<Vec<crate::Action>>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fake_invocations: Vec<crate::Invocation>,
    pub(crate) files: OnceCell<Vec<File>>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fake: crate::testing::Facts,
}

/// Texts that may be absent. A made-up context holds each under its method's name.
macro_rules! optional {
    ($($(#[$doc:meta])* $name:ident = $hosted:path;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Option<String> {
            either!($hosted(), self.fact(stringify!($name)))
        }
    )*};
}

macro_rules! required {
    ($($(#[$doc:meta])* $name:ident = $hosted:path, $usual:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> String {
            either!($hosted(), self.fact(stringify!($name)).unwrap_or_else(|| $usual.to_owned()))
        }
    )*};
}

/// Texts that are looked up by a key. A made-up context holds each as `method.key`.
macro_rules! keyed {
    ($($(#[$doc:meta])* $name:ident = $hosted:path;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, key: &str) -> Option<String> {
            either!($hosted(key), self.fact(&format!("{}.{key}", stringify!($name))))
        }
    )*};
}

impl Ctx {
    required! {
        /// The agent: `claude_code`, `codex`, `gemini` and so on.
        platform = ctx::platform, "claude_code";
        /// The event in Claude Code's spelling, such as `PreToolUse`.
        event = ctx::event, "PreToolUse";
        /// The directory in which the call runs.
        cwd = ctx::cwd, "/home/user/project";
        /// The project's root.
        project = ctx::project, "/home/user/project";
        /// The whole payload, as JSON.
        raw = ctx::raw, "{}";
        /// This rule's name.
        rule_name = sys::rule_name, "rule";
        /// All of this rule's settings, as a JSON object.
        settings = sys::settings, "{}";
        /// wasm-hook's own folder.
        own_folder = sys::own_folder, "/home/user/.wasm-hook";
        /// The version of wasm-hook.
        host_version = sys::host_version, "0.0.0";
    }

    optional! {
        /// The event in the agent's own spelling.
        event_raw = ctx::event_raw;
        /// The permission mode, as sent.
        mode = ctx::mode;
        /// The conversation's id.
        session_id = ctx::session_id;
        /// The file that holds the conversation. Reading it needs the grant `$transcript`.
        transcript_path = ctx::transcript_path;
        /// The model's name.
        model = ctx::model;
        /// How hard the model was told to think.
        effort = ctx::effort;
        /// The user's prompt.
        prompt = ctx::prompt;
        /// The tool's name, as sent.
        tool = ctx::tool;
        /// `shell`, `read`, `write`, `edit`, `delete`, `list`, `search`, `web`, `mcp`, `agent` or `other`.
        tool_kind = ctx::tool_kind;
        /// A shell tool's line, as sent. [`Ctx::commands`] tells commands from mere text.
        command = ctx::command;
        /// The tool's input as JSON; on a model event, the request.
        args = ctx::args;
        /// What the tool or the model produced.
        output = ctx::output;
        /// That output with its secrets masked, if it has any.
        masked_output = sys::masked_output;
        /// For a background rule, the call's entry in the audit log, as JSON.
        outcome = ctx::outcome;
        /// Why part of the shell line could not be read.
        unclear = shell::unclear;
        /// The user's home directory.
        home = sys::home;
        /// The work tree around the call's directory.
        git_root = sys::git_root;
        /// Its branch, or seven hex digits when detached.
        git_branch = sys::git_branch;
        /// This rule's file.
        rule_path = sys::rule_path;
    }

    keyed! {
        /// One of the tool's arguments: a string as it is, anything else as JSON.
        arg = ctx::arg;
        /// A fact about the tool that has one name on every agent, such as `url`, `server` or `pattern`.
        detail = ctx::detail;
        /// A value of the payload, by JSON pointer.
        field = ctx::field;
        /// One of the rule's settings: a string as it is, anything else as JSON.
        setting = sys::setting;
    }

    /// The files in which agents register hooks or switch them off. A relative one stands for any path that ends so.
    pub fn hook_files(&self) -> Vec<String> {
        either!(sys::hook_files(), self.lines("hook_files"))
    }

    /// The agents' own folders, which hold those files.
    pub fn hook_folders(&self) -> Vec<String> {
        either!(sys::hook_folders(), self.lines("hook_folders"))
    }

    /// Whether the agent is in a mode in which it does not ask its user.
    pub fn is_yolo(&self) -> bool {
        either!(
            ctx::is_yolo(),
            self.fact("is_yolo").is_some_and(|value| value == "true")
        )
    }

    /// Whether this Stop follows one that a hook answered by keeping the agent going.
    pub fn is_repeat(&self) -> bool {
        either!(
            ctx::is_repeat(),
            self.fact("is_repeat").is_some_and(|value| value == "true")
        )
    }

    /// Whether this is a call of that MCP tool, however the agent spells `-` and `_`.
    pub fn is_mcp(&self, server: &str, tool: &str) -> bool {
        let same = |key, name: &str| {
            self.detail(key)
                .is_some_and(|sent| sent.replace('-', "_") == name.to_lowercase().replace('-', "_"))
        };
        same("server", server) && same("tool", tool)
    }

    /// Every file that a file tool touches.
    pub fn files(&self) -> &[File] {
        self.files.get_or_init(|| either!(ctx::files(), Vec::new()))
    }

    /// The text that the call puts into `files()[index]`.
    pub fn new_content(&self, index: usize) -> Option<String> {
        either!(
            ctx::new_content(index as u32),
            self.fact(&format!("new_content.{index}"))
        )
    }

    /// Every command that a shell line would run, nested and wrapped ones too.
    pub fn commands(&self) -> &[Command] {
        self.commands
            .get_or_init(|| either!(shell::commands(), Vec::new()))
    }

    /// The text on the standard input of `commands()[index]`.
    pub fn stdin(&self, index: usize) -> Option<String> {
        either!(
            shell::stdin(index as u32),
            self.fact(&format!("stdin.{index}"))
        )
    }

    /// The code that `commands()[index]` hands to an interpreter or a database.
    pub fn inline_code(&self, index: usize) -> Vec<Code> {
        either!(shell::inline_code(index as u32), self.fake_code(index))
    }

    /// The line with other text in place of the program and arguments of `commands()[index]`, which `change` gets as
    /// written. `None` if that command lies inside quotes or a substitution.
    ///
    /// ```
    /// let ctx = wasm_hook_sdk::Ctx::shell("cd web && npm i 'a b' > log");
    /// let line = ctx.replace_command(1, |written| format!("p{written}"));
    /// assert_eq!(line.unwrap(), "cd web && pnpm i 'a b' > log");
    /// ```
    pub fn replace_command(
        &self,
        index: usize,
        change: impl FnOnce(&str) -> String,
    ) -> Option<String> {
        let mut line = self.command()?.to_string();
        let place = either!(
            shell::place(index as u32).map(|(start, end)| start as usize..end as usize),
            crate::testing::place(&line, index)
        )?;
        line.replace_range(place.clone(), &change(&line[place]));
        Some(line)
    }

    /// The commands of another bash line, as if run in `dir`; or why it cannot be read.
    pub fn parse(&self, line: &str, dir: Option<&str>) -> Result<Vec<Command>, String> {
        either!(shell::parse(line, dir), crate::testing::parse(line, dir))
    }

    /// Milliseconds since 1970.
    pub fn now_ms(&self) -> i64 {
        either!(sys::now(), self.number("now_ms"))
    }

    /// The date and time on the user's own clock.
    pub fn local_time(&self) -> LocalTime {
        let seconds = self.now_ms().div_euclid(1000);
        LocalTime::at(
            seconds
                + either!(
                    i64::from(sys::utc_offset(seconds)),
                    self.number("utc_offset")
                ),
        )
    }

    /// The text without well-known tokens or anything labelled as a secret, cut to 64 KiB.
    pub fn mask(&self, text: &str) -> String {
        either!(sys::mask(text, true), None).unwrap_or_else(|| text.to_owned())
    }

    /// Adds a line to the audit log.
    pub fn log(&self, message: &str) {
        either!(sys::log("info", message), eprintln!("{message}"))
    }
}
