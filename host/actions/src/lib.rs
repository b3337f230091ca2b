//! What a call would do, told without running it.
//!
//! [`analyse`] turns a shell line into the [`Command`]s that it would start and the [`Action`]s that those would
//! take. It does no I/O of its own: what it needs to know of the disk, it asks of a [`Machine`].
//!
//! Take `cd web && npm run clean`, where `web/package.json` has `"clean": "rm -rf dist"`:
//!
//! 1. `bash` parses the line and follows its control flow. `walk` keeps the variables and the directory.
//! 2. `arguments` reads each command's words by its entry in the [`catalog`], and picks the form that fits them.
//! 3. npm's form names a reader in `tasks`, which finds the script and walks it as a line of its own.
//! 4. rm's form says that it deletes its operands, so the result is `delete` of the tree `/project/web/dist`.
//!
//! ```
//! use wasm_hook_actions::{Context, Dialect, Kind, analyse};
//!
//! let context = Context::detached("/project", "/home/me");
//! let analysis = analyse("cd web && sudo rm -rf dist", Dialect::Bash, &context);
//! assert_eq!(analysis.actions[0].kind, Kind::Delete);
//! assert_eq!(analysis.actions[0].target, "/project/web/dist");
//! ```

mod action;
mod analysis;
mod arguments;
mod bash;
pub mod catalog;
mod code;
mod context;
pub mod path;
mod pattern;
mod place;
mod readers;
mod secrets;
mod tasks;
mod walk;
mod windows;
mod word;

use std::collections::BTreeMap;

pub use self::{
    action::Action,
    analysis::{Analysis, Code, Command, Redirect},
    arguments::{Arguments, GivenOption},
    catalog::format::{How, Kind},
    code::actions_of_sql,
    context::{Context, Dialect, Machine},
    place::place_of,
    readers::git::GIT_LOCATION_VARIABLES,
    walk::analyse,
    word::{UNKNOWN, Word, wildcard},
};

/// This crate's own files by their paths, for `wasm-hook new` to copy.
pub fn sources() -> BTreeMap<&'static str, &'static str> {
    postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/sources.bin")))
        .expect("the build packed them")
}
