//! What release 0.1.0 compiled and stored, which every later release must open whole. These fixtures never change.

use std::fs;

use crate::sandbox::{Sandbox, repository};

/// A home as that release left it.
fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    let stored =
        |name: &str| fs::read(repository("tests/fixtures/release-0.1.0").join(name)).unwrap();
    for name in [
        "config.toml",
        "rules/every-effect.wasm",
        "rules/every-effect.toml",
        "logs/2027-01-02.jsonl",
    ] {
        sandbox.write(&format!("~/.wasm-hook/{name}"), stored(name));
    }
    let pins = String::from_utf8(stored("trust.json"))
        .unwrap()
        .replace("/home/user", sandbox.home.to_str().unwrap());
    sandbox.write("~/.wasm-hook/trust.json", pins).write(
        "~/.wasm-hook/store/builtin-session-report/lasting.json",
        stored("lasting.json"),
    );
    sandbox
}

#[test]
fn its_compiled_rule_still_runs_under_its_pin() {
    let sandbox = released();
    sandbox
        .run(&["list"])
        .has("every-effect (your own; trusted and pinned)");
    sandbox.bash("npm install").has("pnpm install");
}

#[test]
fn its_config_still_applies() {
    let sandbox = released();
    sandbox.bash("eval ls").has("shell.eval");
    for line in ["git stash clear", "docker volume rm cache"] {
        sandbox.bash(line).is_silent();
    }
}

#[test]
fn its_log_is_still_read() {
    let sandbox = released();
    sandbox
        .run(&["log", "--stats"])
        .has("builtin:destructive docker.volumes");
}

#[test]
fn its_store_is_still_read() {
    let sandbox = released();
    sandbox
        .config("rules.session-report.enabled = true")
        .send("claude", &sandbox.event("Stop", serde_json::json!({})))
        .lacks("failed");
    assert!(
        sandbox
            .read("~/.wasm-hook/store/builtin-session-report/lasting.json")
            .contains("kept by 0.1.0")
    );
}
