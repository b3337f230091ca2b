//! Secrets on their way to the model, and into files. No command here is run.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, repository};

const MARKER: &str = concat!("[masked by ", "wasm-hook]");
/// It has no vendor's shape, and does not look random.
pub const VALUE: &str = "Tangerine-Harbour-1984";
pub const TOKEN: &str = concat!("ghp_", "Zq8xK2mP9vL4nR7tW1yB5cD3Hj5nW8qL2xV9");

pub fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/.gitconfig", "[user]\nname = u\nemail = u@example.com\n")
        .write(".gitignore", ".env\nlocal/\n")
        .write("README.md", "hello\n")
        .write(".env", format!("PORT=8080\r\nDB_PASSWORD={VALUE}\r\n"));
    sandbox
        .sh("git init -q -b main && git add . && git commit -qm first")
        .succeeds();
    sandbox
}

fn printing(sandbox: &Sandbox, text: &str) -> Output {
    sandbox.send("claude", &sandbox.output_call(text))
}

fn writing(sandbox: &Sandbox, path: &str, content: &str) -> Output {
    let input = json!({"file_path": sandbox.path(path), "content": content});
    sandbox.before(&json!({"tool_name": "Write", "tool_input": input}))
}

#[test]
fn known_values_are_masked_from_every_source() {
    let sandbox = project().with("SHOP_API_TOKEN", "from-the-environment-1");
    sandbox
        .write(
            "apps/web/.env.local",
            "export SESSION_SECRET='from a nested file 2'",
        )
        .write(
            ".mcp.json",
            r#"{"mcpServers": {"a": {"env": {"A_TOKEN": "from-a-project-setting-3"},
                "args": ["--api-key", "from-an-option-9"], "headers": {"Authorization": "Bearer from-a-header-10"}}}}"#,
        )
        .write(
            "~/.aws/credentials",
            "[default]\naws_secret_access_key = from/the/cloud/file+4\n",
        )
        .write("~/.netrc", "machine h login me password from-the-netrc-5")
        .write("~/.pgpass", "h:5432:db:me:from-the-pgpass-6")
        .write("~/.git-credentials", "https://me:from-git-7@example.com")
        .write(
            "~/.claude/settings.json",
            r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "from-an-agent-8"}}"#,
        );
    for value in [
        VALUE,
        "from-the-environment-1",
        "from a nested file 2",
        "from-a-project-setting-3",
        "from/the/cloud/file+4",
        "from-the-netrc-5",
        "from-the-pgpass-6",
        "from-git-7",
        "from-an-option-9",
        "from-a-header-10",
        "from-an-agent-8",
    ] {
        printing(&sandbox, &format!("using {value} now")).has(&format!("using {MARKER} now"));
    }
    sandbox.write(
        "~/.claude.json",
        r#"{"env": {"DB_PASSWORD": "Summer2031!x"}}"#,
    );
    let mut call = sandbox.output_call("Summer2031!x");
    call["tool_input"]["command"] = "cat ~/.claude.json".into();
    sandbox
        .send("claude", &call)
        .has(MARKER)
        .lacks("Summer2031");
    printing(&sandbox, "listening on 8080").is_silent();
    assert_eq!(
        sandbox
            .sh("grep -rlE 'Tangerine|from-' ~/.wasm-hook")
            .stdout,
        ""
    );
}

#[test]
fn the_model_is_told_once_what_the_marker_means() {
    let sandbox = project();
    printing(&sandbox, VALUE).has("Never write the marker");
    printing(&sandbox, VALUE)
        .has(MARKER)
        .lacks("Never write the marker");
}

#[test]
fn a_secret_that_cannot_be_masked_is_named() {
    let sandbox = project();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": format!("{VALUE} {TOKEN}")});
    let reply = sandbox.send("claude", &sandbox.event("PostToolUseFailure", call));
    assert!(
        reply
            .lacks(VALUE)
            .notice()
            .contains("(DB_PASSWORD, a GitHub token)")
    );
}

#[test]
fn printing_a_secret_asks_only_where_it_might_not_be_masked() {
    let sandbox = project().with("OPENAI_API_KEY", "from-the-environment-1");
    sandbox.write(
        "~/.claude/settings.json",
        r#"{"env": {"A_TOKEN": "from-an-agent-8"}}"#,
    );
    let asks = |agent: &str, line: &str| {
        let mut call = sandbox.captured(&format!("payloads/{agent}/PreToolUse-Bash.json"));
        call["tool_input"]["command"] = line.into();
        call["cwd"] = json!(sandbox.project);
        sandbox
            .feed(&["--dry-run"], call.to_string())
            .all()
            .contains("secrets.show")
    };
    for line in [
        "printenv",
        "env | grep -i openai",
        "echo $OPENAI_API_KEY",
        "grep -r PASSWORD .",
        "cat ~/.claude/settings.json",
    ] {
        assert!(
            !asks("claude", line) && !asks("codex", &format!("{line}; make")),
            "{line}"
        );
        assert!(asks("claude", &format!("{line}; make")), "{line}");
    }
    for line in [
        "cat ~/.claude/settings.json missing",
        "printenv OPENAI_API_KEY MISSING",
    ] {
        assert!(asks("claude", line), "{line}");
    }
    for line in [
        "env | grep PATH",
        "env | cut -d= -f1",
        "echo ${OPENAI_API_KEY:+set} $HOME",
        "grep -r TODO .",
        "grep -rl PASSWORD .",
        "echo $OPENAI_API_KEY | mystery",
    ] {
        assert!(!asks("claude", &format!("{line}; make")), "{line}");
    }
}

#[test]
fn writing_a_secret_where_git_would_track_it_asks() {
    let sandbox = project();
    writing(&sandbox, "docs/setup.md", &format!("use {VALUE}"))
        .has("(DB_PASSWORD, in `docs/setup.md`)")
        .lacks(VALUE);
    writing(&sandbox, "README.md", TOKEN).has("a GitHub token");
    sandbox
        .bash(&format!("cat > a.yml <<END\nkey: {TOKEN}\nEND"))
        .has("secrets.write");
    writing(&sandbox, ".github/workflows/test.yml", TOKEN).has("secrets.write");
    sandbox
        .bash("source .env && echo $DB_PASSWORD > b.txt")
        .has("secrets.write");
    for (path, content) in [
        ("local/notes.md", VALUE),
        ("~/elsewhere.txt", TOKEN),
        ("src/token_test.go", TOKEN),
        ("README.md", "8080"),
    ] {
        writing(&sandbox, path, content).is_silent();
    }
    sandbox.write("README.md", TOKEN);
    writing(&sandbox, "README.md", &format!("{TOKEN} and more")).is_silent();
}

#[test]
fn an_agent_that_masks_only_mcp_results_asks_before_a_shell_prints_a_secret() {
    let sandbox = project().with("SHOP_API_TOKEN", "from-the-environment-1");
    let call = json!({"tool_name": "Shell", "tool_input": {"command": "printenv"}});
    sandbox
        .send("cursor", &sandbox.event("preToolUse", call))
        .has("SHOP_API_TOKEN");
    let call =
        json!({"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_output": VALUE});
    sandbox
        .send("cursor", &sandbox.event("postToolUse", call))
        .has("DB_PASSWORD")
        .lacks(MARKER);
}

#[test]
fn a_captured_credential_asks_only_if_it_is_then_shown() {
    let sandbox = project();
    sandbox
        .bash("T=$(gh auth token); echo \"token: $T\"")
        .has("secrets.print");
    sandbox
        .bash("T=$(gh auth token); echo $T | docker login --password-stdin")
        .is_silent();
    sandbox.bash("T=$(gh auth token); echo ${#T}").is_silent();
}

#[test]
fn the_marker_never_takes_a_secrets_place() {
    let sandbox = project();
    for line in [
        "git apply <<'END'\n+key=@@\nEND",
        "patch -p1 <<'END'\n+key=@@\nEND",
        "git remote set-url origin 'https://me:@@@example.com/r'",
        "gh secret set KEY --body '@@'",
        "echo '@@' | gh secret set KEY",
        "python -c \"open('a','w').write('@@')\"",
        "sed -i 's/x/@@/' a.yml",
    ] {
        sandbox
            .bash(&line.replacen("@@", MARKER, 1))
            .denies("secrets.marker");
    }
    let call = json!({"tool_name": "mcp__github__push_files", "tool_input": {"files": [{"content": MARKER}]}});
    sandbox.before(&call).denies("secrets.marker");
    for line in [
        "grep -rF '@@' . && make",
        "git commit -m 'Drop @@'",
        "echo '@@'",
    ] {
        sandbox.bash(&line.replacen("@@", MARKER, 1)).is_silent();
    }
}

#[test]
fn a_project_under_a_folder_of_packages_still_has_its_env_file_guarded() {
    let sandbox = Sandbox::new();
    sandbox.write("~/node_modules/app/.env", "A=1");
    let mut call = sandbox.shell_call("cat .env");
    call["cwd"] = json!(sandbox.path("~/node_modules/app"));
    sandbox.send("claude", &call).has("secrets.read");
}

#[test]
fn no_secret_on_a_command_line_reaches_a_file_of_ours() {
    let sandbox = project();
    let forms = fs::read_to_string(repository("tests/fixtures/corpus/secret-forms.txt")).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for form in forms.lines() {
        let random: String = (0..24).map(|_| rng.alphanumeric()).collect();
        // Only a webhook's own token is long enough to have its shape.
        let values = if form.contains("https://hooks") || form.contains("/bot") {
            vec![]
        } else {
            vec!["hunter2x".to_owned()]
        };
        for value in values.into_iter().chain([format!("Zq8{random}")]) {
            let line = form.replacen("@@", &value, 1) + "; git stash clear";
            let call = json!({"tool_name": "Bash", "tool_input": {"command": line}});
            sandbox.before(&call);
            sandbox.after(&call);
            sandbox
                .send("codex", &sandbox.shell_call(&line))
                .has("wasm-hook approve");
        }
    }
    let leaks = sandbox.sh("cd ~/.wasm-hook && grep -rahoE '.{0,40}(hunter2x|Zq8[[:alnum:]]{8})' logs approvals undo/checkpoints | sort -u");
    assert_eq!(leaks.all(), "");
}

#[test]
fn the_log_stays_readable_and_has_no_line_of_a_heredoc() {
    let sandbox = project();
    let lines = [
        "git commit -m 'token bucket: refill' && git show 9e107d9d372bb6826bd81d3542a419d6aa5c7f10",
        "docker run -p 8080:80 -e TOKEN=$TOKEN nginx:1.27-alpine3.20",
        "cargo test --target x86_64-unknown-linux-gnu parseHTTP2Frames",
        "cat ~/.cache/550e8400-e29b-41d4-a716-446655440000/report20270104.json",
    ];
    for line in lines {
        sandbox.bash(line);
    }
    sandbox
        .bash("psql <<END\nDROP TABLE a; -- first line\nEND")
        .has("database.drop");
    let log = sandbox.run(&["log", "--json"]);
    let summaries: Vec<Value> = log
        .lacks("first line")
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["summary"].clone())
        .collect();
    assert_eq!(summaries[..lines.len()], lines);
}

#[test]
fn an_agent_whose_plugin_masks_is_not_asked_first() {
    let sandbox = Sandbox::new().with("API_TOKEN", "Tangerine-Harbour-1984");
    let call = |event: &str| {
        let tool = json!({"tool_name": "bash", "tool_input": {"command": "printenv"}});
        sandbox.send("opencode", &sandbox.event(event, tool)).code
    };
    assert_eq!(
        ["tool.execute.before", "v2:execute.before", "PreToolUse"].map(call),
        [0, 0, 2].map(Some)
    );
}

#[test]
fn printing_an_environment_into_which_the_line_has_loaded_secrets_asks() {
    let sandbox = project();
    for load in ["export $(cat .env | xargs)", "set -a; source .env"] {
        sandbox
            .bash(&format!("{load}; env; make"))
            .has("secrets.show");
        sandbox
            .bash(&format!("{load}; env | grep PORT; make"))
            .is_silent();
    }
}

#[test]
fn a_file_that_is_named_from_home_or_by_a_file_tool_has_known_values() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/other/.env", format!("DB_PASSWORD={VALUE}"))
        .write(
            "~/.claude.json",
            json!({"env": {"DB_PASSWORD": VALUE}}).to_string(),
        );
    for (tool, input) in [
        ("Bash", json!({"command": "source ~/other/.env && ./run"})),
        (
            "Bash",
            json!({"command": "source \"$HOME/other/.env\" && ./run"}),
        ),
        (
            "mcp__files__read_file",
            json!({"path": sandbox.path("~/.claude.json")}),
        ),
    ] {
        let call =
            json!({"tool_name": tool, "tool_input": input, "tool_response": {"stdout": VALUE}});
        sandbox
            .send("claude", &sandbox.event("PostToolUse", call))
            .has(MARKER)
            .lacks(VALUE);
    }
}

#[test]
fn a_secret_at_which_a_long_command_is_cut_is_not_logged_in_part() {
    let sandbox = project();
    let masked_away = format!("{TOKEN}{}", TOKEN[4..].repeat(32));
    let start = format!("echo {masked_away}");
    sandbox.bash(&format!("{:.1185} {VALUE}", start));
    sandbox.run(&["log"]).has("echo").lacks(&VALUE[..9]);
}
