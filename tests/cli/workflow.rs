//! The opt-in built-ins, each on two agents' payloads.

use std::{fs, net::TcpListener};

use serde_json::{Value, json};

use crate::{
    mock::{Server, ok, response},
    sandbox::{Output, Sandbox, eventually},
};

const WRITES: [&str; 2] = [
    "payloads/claude/PostToolUse-Write.json",
    "payloads/gemini/AfterTool-write_file.json",
];
/// Each agent's start, shell call, write and stop.
const TURNS: [[&str; 4]; 2] = [
    [
        "claude/SessionStart",
        "claude/PreToolUse-Bash",
        "claude/PostToolUse-Write",
        "claude/Stop",
    ],
    [
        "codex/SessionStart",
        "codex/PreToolUse-Bash",
        "codex/PostToolUse-apply_patch",
        "codex/Stop",
    ],
];

fn enabling(name: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .config(&format!("[rules.{name}]\n{more}"))
        .run(&["enable", name])
        .succeeds();
    sandbox
}

fn wrote(sandbox: &Sandbox, payload: &str, path: &str, content: &str) -> Output {
    let mut call = sandbox.write(path, content).captured(payload);
    call["tool_input"] = json!({"file_path": sandbox.path(path), "content": content});
    sandbox.feed(&[], call.to_string())
}

fn fire(sandbox: &Sandbox, name: &str, command: Option<&str>) -> Output {
    let mut call = sandbox.captured(&format!("payloads/{name}.json"));
    call["session_id"] = json!("one");
    if let Some(command) = command {
        call["tool_input"]["command"] = json!(command);
    }
    sandbox.feed(&[], call.to_string())
}

fn report(sandbox: &Sandbox) -> Value {
    let first = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    };
    serde_json::from_slice(&fs::read(first(first(sandbox.path("~/.wasm-hook/reports")))).unwrap())
        .unwrap()
}

#[test]
fn lint_on_save_runs_a_configured_linter() {
    for payload in WRITES {
        let sandbox = enabling(
            "lint-on-save",
            "settings.linters.txt = ['sed', '-n', '/TODO/s/^/1:1: warning: /p']\ngrant.exec = [['sed', '**']]",
        );
        wrote(&sandbox, payload, "a.txt", "TODO later")
            .has("additionalContext")
            .has("warning: TODO later");
        wrote(&sandbox, payload, "a.txt", "done").is_silent();
    }
}

#[test]
fn lint_on_save_says_once_that_a_linter_is_missing() {
    for payload in WRITES {
        let sandbox = enabling("lint-on-save", "");
        assert!(
            wrote(&sandbox, payload, "a.swift", "")
                .notice()
                .contains("`swiftlint` was not found")
        );
        wrote(&sandbox, payload, "b.swift", "").is_silent();
    }
}

#[test]
#[ignore = "needs ruff, eslint and shellcheck"]
fn lint_on_save_hands_over_real_linters_findings() {
    // Without a locale, shellcheck cannot print the sandbox's path.
    let sandbox = enabling("lint-on-save", "").with("PATH", &std::env::var("PATH").unwrap());
    sandbox.write(
        "eslint.config.mjs",
        "export default [{ rules: { 'no-debugger': 'error' } }];",
    );
    for (path, bad, finding, good) in [
        ("a.py", "import os\n", "F401", "x = 1\n"),
        ("a.js", "debugger;", "no-debugger", ""),
        ("a.sh", "#!/bin/sh\nrm $1\n", "SC2086", "#!/bin/sh\n"),
    ] {
        for payload in WRITES {
            wrote(&sandbox, payload, path, bad)
                .has("additionalContext")
                .has(finding);
            wrote(&sandbox, payload, path, good).is_silent();
        }
    }
}

#[test]
fn missing_test_follows_each_languages_conventions() {
    for payload in WRITES {
        let sandbox = enabling("missing-test", "");
        for (source, test, usual) in [
            ("src/app/cart.py", "tests/app/test_cart.py", "test_cart.py"),
            (
                "web/Cart.tsx",
                "web/__tests__/Cart.spec.tsx",
                "Cart.test.tsx",
            ),
            (
                "src/main/java/shop/Cart.java",
                "src/test/java/shop/CartTest.java",
                "CartTest.java",
            ),
            ("shop/cart.go", "shop/cart_test.go", "cart_test.go"),
        ] {
            wrote(&sandbox, payload, &source.replace("art", "ase"), "x")
                .has(&usual.replace("art", "ase"));
            for path in [test, source, &source.replace("art", "ase")] {
                wrote(&sandbox, payload, path, "x").is_silent();
            }
        }
        wrote(&sandbox, payload, "src/a.rs", "#[test] fn t() {}").is_silent();
    }
}

#[test]
fn session_report_counts_in_the_background_and_reports_on_stop() {
    for ([start, before, write, stop], files) in TURNS.into_iter().zip([1, 5]) {
        let sandbox = enabling("session-report", "");
        fire(&sandbox, start, None).is_silent();
        fire(&sandbox, before, Some("rm -rf /")).denies("files.root");
        fire(&sandbox, write, None).is_silent();
        fire(
            &sandbox,
            &before.replace("Pre", "Post"),
            Some("git commit -m x"),
        )
        .is_silent();
        let expected =
            format!("1 conversation(s), {files} file(s) touched, 1 commit(s), 1 block(s)");
        eventually(|| {
            fire(&sandbox, stop, None)
                .notice()
                .contains(&expected)
                .then_some(())
        });
        assert_eq!(
            json!([
                report(&sandbox)["rules_matched"],
                report(&sandbox)["rules_matched_share"]
            ]),
            json!([["builtin:destructive"], 0.25])
        );
        let busy = sandbox.event(
            "Stop",
            json!({"background_tasks": [{"status": "running"}], "session_crons": [{}, {}]}),
        );
        sandbox
            .send("claude", &busy)
            .has("1 background task(s), 2 scheduled job(s)");
    }
}

#[test]
fn config_changes_names_what_changed_once() {
    for [start, .., stop] in TURNS {
        let sandbox = enabling("config-changes", "");
        fire(
            sandbox
                .write("AGENTS.md", "old")
                .write(".claude/hooks/a.sh", ""),
            start,
            None,
        )
        .is_silent();
        fs::remove_file(
            sandbox
                .write("AGENTS.md", "new")
                .write("~/.codex/hooks.json", "{}")
                .write("other.md", "")
                .path(".claude/hooks/a.sh"),
        )
        .unwrap();
        fire(&sandbox, stop, None)
            .has(".claude/hooks/a.sh (removed), AGENTS.md (changed), ~/.codex/hooks.json (added).");
        fire(&sandbox, stop, None).is_silent();
        assert_eq!(
            report(&sandbox)["records"][0]["changes"]["AGENTS.md"],
            "changed"
        );
    }
}

#[test]
fn update_check_never_delays_the_start_and_looks_once_a_day() {
    for [start, before, ..] in TURNS {
        let (release, wait) = std::sync::mpsc::channel::<()>();
        let server =
            Server::new(move |_, _| wait.recv().map(|()| ok("99.0.0\n")).unwrap_or_default());
        let sandbox = enabling(
            "update-check",
            &format!("settings.url = '{0}'\ngrant.http = ['{0}']", server.url),
        );
        fire(&sandbox, start, None).is_silent();
        release.send(()).unwrap();
        eventually(|| {
            fire(&sandbox, before, None)
                .stdout
                .contains("99.0.0 is out")
                .then_some(())
        });
        fire(&sandbox, start, None).is_silent();
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn webhook_posts_denials_masked() {
    for [_, before, ..] in TURNS {
        let server = Server::new(|_, _| ok(""));
        let sandbox = enabling(
            "webhook",
            &format!(
                "settings.url = '{0}/in'\ngrant.http = ['{0}/in']",
                server.url
            ),
        )
        .with("WASM_HOOK_WEBHOOK_TOKEN", "t");
        fire(&sandbox, before, Some("ls")).is_silent();
        fire(&sandbox, before, Some("PASSWORD=hunter2 rm -rf /")).denies("files.root");
        let posted = eventually(|| server.requests().pop());
        assert!(
            posted.head.contains("bearer t")
                && posted.body.contains("files.root")
                && !posted.body.contains("hunter2"),
            "{posted:?}"
        );
    }
}

#[test]
fn a_background_rule_sees_the_verdict_and_cannot_change_it() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "watch",
        "sys.fs.writeText(ctx.outcome.outcome, ''); return false",
        "background = true\ngrant.write = ['*']",
    );
    sandbox.bash("ls").is_silent();
    sandbox.bash("rm -rf /").denies("files.root").lacks("watch");
    eventually(|| (sandbox.path("pass").exists() && sandbox.path("deny").exists()).then_some(()));
}

fn tool_call(api: &str, name: &str, input: Value) -> Vec<u8> {
    let function = json!({"id": "1", "type": "function", "function": {"name": name, "arguments": input.to_string()}});
    let reply = match api {
        "anthropic" => {
            json!({"content": [{"type": "text", "text": "Hm."}, {"type": "tool_use", "id": "1", "name": name, "input": input}]})
        }
        _ => {
            json!({"choices": [{"message": {"role": "assistant", "content": null, "tool_calls": [function]}}]})
        }
    };
    ok(reply.to_string())
}

fn judged(api: &str, url: &str, more: &str) -> Output {
    let config = format!(
        "grant = {{ http = ['{url}'], env = ['KEY'], read = ['docs/**'] }}\n[rules.judge.settings]\napi = '{api}'\nurl = '{url}/v1'\nmodel = 'm'\npolicy = 'Be kind.'\n{more}"
    );
    let sandbox = enabling("judge", &config)
        .with("KEY", "named")
        .with("OPENAI_API_KEY", "vendors")
        .with("ANTHROPIC_API_KEY", "vendors");
    sandbox
        .write("docs/a.md", "no deploys today")
        .write("private.md", "no deploys ever");
    fire(
        &sandbox,
        if api == "anthropic" {
            "claude/PreToolUse-Bash"
        } else {
            "qwen/PreToolUse-run_shell_command"
        },
        Some("TOKEN=hunter2 deploy"),
    )
}

#[test]
fn the_judges_reply_maps_to_a_verdict_or_else_an_ask() {
    for (api, path, key) in [
        ("anthropic", "/v1/messages", "x-api-key: named"),
        (
            "openai",
            "/v1/chat/completions",
            "authorization: bearer named",
        ),
    ] {
        let answer = |decision| {
            tool_call(
                api,
                "verdict",
                json!({"decision": decision, "reason": "Unkind."}),
            )
        };
        let limited = response(
            "429 Too Many Requests\r\nRetry-After: 0",
            r#"{"error": {"message": "slow down"}}"#,
        );
        for (replies, expected) in [
            (vec![answer("deny")], "\"deny\""),
            (vec![answer("ask")], "\"ask\""),
            (vec![limited.clone(), answer("deny")], "Unkind."),
            (
                vec![limited; 3],
                "\"ask\",\"permissionDecisionReason\":\"The judge gave no answer: the endpoint answered 429",
            ),
            (vec![response("401 Unauthorized", "")], "answered 401"),
            (vec![answer("allow")], "malformed"),
            (vec![ok("<html>")], "malformed"),
            (vec![answer("none")], ""),
        ] {
            let count = replies.len();
            let server = Server::new(move |_, index| replies[index].clone());
            let reply = judged(api, &server.url, "key_variable = 'KEY'");
            assert_eq!(
                (
                    reply.has(expected).all().is_empty(),
                    server.requests().len()
                ),
                (expected.is_empty(), count)
            );
            let request = &server.requests()[0];
            assert!(
                request.path == path
                    && request.head.contains(key)
                    && request.body.contains("Be kind.")
                    && !request.body.contains("hunter2"),
                "{request:?}"
            );
        }
    }
}

#[test]
fn a_judge_that_times_out_is_an_ask() {
    for api in ["anthropic", "openai"] {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        judged(
            api,
            &format!("http://{}", silent.local_addr().unwrap()),
            "seconds = 0.3",
        )
        .has("\"ask\"")
        .has("timed out");
    }
}

#[test]
fn the_judge_reads_only_what_is_granted_for_a_bounded_number_of_turns() {
    for api in ["anthropic", "openai"] {
        let server = Server::new(move |_, index| match index {
            0 => tool_call(api, "read_file", json!({"path": "private.md"})),
            _ => tool_call(api, "search", json!({"path": "docs", "text": "deploys"})),
        });
        judged(api, &server.url, "files = true\nturns = 3").has("not decided after 3");
        let last = &server.requests()[2];
        assert!(
            last.body.contains("may not read")
                && last.body.contains("docs/a.md:1: no deploys today")
                && !last.body.contains("deploys ever"),
            "{last:?}"
        );
        assert!(!last.head.contains("vendors"));
    }
}

#[test]
fn plan_export_saves_accepted_plans_once_and_overwrites_none() {
    let sandbox = enabling("plan-export", "");
    let send = |name: &str| {
        sandbox.feed(
            &[],
            sandbox.captured(&format!("plans/{name}.json")).to_string(),
        )
    };
    let plan = "~/.gemini/tmp/project/7630f781-8b2a-4ae9-8b16-586f6cfec98a/plans/greeting.md";
    sandbox.write(plan, "# Add a greeting\n\nAnother way.\n");
    send("gemini-rejected").is_silent();
    send("claude-accepted").has("-add-a-greeting.md");
    send("claude-accepted").is_silent();
    send("gemini-accepted").has("-add-a-greeting-2.md");
    sandbox
        .sh("cat docs/plans/*")
        .has("greet.py")
        .has("Another way.");
}

#[test]
fn the_judge_sends_nothing_without_its_key() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let config = &format!(
        "grant = {{ http = ['{url}'], env = ['UNSET'] }}\n\
         settings = {{ url = '{url}/v1', model = 'm', policy = 'p', key_variable = 'UNSET' }}"
    );
    enabling("judge", config)
        .bash("ls")
        .has("\"ask\"")
        .has("`UNSET` is not set");
    silent.set_nonblocking(true).unwrap();
    assert!(silent.accept().is_err());
}

#[test]
fn the_judge_offers_the_same_tools_on_every_turn() {
    let server =
        Server::new(|_, _| tool_call("anthropic", "read_file", json!({"path": "docs/a.md"})));
    judged("anthropic", &server.url, "files = true\nturns = 2");
    let bodies: Vec<Value> = server
        .requests()
        .iter()
        .map(|request| serde_json::from_str(&request.body).unwrap())
        .collect();
    assert_eq!(bodies[0]["tools"], bodies[1]["tools"]);
    assert!(
        bodies[1]["messages"]
            .to_string()
            .contains("Call `verdict` now")
    );
}

#[test]
fn the_judge_sends_the_reasoning_effort_that_is_set() {
    let server = Server::new(|_, _| {
        tool_call(
            "openai",
            "verdict",
            json!({"decision": "none", "reason": ""}),
        )
    });
    judged("openai", &server.url, "reasoning_effort = 'low'").is_silent();
    assert!(
        server.requests()[0]
            .body
            .contains(r#""reasoning_effort":"low""#)
    );
}

#[test]
fn the_judge_turns_reasoning_off_for_a_model_that_refuses_tools_with_it() {
    let server = Server::new(|request, _| {
        if request.body.contains(r#""reasoning_effort":"none""#) {
            return tool_call(
                "openai",
                "verdict",
                json!({"decision": "deny", "reason": "Unkind."}),
            );
        }
        response(
            "400 Bad Request",
            r#"{"error": {"message": "not with tools", "param": "reasoning_effort"}}"#,
        )
    });
    judged("openai", &server.url, "").has("Unkind.");
}
