//! `wasm-hook approve`

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};

use super::terminal::{bold, confirm, indented, out};
use crate::{
    approval::ticket::{State, Ticket},
    home::Home,
    language::say,
    text,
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
    let mut ticket =
        ticket.context("no call is waiting with that code; it may have expired\nhint: have the agent try again")?;
    let (agent, dir) = (text::one_line(&ticket.agent, 80), text::one_line(&ticket.dir, 4096));
    out!("{}", bold(say!("{agent} wants to do this in {dir}:", "{agent} 想在 {dir} 中执行：")));
    out!("\n{}\n\n{}\n", indented(&ticket.subject, 4), indented(&ticket.reason, 0));
    confirm(&say!("Let it through once?", "允许执行一次吗？"), false)?;
    ticket.state = State::Approved;
    ticket.save(home)?;
    let minutes = State::Approved.lifetime_seconds() / 60;
    out!(
        "{}",
        say!(
            "Approved. Tell the agent to try again within {minutes} minutes.",
            "已批准。请让代理在 {minutes} 分钟内重试。"
        )
    );
    Ok(())
}
