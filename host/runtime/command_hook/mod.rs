//! Runs a hook that was written for Claude Code, on any agent's call. It is a program, outside the sandbox.

mod payload;
mod reply;

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};

use super::invocation::Invocation;
use crate::{
    capabilities::exec,
    system::disk::{self, Sync},
    text,
};

pub fn run(script: &str, invocation: &mut Invocation) -> Result<()> {
    invocation.require_side_effects()?;
    // The file that was reviewed may have changed since, so a copy of the reviewed text is run.
    let copy = invocation
        .context
        .home
        .cache()
        .join("hooks")
        .join(text::sha256(script));
    if fs::read(&copy).ok().as_deref() != Some(script.as_bytes()) {
        disk::replace(&copy, script.as_bytes(), Sync::Skip)?;
    }
    let event = invocation.event.clone();
    for payload in payload::as_claude_would_send(&event) {
        let mut command = interpreter(script, &copy);
        command.env("CLAUDE_PROJECT_DIR", event.root());
        if let Some(dir) = [Path::new(&event.cwd), event.root()]
            .into_iter()
            .find(|dir| dir.is_dir())
        {
            command.current_dir(dir);
        }
        let output = exec::capture(&mut command, payload.into_bytes(), invocation.deadline)
            .with_context(|| format!("cannot run `{}`", command.get_program().display()))?;
        let effects = reply::effects(&output, invocation);
        invocation.effects.extend(effects);
    }
    Ok(())
}

/// The program that the script's first line names, or else `sh`.
fn interpreter(script: &str, file: &Path) -> Command {
    let first_line = script
        .strip_prefix("#!")
        .and_then(|rest| rest.lines().next());
    let mut words = first_line.unwrap_or_default().split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("sh"));
    command.args(words).arg(file);
    command
}
