//! The host's side of a running rule.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use anyhow::{Result, ensure};
use wasmtime::{ResourceLimiter, component::ResourceTable};
use wasmtime_wasi::WasiCtx;

use super::{
    Failure, MAX_TABLE_ELEMENTS,
    failure::{Exhausted, SideEffect},
};
use crate::{
    capabilities::{Power, Refusal, files::Site, links::Links, store::Transaction},
    event::Event,
    home::Home,
    rules::Rule,
    text,
    verdict::{Effect, Objection},
};

const MAX_LOG_LINES: usize = 50;
const MAX_LOG_LINE: usize = 1000;
const MAX_EFFECTS: usize = 100_000;
const MAX_HANDLES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Live,
    /// Grants work, but the store starts empty and is not kept.
    Trial,
    /// As a trial, and a rule that would write, run or send anything is not judged.
    Replay,
    /// A script is only parsed.
    Parse,
}

/// What all the rules of one call have around them.
pub struct Surroundings {
    pub home: Home,
    pub mode: Mode,
    /// When every rule must have finished.
    pub deadline: Instant,
    /// A fixed instant, in a fixed zone.
    pub clock: Option<(jiff::Timestamp, jiff::tz::Offset)>,
    /// Stands in for the process's environment.
    pub variables: Option<BTreeMap<String, String>>,
    /// For background rules, what the others decided.
    pub outcome: Option<String>,
    pub links: Links,
}

impl Surroundings {
    pub fn new(home: &Home, mode: Mode, deadline: Instant) -> Self {
        Self {
            home: home.clone(),
            mode,
            deadline,
            clock: None,
            variables: None,
            outcome: None,
            links: Links::default(),
        }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.as_ref().map_or_else(|| std::env::var(name).ok(), |variables| variables.get(name).cloned())
    }
}

/// One run of one rule.
pub struct Job {
    pub rule: Arc<Rule>,
    pub event: Arc<Event>,
    pub surroundings: Arc<Surroundings>,
    pub deadline: Instant,
    /// Which limit the deadline comes from.
    lateness: Exhausted,
    pub effects: Vec<Effect>,
    pub is_masking: bool,
    effect_bytes: usize,
    log: Vec<String>,
    store: Option<Transaction>,
}

impl Job {
    /// The job ends at `latest`, or sooner by the rule's own timeout.
    pub fn new(rule: Arc<Rule>, event: Arc<Event>, surroundings: Arc<Surroundings>, latest: Instant) -> Self {
        let own_deadline = Instant::now() + rule.manifest.limits.timeout.duration();
        let (deadline, lateness) = if own_deadline < latest {
            (own_deadline, Exhausted::Time)
        } else if latest < surroundings.deadline {
            (latest, Exhausted::UntrustedTime)
        } else {
            (latest, Exhausted::Deadline)
        };
        Self {
            rule,
            event,
            surroundings,
            deadline,
            lateness,
            effects: Vec::new(),
            is_masking: false,
            effect_bytes: 0,
            log: Vec::new(),
            store: None,
        }
    }

    pub fn check_time(&self) -> Result<(), Exhausted> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(self.lateness) }
    }

    pub fn site(&self) -> Site<'_> {
        Site::new(self.event.root(), self.event.transcript.as_deref(), &self.surroundings.home)
    }

    pub fn allow_side_effect(&self) -> Result<(), SideEffect> {
        if matches!(self.surroundings.mode, Mode::Replay | Mode::Parse) { Err(SideEffect) } else { Ok(()) }
    }

    pub fn log(&mut self, line: &str) {
        if self.log.len() < MAX_LOG_LINES {
            self.log.push(text::clip(line, MAX_LOG_LINE).into_owned());
        }
    }

    pub fn objection(&self, reason: String) -> Objection {
        Objection {
            rule: self.rule.name.clone(),
            reason,
            from_repository: self.rule.is_confined(),
            ..Objection::default()
        }
    }

    /// Counts text that the host keeps for the rule against the rule's memory.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.effect_bytes += bytes;
        ensure!(
            self.effects.len() < MAX_EFFECTS && self.effect_bytes as u64 <= self.rule.manifest.limits.memory.0,
            Exhausted::Memory
        );
        Ok(())
    }

    pub fn require(&self, power: Power) -> Result<(), Refusal> {
        // A repository's rule loses the effect, and keeps any deny that came with it.
        if self.rule.is_confined() { Ok(()) } else { self.rule.manifest.grant.require(power) }
    }

    pub fn store(&mut self) -> Result<&mut Transaction> {
        ensure!(!self.rule.is_confined(), Refusal::always("use the store"));
        if self.store.is_none() && self.surroundings.mode == Mode::Live {
            // Two rules may share a name, but not a file.
            let place = self
                .rule
                .path
                .as_ref()
                .map(|path| format!("-{:.16}", text::sha256(path.as_os_str().as_encoded_bytes())));
            let name: String =
                self.rule.name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
            self.store = Some(Transaction::begin(
                self.surroundings.home.store().join(name + &place.unwrap_or_default()),
                self.deadline,
            )?);
        }
        Ok(self.store.get_or_insert_default())
    }
}

/// What one run of a rule came to.
pub struct Outcome {
    pub effects: Result<Vec<Effect>, Failure>,
    pub log: Vec<String>,
    /// Effects that a repository's rule may not have.
    pub withheld: Vec<&'static str>,
}

/// The data of one instance's store.
pub struct Guest {
    pub job: Job,
    /// Made when the guest first calls WASI, which most never do.
    pub wasi: Option<WasiCtx>,
    pub table: ResourceTable,
    /// The start of what it wrote to stdout and stderr.
    pub printed: Arc<Mutex<Vec<u8>>>,
    memory: usize,
    initial_memory: usize,
}

impl Guest {
    pub fn new(job: Job) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { job, wasi: None, table, printed: Arc::default(), memory: 0, initial_memory: 0 }
    }

    /// Hands the instance to another rule, with nothing left open for it.
    pub fn hand_to(&mut self, job: Job) {
        *self = Self { memory: self.memory, initial_memory: self.initial_memory, ..Self::new(job) };
    }

    pub fn growth(&self) -> usize {
        self.memory - self.initial_memory
    }

    pub fn finish(&mut self, result: Result<()>) -> Outcome {
        let printed = std::mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        let printed = String::from_utf8_lossy(&printed);
        let printed: Vec<&str> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        let job = &mut self.job;
        printed.iter().for_each(|line| job.log(line));
        let store = job.store.take();
        // A host call that ran out of time returns an error, which the rule may have shrugged off.
        let result = job
            .check_time()
            .map_err(anyhow::Error::from)
            .and(result)
            .and_then(|()| store.map_or(Ok(()), Transaction::commit));
        let (mut effects, mut withheld) = (std::mem::take(&mut job.effects), Vec::new());
        if job.rule.is_confined() {
            let limited = effects.into_iter().filter_map(|effect| match effect {
                Effect::Deny(objection) => Some(Effect::Deny(objection)),
                Effect::Ask(objection) => {
                    Some(Effect::Ask(Objection { citation: objection.citation, ..job.objection(objection.reason) }))
                }
                other => {
                    withheld.push(other.name());
                    matches!(other, Effect::Stop(_)).then(|| Effect::Deny(job.objection(other.text())))
                }
            });
            effects = limited.collect();
        }
        let effects = result
            .map(|()| effects)
            .map_err(|error| Failure { was_masking: job.is_masking, ..Failure::new(&error, &job.rule, &printed) });
        Outcome { effects, log: std::mem::take(&mut job.log), withheld }
    }
}

impl ResourceLimiter for Guest {
    /// The cap is on all of a component's memories together. Refusing is an error, so that the rule cannot go on without.
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.memory += desired - current;
        self.initial_memory += if current == 0 { desired } else { 0 };
        if self.memory as u64 > self.job.rule.manifest.limits.memory.0 {
            Err(Exhausted::Memory.into())
        } else {
            Ok(true)
        }
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS { Err(Exhausted::Memory.into()) } else { Ok(true) }
    }

    fn instances(&self) -> usize {
        200
    }

    fn tables(&self) -> usize {
        32
    }

    fn memories(&self) -> usize {
        8
    }
}
