//! Rules that only observe, run in a process of their own once the agent has its reply.
//!
//! The hook calls [`start`], which starts this program again and hands it the call. That process calls [`run`].

use std::{
    env,
    io::{self, Read, Write},
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{conversation, judge::Judge, rule_run::RuleRun};
use crate::{
    agents::{self, Call, Hint, Undelivered},
    audit,
    event::Event,
    home::Home,
    rules::{CachedRules, Selection},
    runtime::{CallContext, Mode, Runtime},
    system::os,
    verdict::Effect,
};

/// The hidden subcommand that calls [`run`].
pub const COMMAND: &str = "run-in-background";
const MAX_TIME: Duration = Duration::from_secs(600);

/// What the new process reads on its standard input.
#[derive(Serialize, Deserialize)]
struct Handover {
    selection: Selection,
    platform: String,
    event: String,
    project: Option<PathBuf>,
    payload: String,
    /// The call's entry in the audit log, as JSON.
    outcome: String,
}

/// Starts the process, and does not wait for it.
pub fn start(call: &Call, selection: &Selection, outcome: &audit::Entry) -> Result<()> {
    let event = &call.event;
    let handover = postcard::to_vec(&Handover {
        selection: selection.clone(),
        platform: call.agent.name.to_owned(),
        event: event.raw_name.clone().unwrap_or_else(|| event.name.clone()),
        project: event.project.clone(),
        payload: event.raw.clone(),
        outcome: serde_json::to_string(outcome)?,
    })?;
    let mut command = Command::new(env::current_exe()?);
    detach(command.arg(COMMAND), &handover)
}

/// Starts a process that outlives this one, and hands it its input.
pub fn detach(command: &mut Command, input: &[u8]) -> Result<()> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = os::own_group(command).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If it has died, it must still be reaped.
        let _ = stdin.write_all(input);
    }
    // A resident process would otherwise gather dead children.
    thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(move || child.wait())?;
    Ok(())
}

/// Runs the background rules on the call that standard input holds.
pub fn run(home: &Home) -> Result<()> {
    let started = Instant::now();
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let handover: Handover = postcard::from_bytes(&bytes)?;
    let hint = Hint {
        agent: agents::named(&handover.platform).ok(),
        event: Some(handover.event),
        project: handover.project,
        ..Hint::default()
    };
    let call = Call::decode(handover.payload.into_bytes(), &hint).map_err(|(_, error)| error)?;

    let rule_set = CachedRules::load(home, handover.selection)?.rule_set;
    let mut context = CallContext::new(home, Mode::Live, started + MAX_TIME);
    context.outcome = Some(handover.outcome);
    let judge = Judge {
        rule_set: &rule_set,
        runtime: &Runtime::new(home),
        allow_on_error: true,
    };
    let runs = judge.judge(&call, context).runs;

    let notices = notices(home, &call.event, &runs);
    conversation::hold(
        home,
        &call.event,
        &Undelivered {
            notices,
            injections: Vec::new(),
        },
    );
    let has_news =
        |run: &RuleRun| run.failure.is_some() || !run.log.is_empty() || !run.effects.is_empty();
    if rule_set.logs && runs.iter().any(has_news) {
        let records = runs.iter().map(|run| run.record(home)).collect();
        audit::append(
            home,
            &audit::Entry::new(audit::new_id(), &call.event, "background", records, started),
        );
    }
    Ok(())
}

/// The rules' own notices, and each rule's first failure in the conversation.
fn notices(home: &Home, event: &Event, runs: &[RuleRun]) -> Vec<String> {
    let mut notices = Vec::new();
    for run in runs {
        for effect in &run.effects {
            if let Effect::Notice(text) = effect {
                notices.push(text.clone());
            }
        }
        if let Some(failure) = &run.failure
            && conversation::is_first_time(home, event, &run.rule.name)
        {
            notices.push(format!(
                "wasm-hook: background rule `{}` failed: {}",
                run.rule.name, failure.message
            ));
        }
    }
    notices
}
