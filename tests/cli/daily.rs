//! What makes the guard bearable day to day: pauses, exceptions that end, and being registered twice.

use std::{fs, os::unix::process::CommandExt};

use crate::{
    approval::{approve, code_in, in_terminal},
    log::id_in,
    sandbox::{BINARY, Sandbox, at_once, feed},
};

const ASKS: &str = "terraform destroy";

#[test]
fn a_pause_lets_only_the_guards_questions_pass() {
    let sandbox = Sandbox::new();
    sandbox.script("own", "if (ctx.cmd === 'deploy') return {ask: 'Sure?'}", "");
    sandbox.run(&["pause", "10m"]).fails("real terminal");
    sandbox.bash("wasm-hook pause 10m").has("self.consent");
    in_terminal(&sandbox, "pause 9h", "").fails("at most 8 hours");
    sandbox.bash(ASKS).has("\"ask\"");

    in_terminal(&sandbox, "pause 10m", "").succeeds();
    sandbox.bash(ASKS).is_silent();
    sandbox.bash("git push --force origin main").has("\"deny\"");
    sandbox.bash("wasm-hook uninstall").has("self.");
    sandbox.bash("deploy").has("Sure?");
    sandbox
        .write("notes.txt", "work")
        .bash("rm notes.txt")
        .is_silent();
    fs::remove_file(sandbox.path("notes.txt")).unwrap();
    sandbox.run(&["undo", "--yes"]).succeeds();
    assert_eq!(sandbox.read("notes.txt"), "work");

    sandbox.run(&["pause", "--end"]).succeeds();
    sandbox.bash(ASKS).has("\"ask\"");
}

#[test]
fn an_exception_can_end() {
    let sandbox = Sandbox::new();
    let id = id_in(&sandbox.bash(ASKS));
    sandbox
        .run(&["except", &id, "--for", "2h", "--yes"])
        .succeeds()
        .has("until = \"2");
    sandbox.bash(ASKS).is_silent();
    let config = |until: &str| format!("[[except]]\ncommand = '{ASKS}'\nuntil = '{until}'");
    sandbox
        .config(&config("2020-01-01T00:00:00Z"))
        .bash(ASKS)
        .has("\"ask\"");
    sandbox
        .config(&config("tomorrow"))
        .bash("ls")
        .denies("`until` is not a time");
}

#[test]
fn an_exception_for_a_commit_holds_for_the_next_message() {
    let rules = [
        (
            "r.toml",
            "[[rule]]\nwhen.commands = ['git commit --no-verify']\nask = 'Sure?'",
        ),
        (
            "r.js",
            "if (ctx.cmd.includes('--no-verify')) return {ask: 'Sure?'}",
        ),
    ];
    for (file, text) in rules {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("~/.wasm-hook/rules/{file}"), text);
        let id = id_in(&sandbox.bash("git commit --no-verify -m 'Fix the cart'"));
        sandbox
            .run(&["except", &id, "--yes"])
            .succeeds()
            .lacks("cart");
        sandbox
            .bash("git commit --no-verify -m \"Another\"")
            .is_silent();
        sandbox
            .bash("git commit --no-verify -m \"$(cat <<'EOF'\nOne\n\nTwo\nEOF\n)\"")
            .is_silent();
        sandbox
            .bash("git commit --no-verify --amend -m 'Fix the cart'")
            .has("Sure?");
    }
}

#[test]
fn the_log_starts_where_it_is_told_to() {
    let sandbox = Sandbox::new();
    sandbox.bash("echo old");
    sandbox.sh(r#"sed -i.bak 's/"time":"[0-9]*/"time":"2001/' ~/.wasm-hook/logs/*.jsonl && rm ~/.wasm-hook/logs/*.bak"#).succeeds();
    sandbox.bash("echo new");
    for since in ["2h", "2002-01-01"] {
        sandbox
            .run(&["log", "--since", since])
            .has("echo new")
            .lacks("echo old");
    }
    sandbox
        .run(&["log", "--since", "2000-12-31"])
        .has("echo old");
    sandbox
        .run(&["log", "--since", "lately"])
        .has("such as `2h`");
}

#[test]
fn approve_lists_what_waits_and_holds_for_a_retry() {
    let sandbox = Sandbox::new();
    approve(&sandbox, "", "").has("No call is waiting");
    let code = code_in(&sandbox.send("codex", &sandbox.shell_call(ASKS)));
    approve(&sandbox, "", "").has(&code).has(ASKS);
    approve(&sandbox, &code, "y").succeeds();
    approve(&sandbox, "", "").has("No call is waiting");
    sandbox
        .send("codex", &sandbox.shell_call(&format!("{ASKS} 2>&1")))
        .is_silent();
}

#[test]
fn with_the_users_registration_and_the_projects_a_call_is_judged_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q").succeeds();
    sandbox
        .run(&["install", "-p", "claude", "--project"])
        .succeeds();
    let run_as = |name: &str| {
        let mut command = sandbox.program(BINARY);
        let child = command
            .arg0(name)
            .args(["--platform", "claude_code"])
            .spawn()
            .unwrap();
        let mut call = sandbox.shell_call(ASKS);
        call["tool_use_id"] = "call".into();
        feed(child, call.to_string())
    };
    for round in 1..=5 {
        let replies = at_once(2, |index| run_as([BINARY, "wasm-hook"][index]).stdout);
        assert_eq!(
            replies.concat().matches("\"ask\"").count(),
            1,
            "{replies:?}"
        );
        assert_eq!(sandbox.run(&["log"]).stdout.lines().count(), round);
    }
    // With one registration alone, the same call is judged each time.
    for _ in 0..3 {
        run_as("wasm-hook").has("\"ask\"");
    }
}
