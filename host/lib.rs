//! The `wasm-hook` command. This library exists for the binary and its tests; it is not a public API.
//!
//! A call flows one way: `agents` decodes it into an `event`, `rules` says which rules wake,
//! `runtime` runs them, `verdict` merges their effects, `approval` settles an ask, `agents` encodes
//! the reply and `audit` records it. `pipeline` strings those steps together.

pub mod agents;
mod approval;
mod audit;
pub mod capabilities;
pub mod cli;
mod conversation;
mod disk;
pub mod event;
mod fingerprint;
mod home;
mod language;
mod mask;
mod os;
mod pipeline;
mod programs;
mod reply;
mod repository;
pub mod rules;
mod runtime;
mod serve;
mod setup;
pub mod shell;
mod text;
mod tidy;
mod units;
pub mod variables;
mod verdict;
mod watchdog;
