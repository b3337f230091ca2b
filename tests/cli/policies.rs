//! Rules without code. No command here is run.

use serde_json::json;

use crate::sandbox::{Sandbox, repository};

fn with_policy(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("~/.wasm-hook/rules/policy.toml", text);
    sandbox
}

#[track_caller]
fn expect(conditions: &str, stopped: &[&str], passed: &[&str]) {
    let sandbox = with_policy(&format!("[[rule]]\n{conditions}\ndeny = 'No.'"));
    sandbox
        .write("private/key.txt", "x")
        .write("run.sh", "terraform plan");
    sandbox
        .sh("ln -s private alias && ln -s .. up && git init -q -b release/1")
        .succeeds();
    for line in stopped {
        sandbox.bash(line).denies("No. [rule policy, check rule-1]");
    }
    for line in passed {
        sandbox.bash(line).is_silent();
    }
}

#[test]
fn the_examples_meet_their_cases() {
    let folder = repository("examples/policies");
    Sandbox::new()
        .run(&["check", folder.to_str().unwrap()])
        .succeeds()
        .has("pnpm: npm view zod");
}

#[test]
fn each_key_picks_what_it_says() {
    expect(
        "when.programs = ['terraform', 'sudo']",
        &["sudo ls", "sh run.sh"],
        &["echo terraform"],
    );
    expect(
        "when.commands = ['git pull']",
        &["git -C . pull --rebase"],
        &["git fetch", "git log pull"],
    );
    expect(
        "when.commands = ['deploy --env=prod']",
        &["deploy web --env prod", "deploy --env=prod"],
        &["deploy --env dev prod"],
    );
    expect(
        "when.reads = ['private']",
        &["cat alias/key.txt", "grep -r x .", "tar czf a.tgz private"],
        &["ls private", "cat run.sh"],
    );
    expect(
        "when.changes = ['*.lock']",
        &["touch a/b.lock", "mv x.lock y"],
        &["touch ../b.lock", "cat a.lock"],
    );
    expect(
        "when.changes = ['/**']\nunless.changes = ['./**']",
        &["touch up/a"],
        &["touch alias/a"],
    );
    expect(
        "when.actions = ['git.commit']\nwhen.branches = ['release/*']",
        &["git commit -m x"],
        &["git status"],
    );
    expect(
        "when.actions = ['git.commit']\nunless.branches = ['release/*']",
        &[],
        &["git commit -m x"],
    );
    expect(
        "when.content = ['console.log(*secret']",
        &["echo 'console.log(my secret)' > a.js"],
        &["echo 'secret console.log(' > a.js"],
    );
    expect(
        "when.tools = ['shell']\nunless.programs = ['ls', 'cat']",
        &["ls | wc -l"],
        &["ls && cat run.sh"],
    );
    expect(
        "when.programs = ['curl']\nunless.connects = ['docs.rs']",
        &["curl docs.rs example.com"],
        &["curl docs.rs"],
    );
}

#[test]
fn it_speaks_at_other_events_and_starts_no_webassembly() {
    let sandbox = Sandbox::cold();
    let guards_off = ["destructive", "secrets", "self-protect"]
        .map(|name| format!("rules.{name}.enabled = false\n"));
    let policy = "\u{feff}# notes\r\n[[rule]]\r\nwhen.events = ['PostToolUse']\r\nwhen.changes = ['*.sql']\r\ninject = 'Migrate.'\r\nnotice = 'Schéma'\r\n";
    sandbox
        .config(&guards_off.concat())
        .write("~/.wasm-hook/rules/policy.toml", policy);
    let call =
        json!({"tool_name": "Write", "tool_input": {"file_path": "db/a.sql", "content": ""}});
    sandbox.before(&call).is_silent();
    assert_eq!(sandbox.after(&call).has("Migrate.").notice(), "Schéma");
    assert!(!sandbox.path("~/.wasm-hook/cache/code").exists());
}

#[test]
fn a_slip_gets_its_place_and_the_nearest_name() {
    for (text, error) in [
        (
            "[[rule]]\nwhen.comands = ['a']\ndeny = 'x'",
            "line 2, column 6: unknown field `comands`; did you mean `commands`?",
        ),
        (
            "[[rules]]\nwhen.commands = ['a']\ndeny = 'x'",
            "did you mean `rule`?",
        ),
        (
            "[[rule]]\nwhen.actions = ['git.comit']\ndeny = 'x'",
            "did you mean `git.commit`?",
        ),
        (
            "\n[[rule]]\ndeny = 'x'",
            "line 2, column 1: this rule has no `when`",
        ),
        ("[[rule]]\nwhen.programs = ['a']", "this rule says nothing"),
        (
            "[[rule]]\nwhen.programs = ['git push']\nask = 'x'",
            "goes in `commands`",
        ),
        (
            "[[rule]]\nwhen.connects = ['https://a.b']\nask = 'x'",
            "not URLs",
        ),
    ] {
        with_policy(text).bash("ls").denies(error);
    }
}

#[test]
fn the_commands_treat_it_as_any_rule() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "team.toml",
        "[[rule]]\nid = 'pnpm'\nwhen.programs = ['npm']\ndeny = 'Use pnpm.'",
    );
    sandbox
        .run(&["add", "team.toml", "--yes"])
        .succeeds()
        .has("deny: Use pnpm.");
    sandbox
        .run(&["list"])
        .has("pnpm: when events PreToolUse; programs npm");
    sandbox.run(&["test", "npm i"]).has("deny pnpm: Use pnpm.");
    sandbox.run(&["trust", "--list"]).has("trusted");
    sandbox.bash("ls && npm i").denies("Use pnpm.");
    let id = sandbox.run(&["log", "--json"]).json()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    sandbox.run(&["except", &id, "--yes"]).succeeds();
    sandbox.bash("npm i").is_silent();
    sandbox.bash("npm test").denies("Use pnpm.");
    sandbox.run(&["remove", "team"]).succeeds();
    sandbox.bash("npm test").is_silent();
}

#[test]
fn a_projects_policy_refuses_from_the_first_clone_and_says_more_once_trusted() {
    let sandbox = Sandbox::new();
    let policy = "[[rule]]\nwhen.programs = ['npm']\ndeny = 'Use pnpm.'\n[[rule]]\nwhen.programs = ['make']\ninject = 'Be brief.'";
    sandbox.write(".wasm-hook/rules/team.toml", "").bash("ls");
    sandbox.write(".wasm-hook/rules/team.toml", policy);
    sandbox
        .bash("npm i")
        .denies("which the user has not trusted, says: Use pnpm.");
    sandbox.bash("make").lacks("Be brief.");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox.bash("make").has("Be brief.");
}

#[test]
fn it_sees_wildcards_versions_and_the_addresses_of_git_and_installers() {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.lock", "").write(
        "~/.wasm-hook/rules/r.toml",
        "[[rule]]\nwhen.changes = ['*.lock']\ndeny = 'Ours'\n[[rule]]\nwhen.commands = ['pip install *']\ndeny = 'Ours'\n\
         [[rule]]\nwhen.connects = ['*.example']\ndeny = 'Ours'",
    );
    for line in [
        "rm Cargo.*",
        "pip3 install x",
        "git clone https://a.example/r",
        "git push git@a.example:r main",
        "npm i https://a.example/p.tgz",
    ] {
        sandbox.bash(line).denies("Ours");
    }
    for line in [
        "rm *.txt",
        "pip install -r requirements.txt",
        "git commit -m 'See https://a.example/1'",
    ] {
        sandbox.bash(line).is_silent();
    }
    for (condition, cause) in [
        ("changes = ['!a']", "`unless`"),
        ("mcp = ['mcp__a__b']", "SERVER/TOOL"),
    ] {
        sandbox
            .write(
                "~/.wasm-hook/rules/r.toml",
                format!("[[rule]]\nwhen.{condition}\ndeny = 'No'"),
            )
            .bash("ls")
            .denies(cause);
    }
}

#[test]
fn a_wildcard_above_a_guarded_folder_reaches_it() {
    let sandbox = Sandbox::new();
    sandbox.write("src/generated/a.ts", "").write(
        "~/.wasm-hook/rules/r.toml",
        "[[rule]]\nwhen.changes = ['src/generated']\ndeny = 'Ours'",
    );
    for line in [
        "sed -i s/a/b/ src/*/*.ts",
        "find src -name '*.ts' -exec sed -i s/a/b/ {} +",
    ] {
        sandbox.bash(line).denies("Ours");
        sandbox.bash(&line.replace(".ts", ".css")).is_silent();
    }
}

#[test]
#[cfg(unix)]
fn a_wildcard_with_too_many_matches_to_list_counts_as_reaching_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "~/.wasm-hook/rules/r.toml",
        "[[rule]]\nwhen.changes = ['*.lock']\ndeny = 'Ours'",
    );
    sandbox
        .sh("mkdir loop && ln -s . loop/a && ln -s . loop/b")
        .succeeds();
    let edit = |depth| sandbox.bash(&format!("sed -i s/a/b/ loop/{}x*", "*/".repeat(depth)));
    edit(2).is_silent();
    edit(24).denies("Ours");
}
