//! The host's functions in `wit/rule.wit`, one file for each interface.
//!
//! These only turn WIT types into the host's own and back. In those that return `wasmtime::Result`, an error
//! ends the rule.

mod actions;
mod ctx;
mod env;
mod exec;
mod files;
mod http;
mod repository;
mod script;
mod shell;
mod store;
mod sys;
mod verdict;

use wasmtime::component::{HasSelf, Linker};

use self::bindings::wasm_hook::rule as wit;
use crate::runtime::state::HostState;

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "engine",
        imports: {
            "wasm-hook:rule/actions": trappable,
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

/// Adds one interface to the linker, and returns whether there is one of that name.
pub fn link(linker: &mut Linker<HostState>, interface: &str) -> wasmtime::Result<bool> {
    type Data = HasSelf<HostState>;
    match interface {
        "actions" => wit::actions::add_to_linker::<_, Data>(linker, |state| state)?,
        "ctx" => wit::ctx::add_to_linker::<_, Data>(linker, |state| state)?,
        "env" => wit::env::add_to_linker::<_, Data>(linker, |state| state)?,
        "exec" => wit::exec::add_to_linker::<_, Data>(linker, |state| state)?,
        "files" => wit::files::add_to_linker::<_, Data>(linker, |state| state)?,
        "http" => wit::http::add_to_linker::<_, Data>(linker, |state| state)?,
        "repository" => wit::repository::add_to_linker::<_, Data>(linker, |state| state)?,
        "script" => wit::script::add_to_linker::<_, Data>(linker, |state| state)?,
        "shell" => wit::shell::add_to_linker::<_, Data>(linker, |state| state)?,
        "store" => wit::store::add_to_linker::<_, Data>(linker, |state| state)?,
        "sys" => wit::sys::add_to_linker::<_, Data>(linker, |state| state)?,
        "verdict" => wit::verdict::add_to_linker::<_, Data>(linker, |state| state)?,
        _ => return Ok(false),
    }
    Ok(true)
}
