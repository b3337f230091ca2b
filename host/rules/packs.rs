//! Packs: folders of rules and programs that a config lists by digest.
//!
//! Each lies in `~/.wasm-hook/packs/DIGEST`. Only `add`, `sync` and `trust` put one there, after the user's review.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use gix_object::bstr::ByteSlice;
use serde::Deserialize;

use super::{discover::Discovery, rule::Origin};
use crate::{
    home::Home,
    system::disk,
    text::{self, units::Size},
};

/// The folders of a pack.
pub const PARTS: [&str; 2] = ["rules", "programs"];
pub const MAX_SIZE: Size = Size::mib(64);
const MAX_FILES: usize = 500;

pub type Packs = BTreeMap<PackName, Listing>;

/// A pack's entry in a config.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listing {
    pub source: String,
    /// The commit or the OCI manifest that the source stood at.
    pub revision: Option<String>,
    /// See [`Files::digest`].
    pub digest: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PackName(pub String);

impl TryFrom<String> for PackName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = (1..=40).contains(&name.len())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_plain || ["builtin", "project", "managed"].contains(&name.as_str()) {
            return Err(
                "a pack's name is up to 40 letters, digits, `-` and `_`, and not `builtin`, `project` or `managed`",
            );
        }
        Ok(Self(name))
    }
}

/// A pack's files, by paths such as `rules/deploy.js`.
#[derive(Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    /// Reads a pack's folder. One with no `rules` folder has its rules at the top.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files = Self::default();
        for part in PARTS {
            let inner = folder.join(part);
            ensure!(
                !inner.is_symlink(),
                "the pack's `{part}` is a link, so nothing was installed"
            );
            let inner = if part == "rules" && !inner.exists() {
                folder
            } else {
                &inner
            };
            for path in disk::children(inner)
                .iter()
                .filter(|path| Self::wants(path))
            {
                let name = format!(
                    "{part}/{}",
                    path.file_name().unwrap_or_default().to_string_lossy()
                );
                ensure!(
                    !path.is_symlink(),
                    "the pack's `{name}` is a link, so nothing was installed"
                );
                files.add(&name, disk::read(path, MAX_SIZE)?.unwrap_or_default())?;
            }
        }
        Ok(files)
    }

    /// Whether a file is of a kind that a pack keeps.
    pub fn wants(path: &Path) -> bool {
        path.extension().is_some_and(|ending| {
            ["toml", "js", "wasm", "hook"]
                .iter()
                .any(|kept| ending == *kept)
        })
    }

    pub fn add(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        let is_plain =
            |name: &str| !name.contains(['/', '\\', ':']) && !name.contains(char::is_control);
        ensure!(
            path.split_once('/')
                .is_some_and(|(part, name)| PARTS.contains(&part)
                    && is_plain(name)
                    && Self::wants(name.as_ref())),
            "the pack's `{}` lies outside its `rules` and `programs`, so nothing was installed",
            text::one_line(path, 200)
        );
        // A checkout may change line ends, and must not change the digest.
        let bytes = if path.ends_with(".wasm") {
            bytes
        } else {
            bytes.replace("\r\n", "\n")
        };
        self.0.insert(path.to_owned(), bytes);
        let size: usize = self.0.values().map(Vec::len).sum();
        ensure!(
            self.0.len() <= MAX_FILES && size as u64 <= MAX_SIZE.0,
            "the pack has more than {MAX_FILES} files or {MAX_SIZE}, so nothing was installed"
        );
        Ok(())
    }

    /// The SHA-256 of what `sha256sum` prints for the files, in the order of their paths.
    pub fn digest(&self) -> String {
        let lines = self
            .0
            .iter()
            .map(|(path, bytes)| format!("{}  {path}\n", text::sha256(bytes)));
        format!("sha256:{}", text::sha256(lines.collect::<String>()))
    }
}

/// Where the pack with a digest is, or would be.
pub fn folder(home: &Home, digest: &str) -> PathBuf {
    let digits = digest
        .trim_start_matches("sha256:")
        .chars()
        .filter(char::is_ascii_hexdigit);
    home.path()
        .join("packs")
        .join(format!("{:0>64}", digits.take(64).collect::<String>()))
}

/// The files with a digest, if they are there and whole.
pub fn installed(home: &Home, digest: &str) -> Option<Files> {
    Files::read(&folder(home, digest))
        .ok()
        .filter(|files| !files.0.is_empty() && files.digest() == digest)
}

pub(super) fn add_users(found: &mut Discovery, packs: &Packs) {
    add(found, packs, "");
}

pub(super) fn add_projects(found: &mut Discovery, packs: &Packs) {
    add(found, packs, "project:");
}

fn add(found: &mut Discovery, packs: &Packs, prefix: &str) {
    for (PackName(name), listing) in packs {
        let folder = folder(found.home, &listing.digest);
        // A missing file, or an edit that spoils the digest, must be noticed when it is mended.
        for part in PARTS.map(|part| folder.join(part)) {
            found.stamps.record(&part);
            disk::children(&part)
                .iter()
                .for_each(|file| found.stamps.record(file));
        }
        let first = found.rules.len();
        if installed(found.home, &listing.digest).is_none()
            || found
                .add_folder(&folder.join("rules"), Origin::Pack)
                .is_err()
        {
            found.warn(format!("the pack `{name}` is missing or damaged, so its rules do not run; run `wasm-hook sync`"));
            continue;
        }
        for rule in &mut found.rules[first..] {
            rule.name = format!("{prefix}{name}:{}", rule.name);
        }
        found.pack_folders.insert(folder);
    }
}
