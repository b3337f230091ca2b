//! `wasm-hook except`

use anyhow::Result;
use toml_edit::Table;

use super::terminal::{confirm, indented, out};
use crate::{
    home::Home,
    manage::{except, log},
};

#[derive(clap::Args)]
pub struct Args {
    /// Only show the exception
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// The id that the block named
    id: String,
}

pub fn show(tables: &[Table]) -> String {
    let texts: Vec<String> = tables
        .iter()
        .map(|table| format!("[[except]]\n{table}"))
        .collect();
    indented(&texts.join("\n"), 2)
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let (entry, _) = log::find(home, &args.id)?;
    let tables = except::tables(&entry)?;
    out!("{}\n", show(&tables));
    if args.dry_run {
        return Ok(());
    }
    confirm("Add this to your config?", args.yes)?;
    except::save(home, tables)?;
    out!("Written to `{}`.", home.config().display());
    Ok(())
}
