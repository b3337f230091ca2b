//! The host's side of one instance. wasmtime hands it to every host function.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::Result;
use wasmtime::{ResourceLimiter, component::ResourceTable};
use wasmtime_wasi::WasiCtx;

use super::{
    engine::MAX_TABLE_ELEMENTS,
    failure::Exhausted,
    invocation::{Invocation, Outcome},
};
use crate::capabilities::Grants;

/// How many files, streams and the like a guest may have open.
const MAX_HANDLES: usize = 1000;

/// The data of one instance's store.
pub struct HostState {
    /// The rule that is running in the instance, or ran last.
    pub invocation: Invocation,
    /// Made when the guest first calls WASI, which most never do.
    pub wasi: Option<WasiCtx>,
    /// What the guest has open through WASI.
    pub table: ResourceTable,
    /// The start of what it wrote to stdout and stderr.
    pub printed: Arc<Mutex<Vec<u8>>>,
    /// The size of all its memories, now and as they began.
    memory: usize,
    initial_memory: usize,
}

impl HostState {
    pub fn new(invocation: Invocation) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            invocation,
            wasi: None,
            table,
            printed: Arc::default(),
            memory: 0,
            initial_memory: 0,
        }
    }

    /// Hands the instance to another rule, with nothing left open for it.
    pub fn hand_to(&mut self, invocation: Invocation) {
        *self = Self {
            memory: self.memory,
            initial_memory: self.initial_memory,
            ..Self::new(invocation)
        };
    }

    /// What the running rule has been granted.
    pub fn grants(&self) -> &Grants {
        &self.invocation.rule.manifest.grant
    }

    /// By how many bytes its memories have grown.
    pub fn growth(&self) -> usize {
        self.memory - self.initial_memory
    }

    /// Ends the invocation, given what the guest returned.
    pub fn finish(&mut self, returned: Result<()>) -> Outcome {
        let bytes = mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        self.invocation.finish(returned, &lines)
    }
}

/// Going past a limit is an error rather than a refusal, so that the rule cannot go on without.
impl ResourceLimiter for HostState {
    /// The cap is on all of a component's memories together.
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory += desired - current;
        if current == 0 {
            self.initial_memory += desired;
        }
        if self.memory as u64 > self.invocation.rule.manifest.limits.memory.0 {
            return Err(Exhausted::Memory.into());
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        _current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            return Err(Exhausted::Memory.into());
        }
        Ok(true)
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
