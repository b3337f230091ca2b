//! `config-changes`: on Stop, says which of the agent's own settings and instructions changed during the conversation.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use wasm_hook_sdk::{Ctx, Scope, Verdict};

use crate::{Result, fingerprint, parse, reports, strings};

/// The manifest's grants say which of the things in these folders are watched.
const ROOTS: &str = "CLAUDE.md CLAUDE.local.md AGENTS.md GEMINI.md QWEN.md CODEBUDDY.md .mcp.json .cursorrules opencode.json .wasm-hook \
                     .github/copilot-instructions.md .github/hooks .github/copilot .opencode/plugins ~/.config/opencode/opencode.json \
                     ~/.config/opencode/plugins ~/.wasm-hook/config.toml ~/.wasm-hook/rules";
const AGENT_FOLDERS: &str =
    ".claude .codex .gemini .qwen .codebuddy .cursor .copilot .minimax .agents";
const IN_AGENT_FOLDERS: &str = "settings.json settings.local.json config.toml hooks.json mcp.json CLAUDE.md AGENTS.md GEMINI.md hooks agents commands rules";
const MAX_FILES: usize = 1000;
const MAX_RECORDS: usize = 500;

type Survey = BTreeMap<String, String>;

pub fn run(ctx: &Ctx, settings: &Value) -> Result {
    let (before, is_stop) = (ctx.get(Scope::Conversation, "files"), ctx.event() == "Stop");
    if before.is_some() && !is_stop {
        return Ok(Verdict::pass());
    }
    let mut now = Survey::new();
    let folders = AGENT_FOLDERS
        .split(' ')
        .flat_map(|folder| [folder.to_owned(), format!("~/{folder}")]);
    let paths = folders.flat_map(|folder| {
        IN_AGENT_FOLDERS
            .split(' ')
            .map(move |name| format!("{folder}/{name}"))
    });
    paths
        .chain(
            ROOTS
                .split_ascii_whitespace()
                .chain(strings(&settings["also"]))
                .map(str::to_owned),
        )
        .for_each(|path| survey(ctx, path, &mut now, 0));
    ctx.set(Scope::Conversation, "files", Some(&json!(now).to_string()));
    let Some(before) = before.and_then(|json| serde_json::from_str::<Survey>(&json).ok()) else {
        return Ok(Verdict::pass());
    };

    let change = |path: &String| match (before.get(path), now.get(path)) {
        (None, _) => Some((path.clone(), "added")),
        (_, None) => Some((path.clone(), "removed")),
        (old, new) => (old != new).then(|| (path.clone(), "changed")),
    };
    let changes: BTreeMap<String, &str> = before
        .keys()
        .chain(now.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(change)
        .collect();
    if changes.is_empty() {
        return Ok(Verdict::pass());
    }
    let (record, time) = (
        format!("{}/config-changes.json", reports(ctx)),
        ctx.local_time(),
    );
    let mut records = parse(ctx.read_text(&record)?)["records"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    records.push(json!({"time": format!("{} {:02}:{:02}", time.date(), time.hour, time.minute), "agent": ctx.platform(), "session": ctx.session_id(), "changes": changes}));
    ctx.write(
        &record,
        format!(
            "{:#}\n",
            json!({"version": 1, "records": records[records.len().saturating_sub(MAX_RECORDS)..]})
        ),
    )?;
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

fn survey(ctx: &Ctx, path: String, found: &mut Survey, depth: usize) {
    if found.len() >= MAX_FILES || depth > 4 || !ctx.may_read(&path) {
        return;
    }
    match ctx.read(&path) {
        Ok(bytes) => drop(found.insert(path, fingerprint(&bytes))),
        Err(wasm_hook_sdk::FileError::NotFound) => {}
        Err(_) => ctx
            .list(&path)
            .unwrap_or_default()
            .iter()
            .for_each(|name| survey(ctx, format!("{path}/{name}"), found, depth + 1)),
    }
}
