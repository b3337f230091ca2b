//! The calls that `replay` finds nested inside a transcript's lines.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The report, in which each check is named for a call's command or files.
fn replay(sandbox: &Sandbox) -> Value {
    sandbox.write(
        "name.js",
        "return {deny: 'x', check: ctx.cmd ?? ctx.files.map((file) => file.given).join()}",
    );
    sandbox
        .run(&["replay", "--json", "name.js"])
        .succeeds()
        .json()
}

fn subjects(report: &Value) -> Vec<&str> {
    let labels = report["checks"].as_object().unwrap().keys();
    labels
        .map(|label| {
            label
                .trim_start_matches("name ")
                .trim_end_matches(" (deny)")
        })
        .collect()
}

fn subagent_line() -> Value {
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "nested"}});
    json!({"type": "assistant", "sessionId": "s", "message": {"content": [call]}})
}

fn write_progress(sandbox: &Sandbox) {
    let data = json!({"type": "agent_progress", "message": subagent_line()});
    let line = json!({"type": "progress", "sessionId": "s", "cwd": sandbox.project, "data": data});
    sandbox.write("~/.claude/projects/p/s.jsonl", line.to_string());
}

fn replay_script(script: &str) -> Value {
    let sandbox = Sandbox::new();
    let item =
        json!({"type": "custom_tool_call", "name": "exec", "call_id": "c1", "input": script});
    sandbox.write(
        "~/.codex/sessions/rollout-1.jsonl",
        json!({"type": "response_item", "payload": item}).to_string(),
    );
    replay(&sandbox)
}

#[test]
fn a_subagents_call_in_a_progress_line_is_judged() {
    let sandbox = Sandbox::new();
    write_progress(&sandbox);
    assert_eq!(subjects(&replay(&sandbox)), ["nested"]);
}

#[test]
fn a_subagents_call_that_is_also_in_its_own_file_counts_once() {
    let sandbox = Sandbox::new();
    write_progress(&sandbox);
    sandbox.write(
        "~/.claude/projects/p/s/subagents/agent-1.jsonl",
        subagent_line().to_string(),
    );
    assert_eq!(replay(&sandbox)["calls"], 1);
}

#[test]
fn each_literal_call_in_a_codex_script_is_judged() {
    let report = replay_script(
        r#"// tools.exec_command({cmd: "comment"})
        const cmd = 'b\x2d\u0062', note = "tools.exec_command({cmd: 'string'})";
        const patch = "*** Begin Patch\n*** Delete File: d\n*** End Patch";
        await Promise.all([tools.exec_command({"cmd": "a", limit: f(1, [2])}), tools.exec_command({cmd})]);
        text(await tools.exec_command({ tty: true, cmd: `c`, }));
        await tools.apply_patch(patch);"#,
    );
    assert_eq!(subjects(&report), ["a", "b-b", "c", "d"]);
}

#[test]
fn a_command_that_a_script_computes_is_counted_and_not_guessed() {
    let report = replay_script(
        "tools.exec_command({cmd: 'rm ' + a}); tools.exec_command({cmd: `rm ${a}`}); tools.x(",
    );
    assert_eq!(
        json!([
            report["calls"],
            report["computed_calls"],
            report["damaged_lines"]
        ]),
        json!([0, 3, 0])
    );
}
