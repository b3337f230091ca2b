//! `builtin:destructive`: stops what would destroy files, history, data or infrastructure.

mod databases;
mod files;
mod git;
mod push;
mod repository;
mod tools;
mod zones;

use std::collections::BTreeMap;

use wasm_hook_sdk::{Command, Ctx, Verdict};

use crate::{
    call::{self, Call, Level},
    pattern,
    place::Place,
    table::listed,
};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Profile {
    Minimal,
    Standard,
    Strict,
}

/// One thing that the guard looks for.
pub struct Check {
    pub id: &'static str,
    pub level: Level,
    /// The laxest profile that has it.
    pub profile: Profile,
    /// What would be lost. `{}` stands for the particulars.
    pub loss: &'static str,
    pub instead: &'static str,
}

pub const fn ask(id: &'static str, loss: &'static str, instead: &'static str) -> Check {
    Check {
        id,
        level: Level::Ask,
        profile: Profile::Standard,
        loss,
        instead,
    }
}

impl Check {
    pub const fn denied(self) -> Self {
        Self {
            level: Level::Deny,
            ..self
        }
    }

    pub const fn from(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }
}

pub struct Guard<'a> {
    ctx: &'a Ctx,
    call: &'a Call<'a>,
    profile: Profile,
    verdict: Verdict,
    repositories: repository::Repositories,
}

const UNCLEAR: Check = ask(
    "shell.unclear",
    "This line cannot be checked, because {}.",
    "Correct it, or split it into simpler commands.",
)
.from(Profile::Minimal);
const DECODED: Check = ask(
    "shell.decoded-script",
    "This runs a script that is hidden by `{}`, so it cannot be checked.",
    "Run its commands as plain text.",
);
const DOWNLOADED: Check = ask(
    "shell.pipe-to-shell",
    "This runs whatever `{}` downloads, unseen.",
    "Save it to a file and read it first.",
)
.from(Profile::Strict);
const EVAL: Check = ask(
    "shell.eval",
    "`eval` runs text that is put together at run time.",
    "Run the command directly.",
)
.from(Profile::Strict);
const FORK_BOMB: Check = ask(
    "shell.fork-bomb",
    "This starts processes without end, until the machine stops responding.",
    "Use a bounded loop.",
)
.denied();

pub fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    let profile = match ctx.setting("profile").as_deref() {
        Some("minimal") => Profile::Minimal,
        Some("standard") | None => Profile::Standard,
        Some("strict") => Profile::Strict,
        Some(other) => {
            return Err(format!(
                "`{other}` is not a profile\nhint: set `profile` to `minimal`, `standard` or `strict` in config.toml"
            ));
        }
    };
    let call = Call::new(ctx);
    let mut guard = Guard {
        ctx,
        call: &call,
        profile,
        verdict: Verdict::pass(),
        repositories: repository::Repositories::default(),
    };
    if let Some(why) = ctx.unclear().or_else(|| {
        call.has_unread_code
            .then(|| "a command in its inline code is not valid bash".to_owned())
    }) {
        guard.object(&UNCLEAR, &why, None, None);
    }
    for command in call
        .commands()
        .filter(|command| !pattern::is_rehearsal(command))
    {
        guard.shell(command);
        guard.git(command);
        guard.tool(command);
    }
    if ctx.detail("discards").is_some() {
        guard.discard_work_tree();
    }
    guard.fork_bomb();
    call.code
        .iter()
        .for_each(|(command, code)| guard.database(command, code));
    call.accesses(|access| access.changes_file())
        .iter()
        .for_each(|access| guard.file(access));
    Ok(guard.verdict)
}

impl Guard<'_> {
    fn object(
        &mut self,
        check: &Check,
        particulars: &str,
        command: Option<&Command>,
        place: Option<&Place>,
    ) {
        if self.profile >= check.profile {
            let objection = call::object(
                check.level,
                check.id,
                &check.loss.replace("{}", particulars),
                check.instead,
                command,
                place,
            );
            self.verdict.effects.extend(objection.effects);
        }
    }

    fn shell(&mut self, command: &Command) {
        let call = self.call;
        let is_interpreter = listed(
            "sh bash zsh dash ksh fish python python3 node ruby perl source . pwsh powershell invoke-expression",
            &command.program,
        );
        let operands = if is_interpreter {
            command.operands()
        } else {
            Vec::new()
        };
        let runs_input = is_interpreter
            && !command.has_flag(&["-c", "-e"])
            && (command.has_flag(&["-s"])
                || operands.iter().all(|word| listed("- /dev/stdin", word)));
        for source in
            std::iter::successors(call.upstream(command), |earlier| call.upstream(earlier))
                .take(16)
                .filter(|_| runs_input)
        {
            match source.program.as_str() {
                "curl" | "wget" | "invoke-webrequest" | "invoke-restmethod" => {
                    self.object(&DOWNLOADED, &source.program, Some(command), None)
                }
                "base64" | "base32" | "xxd" | "rev" | "openssl" => {
                    self.object(&DECODED, &source.program, Some(command), None)
                }
                _ => {}
            }
        }
        if let Some(fetcher) = ["curl", "wget"].into_iter().find(|fetcher| {
            operands
                .iter()
                .any(|word| word.starts_with(&format!("⟨{fetcher}·")))
        }) {
            self.object(&DOWNLOADED, fetcher, Some(command), None);
        }
        if command.program == "eval" {
            self.object(&EVAL, "", Some(command), None);
        }
    }

    /// A function that pipes itself into itself, in the background.
    fn fork_bomb(&mut self) {
        let commands = self.ctx.commands();
        let feeds_itself = |command: &&Command| {
            command.words.len() == 1
                && self
                    .call
                    .upstream(command)
                    .is_some_and(|earlier| earlier.words == command.words)
        };
        let suspects: BTreeMap<&str, &Command> = commands
            .iter()
            .filter(feeds_itself)
            .map(|command| (command.words[0].text.as_str(), command))
            .collect();
        if suspects.is_empty() {
            return;
        }
        let line: String = self.call.line().split_whitespace().collect();
        for (at, opening) in line.match_indices("(){") {
            let body = &line[at + opening.len()..];
            let name = body.split(['|', '{']).next().unwrap_or_default();
            if let Some(command) = suspects.get(name)
                && line[..at].ends_with(name)
                && body.starts_with(&format!("{name}|{name}&"))
            {
                self.object(&FORK_BOMB, "", Some(command), None);
            }
        }
    }
}
