//! `wasm-hook clean`

use anyhow::Result;

use super::terminal::out;
use crate::{audit, home::Home, manage::clean, text};

#[derive(clap::Args)]
pub struct Args {
    /// How many log files to keep
    #[arg(long, short = 'n', default_value_t = audit::KEPT_FILES, value_name = "N")]
    max_files: usize,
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
    Ok(())
}
