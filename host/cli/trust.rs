//! `wasm-hook trust`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{
    list,
    terminal::{bold, confirm, indented, out},
};
use crate::{
    home::{
        Home, {self},
    },
    rules::{
        Origin, Rule, Trust,
        config::Config,
        pins::{
            Pin, Pins, {self},
        },
        source::{
            Source, {self},
        },
    },
    runtime::Runtime,
    system::disk,
    text,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Args {
    /// This project's rules and config
    #[arg(long, group = "what")]
    project: bool,
    /// Show what is trusted
    #[arg(long, group = "what", exclusive = true)]
    list: bool,
    /// End the trust instead
    #[arg(long)]
    revoke: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Rule files, or folders of them
    #[arg(value_name = "RULE", group = "what")]
    rules: Vec<PathBuf>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    if args.list {
        return list(home);
    }
    let folder = args
        .project
        .then(|| super::current_project().map(|root| disk::resolve(&root).join(home::FOLDER)))
        .transpose()?;
    let named = args
        .rules
        .iter()
        .flat_map(|path| source::files_at(&home::expand(path)))
        .map(|path| pins::key(&path));
    if args.revoke {
        return revoke(home, &named.chain(folder).collect::<Vec<_>>());
    }
    let of_project = folder
        .iter()
        .map(|folder| folder.join("rules"))
        .filter(|rules| rules.is_dir())
        .flat_map(|rules| source::files_at(&rules));
    let mut pins = Vec::new();
    for path in named.chain(of_project) {
        pins.push((path.clone(), review(home, &Source::read(&path)?)?));
    }
    if let Some(path) = folder.as_ref().map(|folder| folder.join("config.toml")) {
        pins.extend(review_config(&path)?.map(|pin| (path, pin)));
    }
    ensure!(
        !pins.is_empty(),
        "there is nothing to trust there\nhint: a project keeps its rules in `.wasm-hook/rules/`"
    );
    confirm("Trust all of this?", args.yes)?;
    let count = pins.len();
    Pins::change(home, |all| all.extend(pins))?;
    out!("Trusted {count} file(s). Any edit ends the trust.");
    Ok(())
}

/// Shows what a rule asks for, and compiles it. The pin is of the very bytes that were shown.
pub fn review(home: &Home, source: &Source) -> Result<Pin> {
    let (pin, name) = (source.pin().clone(), source::name(&source.path));
    let code = Ok(source.code()?);
    let rule = Rule {
        name,
        origin: Origin::Named,
        trust: Trust::Unpinned,
        enabled: true,
        path: Some(source.path.clone()),
        manifest: source.manifest()?,
        code,
    };
    out!(
        "{}\n{}",
        bold(text::one_line(&rule.name, 80)),
        list::particulars(&rule)
    );
    out!(
        "  always: see each call that wakes it, refuse it, and send text to you and to the model\n  sha256: {}",
        pin.sha256
    );
    pin.manifest_sha256
        .iter()
        .for_each(|digest| out!("  its manifest's: {digest}"));
    out!("");
    Runtime::new(home)
        .prepare_from(&rule, &source.bytes)
        .with_context(|| format!("rule `{}` cannot be loaded", rule.name))?;
    Ok(pin)
}

fn review_config(path: &Path) -> Result<Option<Pin>> {
    let Some(text) = disk::read_text(path)? else {
        return Ok(None);
    };
    let config = Config::parse(&text, path)?;
    out!(
        "{}\n{}",
        bold(text::printable(&path.to_string_lossy())),
        indented(&text, 4)
    );
    for (name, rule) in &config.rules {
        let name = text::one_line(name, 80);
        rule.enabled
            .inspect(|on| out!("  switches `{name}` {}", if *on { "on" } else { "OFF" }));
        rule.grant
            .describe()
            .iter()
            .for_each(|grant| out!("  lets `{name}` {grant}"));
    }
    out!(
        "  makes {} exception(s)\n",
        config.except.len()
            + config
                .rules
                .values()
                .map(|rule| rule.off.len())
                .sum::<usize>()
    );
    Ok(Some(Pin::of_config(&text)))
}

fn list(home: &Home) -> Result<()> {
    let pins = Pins::load(home)?.pins;
    if pins.is_empty() {
        out!("Nothing is pinned.");
    }
    for (path, pin) in pins {
        let is_config = path
            .extension()
            .is_some_and(|extension| extension == "toml");
        let actual = match is_config {
            true => disk::read_text(&path).ok().flatten().map(|text| Pin {
                sha256: text::sha256(text),
                manifest_sha256: None,
            }),
            false => Source::read(&path).ok().map(|source| source.pin().clone()),
        };
        let state = actual.map_or(
            "missing",
            |actual| if actual == pin { "trusted" } else { "changed" },
        );
        out!(
            "{state}  {:.12}  {}",
            text::printable(&pin.sha256),
            text::one_line(&path.to_string_lossy(), 4096)
        );
    }
    Ok(())
}

fn revoke(home: &Home, places: &[PathBuf]) -> Result<()> {
    let own = disk::resolve(&home.rules());
    let in_own_folder = places
        .iter()
        .find(|place| place.starts_with(&own) && place.exists());
    ensure!(
        in_own_folder.is_none(),
        "all that is in `{}` is trusted\nhint: use `wasm-hook remove` or `wasm-hook disable`",
        own.display()
    );
    let revoked = Pins::change(home, |pins| {
        pins.extract_if(.., |path, _| {
            places.iter().any(|place| path.starts_with(place))
        })
        .count()
    })?;
    ensure!(
        revoked > 0,
        "that is not pinned\nhint: `wasm-hook trust --list` shows what is"
    );
    out!("Revoked {revoked} pin(s).");
    Ok(())
}
