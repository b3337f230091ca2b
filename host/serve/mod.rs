//! The pipeline in a process that stays: over HTTP, and as an MCP server.

pub mod http;
pub mod mcp;
mod request;
mod slots;

use std::{
    collections::HashMap,
    panic::{
        AssertUnwindSafe, {self},
    },
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use anyhow::{Result, anyhow};

use crate::{
    agents::{Call, Hint},
    home::Home,
    pipeline::live::{Hook, Options, Response},
    rules::{CachedRules, Selection},
    runtime::Runtime,
    text::units::Time,
};

const MAX_CATALOGS: usize = 256;
/// For a thread that judges calls: well above a guest's own stack.
const STACK: usize = 4 << 20;

pub struct Resident {
    pub home: Home,
    pub runtime: Runtime,
    pub options: Options,
    pub deadline: Time,
    named: Vec<std::path::PathBuf>,
    memos: Mutex<HashMap<Selection, Arc<CachedRules>>>,
}

impl Resident {
    pub fn new(
        home: Home,
        named: Vec<std::path::PathBuf>,
        options: Options,
        deadline: Time,
    ) -> Self {
        Self {
            runtime: Runtime::resident(&home),
            home,
            options,
            deadline,
            named,
            memos: Mutex::default(),
        }
    }

    /// The rules for the call's own project, as they are on disk now.
    pub fn cached(&self, call: &Call) -> Result<Arc<CachedRules>> {
        let selection = Selection::new(&self.named, call.event.project.as_deref(), None);
        let memos = || self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memos().get(&selection).cloned();
        if let Some(cached) = known.filter(|cached| cached.is_current(&selection)) {
            return Ok(cached);
        }
        let cached = Arc::new(CachedRules::load(&self.home, selection.clone())?);
        let mut memos = memos();
        if memos.len() >= MAX_CATALOGS {
            memos.clear();
        }
        memos.insert(selection, cached.clone());
        Ok(cached)
    }

    /// Judges one payload, hands the response to `deliver`, and only then writes the log.
    pub fn handle<T>(
        &self,
        payload: Vec<u8>,
        hint: &Hint,
        options: &Options,
        deliver: impl FnOnce(&Response) -> T,
    ) -> T {
        let started = Instant::now();
        let hook = Hook {
            home: &self.home,
            runtime: &self.runtime,
            options,
            started,
            deadline: started + self.deadline.duration(),
        };
        let (call, judged) = match Call::decode(payload, hint) {
            Ok(call) => {
                let judge = || {
                    self.cached(&call)
                        .map(|cached| (hook.respond(&call, &cached.rule_set), cached))
                };
                let judged = panic::catch_unwind(AssertUnwindSafe(judge))
                    .unwrap_or_else(|_| Err(anyhow!("it crashed while judging this call")));
                (call, judged)
            }
            Err((call, error)) => (call, Err(error)),
        };
        match judged {
            Ok((response, cached)) => {
                (
                    deliver(&response),
                    hook.follow_up(&call, &cached, &response),
                )
                    .0
            }
            Err(error) => {
                let response = Response::of_failure(&call, &[], &format!("{error:#}"));
                (
                    deliver(&response),
                    response.record_failure(&self.home, &call, started, false),
                )
                    .0
            }
        }
    }
}
