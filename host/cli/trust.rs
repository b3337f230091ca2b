//! `wasm-hook trust`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{
    list,
    packs::Owner,
    terminal::{self, bold, confirm, indented, out},
};
use crate::{
    capabilities::Grants,
    home::Home,
    manage::{
        probe,
        trust::{self, ConfigReview, PinState, RuleReview, Standing, Subjects},
    },
    rules::{reviewed, source::Source},
    runtime::Runtime,
    text,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Args {
    /// This project's rules, programs and config
    #[arg(long, group = "what")]
    project: bool,
    /// Also trust later edits of its rules that ask for no more grants
    #[arg(long, requires = "project", conflicts_with = "revoke")]
    follow: bool,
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
    let mut agreed = Vec::new();
    let mut unchanged = 0;
    let as_source = |path: &Path, text: &str| Source::new(path.to_owned(), text.into(), None);
    let mut add = |source: Source, describe: &dyn Fn(&Source) -> Result<()>| -> Result<()> {
        let standing = if subjects.is_in_project(&source.path) {
            Standing::of(home, &source)?
        } else {
            Standing::New
        };
        match standing {
            Standing::Unchanged => unchanged += 1,
            Standing::New => describe(&source)?,
            Standing::Edited(texts) => {
                describe(&source)?;
                for (path, old, new) in texts {
                    print_diff(&path, &old, &new);
                }
            }
        }
        agreed.push(source);
        Ok(())
    };
    let runtime = Runtime::new(home);
    for path in subjects.rules(home)? {
        add(Source::read(&path)?, &|source| {
            review(&runtime, source).map(drop)
        })?;
    }
    if let Some(path) = subjects.config()
        && let Some(review) = ConfigReview::read(&path)?
    {
        add(as_source(&path, &review.text), &|_| {
            print_config(&path, &review);
            Ok(())
        })?;
    }
    for (path, text) in subjects.programs()? {
        add(as_source(&path, &text), &|_| {
            print_program(&path, &text);
            Ok(())
        })?;
    }
    ensure!(
        !agreed.is_empty(),
        "there is nothing to trust there\nhint: a project keeps its rules in `.wasm-hook/rules/`"
    );
    // A pack must be there before the config that lists it holds, or its rules would lapse in between.
    let packs = if args.project {
        Owner::project()?.review_missing(home)?
    } else {
        Vec::new()
    };
    let count = agreed.len() - unchanged + packs.len();
    if args.follow {
        out!(
            "Later edits of these rules, and new rules, will run unreviewed if they ask for no more than today's grants."
        );
    }
    if count > 0 || args.follow {
        confirm("Trust all of this?", args.yes)?;
    }
    for pack in &packs {
        pack.install(home)?;
    }
    for source in agreed
        .iter()
        .filter(|source| subjects.is_in_project(&source.path))
    {
        reviewed::keep_rule(home, source)?;
    }
    let pins = agreed
        .iter()
        .map(|source| (source.path.clone(), source.pin().clone()));
    subjects.save(home, pins.collect(), args.follow)?;
    match (count, unchanged) {
        (0, _) => out!("All of it is trusted already."),
        (_, 0) => out!("Trusted {count} file(s). An edit needs a new review."),
        _ => out!("Trusted {count} file(s), beside {unchanged} that had not changed."),
    }
    Ok(())
}

/// Shows what a rule asks for, compiles it, and shows and returns the grants that it lacks.
pub fn review(runtime: &Runtime, source: &Source) -> Result<Grants> {
    let review = RuleReview::new(source)?;
    let pin = source.pin();
    out!("{}", bold(text::one_line(&review.rule.name, 80)));
    out!("{}", list::particulars(&review.rule));
    out!("  always: see each call that wakes it, refuse it, and send text to you and to the model");
    out!("  sha256: {}", pin.sha256);
    if let Some(digest) = &pin.manifest_sha256 {
        out!("  its manifest's: {digest}");
    }
    let missing = review.try_out(runtime)?;
    if !missing.is_empty() {
        out!("  On a trial call it also needed to:");
        out!("{}", indented(&missing.describe().join("\n"), 4));
        out!("  It fails, and so denies, without this under `[grant]` in its manifest:");
        out!("{}", indented(&probe::as_toml(&missing)?.to_string(), 4));
    }
    out!("");
    Ok(missing)
}

fn print_diff(path: &Path, old: &str, new: &str) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let diff = terminal::diff(
        old,
        new,
        &format!("{name} (trusted)"),
        &format!("{name} (now)"),
    );
    out!("{}\n", indented(&diff, 2));
}

pub fn print_program(path: &Path, text: &str) {
    out!("{}", bold(text::printable(&path.to_string_lossy())));
    out!("{}", indented(text, 4));
    out!("  tells every rule what that program does, and so can make it look harmless\n");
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
