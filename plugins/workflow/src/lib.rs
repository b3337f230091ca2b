//! The opt-in built-ins, in one component so that they share one copy of their libraries.
//!
//! Each module is one rule. The host runs this component once for each that is enabled, with that rule's own grants
//! and settings. For example, after an edit it runs it as `builtin:lint-on-save`, and `run` hands over to
//! `lint_on_save`.

mod config_changes;
mod judge;
mod lint_on_save;
mod missing_test;
mod plan_export;
mod session_report;
mod update_check;
mod webhook;

use serde_json::Value;
use wasm_hook_sdk::{Ctx, Scope, Verdict};

type Result<T = Verdict> = std::result::Result<T, Box<dyn std::error::Error>>;

wasm_hook_sdk::rule!(run);

fn run(ctx: &Ctx) -> Result {
    let settings: Value = serde_json::from_str(&ctx.settings())?;
    match ctx.rule_name().trim_start_matches("builtin:") {
        "lint-on-save" => lint_on_save::run(ctx, &settings),
        "missing-test" => Ok(missing_test::run(ctx)),
        "session-report" => session_report::run(ctx),
        "config-changes" => config_changes::run(ctx, &settings),
        "update-check" => Ok(update_check::run(ctx, &settings)),
        "plan-export" => plan_export::run(ctx, &settings),
        "webhook" => webhook::run(ctx, &settings),
        "judge" => judge::run(ctx, &settings),
        other => Err(format!("there is no built-in `{other}`").into()),
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// A setting that has no sensible default.
fn required<'a>(ctx: &Ctx, settings: &'a Value, name: &str) -> Result<&'a str> {
    let table = format!(
        "[rules.{}.settings]",
        ctx.rule_name().trim_start_matches("builtin:")
    );
    let missing = || {
        format!("it has no `{name}`\nhint: set it under `{table}` in `~/.wasm-hook/config.toml`")
            .into()
    };
    settings[name]
        .as_str()
        .filter(|text| !text.is_empty())
        .ok_or_else(missing)
}

fn parse(json: Option<String>) -> Value {
    json.and_then(|json| serde_json::from_str(&json).ok())
        .unwrap_or_default()
}

/// Whether the conversation meets this topic for the first time.
fn is_first(ctx: &Ctx, topic: &str) -> bool {
    ctx.add(Scope::Conversation, topic, 1) == 1
}

/// Tells contents apart. It must give the same result in every release, as its results are stored.
fn fingerprint(bytes: &[u8]) -> String {
    // This is 64-bit FNV-1a.
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for byte in bytes {
        hash ^= u64::from(*byte);
        hash = hash.wrapping_mul(0x0100_0000_01b3);
    }
    format!("{hash:016x}")
}

/// The words of a text as a file name.
fn slug(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
        .chars()
        .take(48)
        .collect()
}

/// This project's own folder of reports.
fn reports(ctx: &Ctx) -> String {
    let project = ctx.project();
    format!(
        "$reports/{}-{:.8}",
        slug(project.rsplit(['/', '\\']).next().unwrap_or_default()),
        fingerprint(project.as_bytes())
    )
}

/// The path from the project's root, if the file is in the project.
fn in_project(ctx: &Ctx, path: &str) -> Option<String> {
    Some(
        path.strip_prefix(&ctx.project())?
            .strip_prefix(['/', '\\'])?
            .replace('\\', "/"),
    )
}
