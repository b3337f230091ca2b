//! Registers the hook with agents, and takes it out again.
//!
//! A [`Target`] is one file of one agent. It works out the [`Change`]s that it needs without making them, so a dry
//! run shows exactly what a real one does.
//!
//! Say that Claude Code is found. Its target is `~/.claude/settings.json`, and the change adds a handler for each
//! event and leaves every other byte alone. Applying it backs the file up and keeps a receipt, by which `uninstall`
//! can give the file its very bytes back.

mod change;
mod enabling;
mod lists;
mod program;
mod settings;
pub mod skill;
mod target;
pub mod timeout;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

pub use self::{
    change::Change,
    target::{InstallOptions, Scope, Target},
};
use crate::{
    agents::{self, Agent, registration::Registration},
    home::{self, Home},
    rules::{Rule, Trust},
    runtime::Runtime,
    serve::http::Endpoint,
    system::{disk, programs},
};

/// Whether the agent seems to be installed on this machine.
pub fn is_present(agent: &Agent) -> bool {
    let found = |registration: &Registration| {
        registration.folder().is_some_and(|folder| folder.is_dir())
            || programs::find(registration.program, None).is_some()
    };
    let own_folder = agent
        .borrowed
        .as_ref()
        .and_then(|borrowed| Some(home::user_dir()?.join(borrowed.folder?)));
    agent.registration.as_ref().is_some_and(found)
        || own_folder.is_some_and(|folder| folder.is_dir())
}

/// The scope of the current project.
pub fn project_scope() -> Result<Scope> {
    let root = super::current_project()?;
    ensure!(
        Some(&root) != home::user_dir().as_ref(),
        "this is your home directory, not a project\nhint: leave out `--project`"
    );
    Ok(Scope::Project(root))
}

/// Where to register the `named` agents, or else all that are present. One of them must have each of `events`.
pub fn targets_to_install(
    named: &[&'static Agent],
    scope: &Scope,
    events: &[String],
) -> Result<Vec<Target>> {
    // An administrator's own account may have no agent.
    let is_wanted = if *scope == Scope::Managed {
        |_: &Agent| true
    } else {
        is_present
    };
    let targets = targets(named, scope, is_wanted)?;
    ensure!(
        !targets.is_empty(),
        "no coding agent was found\nhint: name yours, as in `wasm-hook install --platform claude_code`"
    );
    for event in events {
        ensure!(
            targets
                .iter()
                .any(|target| target.agent.spec(event).is_some()),
            "none of these agents has an event `{event}`"
        );
    }
    Ok(targets)
}

/// Where the `named` agents, or else any, could be registered. The user's scope takes in plugins too.
pub fn targets_to_uninstall(named: &[&'static Agent], scope: &Scope) -> Result<Vec<Target>> {
    let mut targets = targets(named, scope, |_| true)?;
    if *scope == Scope::User {
        let plugins: Vec<Target> = targets
            .iter()
            .filter_map(|target| Target::new(target.agent, Scope::Plugin))
            .collect();
        targets.extend(plugins);
    }
    let outranked: Vec<Target> = targets.iter().filter_map(Target::outranked).collect();
    targets.extend(outranked);
    Ok(targets)
}

fn targets(
    named: &[&'static Agent],
    scope: &Scope,
    is_wanted: fn(&Agent) -> bool,
) -> Result<Vec<Target>> {
    if named.is_empty() {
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
    named.iter().map(target).collect()
}

/// What to register. Over HTTP that takes the server's address and token, which only a real run saves.
pub fn options(
    home: &Home,
    events: &[String],
    over_http: bool,
    is_dry_run: bool,
) -> Result<InstallOptions> {
    let mut http = None;
    if over_http {
        let endpoint = Endpoint::load(home, None)?;
        if !is_dry_run {
            endpoint.save(home)?;
        }
        http = Some(endpoint);
    }
    Ok(InstallOptions {
        events: events.to_vec(),
        http,
    })
}

/// Compiles the rules that are on, and returns those that would block calls because they cannot be loaded.
pub fn precompile(home: &Home) -> Result<Vec<(Arc<Rule>, anyhow::Error)>> {
    let rule_set = super::every_rule(home, &[])?;
    let runtime = Runtime::new(home);
    let mut broken = Vec::new();
    for rule in rule_set.rules {
        if rule.enabled
            && let Err(error) = runtime.prepare(&rule)
            && rule.trust != Trust::Repository
        {
            broken.push((rule, error));
        }
    }
    Ok(broken)
}

/// Clears up after an earlier run that was killed.
pub fn remove_drafts(home: &Home, targets: &[Target]) {
    let mut folders = vec![
        home.path().to_owned(),
        home.rules(),
        home.backups(),
        home.cache(),
    ];
    folders.extend(disk::children(&home.backups()));
    folders.extend(disk::children(&home.cache()));
    for folder in folders {
        disk::remove_abandoned_drafts(&folder);
    }
    for target in targets {
        target.remove_drafts();
    }
}
