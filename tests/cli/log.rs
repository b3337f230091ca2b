//! The audit log, and `log`, `except`, `clean` and `replay`.

use std::{
    fs,
    io::{BufRead, BufReader},
};

use serde_json::json;

use crate::sandbox::{Output, Running, Sandbox, repository};

pub fn id_in(reply: &Output) -> String {
    reply.all().split("wasm-hook log ").nth(1).unwrap()[..8].to_owned()
}

fn files(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let mut files: Vec<_> = fs::read_dir(sandbox.path("~/.wasm-hook/logs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

#[test]
fn it_holds_no_secrets_or_contents_unless_debugging() {
    let sandbox = Sandbox::new();
    let write = sandbox.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "a", "content": "private"}}),
    );
    let calls = [
        write,
        sandbox.event("UserPromptSubmit", json!({"prompt": "private"})),
        sandbox.output_call("private"),
    ];
    for call in &calls {
        sandbox.send("claude", call).is_silent();
    }
    for line in [
        "cat > a <<E\nprivate\nE",
        "PGPASSWORD=private dropdb x",
        &format!("echo ghp_private1{}", "aB".repeat(20)),
    ] {
        sandbox.bash(line);
    }
    assert_eq!(
        sandbox
            .run(&["log", "--json"])
            .lacks("private")
            .stdout
            .lines()
            .count(),
        6
    );
    sandbox
        .feed(&["-p", "claude", "--debug"], calls[0].to_string())
        .is_silent();
    sandbox.run(&["log", "--json", "-n", "1"]).has("private");
}

#[test]
#[cfg(unix)]
fn only_its_owner_can_read_it() {
    let sandbox = Sandbox::new();
    sandbox.bash("ls").is_silent();
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(
            &fs::metadata(&files(&sandbox)[0]).unwrap().permissions()
        ) & 0o077,
        0
    );
}

#[test]
fn a_false_alarm_costs_one_command() {
    let sandbox = Sandbox::new();
    let id = id_in(&sandbox.bash("ls && TOKEN=abc docker volume rm cache"));
    sandbox
        .run(&["log", &id])
        .has("docker.volumes")
        .has("[[except]]");
    sandbox.run(&["except", "--dry-run", &id]).succeeds();
    sandbox
        .bash("TOKEN=abc docker volume rm cache")
        .has("docker.volumes");
    for _ in 0..2 {
        sandbox.run(&["except", "--yes", &id]).succeeds();
    }
    assert_eq!(
        sandbox
            .read("~/.wasm-hook/config.toml")
            .matches("[[except]]")
            .count(),
        1
    );
    sandbox.bash("TOKEN=abc docker volume rm cache").is_silent();
    sandbox
        .bash("TOKEN=abc docker volume rm data")
        .has("docker.volumes");

    sandbox
        .run(&["except", "--yes", &id_in(&sandbox.bash("rm -rf *"))])
        .succeeds();
    sandbox.bash("rm -rf *").is_silent();
    for line in ["rm -rf ../project", "cd .. && rm -rf *"] {
        sandbox.bash(line).denies("files.");
    }
    sandbox
        .run(&[
            "except",
            &id_in(&sandbox.script("r", "throw 1", "").bash("ls")),
        ])
        .fails("cannot be excepted");
    sandbox
        .run(&["except", "nothing"])
        .fails("no call `nothing`");
}

/// A log with a pass, a deny, another agent's ask and an error.
fn four_calls() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.bash("ls");
    sandbox.bash("rm -rf /");
    sandbox.send("codex", &sandbox.shell_call("cat .env"));
    sandbox.feed(&[], "{");
    sandbox
}

#[test]
fn calls_can_be_filtered() {
    let sandbox = four_calls();
    let count = |args: &[&str]| {
        sandbox
            .run(&[&["log", "--json"], args].concat())
            .succeeds()
            .stdout
            .lines()
            .count()
    };
    let counts = [
        count(&[]),
        count(&["-n", "1"]),
        count(&["--agent", "codex"]),
        count(&["--verdict", "deny"]),
        count(&["-r", "secrets", "-v", "ask"]),
        count(&["-v", "error"]),
    ];
    assert_eq!(counts, [4, 1, 1, 3, 1, 1]);
}

#[test]
fn calls_can_be_summed() {
    let sandbox = four_calls();
    sandbox
        .run(&["log", "--stats"])
        .has("1  builtin:destructive files.root")
        .has("builtin:self-protect");
}

#[test]
fn calls_can_be_followed() {
    let sandbox = four_calls();
    let mut follower = Running(sandbox.start(&["log", "--follow", "-n", "1"]));
    let mut lines = BufReader::new(follower.0.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    sandbox.bash("echo later").is_silent();
    assert!(lines.next().unwrap().unwrap().contains("echo later"));
}

/// A log that has a file for each of twenty past days.
fn twenty_old_days() -> Sandbox {
    let sandbox = Sandbox::cold();
    for day in 10..30 {
        sandbox.write(&format!("~/.wasm-hook/logs/2020-01-{day}.jsonl"), "{}\n");
    }
    sandbox
}

#[test]
fn only_the_newest_files_are_kept() {
    let sandbox = twenty_old_days();
    sandbox.bash("ls").is_silent();
    assert_eq!(files(&sandbox).len(), 14);
}

#[test]
fn a_full_file_with_a_torn_line_rotates_and_hides_no_call() {
    let sandbox = twenty_old_days();
    sandbox.bash("ls").is_silent();
    fs::write(
        files(&sandbox).last().unwrap(),
        " ".repeat((20 << 20) - 30) + "{\"version\":1,\"id\":\"to",
    )
    .unwrap();
    for line in ["echo first", "echo second"] {
        sandbox.bash(line).is_silent();
    }
    assert!(fs::metadata(files(&sandbox).last().unwrap()).unwrap().len() < 2000);
    let listing = sandbox.run(&["log"]).stdout;
    assert!(
        listing.find("first") < listing.find("second") && listing.contains("first"),
        "{listing}"
    );
}

#[test]
fn clean_removes_old_files() {
    let sandbox = twenty_old_days();
    sandbox.bash("ls").is_silent();

    sandbox
        .write("~/.wasm-hook/cache/code/old.cwasm", "")
        .run(&["clean", "--max-files", "2", "--dry-run"])
        .has("Would remove 13");
    sandbox.run(&["clean", "--max-files", "2"]).has("old.cwasm");
    assert_eq!(files(&sandbox).len(), 2);
}

#[test]
fn replay_reads_each_agents_own_transcripts() {
    let sandbox = Sandbox::new();
    sandbox.run(&["replay"]).fails("no transcripts");
    sandbox.write(
        "r.js",
        "if (ctx.cmd?.includes('marker')) return {deny: 'x', check: ctx.platform}",
    );
    let samples = repository("tests/fixtures/transcripts");
    sandbox
        .run(&["replay", "--from", samples.to_str().unwrap(), "r.js"])
        .succeeds()
        .has("r claude_code")
        .has("r codex")
        .has("r gemini")
        .has("0 damaged");
}

#[test]
fn replay_has_no_side_effects_and_counts_what_it_could_not_judge() {
    let sandbox = Sandbox::new();
    let line = |id: u32, command: &str| {
        let call = json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}});
        format!(
            "{}\r\n",
            json!({"cwd": sandbox.project, "message": {"content": [call]}})
        )
    };
    let lines = [
        line(1, "rm -rf /"),
        line(1, "rm -rf /"),
        line(2, "ls")[..70].to_owned() + "\n",
        line(3, "save"),
        line(4, "git stash clear"),
    ];
    sandbox.write("~/.claude/projects/p/s.jsonl", lines.concat());
    sandbox.script(
        "w",
        "sys.store.lasting.add('n'); if (ctx.cmd === 'save') sys.fs.writeText('out', '')",
        "grant.write = ['out']",
    );
    let report = sandbox.run(&["replay", "--json"]).json();
    assert_eq!(
        json!([
            report["calls"],
            report["stopped"],
            report["damaged_lines"],
            report["not_judged"]
        ]),
        json!([3, 2, 1, {"w": 1}])
    );
    assert!(
        [
            "out",
            "~/.wasm-hook/store",
            "~/.wasm-hook/logs",
            "~/.wasm-hook/approvals"
        ]
        .iter()
        .all(|path| !sandbox.path(path).exists())
    );
}

#[test]
fn an_exception_for_piped_text_covers_that_text_alone() {
    let sandbox = Sandbox::new();
    for (scratch, other) in [
        ("echo 'DROP TABLE a' | psql", "echo 'DROP TABLE b' | psql"),
        ("mysql <<E\nDROP TABLE a\nE", "mysql <<E\nDROP TABLE b\nE"),
    ] {
        let id: String = sandbox
            .bash(scratch)
            .all()
            .split("wasm-hook log ")
            .nth(1)
            .unwrap()
            .chars()
            .take_while(char::is_ascii_alphanumeric)
            .collect();
        sandbox.run(&["except", "--yes", &id]).succeeds();
        sandbox.bash(scratch).is_silent();
        sandbox.bash(other).has("builtin:destructive");
    }
}

#[test]
fn the_reason_for_a_stop_is_logged() {
    let sandbox = Sandbox::new();
    sandbox
        .script("r", "return {stop: 'out of budget'}", "")
        .bash("ls")
        .has("out of budget");
    sandbox.run(&["log", "--json"]).has("out of budget");
}
