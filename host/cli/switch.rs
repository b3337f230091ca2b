//! `wasm-hook enable` and `disable`

use anyhow::Result;

use super::terminal::out;
use crate::{
    home::Home,
    manage::{self, switch},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The rules' names, as `wasm-hook list` shows them; `builtin:` may be left out
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
}

pub fn run(home: &Home, args: &Args, enabled: bool) -> Result<()> {
    let rule_set = manage::every_rule(home, &[])?;
    let state = if enabled { "on" } else { "off" };
    for name in &args.names {
        let rule = switch::set(home, &rule_set, name, enabled)?;
        out!("`{}` is {state}.", text::printable(&rule.name));
    }
    Ok(())
}
