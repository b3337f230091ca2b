//! `wasm-hook update`

use anyhow::Result;

use super::terminal::out;
use crate::manage::update::{self, CURRENT_VERSION, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Where the release's files are, in place of the address that was built in
    #[arg(long, value_name = "URL")]
    from: Option<String>,
    /// Install the release even if it is not newer
    #[arg(long, short)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    match update::run(args.from.as_deref(), args.force)? {
        Outcome::UpToDate => out!("wasm-hook {CURRENT_VERSION} is up to date."),
        Outcome::Deferred { command } => out!(
            "A package manager installed this program. To upgrade it, run `{command}`, or do as you did then."
        ),
        Outcome::Updated { version } => {
            out!("Updated wasm-hook from {CURRENT_VERSION} to {version}.")
        }
    }
    Ok(())
}
