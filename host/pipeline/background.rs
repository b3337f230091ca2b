//! Rules that only observe, run in a process of their own once the agent has its reply.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::Judge;
use crate::{
    agents::{self, Call, Hint, Undelivered},
    audit, conversation,
    home::Home,
    os,
    rules::{Memo, Selection},
    runtime::{Mode, Runtime, Surroundings},
    verdict::Effect,
};

/// The hidden subcommand that calls [`work`].
pub const COMMAND: &str = "run-in-background";
const MAX_TIME: Duration = Duration::from_secs(600);

#[derive(Serialize, Deserialize)]
struct Order {
    selection: Selection,
    platform: String,
    event: String,
    project: Option<PathBuf>,
    payload: String,
    outcome: String,
}

/// Nothing that happens here may change the verdict, so failures are dropped.
pub fn start(call: &Call, selection: &Selection, outcome: &audit::Entry) {
    let start = || -> Result<()> {
        let event = &call.event;
        let order = Order {
            selection: selection.clone(),
            platform: call.agent.name.to_owned(),
            event: event.raw_name.clone().unwrap_or_else(|| event.name.clone()),
            project: event.project.clone(),
            payload: event.raw.clone(),
            outcome: serde_json::to_string(outcome)?,
        };
        let mut command = Command::new(env::current_exe()?);
        let mut child =
            os::own_group(command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()))
                .spawn()?;
        child.stdin.take().map(|mut stdin| stdin.write_all(&postcard::to_stdvec(&order).unwrap_or_default()));
        // A resident process must reap its children.
        thread::Builder::new().stack_size(64 << 10).spawn(move || child.wait())?;
        Ok(())
    };
    let _ = start();
}

pub fn work(home: &Home) -> Result<()> {
    let (started, mut bytes) = (Instant::now(), Vec::new());
    io::Read::read_to_end(&mut io::stdin(), &mut bytes)?;
    let order: Order = postcard::from_bytes(&bytes)?;
    let hint = Hint {
        agent: agents::named(&order.platform).ok(),
        event: Some(order.event),
        project: order.project,
        detached: false,
    };
    let call = Call::decode(order.payload.into_bytes(), &hint).map_err(|(_, error)| anyhow!(error))?;
    let catalog = Memo::load(home, order.selection)?.catalog;
    let surroundings =
        Surroundings { outcome: Some(order.outcome), ..Surroundings::new(home, Mode::Live, started + MAX_TIME) };
    let runs =
        Judge { catalog: &catalog, runtime: &Runtime::new(home), allow_on_error: true }.judge(&call, surroundings).runs;

    let mut notices = Vec::new();
    for run in &runs {
        notices.extend(run.effects.iter().filter(|effect| matches!(effect, Effect::Notice(_))).map(Effect::text));
        let failure = run.failure.as_ref().filter(|_| conversation::is_first(home, &call.event, &run.rule.name));
        notices.extend(
            failure
                .map(|failure| format!("wasm-hook: background rule `{}` failed: {}", run.rule.name, failure.message)),
        );
    }
    conversation::hold(home, &call.event, &Undelivered { notices, injections: Vec::new() });
    if catalog.logs && runs.iter().any(|run| run.failure.is_some() || !run.log.is_empty() || !run.effects.is_empty()) {
        audit::append(
            home,
            &audit::Entry::new(
                audit::new_id(),
                &call.event,
                "background",
                runs.iter().map(|run| run.record(home)).collect(),
                started,
            ),
        );
    }
    Ok(())
}
