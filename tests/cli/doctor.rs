//! `doctor` must not call the guard live when it is not.

use std::fs;

use crate::sandbox::{BINARY, Output, Sandbox, feed};

const LIVE: &str = "The guard is live";
const SETTINGS: &str = "~/.claude/settings.json";

fn installed(platform: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "-p", platform]).succeeds();
    sandbox
}

/// Runs a script, in which `$0` is the binary, with mounts that no other process sees.
/// `None` where the system allows no such namespace.
pub fn with_private_mounts(sandbox: &Sandbox, script: &str) -> Option<Output> {
    if sandbox.sh("unshare -rm mount -t tmpfs none /etc").code != Some(0) {
        eprintln!("skipped: this system allows no private mount namespace");
        return None;
    }
    Some(feed(
        sandbox
            .program("unshare")
            .args(["-rm", "sh", "-ec", script, BINARY])
            .spawn()
            .unwrap(),
        "",
    ))
}

/// Runs `doctor` with the sandbox's `~/etc` in place of `/etc`.
fn doctor_under_policy(sandbox: &Sandbox, platform: &str) -> Option<Output> {
    with_private_mounts(
        sandbox,
        &format!(r#"mount --bind ~/etc /etc; "$0" doctor -p {platform}"#),
    )
}

#[test]
fn managed_settings_that_switch_hooks_off_are_a_fault() {
    let cases = [
        (
            "claude",
            "claude-code/managed-settings.json",
            r#"{"allowManagedHooksOnly": true}"#,
            "allowManagedHooksOnly",
        ),
        (
            "claude",
            "claude-code/managed-settings.d/a.json",
            r#"{"disableAllHooks": true}"#,
            "disableAllHooks",
        ),
        (
            "codex",
            "codex/requirements.toml",
            "allow_managed_hooks_only = true",
            "allow_managed_hooks_only",
        ),
        (
            "grok",
            "grok/requirements.toml",
            "allow_managed_hooks_only = true",
            "allow_managed_hooks_only",
        ),
        (
            "gemini",
            "gemini-cli/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "hooksConfig.enabled",
        ),
    ];
    for (platform, file, text, setting) in cases {
        let sandbox = installed(platform);
        sandbox.write(&format!("~/etc/{file}"), text);
        let Some(report) = doctor_under_policy(&sandbox, platform) else {
            return;
        };
        report.fails(&format!("`{setting}` in `/etc/{file}`"));
    }
}

#[test]
fn a_managed_switch_that_a_later_file_takes_back_is_no_fault() {
    let sandbox = installed("claude");
    sandbox.write(
        "~/etc/claude-code/managed-settings.json",
        r#"{"allowManagedHooksOnly": true}"#,
    );
    sandbox.write(
        "~/etc/claude-code/managed-settings.d/a.json",
        r#"{"allowManagedHooksOnly": false}"#,
    );
    let Some(report) = doctor_under_policy(&sandbox, "claude") else {
        return;
    };
    report.succeeds().has(LIVE);
}

#[test]
fn a_cache_on_a_noexec_mount_is_a_fault() {
    let sandbox = Sandbox::cold();
    let script = r#"mkdir ~/.wasm-hook; mount -t tmpfs -o noexec none ~/.wasm-hook; "$0" doctor"#;
    let Some(report) = with_private_mounts(&sandbox, script) else {
        return;
    };
    report
        .fails("compiled rules cannot be loaded")
        .has("WASM_HOOK_HOME");
}

#[test]
fn a_cache_that_cannot_be_written_is_a_fault() {
    let sandbox = Sandbox::cold();
    sandbox.write("~/.wasm-hook/cache/code", "a file in the folder's place");
    sandbox
        .run(&["doctor"])
        .fails("cannot be written")
        .has("WASM_HOOK_HOME");
}

#[test]
fn having_no_default_guard_is_a_fault() {
    let sandbox = installed("claude");
    for guard in ["destructive", "secrets", "self-protect"] {
        sandbox.run(&["disable", guard]).succeeds();
    }
    sandbox.run(&["doctor"]).fails("every default guard is off");
}

#[test]
fn one_guard_that_is_off_is_named_in_the_last_line() {
    let sandbox = installed("claude");
    sandbox.run(&["disable", "secrets"]).succeeds();
    sandbox
        .run(&["doctor"])
        .succeeds()
        .has("but without `builtin:secrets`")
        .lacks(LIVE);
}

#[test]
fn a_timeout_below_the_deadline_is_a_fault_that_install_mends() {
    let cases = [
        ("claude", SETTINGS, "\"timeout\": 90", "\"timeout\": 5"),
        ("gemini", "~/.gemini/settings.json", "90000", "5000"),
        (
            "copilot",
            "~/.copilot/hooks/wasm-hook.json",
            "\"timeoutSec\": 90",
            "\"timeoutSec\": 5",
        ),
        (
            "opencode",
            "~/.config/opencode/plugins/wasm-hook.js",
            "90000",
            "5000",
        ),
    ];
    for (platform, file, usual, short) in cases {
        let sandbox = installed(platform);
        sandbox.write(file, sandbox.read(file).replace(usual, short));
        sandbox
            .run(&["doctor"])
            .fails("is 5s, so the agent gives up before the deadline of 85s");
        sandbox.run(&["install"]).succeeds();
        sandbox.run(&["doctor"]).succeeds();
    }
}

#[test]
fn a_timeout_that_the_agent_will_not_take_is_a_fault() {
    let sandbox = installed("minimax");
    let file = "~/.minimax/hooks.json";
    sandbox.write(
        file,
        sandbox
            .read(file)
            .replace("\"timeout\": 10", "\"timeout\": 30"),
    );
    sandbox
        .run(&["doctor"])
        .fails("skips a hook with one above 10s");
}

#[test]
fn a_plugin_that_opencode_2_would_not_load_is_a_fault() {
    let sandbox = installed("opencode");
    let file = "~/.config/opencode/plugins/wasm-hook.js";
    sandbox.write(
        file,
        sandbox
            .read(file)
            .replace("export default", "export const WasmHook ="),
    );
    sandbox.run(&["doctor"]).fails("not this version's plugin");
}

#[test]
fn grok_is_registered_and_probed_through_claudes_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.grok/config.toml", "");
    sandbox
        .run(&["doctor"])
        .fails("install --platform claude_code");
    sandbox
        .run(&["install"])
        .succeeds()
        .has(".claude/settings.json");
    sandbox
        .run(&["doctor", "-p", "grok"])
        .succeeds()
        .has("Grok Build")
        .has("denied a probe");
}

#[test]
fn a_path_that_grok_cannot_start_is_a_fault() {
    let sandbox = Sandbox::new();
    let copy = sandbox.path("~/with space/wasm-hook");
    sandbox.write("~/with space/.keep", "");
    fs::hard_link(BINARY, &copy)
        .or_else(|_| fs::copy(BINARY, &copy).map(drop))
        .unwrap();
    feed(
        sandbox
            .program(&copy)
            .args(["install", "-p", "claude"])
            .spawn()
            .unwrap(),
        "",
    )
    .succeeds();
    sandbox.run(&["doctor", "-p", "claude"]).succeeds();
    sandbox.run(&["doctor", "-p", "grok"]).fails("no space");
}

#[test]
fn an_agent_that_has_changed_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "-p", "hermes"]).succeeds();
    sandbox
        .write(
            "~/bin/hermes",
            "#!/bin/sh\necho 'Hermes Agent v7.0.1 (2027.1.4)'",
        )
        .sh("chmod +x ~/bin/hermes");
    let path = format!("{}:/usr/bin:/bin", sandbox.path("~/bin").display());
    let sandbox = sandbox.with("PATH", &path);
    for tool in ["terminal", "todo", "teleport", "mcp__notes__save"] {
        let call = serde_json::json!({"tool_name": tool, "tool_input": {"command": "ls"}});
        sandbox
            .send("hermes", &sandbox.event("pre_tool_call", call))
            .succeeds();
    }
    sandbox
        .run(&["doctor"])
        .succeeds()
        .has("version 7.0.1 is installed")
        .has("knows them: teleport\n");
    sandbox
        .write("~/.hermes/config.yaml", "")
        .run(&["doctor"])
        .fails("do not switch the plugin on");
}
