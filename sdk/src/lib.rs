//! Write a wasm-hook rule in Rust: one function from a [`Ctx`] to a [`Verdict`].
//!
//! ```
//! use wasm_hook_sdk::{Ctx, Verdict};
//!
//! wasm_hook_sdk::rule!(judge);
//!
//! fn judge(ctx: &Ctx) -> Verdict {
//!     if ctx.commands().iter().any(|command| command.program == "shutdown") {
//!         return Verdict::deny("This machine stays on.");
//!     }
//!     Verdict::pass()
//! }
//!
//! assert!(judge(&Ctx::shell("shutdown now")).is_deny());
//! assert!(judge(&Ctx::shell("uptime")).is_pass());
//! ```
//!
//! Make the crate a `cdylib`, and build it with `cargo build --release --target wasm32-wasip2`.
//! Built natively, as for `cargo test`, a [`Ctx`] is whatever the test makes up.

#![deny(missing_docs)]

mod actions;
mod capabilities;
mod ctx;
mod repository;
mod shell;
#[cfg(not(target_family = "wasm"))]
mod testing;
mod time;
mod verdict;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "rule",
        pub_export_macro: true,
        default_bindings_module: "wasm_hook_sdk::bindings",
        additional_derives: [PartialEq],
    });
}

pub use actions::{Action, Invocation};
pub use bindings::wasm_hook::rule::{
    actions::GivenOption,
    ctx::File,
    exec::{Error as ExecError, Output, Request as Program},
    files::Error as FileError,
    http::{Error as HttpError, Request, Response},
    repository::{Change, Error as RepositoryError, UnsavedPath, UntrackedPath},
    shell::{Code, Command, Redirect, Word},
    store::Scope,
};
pub use ctx::Ctx;
pub use repository::Repository;
pub use time::LocalTime;
pub use verdict::{Answer, Effect, Objection, Verdict, json_string};

/// What stands in for a secret in text from [`Ctx::mask`].
pub const MASK_MARKER: &str = concat!("[masked by ", "wasm-hook]");

/// Makes a function the rule. It takes `&Ctx`, and returns a [`Verdict`] or a `Result` of one.
#[macro_export]
macro_rules! rule {
    ($judge:path) => {
        const _: () = {
            struct Rule;

            impl $crate::bindings::Guest for Rule {
                fn run() -> ::core::result::Result<(), ::std::string::String> {
                    $crate::Answer::send($judge(&$crate::Ctx::default()))
                }
            }

            #[cfg(target_family = "wasm")]
    $crate::bindings::export!(Rule with_types_in $crate::bindings);
            #[cfg(not(target_family = "wasm"))]
            let _ = <Rule as $crate::bindings::Guest>::run;
        };
    };
}

/// Asks the host in a component, and the made-up context anywhere else.
macro_rules! either {
    ($hosted:expr, $fake:expr) => {{
        #[cfg(target_family = "wasm")]
        let value = $hosted;
        #[cfg(not(target_family = "wasm"))]
        let value = $fake;
        value
    }};
}
use either;
