//! A tool call as all guards see it: the commands that it runs, and what it does to files.

use std::cell::OnceCell;

use wasm_hook_sdk::{Code, Command, Ctx, Verdict, Word};

use crate::{
    access::{self, Access, Use},
    code,
    links::Links,
    place::{self, Place},
    search,
};

pub struct Call<'a> {
    pub ctx: &'a Ctx,
    /// The shell commands that inline code starts.
    started_by_code: Vec<Command>,
    /// Inline code, with the command that is handed it.
    pub code: Vec<(&'a Command, Code)>,
    /// Whether inline code starts a shell line that cannot be read.
    pub has_unread_code: bool,
    pub home: String,
    pub project: String,
    pub links: Links<'a>,
    work_tree: OnceCell<Option<String>>,
    line: OnceCell<String>,
}

impl<'a> Call<'a> {
    pub fn new(ctx: &'a Ctx) -> Self {
        let code: Vec<_> = ctx
            .commands()
            .iter()
            .enumerate()
            .flat_map(|(at, command)| {
                ctx.inline_code(at)
                    .into_iter()
                    .map(move |code| (command, code))
            })
            .collect();
        let (mut started_by_code, mut has_unread_code) = (Vec::new(), false);
        for (host, line) in code.iter().flat_map(|(host, code)| {
            code::shell_lines(code)
                .into_iter()
                .map(move |line| (host, line))
        }) {
            let commands = ctx
                .parse(&line, host.dir.as_deref())
                .inspect_err(|_| has_unread_code = true)
                .unwrap_or_default();
            started_by_code.extend(commands.into_iter().map(|command| Command {
                remote: command.remote || host.remote,
                piped_from: None,
                ..command
            }));
        }
        let roots = [ctx.project(), ctx.home().unwrap_or_default()];
        let [project, home] = roots.each_ref().map(|root| place::normalize(root));
        let (links, work_tree, line) = (Links::new(ctx, roots), OnceCell::new(), OnceCell::new());
        Self {
            ctx,
            started_by_code,
            code,
            has_unread_code,
            home,
            project,
            links,
            work_tree,
            line,
        }
    }

    /// The whole command line, fetched once however many commands ask.
    pub fn line(&self) -> &str {
        self.line
            .get_or_init(|| self.ctx.command().unwrap_or_default())
    }

    /// The root of the repository around the working directory. Finding it reads the disk, and most calls never ask.
    pub fn work_tree(&self) -> Option<&str> {
        self.work_tree
            .get_or_init(|| self.ctx.git_root().map(|root| place::normalize(&root)))
            .as_deref()
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.ctx.commands().iter().chain(&self.started_by_code)
    }

    /// The command that is piped into this one.
    pub fn upstream(&self, command: &Command) -> Option<&'a Command> {
        self.ctx.commands().get(command.piped_from? as usize)
    }

    /// The uses that are `wanted`, at the paths as written and then wherever links lead from those.
    pub fn accesses(&self, wanted: impl Fn(&Access) -> bool) -> Vec<Access<'_>> {
        let mut accesses = self.written_accesses();
        accesses.retain(wanted);
        let reached: Vec<Access> = accesses
            .iter()
            .flat_map(|access| self.links.follow(access))
            .collect();
        accesses.extend(reached);
        accesses
    }

    fn written_accesses(&self) -> Vec<Access<'_>> {
        let mut accesses: Vec<Access> = self.commands().flat_map(access::of_command).collect();
        for (command, code) in &self.code {
            let home = if command.remote { "~" } else { &self.home };
            accesses.extend(
                code::file_uses(code, home)
                    .into_iter()
                    .map(|(how, word)| Access::new(command, how, &word)),
            );
        }
        for file in self.ctx.files() {
            let place = |text: String, glob| {
                Place::new(
                    &Word {
                        text,
                        known: true,
                        glob,
                    },
                    None,
                    false,
                )
            };
            let mut add = |how, place| accesses.push(Access::of_tool(how, place));
            match file.action.as_str() {
                "read" if self.ctx.detail("sends").is_some() => {
                    add(Use::Send, place(file.path.clone(), false))
                }
                "read" => add(Use::Read, place(file.path.clone(), file.path.contains('*'))),
                "write" => add(Use::Overwrite, place(file.path.clone(), false)),
                "edit" => add(Use::Edit, place(file.path.clone(), false)),
                "delete" => add(Use::DeleteTree, place(file.path.clone(), false)),
                "search" if self.ctx.detail("kind").as_deref() == Some("grep") => {
                    let patterns = self.ctx.detail("includes").unwrap_or_default();
                    let included: Vec<&str> = patterns
                        .lines()
                        .filter(|glob| !glob.starts_with('!'))
                        .collect();
                    let is_narrowed = !included.is_empty()
                        && !included.iter().any(|glob| search::is_any_name(glob));
                    add(
                        if is_narrowed {
                            Use::Read
                        } else {
                            Use::ReadTree
                        },
                        place(file.path.clone(), false),
                    );
                    for glob in included.iter().filter(|glob| !search::is_any_name(glob)) {
                        add(Use::Read, place(format!("{}/{glob}", file.path), true));
                    }
                }
                _ => {}
            }
        }
        accesses
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Deny,
    Ask,
}

/// A verdict with its check, what would be lost, and a safer way.
pub fn object(
    level: Level,
    check: &str,
    loss: &str,
    instead: &str,
    command: Option<&Command>,
    place: Option<&Place>,
) -> Verdict {
    let reason = format!("{loss} {instead}");
    let verdict = if level == Level::Deny {
        Verdict::deny(reason)
    } else {
        Verdict::ask(reason)
    };
    verdict.cite(
        check,
        command.map(|command| command.source.as_str()),
        place
            .map(|place| place.path.as_str())
            .filter(|path| path.starts_with('/')),
    )
}
