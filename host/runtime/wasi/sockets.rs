//! Sockets link, since libraries import them, but opening one ends the rule.

use wasmtime::component::Linker;
use wasmtime_wasi::{
    p2::bindings::{sockets as nonblocking, sync::sockets as blocking},
    sockets::{WasiSockets, WasiSocketsView},
};

use super::VERSION;
use crate::{capabilities::Refusal, runtime::state::HostState};

/// Adds one interface to the linker, and returns whether there is one of that name.
pub fn link(linker: &mut Linker<HostState>, interface: &str) -> wasmtime::Result<bool> {
    match interface {
        "wasi:sockets/instance-network" => nonblocking::instance_network::add_to_linker::<
            _,
            WasiSockets,
        >(linker, HostState::sockets)?,
        "wasi:sockets/network" => nonblocking::network::add_to_linker::<_, WasiSockets>(
            linker,
            &Default::default(),
            HostState::sockets,
        )?,
        "wasi:sockets/tcp" => {
            blocking::tcp::add_to_linker::<_, WasiSockets>(linker, HostState::sockets)?
        }
        "wasi:sockets/udp" => {
            blocking::udp::add_to_linker::<_, WasiSockets>(linker, HostState::sockets)?
        }
        "wasi:sockets/tcp-create-socket" => {
            nonblocking::tcp_create_socket::add_to_linker::<_, WasiSockets>(
                linker,
                HostState::sockets,
            )?;
            refuse(linker, interface, "create-tcp-socket")?;
        }
        "wasi:sockets/udp-create-socket" => {
            blocking::udp_create_socket::add_to_linker::<_, WasiSockets>(
                linker,
                HostState::sockets,
            )?;
            refuse(linker, interface, "create-udp-socket")?;
        }
        "wasi:sockets/ip-name-lookup" => {
            blocking::ip_name_lookup::add_to_linker::<_, WasiSockets>(linker, HostState::sockets)?;
            refuse(linker, interface, "resolve-addresses")?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Replaces one function with a refusal.
fn refuse(linker: &mut Linker<HostState>, interface: &str, function: &str) -> wasmtime::Result<()> {
    let mut instance = linker.instance(&format!("{interface}@{VERSION}"))?;
    instance.func_new(function, |_, _, _, _| {
        Err(Refusal::always("open sockets; the `http` interface is the way out").into())
    })
}
