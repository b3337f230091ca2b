//! `wasm-hook install` and `uninstall`

use anyhow::Result;

use super::{
    ExitStatus,
    terminal::{bold, indented, out, status},
};
use crate::{
    agents::{self, Agent},
    home::Home,
    manage::{
        doctor::Doctor,
        install::{self, Change, Scope, Target, skill, timeout::Flaw},
        packaged,
    },
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent, found or not; may be repeated
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Vec<&'static Agent>,
    /// In this project's settings, to share with a team, instead of the user's
    #[arg(long)]
    project: bool,
    /// As a plugin, for an agent that takes one (MiniMax Code)
    #[arg(long, conflicts_with = "project")]
    plugin: bool,
    /// For every user of this machine, in the agent's managed settings; needs root
    #[arg(long, conflicts_with_all = ["project", "plugin"])]
    managed: bool,
    /// Only show the changes
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct InstallArgs {
    #[command(flatten)]
    common: Args,
    /// Also register this event, which is left out by default; may be repeated
    #[arg(long, short, value_name = "E")]
    event: Vec<String>,
    /// Also add a skill that teaches the agent to write rules (Claude Code, Codex, Gemini CLI, Qwen Code)
    #[arg(long)]
    skill: bool,
    /// How the agent calls the hook before a tool; `http` needs `wasm-hook serve` running
    #[arg(long, default_value = "command", conflicts_with_all = ["project", "managed"])]
    via: Transport,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Transport {
    Command,
    Http,
}

impl Args {
    fn scope(&self) -> Result<Scope> {
        if self.project {
            install::project_scope()
        } else if self.managed {
            Ok(Scope::Managed)
        } else if self.plugin {
            Ok(Scope::Plugin)
        } else {
            Ok(Scope::User)
        }
    }

    /// Makes or shows the changes for one agent.
    fn carry_out(
        &self,
        home: &Home,
        target: &Target,
        changes: Vec<Change>,
        done: &str,
    ) -> Result<()> {
        let title = bold(target.agent.title);
        if changes.is_empty() {
            out!("{title}: nothing to change in `{}`", target.path.display());
        }
        for change in changes {
            if self.dry_run {
                let name = change.path.to_string_lossy();
                let before = change.before.as_deref().unwrap_or_default();
                let after = change.after.as_deref().unwrap_or_default();
                out!(
                    "{title}:\n{}\n",
                    super::terminal::diff(before, after, &name, &name)
                );
                continue;
            }
            let line = format!("{title}: {done} `{}`", change.path.display());
            match change.apply(home)? {
                Some(backup) => out!("{line} (the old file is saved as `{}`)", backup.display()),
                None => out!("{line}"),
            }
            target.share()?;
        }
        Ok(())
    }
}

pub fn install(home: &Home, args: &InstallArgs) -> Result<ExitStatus> {
    let common = &args.common;
    let over_http = args.via == Transport::Http;
    let targets = install::targets_to_install(&common.platform, &common.scope()?, &args.event)?;
    let options = install::options(home, &args.event, over_http, common.dry_run)?;
    let mut rules_are_sound = true;
    if !common.dry_run {
        if let Some(copy) = packaged::make_copy(home)? {
            out!(
                "Copied the program to `{}`, where it outlasts its package.",
                copy.display()
            );
            out!(
                "  to type `wasm-hook` with no `npx` or `uvx` before it, put that folder on `PATH`"
            );
        }
        // The rules are ready before any agent can call on them.
        for (rule, error) in install::precompile(home)? {
            rules_are_sound = false;
            print_broken_rule(&rule.name, &error);
        }
        install::remove_drafts(home, &targets);
    }
    let mut succeeded = true;
    for target in &targets {
        let old_flaws = target.timeout_flaws();
        let result = target.install(&options).and_then(|mut changes| {
            if args.skill {
                changes.extend(skill::change(target, true)?);
            }
            common.carry_out(home, target, changes, "registered in")
        });
        if let Err(error) = result {
            succeeded = false;
            print_failure(target, &error);
        }
        print_remarks(target, &old_flaws, over_http);
    }
    if succeeded && !common.dry_run {
        // Any other registration depends on `PATH`, a server or another user's files.
        let can_prove = rules_are_sound && !over_http && !common.project && !common.managed;
        if can_prove && Doctor::new(home)?.finds_live(&targets) {
            out!("\nThe guard is live. Restart any agent that is running.");
        } else {
            out!(
                "\nRestart any agent that is running. `wasm-hook doctor` shows what is left to do."
            );
        }
    }
    Ok(ExitStatus::success_if(succeeded && rules_are_sound))
}

pub fn uninstall(home: &Home, args: &Args) -> Result<ExitStatus> {
    let mut targets = install::targets_to_uninstall(&args.platform, &args.scope()?)?;
    if !args.dry_run {
        install::remove_drafts(home, &targets);
    }
    targets.retain(|target| !target.is_unregistered());
    if targets.is_empty() {
        let scope = if args.project {
            "in this project"
        } else if args.managed {
            "in managed settings"
        } else {
            "for this user"
        };
        out!("wasm-hook is not registered {scope}.");
    }
    let mut succeeded = true;
    for target in &targets {
        let result = target.uninstall(home).and_then(|mut changes| {
            changes.extend(skill::change(target, false)?);
            args.carry_out(home, target, changes, "removed from")
        });
        if let Err(error) = result {
            succeeded = false;
            print_failure(target, &error);
        }
    }
    Ok(ExitStatus::success_if(succeeded))
}

/// One agent's failure does not keep the others from their turn.
fn print_failure(target: &Target, error: &anyhow::Error) {
    let cause = text::printable(&format!("{error:#}"));
    eprintln!("error: {}: {cause}", target.agent.title);
}

fn print_broken_rule(name: &str, error: &anyhow::Error) {
    out!(
        "{} rule `{}` will block the calls that wake it:\n{}",
        status("error", 0),
        text::one_line(name, 80),
        indented(&format!("{error:#}"), 2)
    );
}

fn print_remarks(target: &Target, old_flaws: &[Flaw], over_http: bool) {
    for flaw in old_flaws {
        if let Flaw::AboveLimit { timeout, limit } = flaw {
            out!(
                "  your timeout of {timeout} is not kept, since it skips a hook whose timeout is above {limit}"
            );
        }
    }
    let can_post = target.registration.http_entry.is_some();
    if over_http && !can_post {
        out!("  it cannot fail closed over HTTP, so it runs the command");
    }
    if let Some(step) = target.registration.left_to_user {
        out!("  left for you: {step}");
    }
    if over_http && can_post {
        out!(
            "  left for you: keep `wasm-hook serve` running; while it is down, every tool call is blocked"
        );
    }
}
