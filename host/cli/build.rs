//! `wasm-hook build`

use std::path::PathBuf;

use anyhow::Result;

use super::terminal::out;
use crate::{home::Home, manage::build};

#[derive(clap::Args)]
pub struct Args {
    /// The rule's folder: one with `Cargo.toml`, `rule.py`, `component.mjs` or `NAME.js`
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let rule = build::run(home, &args.folder)?;
    out!(
        "`{}` is ready. `wasm-hook check` runs its cases.",
        rule.display()
    );
    Ok(())
}
