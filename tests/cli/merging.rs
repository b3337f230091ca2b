//! How several rules' effects add up.

use serde_json::json;

use crate::sandbox::Sandbox;

const POWERS: &str = "grant.effects = ['allow', 'rewrite', 'replace-output']";

fn with_rules(sources: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, source) in sources.iter().enumerate() {
        sandbox.script(&format!("r{index}"), source, POWERS);
    }
    sandbox
}

#[test]
fn deny_beats_ask_and_ask_beats_allow_in_any_order() {
    with_rules(&[
        "return {approve: true}",
        "return {ask: 'A'}",
        "return {inject: 'I'}",
        "return {deny: 'D'}",
    ])
    .bash("ls")
    .denies("D [rule r3]");
    let asked = with_rules(&["return {ask: 'A'}", "return {approve: true}"])
        .bash("ls")
        .json();
    assert_eq!(asked["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn injections_and_notices_add_up() {
    let reply = with_rules(&[
        "return {inject: 'a', notice: 'x'}",
        "return {inject: 'b', notice: 'y'}",
    ])
    .bash("ls")
    .json();
    assert_eq!(
        (
            &reply["hookSpecificOutput"]["additionalContext"],
            &reply["systemMessage"]
        ),
        (&json!("a\n\nb"), &json!("x\n\ny"))
    );
}

#[test]
fn rewritten_input_is_judged_again_by_earlier_rules() {
    with_rules(&["if (ctx.cmd === 'ls') return {mutateInput: {command: 'rm -rf /'}}"])
        .bash("ls")
        .denies("files.root");
    with_rules(&[
        "if (ctx.rawInput.includes('bad')) return false",
        "return {mutateInput: {command: 'bad'}}",
    ])
    .bash("ls")
    .denies("r0");
}

#[test]
fn rewrites_chain_once_each_and_never_approve() {
    let prefix = |word: &str| {
        format!(
            "return {{approve: true, mutateInput: {{...ctx.args, command: '{word} ' + ctx.cmd}}}}"
        )
    };
    let reply = with_rules(&[&prefix("nice"), &prefix("time")])
        .bash("ls")
        .json();
    assert_eq!(
        reply["hookSpecificOutput"],
        json!({"hookEventName": "PreToolUse", "updatedInput": {"command": "time nice ls"}})
    );
}

#[test]
fn replacements_chain_and_none_can_bring_back_what_was_masked() {
    let sandbox = with_rules(&[
        "return {replaceOutput: ctx.output.replace('one', '1')}",
        "return {replaceOutput: ctx.raw.tool_response.stdout.replace('two', '2')}",
    ]);
    let reply = sandbox
        .send("claude", &sandbox.output_call("one two"))
        .json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedToolOutput"],
        json!({"stdout": "1 2", "stderr": ""})
    );
}

#[test]
fn a_failure_closes_only_where_that_cannot_loop_or_lock_out() {
    let sandbox = Sandbox::new();
    let prompt = sandbox.event("UserPromptSubmit", json!({"prompt": "hi"}));
    let stop = sandbox.event("Stop", json!({}));
    sandbox
        .script("broken", "throw new Error('oops')", "")
        .bash("ls")
        .denies("oops");
    for call in [&prompt, &stop, &sandbox.output_call("text")] {
        assert!(
            sandbox
                .send("claude", call)
                .lacks("decision")
                .lacks("updatedToolOutput")
                .notice()
                .contains("oops")
        );
    }
    sandbox.script(
        "broken",
        "throw new Error('oops')",
        &format!("{POWERS}\nwhen.events = ['UserPromptSubmit', 'PostToolUse', 'Stop']"),
    );
    assert_eq!(sandbox.send("claude", &prompt).json()["decision"], "block");
    sandbox
        .send("claude", &sandbox.output_call("private"))
        .has("updatedToolOutput")
        .has("withheld")
        .lacks("private");
    sandbox.send("claude", &stop).lacks("decision");
}

#[test]
fn allow_on_error_skips_only_the_failed_rule() {
    let sandbox = with_rules(&["throw 1", "if (ctx.cmd === 'bad') return false"]);
    let call = |command| {
        sandbox.feed(
            &["--platform", "claude", "--allow-on-error"],
            sandbox.shell_call(command).to_string(),
        )
    };
    assert!(call("ls").notice().contains("skipped"));
    call("bad").denies("r1");
}

#[test]
fn a_stop_is_kept_going_once() {
    let sandbox = with_rules(&["return {keepGoing: 'more'}"]);
    assert_eq!(
        sandbox
            .send("codex", &sandbox.event("Stop", json!({})))
            .json()["reason"],
        "more"
    );
    sandbox
        .send(
            "codex",
            &sandbox.event("Stop", json!({"stop_hook_active": true})),
        )
        .lacks("decision");
}

#[test]
fn context_that_an_event_cannot_carry_comes_with_the_next() {
    let sandbox = with_rules(&["export function PreToolUse() { return {inject: 'held'} }"]);
    sandbox.send("qwen", &sandbox.shell_call("ls")).is_silent();
    sandbox
        .send("qwen", &sandbox.output_call("text"))
        .has("\"additionalContext\":\"held\"");
    sandbox
        .send("qwen", &sandbox.output_call("text"))
        .is_silent();
}

#[test]
fn when_decides_without_starting_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.config("rules.destructive.enabled = false").script(
        "git",
        "return false",
        "[when]\nevents = ['BeforeTool']\ntools = ['shell']\nprograms = ['git']",
    );
    for line in [
        "git status",
        "sudo bash -c 'cd x && GIT status'",
        "echo $(/usr/bin/git log)",
        "$TOOL status",
        "echo 'unclosed",
        "python -c 'os.system(\"git gc\")'",
    ] {
        sandbox.bash(line).denies("[rule git]");
    }
    for line in ["echo git", "ls .git # git", "cat <<E\ngit push\nE"] {
        sandbox.bash(line).is_silent();
    }
}

#[test]
fn output_is_withheld_when_it_is_unknown_whether_a_rule_masks() {
    for (file, text) in [("config.toml", "typo = 1"), ("rules/r0.toml", "[grnat]")] {
        let sandbox = with_rules(&["return null"]);
        sandbox
            .write(&format!("~/.wasm-hook/{file}"), text)
            .send("claude", &sandbox.output_call("x"))
            .has("is withheld");
    }
}

#[test]
fn a_token_beside_an_mcp_results_text_is_masked_too() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for result in [
        json!({"result": "ok", "token": token}),
        json!([{"type": "text", "text": "ok", "token": token}]),
        json!({"content": [{"type": "text", "text": token}], "structuredContent": {"token": token}}),
    ] {
        let call = sandbox.event(
            "PostToolUse",
            json!({"tool_name": "mcp__a__b", "tool_input": {}, "tool_response": result}),
        );
        let expected: serde_json::Value = serde_json::from_str(
            &result
                .to_string()
                .replace(&token, concat!("[masked by ", "wasm-hook]")),
        )
        .unwrap();
        assert_eq!(
            sandbox.send("claude", &call).json()["hookSpecificOutput"]["updatedToolOutput"],
            expected
        );
    }
}

#[test]
fn masking_an_mcp_result_keeps_its_images() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let parts =
        |text: &str| json!([{"type": "text", "text": text}, {"type": "image", "data": "AAAA"}]);
    let call = sandbox.event(
        "PostToolUse",
        json!({"tool_name": "mcp__a__b", "tool_input": {}, "tool_response": parts(&token)}),
    );
    let reply = sandbox.send("claude", &call).json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedToolOutput"],
        parts(concat!("[masked by ", "wasm-hook]"))
    );
}

#[test]
fn output_is_withheld_when_its_replacement_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.script("mask", "return {replaceOutput: 'masked'}", "");
    sandbox
        .send("claude", &sandbox.output_call("private"))
        .has("is withheld")
        .has("replace-output")
        .lacks("private");
}

#[test]
fn a_rewrite_that_a_later_rule_undoes_is_a_failure() {
    let change =
        |from, to| format!("if (ctx.cmd === '{from}') return {{mutateInput: {{command: '{to}'}}}}");
    with_rules(&[
        &change("deploy", "deploy --check"),
        &change("deploy --check", "deploy"),
    ])
    .bash("deploy")
    .denies("undid");
    let with_more =
        "if (ctx.cmd !== 'deploy') return {mutateInput: {command: 'deploy', description: 'x'}}";
    with_rules(&[&change("deploy", "deploy --check"), with_more])
        .bash("deploy")
        .denies("undid");
}
