//! A cloned repository's rules can neither stall a call nor reach outside the project.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// The logged record of each of the project's rules that ran on the last call.
fn project_runs(sandbox: &Sandbox) -> Vec<Value> {
    let entry = sandbox.run(&["log", "--json", "-n", "1"]).json();
    let runs = entry["rules"].as_array().unwrap().iter();
    runs.filter(|run| run["rule"].as_str().unwrap().starts_with("project:"))
        .cloned()
        .collect()
}

#[test]
fn looping_rules_share_one_second() {
    let sandbox = Sandbox::new();
    for number in 0..4 {
        sandbox.write(&format!(".wasm-hook/rules/loop{number}.js"), "for (;;);");
    }
    assert!(sandbox.bash("ls").notice().contains("trust --project"));
    let runs = project_runs(&sandbox);
    assert_eq!(runs.len(), 4);
    assert!(
        runs.iter().all(|run| run["error"]
            .as_str()
            .unwrap()
            .contains("untrusted rules share")),
        "{runs:?}"
    );
}

#[test]
fn a_trusted_rule_has_its_own_time() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".wasm-hook/rules/slow.js",
        "const end = Date.now() + 1200; while (Date.now() < end); return {deny: 'late'}",
    );
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox.bash("ls").denies("late");
}

#[test]
fn only_fifty_rules_run_until_they_are_trusted() {
    let sandbox = Sandbox::new();
    for number in 0..60 {
        sandbox.write(&format!(".wasm-hook/rules/r{number}.js"), "return null");
    }
    assert!(sandbox.bash("ls").notice().contains("no more than 50"));
    assert_eq!(project_runs(&sandbox).len(), 50);
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox.bash("ls").is_silent();
    assert_eq!(project_runs(&sandbox).len(), 60);
}

#[test]
fn links_to_one_large_script_count_each_time() {
    let sandbox = Sandbox::new();
    sandbox
        .write("large.txt", format!("//{}", "x".repeat(400_000)))
        .write(".wasm-hook/rules/.keep", "");
    for number in 0..100 {
        symlink(
            "../../large.txt",
            sandbox.path(&format!(".wasm-hook/rules/r{number}.js")),
        )
        .unwrap();
    }
    assert!(sandbox.bash("ls").notice().contains("1MiB of scripts"));
    assert_eq!(project_runs(&sandbox).len(), 2);
}

#[test]
fn no_link_leads_out_of_the_project() {
    for (link, target) in [
        (".wasm-hook/rules/r.js", "~/private/r.js"),
        (".wasm-hook/rules/own.toml", "~/private/r.js"),
        (".wasm-hook/config.toml", "~/private/r.js"),
        (".wasm-hook/rules", "~/private"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("~/private/r.js", "description = 'hunter2'")
            .write(".wasm-hook/rules/own.js", "return null");
        sandbox
            .sh(&format!(
                "rm -rf {link} && ln -s {target} {link} && sleep 0.1"
            ))
            .succeeds();
        assert!(
            sandbox
                .bash("ls")
                .notice()
                .contains("leads out of the project"),
            "{link}"
        );
        sandbox.sh("! grep -r hunter2 ~/.wasm-hook").succeeds();
    }
}

#[test]
fn a_pinned_rule_that_becomes_a_link_out_is_not_kept() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/private", "hunter2")
        .write(".wasm-hook/rules/r.js", "return null");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox
        .sh("ln -sf ~/private .wasm-hook/rules/r.js && sleep 0.1")
        .succeeds();
    sandbox.bash("ls").has("runs as you last trusted it");
    sandbox.run(&["trust", "--project"]).lacks("hunter2");
    sandbox.sh("! grep -r hunter2 ~/.wasm-hook").succeeds();
}
