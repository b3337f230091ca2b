//! The pipeline in a process that stays: over HTTP, and as an MCP server.
//!
//! A [`Resident`] keeps the compiled rules and each project's rule set from one call to the next. [`http`] and
//! [`mcp`] only carry payloads to it, and replies back.
//!
//! Say that Claude Code posts a call to `/wasm-hook/claude_code`. `request` checks that it is local and has the token.
//! [`Resident::handle`] makes sure that the project's rules have not changed on disk, and judges the call as the hook
//! would. The reply goes out as the response's body, and only then is the call logged.

pub mod http;
pub mod mcp;
mod request;
mod slots;

use std::{
    collections::HashMap,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use anyhow::{Result, anyhow};

use crate::{
    agents::{Call, Hint},
    home::Home,
    pipeline::{
        Judge, Judgement,
        live::{Hook, Options, Response},
    },
    rules::{CachedRules, Selection},
    runtime::{CallContext, Mode, Runtime},
    text::units::Time,
};

const MAX_RULE_SETS: usize = 256;
/// For a thread that judges calls: well above a guest's own stack.
const STACK: usize = 4 << 20;

/// What a process that judges many calls keeps between them.
pub struct Resident {
    home: Home,
    runtime: Runtime,
    options: Options,
    deadline: Time,
    named: Vec<PathBuf>,
    rule_sets: Mutex<HashMap<Selection, Arc<CachedRules>>>,
}

impl Resident {
    pub fn new(home: Home, named: Vec<PathBuf>, options: Options, deadline: Time) -> Self {
        Self {
            runtime: Runtime::resident(&home),
            home,
            options,
            deadline,
            named,
            rule_sets: Mutex::default(),
        }
    }

    /// The rules for the call's own project, as they are on disk now.
    fn cached(&self, call: &Call) -> Result<Arc<CachedRules>> {
        let selection = Selection::new(&self.named, call.event.project.as_deref(), None);
        let rule_sets = || {
            self.rule_sets
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let known = rule_sets().get(&selection).cloned();
        if let Some(cached) = known.filter(|cached| cached.is_current(&selection)) {
            return Ok(cached);
        }
        let cached = Arc::new(CachedRules::load(&self.home, selection.clone())?);
        let mut rule_sets = rule_sets();
        if rule_sets.len() >= MAX_RULE_SETS {
            rule_sets.clear();
        }
        rule_sets.insert(selection, cached.clone());
        Ok(cached)
    }

    /// Judges a call that is not really being made: no rule may act on the world, and nothing is asked or logged.
    pub fn judge_without_effects(&self, call: &Call) -> Result<Judgement> {
        let cached = self.cached(call)?;
        let judge = Judge {
            rule_set: &cached.rule_set,
            runtime: &self.runtime,
            allow_on_error: false,
        };
        let deadline = Instant::now() + self.deadline.duration();
        Ok(judge.judge(call, CallContext::new(&self.home, Mode::Replay, deadline)))
    }

    /// Judges one payload, hands the response to `deliver`, and only then writes the log.
    pub fn handle<T>(
        &self,
        payload: Vec<u8>,
        hint: &Hint,
        deliver: impl FnOnce(&Response) -> T,
    ) -> T {
        let started = Instant::now();
        let hook = Hook {
            home: &self.home,
            runtime: &self.runtime,
            options: &self.options,
            started,
            deadline: started + self.deadline.duration(),
        };
        let (call, error) = match Call::decode(payload, hint) {
            Ok(call) => match self.respond(&hook, &call) {
                Ok((response, cached)) => {
                    let delivered = deliver(&response);
                    hook.follow_up(&call, &cached, &response);
                    return delivered;
                }
                Err(error) => (call, error),
            },
            Err(undecoded) => undecoded,
        };
        let response = Response::of_failure(&call, &[], &format!("{error:#}"));
        let delivered = deliver(&response);
        response.record_failure(&self.home, &call, started, false);
        delivered
    }

    /// A panic fails this one call, and not the process.
    fn respond(&self, hook: &Hook, call: &Call) -> Result<(Response, Arc<CachedRules>)> {
        let respond = AssertUnwindSafe(|| {
            let cached = self.cached(call)?;
            let response = hook.respond(call, &cached.rule_set);
            Ok((response, cached))
        });
        panic::catch_unwind(respond)
            .unwrap_or_else(|_| Err(anyhow!("it crashed while judging this call")))
    }
}
