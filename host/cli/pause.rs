//! `wasm-hook pause`

use std::time::Duration;

use anyhow::Result;

use super::terminal::{self, out};
use crate::{
    approval::pause,
    home::Home,
    text::{self, units::Age},
};

#[derive(clap::Args)]
pub struct Args {
    /// End the pause now
    #[arg(long, conflicts_with = "length")]
    end: bool,
    /// How long, such as `10m` or `2h`
    #[arg(required_unless_present = "end")]
    length: Option<Age>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let Some(Age(length)) = args.length else {
        pause::start(home, Duration::ZERO)?;
        out!("The guards ask again.");
        return Ok(());
    };
    terminal::ensure_real("pause")?;
    let end = text::local_time(pause::start(home, length)?);
    out!("Until {end}, what the guards would ask about passes, even where undo cannot save it.");
    out!(
        "Denies, undo, masking and your own rules stay on. `wasm-hook pause --end` ends it sooner."
    );
    Ok(())
}
