//! Fetches packs, and lists them in a config.
//!
//! Say that the user runs `wasm-hook add --project https://example.com/guard.git`. [`Pack::fetch`] reads the files at
//! that repository's head, and `cli` shows their rules. After a yes, [`Pack::install`] stores them, and [`list`] writes
//! the commit and the digest into the project's config. A teammate's `sync` then gets those very files, or nothing.

mod git;
mod oci;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use toml_edit::{Item, value};

use super::download;
use crate::{
    home::{self, Home},
    rules::{
        config::{self, Config},
        manifest_beside,
        packs::{self, Files, Listing, PackName, Packs},
        programs,
        source::{self, Source},
    },
    system::{
        disk::{self, Sync},
        os,
    },
};

/// Whether `add` is to take an address for a pack's.
pub fn is_pack(address: &str) -> bool {
    address.starts_with(oci::SCHEME)
        || git::is_repository(address)
        || home::expand(address.as_ref()).is_dir()
}

/// The name that a pack gets if the user gives none.
pub fn default_name(address: &str) -> &str {
    let place = address
        .split('#')
        .next()
        .unwrap_or(address)
        .trim_end_matches(['/', '\\']);
    let last = place.rsplit(['/', '\\']).next().unwrap_or(place);
    last.split(['.', ':', '@']).next().unwrap_or(last)
}

/// Whether two addresses differ at most in their branch, tag or digest.
pub fn is_same_source(one: &str, other: &str) -> bool {
    let place = |address: &str| {
        let address = address.split('#').next().unwrap_or(address);
        (
            address.rsplit_once('/').map(|(lead, _)| lead.to_owned()),
            default_name(address).to_owned(),
        )
    };
    place(one) == place(other)
}

/// An address that means the same in any directory. A folder inside `base` is named from there.
pub fn lasting_address(address: &str, base: &Path) -> Result<String> {
    let folder = home::expand(address.as_ref());
    if !folder.is_dir() {
        return Ok(address.to_owned());
    }
    let folder = disk::canonical(&folder)?;
    let inner = folder
        .strip_prefix(disk::resolve(base))
        .ok()
        .filter(|inner| !inner.as_os_str().is_empty() && !git::is_repository(address));
    Ok(inner.unwrap_or(&folder).to_string_lossy().into_owned())
}

/// A pack's files, and where they are from.
pub struct Pack {
    pub listing: Listing,
    pub files: Files,
}

impl Pack {
    /// With no `revision`, it is whatever the source has now. A relative folder starts at `base`.
    pub fn fetch(address: &str, revision: Option<&str>, base: &Path) -> Result<Self> {
        let (files, revision) = if address.starts_with(oci::SCHEME) {
            oci::pull(address, revision)?
        } else if git::is_repository(address) {
            git::fetch(address, revision, base)?
        } else {
            (
                Files::read(&base.join(home::expand(address.as_ref())))?,
                None,
            )
        };
        let listing = Listing {
            source: address.to_owned(),
            revision,
            digest: files.digest(),
        };
        let pack = Self { listing, files };
        for (path, text) in pack.programs() {
            programs::parse(path.as_ref(), &text)?;
        }
        ensure!(
            !pack.rules().is_empty() || !pack.programs().is_empty(),
            "there is no rule or program at `{address}`\nhint: a pack keeps them in `rules/` and `programs/`"
        );
        Ok(pack)
    }

    /// The very files that a config lists.
    pub fn fetch_listed(listing: &Listing, base: &Path) -> Result<Self> {
        let pack = Self::fetch(&listing.source, listing.revision.as_deref(), base)?;
        pack.verify(&listing.digest).map_err(|error| anyhow!("{error}\nhint: if its source was changed on purpose, `wasm-hook sync --update` lists the new files"))?;
        Ok(pack)
    }

    pub fn installed(home: &Home, listing: &Listing) -> Option<Self> {
        Some(Self {
            files: packs::installed(home, &listing.digest)?,
            listing: listing.clone(),
        })
    }

    pub fn verify(&self, digest: &str) -> Result<()> {
        download::verify(
            "the pack",
            digest,
            self.listing.digest.trim_start_matches("sha256:"),
        )
    }

    pub fn rules(&self) -> Vec<Source> {
        let files = &self.files.0;
        let mut rules = Vec::new();
        for (name, bytes) in files.iter().filter(|(name, _)| name.starts_with("rules/")) {
            let path = PathBuf::from(name);
            let is_policy = !source::name(&path).contains('.') && source::has_entries(bytes);
            if source::is_set_aside(&path) {
                continue;
            } else if !source::is_toml(&path) {
                let manifest = files
                    .get(&*manifest_beside(&path).to_string_lossy())
                    .cloned();
                rules.push(Source::new(path, bytes.clone(), manifest));
            } else if is_policy {
                rules.push(Source::new(path, bytes.clone(), None));
            }
        }
        rules
    }

    /// Each program's path and text.
    pub fn programs(&self) -> Vec<(&str, String)> {
        let files = self
            .files
            .0
            .iter()
            .filter(|(name, _)| name.starts_with("programs/"));
        files
            .map(|(name, bytes)| (name.as_str(), String::from_utf8_lossy(bytes).into_owned()))
            .collect()
    }

    /// What each rule may do, one grant to a line.
    pub fn grants(&self) -> Result<BTreeSet<String>> {
        let mut lines = BTreeSet::new();
        for rule in self.rules() {
            let mut grants = rule.manifest()?.grant.describe();
            if source::is_command_hook(&rule.path) {
                grants.push("run with your full authority".to_owned());
            }
            let name = source::name(&rule.path);
            lines.extend(grants.iter().map(|grant| format!("`{name}` may {grant}")));
        }
        Ok(lines)
    }

    /// A pack that is half written has the wrong digest, and so does not run.
    pub fn install(&self, home: &Home) -> Result<()> {
        if packs::installed(home, &self.listing.digest).is_some() {
            return Ok(());
        }
        let folder = packs::folder(home, &self.listing.digest);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        os::create_private_dir(&folder.join("rules"))?;
        for (name, bytes) in &self.files.0 {
            disk::replace(&folder.join(name), bytes, Sync::Wait)?;
        }
        Ok(())
    }
}

/// The packs that a config file lists.
pub fn listed(config: &Path) -> Result<Packs> {
    Ok(Config::parse(&disk::read_text(config)?.unwrap_or_default(), config)?.packs)
}

pub fn list(config: &Path, PackName(name): &PackName, listing: &Listing) -> Result<()> {
    config::edit(config, |document| {
        let packs = config::section(document, "packs");
        let entry = packs[name].or_insert(toml_edit::table());
        entry["source"] = value(&listing.source);
        entry["revision"] = listing.revision.as_ref().map_or(Item::None, value);
        entry["digest"] = value(&listing.digest);
        Ok(())
    })
}

/// Takes a pack out of a config, and returns whether it was there.
pub fn unlist(config: &Path, name: &str) -> Result<bool> {
    let is_listed =
        listed(config).is_ok_and(|packs| packs.contains_key(&PackName(name.to_owned())));
    if is_listed {
        config::edit(config, |document| {
            document["packs"][name] = Item::None;
            Ok(())
        })?;
    }
    Ok(is_listed)
}
