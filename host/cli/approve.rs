//! `wasm-hook approve`

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};

use super::terminal::{bold, confirm, indented, out};
use crate::{
    approval::ticket::{State, Ticket},
    home::Home,
    text,
    text::messages,
};

#[derive(clap::Args)]
pub struct Args {
    /// The code from the agent's message
    code: String,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "`approve` needs a real terminal\nhint: the user runs it in their own, not the agent"
    );
    let ticket = Ticket::load(home, &args.code.to_lowercase())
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
