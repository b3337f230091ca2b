//! The `wasm-hook` command. This library exists for the binary and its tests; it is not a public API.
//!
//! A call flows one way, and each folder is one stage of it:
//!
//! 1. [`agents`] decodes an agent's payload into an [`event`].
//!    The crate in `actions` works out what that would do: which files it deletes, which branch it overwrites.
//! 2. [`rules`] finds the rules, works out how far each is trusted, and says which the event concerns.
//! 3. `runtime` runs each of those in a sandbox, with the [`capabilities`] that it was granted.
//! 4. `verdict` merges their effects.
//! 5. `undo` saves what the call could destroy.
//! 6. `approval` puts any question to the user.
//! 7. [`agents`] encodes the reply, and `audit` logs the call.
//!
//! `pipeline` strings the stages together. `serve` runs it in a process that stays up, `manage` does the work of
//! the other commands, and [`cli`] reads arguments and prints.

pub mod agents;
mod approval;
mod audit;
pub mod capabilities;
pub mod cli;
pub mod event;
pub mod home;
mod manage;
mod pipeline;
mod repository;
pub mod rules;
mod runtime;
mod secrets;
mod serve;
mod system;
mod text;
mod undo;
pub mod verdict;
