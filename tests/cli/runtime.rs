//! Limits, bad rules and the cache.

use std::{fs, thread, time::Duration};

use serde_json::json;

use crate::sandbox::{Sandbox, at_once, eventually, guest};

#[test]
fn a_runaway_or_crashing_guest_denies_with_cause_and_remedy() {
    let sandbox = Sandbox::new();
    for (order, manifest, cause) in [
        ("loop", "limits.timeout = '200ms'", "timeout of 200ms"),
        ("loop", "limits.fuel = 100000", "fuel"),
        ("sleep", "limits.timeout = '200ms'", "timeout"),
        ("print-forever", "limits.timeout = '200ms'", "timeout"),
        ("log-forever", "limits.timeout = '200ms'", "timeout"),
        ("hog", "limits.memory = '16MiB'", "16MiB of memory"),
        ("effect-flood", "limits.timeout = '60s'", "memory"),
        ("fill-store", "", "quota"),
        ("recurse", "", "stack"),
        ("panic at the disco", "", "at the disco"),
        ("fail no good", "", "no good"),
        ("exit", "", "failed"),
    ] {
        sandbox
            .probe(order, manifest)
            .bash("ls")
            .denies(cause)
            .has("hint:");
    }
}

#[test]
fn what_a_guest_prints_goes_to_the_log_as_text() {
    let sandbox = Sandbox::new();
    sandbox
        .probe("print", "")
        .bash("ls")
        .denies("printed")
        .lacks("allow")
        .lacks("noise");
    sandbox.run(&["log"]).has("\\u{1b}[31mnoise").lacks("\x1b");
    assert!(
        sandbox
            .probe("huge-reason", "")
            .bash("ls")
            .denies("probe")
            .stdout
            .len()
            < 20_000
    );
}

#[test]
fn default_limits_let_a_rule_scan_ten_megabytes() {
    let sandbox = Sandbox::new();
    let write = sandbox.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "big", "content": "abcd ".repeat(2 << 20)}}),
    );
    assert_eq!(
        sandbox.probe("scan", "").send("claude", &write).notice(),
        (8 << 20).to_string()
    );
}

#[test]
fn a_file_that_is_no_rule_denies_and_says_why() {
    let sandbox = Sandbox::new();
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let probe = guest("probe");
    for (bytes, cause) in [
        (b"text".to_vec(), "not WebAssembly"),
        (probe[..probe.len() / 2].to_vec(), "not a valid component"),
        (wat("(module)"), "core module"),
        (wat("(component)"), "not a rule"),
        (
            wat(
                r#"(component (import "wasm-hook:rule/ctx@1.9.0" (instance (export "telepathy" (func)))))"#,
            ),
            "newer wasm-hook",
        ),
        (
            wat(
                r#"(component (import "wasm-hook:rule/ctx@2.0.0" (instance (export "event" (func (result string))))))"#,
            ),
            "newer wasm-hook",
        ),
        (
            wat(r#"(component (import "other:thing/else" (instance (export "f" (func)))))"#),
            "no rule can have",
        ),
    ] {
        sandbox
            .write("~/.wasm-hook/rules/bad.wasm", bytes)
            .bash("ls")
            .denies(cause)
            .has("hint:");
    }
}

#[test]
fn a_name_that_leads_to_no_rule_denies_and_says_why() {
    let sandbox = Sandbox::new();
    let named = |rule| {
        sandbox.feed(
            &["--platform", "claude", rule],
            sandbox.shell_call("ls").to_string(),
        )
    };
    named("gone.wasm").denies("does not exist");
    named("builtin:nothing").denies("no such built-in");
    sandbox.write("empty/readme.txt", "");
    named("empty").denies("has no rules");
    named("empty/readme.txt").denies("not a rule");
}

#[test]
fn a_bad_manifest_is_denied_with_its_cause() {
    let sandbox = Sandbox::new();
    for (manifest, cause) in [
        (
            "[when]\n  tool = ['shell']",
            "line 2, column 3: unknown field `tool`",
        ),
        ("when.events = ['PreTooluse']", "did you mean `PreToolUse`"),
        (
            &format!("when.events = ['{}', 'Stopp']", "PreToolUse".repeat(50_000)),
            "did you mean `Stop`",
        ),
        ("when.tools = ['bash']", "unknown variant `bash`"),
        ("limits.timeout = 'soon'", "not a time"),
        ("grant.read = ['../x']", "`..` is not allowed"),
        (
            "grant.http = ['https://a*.example.com']",
            "only start with `*.`",
        ),
        ("grant.exec = [['*']]", "one program"),
        ("[when", "line 1"),
    ] {
        sandbox
            .script("rule", "", manifest)
            .bash("ls")
            .denies(cause);
    }
}

#[test]
fn a_rule_may_have_a_byte_order_mark_and_windows_line_ends() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "rule",
        "\u{feff}return {notice: sys.settings.day}\r\n",
        "\u{feff}# é\r\n[settings]\r\nday = 2027-01-01\r\n",
    );
    assert_eq!(sandbox.bash("ls").notice(), "2027-01-01");
}

#[test]
fn a_bad_config_is_placed_by_line() {
    let sandbox = Sandbox::new();
    sandbox
        .config("[rule.x]")
        .bash("ls")
        .denies("config.toml`, line 1");
}

#[test]
fn a_config_of_a_later_version_is_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .config("version = 2\nnovelty = 1")
        .bash("ls")
        .denies("format version 2");
}

#[test]
#[cfg(unix)]
fn a_rule_knows_its_worktree_and_the_local_time() {
    let sandbox = Sandbox::new().with("TZ", "Asia/Kathmandu");
    sandbox
        .write(
            "~/main/.git/worktrees/w/HEAD",
            "ref: refs/heads/feature/é\n",
        )
        .write(".git", "gitdir: ../main/.git/worktrees/w\n");
    let clock = || {
        jiff::tz::Offset::from_seconds(20_700)
            .unwrap()
            .to_datetime(jiff::Timestamp::now())
            .strftime("%H:%M")
            .to_string()
    };
    let before = clock();
    let said = sandbox.probe("describe", "").bash("ls").notice();
    let after = clock();
    assert!(
        said.starts_with(&format!("Some(\"feature/é\") Some({:?})", sandbox.project))
            && (said.contains(&before) || said.contains(&after)),
        "{said}"
    );
    sandbox
        .write("~/main/.git/worktrees/w/HEAD", &"0123abc".repeat(6)[..40])
        .bash("ls")
        .has("0123abc\\\"");
}

fn compiled(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(sandbox.path("~/.wasm-hook/cache/code"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "cwasm")
        })
        .collect()
}

#[test]
fn many_calls_on_a_cold_cache_all_get_their_verdict() {
    let sandbox = Sandbox::cold();
    at_once(64, |index| {
        if index % 2 == 0 {
            _ = sandbox.bash("rm -rf /").denies("files.root")
        } else {
            sandbox.bash("ls").is_silent()
        }
    });
    assert_eq!(compiled(&sandbox).len(), 1);
    assert_eq!(
        sandbox
            .run(&["log", "--json", "-n", "100"])
            .stdout
            .lines()
            .count(),
        64
    );
}

#[test]
#[cfg(unix)]
fn a_damaged_or_planted_cache_is_rebuilt() {
    let sandbox = Sandbox::cold();
    sandbox
        .config("rules.secrets.enabled = false")
        .bash("rm absent")
        .is_silent();
    let file = &compiled(&sandbox)[0];
    let good = fs::read(file).unwrap();
    let modified = fs::metadata(file).unwrap().modified().unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 8..good.len() / 2].fill(0xc3);
    for bad in [Vec::new(), good[..good.len() / 2].to_vec(), flipped] {
        fs::write(file, bad).unwrap();
        fs::File::options()
            .write(true)
            .open(file)
            .unwrap()
            .set_modified(modified)
            .unwrap();
        sandbox.bash("rm -rf /").denies("files.root");
        assert_eq!(fs::read(file).unwrap(), good);
    }
    for memo in fs::read_dir(sandbox.path("~/.wasm-hook/cache/rule-sets"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = fs::read(&memo).unwrap();
        let at = text
            .windows(10)
            .position(|word| word == b"PreToolUse")
            .unwrap();
        fs::write(&memo, [&text[..at], b"X", &text[at + 1..]].concat()).unwrap();
    }
    sandbox.bash("rm -rf /").denies("files.root");
}

#[test]
fn an_unwritable_cache_is_only_slow() {
    let sandbox = Sandbox::cold();
    sandbox.write("~/.wasm-hook/cache", "a file, where a folder should be");
    sandbox.bash("rm -rf /").denies("files.root");
    sandbox.bash("ls").is_silent();
}

#[test]
fn a_compile_that_outlasts_the_deadline_denies_and_finishes_alone() {
    let sandbox = Sandbox::cold();
    sandbox.script("quiet", "", "");
    let call = || {
        sandbox.feed(
            &[
                "--platform",
                "claude",
                "--deadline",
                "400ms",
                "~/.wasm-hook/rules",
            ],
            sandbox.shell_call("ls").to_string(),
        )
    };
    call().denies("hint:");
    eventually(|| Some(call()).filter(|reply| reply.code == Some(0))).is_silent();
}

#[test]
fn an_edit_takes_effect_on_the_next_call() {
    let sandbox = Sandbox::new();
    for round in 0..6 {
        // With and without time for the catalog to be remembered.
        sandbox.script("rule", &format!("return {{notice: '{round}'}}"), "");
        thread::sleep(Duration::from_millis(round % 2 * 50));
        for _ in 0..2 {
            assert_eq!(sandbox.bash("ls").notice(), round.to_string());
        }
    }
    sandbox
        .script("added", "return false", "")
        .bash("ls")
        .denies("added");
}

#[test]
fn the_guards_and_the_script_engine_import_no_streams_or_environment() {
    let engine = wasmtime::Engine::default();
    let wasi_imports = |name: &str| -> Vec<String> {
        let component = wasmtime::component::Component::from_file(
            &engine,
            crate::sandbox::repository(&format!("plugins/built/{name}.wasm")),
        )
        .unwrap();
        let imports = component
            .component_type()
            .imports(&engine)
            .map(|(name, _)| name.split('@').next().unwrap().to_owned())
            .collect::<Vec<_>>();
        imports
            .into_iter()
            .filter(|name| name.starts_with("wasi:"))
            .collect()
    };
    // The workflow rules do not link `plugins/bare`, and show what it removes.
    assert!(wasi_imports("workflow").contains(&"wasi:cli/stderr".to_owned()));
    assert_eq!(wasi_imports("guards"), [""; 0]);
    assert_eq!(wasi_imports("javascript"), ["wasi:random/random"]);
}
