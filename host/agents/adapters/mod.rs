//! One file for each agent: the only place that knows its name, its files and its tools.
//!
//! A new agent is one file here, and one entry in [`ALL`].
//!
//! An adapter is mostly tables. For example, a row of `gemini.rs` says that its `BeforeTool` is `PreToolUse`, and
//! which effects it acts on there. The same rows drive `install` and the matrix in `docs/agents.md`.

mod antigravity;
pub mod claude;
mod cline;
mod codebuddy;
mod codex;
mod copilot;
mod crush;
mod cursor;
mod devin;
mod droid;
mod gemini;
pub mod generic;
mod goose;
mod grok;
mod hermes;
mod kilo;
mod kimi;
mod kiro;
mod minimax;
mod openclaw;
mod opencode;
mod pi;
mod qwen;
mod vscode;
mod windsurf;

use super::protocol::Agent;

/// In the order in which they are tested for: an agent comes before those that it imitates.
pub static ALL: [&Agent; 26] = [
    &generic::AGENT,
    &goose::AGENT,
    &kiro::AGENT,
    &windsurf::AGENT,
    &droid::AGENT,
    &crush::AGENT,
    &kimi::AGENT,
    &kilo::AGENT,
    &cline::AGENT,
    &hermes::AGENT,
    &openclaw::AGENT,
    &pi::AGENT,
    &opencode::AGENT,
    &grok::AGENT,
    &cursor::AGENT,
    &antigravity::AGENT,
    &minimax::AGENT,
    &codebuddy::WORKBUDDY,
    &codebuddy::AGENT,
    &qwen::AGENT,
    &gemini::AGENT,
    &codex::AGENT,
    &vscode::AGENT,
    &copilot::AGENT,
    &devin::AGENT,
    &claude::AGENT,
];

/// The agent that `test`, `bench` and `replay` assume.
pub static DEFAULT: &Agent = &claude::AGENT;

/// The agent that `--platform` names.
pub fn named(name: &str) -> Result<&'static Agent, String> {
    let name = if name == "claude" {
        claude::AGENT.name
    } else {
        name
    };
    ALL.into_iter()
        .find(|agent| agent.name == name)
        .ok_or_else(|| {
            format!(
                "`{name}` is not a platform; choose from {}",
                ALL.map(|agent| agent.name).join(", ")
            )
        })
}
