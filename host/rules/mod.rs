//! Which rules there are, how far each is trusted, and which of them an event concerns.
//!
//! A [`Selection`] says where to look. `discover` reads the rules there, and compares each with the user's
//! *pins*: the hashes of the files that they have reviewed. `configure` applies the config files. The resulting
//! [`RuleSet`] is cached with a stamp of every file that went into it, so most calls only look at those stamps.
//!
//! Say that a cloned project has `.wasm-hook/rules/deploy.js`, whose manifest asks to read `.env`. It is found as
//! `project:deploy`. It has no pin, so it gets no grant and is skipped. After `wasm-hook trust --project` it has
//! its grant, and *wakes*, which is to say that it is run, for each event that its `[when]` table matches.

mod allowance;
pub mod builtin;
mod cache;
pub mod config;
mod configure;
mod discover;
mod edits;
pub mod exception;
mod load;
pub mod managed;
pub mod manifest;
pub mod packs;
pub mod pins;
pub mod policy;
pub mod programs;
pub mod reviewed;
mod rule;
mod selection;
pub mod source;
mod stamps;
mod stray;
mod toml;
mod when;

pub use self::{
    cache::CachedRules,
    load::RuleSet,
    manifest::manifest_beside,
    rule::{Code, OnFailure, Origin, Rule, Trust},
    selection::Selection,
    toml::parse_toml,
};
