//! The command line: which command was meant, and what its result is as an exit code.

mod approve;
mod bench;
mod build;
mod check;
mod clean;
mod doctor;
mod hook;
mod install;
mod list;
mod log;
mod new;
mod replay;
mod resident;
mod share;
mod switch;
mod terminal;
mod test;
mod trust;
mod update;

use std::{
    env,
    ffi::OsString,
    io::{
        IsTerminal, {self},
    },
    path::PathBuf,
    time::Instant,
};

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser, Subcommand};

use self::terminal::out;
use crate::{
    event::project,
    home::{Home, variables},
    pipeline::background,
    rules::{CachedRules, RuleSet, Selection},
    runtime::cache,
    text,
    text::language::Language,
};

/// Runs sandboxed rules around a coding agent's tool calls.
///
/// With no command this is the hook itself: it reads the agent's JSON on stdin and answers in that agent's dialect.
#[derive(Parser)]
#[command(name = "wasm-hook", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "To begin: `wasm-hook install`, then `wasm-hook doctor`. `wasm-hook tutorial` is a short guide."
)]
struct Cli {
    #[command(flatten)]
    hook: hook::Args,
    /// The language of dialogs and verdict boilerplate
    #[arg(long, short)]
    lang: Option<Language>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Register the hook with the agents on this machine
    Install(install::InstallArgs),
    /// Take the hook out of the agents' settings
    Uninstall(install::Args),
    /// Prove that each agent's hook is live, and find what is wrong
    Doctor(doctor::Args),
    /// Show each rule's verdict on a made-up call, and the exact reply
    Test(test::Args),
    /// Show each rule's origin, trust, wake conditions and grants
    #[command(alias = "ls")]
    List(list::Args),
    /// List recent calls, or explain one
    #[command(alias = "logs")]
    Log(log::Args),
    /// Let one call through that is waiting for approval
    Approve(approve::Args),
    /// Write the narrowest exception for a logged block
    Except(log::except::Args),
    /// Switch rules on
    Enable(switch::Args),
    /// Switch rules off
    Disable(switch::Args),
    /// Review what rules ask for, and pin them by hash
    Trust(trust::Args),
    /// Review and install a rule from a path or an HTTPS URL
    Add(share::AddArgs),
    /// Uninstall a rule
    Remove(share::RemoveArgs),
    /// Write a working rule, with its manifest and cases
    New(new::Args),
    /// Build the rule in a folder, and check that it fits the world
    Build(build::Args),
    /// Run rules' cases on every platform
    Check(check::Args),
    /// Show what rules would have stopped in past conversations
    Replay(replay::Args),
    /// Time the hook on one command
    Bench(bench::Args),
    /// Stay resident, and judge calls that `http` handlers post
    Serve(resident::ServeArgs),
    /// Be an MCP server on stdio
    Mcp(resident::McpArgs),
    /// Remove old logs, stale compiled rules and approval codes
    #[command(alias = "prune")]
    Clean(clean::Args),
    /// Replace this program with the latest release
    #[command(alias = "upgrade")]
    Update(update::Args),
    /// Print a short guide
    #[command(alias = "guide")]
    Tutorial {
        /// Its language
        #[arg(long, short)]
        lang: Option<Language>,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the version
    Version,
    #[command(hide = true, name = cache::COMPILE_COMMAND)]
    Compile { file: PathBuf },
    #[command(hide = true, name = background::COMMAND)]
    Background,
}

/// The whole command line's definition, for the reference page.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Runs the program, and returns its exit code.
pub fn main() -> u8 {
    let started = Instant::now();
    let words: Vec<OsString> = env::args_os().collect();
    let after_name = words.get(1..).unwrap_or_default();
    let has_payload = || !io::stdin().is_terminal();
    if let Some(word) = unknown_command(after_name)
        && (!has_payload() || hook::input_is_empty())
    {
        let commands = definition();
        let names = commands
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
            .map(|command| command.get_name());
        let hint = match text::nearest(word, names) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "`wasm-hook --help` lists the commands".to_owned(),
        };
        eprintln!(
            "error: there is no command `{}`\nhint: {hint}",
            text::one_line(word, 80)
        );
        return 2;
    }
    if let Some(args) = hook::Args::of_registered_line(after_name).filter(|_| has_payload()) {
        choose_language(None);
        return hook::run(args, None, started);
    }
    let cli = match Cli::try_parse_from(&words) {
        Ok(cli) => cli,
        Err(error) => {
            let is_command = after_name
                .first()
                .is_some_and(|word| definition().find_subcommand(word).is_some());
            if error.use_stderr() && !is_command && has_payload() {
                choose_language(None);
                return hook::run(
                    hook::Args::salvage(after_name),
                    Some(error.to_string()),
                    started,
                );
            }
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    choose_language(match cli.command {
        Some(Command::Tutorial { lang }) => lang,
        _ => cli.lang,
    });
    let result = match cli.command {
        None if has_payload() => return hook::run(cli.hook, None, started),
        None if after_name.is_empty() => {
            definition().print_help().map(|()| true).map_err(Into::into)
        }
        None => Err(anyhow!(
            "the hook reads an agent's payload, not a terminal\nhint: try a rule with `wasm-hook test`"
        )),
        Some(command) => run(command),
    };
    match result {
        Ok(succeeded) => u8::from(!succeeded),
        Err(error) => {
            eprintln!("error: {}", text::printable(&format!("{error:#}")));
            1
        }
    }
}

/// The flag wins over `WASM_HOOK_LANG`. With neither, the system's locale decides.
fn choose_language(flag: Option<Language>) {
    let from_variable = || {
        variables::LANG
            .text()
            .map(|locale| Language::of_locale(&locale))
    };
    if let Some(language) = flag.or_else(from_variable) {
        language.choose();
    }
}

/// The first word, if it is neither a command nor a flag nor a path. It may still name a project's rules folder.
fn unknown_command(words: &[OsString]) -> Option<&str> {
    let word = words.first()?.to_str()?;
    let is_bare = !word.starts_with('-') && !word.contains(['/', '\\', '.', ':']);
    (is_bare && word != "help" && definition().find_subcommand(word).is_none()).then_some(word)
}

/// Returns whether the command found all well.
fn run(command: Command) -> Result<bool> {
    let home = Home::find;
    match command {
        Command::Install(args) => return install::install(&home()?, &args),
        Command::Uninstall(args) => return install::uninstall(&home()?, &args),
        Command::Doctor(args) => return doctor::run(&home()?, &args),
        Command::Check(args) => return check::run(&home()?, &args),
        Command::Test(args) => test::run(&home()?, args)?,
        Command::List(args) => list::run(&home()?, &args)?,
        Command::Log(args) => log::run(&home()?, &args)?,
        Command::Approve(args) => approve::run(&home()?, &args)?,
        Command::Except(args) => log::except::run(&home()?, &args)?,
        Command::Enable(args) => switch::run(&home()?, &args, true)?,
        Command::Disable(args) => switch::run(&home()?, &args, false)?,
        Command::Trust(args) => trust::run(&home()?, &args)?,
        Command::Add(args) => share::add(&home()?, &args)?,
        Command::Remove(args) => share::remove(&home()?, &args)?,
        Command::New(args) => new::run(&args)?,
        Command::Build(args) => build::run(&home()?, &args)?,
        Command::Replay(args) => replay::run(home()?, args)?,
        Command::Bench(args) => bench::run(&home()?, &args)?,
        Command::Serve(args) => resident::serve(home()?, args)?,
        Command::Mcp(args) => resident::mcp(home()?, args)?,
        Command::Clean(args) => clean::run(&home()?, &args)?,
        Command::Update(args) => update::run(&args)?,
        Command::Tutorial { .. } => match Language::current() {
            Language::En => out!(
                "{}",
                include_str!("../../docs/getting-started.md").trim_end()
            ),
            Language::Zh => out!("{}", include_str!("tutorial.zh.md").trim_end()),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "wasm-hook", &mut script);
            out!("{}", String::from_utf8_lossy(&script));
        }
        Command::Version => out!("wasm-hook {}", env!("CARGO_PKG_VERSION")),
        Command::Compile { file } => cache::fill(&file)?,
        Command::Background => background::run(&home()?)?,
    }
    Ok(true)
}

/// The project that the user's terminal is in.
fn current_project() -> Result<PathBuf> {
    Ok(project::root(&env::current_dir()?))
}

/// The rules that a hook would find here, with those that are switched off.
fn every_rule(home: &Home, named: &[PathBuf]) -> Result<RuleSet> {
    let mut selection = Selection::new(named, Some(&current_project()?), None);
    selection.complete = true;
    Ok(CachedRules::load(home, selection)?.rule_set)
}
