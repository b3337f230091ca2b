//! An exception or an approval covers what the user was shown, and no more.

use std::fs;

use serde_json::{Value, json};

use crate::{
    approval::{approve, code_in},
    log::id_in,
    sandbox::Sandbox,
};

const TOKEN: &str = concat!("ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

fn asking() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("ask", "return {ask: 'Sure? ' + ctx.cmd}", "");
    sandbox
}

fn tool_call(sandbox: &Sandbox, tool: &str, input: Value) -> Value {
    sandbox.event(
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    )
}

#[test]
fn an_exception_for_a_command_that_the_log_cuts_or_masks_covers_no_other() {
    let long = format!("docker volume rm {}", "v ".repeat(3000));
    for (excepted, other) in [
        (
            "psql <<E\nBEGIN;\nDROP TABLE a;\nE",
            "psql <<E\nBEGIN;\nDROP TABLE users;\nE",
        ),
        (
            "mysql -e 'DROP TABLE a' -phunter2",
            "mysql -e 'DROP TABLE a' -phunter2 -h production",
        ),
        (&long, &format!("{long} data")),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .run(&["except", "--yes", &id_in(&sandbox.bash(excepted))])
            .succeeds();
        sandbox.bash(excepted).is_silent();
        sandbox.bash(other).has("builtin:destructive");
        assert!(!sandbox.read("~/.wasm-hook/config.toml").contains("hunter2"));
    }
}

#[test]
fn an_exception_for_a_search_does_not_open_the_files_in_its_folder() {
    let sandbox = Sandbox::new();
    let search = tool_call(
        &sandbox,
        "Grep",
        json!({"pattern": "TODO", "path": sandbox.home}),
    );
    sandbox
        .run(&["except", "--yes", &id_in(&sandbox.send("claude", &search))])
        .succeeds();
    sandbox.send("claude", &search).is_silent();
    sandbox
        .send(
            "claude",
            &tool_call(&sandbox, "Read", json!({"file_path": "~/.ssh/id_rsa"})),
        )
        .denies("secrets.read");
}

#[test]
fn a_cut_command_that_was_logged_with_no_fingerprint_cannot_be_excepted() {
    let sandbox = Sandbox::new();
    let finding = json!({"effect": "ask", "reason": "", "check": "database.drop", "command": "psql <<< BEGIN; …"});
    let entry = format!(
        r#"{{"version":1,"id":"aaaaaaaa","rules":[{{"rule":"r","findings":[{finding}]}}]}}"#
    );
    sandbox.write("~/.wasm-hook/logs/2027-01-01.jsonl", entry + "\n");
    sandbox
        .run(&["except", "--yes", "aaaaaaaa"])
        .fails("only part of that command");
}

#[test]
fn except_without_a_terminal_assumes_no() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["except", &id_in(&sandbox.bash("git stash clear"))])
        .fails("--yes");
    sandbox.bash("git stash clear").has("git.stash-clear");
}

#[test]
fn an_approval_is_for_one_mcp_server() {
    let sandbox = asking();
    let call = |tool| {
        sandbox.send(
            "codex",
            &tool_call(&sandbox, tool, json!({"sql": "DELETE FROM a"})),
        )
    };
    approve(&sandbox, &code_in(&call("mcp__staging__execute_sql")), "y").succeeds();
    call("mcp__prod__execute_sql").denies("approve");
    call("mcp__staging__execute_sql").is_silent();
}

#[test]
fn an_approval_is_for_one_conversation() {
    let sandbox = asking();
    let call = |session: &str| {
        let mut payload = sandbox.shell_call("deploy");
        payload["session_id"] = session.into();
        sandbox.send("codex", &payload)
    };
    approve(&sandbox, &code_in(&call("first")), "y").succeeds();
    call("second").denies("approve");
    call("first").is_silent();
    call("third").denies("approve");
}

#[test]
fn an_approval_is_for_the_lines_that_a_patch_removes_too() {
    let sandbox = asking();
    let call = |removed: &str| {
        let patch =
            format!("*** Begin Patch\n*** Update File: a.txt\n@@\n-{removed}\n+new\n*** End Patch");
        sandbox.send(
            "codex",
            &tool_call(&sandbox, "apply_patch", json!({"command": patch})),
        )
    };
    approve(&sandbox, &code_in(&call("one")), "y").succeeds();
    call("other").denies("approve");
}

#[test]
fn an_approval_does_not_answer_another_rules_question() {
    let sandbox = asking();
    let call = || sandbox.send("codex", &sandbox.shell_call("deploy"));
    approve(&sandbox, &code_in(&call()), "y").succeeds();
    sandbox.script("later", "return {ask: 'Really?'}", "");
    call().denies("Really?");
}

#[test]
fn a_ticket_holds_no_token() {
    let sandbox = asking();
    let code = code_in(&sandbox.send("codex", &sandbox.shell_call(&format!("deploy {TOKEN}"))));
    let ticket = sandbox.read(&format!("~/.wasm-hook/approvals/{code}.json"));
    assert!(ticket.contains("deploy") && !ticket.contains(TOKEN));
}

#[test]
fn clean_removes_tickets() {
    let sandbox = asking();
    code_in(&sandbox.send("codex", &sandbox.shell_call("deploy")));
    sandbox.run(&["clean"]).succeeds();
    assert_eq!(
        fs::read_dir(sandbox.path("~/.wasm-hook/approvals"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_ticket_lasts_its_hour_however_many_follow() {
    let sandbox = asking();
    let code = code_in(&sandbox.send("codex", &sandbox.shell_call("deploy")));
    for number in 0..500 {
        sandbox.write(&format!("~/.wasm-hook/approvals/{number}.json.lock"), "");
    }
    code_in(&sandbox.send("codex", &sandbox.shell_call("deploy again")));
    approve(&sandbox, &code, "y").succeeds();
}

#[test]
fn a_ticket_is_deleted_after_its_hour() {
    let sandbox = asking();
    let code = code_in(&sandbox.send("codex", &sandbox.shell_call("deploy")));
    sandbox
        .sh("touch -t 200001010000 ~/.wasm-hook/approvals/*")
        .succeeds();
    code_in(&sandbox.send("codex", &sandbox.shell_call("deploy again")));
    assert!(
        !sandbox
            .path(&format!("~/.wasm-hook/approvals/{code}.json"))
            .exists()
    );
}

#[test]
fn with_the_log_off_a_failure_is_not_logged_either() {
    let sandbox = Sandbox::new();
    sandbox
        .config("log = false")
        .feed(&["-p", "claude"], "{")
        .denies("cut off");
    sandbox
        .config("log = false\n[broken")
        .bash("ls")
        .denies("config.toml");
    assert!(!sandbox.path("~/.wasm-hook/logs").exists());
}

#[test]
fn an_agents_settings_are_protected_where_a_variable_has_moved_them() {
    for (variable, file) in [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
        ("CODEX_HOME", "config.toml"),
    ] {
        let sandbox = Sandbox::new();
        let folder = sandbox.path("~/work-profile");
        let sandbox = sandbox.with(variable, folder.to_str().unwrap());
        sandbox
            .bash(&format!("echo '{{}}' > ~/work-profile/{file}"))
            .has("self.registration");
        sandbox
            .bash("mv ~/work-profile ~/old")
            .has("self.registration");
        sandbox
            .bash("echo hello > ~/work-profile/notes.md")
            .is_silent();
    }
}

#[test]
fn settings_that_switch_a_borrowed_hook_off_are_protected() {
    let sandbox = Sandbox::new();
    sandbox
        .bash("echo 'compat.claude.hooks = false' >> ~/.grok/config.toml")
        .has("self.registration");
    sandbox
        .bash("cp x.json /etc/claude-code/managed-settings.json")
        .has("self.registration");
    sandbox.bash("echo hello > ~/.grok/notes.md").is_silent();
}
