//! `wasm-hook add` and `remove`

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::{
    terminal::{confirm, out},
    trust,
};
use crate::{
    capabilities::{Refusal, http},
    home::{
        Home, {self},
    },
    manage,
    rules::{
        manifest_beside,
        pins::{
            Pins, {self},
        },
        source::{
            MAX_COMPONENT, Source, {self},
        },
    },
    system::{
        disk::{
            Sync, {self},
        },
        os,
    },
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

/// The body at a URL; `None` if the server has none.
pub fn download(url: &str) -> Result<Option<Vec<u8>>> {
    let request = http::Request {
        method: "GET".to_owned(),
        url: url.to_owned(),
        ..http::Request::default()
    };
    let starts_local = Url::parse(url).is_ok_and(|url| http::is_local(&url));
    let admit = |url: &Url| {
        (url.scheme() == "https" || (starts_local && http::is_local(url)))
            .then_some(http::Reach::Any)
            .ok_or_else(|| Refusal::always(format!("use `{url}`, which is not HTTPS")))
    };
    let fetched = http::fetch(
        request,
        Instant::now() + Duration::from_secs(300),
        MAX_COMPONENT,
        admit,
    );
    let response = fetched
        .map_err(anyhow::Error::from)
        .and_then(|response| Ok(response?))
        .with_context(|| format!("cannot download `{url}`"))?;
    match response.status {
        200 => Ok(Some(response.body)),
        404 => Ok(None),
        status => bail!("cannot download `{url}`: the server answered {status}"),
    }
}

pub fn verify(what: &str, expected: &str, actual: &str) -> Result<()> {
    let expected = expected.trim_start_matches("sha256:");
    ensure!(
        expected.eq_ignore_ascii_case(actual),
        "{what} is not the one that was expected, so nothing was installed\n  expected {expected}\n  found    {actual}"
    );
    Ok(())
}

fn fetch(address: &str) -> Result<Source> {
    let Some(url) = Url::parse(address)
        .ok()
        .filter(|url| url.scheme().len() > 1)
    else {
        return Source::read(&home::expand(address.as_ref()));
    };
    let path = PathBuf::from(
        url.path_segments()
            .and_then(Iterator::last)
            .unwrap_or_default(),
    );
    ensure!(
        source::is_rule(&path),
        "`{address}` does not name a `.wasm` or `.js` file"
    );
    let mut manifest = url.clone();
    manifest.set_path(&manifest_beside(url.path().as_ref()).to_string_lossy());
    let bytes = download(address)?.with_context(|| format!("there is nothing at `{address}`"))?;
    Ok(Source::new(path, bytes, download(manifest.as_str())?))
}

pub fn add(home: &Home, args: &AddArgs) -> Result<()> {
    let suffix = args.source.rsplit_once('@').filter(|(_, digest)| {
        digest.trim_start_matches("sha256:").len() == 64 && !digest.contains(['/', '.'])
    });
    let source = fetch(suffix.map_or(&args.source, |(address, _)| address))?;
    let actual = source.pin();
    args.sha256
        .as_deref()
        .into_iter()
        .chain(suffix.map(|(_, digest)| digest))
        .try_for_each(|digest| verify("the rule", digest, &actual.sha256))?;
    let actual_manifest = actual.manifest_sha256.as_deref().unwrap_or("no manifest");
    args.manifest_sha256
        .iter()
        .try_for_each(|digest| verify("the manifest", digest, actual_manifest))?;
    let pin = trust::review(home, &source)?;
    let name = source::name(&source.path);
    ensure!(
        source::is_rule(&source.path),
        "a file named `{name}` would be passed over as a helper or a test\nhint: rename it"
    );

    let (known, earlier) = (Pins::load(home)?.pins, files_of(home, &name));
    let is_own_work =
        |path: &&PathBuf| source::is_rule(path) && !known.contains_key(&pins::key(path));
    if let Some(path) = earlier.iter().find(is_own_work) {
        bail!(
            "you already have a rule of your own at `{}`\nhint: rename one of them, or run `wasm-hook remove {name}` first",
            path.display()
        );
    }
    confirm(
        if earlier.is_empty() {
            "Add this rule?"
        } else {
            "Replace the rule of that name with this one?"
        },
        args.yes,
    )?;
    os::create_private_dir(&home.rules())?;
    let path = pins::key(
        &home
            .rules()
            .join(source.path.file_name().unwrap_or_default()),
    );
    let written = [
        Some((path.clone(), &source.bytes)),
        source
            .manifest_bytes
            .as_ref()
            .map(|bytes| (manifest_beside(&path), bytes)),
    ];
    for old in &earlier {
        manage::back_up(home, old, &fs::read(old)?)?;
    }
    // The pin goes first, so that a half-written rule has no grants; the old files go last, so that there is never no rule.
    Pins::change(home, |pins| pins.insert(path.clone(), pin))?;
    written
        .iter()
        .rev()
        .flatten()
        .try_for_each(|(path, bytes)| disk::replace(path, bytes, Sync::Wait))?;
    discard(
        home,
        earlier
            .iter()
            .filter(|old| !written.iter().flatten().any(|(path, _)| path == *old)),
    )?;
    out!(
        "Added `{}`. It runs from the next call on.",
        text::printable(&name)
    );
    Ok(())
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

fn discard<'a>(home: &Home, mut files: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    files.try_for_each(|path| {
        fs::remove_file(path).with_context(|| format!("cannot remove `{}`", path.display()))?;
        Pins::change(home, |pins| drop(pins.remove(path)))
    })
}

pub fn remove(home: &Home, args: &RemoveArgs) -> Result<()> {
    let name = if source::is_rule(Path::new(&args.name)) {
        source::name(args.name.as_ref())
    } else {
        args.name.clone()
    };
    let mut files = files_of(home, &name);
    ensure!(
        !files.is_empty(),
        "there is no rule `{name}` in `{}`\nhint: a built-in or a project's rule is switched off with `wasm-hook disable`",
        home.rules().display()
    );
    // The manifest goes last, so that the rule never runs without it.
    files.sort_by_key(|path| !source::is_rule(path));
    for (path, bytes) in files
        .iter()
        .filter_map(|path| Some((path, fs::read(path).ok()?)))
    {
        manage::back_up(home, path, &bytes)?;
    }
    discard(home, files.iter())?;
    out!(
        "Removed `{}`. A copy is in `{}`.",
        text::printable(&name),
        home.backups().display()
    );
    Ok(())
}
