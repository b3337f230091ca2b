//! Runs rules, each from a clean state, under fuel, a deadline and a memory cap.

pub mod cache;
mod engine;
mod failure;
mod guest;
mod imports;
mod link;
mod repository;
mod session;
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
pub use session::{Session, Spent};
use wasmtime::{
    Engine,
    component::{ComponentExportIndex, InstancePre},
};

use self::guest::Guest;
use crate::{
    disk,
    home::Home,
    rules::{Code, Rule, builtin, source::MAX_COMPONENT},
    text, watchdog,
};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "engine",
        imports: {
            "wasm-hook:rule/verdict": trappable,
            "wasm-hook:rule/store": trappable,
            "wasm-hook:rule/files": trappable,
            "wasm-hook:rule/repository": trappable,
            "wasm-hook:rule/http": trappable,
            "wasm-hook:rule/exec": trappable,
            "wasm-hook:rule/env": trappable,
        },
    });
}

const MAX_TABLE_ELEMENTS: usize = 200_000;
const EMBEDDED: [builtin::Guest; 3] = [builtin::Guest::Guards, builtin::Guest::Workflow, builtin::Guest::JavaScript];
/// A resident process forgets its loaded components when edits have left it with this many.
const MAX_LOADED: usize = 2000;

/// Sets nothing up until a rule runs.
pub struct Runtime {
    home: Home,
    pooled: bool,
    engine: OnceLock<Result<(Engine, Mutex<link::Links>), String>>,
    loaded: Mutex<BTreeMap<String, Loaded>>,
    /// The guards' instance, between one call and the next.
    spare: Mutex<Option<session::Instance>>,
}

#[derive(Clone)]
struct Loaded {
    linked: InstancePre<Guest>,
    entry: ComponentExportIndex,
}

fn embedded_key(guest: builtin::Guest) -> String {
    format!("embedded-{}-{}", guest as u8, env!("GUESTS_ID"))
}

impl Runtime {
    /// For a process that judges one call.
    pub fn new(home: &Home) -> Self {
        if *engine::IS_COMPACT {
            crate::os::share_one_heap();
        }
        Self {
            home: home.clone(),
            pooled: false,
            engine: OnceLock::new(),
            loaded: Mutex::default(),
            spare: Mutex::default(),
        }
    }

    /// For a process that judges many.
    pub fn resident(home: &Home) -> Self {
        Self { pooled: true, ..Self::new(home) }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Compiles a rule ahead of its first call, and checks that it fits the world.
    pub fn prepare(&self, rule: &Rule) -> Result<()> {
        self.load(rule, None, Instant::now() + cache::MAX_COMPILE_TIME).map(drop)
    }

    /// Prepares a rule, and checks that a component starts or that a script parses.
    pub fn verify(&self, rule: &Rule) -> Result<()> {
        self.prepare(rule)?;
        // A script could close the function that it is put in, and so run as it is parsed.
        let mut rule = rule.clone();
        rule.manifest.grant = Default::default();
        let surroundings = Surroundings::new(&self.home, Mode::Parse, Instant::now() + cache::MAX_COMPILE_TIME);
        let (mut session, rule, event) = (self.session(surroundings.into()), Arc::new(rule), Arc::default());
        if !matches!(rule.code, Ok(Code::Script(_))) {
            return session.instance(&rule, &event).map(drop);
        }
        session.run(&rule, &event).effects.map(drop).map_err(|failure| anyhow!(failure.message))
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
        Session::new(self, surroundings)
    }
}
