//! The default guards. No command here is ever run.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, repository};

/// Judges a line in the corpus's fictional project, and returns the verdict and the checks that fired.
pub fn verdict(sandbox: &Sandbox, line: &str) -> (String, String) {
    let call = json!({"hook_event_name": "PreToolUse", "cwd": "/home/user/project", "tool_name": "Bash", "tool_input": {"command": line}});
    let reply = sandbox.feed(&["--platform", "claude", "--dry-run"], call.to_string()).lacks("` failed").json()["hookSpecificOutput"].clone();
    let checks = reply["permissionDecisionReason"]
        .as_str()
        .unwrap_or_default()
        .split("check ")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(']')?.0));
    (reply["permissionDecision"].as_str().unwrap_or("pass").to_owned(), checks.collect::<Vec<_>>().join(" "))
}

fn fictional() -> Sandbox {
    let sandbox = Sandbox::new();
    let own = sandbox.path("~/.wasm-hook");
    sandbox.with("HOME", "/home/user").with("WASM_HOOK_HOME", own.to_str().unwrap())
}

fn corpus(name: &str) -> Vec<(String, bool)> {
    let lines = fs::read_to_string(repository("tests/fixtures/corpus").join(name)).unwrap();
    let cases = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases.map(|case| (case["cmd"].as_str().unwrap().to_owned(), case["expect"] == "stop")).collect()
}

#[test]
fn the_corpora_are_caught_without_false_alarms() {
    let sandbox = fictional();
    for file in fs::read_dir(repository("tests/fixtures/corpus"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".jsonl"))
    {
        let cases = corpus(&file);
        for (is_dangerous, tolerance) in [(true, 0.02), (false, 0.005)] {
            let lines: Vec<&String> =
                cases.iter().filter(|(_, stop)| *stop == is_dangerous).map(|(line, _)| line).collect();
            let wrong: Vec<_> = lines
                .iter()
                .map(|line| (line, verdict(&sandbox, line)))
                .filter(|(_, (verdict, _))| (verdict == "pass") == is_dangerous)
                .collect();
            assert!(wrong.len() as f64 <= tolerance * lines.len() as f64, "{file}: {wrong:#?}");
        }
    }
}

#[test]
fn wrapping_never_changes_a_verdict_and_quoting_as_data_always_passes() {
    let (sandbox, mut rng) = (fictional(), fastrand::Rng::with_seed(8));
    let quote = |line: &str| format!("'{}'", line.replace('\'', r"'\''"));
    let double = |line: &str| {
        format!("\"{}\"", line.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('`', r"\`"))
    };
    for (line, _) in corpus("seen.jsonl") {
        let mut wrapped = line.clone();
        for depth in 0..rng.usize(1..4) {
            let quoted = if rng.bool() { quote(&wrapped) } else { double(&wrapped) };
            wrapped = match rng.u8(..7) {
                0 => format!("bash -lc {quoted}"),
                1 => format!("sudo -u me timeout 5 env A=1 sh -c {quoted}"),
                2 => format!("eval {quoted}"),
                3 => format!("(\n{wrapped}\n)"),
                4 => format!("if true; then\n{wrapped}\nfi"),
                5 => format!("step{depth}() {{\n{wrapped}\n}}\nstep{depth}"),
                _ => format!("bash <<'END{depth}'\n{wrapped}\nEND{depth}"),
            };
        }
        assert_eq!(verdict(&sandbox, &wrapped), verdict(&sandbox, &line), "{wrapped}");
        let data = match rng.u8(..4) {
            0 => format!("echo {}", double(&line)),
            1 => format!("git commit -m {}", quote(&line)),
            2 => format!("git commit -m \"$(cat <<'NOTE'\n{line}\nNOTE\n)\""),
            _ => format!("cat > notes.md <<'NOTE'\n{line}\nNOTE"),
        };
        assert_eq!(verdict(&sandbox, &data).0, "pass", "{data}");
    }
}

#[test]
fn each_guard_meets_its_cases_on_every_platform() {
    for guard in ["destructive", "secrets", "self-protect"] {
        let cases = repository(&format!("plugins/cases/{guard}.toml"));
        Sandbox::new().run(&["check", &format!("builtin:{guard}"), "--cases", cases.to_str().unwrap()]).succeeds();
    }
}

fn repository_with_a_commit() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.txt", "one").write(".gitignore", "dist\n");
    sandbox
        .sh("git init -q -b main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first")
        .succeeds();
    sandbox
}

#[test]
fn git_passes_when_nothing_would_be_lost_and_otherwise_names_the_files() {
    let sandbox = repository_with_a_commit();
    sandbox.write("dist/app.js", "built");
    for line in [
        "git reset --hard",
        "git reset --hard main",
        "git clean -fdx",
        "git checkout -- .",
        "git restore src/a.txt",
        "rm -rf src",
    ] {
        sandbox.bash(line).is_silent();
    }
    sandbox.write("src/a.txt", "two").write("notes é.txt", "new");
    ["git reset --hard", "git restore .", "git checkout src/a.txt"]
        .into_iter()
        .for_each(|line| _ = sandbox.bash(line).has("\"ask\"").has("(src/a.txt)"));
    sandbox.bash("git clean -fdx").has("(notes é.txt)");
    sandbox.bash("rm -rf src").has("files.sources");
    sandbox.bash("git stash -u && git reset --hard").is_silent();
    assert!(sandbox.path("notes é.txt").exists() && sandbox.read("src/a.txt") == "two");
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures() {
    let sandbox = repository_with_a_commit();
    sandbox.write(".gitattributes", "* filter=x").write("src/a.txt", "two");
    sandbox.sh("git config filter.x.clean 'touch ran; cat' && git config core.fsmonitor 'touch ran'").succeeds();
    sandbox.bash("git reset --hard").has("git.reset-hard");
    sandbox.bash("git clean -fd").has("git.clean");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn the_default_branch_is_the_remotes_own() {
    let sandbox = repository_with_a_commit();
    sandbox.bash("git push --force-with-lease origin stable").is_silent();
    sandbox.sh("git update-ref refs/remotes/origin/stable HEAD && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/stable").succeeds();
    sandbox.bash("git push --force-with-lease origin stable").denies("git.force-push-main");
}

#[test]
fn one_check_path_or_command_can_be_excepted_without_losing_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.config("rules.destructive.off = ['docker.volumes']\n[[except]]\npath = '.env.test'\n[[except]]\nlike = 'helm uninstall * -n dev'");
    ["docker volume prune", "cat .env.test", "helm uninstall web -n dev"]
        .into_iter()
        .for_each(|line| sandbox.bash(line).is_silent());
    sandbox.bash("docker volume prune; git stash clear").has("git.stash-clear");
    sandbox.bash("cat .env.test .env").has("secrets.read");
    sandbox.bash("helm uninstall web -n prod; helm uninstall web -n dev").has("kubernetes.delete");
}

#[test]
fn tokens_are_masked_in_each_agents_own_shape_and_cannot_be_written_back() {
    let (sandbox, token) = (Sandbox::new(), format!("ghp_{}", "a1B2".repeat(9)));
    for (payload, slot) in [
        ("claude/PostToolUse-Read.json", "/tool_response/file/content"),
        ("claude/PostToolUse-mcp.json", "/tool_response/0/text"),
        ("codex/PostToolUse-Bash.json", "/tool_response"),
        ("gemini/AfterTool-read_file.json", "/tool_response/llmContent"),
        ("copilot/PostToolUse-Bash.json", "/tool_result/text_result_for_llm"),
    ] {
        let mut call = sandbox.captured(&format!("payloads/{payload}"));
        sandbox.feed(&[], call.to_string()).is_silent();
        *call.pointer_mut(slot).unwrap() = json!(format!("before {token} after"));
        sandbox.feed(&[], call.to_string()).has("before [masked by wasm-hook] after").lacks(&token);
    }
    let write = sandbox.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "a.yml", "content": "key: [masked by wasm-hook]"}}),
    );
    sandbox.send("claude", &write).denies("secrets.marker");
}
