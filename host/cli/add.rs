//! `wasm-hook add` and `remove`

use anyhow::{Result, ensure};

use super::{
    terminal::{confirm, out},
    trust,
};
use crate::{
    home::Home,
    manage::{
        add::{self, Addition},
        packs, probe,
    },
    runtime::Runtime,
    text,
};

#[derive(clap::Args)]
pub struct AddArgs {
    /// The SHA-256 that the rule or the pack must have; for a rule, `SOURCE@DIGEST` says the same
    #[arg(long, value_name = "DIGEST")]
    pub sha256: Option<String>,
    /// The SHA-256 that its manifest must have
    #[arg(long, value_name = "DIGEST")]
    manifest_sha256: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
    /// With `--yes`, also give a rule the grants that a trial call shows it to lack
    #[arg(long)]
    grant: bool,
    /// List the pack in this project's config, for the whole team
    #[arg(long)]
    pub project: bool,
    /// The pack's name; by default, the last part of its address
    #[arg(long)]
    pub name: Option<String>,
    /// The path or HTTPS URL of a rule or a Claude Code hook; or a pack's folder, git URL or `oci://` address
    pub source: String,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    /// Take the pack out of this project's config
    #[arg(long)]
    project: bool,
    /// The name of a rule, as `wasm-hook list` shows it, or of a pack
    name: String,
}

pub fn add(home: &Home, args: &AddArgs) -> Result<()> {
    if packs::is_pack(&args.source) {
        ensure!(
            args.manifest_sha256.is_none(),
            "a pack has one digest, which `--sha256` checks"
        );
        return super::packs::add(home, args);
    }
    ensure!(
        !args.project && args.name.is_none(),
        "`--project` and `--name` are for packs\nhint: copy a single rule into `.wasm-hook/rules/`"
    );
    let mut source = add::fetch(
        &args.source,
        args.sha256.as_deref(),
        args.manifest_sha256.as_deref(),
    )?;
    let missing = trust::review(&Runtime::new(home), &source)?;
    // Nobody has seen these grants when `--yes` is typed.
    let adds_grants = !missing.is_empty() && (args.grant || !args.yes);
    if adds_grants {
        source = probe::with_grants(&source, missing)?;
    } else if !missing.is_empty() {
        out!("Those grants are not given. To give them, add the rule again with `--grant`.");
    }
    let addition = Addition::plan(home, &source)?;
    let question = if addition.is_replacement() {
        "Replace the rule of that name with this one"
    } else {
        "Add this rule"
    };
    let ending = if adds_grants {
        ", and give it those grants too?"
    } else {
        "?"
    };
    confirm(&format!("{question}{ending}"), args.yes)?;
    addition.apply(home)?;
    out!(
        "Added `{}`. It runs from the next call on.",
        text::printable(&addition.name)
    );
    Ok(())
}

pub fn remove(home: &Home, args: &RemoveArgs) -> Result<()> {
    let config = if args.project {
        super::packs::Owner::project()?.config
    } else {
        home.config()
    };
    if packs::unlist(&config, &args.name)? {
        out!(
            "Took the pack `{}` out of `{}`.",
            args.name,
            config.display()
        );
        return Ok(());
    }
    ensure!(!args.project, "this project lists no pack `{}`", args.name);
    let name = add::remove(home, &args.name)?;
    out!(
        "Removed `{}`. A copy is in `{}`.",
        text::printable(&name),
        home.backups().display()
    );
    Ok(())
}
