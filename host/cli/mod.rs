//! The command line: arguments and printing, and nothing else.
//!
//! Each command has a module with its `Args` and a `run` that calls `manage`, `pipeline` or `serve`, and prints what
//! comes back. With no command, the program is the `hook`. Every run ends in an [`ExitStatus`].
//!
//! Say that the user runs `wasm-hook doctor -p codex`. `doctor::run` has `manage::doctor` examine Codex, prints each
//! finding, and returns `Failure` if any is a fault. An agent's own line, `wasm-hook --platform codex …`, is known
//! before the parser is built, since building it would be a good part of the call's time.

mod add;
mod approve;
mod bench;
mod build;
mod check;
mod clean;
mod doctor;
mod except;
mod exit;
mod hook;
mod install;
mod list;
mod log;
mod new;
mod packs;
mod pause;
mod replay;
mod resident;
mod switch;
mod terminal;
mod test;
mod trust;
mod undo;
mod update;

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal},
    path::PathBuf,
    time::Instant,
};

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};

pub use self::exit::ExitStatus;
use self::terminal::out;
use crate::{
    home::{Home, variables},
    manage::{install::skill, packaged},
    pipeline::background,
    runtime::cache,
    text,
    text::language::Language,
    undo::trim,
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
    /// Bring back what a call removed or changed
    Undo(undo::Args),
    /// Let one call through that is waiting for approval
    Approve(approve::Args),
    /// Write the narrowest exception for a logged block
    Except(except::Args),
    /// Let the default guards' questions pass for a while
    Pause(pause::Args),
    /// Switch rules on
    Enable(switch::Args),
    /// Switch rules off
    Disable(switch::Args),
    /// Review what rules ask for, and pin them by hash
    Trust(trust::Args),
    /// Review and install a rule, a Claude Code hook or a pack
    Add(add::AddArgs),
    /// Fetch the packs that your config and this project's list
    Sync(packs::SyncArgs),
    /// Uninstall a rule or a pack
    Remove(add::RemoveArgs),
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
    /// Remove old logs, stale compiled rules and approval codes, and trim undo's store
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
        /// Print one page from which a model can write a rule
        #[arg(long)]
        agent: bool,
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
    #[command(hide = true, name = trim::COMMAND)]
    Trim,
}

/// The whole command line's definition, for the reference page.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Runs the program.
pub fn main() -> ExitStatus {
    let started = Instant::now();
    let words: Vec<OsString> = env::args_os().collect();
    let after_name = words.get(1..).unwrap_or_default();
    if let Some(word) = unknown_command(after_name)
        && (!has_payload() || hook::input_is_empty())
    {
        print_unknown_command(word);
        return ExitStatus::Usage;
    }
    if let Some(args) = hook::Args::of_registered_line(after_name)
        && has_payload()
    {
        choose_language(None);
        return hook::run(args, None, started);
    }
    let cli = match Cli::try_parse_from(&words) {
        Ok(cli) => cli,
        Err(error) => return answer_unparsed(error, after_name, started),
    };
    let language = match cli.command {
        Some(Command::Tutorial { lang, .. }) => lang,
        _ => cli.lang,
    };
    choose_language(language);
    let result = match cli.command {
        Some(command) => run(command),
        None if has_payload() => return hook::run(cli.hook, None, started),
        None => run_hook_at_terminal(after_name),
    };
    match result {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {}", text::printable(&format!("{error:#}")));
            ExitStatus::Failure
        }
    }
}

fn has_payload() -> bool {
    !io::stdin().is_terminal()
}

/// An agent whose line is wrong still needs a reply that it understands. Anyone else gets the parser's message.
fn answer_unparsed(error: clap::Error, words: &[OsString], started: Instant) -> ExitStatus {
    let is_mistake = error.use_stderr();
    let is_command = words
        .first()
        .is_some_and(|word| definition().find_subcommand(word).is_some());
    if is_mistake && !is_command && has_payload() {
        choose_language(None);
        return hook::run(hook::Args::salvage(words), Some(error), started);
    }
    let _ = error.print();
    if is_mistake {
        ExitStatus::Usage
    } else {
        ExitStatus::Success
    }
}

fn run_hook_at_terminal(words: &[OsString]) -> Result<ExitStatus> {
    if !words.is_empty() {
        bail!(
            "the hook reads an agent's payload, not a terminal\nhint: try a rule with `wasm-hook test`"
        );
    }
    definition().print_help()?;
    Ok(ExitStatus::Success)
}

fn print_unknown_command(word: &str) {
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

fn run(command: Command) -> Result<ExitStatus> {
    let home = Home::find;
    // No package manager tells of an upgrade, so the first command after one passes it on.
    if home().is_ok_and(|home| packaged::refresh_copy(&home).unwrap_or(false)) {
        eprintln!(
            "The copy that agents start is now version {}.",
            env!("CARGO_PKG_VERSION")
        );
    }
    match command {
        Command::Install(args) => return install::install(&home()?, &args),
        Command::Uninstall(args) => return install::uninstall(&home()?, &args),
        Command::Doctor(args) => return doctor::run(&home()?, &args),
        Command::Check(args) => return check::run(&home()?, &args),
        Command::Undo(args) => return undo::run(&home()?, &args),
        Command::Test(args) => test::run(&home()?, args)?,
        Command::List(args) => list::run(&home()?, &args)?,
        Command::Log(args) => log::run(&home()?, &args)?,
        Command::Approve(args) => approve::run(&home()?, &args)?,
        Command::Except(args) => except::run(&home()?, &args)?,
        Command::Pause(args) => pause::run(&home()?, &args)?,
        Command::Sync(args) => packs::sync(&home()?, &args)?,
        Command::Enable(args) => switch::run(&home()?, &args, true)?,
        Command::Disable(args) => switch::run(&home()?, &args, false)?,
        Command::Trust(args) => trust::run(&home()?, &args)?,
        Command::Add(args) => add::add(&home()?, &args)?,
        Command::Remove(args) => add::remove(&home()?, &args)?,
        Command::New(args) => new::run(&args)?,
        Command::Build(args) => build::run(&home()?, &args)?,
        Command::Replay(args) => replay::run(home()?, args)?,
        Command::Bench(args) => bench::run(&home()?, &args)?,
        Command::Serve(args) => resident::serve(home()?, args)?,
        Command::Mcp(args) => resident::mcp(home()?, args)?,
        Command::Clean(args) => clean::run(&home()?, &args)?,
        Command::Update(args) => update::run(&args)?,
        Command::Tutorial { agent: true, .. } => out!("{}", skill::GUIDE.trim_end()),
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
        Command::Trim => clean::trim_in_background(&home()?)?,
    }
    Ok(ExitStatus::Success)
}
