//! `session-report`: counts in the background all day, and on Stop writes the project's figures and shows one line.

use serde_json::{Value, json};
use wasm_hook_sdk::{Action, Ctx, Scope, Verdict};

use crate::{Result, fingerprint, parse, reports};

/// The most distinct things of one kind that are told apart in a day, to stay within the store's quota.
const MAX_DISTINCT: usize = 2000;

pub fn run(ctx: &Ctx) -> Result {
    let date = ctx.local_time().date();
    let mut today = parse(ctx.get(Scope::Lasting, "today"));
    if today["date"] != *date {
        today = json!({"date": date});
    }
    let tally = &mut today["projects"][ctx.project()];
    note(
        tally,
        "conversations",
        &fingerprint(ctx.session_id().unwrap_or_default().as_bytes()),
    );
    let verdict = match ctx.outcome() {
        None => report(ctx, tally, &date)?,
        outcome => {
            count(ctx, &parse(outcome), tally);
            Verdict::pass()
        }
    };
    ctx.set(Scope::Lasting, "today", Some(&today.to_string()));
    Ok(verdict)
}

/// A counter's value, or the size of a set.
fn number(tally: &Value, name: &str) -> u64 {
    tally[name]
        .as_u64()
        .or_else(|| Some(tally[name].as_object()?.len() as u64))
        .unwrap_or(0)
}

fn add(tally: &mut Value, name: &str, amount: u64) {
    tally[name] = (number(tally, name) + amount).into();
}

/// Puts an item in a set, unless that is full.
fn note(tally: &mut Value, name: &str, item: &str) {
    if number(tally, name) < MAX_DISTINCT as u64 {
        tally[name][item] = 1.into();
    }
}

/// Adds one call to the tally. `outcome` is its entry in the audit log.
fn count(ctx: &Ctx, outcome: &Value, tally: &mut Value) {
    let event = ctx.event();
    let is_block = event == "PreToolUse"
        && matches!(outcome["outcome"].as_str(), Some("deny" | "ask" | "stop"));
    add(tally, "blocks", u64::from(is_block));
    add(tally, "errors", u64::from(event == "PostToolUseFailure"));
    tally["rules_known"] = outcome["known_rules"].clone();
    for record in outcome["rules"].as_array().into_iter().flatten() {
        count_rule(record, tally);
    }
    if event == "PostToolUse" {
        for file in ctx.files() {
            if matches!(file.action.as_str(), "write" | "edit" | "delete") {
                note(
                    tally,
                    "files_touched",
                    &fingerprint(file.path.as_bytes())[8..],
                );
            }
        }
        add(tally, "commits", commits_made(ctx));
    }
}

fn count_rule(record: &Value, tally: &mut Value) {
    add(tally, "errors", u64::from(record["verdict"] == "error"));
    let findings = crate::strings(&record["log"])
        .filter_map(|line| line.strip_prefix("info: findings: ")?.parse::<u64>().ok())
        .sum();
    add(tally, "lint_findings", findings);
    if record["verdict"] != "pass" {
        let rule = record["rule"].as_str().unwrap_or_default();
        note(tally, "rules_matched", rule);
    }
}

fn commits_made(ctx: &Ctx) -> u64 {
    let is_commit = |action: &&Action| action.kind == "git.commit";
    let shows_failure = |output: String| {
        ["nothing to commit", "no changes added", "fatal:"]
            .iter()
            .any(|sign| output.contains(sign))
    };
    let commits = ctx.actions().iter().filter(is_commit).count() as u64;
    if commits > 0 && ctx.output().is_some_and(shows_failure) {
        0
    } else {
        commits
    }
}

/// How many items of the payload's list at `pointer` have not ended.
fn still_active(ctx: &Ctx, pointer: &str) -> usize {
    let list = parse(ctx.field(pointer));
    let has_ended = |item: &Value| {
        matches!(
            item["status"].as_str(),
            Some("completed" | "failed" | "killed")
        )
    };
    list.as_array()
        .into_iter()
        .flatten()
        .filter(|item| !has_ended(item))
        .count()
}

/// Writes the day's figures, and sums them up for the user.
fn report(ctx: &Ctx, tally: &Value, date: &str) -> Result {
    let names = [
        "conversations",
        "blocks",
        "lint_findings",
        "errors",
        "files_touched",
        "commits",
    ];
    let [conversations, blocks, findings, errors, files, commits] =
        names.map(|name| number(tally, name));
    let matched = number(tally, "rules_matched");
    let known = number(tally, "rules_known");
    let mut figures = json!({
        "version": 1,
        "date": date,
        "project": ctx.project(),
        "rules_matched": tally["rules_matched"].as_object().into_iter().flat_map(|rules| rules.keys()).collect::<Vec<_>>(),
        "rules_total": known,
        "rules_matched_share": matched as f64 / known.max(1) as f64,
    });
    for name in names {
        figures[name] = number(tally, name).into();
    }
    ctx.write(
        &format!("{}/{date}.json", reports(ctx)),
        format!("{figures:#}\n"),
    )?;
    let mut line = format!(
        "Today: {conversations} conversation(s), {files} file(s) touched, {commits} commit(s), {blocks} block(s), {findings} lint finding(s), \
         {errors} error(s); {matched} of {known} rules matched."
    );
    let tasks = still_active(ctx, "/background_tasks");
    let jobs = still_active(ctx, "/session_crons");
    if tasks + jobs > 0 {
        line += &format!(" Still active: {tasks} background task(s), {jobs} scheduled job(s).");
    }
    Ok(Verdict::notice(line))
}
