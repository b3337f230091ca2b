//! Signs that an agent has changed since it was tested: another major version, or tools that no table knows.

use std::{
    collections::BTreeSet,
    process::Command,
    time::{Duration, Instant},
};

use super::{Doctor, Finding};
use crate::{agents::Agent, audit, capabilities::exec, event::Kind, system::programs, text};

const TIME_FOR_VERSION: Duration = Duration::from_secs(5);
/// How many of an agent's latest calls are looked through.
const MAX_CALLS: usize = 5000;

pub fn findings(doctor: &Doctor, agent: &'static Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(tested) = agent.tested
        && let Some(installed) = installed_version(doctor, agent)
        && !versions(tested).any(|version| major(version) == major(&installed))
    {
        findings.push(Finding::VersionUntested { installed, tested });
    }
    let names = unknown_tools(doctor, agent);
    if !names.is_empty() {
        findings.push(Finding::ToolsUnknown { names });
    }
    findings
}

fn installed_version(doctor: &Doctor, agent: &Agent) -> Option<String> {
    let mut command = Command::new(programs::find(agent.program(), Some(&doctor.project))?);
    let output = exec::capture(
        command.arg("--version"),
        Vec::new(),
        Instant::now() + TIME_FOR_VERSION,
    )
    .ok()?;
    versions(&String::from_utf8_lossy(&output.stdout))
        .next()
        .map(str::to_owned)
}

/// Each run of three or more numbers with dots between them.
fn versions(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.map(|run| run.trim_matches('.'))
        .filter(|run| run.matches('.').count() >= 2)
}

fn major(version: &str) -> Option<&str> {
    version.split('.').next()
}

fn unknown_tools(doctor: &Doctor, agent: &Agent) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut calls = 0;
    let needle = format!("\"agent\":\"{}\"", agent.name);
    audit::read::newest_first(doctor.home, &needle, |entry, _| {
        let is_mcp = entry.kind.as_deref() == Some(Kind::Mcp.name());
        if let Some(name) = entry.tool.filter(|name| !is_mcp && !agent.knows_tool(name)) {
            names.insert(text::one_line(&name, 60));
        }
        calls += 1;
        calls < MAX_CALLS
    });
    names
}
