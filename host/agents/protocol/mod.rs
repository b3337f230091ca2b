//! What adapters are built from, and the parts of the hook protocol that several agents share.
//!
//! [`Agent`] is the form that each adapter fills in. On the way in, [`payload`], [`tools`] and [`output`] read what
//! was sent. On the way out, an [`Answer`] is what the adapter must encode. [`registration`] describes the agent's
//! settings file, and [`transcripts`] its past conversations.
//!
//! For example, several agents copy Claude Code's reply. Their adapters call [`nested::body`], which writes a deny
//! as `hookSpecificOutput.permissionDecision`, and then add only what they spell differently.

pub mod agent;
mod answer;
pub mod carries;
pub mod exit_code;
pub mod exit_only;
pub mod nested;
pub mod output;
pub mod payload;
pub mod plugin;
pub mod registration;
pub mod script;
pub mod tools;
pub mod transcripts;

pub use self::{
    agent::{Agent, EventSpec, Registered},
    answer::{Answer, Decision},
    carries::Carries,
};
