//! Links each interface the first time that a component imports it. Linking them all costs more than a rule.

use anyhow::{Result, anyhow};
use wasmtime::{
    Engine,
    component::{Component, HasSelf, InstancePre, Linker},
};

use super::{bindings::wasm_hook::rule, guest::Guest, wasi};

pub const NOT_A_RULE: &str = "it is a component, but not a rule: it exports no `run` of the right type\nhint: build it on wasm-hook's `rule` world";

pub type Link = fn(&mut Linker<Guest>) -> wasmtime::Result<()>;

fn own(interface: &str) -> Option<Link> {
    macro_rules! interfaces {
        ($($name:ident),*) => {
            match interface {
                $(stringify!($name) => Some(|linker| rule::$name::add_to_linker::<_, HasSelf<Guest>>(linker, |guest| guest)),)*
                _ => None,
            }
        };
    }
    interfaces!(ctx, shell, sys, verdict, store, files, repository, http, exec, env, script)
}

pub struct Links {
    linker: Linker<Guest>,
    done: Vec<String>,
}

impl Links {
    pub fn new(engine: &Engine) -> Self {
        let mut linker = Linker::new(engine);
        linker.allow_shadowing(true);
        Self { linker, done: Vec::new() }
    }

    pub fn link(&mut self, component: &Component) -> Result<InstancePre<Guest>> {
        for (import, _) in component.component_type().imports(component.engine()) {
            let name = import.split('@').next().unwrap_or(import);
            if self.done.iter().any(|done| done == name) {
                continue;
            }
            if let Some(link) = name
                .strip_prefix("wasm-hook:rule/")
                .and_then(own)
                .or_else(|| wasi::interface(name.strip_prefix("wasi:")?))
            {
                link(&mut self.linker)?;
                self.done.push(name.to_owned());
            }
        }
        self.linker.instantiate_pre(component).map_err(|error| {
            let cause = format!("{error:#}");
            match cause.contains("wasm-hook:") {
                true => anyhow!("it was built for a newer wasm-hook ({cause})\nhint: update wasm-hook, or build the rule on this version's WIT"),
                false => anyhow!("it imports something that no rule can have ({cause})\nhint: build it without that import"),
            }
        })
    }
}
