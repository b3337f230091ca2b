//! `install`, `uninstall` and `doctor`.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::{Value, json};

use crate::{
    dialect::runs_tool,
    sandbox::{BINARY, Sandbox, feed},
};

const SETTINGS: &str = "~/.claude/settings.json";
const OWN: &str = "\u{feff}{\r\n\t// thème\r\n\t\"theme\": \"dark\",\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"wasm-hook mine.js\"}]}]\r\n\t}\r\n}";

fn parsed(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

#[test]
fn every_agent_that_is_found_is_registered_proved_and_unregistered() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).fails("no coding agent");
    sandbox.sh("cd; mkdir -p .claude .gemini/config .codebuddy .workbuddy .qwen .minimax .copilot .cursor .config/opencode \
        .pi/agent .openclaw .hermes .cline .config/kilo .kimi-code .config/crush .factory .config/devin .codeium/windsurf .kiro .config/goose").succeeds();
    sandbox.run(&["doctor"]).fails("not registered");
    assert_eq!(
        sandbox
            .run(&["install"])
            .succeeds()
            .stdout
            .lines()
            .filter_map(|line| Some(line.split_once(": registered in")?.0))
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        21
    );
    assert_eq!(
        sandbox
            .run(&["doctor"])
            .succeeds()
            .has("no call from it yet")
            .stdout
            .matches("denied a probe")
            .count(),
        22
    );
    assert_eq!(
        parsed(&sandbox, "~/.gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"],
        90_000
    );
    assert_eq!(
        parsed(&sandbox, "~/.minimax/hooks.json")["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"],
        10
    );
    let hooks = &parsed(&sandbox, SETTINGS)["hooks"];
    assert_eq!(
        [
            &hooks["PreToolUse"][0]["hooks"][0]["onFailure"],
            &hooks["Stop"][0]["hooks"][0]["onFailure"]
        ],
        [&json!("block"), &Value::Null]
    );
    sandbox.bash("ls").is_silent();
    sandbox
        .run(&["doctor", "-p", "claude"])
        .has("last called the hook");
    sandbox.run(&["install"]).lacks("registered in");
    sandbox.run(&["uninstall"]).succeeds();
    assert_eq!(
        sandbox
            .sh("find ~ -type f -not -path '*/.wasm-hook/*'")
            .stdout,
        ""
    );
}

#[test]
fn all_that_is_the_users_survives() {
    let sandbox = Sandbox::new();
    sandbox
        .write("~/dotfiles/claude.json", OWN)
        .write("~/.claude/.keep", "");
    fs::set_permissions(
        sandbox.path("~/dotfiles/claude.json"),
        fs::Permissions::from_mode(0o640),
    )
    .unwrap();
    symlink("../dotfiles/claude.json", sandbox.path(SETTINGS)).unwrap();
    sandbox.run(&["install", "--dry-run"]).has("+\t\t\"Stop\"");
    assert_eq!(sandbox.read(SETTINGS), OWN);
    sandbox.run(&["install"]).has("old file is saved");
    let installed = sandbox.read(SETTINGS);
    assert!(
        installed.starts_with(&OWN[..60])
            && installed.contains("mine.js")
            && !installed.replace("\r\n", "").contains('\n'),
        "{installed}"
    );
    assert!(
        sandbox.path(SETTINGS).is_symlink()
            && fs::metadata(sandbox.path(SETTINGS))
                .unwrap()
                .permissions()
                .mode()
                & 0o777
                == 0o640
    );
    sandbox.run(&["uninstall"]).succeeds();
    assert_eq!(sandbox.read(SETTINGS), OWN);

    let edited = installed
        .replacen(
            "\"onFailure\"",
            "\"statusMessage\": \"checking\", \"onFailure\"",
            1,
        )
        .replace("dark", "light");
    sandbox
        .write(SETTINGS, &edited)
        .run(&["install"])
        .has("nothing to change");
    sandbox.run(&["uninstall"]).succeeds();
    let left = sandbox.read(SETTINGS);
    assert!(
        left.contains("light")
            && left.contains("// thème")
            && left.contains("mine.js")
            && !left.contains("--platform")
            && !left.contains("Stop"),
        "{left}"
    );
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_and_the_others_go_ahead() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.qwen/.keep", "");
    for broken in [
        "{\"hooks\": ",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"Stop\": 1}}",
    ] {
        sandbox
            .write(SETTINGS, broken)
            .run(&["install"])
            .fails("left as it is")
            .has("Qwen Code");
        assert_eq!(sandbox.read(SETTINGS), broken);
    }
}

#[test]
fn a_missing_binary_blocks_the_user_and_only_warns_a_teammate() {
    let sandbox = Sandbox::new();
    let copy = sandbox.path("~/it's here/wasm-hook");
    sandbox.write("~/it's here/.keep", "");
    fs::hard_link(BINARY, &copy)
        .or_else(|_| fs::copy(BINARY, &copy).map(drop))
        .unwrap();
    let install = |args: &[&str]| {
        feed(
            sandbox
                .program(&copy)
                .args(["install", "-p", "qwen", "-p", "gemini"])
                .args(args)
                .spawn()
                .unwrap(),
            "",
        )
    };
    install(&[]).succeeds();
    sandbox.run(&["doctor"]).succeeds();
    install(&["--project"]).succeeds();
    sandbox
        .run(&["doctor"])
        .fails("put `wasm-hook` on `PATH`")
        .lacks("registered twice");
    fs::remove_file(&copy).unwrap();
    sandbox.run(&["doctor"]).fails("has moved or is missing");
    for (agent, event) in [("qwen", "PreToolUse"), ("gemini", "BeforeTool")] {
        let run = |scope: &str| {
            sandbox.sh(
                parsed(&sandbox, &format!("{scope}.{agent}/settings.json"))["hooks"][event][0]["hooks"][0]["command"]
                    .as_str()
                    .unwrap(),
            )
        };
        assert!(!runs_tool(agent, &run("~/")) && runs_tool(agent, run("").has("not installed")));
        assert!(
            !sandbox
                .read(&format!(".{agent}/settings.json"))
                .contains("here/")
        );
    }
}

#[test]
fn doctor_names_each_fault_with_its_fix() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["install", "-p", "codex", "-p", "gemini"])
        .succeeds()
        .has("trust the new hooks");
    sandbox
        .run(&["doctor", "-p", "codex"])
        .fails("untrusted")
        .has("write_stdin");
    sandbox
        .script("model", "", "when.events = ['BeforeModel']")
        .write(".ai-hook/rules.js", "");
    sandbox
        .run(&["doctor", "-p", "gemini"])
        .succeeds()
        .has("`model` waits on BeforeModel")
        .has(".ai-hook/");
    sandbox
        .run(&["install", "-p", "gemini", "--event", "BeforeModel"])
        .succeeds();
    sandbox.run(&["doctor", "-p", "gemini"]).lacks("waits on");
    sandbox
        .write(
            ".gemini/settings.json",
            "{\"hooksConfig\": {\"enabled\": false}}",
        )
        .script("model", "let x = ;", "when.events = ['Stop']");
    sandbox
        .run(&["doctor", "-p", "gemini"])
        .fails("hooksConfig.enabled")
        .has("`model` is broken")
        .has("2 fault(s)");
}

#[test]
fn installing_again_keeps_what_the_user_added_to_the_line() {
    let sandbox = Sandbox::new();
    sandbox.sh("cd; mkdir .claude .gemini").succeeds();
    sandbox.run(&["install"]).succeeds();
    let mut claude = parsed(&sandbox, SETTINGS);
    claude["hooks"]["PreToolUse"][0]["hooks"][0]["args"]
        .as_array_mut()
        .unwrap()
        .push("--no-gui".into());
    let gemini = sandbox
        .read("~/.gemini/settings.json")
        .replace(" || {", " --no-gui 'a;b.js' c\\\\|d.js || {");
    sandbox
        .write(SETTINGS, claude.to_string())
        .write("~/.gemini/settings.json", &gemini)
        .run(&["install"])
        .succeeds();
    assert!(gemini.contains("--no-gui"));
    assert_eq!(
        (
            parsed(&sandbox, SETTINGS),
            sandbox.read("~/.gemini/settings.json")
        ),
        (claude, gemini)
    );
}

#[test]
fn a_renamed_binary_finds_its_own_registration() {
    let sandbox = Sandbox::new();
    sandbox
        .write(SETTINGS, OWN)
        .sh(&format!(
            "cp '{BINARY}' wh && ./wh install -p claude && ./wh uninstall -p claude"
        ))
        .succeeds();
    assert_eq!(sandbox.read(SETTINGS), OWN);
}

#[test]
fn a_timeout_that_the_user_set_is_kept_and_gives_the_deadline() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "-p", "claude"]).succeeds();
    for (timeout, deadline) in [
        (json!(20), "16s"),
        (json!(2.5), "2s"),
        (json!(86_400), "3600s"),
    ] {
        let mut settings = parsed(&sandbox, SETTINGS);
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = timeout.clone();
        sandbox
            .write(SETTINGS, settings.to_string())
            .run(&["install"])
            .succeeds();
        let hooks = &parsed(&sandbox, SETTINGS)["hooks"];
        let handler = &hooks["PreToolUse"][0]["hooks"][0];
        assert_eq!(
            [&handler["timeout"], &handler["args"][5]],
            [&timeout, &json!(deadline)]
        );
        assert_eq!(hooks["Stop"][0]["hooks"][0]["timeout"], 90);
    }
}

#[test]
fn a_timeout_that_would_disable_the_hook_is_replaced_with_a_word() {
    let sandbox = Sandbox::new();
    let file = "~/.minimax/hooks.json";
    sandbox.run(&["install", "-p", "minimax"]).succeeds();
    let installed = sandbox.read(file);
    sandbox.write(
        file,
        installed.replace("\"timeout\": 10", "\"timeout\": 30"),
    );
    sandbox
        .run(&["install"])
        .succeeds()
        .has("your timeout of 30s is not kept");
    assert_eq!(sandbox.read(file), installed);
}

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned())
        .collect()
}

#[test]
fn what_a_killed_install_left_is_removed_by_the_next_run() {
    for command in ["install", "uninstall"] {
        let sandbox = Sandbox::new();
        // The limit kills the process part of the way through the plugin, which is the one long file that it writes.
        sandbox.run(&["install", "-p", "claude"]).succeeds();
        sandbox.sh(&format!(
            "ulimit -c 0; ulimit -f 12; exec '{BINARY}' install -p opencode"
        ));
        let left = names_in(&sandbox, "~/.config/opencode/plugins");
        assert!(left.len() == 1 && left[0] != "wasm-hook.js", "{left:?}");
        sandbox.run(&[command, "-p", "opencode"]).succeeds();
        assert!(!names_in(&sandbox, "~/.config/opencode/plugins").contains(&left[0]));
    }
}

#[test]
fn a_draft_that_is_still_being_written_is_left_alone() {
    let sandbox = Sandbox::new();
    let draft = "~/.wasm-hook/backups/.wasm-hook-abc123.tmp";
    let writer = fs::File::open(sandbox.write(draft, "half").path(draft)).unwrap();
    writer.lock().unwrap();
    sandbox.run(&["uninstall"]).succeeds();
    assert!(sandbox.path(draft).exists());
    writer.unlock().unwrap();
    sandbox.run(&["uninstall"]).succeeds();
    assert!(!sandbox.path(draft).exists());
}

/// The text of each backup, oldest first.
fn backups(sandbox: &Sandbox) -> Vec<String> {
    let mut names = names_in(sandbox, "~/.wasm-hook/backups");
    names.retain(|name| name != "receipts");
    names.sort();
    names
        .iter()
        .map(|name| sandbox.read(&format!("~/.wasm-hook/backups/{name}")))
        .collect()
}

#[test]
fn backups_keep_the_original_of_each_settings_file_and_the_last_ten() {
    let sandbox = Sandbox::new();
    let version = |number: u32| json!({"version": number}).to_string();
    sandbox
        .write(".claude/settings.json", version(100))
        .run(&["install", "-p", "claude", "--project"])
        .succeeds();
    for number in 0..14 {
        sandbox
            .write(SETTINGS, version(number))
            .run(&["install", "-p", "claude"])
            .succeeds();
    }
    let expected: Vec<String> = [100, 0].into_iter().chain(4..14).map(version).collect();
    assert_eq!(backups(&sandbox), expected);
}

#[test]
fn backups_keep_each_version_of_a_removed_rule_once() {
    let sandbox = Sandbox::new();
    let version = |number: u32| format!("// {number}");
    for number in (0..13).chain([0, 12]) {
        sandbox
            .write("~/.wasm-hook/rules/mine.js", version(number))
            .run(&["remove", "mine"])
            .succeeds();
    }
    assert_eq!(backups(&sandbox), (0..13).map(version).collect::<Vec<_>>());
}

#[test]
fn settings_in_yaml_toml_and_json5_keep_all_that_is_the_users() {
    let hermes = [
        "",
        "# mine\nmodel: é",
        "plugins:\n  enabled:\n  - other # kept\n  disabled: []\nlast: 1\n",
        "plugins:\n  enabled: [other]\n",
        "plugins:\n  enabled: []\nlast: 1\n",
        "plugins:\n  enabled:\nlast: 1\n",
        "plugins:\n    disabled: [x]\nlast: |\n  text\n",
        "plugins: {}\nlast: 1\n",
        "plugins:\nlast: 1\n",
    ];
    let others = [
        (
            "openclaw",
            ".openclaw/openclaw.json",
            "// mine\n{ plugins: { allow: ['other'], }, last: 1 }\n",
        ),
        (
            "kimi",
            ".kimi-code/config.toml",
            "# mine\nhooks = []\n[last]\na = 1\n",
        ),
        (
            "kimi",
            ".kimi-code/config.toml",
            "[[hooks]] # kept\nevent = 'Stop'\ncommand = 'other'\n\n[last]\n",
        ),
    ];
    let all = hermes
        .map(|text| ("hermes", ".hermes/config.yaml", text))
        .into_iter()
        .chain(others);
    for ((agent, file, text), is_from_windows) in all.flat_map(|case| [(case, false), (case, true)])
    {
        let (sandbox, file) = (Sandbox::new(), format!("~/{file}"));
        let text = if is_from_windows {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        } else {
            text.to_owned()
        };
        let keeps_words = |now: &str| {
            ["mine", "kept", "other", "last", "é"]
                .iter()
                .all(|word| now.contains(word) == text.contains(word))
        };
        sandbox
            .write(&file, &text)
            .run(&["install", "-p", agent])
            .succeeds();
        let installed = sandbox.read(&file);
        assert!(
            installed.contains("wasm-hook") && keeps_words(&installed),
            "{installed}"
        );
        sandbox.run(&["doctor", "-p", agent]).succeeds();
        sandbox
            .run(&["install", "-p", agent])
            .has("nothing to change");
        sandbox.run(&["uninstall"]).succeeds();
        assert_eq!(sandbox.read(&file), text);

        sandbox.run(&["install", "-p", agent]).succeeds();
        sandbox
            .write(&file, installed + "\n")
            .run(&["uninstall"])
            .succeeds();
        let left = sandbox.read(&file);
        assert!(!left.contains("wasm-hook") && keeps_words(&left), "{left}");
    }
}

#[test]
fn a_plugin_that_its_agent_lists_as_off_is_not_called_live() {
    for (agent, file, text) in [
        (
            "hermes",
            "~/.hermes/config.yaml",
            "plugins:\n  enabled: [wasm-hook]\n  disabled: [x, wasm-hook]\n",
        ),
        (
            "openclaw",
            "~/.openclaw/openclaw.json",
            "{plugins: {deny: ['wasm-hook'], entries: {'wasm-hook': {enabled: true}}}}",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["install", "-p", agent]).succeeds();
        assert_eq!(
            sandbox.write(file, text).run(&["doctor", "-p", agent]).code,
            Some(1)
        );
        sandbox.run(&["install", "-p", agent]).succeeds();
        assert_eq!(sandbox.read(file).matches("wasm-hook").count(), 1);
    }
}

#[test]
fn a_list_of_plugins_that_stands_elsewhere_is_not_written_over() {
    for text in [
        "mine: &mine [a]\nplugins:\n  enabled: *mine\n",
        "mine: &mine {enabled: [a]}\nplugins: *mine\n",
        "mine: &mine {enabled: [a]}\nplugins:\n  <<: *mine\n",
        "plugins:\n  enabled: other\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("~/.hermes/config.yaml", text)
            .run(&["install", "-p", "hermes"])
            .fails("by hand");
        assert_eq!(sandbox.read("~/.hermes/config.yaml"), text);
    }
}

#[test]
fn droids_two_files_silence_neither_hook() {
    let own = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mine"}]}]}}"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("~/.factory/settings.json", own)
        .run(&["install"])
        .succeeds();
    sandbox
        .write("~/.factory/hooks.json", "{}")
        .run(&["doctor"])
        .fails("not registered");
    sandbox
        .run(&["install"])
        .fails("would switch off your Stop hooks");
    sandbox.run(&["uninstall"]).succeeds();
    assert_eq!(sandbox.read("~/.factory/settings.json"), own);
}
