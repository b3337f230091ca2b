//! What adapters are built from, and the parts of the hook protocol that several agents share.

pub mod agent;
mod answer;
pub mod carries;
pub mod nested;
pub mod output;
pub mod payload;
pub mod registration;
pub mod script;
pub mod tools;
pub mod transcripts;

pub use self::{
    agent::{Agent, EventSpec, Registered},
    answer::{Answer, Decision},
    carries::Carries,
};
