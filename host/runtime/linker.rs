//! Connects a component's imports to the host's functions.
//!
//! Each interface is linked the first time that a component imports it, since linking them all costs more than
//! running a rule.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use wasmtime::{
    Engine,
    component::{Component, InstancePre, Linker},
};

use super::{interfaces, state::HostState, wasi};

const OWN_PACKAGE: &str = "wasm-hook:rule/";

/// A linker that grows as it is used.
pub struct LazyLinker {
    linker: Linker<HostState>,
    /// The interfaces that it has, without their versions.
    linked: BTreeSet<String>,
}

impl LazyLinker {
    pub fn new(engine: &Engine) -> Self {
        let mut linker = Linker::new(engine);
        // Some of WASI's functions are replaced by stricter ones.
        linker.allow_shadowing(true);
        Self {
            linker,
            linked: BTreeSet::new(),
        }
    }

    /// The component, ready to be instantiated.
    pub fn link(&mut self, component: &Component) -> Result<InstancePre<HostState>> {
        let mut has_foreign_import = false;
        for (import, _) in component.component_type().imports(component.engine()) {
            let name = import.split('@').next().unwrap_or(import);
            if self.linked.contains(name) {
                continue;
            }
            let is_known = match name.strip_prefix(OWN_PACKAGE) {
                Some(interface) => interfaces::link(&mut self.linker, interface)?,
                None => wasi::link(&mut self.linker, name)?,
            };
            if is_known {
                self.linked.insert(name.to_owned());
            } else if !name.starts_with(OWN_PACKAGE) {
                has_foreign_import = true;
            }
        }
        self.linker.instantiate_pre(component).map_err(|error| {
            if has_foreign_import {
                anyhow!("it imports something that no rule can have ({error:#})\nhint: build it without that import")
            } else {
                let hint = "hint: update wasm-hook, or build the rule on this version's WIT";
                anyhow!("it was built for a newer wasm-hook ({error:#})\n{hint}")
            }
        })
    }
}
