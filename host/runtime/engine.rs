//! wasmtime's settings. This file's hash is part of every cache key.

use std::sync::LazyLock;

use anyhow::Result;
use wasmtime::{Config, Engine, PoolingAllocationConfig};

use crate::system::os;

/// Well inside the smallest native stack that a guest runs on, so that recursion traps.
const GUEST_STACK: usize = 1 << 20;
/// The most calls that a resident process judges at once.
pub const POOL_SLOTS: u32 = 64;
/// The most functions that one of a guest's tables may hold.
pub const MAX_TABLE_ELEMENTS: usize = 200_000;

/// By default each guest maps 4 GiB, which spares its code a check on every access. Under a limit on
/// address space, it maps what it needs and is compiled with those checks.
pub static IS_COMPACT: LazyLock<bool> = LazyLock::new(os::has_address_space_limit);

/// Where instances get their memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Allocation {
    OnDemand,
    /// A pool costs more to set up, and makes each later instance cheaper.
    Pooled,
}

/// Makes the rest of the process sparing too, if address space is short.
pub fn prepare_process() {
    if *IS_COMPACT {
        os::share_one_heap();
    }
}

/// Turns a component into machine code.
pub fn compile(component: &[u8]) -> Result<Vec<u8>> {
    Ok(Engine::new(&config())?.precompile_component(component)?)
}

/// An engine that runs compiled code, and cannot compile.
pub fn runner(allocation: Allocation) -> Result<Engine> {
    let mut config = config();
    config.enable_compiler(false);
    if allocation == Allocation::Pooled && !*IS_COMPACT {
        config.allocation_strategy(pool());
    }
    Ok(Engine::new(&config)?)
}

fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .epoch_interruption(true)
        .max_wasm_stack(GUEST_STACK);
    config
        .generate_address_map(false)
        .wasm_backtrace_max_frames(None)
        .debug_symbols(false);
    // Windows cannot do without unwind tables.
    config.native_unwind_info(cfg!(windows));
    if *IS_COMPACT {
        config
            .memory_reservation(0)
            .memory_guard_size(64 << 10)
            .memory_reservation_for_growth(2 << 20);
    }
    config
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(6 * POOL_SLOTS)
        .total_tables(16 * POOL_SLOTS)
        .total_core_instances(64 * POOL_SLOTS)
        .total_stacks(0);
    pool.max_tables_per_module(8)
        .max_memories_per_module(4)
        .table_elements(MAX_TABLE_ELEMENTS);
    pool.linear_memory_keep_resident(256 << 10)
        .table_keep_resident(16 << 10)
        .pagemap_scan(wasmtime::Enabled::Auto);
    pool
}
