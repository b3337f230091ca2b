//! The audit log: one JSON line per call, in files that only their owner can read.
//!
//! The pipeline appends an [`Entry`] after the reply has gone out, so the log never delays or changes a verdict.
//! `log`, `except` and `doctor` read it back through [`read`] and [`tail`].
//!
//! Say that `cat .env` is denied. The reply names an id from [`new_id`], and that day's file in `logs/` gains a line
//! with the id, the command, and a [`Finding`] for the check `secrets.read`. `wasm-hook except ID` later builds an
//! exception from that line alone.

mod entry;
pub mod read;
mod store;
pub mod tail;

pub use self::{
    entry::{Entry, Finding, RuleRecord, excerpt, is_verbatim, new_id, summary},
    store::{KEPT_FILES, append, files, surplus},
};
