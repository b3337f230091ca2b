//! `wasm-hook except`

use anyhow::Result;
use jiff::Timestamp;
use toml_edit::Table;

use super::terminal::{confirm, indented, out};
use crate::{
    home::Home,
    manage::{except, log},
    text::units::Age,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only show the exception
    #[arg(long)]
    dry_run: bool,
    /// Only for this long, such as `2h` or `7d`
    #[arg(long = "for", value_name = "LENGTH")]
    length: Option<Age>,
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
    except::ensure_unmanaged(home, &entry)?;
    let mut tables = except::tables(&entry)?;
    if let Some(Age(length)) = args.length {
        let until = format!("{:.0}", Timestamp::now().checked_add(length)?);
        for table in &mut tables {
            table["until"] = toml_edit::value(&until);
        }
    }
    out!("{}\n", show(&tables));
    if args.dry_run {
        return Ok(());
    }
    confirm("Add this to your config?", args.yes)?;
    except::save(home, tables)?;
    out!("Written to `{}`.", home.config().display());
    Ok(())
}
