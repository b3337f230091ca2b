//! Finds the grants that a rule lacks, by trying it on a few everyday calls in an empty project.
//!
//! Each refusal names a grant, which the next try has. The rule writes, runs and sends nothing, and sees no variable.

use std::{fs, path::Path, sync::Arc};

use anyhow::Result;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::{
    agents::{self, Sample},
    capabilities::Grants,
    event::Event,
    rules::{Rule, Trust, manifest::Manifest, parse_toml, source::Source},
    runtime::{Mode, Runtime},
    text,
};

/// The calls are made from here, so that a path from the working directory can be told from one from the project.
const SUBFOLDER: &str = "any-folder/";
const MAX_GRANTS: usize = 20;

/// What the rule tried without a grant. A branch that these calls do not reach is not seen.
pub fn missing_grants(runtime: &Runtime, rule: &Rule) -> Result<Grants> {
    let mut missing = Grants::default();
    if !rule.is_sandboxed() {
        return Ok(missing);
    }
    let project = tempfile::tempdir()?;
    let mut rule = Rule {
        trust: Trust::Trusted,
        ..rule.clone()
    };
    for event in events(project.path(), &rule.manifest)? {
        while missing.describe().len() < MAX_GRANTS
            && let Some(grant) = first_missing(runtime, &rule, &event)
            && !grant
                .describe()
                .iter()
                .all(|line| missing.describe().contains(line))
        {
            rule.manifest.grant.extend(grant.clone());
            missing.extend(grant);
        }
    }
    Ok(missing)
}

fn events(project: &Path, manifest: &Manifest) -> Result<Vec<Arc<Event>>> {
    let cwd = project.join(SUBFOLDER);
    fs::create_dir(project.join(".git"))?;
    fs::write(project.join(".git/HEAD"), "ref: refs/heads/main\n")?;
    fs::create_dir(&cwd)?;
    let line = manifest
        .when
        .commands
        .iter()
        .chain(&manifest.when.programs)
        .next();
    let command = Sample::command(line.map_or("true", String::as_str));
    let mut samples = vec![
        Sample {
            output: Some(String::new()),
            ..command.clone()
        },
        command,
    ];
    for name in ["UserPromptSubmit", "SessionStart", "Stop"] {
        samples.push(Sample {
            event: Some(name.to_owned()),
            prompt: Some("Hello".to_owned()),
            ..Sample::default()
        });
    }
    let mut events = Vec::new();
    for sample in samples {
        let event = sample.call(agents::DEFAULT, &cwd)?.event;
        if manifest.when.matches(&event) {
            events.push(event);
        }
    }
    Ok(events)
}

fn first_missing(runtime: &Runtime, rule: &Rule, event: &Arc<Event>) -> Option<Grants> {
    let mut context = super::patient_context(runtime.home(), Mode::Probe);
    context.variables = Some(Default::default());
    let outcome = runtime
        .session(context.into())
        .run(&Arc::new(rule.clone()), event);
    let line = outcome.effects.err()?.missing_grant?;
    let line = line.replace(&format!("\"{SUBFOLDER}"), "\"**/");
    parse_toml(&line, Path::new("")).ok()
}

/// The rule, with these grants added to its manifest.
pub fn with_grants(source: &Source, more: Grants) -> Result<Source> {
    let mut grants = source.manifest()?.grant;
    grants.extend(more);
    let written = text::decode(source.manifest_bytes.clone().unwrap_or_default())?;
    let mut manifest: DocumentMut = written.parse()?;
    manifest["grant"] = Item::Table(as_toml(&grants)?.into_table());
    Ok(Source::new(
        source.path.clone(),
        source.bytes.clone(),
        Some(manifest.to_string().into()),
    ))
}

/// The keys of a `[grant]` table, without the empty ones.
pub fn as_toml(grants: &Grants) -> Result<DocumentMut> {
    let mut keys: serde_json::Map<String, Value> =
        serde_json::from_value(serde_json::to_value(grants)?)?;
    keys.retain(|_, value| *value != false && value.as_array().is_none_or(|list| !list.is_empty()));
    Ok(toml_edit::ser::to_document(&keys)?)
}
