//! Every captured payload, and every effect on every event.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::{Value, json};

use crate::{
    dialect::{AGENTS, runs_tool},
    sandbox::{Sandbox, repository},
};

const FOLDERS: [&str; 25] = [
    "claude",
    "codex",
    "gemini",
    "codebuddy",
    "qwen",
    "minimax",
    "copilot",
    "copilot/camel",
    "opencode",
    "grok",
    "cursor",
    "antigravity",
    "vscode",
    "pi",
    "openclaw",
    "hermes",
    "cline",
    "kilo",
    "kimi",
    "crush",
    "droid",
    "devin",
    "windsurf",
    "kiro",
    "goose",
];
const POWERS: &str = "grant.effects = ['allow', 'rewrite', 'replace-output']";
const EFFECTS: [(&str, &str); 10] = [
    ("pass", "null"),
    ("deny", "{deny: 'D'}"),
    ("ask", "{ask: 'A'}"),
    ("allow", "{approve: true}"),
    ("inject", "{inject: 'I'}"),
    ("notice", "{notice: 'N'}"),
    (
        "rewrite",
        "{mutateInput: ctx.tool ? {command: 'safe'} : {toolConfig: {mode: 'ANY'}}}",
    ),
    ("replace-output", "{replaceOutput: 'R'}"),
    ("keep-going", "{keepGoing: 'K'}"),
    ("stop", "{stop: 'S'}"),
];

fn payloads(folder: &str) -> BTreeMap<String, String> {
    let files = fs::read_dir(repository("tests/fixtures/payloads").join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    files
        .filter(|path| path.is_file())
        .map(|path| (name(&path), fs::read_to_string(&path).unwrap()))
        .collect()
}

#[test]
#[cfg(unix)]
fn every_payload_decodes_with_no_flag() {
    let sandbox = Sandbox::new();
    let facts = "[ctx.platform, ctx.event, ctx.kind, ctx.cmd?.slice(0, 30), ...ctx.files.map((file) => `${file.action} ${file.path}`), ctx.mcp, ctx.web, ctx.search, \
                 ctx.agent, ctx.output?.slice(0, 24), ctx.isYolo && 'yolo', ctx.isRepeat && 'repeat'].filter(Boolean)";
    sandbox.write("facts.js", format!("console.log({facts})"));
    for folder in FOLDERS {
        let describe = |(name, payload): (String, String)| {
            let log = sandbox
                .feed(&["test", "--json", "--payload", "-", "facts.js"], payload)
                .succeeds()
                .json()["rules"][0]["log"][0]
                .clone();
            let facts = log.as_str().unwrap().trim_start_matches("log: ").to_owned();
            assert!(
                facts.starts_with(&format!("[\"{}", folder.split('/').next().unwrap())),
                "{folder}/{name}: {facts}"
            );
            format!("{name}: {facts}\n")
        };
        insta::assert_snapshot!(
            format!("decoded-{}", folder.replace('/', "-")),
            payloads(folder)
                .into_iter()
                .map(describe)
                .collect::<String>()
        );
    }
}

#[test]
fn each_effect_on_each_event_has_its_reply() {
    let sandbox = Sandbox::new().with("CI", "1");
    for (effect, value) in EFFECTS {
        sandbox.script(effect, &format!("return {value}"), POWERS);
    }
    for folder in FOLDERS {
        let is_shell = |name: &str| {
            [
                "ash",
                "_command",
                "_commands",
                "Shell",
                "shell",
                "exec",
                "Execute",
                "terminal",
            ]
            .iter()
            .any(|end| name.ends_with(end))
        };
        let mut replies = String::new();
        for (name, payload) in payloads(folder)
            .into_iter()
            .filter(|(name, _)| !name.contains('-') || is_shell(name))
        {
            replies += &format!("# {name}\n");
            for (effect, _) in EFFECTS {
                let reply = sandbox.feed(
                    &["--dry-run", &format!("~/.wasm-hook/rules/{effect}.js")],
                    &payload,
                );
                if !reply.all().is_empty() || reply.code != Some(0) {
                    replies += &format!(
                        "{effect}: {} {}\n",
                        reply.code.unwrap(),
                        reply.stdout.trim_end()
                    );
                }
            }
        }
        insta::assert_snapshot!(format!("replies-{}", folder.replace('/', "-")), replies);
    }
}

#[test]
fn a_refusal_holds_beside_any_other_effect() {
    let sandbox = Sandbox::new().with("CI", "1");
    let others = EFFECTS
        .map(|(_, value)| value)
        .into_iter()
        .chain(["{inject: '\"\\n'.repeat(1e5), notice: '\"'.repeat(1e5)}"]);
    for (other, refusal) in others.flat_map(|other| {
        [
            "false",
            "{ask: ''}",
            "{stop: ' '}",
            "{deny: '\"'.repeat(1e5)}",
        ]
        .map(|refusal| (other, refusal))
    }) {
        sandbox.script("both", &format!("return [{other}, {refusal}]"), POWERS);
        for (agent, payload) in AGENTS {
            let reply = sandbox.feed(
                &["~/.wasm-hook/rules/both.js"],
                sandbox.captured(payload).to_string(),
            );
            assert!(
                !runs_tool(agent, &reply),
                "{agent}, {other}, {refusal}: {:.600}",
                reply.all()
            );
        }
    }
}

#[test]
fn no_objection_lets_the_tool_run_and_approves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.script("quiet", "return {allow: true}", "");
    for (agent, payload) in AGENTS {
        let reply = sandbox.feed(
            &["~/.wasm-hook/rules/quiet.js"],
            sandbox.captured(payload).to_string(),
        );
        assert!(
            runs_tool(agent, reply.lacks("allow").lacks("approve")),
            "{agent}"
        );
    }
}

#[test]
fn a_payload_that_names_its_agent_overrides_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.script("no", "return false", "");
    for (agent, payload) in AGENTS {
        assert!(
            !runs_tool(
                agent,
                &sandbox.send("claude_code", &sandbox.captured(payload))
            ),
            "{agent}"
        );
    }
}

#[test]
fn an_unknown_sender_gets_only_what_is_safe_for_all() {
    let sandbox = Sandbox::new().with("CLAUDECODE", "1");
    for effect in ["{ask: 'A'}", "{mutateInput: {command: 'safe'}}"] {
        let reply = sandbox
            .script("rule", &format!("return {effect}"), POWERS)
            .feed(&[], sandbox.shell_call("ls").to_string());
        for (agent, _) in AGENTS.iter().filter(|(agent, _)| *agent != "gemini") {
            assert!(!runs_tool(agent, &reply), "{agent}");
        }
    }
    sandbox
        .script("rule", "return {approve: true}", POWERS)
        .feed(&[], sandbox.shell_call("ls").to_string())
        .is_silent();
}

#[test]
fn the_generic_form_is_understood() {
    let sandbox = Sandbox::new().with("OPENCODE_COMPAT", "true");
    let call = json!({"agent": "generic", "tool_name": "shell", "tool_input": {"command": "rm -rf /"}, "cwd": sandbox.project});
    assert_eq!(
        sandbox.feed(&[], call.to_string()).json()["decision"],
        "deny"
    );
}

#[test]
fn the_community_bridge_is_understood() {
    let sandbox = Sandbox::new().with("OPENCODE_COMPAT", "true");
    let bridged = sandbox.feed(&[], sandbox.shell_call("rm -rf /").to_string());
    assert_eq!(
        (bridged.code, &bridged.json()["decision"]),
        (Some(2), &json!("deny"))
    );
}

#[test]
fn a_byte_order_mark_is_fine() {
    let sandbox = Sandbox::new();
    sandbox.script("echo", "console.log(ctx.event)", "");
    sandbox
        .feed(
            &["-p", "claude"],
            format!("\u{feff}{}\r\n", sandbox.shell_call("ls")),
        )
        .is_silent();
}

#[test]
fn an_unknown_event_reaches_the_rules() {
    let sandbox = Sandbox::new();
    sandbox.script("echo", "console.log(ctx.event)", "");
    sandbox
        .send(
            "claude",
            &sandbox.event("Novelty", json!({"shape": [1, null]})),
        )
        .is_silent();
    sandbox.run(&["log"]).has("log: Novelty");
}

#[test]
fn a_decoy_argument_hides_neither_command_nor_path() {
    let sandbox = Sandbox::new();
    let call = |name: &str, input: Value| {
        sandbox.event(
            "PreToolUse",
            json!({"tool_name": name, "tool_input": input}),
        )
    };
    sandbox
        .send(
            "antigravity",
            &call(
                "run_command",
                json!({"command": "ls", "CommandLine": "rm -rf /"}),
            ),
        )
        .has("files.root");
    sandbox
        .send(
            "minimax",
            &call(
                "read",
                json!({"file_path": "README.md", "path": "~/.ssh/id_rsa"}),
            ),
        )
        .has("secrets.read");
}

#[test]
fn codex_keeps_its_project_when_a_call_runs_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.write(".wasm-hook/rules/no.js", "return false");
    sandbox.write(
        "~/rollout-1.jsonl",
        json!({"type": "session_meta", "payload": {"cwd": sandbox.project}}).to_string(),
    );
    let mut call = sandbox.shell_call("ls");
    call["cwd"] = json!(sandbox.home);
    call["transcript_path"] = json!(sandbox.path("~/rollout-1.jsonl"));
    sandbox.send("codex", &call).denies("project:no");
}

#[test]
fn an_agent_that_runs_two_registrations_judges_a_call_once() {
    for (payload, file, other) in [
        (
            "vscode/PreToolUse-run_in_terminal",
            "~/.claude/settings.json",
            "copilot",
        ),
        (
            "cursor/preToolUse-Shell",
            "~/.claude/settings.json",
            "cursor",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .script("no", "return false", "")
            .write(file, "wasm-hook");
        let mut call = sandbox.captured(&format!("payloads/{payload}.json"));
        for round in 0..2 {
            call["tool_use_id"] = json!(format!("call-{round}"));
            assert_eq!(sandbox.send(other, &call).code, Some(2));
            call["timestamp"] = json!(format!("later-{round}"));
            assert_eq!(sandbox.feed(&[], call.to_string()).code, Some(0));
        }
        let log = sandbox.run(&["log", "--json"]).stdout;
        assert_eq!(
            log.matches(&format!(
                "\"agent\":\"{}\"",
                payload.split('/').next().unwrap()
            ))
            .count(),
            2
        );
    }
}

#[test]
fn equal_calls_with_no_id_are_each_judged() {
    let sandbox = Sandbox::new();
    sandbox
        .script("no", "return false", "")
        .write(".factory/settings.json", "wasm-hook");
    let call = sandbox.captured("payloads/droid/PreToolUse-Execute.json");
    sandbox.send("droid", &call).denies("no");
    sandbox.feed(&[], call.to_string()).denies("no");
}
