//! A table of cases: calls, each with the verdict that it should get.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use jiff::{Timestamp, fmt::temporal::Pieces, tz::Offset};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    agents::Sample,
    pipeline::Judgement,
    rules::{
        manifest::Settings,
        {self},
    },
    system::disk,
    verdict::{EFFECT_NAMES, Effect},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    name: Option<String>,
    event: Option<String>,
    tool: Option<String>,
    command: Option<String>,
    file: Option<String>,
    content: Option<String>,
    input: Option<Value>,
    prompt: Option<String>,
    output: Option<String>,
    #[serde(default)]
    repeat: bool,

    now: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub settings: Settings,

    expect: String,
    /// Text that some effect must hold.
    contains: Option<String>,
    /// The check that must have fired.
    check: Option<String>,
}

pub fn load(path: &Path) -> Result<Vec<Case>> {
    let missing = || {
        format!(
            "there are no cases at `{}`\nhint: write that file; `wasm-hook new` makes an example",
            path.display()
        )
    };
    let cases =
        rules::parse_toml::<Table>(&disk::read_text(path)?.with_context(missing)?, path)?.case;
    ensure!(!cases.is_empty(), missing());
    for case in &cases {
        let is_verdict = EFFECT_NAMES.contains(&case.expect.as_str())
            || matches!(case.expect.as_str(), "pass" | "error");
        ensure!(
            is_verdict,
            "`{}`: `{}` is not a verdict; expect `pass`, `error`, or one of {}",
            path.display(),
            case.expect,
            EFFECT_NAMES.join(", ")
        );
    }
    Ok(cases)
}

impl Case {
    pub fn label(&self) -> &str {
        [
            &self.name,
            &self.command,
            &self.file,
            &self.prompt,
            &self.event,
        ]
        .into_iter()
        .find_map(Option::as_deref)
        .unwrap_or_default()
    }

    pub fn sample(&self) -> Sample {
        Sample {
            event: self.event.clone(),
            tool: self.tool.clone(),
            command: self.command.clone(),
            file: self.file.clone(),
            content: self.content.clone(),
            input: self.input.clone(),
            prompt: self.prompt.clone(),
            output: self.output.clone(),
            repeat: self.repeat,
        }
    }

    pub fn clock(&self) -> Result<Option<(Timestamp, Offset)>> {
        let parse = |now: &String| {
            Some((
                now.parse().ok()?,
                Pieces::parse(now).ok()?.to_numeric_offset()?,
            ))
        };
        self.now
            .as_ref()
            .map(|now| {
                parse(now).with_context(|| {
                    format!("`{now}` is not a time such as `2027-01-01T17:00:00+01:00`")
                })
            })
            .transpose()
    }

    /// Fills an empty folder with the case's project.
    pub fn furnish(&self, project: &Path) -> Result<()> {
        let head = self.branch.as_ref().map(|branch| {
            (
                ".git/HEAD".to_owned(),
                format!("ref: refs/heads/{branch}\n"),
            )
        });
        for (name, text) in self.files.clone().into_iter().chain(head) {
            let path = disk::normalize(&project.join(&name));
            ensure!(
                path.starts_with(project),
                "the file `{name}` is outside the case's project"
            );
            fs::create_dir_all(path.parent().unwrap_or(project))?;
            fs::write(path, text)?;
        }
        Ok(())
    }

    /// How the judgement differs from what was expected.
    pub fn mismatch(&self, judgement: &Judgement) -> Option<String> {
        let effects = || judgement.runs.iter().flat_map(|run| &run.effects);
        let failure = judgement.runs.iter().find_map(|run| run.failure.as_ref());
        let texts: Vec<String> = effects()
            .map(Effect::text)
            .chain(failure.map(|failure| failure.message.clone()))
            .collect();
        let verdict = if failure.is_some() {
            "error"
        } else {
            judgement.verdict.name()
        };
        let has_check = |check: &String| {
            effects()
                .filter_map(Effect::objection)
                .any(|objection| objection.citation.check.as_ref() == Some(check))
        };
        let wanted = match (&self.contains, &self.check) {
            _ if verdict != self.expect => self.expect.clone(),
            (Some(part), _) if !texts.iter().any(|text| text.contains(part)) => {
                format!("text with `{part}`")
            }
            (_, Some(check)) if !has_check(check) => format!("the check `{check}`"),
            _ => return None,
        };
        Some(format!(
            "expected {wanted}, got {verdict}{}",
            texts
                .iter()
                .take(3)
                .map(|text| format!("\n  {text}"))
                .collect::<String>()
        ))
    }
}
