//! The first and last stage: from an agent's payload to an [`Event`](crate::event::Event), and from a verdict to its reply.
//!
//! Say that Gemini CLI sends `{"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", …}`.
//! [`Call::decode`] recognises the sender, and its adapter's tables turn that into a `PreToolUse` event of a shell
//! tool. When the rules have answered, [`Call::fit`] reduces the verdict to what Gemini acts on at that event, and
//! [`Agent::encode`] writes it in Gemini's form.
//!
//! `adapters` has one file for each agent, and `protocol` has what they share. Their files of logins are listed
//! with all others, in `host/paths`.

mod adapters;
mod decode;
mod fit;
pub mod hook_files;
mod protocol;
mod rewrite;
mod sample;

pub use self::{
    adapters::{ALL, DEFAULT, generic::UNKNOWN, named},
    decode::{Call, Hint, MAX_PAYLOAD},
    fit::Undelivered,
    protocol::{
        Agent, Answer, Carries, Decision, EventSpec, Registered, exit_code, output,
        payload::parse as parse_json, plugin, registration, transcripts,
    },
    sample::Sample,
};

/// Whether some agent has an event of this name, in either spelling; if so, its common name.
pub fn common_event_name(name: &str) -> Option<&'static str> {
    ALL.iter()
        .find_map(|agent| agent.spec(name))
        .map(|spec| spec.name)
}
