//! `wasm-hook list`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::terminal::{bold, indented, out};
use crate::{
    home::Home,
    rules::{Origin, Rule, Trust, manifest::Limits},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object per rule
    #[arg(long)]
    json: bool,
    /// The only rules to list
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let rule_set = super::every_rule(home, &args.rules)?;
    if args.json {
        for rule in &rule_set.rules {
            let (manifest, error) = (&rule.manifest, rule.code.as_ref().err());
            let path = rule.path.as_ref().map(|path| path.to_string_lossy());
            out!(
                "{}",
                json!({"name": rule.name, "origin": rule.origin, "trust": rule.trust, "enabled": rule.enabled, "path": path, "when": manifest.when, "grant": manifest.grant, "limits": manifest.limits, "error": error})
            );
        }
        return Ok(());
    }
    let (on, off): (Vec<_>, Vec<_>) = rule_set.rules.iter().partition(|rule| rule.enabled);
    on.iter().for_each(|rule| out!("{}\n", describe(rule)));
    if !off.is_empty() {
        out!("{}", bold("Switched off (`wasm-hook enable NAME`):"));
        off.iter().for_each(|rule| {
            out!(
                "  {:24} {}",
                text::one_line(&rule.name, 80),
                text::one_line(&rule.manifest.description, 200)
            )
        });
    }
    rule_set
        .warnings
        .iter()
        .for_each(|warning| out!("\nwarning: {}", text::printable(warning)));
    Ok(())
}

fn describe(rule: &Rule) -> String {
    let origin = match rule.origin {
        Origin::Builtin => "built in",
        Origin::User => "your own",
        Origin::Named => "named",
        Origin::Project => "this project's",
    };
    let trust = match rule.trust {
        Trust::Trusted => "trusted",
        Trust::Pinned => "trusted and pinned",
        Trust::Changed => "changed since it was trusted, so it has no grants",
        Trust::Unpinned => "not trusted, so it has no grants",
        Trust::Repository => "not trusted, so it can only deny or ask before a tool",
    };
    let broken = rule
        .code
        .as_ref()
        .err()
        .map(|why| format!("\n{}", indented(&format!("broken: {why}"), 2)));
    format!(
        "{} ({origin}; {trust})\n{}{}",
        bold(text::one_line(&rule.name, 80)),
        particulars(rule),
        broken.unwrap_or_default()
    )
}

/// Where a rule is, when it wakes and what it asks for, in plain words.
pub fn particulars(rule: &Rule) -> String {
    let manifest = &rule.manifest;
    let grants = manifest.grant.describe();
    let lines = (Some(text::one_line(&manifest.description, 200))
        .filter(|description| !description.is_empty())
        .map(|description| format!("about:  {description}"))
        .into_iter())
    .chain(
        rule.path
            .as_ref()
            .map(|path| format!("file:   {}", text::one_line(&path.to_string_lossy(), 4096))),
    )
    .chain([format!(
        "wakes:  {}{}",
        text::one_line(&manifest.when.to_string(), 600),
        if manifest.background {
            ", in the background"
        } else {
            ""
        }
    )])
    .chain(grants.is_empty().then(|| "grants: none".to_owned()))
    .chain(grants.iter().map(|grant| format!("may:    {grant}")))
    .chain((manifest.limits != Limits::default()).then(|| format!("limits: {}", manifest.limits)));
    indented(&lines.collect::<Vec<_>>().join("\n"), 2)
}
