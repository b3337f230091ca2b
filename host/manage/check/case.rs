//! A table of cases: calls, each with the verdict that it should get.

use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use jiff::{Timestamp, fmt::temporal::Pieces, tz::Offset};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    agents::{Agent, Call, Sample, exit_code},
    pipeline::Judgement,
    rules::{self, manifest::Settings},
    system::disk,
    verdict::{EFFECT_NAMES, Effect},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Table {
    case: Vec<Case>,
}

/// A call, the world in which it is made, and what the rule should make of it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    #[serde(rename = "exit-code")]
    exit_code: Option<i64>,
    /// Calls that come first, in the same project and with the same store.
    #[serde(default)]
    pub before: Vec<Case>,

    now: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub settings: Settings,

    /// Only a call under `before` may leave it out.
    #[serde(default)]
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
    let text = disk::read_text(path)?.with_context(missing)?;
    let cases = rules::parse_toml::<Table>(&text, path)?.case;
    ensure!(!cases.is_empty(), missing());
    let steps = cases.iter().flat_map(|case| &case.before);
    ensure!(
        steps.clone().all(|step| step.before.is_empty()),
        "`{}`: a call under `before` cannot have its own",
        path.display()
    );
    for case in cases
        .iter()
        .chain(steps.filter(|step| !step.expect.is_empty()))
    {
        ensure!(
            !case.expect.is_empty(),
            "`{}`: the case `{}` has no `expect`",
            path.display(),
            case.label()
        );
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
            &self.tool,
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

    /// The call as an agent would make it. Its exit status is the case's, or unknown, whatever the agent.
    pub fn call(&self, agent: &'static Agent, project: &Path) -> Result<Call> {
        let mut call = self.sample().call(agent, project)?;
        if let Some(tool) = Arc::get_mut(&mut call.event).and_then(|event| event.tool.as_mut()) {
            tool.details.retain(|(name, _)| *name != exit_code::DETAIL);
            tool.details.extend(
                self.exit_code
                    .map(|code| (exit_code::DETAIL, code.to_string())),
            );
        }
        Ok(call)
    }

    pub fn clock(&self) -> Result<Option<(Timestamp, Offset)>> {
        let Some(now) = &self.now else {
            return Ok(None);
        };
        let offset = Pieces::parse(now)
            .ok()
            .and_then(|pieces| pieces.to_numeric_offset());
        let (Ok(time), Some(offset)) = (now.parse(), offset) else {
            bail!("`{now}` is not a time such as `2027-01-01T17:00:00+01:00`");
        };
        Ok(Some((time, offset)))
    }

    /// Fills an empty folder with the case's project.
    pub fn furnish(&self, project: &Path) -> Result<()> {
        let mut files = self.files.clone();
        if let Some(branch) = &self.branch {
            files.insert(
                ".git/HEAD".to_owned(),
                format!("ref: refs/heads/{branch}\n"),
            );
        }
        for (name, text) in files {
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
        let mut texts: Vec<String> = effects().map(Effect::text).collect();
        if let Some(failure) = failure {
            texts.push(failure.message.clone());
        }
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
        let wanted = if self.expect.is_empty() {
            failure.map(|_| "no failure".to_owned())?
        } else if verdict != self.expect {
            self.expect.clone()
        } else if let Some(part) = &self.contains
            && !texts.iter().any(|text| text.contains(part))
        {
            format!("text with `{part}`")
        } else if let Some(check) = &self.check
            && !has_check(check)
        {
            format!("the check `{check}`")
        } else {
            return None;
        };
        let mut lines = vec![format!("expected {wanted}, got {verdict}")];
        lines.extend(texts.into_iter().take(3));
        Some(lines.join("\n  "))
    }
}
