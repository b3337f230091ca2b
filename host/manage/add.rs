//! Puts a rule into the user's own folder, and takes it out again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::{backups::back_up, download};
use crate::{
    home::{self, Home},
    rules::{
        manifest_beside,
        pins::{self, Pins},
        source::{self, Source},
    },
    system::{
        disk::{self, Sync},
        os,
    },
};

/// Reads or downloads a rule, and holds it against each digest that is given. `address` may end in `@DIGEST`.
pub fn fetch(address: &str, sha256: Option<&str>, manifest_sha256: Option<&str>) -> Result<Source> {
    let (address, inline_sha256) = split_digest(address);
    let mut source = read_or_download(address)?;
    if is_program(&source.path)
        || (source.path.extension().is_none() && source.bytes.starts_with(b"#!"))
    {
        source.path.set_extension(source::HOOK_EXTENSION);
    }
    let actual = source.pin();
    for digest in [sha256, inline_sha256].into_iter().flatten() {
        download::verify("the rule", digest, &actual.sha256)?;
    }
    if let Some(digest) = manifest_sha256 {
        let actual = actual.manifest_sha256.as_deref().unwrap_or("no manifest");
        download::verify("the manifest", digest, actual)?;
    }
    Ok(source)
}

/// Whether a file is in a language that Claude Code's hooks are written in, and rules are not.
fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["sh", "bash", "zsh", "py", "rb", "pl"]
            .iter()
            .any(|known| ending == *known)
    })
}

fn split_digest(address: &str) -> (&str, Option<&str>) {
    let is_digest =
        |text: &str| text.trim_start_matches("sha256:").len() == 64 && !text.contains(['/', '.']);
    match address.rsplit_once('@') {
        Some((address, digest)) if is_digest(digest) => (address, Some(digest)),
        _ => (address, None),
    }
}

fn read_or_download(address: &str) -> Result<Source> {
    let url = match Url::parse(address) {
        // A scheme of one letter is a Windows drive.
        Ok(url) if url.scheme().len() > 1 => url,
        _ => return Source::read(&home::expand(address.as_ref())),
    };
    let file_name = url.path_segments().and_then(Iterator::last);
    let path = PathBuf::from(file_name.unwrap_or_default());
    ensure!(
        source::is_rule(&path) || source::is_toml(&path) || is_program(&path),
        "`{address}` does not name a `.toml`, `.js` or `.wasm` file"
    );
    let mut manifest_url = url.clone();
    manifest_url.set_path(&manifest_beside(url.path().as_ref()).to_string_lossy());
    let bytes =
        download::get(address)?.with_context(|| format!("there is nothing at `{address}`"))?;
    let manifest = if source::is_toml(&path) {
        None
    } else {
        download::get(manifest_url.as_str())?
    };
    Ok(Source::new(path, bytes, manifest))
}

/// A rule that can be added, once the user agrees.
pub struct Addition<'a> {
    pub name: String,
    source: &'a Source,
    /// The files of the rule that has this name now.
    replaced: Vec<PathBuf>,
}

impl<'a> Addition<'a> {
    /// Fails if the rule would never run, or would replace one that the user wrote.
    pub fn plan(home: &Home, source: &'a Source) -> Result<Self> {
        let name = source::name(&source.path);
        ensure!(
            !source::is_set_aside(&source.path)
                && (!source::is_toml(&source.path) || !name.contains('.')),
            "a file named `{name}` would be passed over as a helper or a test\nhint: rename it"
        );
        let pinned = Pins::load(home)?.pins;
        let replaced = files_of(home, &name);
        for path in &replaced {
            if source::is_rule(path) && !pinned.contains_key(&pins::key(path)) {
                bail!(
                    "you already have a rule of your own at `{}`\nhint: rename one of them, or run `wasm-hook remove {name}` first",
                    path.display()
                );
            }
        }
        Ok(Self {
            name,
            source,
            replaced,
        })
    }

    pub fn is_replacement(&self) -> bool {
        !self.replaced.is_empty()
    }

    pub fn apply(&self, home: &Home) -> Result<()> {
        os::create_private_dir(&home.rules())?;
        let file_name = self.source.path.file_name().unwrap_or_default();
        let path = pins::key(&home.rules().join(file_name));
        for old in &self.replaced {
            back_up(home, old, &fs::read(old)?)?;
        }

        // The pin goes first, so that a half-written rule has no grants.
        let pin = self.source.pin().clone();
        Pins::change(home, |pins| pins.pins.insert(path.clone(), pin))?;
        let mut files = Vec::new();
        if let Some(manifest) = &self.source.manifest_bytes {
            files.push((manifest_beside(&path), manifest));
        }
        files.push((path, &self.source.bytes));
        for (path, bytes) in &files {
            disk::replace(path, bytes, Sync::Wait)?;
        }

        // The old files go last, so that there is never no rule.
        for old in &self.replaced {
            if !files.iter().any(|(path, _)| path == old) {
                discard(home, old)?;
            }
        }
        Ok(())
    }
}

/// The rule files and manifest of that name in the user's folder.
fn files_of(home: &Home, name: &str) -> Vec<PathBuf> {
    let is_part = |path: &PathBuf| {
        source::name(path) == name && (source::is_rule(path) || *path == manifest_beside(path))
    };
    disk::children(&disk::resolve(&home.rules()))
        .into_iter()
        .filter(is_part)
        .collect()
}

fn discard(home: &Home, path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove `{}`", path.display()))?;
    Pins::change(home, |pins| pins.pins.remove(path))?;
    Ok(())
}

/// Backs up and removes the rule of that name or file name, and returns its name.
pub fn remove(home: &Home, name: &str) -> Result<String> {
    let path = Path::new(name);
    let name = if source::is_rule(path) || source::is_toml(path) {
        source::name(path)
    } else {
        name.to_owned()
    };
    let mut files = files_of(home, &name);
    ensure!(
        !files.is_empty(),
        "there is no rule `{name}` in `{}`\nhint: a project's pack goes with `--project`, and a built-in or a project's rule is switched off with `wasm-hook disable`",
        home.rules().display()
    );
    // The manifest goes last, so that the rule never runs without it.
    files.sort_by_key(|path| !source::is_rule(path));
    for path in &files {
        if let Ok(bytes) = fs::read(path) {
            back_up(home, path, &bytes)?;
        }
    }
    for path in &files {
        discard(home, path)?;
    }
    Ok(name)
}
