//! A slip of the user's is named, and never passes for success.

use crate::sandbox::Sandbox;

#[test]
fn a_file_that_looks_like_a_rule_and_does_not_run_is_named() {
    for (file, contents, warning) in [
        ("rules/guard.ts", "return false", "does not run"),
        ("rules/guard.sh", "exit 2", "does not run"),
        ("rules/guard.js", "\n", "is empty"),
        ("rules/guard/guard.js", "return false", "one folder up"),
        ("rules.js", "return false", "into the `rules` folder"),
    ] {
        for folder in ["~/.wasm-hook", ".wasm-hook"] {
            let sandbox = Sandbox::new();
            sandbox.write(&format!("{folder}/{file}"), contents);
            assert!(
                sandbox.bash("ls").notice().contains(warning),
                "{folder}/{file}"
            );
            sandbox.run(&["list"]).has(warning);
        }
    }
}

#[test]
fn what_belongs_beside_rules_gets_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.script("guard", "return null", "");
    for file in [
        "guard.ts",
        "guard.cases.toml",
        "README.md",
        "_helper.sh",
        "wasm-hook.d.ts",
        "sdk/wasm-hook.d.ts",
    ] {
        sandbox.write(&format!("~/.wasm-hook/rules/{file}"), "text");
    }
    sandbox.bash("ls").is_silent();
}

#[test]
fn test_does_not_take_a_rule_for_the_command() {
    let sandbox = Sandbox::new();
    sandbox
        .write("guard.ts", "return false")
        .write("guard.js", "return false");
    sandbox.run(&["test", "guard.ts"]).fails("nothing to test");
    sandbox.run(&["test", "guard.js"]).fails("nothing to test");
    sandbox
        .run(&["test", "--file", "a.txt", "guard.ts"])
        .has("is not a rule")
        .lacks("verdict: pass");
    sandbox.run(&["test", "node guard.js"]).has("verdict: pass");
}

#[test]
fn check_fails_beside_a_rule_that_does_not_parse() {
    let sandbox = Sandbox::new();
    sandbox.write("good.js", "return null").write(
        "good.cases.toml",
        "[[case]]\ncommand = 'ls'\nexpect = 'pass'",
    );
    sandbox.run(&["check"]).succeeds();
    sandbox
        .write("broken.js", "if (")
        .run(&["check"])
        .fails("broken: it cannot be loaded")
        .has("SyntaxError");
}

#[test]
fn check_fails_on_a_rule_that_does_not_parse_even_if_no_case_wakes_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("r.js", "if (")
        .write("r.toml", "when.programs = ['npm']");
    sandbox.write("r.cases.toml", "[[case]]\ncommand = 'ls'\nexpect = 'pass'");
    sandbox.run(&["check", "r.js"]).fails("SyntaxError");
}

#[test]
fn a_mistyped_command_is_an_error_and_no_logged_call() {
    let sandbox = Sandbox::new();
    for args in [&["instal"][..], &["instal", "--project"], &["status"]] {
        assert_eq!(sandbox.run(args).has("there is no command").code, Some(2));
    }
    sandbox.run(&["docter"]).has("did you mean `doctor`?");
    assert!(!sandbox.path("~/.wasm-hook/logs").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_mistyped_command_in_a_terminal_is_an_error() {
    let line = format!(
        "script -qec \"'{}' instal\" /dev/null",
        crate::sandbox::BINARY
    );
    assert_eq!(
        Sandbox::new().sh(&line).has("did you mean `install`?").code,
        Some(2)
    );
}

#[test]
fn a_rules_folder_with_a_bare_name_still_judges_a_payload() {
    let sandbox = Sandbox::new();
    sandbox.write("checks/r.js", "return {deny: 'by the rule'}");
    sandbox
        .feed(
            &["checks", "-p", "claude"],
            sandbox.shell_call("ls").to_string(),
        )
        .denies("by the rule");
}

#[test]
fn disable_says_so_when_a_project_keeps_the_rule_on() {
    let sandbox = Sandbox::new();
    sandbox.write(".wasm-hook/config.toml", "rules.destructive.enabled = true");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox
        .run(&["disable", "destructive"])
        .fails("but not here")
        .lacks("is off.");
}
