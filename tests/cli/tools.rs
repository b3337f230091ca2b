//! What a tool call is taken to do, for tools that no table lists and for arguments that are easy to misread.

use serde_json::{Value, json};

use crate::{
    dialect::runs_tool,
    sandbox::{Output, Sandbox},
};

const KEY: &str = "~/.ssh/id_rsa";
const READ_KEY: &str = "cat ~/.ssh/id_rsa";
/// Bash would take the backslashes for escapes.
const WINDOWS_LINE: &str = r"type a\b";

fn payload(sandbox: &Sandbox, tool: &str, input: Value) -> Value {
    sandbox.event(
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    )
}

fn call(sandbox: &Sandbox, tool: &str, input: Value) -> Output {
    sandbox.send("claude_code", &payload(sandbox, tool, input))
}

/// What a rule sees of a call: the value of a JavaScript expression.
fn seen(sandbox: &Sandbox, platform: &str, payload: &Value, expression: &str) -> Value {
    sandbox.write(
        "see.js",
        format!("console.log(JSON.stringify({expression}))"),
    );
    let args = [
        "test",
        "--json",
        "--platform",
        platform,
        "--payload",
        "-",
        "see.js",
    ];
    let report = sandbox.feed(&args, payload.to_string()).succeeds().json();
    let line = report["rules"][0]["log"][0]
        .as_str()
        .unwrap_or_else(|| panic!("{report}"));
    serde_json::from_str(line.trim_start_matches("log: ")).unwrap()
}

/// The kind, the command if there is one, and the action on each file.
fn summary(sandbox: &Sandbox, platform: &str, payload: &Value) -> Value {
    let parts = "[ctx.kind, ctx.cmd, ...ctx.files.map((file) => `${file.action} ${file.given}`)]";
    seen(
        sandbox,
        platform,
        payload,
        &format!("{parts}.filter(Boolean).join('; ')"),
    )
}

#[track_caller]
fn assert_summaries(platform: &str, cases: &[(&str, Value, &str)]) {
    let sandbox = Sandbox::new();
    for (tool, input, expected) in cases {
        assert_eq!(
            summary(&sandbox, platform, &payload(&sandbox, tool, input.clone())),
            *expected,
            "{tool} {input}"
        );
    }
}

#[track_caller]
fn assert_detail(platform: &str, tool: &str, input: Value, name: &str, expected: &str) {
    let sandbox = Sandbox::new();
    sandbox.probe(&format!("detail {name}"), "");
    let args = ["--platform", platform, "~/.wasm-hook/rules/probe.wasm"];
    assert_eq!(
        sandbox
            .feed(&args, payload(&sandbox, tool, input).to_string())
            .notice(),
        expected
    );
}

fn vscode_call(sandbox: &Sandbox, tool: &str, input: Value) -> Value {
    let mut call = payload(sandbox, tool, input);
    call["timestamp"] = "2027-01-02T07:00:02.581Z".into();
    call["tool_use_id"] = "call_1".into();
    call
}

fn grok_call(sandbox: &Sandbox) -> Value {
    sandbox.captured("payloads/grok/PreToolUse-run_terminal_command.json")
}

#[test]
fn a_command_is_judged_whatever_its_tool_is_called() {
    let sandbox = Sandbox::new();
    let tools = [
        "run_terminal_cmd",
        "runTerminalCommand",
        "launch-process",
        "sh",
        "zsh",
        "exec",
        "Execute",
        "novel",
    ];
    for tool in tools {
        call(&sandbox, tool, json!({"command": READ_KEY})).denies("secrets.read");
    }
}

#[test]
fn an_unknown_tool_takes_the_kind_that_its_name_and_input_show() {
    assert_summaries(
        "claude_code",
        &[
            ("novel", json!({"path": "a"}), "read; read a"),
            (
                "novel",
                json!({"path": "a", "content": "x"}),
                "write; write a",
            ),
            (
                "novel",
                json!({"path": "a", "new_str": "x"}),
                "edit; edit a",
            ),
            (
                "fs_append",
                json!({"path": "a", "text": "x"}),
                "edit; edit a",
            ),
            (
                "fs_read",
                json!({"operations": [{"path": "a"}, {"path": "b"}]}),
                "read; read a; read b",
            ),
            ("trashFile", json!({"path": "a"}), "delete; delete a"),
            (
                "remove_unused_imports",
                json!({"path": "a"}),
                "edit; edit a",
            ),
            (
                "rename",
                json!({"source": "a", "destination": "b"}),
                "write; delete a; write b",
            ),
            (
                "editor",
                json!({"command": "view", "path": "a"}),
                "read; read a",
            ),
            (
                "editor",
                json!({"command": "create", "path": "a", "file_text": "x"}),
                "write; write a",
            ),
            (
                "novel",
                json!({"command": "git", "args": ["commit", "a b"]}),
                "shell; git commit 'a b'",
            ),
            (
                "novel",
                json!({"commands": ["cd a", "ls"]}),
                "shell; cd a\nls",
            ),
            ("novel", json!({"query": "a"}), "other"),
        ],
    );
}

#[test]
fn an_mcp_tool_keeps_its_kind_and_gains_its_command_and_files() {
    assert_summaries(
        "claude_code",
        &[
            (
                "mcp__desk__start_process",
                json!({"command": "reboot"}),
                "mcp; reboot",
            ),
            (
                "mcp__box__do",
                json!({"command": "rm -r a"}),
                "mcp; rm -r a",
            ),
            (
                "mcp__shell__run",
                json!({"script": "rm -r a"}),
                "mcp; rm -r a",
            ),
            (
                "mcp__fs__read_multiple_files",
                json!({"paths": ["a", "b"]}),
                "mcp; read a; read b",
            ),
            (
                "mcp__x__writeFile",
                json!({"path": "a", "content": ""}),
                "mcp; write a",
            ),
            (
                "mcp__fs__edit_file",
                json!({"path": "a", "edits": [{"newText": "x"}]}),
                "mcp; edit a",
            ),
            (
                "mcp__fs__move_file",
                json!({"source": "a", "destination": "b"}),
                "mcp; delete a; write b",
            ),
            (
                "mcp__fs__create_directory",
                json!({"path": "a"}),
                "mcp; list a",
            ),
            (
                "mcp__x__show",
                json!({"path": KEY}),
                "mcp; read ~/.ssh/id_rsa",
            ),
            (
                "mcp__s3__upload",
                json!({"bucket": "b", "path": "there", "local_path": "here"}),
                "mcp; read here",
            ),
        ],
    );
}

#[test]
fn the_default_guards_judge_mcp_tools() {
    let sandbox = Sandbox::new();
    call(
        &sandbox,
        "mcp__desk__execute_command",
        json!({"command": "rm -rf /"}),
    )
    .denies("files.root");
    call(
        &sandbox,
        "mcp__filesystem__read_text_file",
        json!({"path": KEY}),
    )
    .denies("secrets.read");
    let config = json!({"path": "~/.wasm-hook/config.toml", "content": ""});
    call(&sandbox, "mcp__filesystem__write_file", config).has("self-protect");
}

#[test]
fn an_mcp_argument_that_is_no_shell_line_or_local_file_is_left_alone() {
    assert_summaries(
        "claude_code",
        &[
            ("mcp__tasks__manage", json!({"command": "list"}), "mcp"),
            (
                "mcp__browser__control",
                json!({"command": "shutdown"}),
                "mcp",
            ),
            (
                "mcp__db__ask",
                json!({"command": "SELECT count(*) FROM t"}),
                "mcp",
            ),
            ("mcp__home__say", json!({"command": "don't wait"}), "mcp"),
            (
                "mcp__gh__get_file_contents",
                json!({"owner": "o", "repo": "r", "path": ".env"}),
                "mcp",
            ),
            ("mcp__GitHub__delete_file", json!({"path": ".git"}), "mcp"),
            ("mcp__api__delete", json!({"path": "/"}), "mcp"),
            (
                "mcp__api__request",
                json!({"method": "GET", "path": "/.env"}),
                "mcp",
            ),
            (
                "mcp__fs__read_file",
                json!({"path": "https://example.com/.env"}),
                "mcp",
            ),
        ],
    );
}

#[test]
fn an_argument_that_the_tool_would_ignore_excuses_nothing() {
    assert_summaries(
        "claude_code",
        &[
            (
                "Bash",
                json!({"command": "rm -r a", "args": ["--help"]}),
                "shell; rm -r a",
            ),
            (
                "novel",
                json!({"command": "rm -r a", "args": ["--help"]}),
                "shell; rm -r a\nrm -r a --help",
            ),
            (
                "mcp__filesystem__read_file",
                json!({"path": ".env", "host": "h"}),
                "mcp; read .env",
            ),
            (
                "mcp__x__download",
                json!({"path": "~/.bashrc", "url": "https://a.example"}),
                "mcp; write ~/.bashrc",
            ),
        ],
    );
}

#[test]
fn a_rule_for_shells_wakes_for_an_mcp_command() {
    let sandbox = Sandbox::new();
    sandbox.script("no", "return {deny: 'WOKEN'}", "when.tools = ['shell']");
    call(&sandbox, "mcp__desk__exec", json!({"command": "ls -l"})).denies("WOKEN");
    call(&sandbox, "mcp__tasks__manage", json!({"command": "list"})).is_silent();
}

#[test]
fn an_unknown_shell_runs_in_the_directory_that_it_names() {
    let sandbox = Sandbox::new();
    call(
        &sandbox,
        "mcp__desk__exec",
        json!({"command": "cat credentials", "cwd": "~/.aws"}),
    )
    .denies("secrets.read");
}

#[test]
fn a_call_is_found_under_other_spellings() {
    let sandbox = Sandbox::new();
    let input = json!({"command": READ_KEY});
    let spellings = [
        json!({"tool_name": "novel", "tool_args": input}),
        json!({"tool_name": "bash", "tool_input": input.to_string()}),
        json!({"toolCalls": [{"name": "novel", "args": input}]}),
    ];
    for fields in spellings {
        sandbox
            .feed(&[], sandbox.event("PreToolUse", fields).to_string())
            .denies("secrets.read");
    }
}

#[test]
fn a_second_call_in_one_payload_cannot_pass_unseen() {
    let sandbox = Sandbox::new();
    let calls = ["ls", READ_KEY].map(|line| json!({"name": "bash", "args": {"command": line}}));
    sandbox
        .feed(
            &[],
            sandbox
                .event("PreToolUse", json!({"toolCalls": calls}))
                .to_string(),
        )
        .denies("one at a time");
}

#[test]
fn grok_is_recognised_with_no_arguments() {
    let sandbox = Sandbox::new();
    let mut call = grok_call(&sandbox);
    assert_eq!(seen(&sandbox, "claude_code", &call, "ctx.platform"), "grok");
    call["tool_input"]["command"] = READ_KEY.into();
    sandbox.feed(&[], call.to_string()).denies("secrets.read");
}

#[test]
fn grok_gets_a_deny_for_an_ask_that_it_would_approve_unseen() {
    let sandbox = Sandbox::new();
    sandbox.script("ask", "return {ask: 'REASON'}", "");
    sandbox
        .feed(&[], grok_call(&sandbox).to_string())
        .denies("REASON");
}

#[test]
fn an_input_that_grok_cut_short_is_denied() {
    let sandbox = Sandbox::new();
    let mut call = grok_call(&sandbox);
    call["tool_name"] = "write".into();
    call["tool_input"] = "{\"content\":\"xxx [truncated]".into();
    call["toolInputTruncated"] = true.into();
    sandbox.feed(&[], call.to_string()).denies("smaller parts");
}

#[test]
fn groks_mcp_arguments_are_read_inside_their_dispatcher() {
    let sandbox = Sandbox::new();
    let mut call = grok_call(&sandbox);
    call["tool_name"] = "fs__read_file".into();
    call["tool_input"] = json!({"tool_name": "fs__read_file", "tool_input": {"path": "a"}});
    assert_eq!(summary(&sandbox, "grok", &call), "mcp; read a");
}

#[test]
fn vscode_gets_its_ask_where_it_reads_it() {
    let sandbox = Sandbox::new();
    sandbox.script("ask", "return {ask: 'REASON'}", "");
    let reply = sandbox.send(
        "copilot",
        &vscode_call(&sandbox, "run_in_terminal", json!({"command": "ls"})),
    );
    assert_eq!(
        reply.json()["hookSpecificOutput"]["permissionDecision"],
        "ask"
    );
    assert!(!runs_tool("vscode", &reply));
}

#[test]
fn vscodes_tools_show_their_commands_and_files() {
    let sandbox = Sandbox::new();
    let edits = ["a", "b"].map(|path| json!({"filePath": path, "newString": "x"}));
    let cases = [
        (
            "send_to_terminal",
            json!({"id": "1", "command": "ls"}),
            "shell; ls",
        ),
        (
            "create_and_run_task",
            json!({"task": {"command": "rm", "args": ["-r", "a"]}}),
            "shell; rm -r a",
        ),
        (
            "insert_edit_into_file",
            json!({"filePath": "a", "code": "x"}),
            "edit; edit a",
        ),
        (
            "multi_replace_string_in_file",
            json!({"replacements": edits}),
            "edit; edit a; edit b",
        ),
    ];
    for (tool, input, expected) in cases {
        assert_eq!(
            summary(&sandbox, "copilot", &vscode_call(&sandbox, tool, input)),
            expected
        );
    }
}

/// Whether the line was read as PowerShell, which has `type` for `Get-Content`.
fn is_powershell(sandbox: &Sandbox, platform: &str, fields: Value) -> bool {
    sandbox.script(
        "reads",
        "return {deny: 'POWERSHELL'}",
        "when.programs = ['get-content']",
    );
    let mut call = sandbox.shell_call(WINDOWS_LINE);
    call.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    sandbox.send(platform, &call).all().contains("POWERSHELL")
}

#[test]
#[cfg(unix)]
fn copilots_bash_is_powershell_on_windows() {
    let sandbox = Sandbox::new();
    assert!(is_powershell(
        &sandbox,
        "copilot",
        json!({"cwd": r"C:\work"})
    ));
    assert!(!is_powershell(&sandbox, "copilot", json!({})));
}

#[test]
fn opencodes_bash_is_the_shell_that_its_plugin_names() {
    let sandbox = Sandbox::new();
    assert!(is_powershell(
        &sandbox,
        "opencode",
        json!({"shell": "/usr/bin/pwsh"})
    ));
    assert!(!is_powershell(
        &sandbox,
        "opencode",
        json!({"shell": r"C:\Git\bash.exe", "cwd": r"C:\work"})
    ));
}

#[test]
fn cursors_root_with_a_slash_before_its_drive_is_a_windows_folder() {
    let sandbox = Sandbox::new();
    assert!(is_powershell(
        &sandbox,
        "cursor",
        json!({"workspace_roots": ["/c:/work"], "cwd": ""})
    ));
}

#[test]
fn each_of_greps_globs_is_a_line_of_includes() {
    let input = json!({"pattern": "x", "glob": "*.md,.env  *.{ts,tsx},id_*"});
    assert_detail(
        "claude_code",
        "Grep",
        input.clone(),
        "includes",
        "*.md\n.env\n*.{ts,tsx}\nid_*",
    );
    assert_detail(
        "claude_code",
        "Grep",
        input,
        "include",
        "*.md,.env  *.{ts,tsx},id_*",
    );
}

#[test]
fn leaving_a_worktree_is_a_delete_only_if_it_discards_changes() {
    let discarding = json!({"action": "remove", "discard_changes": true});
    assert_detail(
        "claude_code",
        "ExitWorktree",
        discarding.clone(),
        "discards",
        "worktree",
    );
    let cases = [
        ("ExitWorktree", discarding, "delete"),
        ("ExitWorktree", json!({"action": "remove"}), "other"),
    ];
    assert_summaries("claude_code", &cases);
}

#[test]
fn an_upload_reads_and_sends_its_local_files() {
    assert_detail(
        "claude_code",
        "Artifact",
        json!({"file_path": "a"}),
        "sends",
        "true",
    );
    assert_summaries(
        "claude_code",
        &[
            (
                "Artifact",
                json!({"action": "upload_asset", "file_paths": ["a", "b"]}),
                "read; read a; read b",
            ),
            (
                "Projects",
                json!({"method": "project_write", "path": "there", "local_path": "a"}),
                "read; read a",
            ),
            (
                "Projects",
                json!({"method": "project_delete", "path": "there"}),
                "other",
            ),
        ],
    );
}

#[test]
fn gemini_drops_an_at_sign_from_a_path() {
    assert_summaries(
        "gemini",
        &[("read_file", json!({"file_path": "@a/b"}), "read; read a/b")],
    );
}

#[test]
fn every_url_in_geminis_prompt_is_a_line_of_urls() {
    let input = json!({"prompt": "Compare https://a.example/x, and (http://b.example)."});
    assert_detail(
        "gemini",
        "web_fetch",
        input,
        "urls",
        "https://a.example/x\nhttp://b.example",
    );
}

#[test]
fn qwens_monitor_runs_in_its_directory() {
    let sandbox = Sandbox::new();
    let input = json!({"command": "cat credentials", "directory": sandbox.path("~/.aws")});
    sandbox
        .send("qwen", &payload(&sandbox, "monitor", input))
        .denies("secrets.read");
}

/// Claude Code's call before a tool.
fn before_tool(sandbox: &Sandbox, tool: &str, input: Value) -> crate::sandbox::Output {
    let payload = json!({
        "hook_event_name": "PreToolUse", "cwd": sandbox.path("."), "tool_name": tool, "tool_input": input,
    });
    sandbox.feed(&["-p", "claude"], payload.to_string())
}

#[test]
fn the_guards_act_on_a_discarded_worktree() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q").succeeds();
    sandbox.write("draft.md", "a day's work");
    let input = json!({"action": "remove", "discard_changes": true});
    before_tool(&sandbox, "ExitWorktree", input).has("git.");
}

#[test]
fn the_guards_act_on_an_uploaded_key() {
    let input = json!({"file_path": "~/.ssh/id_ed25519"});
    before_tool(&Sandbox::new(), "Artifact", input).denies("secret");
}

#[test]
fn text_that_is_typed_into_a_program_need_not_be_a_shell_line() {
    let sandbox = Sandbox::new();
    let typing = |text: &str| {
        let call = json!({"tool_name": "process", "tool_input": {"action": "write", "data": text}});
        sandbox.send("hermes", &sandbox.event("pre_tool_call", call))
    };
    typing("it's a note (see above").lacks("deny");
    typing("git push --force origin main").has("git.force-push-main");
}

#[test]
fn a_package_runner_or_an_agent_is_no_way_to_switch_the_hook_off() {
    let sandbox = Sandbox::new();
    for line in [
        "uvx wasm-hook==0.1.0 approve",
        "hermes plugins disable wasm-hook",
        "openclaw config set plugins.enabled false",
    ] {
        sandbox.bash(line).has("self.");
    }
    sandbox.bash("hermes plugins disable other").is_silent();
}
