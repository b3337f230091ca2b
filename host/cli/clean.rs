//! `wasm-hook clean`

use std::fs;

use anyhow::{Context, Result};

use super::terminal::out;
use crate::{audit, home::Home, runtime::cache, system::disk, text};

/// Compiled rules that have not been loaded for this long are probably no longer anyone's.
const UNUSED_DAYS: u64 = 30;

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
    let is_unused = |path: &std::path::Path| {
        let age = fs::metadata(path)
            .and_then(|metadata| metadata.accessed())
            .ok()
            .and_then(|time| time.elapsed().ok());
        age.is_some_and(|age| age.as_secs() > UNUSED_DAYS * 86_400)
    };
    let stale = disk::children(&cache::folder(home))
        .into_iter()
        .filter(|path| cache::is_stale(path) || is_unused(path));
    let mut files = audit::surplus(home, args.max_files);
    files.extend(stale);
    files.extend(disk::children(&home.approvals()));
    let mut bytes = 0;
    for path in &files {
        bytes += fs::metadata(path).map_or(0, |metadata| metadata.len());
        if !args.dry_run {
            fs::remove_file(path).with_context(|| format!("cannot remove `{}`", path.display()))?;
        }
        out!("{}", text::printable(&path.to_string_lossy()));
    }
    out!(
        "{} {} file(s), {:.1} MB.",
        if args.dry_run {
            "Would remove"
        } else {
            "Removed"
        },
        files.len(),
        bytes as f64 / 1e6
    );
    Ok(())
}
