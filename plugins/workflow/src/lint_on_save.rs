//! `lint-on-save`: runs a linter on the files that the agent wrote, and hands the findings to the model.

use std::collections::BTreeMap;

use serde_json::Value;
use wasm_hook_sdk::{Ctx, ExecError, Program, Verdict};

use crate::{Result, in_project, is_first, strings};

/// For some extensions, the linter and its arguments.
const USUAL: &[(&[&str], &[&str])] = &[
    (
        &["py", "pyi"],
        &[
            "ruff",
            "check",
            "--no-fix",
            "--no-cache",
            "--force-exclude",
            "--quiet",
            "--output-format=concise",
        ],
    ),
    (
        &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        &["eslint", "--no-color", "--no-warn-ignored"],
    ),
    (&["swift"], &["swiftlint", "lint", "--quiet"]),
    (&["sh", "bash"], &["shellcheck", "--format=gcc"]),
];
const TSC: &[&str] = &["tsc", "--noEmit", "--pretty", "false"];
const MAX_LINES: usize = 60;
const BUDGET_MS: i64 = 40_000;

pub fn run(ctx: &Ctx, settings: &Value) -> Result {
    let mut jobs: BTreeMap<Vec<&str>, Vec<&str>> = BTreeMap::new();
    for file in ctx.files() {
        if file.action == "delete" || in_project(ctx, &file.path).is_none() {
            continue;
        }
        let extension = file
            .path
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension);
        let linter = linter_for(extension, settings);
        if !linter.is_empty() {
            jobs.entry(linter).or_default().push(&file.path);
        }
        if settings["tsc"] == true && extension.contains("ts") && extension.len() <= 3 {
            jobs.entry(TSC.to_vec()).or_default();
        }
    }
    let end = ctx.now_ms() + BUDGET_MS;
    Ok(jobs
        .iter()
        .map(|(linter, files)| lint(ctx, linter, files, end))
        .collect())
}

/// The linter and its arguments. It is empty if there is none, or if the user has switched it off.
fn linter_for<'a>(extension: &str, settings: &'a Value) -> Vec<&'a str> {
    if let Some(chosen) = settings["linters"].get(extension) {
        return strings(chosen).collect();
    }
    match USUAL
        .iter()
        .find(|(extensions, _)| extensions.contains(&extension))
    {
        Some((_, linter)) => linter.to_vec(),
        None => Vec::new(),
    }
}

fn lint(ctx: &Ctx, linter: &[&str], files: &[&str], end: i64) -> Verdict {
    let name = linter[0];
    let trouble = |what: &str| {
        if is_first(ctx, name) {
            Verdict::notice(format!("lint-on-save: `{name}` {what}"))
        } else {
            Verdict::pass()
        }
    };
    let program = Program::new(name)
        .args(linter[1..].iter().chain(files).copied())
        .timeout_ms((end - ctx.now_ms()).max(1) as u32);
    let output = match ctx.run(&program) {
        Ok(output) => output,
        Err(ExecError::NotFound) => {
            return trouble("was not found, so these files are not linted.");
        }
        Err(ExecError::Timeout) => return trouble("took too long."),
        Err(ExecError::Other(why)) => return trouble(&format!("could not be run: {why}")),
    };
    let printed = output.text();
    let errors = String::from_utf8_lossy(&output.stderr);
    // Some linters print warnings and still succeed; one that prints nothing but an error could not run.
    let report = match (printed.trim(), output.code) {
        (report, Some(0)) if !report.contains("warning") => return Verdict::pass(),
        ("", Some(1)) => errors.trim(),
        ("", _) => {
            let words: Vec<&str> = errors.split_whitespace().take(40).collect();
            return trouble(&format!("could not be run: {}", words.join(" ")));
        }
        (report, _) => report,
    };
    let findings = report.lines().filter(|line| is_finding(line)).count();
    // `session-report` adds these up.
    ctx.log(&format!("findings: {}", findings.max(1)));
    Verdict::inject(format!(
        "`{name}` found this in what you just wrote:\n{}",
        shortened(report)
    ))
}

/// Whether the line has a position, as in `app.py:3` or `app.ts(3`, and is not the linter's summary.
fn is_finding(line: &str) -> bool {
    let has_position = line
        .as_bytes()
        .windows(2)
        .any(|pair| matches!(pair, [b':' | b'(', digit] if digit.is_ascii_digit()));
    has_position && !line.contains(" problem")
}

fn shortened(report: &str) -> String {
    let shown: Vec<&str> = report.lines().take(MAX_LINES).collect();
    let mut text = shown.join("\n");
    let more = report.lines().count() - shown.len();
    if more > 0 {
        text += &format!("\n(and {more} more lines)");
    }
    text
}
