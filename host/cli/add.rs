//! `wasm-hook add` and `remove`

use anyhow::Result;

use super::{
    terminal::{confirm, out},
    trust,
};
use crate::{
    home::Home,
    manage::add::{self, Addition},
    text,
};

#[derive(clap::Args)]
pub struct AddArgs {
    /// The SHA-256 that the rule must have; `SOURCE@DIGEST` says the same
    #[arg(long, value_name = "DIGEST")]
    sha256: Option<String>,
    /// The SHA-256 that its manifest must have
    #[arg(long, value_name = "DIGEST")]
    manifest_sha256: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// The path or HTTPS URL of a `.wasm` or `.js` file; its manifest is the `.toml` file beside it
    source: String,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    /// The rule's name, as `wasm-hook list` shows it
    name: String,
}

pub fn add(home: &Home, args: &AddArgs) -> Result<()> {
    let source = add::fetch(
        &args.source,
        args.sha256.as_deref(),
        args.manifest_sha256.as_deref(),
    )?;
    trust::review(home, &source)?;
    let addition = Addition::plan(home, &source)?;
    let question = if addition.is_replacement() {
        "Replace the rule of that name with this one?"
    } else {
        "Add this rule?"
    };
    confirm(question, args.yes)?;
    addition.apply(home)?;
    out!(
        "Added `{}`. It runs from the next call on.",
        text::printable(&addition.name)
    );
    Ok(())
}

pub fn remove(home: &Home, args: &RemoveArgs) -> Result<()> {
    let name = add::remove(home, &args.name)?;
    out!(
        "Removed `{}`. A copy is in `{}`.",
        text::printable(&name),
        home.backups().display()
    );
    Ok(())
}
