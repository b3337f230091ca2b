//! The rules and the JavaScript engine that are inside the binary. `cargo xtask guests` rebuilds them.

use serde::{Deserialize, Serialize};

pub const SECRETS: &str = "builtin:secrets";
pub const SELF_PROTECT: &str = "builtin:self-protect";
pub const PREFIX: &str = "builtin:";

/// A component that is inside the binary.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bundle {
    Guards,
    Workflow,
    JavaScript,
}

impl Bundle {
    pub const ALL: [Self; 3] = [Self::Guards, Self::Workflow, Self::JavaScript];

    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Guards => include_bytes!("../../plugins/built/guards.wasm"),
            Self::Workflow => include_bytes!("../../plugins/built/workflow.wasm"),
            Self::JavaScript => include_bytes!("../../plugins/built/javascript.wasm"),
        }
    }
}

/// A rule that is inside the binary.
pub struct Builtin {
    pub name: &'static str,
    /// The guards are on by default, and the workflow rules are not.
    pub bundle: Bundle,
    pub manifest: &'static str,
}

macro_rules! builtins {
    ($($bundle:ident: $($name:literal),*;)*) => {
        pub const ALL: &[Builtin] = &[$($(
            Builtin { name: $name, bundle: Bundle::$bundle, manifest: include_str!(concat!("../../plugins/manifests/", $name, ".toml")) },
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
