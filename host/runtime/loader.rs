//! From a rule to a component that is compiled and linked. Each is loaded once in a process.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    time::Instant,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmtime::{
    Engine,
    component::{ComponentExportIndex, InstancePre},
};

use super::{
    cache,
    engine::{self, Allocation},
    linker::LazyLinker,
    state::HostState,
};
use crate::{
    home::Home,
    rules::{Code, Rule, builtin::Bundle, reviewed, source::MAX_COMPONENT},
    system::{disk, watchdog},
    text,
};

pub const NOT_A_RULE: &str = "it is a component, but not a rule: it exports no `run` of the right type\n\
                              hint: build it on wasm-hook's `rule` world";
/// A resident process forgets its loaded components when edits have left it with this many.
const MAX_LOADED: usize = 2000;

/// A component from which instances can be made.
#[derive(Clone)]
pub struct Loaded {
    pub linked: InstancePre<HostState>,
    /// Its `run` function.
    pub entry: ComponentExportIndex,
}

/// The engine, and the components that have been loaded into it.
pub struct Loader {
    home: Home,
    pub allocation: Allocation,
    /// Started on first use. A failure to start is kept as text, to be given for each rule.
    started: OnceLock<Result<Started, String>>,
    /// By their key in the cache.
    loaded: Mutex<BTreeMap<String, Loaded>>,
}

struct Started {
    engine: Engine,
    linker: Mutex<LazyLinker>,
}

impl Loader {
    pub fn new(home: &Home, allocation: Allocation) -> Self {
        Self {
            home: home.clone(),
            allocation,
            started: OnceLock::new(),
            loaded: Mutex::default(),
        }
    }

    /// The component that runs a rule. `bytes` stand in for the rule's file.
    pub fn load(&self, rule: &Rule, bytes: Option<&[u8]>, deadline: Instant) -> Result<Loaded> {
        let (key, bytes) = match rule.code.as_ref().map_err(|why| anyhow!("{why}"))? {
            Code::Component { sha256 } => (sha256.clone(), bytes),
            Code::Embedded(bundle) => (cache::key_of(*bundle), Some(bundle.bytes())),
            Code::Policy(_) | Code::CommandHook(_) => bail!("it is no WebAssembly"),
            Code::Script(_) => (
                cache::key_of(Bundle::JavaScript),
                Some(Bundle::JavaScript.bytes()),
            ),
        };
        if let Some(loaded) = lock(&self.loaded).get(&key) {
            return Ok(loaded.clone());
        }

        let Started { engine, linker } = self.start()?;
        let read_bytes = || match bytes {
            Some(bytes) => Ok(bytes.to_vec()),
            None => {
                reviewed::bytes(&self.home, &key).map_or_else(|| read_component(rule, &key), Ok)
            }
        };
        let component = cache::load(engine, &cache::file(&self.home, &key), deadline, read_bytes)?;
        let linked = lock(linker).link(&component)?;
        let entry = component
            .get_export_index(None, "run")
            .context(NOT_A_RULE)?;

        let mut all = lock(&self.loaded);
        if all.len() >= MAX_LOADED {
            all.clear();
        }
        Ok(all.entry(key).or_insert(Loaded { linked, entry }).clone())
    }

    fn start(&self) -> Result<&Started> {
        let started = self.started.get_or_init(|| {
            let engine = engine::runner(self.allocation).map_err(|error| format!("{error:#}"))?;
            watchdog::watch(&engine);
            Ok(Started {
                linker: Mutex::new(LazyLinker::new(&engine)),
                engine,
            })
        });
        started
            .as_ref()
            .map_err(|why| anyhow!("cannot start the WebAssembly engine: {why}"))
    }
}

/// Reads a rule's file, which must still be the one that was hashed.
fn read_component(rule: &Rule, sha256: &str) -> Result<Vec<u8>> {
    let path = rule.path.as_deref().context("it has no file")?;
    let bytes = disk::read(path, MAX_COMPONENT)?.unwrap_or_default();
    ensure!(
        text::sha256(&bytes) == sha256,
        "it changed while it was being loaded\nhint: try again"
    );
    Ok(bytes)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
