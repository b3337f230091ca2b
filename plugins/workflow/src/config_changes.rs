//! `config-changes`: on Stop, says which of the agent's own settings and instructions changed during the conversation.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wasm_hook_sdk::{Ctx, Scope, Verdict};

use crate::{Result, fingerprint, parse, reports, strings};

/// The manifest's grants say which of the things in these folders are watched.
const ROOTS: &[&str] = &[
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "GEMINI.md",
    "QWEN.md",
    "CODEBUDDY.md",
    ".mcp.json",
    ".cursorrules",
    "opencode.json",
    ".wasm-hook",
    ".github/copilot-instructions.md",
    ".github/hooks",
    ".github/copilot",
    ".opencode/plugins",
    "~/.config/opencode/opencode.json",
    "~/.config/opencode/plugins",
    "~/.wasm-hook/config.toml",
    "~/.wasm-hook/rules",
];
const AGENT_FOLDERS: &[&str] = &[
    ".claude",
    ".codex",
    ".gemini",
    ".qwen",
    ".codebuddy",
    ".cursor",
    ".copilot",
    ".minimax",
    ".agents",
    ".factory",
    ".grok",
    ".kimi-code",
    ".kiro",
    ".windsurf",
    ".workbuddy",
];
const IN_AGENT_FOLDERS: &[&str] = &[
    "settings.json",
    "settings.local.json",
    "config.toml",
    "hooks.json",
    "mcp.json",
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    "hooks",
    "agents",
    "commands",
    "rules",
];
const MAX_FILES: usize = 1000;
const MAX_RECORDS: usize = 500;

/// The fingerprint of each watched file, by its path.
type Survey = BTreeMap<String, String>;
/// What happened to each file that differs, by its path.
type Changes = BTreeMap<String, &'static str>;

pub fn run(ctx: &Ctx, settings: &Value) -> Result {
    let before = ctx.get(Scope::Conversation, "files");
    if before.is_some() && ctx.event() != "Stop" {
        return Ok(Verdict::pass());
    }
    let mut now = Survey::new();
    for path in watched_paths(settings) {
        survey(ctx, path, &mut now, 0);
    }
    ctx.set(Scope::Conversation, "files", Some(&json!(now).to_string()));
    let Some(before) = before.and_then(|json| serde_json::from_str::<Survey>(&json).ok()) else {
        return Ok(Verdict::pass());
    };

    let changes = compare(&before, &now);
    if changes.is_empty() {
        return Ok(Verdict::pass());
    }
    let record = format!("{}/config-changes.json", reports(ctx));
    add_record(ctx, &record, &changes)?;
    let listed: Vec<String> = changes
        .iter()
        .take(20)
        .map(|(path, how)| format!("{path} ({how})"))
        .collect();
    let place = record.replace("$reports", &format!("{}/reports", ctx.own_folder()));
    Ok(Verdict::notice(format!(
        "Agent configuration changed in this conversation: {}. The record is in {place}.",
        listed.join(", ")
    )))
}

fn watched_paths(settings: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    for folder in AGENT_FOLDERS {
        for base in ["", "~/"] {
            for name in IN_AGENT_FOLDERS {
                paths.push(format!("{base}{folder}/{name}"));
            }
        }
    }
    paths.extend(ROOTS.iter().copied().map(str::to_owned));
    paths.extend(strings(&settings["also"]).map(str::to_owned));
    paths
}

/// Adds the file at `path`, or the files beneath it.
fn survey(ctx: &Ctx, path: String, found: &mut Survey, depth: usize) {
    if found.len() >= MAX_FILES || depth > 4 || !ctx.may_read(&path) {
        return;
    }
    match ctx.read(&path) {
        Ok(bytes) => {
            found.insert(path, fingerprint(&bytes));
        }
        Err(wasm_hook_sdk::FileError::NotFound) => {}
        Err(_) => {
            for name in ctx.list(&path).unwrap_or_default() {
                survey(ctx, format!("{path}/{name}"), found, depth + 1);
            }
        }
    }
}

fn compare(before: &Survey, now: &Survey) -> Changes {
    let mut changes = Changes::new();
    for path in before.keys().chain(now.keys()) {
        let how = match (before.get(path), now.get(path)) {
            (None, _) => "added",
            (_, None) => "removed",
            (old, new) if old != new => "changed",
            _ => continue,
        };
        changes.insert(path.clone(), how);
    }
    changes
}

/// Appends the changes to the file at `path`, which keeps only the newest records.
fn add_record(ctx: &Ctx, path: &str, changes: &Changes) -> Result<()> {
    let time = ctx.local_time();
    let earlier = parse(ctx.read_text(path)?);
    let mut records = earlier["records"].as_array().cloned().unwrap_or_default();
    records.push(json!({
        "time": format!("{} {:02}:{:02}", time.date(), time.hour, time.minute),
        "agent": ctx.platform(),
        "session": ctx.session_id(),
        "changes": changes,
    }));
    let newest = &records[records.len().saturating_sub(MAX_RECORDS)..];
    let file = json!({"version": 1, "records": newest});
    ctx.write(path, format!("{file:#}\n"))?;
    Ok(())
}
