//! `wasm-hook install` and `uninstall`

use anyhow::{Context, Result, ensure};

use super::terminal::{bold, indented, out, status};
use crate::{
    agents::{
        Agent, {self},
    },
    home::Home,
    manage::{
        Change, InstallOptions, Scope, Target,
        timeout::Flaw,
        {self},
    },
    rules::Trust,
    runtime::Runtime,
    serve::http::Endpoint,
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
    /// How the agent calls the hook before a tool; `http` needs `wasm-hook serve` running
    #[arg(long, default_value = "command", conflicts_with = "project")]
    via: Transport,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Transport {
    Command,
    Http,
}

impl Args {
    fn scope(&self) -> Result<Scope> {
        let root = super::current_project()?;
        ensure!(
            !self.project || Some(&root) != crate::home::user_dir().as_ref(),
            "this is your home directory, not a project\nhint: leave out `--project`"
        );
        Ok(if self.project {
            Scope::Project(root)
        } else if self.plugin {
            Scope::Plugin
        } else {
            Scope::User
        })
    }

    fn targets(&self, is_wanted: fn(&Agent) -> bool) -> Result<Vec<Target>> {
        let scope = self.scope()?;
        if self.platform.is_empty() {
            let is_needed = |registrant: &Agent| {
                agents::ALL
                    .into_iter()
                    .any(|agent| agent.registrant().name == registrant.name && is_wanted(agent))
            };
            return Ok(agents::ALL
                .into_iter()
                .rev()
                .filter(|agent| is_needed(agent))
                .filter_map(|agent| Target::new(agent, scope.clone()))
                .collect());
        }
        let target = |agent: &&'static Agent| {
            Target::new(agent.registrant(), scope.clone())
                .with_context(|| format!("{} cannot be registered that way", agent.title))
        };
        self.platform.iter().map(target).collect()
    }

    /// Clears up after an earlier run that was killed.
    fn remove_drafts(&self, home: &Home, targets: &[Target]) {
        if self.dry_run {
            return;
        }
        manage::remove_own_drafts(home);
        for target in targets {
            target.remove_drafts();
        }
    }

    /// Makes or shows the changes for one agent. A failure is reported, and does not keep the others from their turn.
    fn carry_out(
        &self,
        home: &Home,
        target: &Target,
        changes: Result<Vec<Change>>,
        done: &str,
    ) -> bool {
        let title = bold(target.agent.title);
        let apply = || -> Result<()> {
            let changes: Vec<Change> = changes?
                .into_iter()
                .filter(|change| change.before != change.after)
                .collect();
            if changes.is_empty() {
                out!("{title}: nothing to change in `{}`", target.path.display());
            }
            for change in changes {
                let path = change.path.clone();
                if self.dry_run {
                    out!("{title}:\n{}", text::printable(&change.diff()));
                } else {
                    let backup = change
                        .apply(home)?
                        .map(|copy| format!(" (the old file is saved as `{}`)", copy.display()));
                    out!(
                        "{title}: {done} `{}`{}",
                        path.display(),
                        backup.unwrap_or_default()
                    );
                }
            }
            Ok(())
        };
        apply()
            .inspect_err(|error| {
                eprintln!(
                    "error: {}: {}",
                    target.agent.title,
                    text::printable(&format!("{error:#}"))
                )
            })
            .is_ok()
    }
}

pub fn install(home: &Home, args: &InstallArgs) -> Result<bool> {
    let (common, targets) = (&args.common, args.common.targets(manage::is_present)?);
    ensure!(
        !targets.is_empty(),
        "no coding agent was found\nhint: name yours, as in `wasm-hook install --platform claude_code`"
    );
    for event in &args.event {
        ensure!(
            targets
                .iter()
                .any(|target| target.agent.spec(event).is_some()),
            "none of these agents has an event `{event}`"
        );
    }
    let endpoint = (args.via == Transport::Http)
        .then(|| Endpoint::load(home, None))
        .transpose()?;
    endpoint
        .iter()
        .filter(|_| !common.dry_run)
        .try_for_each(|endpoint| endpoint.save(home))?;
    let options = InstallOptions {
        events: args.event.clone(),
        http: endpoint.map(|endpoint| (endpoint.url(), endpoint.token)),
    };
    // The rules are ready before any agent can call on them.
    let rules_are_sound = common.dry_run || precompile(home)?;
    common.remove_drafts(home, &targets);
    let mut succeeded = true;
    for target in &targets {
        let flaws = target.timeout_flaws();
        succeeded &= common.carry_out(home, target, target.install(&options), "registered in");
        for flaw in flaws {
            if let Flaw::AboveLimit { timeout, limit } = flaw {
                out!(
                    "  your timeout of {timeout} is not kept, since it skips a hook whose timeout is above {limit}"
                );
            }
        }
        let posts = options
            .http
            .as_ref()
            .map(|_| target.registration.http_entry.is_some());
        if posts == Some(false) {
            out!("  it cannot fail closed over HTTP, so it runs the command");
        }
        let serving =
            "keep `wasm-hook serve` running; while it is down, every tool call is blocked";
        let steps = target
            .registration
            .left_to_user
            .into_iter()
            .chain((posts == Some(true)).then_some(serving));
        steps.for_each(|step| out!("  left for you: {step}"));
    }
    if succeeded && !common.dry_run {
        out!(
            "\nRestart any agent that is running. `wasm-hook doctor` proves that the guard is live."
        );
    }
    Ok(succeeded && rules_are_sound)
}

fn precompile(home: &Home) -> Result<bool> {
    let (rule_set, runtime) = (super::every_rule(home, &[])?, Runtime::new(home));
    let rules = rule_set.rules.iter().filter(|rule| rule.enabled);
    let broken: Vec<_> = rules
        .filter_map(|rule| Some((rule, runtime.prepare(rule).err()?)))
        .filter(|(rule, _)| rule.trust != Trust::Repository)
        .collect();
    for (rule, error) in &broken {
        out!(
            "{} rule `{}` will block the calls that wake it:\n{}",
            status("error", 0),
            text::one_line(&rule.name, 80),
            indented(&format!("{error:#}"), 2)
        );
    }
    Ok(broken.is_empty())
}

pub fn uninstall(home: &Home, args: &Args) -> Result<bool> {
    let mut targets = args.targets(|_| true)?;
    let plugins: Vec<_> = targets
        .iter()
        .filter(|target| target.scope == Scope::User)
        .filter_map(|target| Target::new(target.agent, Scope::Plugin))
        .collect();
    targets.extend(plugins);
    args.remove_drafts(home, &targets);
    targets.retain(|target| !target.handlers().is_ok_and(|handlers| handlers.is_empty()));
    if targets.is_empty() {
        out!(
            "wasm-hook is not registered {}.",
            if args.project {
                "in this project"
            } else {
                "for this user"
            }
        );
    }
    Ok(targets
        .iter()
        .filter(|target| !args.carry_out(home, target, target.uninstall(home), "removed from"))
        .count()
        == 0)
}
