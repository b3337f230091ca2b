//! Runs rules, each from a clean state, under fuel, a deadline and a memory cap.
//!
//! A rule is a WebAssembly component, called the *guest*, and this program is its *host*. The guest exports one
//! function, `run`, which takes nothing. It learns of the call, and gives its answer, by calling the host's
//! functions in `wit/rule.wit`. A JavaScript rule runs in a component that is inside this program.
//!
//! From the longest-lived to the shortest:
//!
//! | Type | Lasts for | Holds |
//! |---|---|---|
//! | [`Runtime`] | The process | The engine, and each component once it is compiled and linked |
//! | [`Session`] | One call | The instances that its rules run in |
//! | `HostState` | One instance | What the host's functions work on, and the count of its memory |
//! | `Invocation` | One run of one rule | The event, the deadline, and the effects so far |
//!
//! To run `no-publish.js`, the session has `loader` map the JavaScript engine's machine code from the `cache`, and
//! `linker` connect its imports to `interfaces`. It makes an instance and calls `run`. The script reads `ctx.command`,
//! which calls into `interfaces/shell.rs`, and returns a deny, which `interfaces/verdict.rs` adds to the invocation.
//! If it loops instead, the watchdog's next tick past its deadline traps it, and `failure` says why in words.

pub mod cache;
mod command_hook;
mod context;
mod engine;
mod failure;
mod interfaces;
mod invocation;
mod linker;
mod loader;
mod session;
mod state;
mod wasi;

use std::{sync::Arc, time::Instant};

use anyhow::{Result, anyhow};

pub use self::{
    context::{CallContext, Mode},
    engine::POOL_SLOTS,
    failure::Failure,
    session::{Session, UsedInstances},
};
use self::{engine::Allocation, loader::Loader, session::SpareInstance};
use crate::{capabilities::Grants, home::Home, rules::Rule};

/// All that is kept from one call to the next. It sets nothing up until a rule runs.
pub struct Runtime {
    home: Home,
    loader: Loader,
    spare: SpareInstance,
}

impl Runtime {
    /// For a process that judges one call.
    pub fn new(home: &Home) -> Self {
        Self::with(home, Allocation::OnDemand)
    }

    /// For a process that judges many.
    pub fn resident(home: &Home) -> Self {
        Self::with(home, Allocation::Pooled)
    }

    fn with(home: &Home, allocation: Allocation) -> Self {
        engine::prepare_process();
        Self {
            home: home.clone(),
            loader: Loader::new(home, allocation),
            spare: SpareInstance::default(),
        }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Starts the running of one call's rules.
    pub fn session(&self, context: Arc<CallContext>) -> Session<'_> {
        Session::new(&self.loader, &self.spare, context)
    }

    /// Compiles a rule ahead of its first call, and checks that it fits the world.
    pub fn prepare(&self, rule: &Rule) -> Result<()> {
        self.load(rule, None)
    }

    /// The same, for a rule whose bytes need not be on disk yet.
    pub fn prepare_from(&self, rule: &Rule, bytes: &[u8]) -> Result<()> {
        self.load(rule, Some(bytes))
    }

    fn load(&self, rule: &Rule, bytes: Option<&[u8]>) -> Result<()> {
        if rule.is_sandboxed() {
            self.loader.load(rule, bytes, compile_deadline())?;
        }
        Ok(())
    }

    /// Prepares a rule, and checks that a component starts or that a script parses.
    pub fn verify(&self, rule: &Rule) -> Result<()> {
        self.prepare(rule)?;
        // A script is parsed as the body of a function. One with a stray `}` runs at once, so it gets no grants.
        let mut rule = rule.clone();
        rule.manifest.grant = Grants::default();
        let rule = Arc::new(rule);
        let no_event = Arc::default();
        let mut session =
            self.session(CallContext::new(&self.home, Mode::Parse, compile_deadline()).into());
        if rule.is_script() {
            session
                .run(&rule, &no_event)
                .effects
                .map_err(|failure| anyhow!(failure.message))?;
        } else if rule.is_sandboxed() {
            session.instance_for(&rule, &no_event)?;
        }
        Ok(())
    }
}

fn compile_deadline() -> Instant {
    Instant::now() + cache::MAX_COMPILE_TIME
}
