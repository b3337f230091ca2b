//! `wasm-hook list`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::terminal::{bold, indented, out};
use crate::{
    home::Home,
    manage,
    rules::{
        Origin, Rule, Trust,
        manifest::{Limits, When},
    },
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
    let rule_set = manage::every_rule(home, &args.rules)?;
    if args.json {
        for rule in &rule_set.rules {
            out!("{}", as_json(rule));
        }
        return Ok(());
    }
    let (on, off): (Vec<_>, Vec<_>) = rule_set.rules.iter().partition(|rule| rule.enabled);
    for rule in on {
        out!("{}\n", describe(rule));
    }
    if !off.is_empty() {
        out!("{}", bold("Switched off (`wasm-hook enable NAME`):"));
    }
    for rule in off {
        let name = text::one_line(&rule.name, 80);
        let description = text::one_line(&rule.manifest.description, 200);
        out!("  {name:24} {description}");
    }
    for warning in &rule_set.warnings {
        out!("\nwarning: {}", text::printable(warning));
    }
    Ok(())
}

fn as_json(rule: &Rule) -> Value {
    json!({
        "name": rule.name,
        "origin": rule.origin,
        "trust": rule.trust,
        "enabled": rule.enabled,
        "path": rule.path.as_ref().map(|path| path.to_string_lossy()),
        "when": rule.manifest.when,
        "grant": rule.manifest.grant,
        "limits": rule.manifest.limits,
        "error": rule.code.as_ref().err(),
    })
}

fn describe(rule: &Rule) -> String {
    let origin = match rule.origin {
        Origin::Builtin => "built in",
        Origin::User => "your own",
        Origin::Named => "named",
        Origin::Project => "this project's",
        Origin::Pack => "from a pack",
        Origin::Managed => "your administrator's",
    };
    let trust = match rule.trust {
        _ if rule.is_managed => "managed",
        Trust::Trusted => "trusted",
        Trust::Pinned => "trusted and pinned",
        Trust::Changed => "changed since it was trusted, so it has no grants",
        Trust::Unpinned => "not trusted, so it has no grants",
        Trust::Repository => "not trusted, so it can only deny or ask before a tool",
    };
    let name = bold(text::one_line(&rule.name, 80));
    let mut lines = vec![format!("{name} ({origin}; {trust})"), particulars(rule)];
    if let Err(cause) = &rule.code {
        lines.push(indented(&format!("broken: {cause}"), 2));
    }
    lines.join("\n")
}

/// Where a rule is, when it wakes and what it asks for, in plain words.
pub fn particulars(rule: &Rule) -> String {
    let manifest = &rule.manifest;
    let mut lines = Vec::new();
    let description = text::one_line(&manifest.description, 200);
    if !description.is_empty() {
        lines.push(format!("about:  {description}"));
    }
    if let Some(path) = &rule.path {
        let path = text::one_line(&path.to_string_lossy(), 4096);
        lines.push(format!("file:   {path}"));
    }
    let when = text::one_line(&manifest.when.to_string(), 600);
    if manifest.background {
        lines.push(format!("wakes:  {when}, in the background"));
    } else {
        lines.push(format!("wakes:  {when}"));
    }
    for clause in rule.policy().iter().flat_map(|policy| &policy.clauses) {
        let unless = if clause.unless == When::default() {
            String::new()
        } else {
            format!(", unless {}", clause.unless)
        };
        lines.push(text::one_line(
            &format!("{}: when {}{unless}", clause.id, clause.when),
            600,
        ));
        for (effect, said) in [
            ("deny", &clause.deny),
            ("ask", &clause.ask),
            ("inject", &clause.inject),
            ("notice", &clause.notice),
        ] {
            lines.extend(
                said.iter()
                    .map(|said| format!("  {effect}: {}", text::one_line(said, 3000))),
            );
        }
    }
    let mut grants = manifest.grant.describe();
    if rule.command_hook().is_some() {
        grants = vec![
            "do ANYTHING that you can: it runs outside the sandbox, with your full authority"
                .to_owned(),
        ];
    }
    if grants.is_empty() {
        lines.push("grants: none".to_owned());
    }
    for grant in grants {
        lines.push(format!("may:    {grant}"));
    }
    if manifest.limits != Limits::default() {
        lines.push(format!("limits: {}", manifest.limits));
    }
    indented(&lines.join("\n"), 2)
}
