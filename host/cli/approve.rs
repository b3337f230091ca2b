//! `wasm-hook approve`

use anyhow::{Context, Result};

use super::terminal::{self, bold, confirm, indented, out};
use crate::{
    approval::ticket::{State, Ticket},
    home::Home,
    text,
    text::messages,
};

#[derive(clap::Args)]
pub struct Args {
    /// The code from the agent's message; with none, list the calls that wait
    code: Option<String>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    terminal::ensure_real("approve")?;
    let Some(code) = &args.code else {
        list(home);
        return Ok(());
    };
    let ticket = Ticket::load(home, &code.to_lowercase())
        .filter(|ticket| matches!(ticket.state, State::Waiting | State::Approved));
    let mut ticket = ticket.context(
        "no call is waiting with that code; it may have expired\nhint: have the agent try again",
    )?;
    let agent = text::one_line(&ticket.agent, 80);
    let dir = text::one_line(&ticket.dir, 4096);
    out!("{}", bold(messages::agent_wants(agent, dir)));
    out!(
        "\n{}\n\n{}\n",
        indented(&ticket.subject, 4),
        indented(&ticket.reason, 0)
    );
    confirm(&messages::let_through_once(), false)?;
    ticket.state = State::Approved;
    ticket.save(home)?;
    let minutes = State::Approved.lifetime_seconds() / 60;
    out!("{}", messages::approved(minutes));
    Ok(())
}

fn list(home: &Home) {
    let waiting = Ticket::waiting(home);
    for ticket in &waiting {
        let (agent, subject) = (
            text::one_line(&ticket.agent, 80),
            text::one_line(&ticket.subject, 100),
        );
        out!("{}  {agent}  {subject}", text::one_line(&ticket.code(), 8));
    }
    if waiting.is_empty() {
        out!("No call is waiting.");
    } else {
        out!("\n`wasm-hook approve CODE` shows one in full, and asks.");
    }
}
