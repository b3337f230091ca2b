//! WASI, with nothing open beyond a rule's grants, and nothing that can outwait its deadline.
//!
//! Languages' own libraries import WASI whether or not a rule uses it, so every interface links. Most are
//! wasmtime's own. The files beside this one replace the few functions that could block or reach too far.

mod clocks;
mod filesystem;
mod sockets;
mod stdio;

use std::hash::{BuildHasher, RandomState};

use wasmtime::component::{HasData, Linker, ResourceTable};
use wasmtime_wasi::{
    WasiCtx, WasiCtxView, WasiView,
    cli::{WasiCli, WasiCliView},
    clocks::{WasiClocks, WasiClocksView},
    p2::bindings::sync::{self as wit, cli, io, random},
    random::{WasiRandom, WasiRandomView},
};

use crate::runtime::{invocation::Invocation, state::HostState};

/// The version under which wasmtime-wasi links; it serves every 0.2.x.
const VERSION: &str = "0.2.12";

/// Streams need only the table of handles, and so no WASI context.
struct Io;

impl HasData for Io {
    type Data<'a> = &'a mut ResourceTable;
}

/// Adds one interface to the linker, and returns whether there is one of that name.
pub fn link(linker: &mut Linker<HostState>, interface: &str) -> wasmtime::Result<bool> {
    match interface {
        "wasi:io/error" => io::error::add_to_linker::<_, Io>(linker, |state| &mut state.table)?,
        "wasi:io/poll" => io::poll::add_to_linker::<_, Io>(linker, |state| &mut state.table)?,
        "wasi:io/streams" => io::streams::add_to_linker::<_, Io>(linker, |state| &mut state.table)?,
        "wasi:cli/environment" => {
            cli::environment::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/exit" => cli::exit::add_to_linker::<_, WasiCli>(linker, HostState::cli)?,
        "wasi:cli/stdin" => cli::stdin::add_to_linker::<_, WasiCli>(linker, HostState::cli)?,
        "wasi:cli/terminal-input" => {
            cli::terminal_input::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/terminal-output" => {
            cli::terminal_output::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/terminal-stdin" => {
            cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/terminal-stdout" => {
            cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/terminal-stderr" => {
            cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, HostState::cli)?
        }
        "wasi:cli/stdout" => stdio::link(linker, "stdout")?,
        "wasi:cli/stderr" => stdio::link(linker, "stderr")?,
        "wasi:clocks/wall-clock" => {
            wit::clocks::wall_clock::add_to_linker::<_, WasiClocks>(linker, HostState::clocks)?
        }
        "wasi:clocks/monotonic-clock" => clocks::link_monotonic(linker)?,
        "wasi:random/random" => {
            random::random::add_to_linker::<_, WasiRandom>(linker, HostState::random)?
        }
        "wasi:random/insecure" => {
            random::insecure::add_to_linker::<_, WasiRandom>(linker, HostState::random)?
        }
        "wasi:random/insecure-seed" => link_seed(linker)?,
        "wasi:filesystem/preopens" => filesystem::link_preopens(linker)?,
        "wasi:filesystem/types" => filesystem::link_types(linker)?,
        _ => return sockets::link(linker, interface),
    }
    Ok(true)
}

/// Any guest with a hash table asks for this, and should not need a whole WASI context for it.
fn link_seed(linker: &mut Linker<HostState>) -> wasmtime::Result<()> {
    let mut instance = linker.instance(&format!("wasi:random/insecure-seed@{VERSION}"))?;
    instance.func_wrap("insecure-seed", |_, (): ()| {
        let keys = RandomState::new();
        let seed = (keys.hash_one(0), keys.hash_one(1));
        Ok((seed,))
    })
}

impl WasiView for HostState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self
            .wasi
            .get_or_insert_with(|| granted_context(&self.invocation));
        WasiCtxView {
            ctx,
            table: &mut self.table,
        }
    }
}

/// A context that has the rule's granted variables and folders, and nothing else.
fn granted_context(invocation: &Invocation) -> WasiCtx {
    let mut builder = WasiCtx::builder();
    builder
        .allow_blocking_current_thread(true)
        .allow_tcp(false)
        .allow_udp(false);
    for grant in &invocation.rule.manifest.grant.env {
        let name = grant.to_string();
        if let Some(value) = invocation.context.variable(&name) {
            builder.env(name, value);
        }
    }
    if let Some((instant, _)) = invocation.context.clock {
        builder.wall_clock(clocks::Stopped(instant.as_duration().unsigned_abs()));
    }
    filesystem::open_granted_folders(&mut builder, invocation);
    builder.build()
}
