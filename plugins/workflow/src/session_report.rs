//! `session-report`: counts in the background all day, and on Stop writes the project's figures and shows one line.

use serde_json::{Value, json};
use wasm_hook_sdk::{Ctx, Scope, Verdict};

use crate::{Result, fingerprint, parse, reports};

/// The most distinct things of one kind that are told apart in a day, to stay within the store's quota.
const MAX_DISTINCT: usize = 2000;

pub fn run(ctx: &Ctx) -> Result {
    let date = ctx.local_time().date();
    let mut today = Some(parse(ctx.get(Scope::Lasting, "today")))
        .filter(|today| today["date"] == *date)
        .unwrap_or_else(|| json!({"date": date}));
    let tally = &mut today["projects"][ctx.project()];
    note(
        tally,
        "conversations",
        &fingerprint(ctx.session_id().unwrap_or_default().as_bytes()),
    );
    let verdict = match ctx.outcome() {
        None => report(ctx, tally, &date)?,
        outcome => (count(ctx, &parse(outcome), tally), Verdict::pass()).1,
    };
    ctx.set(Scope::Lasting, "today", Some(&today.to_string()));
    Ok(verdict)
}

fn number(tally: &Value, name: &str) -> u64 {
    tally[name]
        .as_u64()
        .or_else(|| Some(tally[name].as_object()?.len() as u64))
        .unwrap_or(0)
}

fn add(tally: &mut Value, name: &str, amount: u64) {
    tally[name] = (number(tally, name) + amount).into();
}

fn note(tally: &mut Value, name: &str, item: &str) {
    if number(tally, name) < MAX_DISTINCT as u64 {
        tally[name][item] = 1.into();
    }
}

fn count(ctx: &Ctx, outcome: &Value, tally: &mut Value) {
    let event = ctx.event();
    add(
        tally,
        "blocks",
        u64::from(
            event == "PreToolUse"
                && matches!(outcome["outcome"].as_str(), Some("deny" | "ask" | "stop")),
        ),
    );
    add(tally, "errors", u64::from(event == "PostToolUseFailure"));
    tally["rules_known"] = outcome["known_rules"].clone();
    for record in outcome["rules"].as_array().into_iter().flatten() {
        add(tally, "errors", u64::from(record["verdict"] == "error"));
        add(
            tally,
            "lint_findings",
            crate::strings(&record["log"])
                .filter_map(|line| line.strip_prefix("info: findings: ")?.parse::<u64>().ok())
                .sum(),
        );
        if record["verdict"] != "pass" {
            note(
                tally,
                "rules_matched",
                record["rule"].as_str().unwrap_or_default(),
            );
        }
    }
    if event == "PostToolUse" {
        for file in ctx
            .files()
            .iter()
            .filter(|file| matches!(file.action.as_str(), "write" | "edit" | "delete"))
        {
            note(
                tally,
                "files_touched",
                &fingerprint(file.path.as_bytes())[8..],
            );
        }
        let is_commit = |git: &&wasm_hook_sdk::Command| {
            git.program == "git"
                && git
                    .operands_skipping(&["-C", "-c"])
                    .first()
                    .is_some_and(|verb| verb.text == "commit")
        };
        let failed = || {
            ctx.output().is_some_and(|output| {
                ["nothing to commit", "no changes added", "fatal:"]
                    .iter()
                    .any(|sign| output.contains(sign))
            })
        };
        let commits = ctx.commands().iter().filter(is_commit).count() as u64;
        add(
            tally,
            "commits",
            if commits > 0 && failed() { 0 } else { commits },
        );
    }
}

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
    let (matched, known) = (number(tally, "rules_matched"), number(tally, "rules_known"));
    let mut figures = json!({
        "version": 1,
        "date": date,
        "project": ctx.project(),
        "rules_matched": tally["rules_matched"].as_object().into_iter().flat_map(|rules| rules.keys()).collect::<Vec<_>>(),
        "rules_total": known,
        "rules_matched_share": matched as f64 / known.max(1) as f64,
    });
    names
        .into_iter()
        .for_each(|name| figures[name] = number(tally, name).into());
    ctx.write(
        &format!("{}/{date}.json", reports(ctx)),
        format!("{figures:#}\n"),
    )?;
    let mut line = format!(
        "Today: {conversations} conversation(s), {files} file(s) touched, {commits} commit(s), {blocks} block(s), {findings} lint finding(s), \
         {errors} error(s); {matched} of {known} rules matched."
    );
    let active = |pointer| {
        parse(ctx.field(pointer)).as_array().map_or(0, |items| {
            items
                .iter()
                .filter(|item| {
                    !matches!(
                        item["status"].as_str(),
                        Some("completed" | "failed" | "killed")
                    )
                })
                .count()
        })
    };
    if let (tasks, jobs) = (active("/background_tasks"), active("/session_crons"))
        && tasks + jobs > 0
    {
        line += &format!(" Still active: {tasks} background task(s), {jobs} scheduled job(s).");
    }
    Ok(Verdict::notice(line))
}
