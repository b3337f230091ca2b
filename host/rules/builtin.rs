//! The rules and the JavaScript engine that are inside the binary. `cargo xtask guests` rebuilds them.

use serde::{Deserialize, Serialize};

pub const PREFIX: &str = "builtin:";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Guest {
    Guards,
    Workflow,
    JavaScript,
}

impl Guest {
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Guards => include_bytes!("../../plugins/built/guards.wasm"),
            Self::Workflow => include_bytes!("../../plugins/built/workflow.wasm"),
            Self::JavaScript => include_bytes!("../../plugins/built/javascript.wasm"),
        }
    }
}

pub struct Builtin {
    pub name: &'static str,
    /// The guards are on by default, and the workflow rules are not.
    pub guest: Guest,
    pub manifest: &'static str,
}

macro_rules! builtins {
    ($($guest:ident: $($name:literal),*;)*) => {
        pub const ALL: &[Builtin] = &[$($(
            Builtin { name: $name, guest: Guest::$guest, manifest: include_str!(concat!("../../plugins/manifests/", $name, ".toml")) },
        )*)*];
    };
}

builtins! {
    Guards: "destructive", "secrets", "self-protect";
    Workflow: "lint-on-save", "missing-test", "session-report", "config-changes", "update-check", "plan-export", "webhook", "judge";
}

pub fn named(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name == name)
}
