//! Clocks: a sleep ends at the rule's deadline, and a test can stop the time.

use std::time::{Duration, Instant};

use wasmtime::{
    StoreContextMut,
    component::{Linker, Resource},
};
use wasmtime_wasi::{
    HostWallClock,
    clocks::{WasiClocks, WasiClocksView},
    p2::bindings::sync::{
        clocks::monotonic_clock::{self, Host},
        io::poll::Pollable,
    },
};

use super::VERSION;
use crate::runtime::state::HostState;

/// A clock that always shows this time since 1970.
pub struct Stopped(pub Duration);

impl HostWallClock for Stopped {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

pub fn link_monotonic(linker: &mut Linker<HostState>) -> wasmtime::Result<()> {
    monotonic_clock::add_to_linker::<_, WasiClocks>(linker, HostState::clocks)?;
    let mut instance = linker.instance(&format!("wasi:clocks/monotonic-clock@{VERSION}"))?;
    instance.func_wrap(
        "subscribe-duration",
        |mut store: StoreContextMut<HostState>, (length,): (u64,)| sleep(store.data_mut(), length),
    )?;
    instance.func_wrap(
        "subscribe-instant",
        |mut store: StoreContextMut<HostState>, (end,): (u64,)| {
            let now = store.data_mut().clocks().now()?;
            sleep(store.data_mut(), end.saturating_sub(now))
        },
    )
}

fn sleep(state: &mut HostState, nanoseconds: u64) -> wasmtime::Result<(Resource<Pollable>,)> {
    let left = state
        .invocation
        .deadline
        .saturating_duration_since(Instant::now())
        .as_nanos() as u64;
    Ok((state.clocks().subscribe_duration(nanoseconds.min(left))?,))
}
