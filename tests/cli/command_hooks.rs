//! Claude Code's command hooks, run as rules.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn with_hook(script: &str, manifest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("guard.sh", script)
        .write("guard.toml", manifest);
    sandbox
        .run(&["add", "guard.sh", "--yes"])
        .succeeds()
        .has("full authority");
    sandbox
}

#[test]
fn it_gets_claudes_payload_from_every_agent() {
    let sandbox = with_hook(
        "#!/bin/sh\r\ncat > \"$CLAUDE_PROJECT_DIR/seen\"\r\necho Not today >&2\r\nexit 2\r\n",
        "",
    );
    for agent in [
        "claude", "codex", "gemini", "copilot", "qwen", "cursor", "opencode",
    ] {
        sandbox
            .run(&["test", "--platform", agent, "make all"])
            .has("Not today");
        let seen: Value = serde_json::from_str(&sandbox.read("seen")).unwrap();
        assert_eq!(
            [
                &seen["hook_event_name"],
                &seen["tool_name"],
                &seen["tool_input"]["command"]
            ],
            ["PreToolUse", "Bash", "make all"],
            "{agent}"
        );
    }
    sandbox
        .send("claude", &sandbox.output_call("done"))
        .is_silent();
}

#[test]
fn each_file_of_a_patch_is_a_call_of_its_own() {
    let sandbox = with_hook(
        "grep -q '\"file_path\":\"[^\"]*b.lock' && echo Locked >&2 && exit 2; exit 0",
        "",
    );
    let patch = |second: &str| {
        let text = format!(
            "*** Begin Patch\n*** Add File: a.py\n+a\n*** Add File: {second}\n+b\n*** End Patch"
        );
        let call = json!({"tool_name": "apply_patch", "tool_input": {"command": text}});
        sandbox.send("codex", &sandbox.event("PreToolUse", call))
    };
    patch("b.lock").denies("Locked");
    patch("b.py").is_silent();
}

#[test]
fn its_reply_is_read_as_claude_reads_it() {
    let sandbox = with_hook(
        "cat reply; exit $(cat code)",
        "when.events = ['PreToolUse', 'Stop', 'UserPromptSubmit']",
    );
    let specific = |fields: Value| json!({"hookSpecificOutput": fields}).to_string();
    let (tool, stop) = (sandbox.shell_call("make"), sandbox.event("Stop", json!({})));
    let prompt = sandbox.event("UserPromptSubmit", json!({"prompt": "hi"}));
    let cases = [
        (
            &tool,
            specific(json!({"permissionDecision": "ask", "permissionDecisionReason": "Why"})),
            "0",
            "\"ask\"",
        ),
        (
            &tool,
            specific(json!({"updatedInput": {"command": "make -n"}})),
            "0",
            "make -n",
        ),
        (
            &tool,
            specific(json!({"additionalContext": "Mind the gap"})),
            "0",
            "Mind the gap",
        ),
        (
            &tool,
            json!({"decision": "block", "reason": "Old form"}).to_string(),
            "0",
            "\"deny\"",
        ),
        (
            &tool,
            json!({"continue": false, "stopReason": "Enough"}).to_string(),
            "0",
            "\"continue\":false",
        ),
        (
            &tool,
            json!({"decision": "block"}).to_string(),
            "1",
            "blocks nothing",
        ),
        (
            &stop,
            json!({"decision": "block", "reason": "Run the tests"}).to_string(),
            "0",
            "Run the tests",
        ),
        (
            &prompt,
            "It is Friday".to_owned(),
            "0",
            "\"additionalContext\":\"It is Friday",
        ),
    ];
    for (call, reply, code, expected) in cases {
        sandbox
            .write("reply", reply)
            .write("code", code)
            .send("claude", call)
            .has(expected);
    }
    sandbox
        .write("reply", "chatter")
        .send("claude", &tool)
        .is_silent();
}

#[test]
fn a_projects_hook_runs_only_as_it_was_reviewed() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/rules/h.hook", "touch first")
        .bash("ls")
        .has("trust --project");
    assert!(!sandbox.path("first").exists());
    sandbox
        .run(&["trust", "--project", "--follow", "--yes"])
        .succeeds()
        .has("full authority");
    sandbox
        .write(".wasm-hook/rules/h.hook", "touch second")
        .bash("ls")
        .has("as you last trusted it");
    assert!(sandbox.path("first").exists() && !sandbox.path("second").exists());
}

#[test]
fn one_that_needs_the_files_beside_it_is_not_added() {
    let sandbox = Sandbox::new();
    sandbox.write("guard.sh", ". \"$(dirname \"$0\")/common.sh\"");
    sandbox
        .run(&["add", "guard.sh", "--yes"])
        .fails("runs from a copy");
}
