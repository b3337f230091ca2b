//! The instances that the rules of one call run in.

use std::{
    sync::{Arc, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use wasmtime::{Store, UpdateDeadline, component::TypedFunc};

use super::{
    Failure, Loaded, Runtime, Surroundings,
    failure::{Exhausted, Reported},
    guest::{Guest, Job, Outcome},
    link,
};
use crate::{
    event::Event,
    rules::{Code, Rule},
};

/// An instance that has grown by more is freed at once, so that memory does not add up over the rules.
const MAX_KEPT_GROWTH: usize = 4 << 20;
/// What all of a repository's unreviewed rules may take together, so that a clone cannot stall a call.
const UNTRUSTED_TIME: Duration = Duration::from_secs(1);
const MAX_KEPT: usize = 16;
/// Within a call's share of the pool.
const MAX_KEPT_OF_POOL: usize = 3;

pub(super) struct Instance {
    store: Store<Guest>,
    entry: TypedFunc<(), (Result<(), String>,)>,
}

pub struct Session<'a> {
    runtime: &'a Runtime,
    surroundings: Arc<Surroundings>,
    /// Instances whose rule has returned, oldest first.
    idle: Vec<Instance>,
    /// What is left of [`UNTRUSTED_TIME`].
    untrusted_time: Duration,
}

/// Instances that have done their work. Unmapping them takes time that can wait until the reply is out.
#[derive(Default)]
pub struct Spent {
    _instances: Vec<Instance>,
}

impl<'a> Session<'a> {
    pub(super) fn new(runtime: &'a Runtime, surroundings: Arc<Surroundings>) -> Self {
        let spare = runtime.spare.lock().unwrap_or_else(PoisonError::into_inner).take();
        Self { runtime, surroundings, idle: spare.into_iter().collect(), untrusted_time: UNTRUSTED_TIME }
    }

    pub fn end(mut self) -> Spent {
        let guards = self.idle.extract_if(.., |idle| idle.store.data().job.rule.is_guard()).next();
        // Another call may have left one meanwhile.
        self.idle.extend(
            guards.and_then(|guards| self.runtime.spare.lock().unwrap_or_else(PoisonError::into_inner).replace(guards)),
        );
        Spent { _instances: self.idle }
    }

    pub fn run(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Outcome {
        if !rule.is_confined() {
            return self.call(rule, event);
        }
        // Compiling our own engine is not the rule's doing. If that fails, it fails again below.
        if matches!(rule.code, Ok(Code::Script(_))) {
            let _ = self.runtime.load(rule, None, self.surroundings.deadline);
        }
        let started = Instant::now();
        let outcome = self.call(rule, event);
        self.untrusted_time = self.untrusted_time.saturating_sub(started.elapsed());
        outcome
    }

    fn call(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Outcome {
        let Instance { mut store, entry } = match self.instance(rule, event) {
            Ok(instance) => instance,
            Err(error) => {
                return Outcome {
                    effects: Err(Failure::new(&error, rule, &[])),
                    log: Vec::new(),
                    withheld: Vec::new(),
                };
            }
        };
        let returned = entry.call(&mut store, ());
        let is_sound = returned.is_ok();
        let result = returned
            .map_err(anyhow::Error::from)
            .and_then(|(result,)| result.map_err(|message| anyhow!(Reported(message))));
        let outcome = store.data_mut().finish(result);
        if is_sound && store.data().growth() < MAX_KEPT_GROWTH {
            if self.idle.len() == if self.runtime.pooled { MAX_KEPT_OF_POOL } else { MAX_KEPT } {
                self.idle.remove(0);
            }
            self.idle.push(Instance { store, entry });
        }
        outcome
    }

    pub(super) fn instance(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Result<Instance> {
        rule.code.as_ref().map_err(|why| anyhow!("{why}"))?;
        ensure!(
            Instant::now() < self.surroundings.deadline,
            "the hook's deadline passed before its turn\nhint: `wasm-hook log --stats` shows which rules are slow"
        );
        let mut deadline = self.surroundings.deadline;
        if rule.is_confined() {
            ensure!(!self.untrusted_time.is_zero(), Exhausted::UntrustedTime);
            deadline = deadline.min(Instant::now() + self.untrusted_time);
        }
        let job = || Job::new(rule.clone(), event.clone(), self.surroundings.clone(), deadline);
        if let Some(at) = self.idle.iter().position(|idle| may_share(&idle.store.data().job.rule, rule)) {
            let mut shared = self.idle.remove(at);
            shared.store.data_mut().hand_to(job());
            shared.store.set_fuel(rule.manifest.limits.fuel)?;
            return Ok(shared);
        }
        let Loaded { linked, entry } = self.runtime.load(rule, None, deadline)?;
        let mut store = Store::new(linked.engine(), Guest::new(job()));
        store.limiter(|guest| guest);
        store.set_fuel(rule.manifest.limits.fuel)?;
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            Ok(store.data().job.check_time().map(|()| UpdateDeadline::Continue(1))?)
        });
        let instance = linked.instantiate(&mut store)?;
        let entry = instance.get_typed_func(&mut store, entry).map_err(|_| anyhow!(link::NOT_A_RULE))?;
        Ok(Instance { store, entry })
    }
}

/// Whether `next` may run in the instance that `earlier` has left.
fn may_share(earlier: &Rule, next: &Rule) -> bool {
    match (&earlier.code, &next.code) {
        // The engine rewinds its memory. A script that broke out of it would gain nothing from an equal.
        (Ok(Code::Script(_)), Ok(Code::Script(_))) => {
            earlier.trust == next.trust
                && earlier.is_confined() == next.is_confined()
                && earlier.manifest.grant == next.manifest.grant
                && earlier.manifest.limits == next.manifest.limits
        }
        // The guards are one program, which keeps nothing between runs.
        _ => earlier.is_guard() && next.is_guard(),
    }
}
