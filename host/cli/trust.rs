//! `wasm-hook trust`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{
    list,
    terminal::{bold, confirm, indented, out},
};
use crate::{
    home::Home,
    manage::trust::{self, ConfigReview, PinState, RuleReview, Subjects},
    rules::{pins::Pin, source::Source},
    text,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Args {
    /// This project's rules, programs and config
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
    let subjects = Subjects::find(&args.rules, args.project)?;
    if args.revoke {
        let count = subjects.revoke(home)?;
        out!("Revoked {count} pin(s).");
        return Ok(());
    }
    let mut pins = Vec::new();
    for path in subjects.rules() {
        let pin = review(home, &Source::read(&path)?)?;
        pins.push((path, pin));
    }
    if let Some(path) = subjects.config()
        && let Some(review) = ConfigReview::read(&path)?
    {
        print_config(&path, &review);
        pins.push((path, review.pin()));
    }
    for (path, text) in subjects.programs()? {
        out!("{}", bold(text::printable(&path.to_string_lossy())));
        out!("{}", indented(&text, 4));
        out!("  tells every rule what that program does, and so can make it look harmless\n");
        pins.push((path, Pin::of_config(&text)));
    }
    ensure!(
        !pins.is_empty(),
        "there is nothing to trust there\nhint: a project keeps its rules in `.wasm-hook/rules/`"
    );
    confirm("Trust all of this?", args.yes)?;
    let count = pins.len();
    trust::save(home, pins)?;
    out!("Trusted {count} file(s). Any edit ends the trust.");
    Ok(())
}

/// Shows what a rule asks for, and compiles it. The pin is of the very bytes that were shown.
pub fn review(home: &Home, source: &Source) -> Result<Pin> {
    let review = RuleReview::new(source)?;
    let pin = source.pin();
    out!("{}", bold(text::one_line(&review.rule.name, 80)));
    out!("{}", list::particulars(&review.rule));
    out!("  always: see each call that wakes it, refuse it, and send text to you and to the model");
    out!("  sha256: {}", pin.sha256);
    if let Some(digest) = &pin.manifest_sha256 {
        out!("  its manifest's: {digest}");
    }
    out!("");
    review.compile(home)
}

fn print_config(path: &Path, review: &ConfigReview) {
    out!("{}", bold(text::printable(&path.to_string_lossy())));
    out!("{}", indented(&review.text, 4));
    for (name, rule) in &review.config.rules {
        let name = text::one_line(name, 80);
        if let Some(enabled) = rule.enabled {
            out!("  switches `{name}` {}", if enabled { "on" } else { "OFF" });
        }
        for grant in rule.grant.describe() {
            out!("  lets `{name}` {grant}");
        }
    }
    out!("  makes {} exception(s)\n", review.exception_count());
}

fn list(home: &Home) -> Result<()> {
    let files = trust::pinned_files(home)?;
    if files.is_empty() {
        out!("Nothing is pinned.");
    }
    for file in files {
        let state = match file.state {
            PinState::Trusted => "trusted",
            PinState::Changed => "changed",
            PinState::Missing => "missing",
        };
        let digest = text::printable(&file.pin.sha256);
        let path = text::one_line(&file.path.to_string_lossy(), 4096);
        out!("{state}  {digest:.12}  {path}");
    }
    Ok(())
}
