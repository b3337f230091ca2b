//! Runs rules: each in a fresh instance, under fuel, a deadline and a memory cap.

pub mod cache;
mod engine;
mod failure;
mod guest;
mod imports;
mod link;
mod wasi;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::Instant,
};

use anyhow::{Context, Result, anyhow, ensure};
pub use engine::POOL_SLOTS;
pub use failure::Failure;
pub use guest::{Mode, Surroundings};
use wasmtime::{
    Engine, Store, UpdateDeadline,
    component::{ComponentExportIndex, InstancePre, TypedFunc},
};

use self::guest::{Guest, Job};
use crate::{
    disk,
    event::Event,
    home::Home,
    rules::{Code, Rule, builtin, source::MAX_COMPONENT},
    text,
    verdict::Effect,
    watchdog,
};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "engine",
        imports: {
            "wasm-hook:rule/verdict": trappable,
            "wasm-hook:rule/store": trappable,
            "wasm-hook:rule/files": trappable,
            "wasm-hook:rule/http": trappable,
            "wasm-hook:rule/exec": trappable,
            "wasm-hook:rule/env": trappable,
        },
    });
}

const MAX_TABLE_ELEMENTS: usize = 200_000;
const EMBEDDED: [builtin::Guest; 3] = [builtin::Guest::Guards, builtin::Guest::Workflow, builtin::Guest::JavaScript];
/// A JavaScript instance is not handed on once it has grown by this much, so each rule has nearly all of its memory.
const MAX_INHERITED_GROWTH: usize = 4 << 20;
/// A resident process forgets its loaded components when edits have left it with this many.
const MAX_LOADED: usize = 2000;

type Entry = TypedFunc<(), (Result<(), String>,)>;

/// Sets nothing up until a rule runs.
pub struct Runtime {
    home: Home,
    pooled: bool,
    engine: OnceLock<Result<(Engine, Mutex<link::Links>), String>>,
    loaded: Mutex<BTreeMap<String, Loaded>>,
}

#[derive(Clone)]
struct Loaded {
    linked: InstancePre<Guest>,
    entry: ComponentExportIndex,
}

/// What one run of a rule came to.
pub struct Outcome {
    pub effects: Result<Vec<Effect>, Failure>,
    pub log: Vec<String>,
    /// Effects that a repository's rule may not have.
    pub withheld: Vec<&'static str>,
}

fn embedded_key(guest: builtin::Guest) -> String {
    format!("embedded-{}-{}", guest as u8, env!("GUESTS_ID"))
}

impl Runtime {
    /// For a process that judges one call.
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), pooled: false, engine: OnceLock::new(), loaded: Mutex::default() }
    }

    /// For a process that judges many.
    pub fn resident(home: &Home) -> Self {
        Self { pooled: true, ..Self::new(home) }
    }

    /// Compiles a rule ahead of its first call, and checks that it fits the world.
    pub fn prepare(&self, rule: &Rule) -> Result<()> {
        self.load(rule, None, Instant::now() + cache::MAX_COMPILE_TIME).map(drop)
    }

    /// The same, for a rule whose bytes need not be on disk yet.
    pub fn prepare_from(&self, rule: &Rule, bytes: &[u8]) -> Result<()> {
        self.load(rule, Some(bytes), Instant::now() + cache::MAX_COMPILE_TIME).map(drop)
    }

    fn load(&self, rule: &Rule, bytes: Option<&[u8]>, deadline: Instant) -> Result<Loaded> {
        let (key, embedded) = match rule.code.as_ref().map_err(|why| anyhow!("{why}"))? {
            Code::Component { sha256 } => (sha256.clone(), None),
            Code::Embedded(guest) => (embedded_key(*guest), Some(*guest)),
            Code::Script(_) => (embedded_key(builtin::Guest::JavaScript), Some(builtin::Guest::JavaScript)),
        };
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = loaded().get(&key) {
            return Ok(loaded.clone());
        }
        let started = self.engine.get_or_init(|| {
            let engine = engine::runner(self.pooled)
                .map_err(|error| format!("cannot start the WebAssembly engine: {error:#}"))?;
            watchdog::watch(&engine);
            Ok((engine.clone(), link::Links::new(&engine).into()))
        });
        let (engine, links) = started.as_ref().map_err(|why| anyhow!("{why}"))?;
        let component = cache::load(engine, &cache::file(&self.home, &key), deadline, || {
            if let Some(bytes) = embedded.map(builtin::Guest::bytes).or(bytes) {
                return Ok(bytes.to_vec());
            }
            let bytes = rule
                .path
                .as_deref()
                .map(|path| disk::read(path, MAX_COMPONENT))
                .transpose()?
                .flatten()
                .unwrap_or_default();
            ensure!(text::sha256(&bytes) == key, "it changed while it was being loaded\nhint: try again");
            Ok(bytes)
        })?;
        let linked = links.lock().unwrap_or_else(PoisonError::into_inner).link(&component)?;
        let entry = component.get_export_index(None, "run").context(link::NOT_A_RULE)?;
        let mut loaded = loaded();
        if loaded.len() >= MAX_LOADED {
            loaded.clear();
        }
        Ok(loaded.entry(key).or_insert(Loaded { linked, entry }).clone())
    }

    pub fn session(&self, surroundings: Arc<Surroundings>) -> Session<'_> {
        Session { runtime: self, surroundings, javascript: None, scripts_run: 0, spent: Vec::new() }
    }
}

/// The runs for one call.
pub struct Session<'a> {
    runtime: &'a Runtime,
    surroundings: Arc<Surroundings>,
    /// The engine's instance, which the next JavaScript rule of equal standing gets a fresh context in.
    javascript: Option<(Store<Guest>, Entry)>,
    /// How many rules that instance has run.
    scripts_run: usize,
    /// Small instances that have done their work.
    spent: Vec<Store<Guest>>,
}

/// Instances that have done their work. Unmapping them takes time that can wait until the reply is out.
#[derive(Default)]
pub struct Spent {
    _stores: Vec<Store<Guest>>,
}

impl Session<'_> {
    pub fn end(self) -> Spent {
        Spent { _stores: self.spent.into_iter().chain(self.javascript.map(|(store, _)| store)).collect() }
    }

    pub fn run(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Outcome {
        let (mut store, entry) = match self.instance(rule, event) {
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
            .and_then(|(result,)| result.map_err(|message| anyhow!(failure::Reported(message))));
        let outcome = store.data_mut().finish(result);
        match store.data().growth() < MAX_INHERITED_GROWTH {
            true if is_sound && matches!(rule.code, Ok(Code::Script(_))) => self.javascript = Some((store, entry)),
            true if self.spent.len() < if self.runtime.pooled { 3 } else { 16 } => self.spent.push(store),
            _ => {}
        }
        outcome
    }

    fn instance(&mut self, rule: &Arc<Rule>, event: &Arc<Event>) -> Result<(Store<Guest>, Entry)> {
        let code = rule.code.as_ref().map_err(|why| anyhow!("{why}"))?;
        ensure!(
            Instant::now() < self.surroundings.deadline,
            "the hook's deadline passed before its turn\nhint: `wasm-hook log --stats` shows which rules are slow"
        );
        let job = || Job::new(rule.clone(), event.clone(), self.surroundings.clone());
        let is_script = matches!(code, Code::Script(_));
        let shared = self
            .javascript
            .take_if(|_| is_script)
            .filter(|(store, _)| self.scripts_run < READY_CONTEXTS && may_share(&store.data().job.rule, rule));
        if is_script {
            self.scripts_run = if shared.is_some() { self.scripts_run + 1 } else { 1 };
        }
        if let Some((mut store, entry)) = shared {
            store.data_mut().job = job();
            store.set_fuel(rule.manifest.limits.fuel)?;
            return Ok((store, entry));
        }
        let Loaded { linked, entry } = self.runtime.load(rule, None, self.surroundings.deadline)?;
        let mut store = Store::new(linked.engine(), Guest::new(job()));
        store.limiter(|guest| guest);
        store.set_fuel(rule.manifest.limits.fuel)?;
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            Ok(store.data().job.check_time().map(|()| UpdateDeadline::Continue(1))?)
        });
        let instance = linked.instantiate(&mut store)?;
        let entry = instance.get_typed_func(&mut store, entry).map_err(|_| anyhow!(link::NOT_A_RULE))?;
        Ok((store, entry))
    }
}

/// How many contexts the engine's snapshot holds. Past those, a new instance costs less than a new context.
const READY_CONTEXTS: usize = 12;

fn may_share(earlier: &Rule, next: &Rule) -> bool {
    earlier.trust == next.trust
        && earlier.is_confined() == next.is_confined()
        && earlier.manifest.grant == next.manifest.grant
        && earlier.manifest.limits == next.manifest.limits
}
