//! `wasm-hook clean`

use anyhow::Result;

use super::terminal::out;
use crate::{
    audit,
    home::Home,
    manage::{self, clean},
    text::{self, units::Size},
    undo::{store::Store, trim},
};

#[derive(clap::Args)]
pub struct Args {
    /// How many log files to keep
    #[arg(long, short = 'n', default_value_t = audit::KEPT_FILES, value_name = "N")]
    max_files: usize,
    /// Also remove all that is saved for undo, however recent
    #[arg(long)]
    undo: bool,
    /// Only show what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let files = clean::leftovers(home, args.max_files);
    for file in &files {
        if !args.dry_run {
            file.remove()?;
        }
        out!("{}", text::printable(&file.path.to_string_lossy()));
    }
    let done = if args.dry_run {
        "Would remove"
    } else {
        "Removed"
    };
    let bytes: u64 = files.iter().map(|file| file.bytes).sum();
    out!(
        "{done} {} file(s), {:.1} MB.",
        files.len(),
        bytes as f64 / 1e6
    );

    let store = Store::of(home);
    if store.path().exists() {
        let settings = if args.undo {
            None
        } else {
            Some(manage::undo::settings(home)?)
        };
        let trimmed = trim::run(&store, settings.as_ref(), args.dry_run)?;
        out!(
            "{done} {} undo checkpoint(s), {}.",
            trimmed.checkpoints,
            Size(trimmed.bytes).rounded()
        );
    }
    Ok(())
}

/// What the hook starts when undo's store has grown too large or too old.
pub fn trim_in_background(home: &Home) -> Result<()> {
    trim::run(
        &Store::of(home),
        Some(&manage::undo::settings(home)?),
        false,
    )?;
    Ok(())
}
