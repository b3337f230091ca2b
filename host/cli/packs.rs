//! `wasm-hook sync`, and the part of `add` that is about packs

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};

use super::{
    terminal::{bold, confirm, out},
    trust,
};
use crate::{
    home::{self, Home},
    manage::{
        self,
        packs::{self, Pack},
    },
    rules::packs::PackName,
    runtime::Runtime,
    text,
};

#[derive(clap::Args)]
pub struct SyncArgs {
    /// Move each pack on to what its source has now, and write its new digest into the config
    #[arg(long)]
    update: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// A config that lists packs.
pub struct Owner {
    pub config: PathBuf,
    /// Where its relative folders start.
    base: PathBuf,
    is_project: bool,
}

impl Owner {
    pub fn user(home: &Home) -> Self {
        Self {
            config: home.config(),
            base: home.path().to_owned(),
            is_project: false,
        }
    }

    pub fn project() -> Result<Self> {
        let base = manage::current_project()?;
        Ok(Self {
            config: base.join(home::FOLDER).join("config.toml"),
            base,
            is_project: true,
        })
    }

    fn list(&self, name: &PackName, pack: &Pack) -> Result<()> {
        packs::list(&self.config, name, &pack.listing)?;
        out!("Listed `{}` in `{}`.", name.0, self.config.display());
        if self.is_project {
            out!("It runs after `wasm-hook trust --project`, for you and for each teammate.");
        }
        Ok(())
    }

    /// Fetches and shows the listed packs that are not installed.
    pub fn review_missing(&self, home: &Home) -> Result<Vec<Pack>> {
        let mut missing = Vec::new();
        for (name, listing) in packs::listed(&self.config)? {
            if Pack::installed(home, &listing).is_none() {
                let pack = Pack::fetch_listed(&listing, &self.base)
                    .with_context(|| format!("pack `{}`", name.0))?;
                review(home, &name, &pack, None)?;
                missing.push(pack);
            }
        }
        Ok(missing)
    }
}

pub fn add(home: &Home, args: &super::add::AddArgs) -> Result<()> {
    let owner = if args.project {
        Owner::project()?
    } else {
        Owner::user(home)
    };
    let address = packs::lasting_address(&args.source, &owner.base)?;
    let name = args
        .name
        .as_deref()
        .unwrap_or(packs::default_name(&address));
    let name = PackName::try_from(name.to_owned())
        .map_err(|why| anyhow!("{why}\nhint: choose one with `--name`"))?;
    let pack = Pack::fetch(&address, None, &owner.base)?;
    if let Some(digest) = &args.sha256 {
        pack.verify(digest)?;
    }
    let old = packs::listed(&owner.config)?.remove(&name);
    if let Some(old) = &old {
        ensure!(
            packs::is_same_source(&old.source, &address),
            "a pack from `{}` is already listed as `{}`\nhint: choose another `--name`, or remove that one",
            old.source,
            name.0
        );
    }
    review(
        home,
        &name,
        &pack,
        old.and_then(|old| Pack::installed(home, &old)).as_ref(),
    )?;
    confirm("Add this pack?", args.yes)?;
    pack.install(home)?;
    owner.list(&name, &pack)
}

pub fn sync(home: &Home, args: &SyncArgs) -> Result<()> {
    let mut changes = 0;
    for owner in [Owner::user(home), Owner::project()?] {
        if args.update {
            changes += update(home, &owner, args.yes)?;
        }
        let missing = owner.review_missing(home)?;
        if !missing.is_empty() {
            confirm("Install?", args.yes)?;
        }
        for pack in &missing {
            pack.install(home)?;
        }
        changes += missing.len();
    }
    match changes {
        0 => out!("Every listed pack is installed."),
        _ => out!("Installed {changes} pack(s)."),
    }
    Ok(())
}

/// Returns how many packs have moved on.
fn update(home: &Home, owner: &Owner, yes: bool) -> Result<usize> {
    let mut count = 0;
    for (name, listing) in packs::listed(&owner.config)? {
        let pack = Pack::fetch(&listing.source, None, &owner.base)?;
        if pack.listing.digest != listing.digest {
            review(home, &name, &pack, Pack::installed(home, &listing).as_ref())?;
            confirm("Update it?", yes)?;
            pack.install(home)?;
            owner.list(&name, &pack)?;
            count += 1;
        }
    }
    Ok(count)
}

/// Shows how the grants change, and then each file that does.
fn review(home: &Home, name: &PackName, pack: &Pack, old: Option<&Pack>) -> Result<()> {
    let runtime = Runtime::new(home);
    out!(
        "{} from {}",
        bold(format!("pack {}", name.0)),
        text::one_line(&pack.listing.source, 300)
    );
    out!("  {}", pack.listing.digest);
    let (now, before) = (
        pack.grants()?,
        old.map(Pack::grants).transpose()?.unwrap_or_default(),
    );
    for grant in now.difference(&before) {
        out!("  NEW GRANT: {}", text::one_line(grant, 300));
    }
    for grant in before.difference(&now) {
        out!("  grant dropped: {}", text::one_line(grant, 300));
    }
    let old_files = old.iter().flat_map(|old| old.files.0.keys());
    for path in old_files.filter(|path| !pack.files.0.contains_key(*path)) {
        out!("  removed: {}", text::one_line(path, 200));
    }
    out!("");
    let old_rules = old.map(Pack::rules).unwrap_or_default();
    for rule in pack.rules() {
        if !old_rules
            .iter()
            .any(|old| old.path == rule.path && old.pin() == rule.pin())
        {
            trust::review(&runtime, &rule)?;
        }
    }
    let old_programs = old.map(Pack::programs).unwrap_or_default();
    for (path, text) in pack
        .programs()
        .iter()
        .filter(|program| !old_programs.contains(program))
    {
        trust::print_program(path.as_ref(), text);
    }
    Ok(())
}
