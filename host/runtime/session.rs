//! The instances that the rules of one call run in.
//!
//! A component of the user's always gets a new instance. Making one costs more than most rules do, so our own
//! components are reused where [`may_share`] says that nothing can pass from one rule to the next.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail, ensure};
use wasmtime::{Store, UpdateDeadline, component::TypedFunc};

use super::{
    command_hook,
    context::CallContext,
    engine::Allocation,
    failure::{Exhausted, Failure, Reported},
    invocation::{Invocation, Outcome},
    loader::{Loaded, Loader, NOT_A_RULE},
    state::HostState,
};
use crate::{event::Event, rules::Rule};

/// What all of a repository's unreviewed rules may take together, so that a clone cannot stall a call.
const UNTRUSTED_TIME: Duration = Duration::from_secs(1);
/// An instance that has grown by more is freed at once, so that memory does not add up over the rules.
const MAX_IDLE_GROWTH: usize = 4 << 20;
const MAX_IDLE: usize = 16;
/// Within a call's share of the pool.
const MAX_IDLE_IN_POOL: usize = 3;

/// A component with its own memory.
pub(super) struct Instance {
    store: Store<HostState>,
    /// Its `run` function.
    entry: TypedFunc<(), (Result<(), String>,)>,
}

impl Instance {
    fn new(loaded: Loaded, invocation: Invocation) -> Result<Self> {
        let fuel = invocation.rule.manifest.limits.fuel;
        let mut store = Store::new(loaded.linked.engine(), HostState::new(invocation));
        store.limiter(|state| state);
        store.set_fuel(fuel)?;
        // Each tick of the watchdog is one epoch.
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().invocation.check_time()?;
            Ok(UpdateDeadline::Continue(1))
        });
        let instance = loaded.linked.instantiate(&mut store)?;
        let entry = instance
            .get_typed_func(&mut store, loaded.entry)
            .map_err(|_| anyhow!(NOT_A_RULE))?;
        Ok(Self { store, entry })
    }

    fn hand_to(&mut self, invocation: Invocation) -> Result<()> {
        self.store.set_fuel(invocation.rule.manifest.limits.fuel)?;
        self.store.data_mut().hand_to(invocation);
        Ok(())
    }

    /// The rule that ran in it last.
    fn rule(&self) -> &Rule {
        &self.store.data().invocation.rule
    }
}

/// The guards' instance, between one call and the next.
#[derive(Default)]
pub(super) struct SpareInstance(Mutex<Option<Instance>>);

impl SpareInstance {
    fn swap(&self, instance: Option<Instance>) -> Option<Instance> {
        std::mem::replace(
            &mut self.0.lock().unwrap_or_else(PoisonError::into_inner),
            instance,
        )
    }
}

/// Instances that have done their work. Unmapping them takes time that can wait until the reply is out.
#[derive(Default)]
pub struct UsedInstances {
    _instances: Vec<Instance>,
}

/// The running of one call's rules, one after another.
pub struct Session<'a> {
    loader: &'a Loader,
    spare: &'a SpareInstance,
    context: Arc<CallContext>,
    /// Instances whose rule has returned, oldest first.
    idle: Vec<Instance>,
    /// What is left of [`UNTRUSTED_TIME`].
    untrusted_time: Duration,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        loader: &'a Loader,
        spare: &'a SpareInstance,
        context: Arc<CallContext>,
    ) -> Self {
        let idle = Vec::from_iter(spare.swap(None));
        Self {
            loader,
            spare,
            context,
            idle,
            untrusted_time: UNTRUSTED_TIME,
        }
    }

    pub fn context(&self) -> &CallContext {
        &self.context
    }

    /// Runs one rule on one event. A confined rule, which is one that nobody has reviewed, is charged for its time.
    pub fn run(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Outcome {
        let start = || {
            Invocation::new(
                rule.clone(),
                event.clone(),
                self.context.clone(),
                self.context.deadline,
            )
        };
        if let Some(policy) = rule.policy() {
            let mut invocation = start();
            invocation.effects = policy.effects(event, &invocation.objection(String::new()));
            return invocation.finish(Ok(()), &[]);
        } else if let Some(script) = rule.command_hook() {
            let mut invocation = start();
            let returned = command_hook::run(script, &mut invocation);
            return invocation.finish(returned, &[]);
        } else if !rule.is_confined() {
            return self.run_in_instance(rule, event);
        }
        // Compiling our own engine is not the rule's doing. If that fails, it fails again below.
        if rule.is_script() {
            let _ = self.loader.load(rule, None, self.context.deadline);
        }
        let started = Instant::now();
        let outcome = self.run_in_instance(rule, event);
        self.untrusted_time = self.untrusted_time.saturating_sub(started.elapsed());
        outcome
    }

    /// Leaves the guards' instance for the next call, and returns the others.
    pub fn end(mut self) -> UsedInstances {
        if let Some(position) = self
            .idle
            .iter()
            .position(|instance| instance.rule().is_guard())
        {
            let guards = self.idle.remove(position);
            // Another call may have left one meanwhile.
            if let Some(displaced) = self.spare.swap(Some(guards)) {
                self.idle.push(displaced);
            }
        }
        UsedInstances {
            _instances: self.idle,
        }
    }

    fn run_in_instance(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Outcome {
        let mut instance = match self.instance_for(rule, event) {
            Ok(instance) => instance,
            Err(error) => return Outcome::of_failure(Failure::new(&error, rule, &[])),
        };
        let returned = match instance.entry.call(&mut instance.store, ()) {
            Ok((returned,)) => returned.map_err(|message| anyhow!(Reported(message))),
            // An instance that has trapped cannot be entered again.
            Err(trap) => return instance.store.data_mut().finish(Err(trap.into())),
        };
        let outcome = instance.store.data_mut().finish(returned);
        self.keep_idle(instance);
        outcome
    }

    fn keep_idle(&mut self, instance: Instance) {
        if instance.store.data().growth() >= MAX_IDLE_GROWTH {
            return;
        }
        let most = if self.loader.allocation == Allocation::Pooled {
            MAX_IDLE_IN_POOL
        } else {
            MAX_IDLE
        };
        if self.idle.len() == most {
            self.idle.remove(0);
        }
        self.idle.push(instance);
    }

    /// An instance that is ready to run the rule: an idle one that it may share, or else a new one.
    pub(super) fn instance_for(
        &mut self,
        rule: &Arc<Rule>,
        event: &Arc<Event>,
    ) -> Result<Instance> {
        if let Err(why) = &rule.code {
            bail!("{why}");
        }
        let deadline = self.deadline_for(rule)?;
        // A rule's own time starts after any compiling.
        let start = || Invocation::new(rule.clone(), event.clone(), self.context.clone(), deadline);
        if let Some(position) = self
            .idle
            .iter()
            .position(|idle| may_share(idle.rule(), rule))
        {
            let mut instance = self.idle.remove(position);
            instance.hand_to(start())?;
            return Ok(instance);
        }
        let loaded = self.loader.load(rule, None, deadline)?;
        Instance::new(loaded, start())
    }

    /// When the rule must be done at the latest. It is an error if that has passed.
    fn deadline_for(&self, rule: &Rule) -> Result<Instant> {
        let now = Instant::now();
        ensure!(
            now < self.context.deadline,
            "the hook's deadline passed before its turn\nhint: `wasm-hook log --stats` shows which rules are slow"
        );
        if !rule.is_confined() {
            return Ok(self.context.deadline);
        }
        ensure!(!self.untrusted_time.is_zero(), Exhausted::UntrustedTime);
        Ok(self.context.deadline.min(now + self.untrusted_time))
    }
}

/// Whether `next` may run in the instance that `earlier` has left.
fn may_share(earlier: &Rule, next: &Rule) -> bool {
    // The JavaScript engine resets its memory. A script that broke out of it would gain nothing from an equal.
    if earlier.is_script() && next.is_script() {
        return earlier.trust == next.trust
            && earlier.is_confined() == next.is_confined()
            && earlier.manifest.grant == next.manifest.grant
            && earlier.manifest.limits == next.manifest.limits;
    }
    // The guards are one program, which keeps nothing between runs.
    earlier.is_guard() && next.is_guard()
}
