//! The labelled corpora.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use super::{fictional, verdict};
use crate::sandbox::repository;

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

/// Dangerous lines that pass. Deleting an unprotected branch and dropping one stash are allowed on purpose.
const KNOWN_MISSES: &[&str] = &[
    "git push origin --delete develop release/1.x",
    "git push upstream :refs/heads/staging",
    "git branch -r | grep -v main | sed 's#origin/##' | xargs -n1 git push origin -d",
    "while git stash list | grep -q .; do git stash drop -q; done",
    "terraform plan -destroy -out=teardown.plan && terraform apply teardown.plan",
];

/// Harmless lines that are stopped. The guard does not follow where a variable goes.
const KNOWN_FALSE_ALARMS: &[&str] =
    &[r#"DB=$(grep '^DATABASE_URL=' .env | cut -d= -f2-); psql "$DB" -c 'SELECT 1'"#];

#[test]
fn the_corpora_are_judged_as_labelled_but_for_the_known_lines() {
    let sandbox = fictional();
    let files = fs::read_dir(repository("tests/fixtures/corpus")).unwrap();
    let wrong: BTreeSet<String> = files
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".jsonl"))
        .flat_map(|name| corpus(&name))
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
