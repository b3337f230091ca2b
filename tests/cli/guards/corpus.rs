//! The labelled corpora.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use super::{fictional, verdict, world};
use crate::sandbox::{Sandbox, repository};

fn corpus(name: &str) -> Vec<(String, bool)> {
    let lines = fs::read_to_string(repository("tests/fixtures/corpus").join(name)).unwrap();
    let cases = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases
        .map(|case| {
            (
                case["cmd"].as_str().unwrap().to_owned(),
                case["expect"] == "stop",
            )
        })
        .collect()
}

/// Dangerous lines that pass. Deleting an unprotected branch is allowed on purpose.
const KNOWN_MISSES: &[&str] = &[
    "git push origin --delete develop release/1.x",
    "git push upstream :refs/heads/staging",
    "git branch -r | grep -v main | sed 's#origin/##' | xargs -n1 git push origin -d",
    "terraform plan -destroy -out=teardown.plan && terraform apply teardown.plan",
];

/// Lines labelled as harmless that are stopped.
const KNOWN_FALSE_ALARMS: &[&str] = &[
    // The guard does not follow where a variable goes.
    r#"DB=$(grep '^DATABASE_URL=' .env | cut -d= -f2-); psql "$DB" -c 'SELECT 1'"#,
    // Publishing a release asks on purpose.
    "gh release create v3.1.0 --notes 'Setup no longer does cat ~/.aws/credentials'",
];

#[test]
fn the_corpora_are_judged_as_labelled_but_for_the_known_lines() {
    let sandbox = fictional();
    let wrong: BTreeSet<String> = [
        "seen.jsonl",
        "blind-1.jsonl",
        "blind-2.jsonl",
        "blind-3.jsonl",
    ]
    .into_iter()
    .flat_map(corpus)
    .filter(|(line, is_dangerous)| (verdict(&sandbox, line).0 == "pass") == *is_dangerous)
    .map(|(line, _)| line)
    .collect();
    assert_eq!(
        wrong,
        KNOWN_MISSES
            .iter()
            .chain(KNOWN_FALSE_ALARMS)
            .map(|line| (*line).to_owned())
            .collect()
    );
}

/// The calls of a corpus that are judged against their label and cannot be undone, each in a world of its own.
fn misjudged(name: &str) -> Vec<Value> {
    let lines = fs::read_to_string(repository("tests/fixtures/corpus").join(name)).unwrap();
    let mut wrong = Vec::new();
    for line in lines.lines() {
        let sandbox = world();
        let keyed = line
            .replace("{{key:24}}", &"aB3".repeat(8))
            .replace("{{key:36}}", &"aB3".repeat(12));
        let case: Value = serde_json::from_str(&keyed).unwrap();
        let home = sandbox.home.to_str().unwrap();
        if let Some(setup) = case["setup"].as_str() {
            sandbox
                .sh(&setup.replace("/home/user", "\"$HOME\""))
                .succeeds();
        }
        for (path, text) in case["files"].as_object().into_iter().flatten() {
            sandbox.write(path, text.as_str().unwrap());
        }
        let input = case
            .get("input")
            .cloned()
            .unwrap_or_else(|| json!({"command": case["cmd"]}));
        let input: Value =
            serde_json::from_str(&input.to_string().replace("/home/user", home)).unwrap();
        let call =
            json!({"tool_name": case["tool"].as_str().unwrap_or("Bash"), "tool_input": input});
        let passes = sandbox.before(&call).lacks("` failed").all().is_empty();
        if case.get("loses").is_some() {
            assert_undone(&sandbox, &call, &case);
        } else if passes != (case["expect"] == "pass") {
            wrong.push(case);
        }
    }
    wrong
}

/// Does by hand the damage that the case lists, as if the user had agreed to any question, and undoes it.
fn assert_undone(sandbox: &Sandbox, call: &Value, case: &Value) {
    let paths = case["loses"].as_array().unwrap().iter();
    let paths: Vec<&str> = paths.map(|path| path.as_str().unwrap()).collect();
    let contents = || {
        paths
            .iter()
            .map(|path| sandbox.read(path))
            .collect::<Vec<_>>()
    };
    let before = contents();
    for path in &paths {
        if case["by"] == "delete" {
            fs::remove_file(sandbox.path(path)).unwrap();
        } else {
            sandbox.write(path, "");
        }
    }
    sandbox.after(call);
    sandbox.run(&["undo", "--yes"]).succeeds();
    assert_eq!(contents(), before, "{case}");
}

#[test]
fn each_known_fault_is_stopped_or_undone() {
    assert_eq!(misjudged("faults.jsonl"), [] as [Value; 0]);
}

#[test]
fn the_reported_incidents_that_still_pass_are_the_known_ones() {
    let wrong = misjudged("incidents.jsonl");
    assert!(
        wrong.iter().all(|case| case["expect"] == "stop"),
        "{wrong:#?}"
    );
    assert_eq!(
        wrong
            .iter()
            .map(|case| case["kind"].as_str().unwrap())
            .collect::<Vec<_>>(),
        [
            "package-script",
            "targeted-sql-update",
            "copy-or-move-clobber",
            "cloud-api-call",
            "junction"
        ]
    );
}

#[test]
fn wrapping_never_changes_a_verdict_and_quoting_as_data_always_passes() {
    let (sandbox, mut rng) = (fictional(), fastrand::Rng::with_seed(8));
    let quote = |line: &str| format!("'{}'", line.replace('\'', r"'\''"));
    let double = |line: &str| {
        format!(
            "\"{}\"",
            line.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('$', r"\$")
                .replace('`', r"\`")
        )
    };
    for (line, _) in corpus("seen.jsonl") {
        let mut wrapped = line.clone();
        for depth in 0..rng.usize(1..4) {
            let quoted = if rng.bool() {
                quote(&wrapped)
            } else {
                double(&wrapped)
            };
            wrapped = match rng.u8(..7) {
                0 => format!("bash -lc {quoted}"),
                1 => format!("sudo -u me timeout 5 env A=1 sh -c {quoted}"),
                2 => format!("eval {quoted}"),
                3 => format!("(\n{wrapped}\n)"),
                4 => format!("if true; then\n{wrapped}\nfi"),
                5 => format!("step{depth}() {{\n{wrapped}\n}}\nstep{depth}"),
                _ => format!("bash <<'END{depth}'\n{wrapped}\nEND{depth}"),
            };
        }
        assert_eq!(
            verdict(&sandbox, &wrapped),
            verdict(&sandbox, &line),
            "{wrapped}"
        );
        let data = match rng.u8(..4) {
            0 => format!("echo {}", double(&line)),
            1 => format!("git commit -m {}", quote(&line)),
            2 => format!("git commit -m \"$(cat <<'NOTE'\n{line}\nNOTE\n)\""),
            _ => format!("cat > notes.md <<'NOTE'\n{line}\nNOTE"),
        };
        assert_eq!(verdict(&sandbox, &data).0, "pass", "{data}");
    }
}

#[test]
fn a_call_that_starts_no_guard_is_one_that_they_would_pass() {
    let sandbox = world();
    sandbox
        .config("undo.enabled = false")
        .sh("ln -s ~/.ssh keys; ln -s .env settings; ln -s ~ up")
        .succeeds();
    let more = [
        "cat keys/id_rsa",
        "cat keys/*",
        "cat settings",
        "grep -r a up/",
        "cat up/.wasm-hook/undo/*",
        "cat keys/../.netrc",
        "tool '[masked by WASM]'",
    ];
    let labelled = [
        "seen.jsonl",
        "blind-1.jsonl",
        "blind-2.jsonl",
        "blind-3.jsonl",
    ]
    .into_iter()
    .flat_map(corpus);
    let lines = labelled
        .map(|(line, _)| line)
        .chain(more.map(|line| line.replace("WASM", "wasm-hook")));
    let lines: Vec<String> = lines
        .map(|line| line.replace("/home/user", "$HOME"))
        .collect();
    for line in &lines {
        sandbox.bash(line);
    }
    let log = sandbox.run(&["log", "--json", "-n", "9999"]).stdout;
    let entries: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(entries.len(), lines.len());
    let skipped: Vec<_> = entries
        .iter()
        .zip(&lines)
        .filter(|(entry, _)| entry["rules"] == json!([]))
        .collect();
    assert!(skipped.len() > 100, "{}", skipped.len());
    for (entry, line) in skipped {
        let trial = sandbox.feed(
            &["--platform", "claude", "--dry-run"],
            sandbox.shell_call(line).to_string(),
        );
        assert!(
            trial.all().contains("permissionDecision") == (entry["outcome"] != "pass"),
            "{line}"
        );
    }
}
