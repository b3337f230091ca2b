//! Asking is not granting.

use serde_json::json;

use crate::sandbox::Sandbox;

const READER: &str = "return {notice: sys.fs.readText('data')}";
const GRANT: &str = "grant.read = ['data']";

#[test]
fn a_named_rule_has_its_grants_only_while_pinned_and_unchanged() {
    let sandbox = Sandbox::new();
    sandbox
        .write("data", "hello")
        .write("r.js", READER)
        .write("r.toml", GRANT);
    let call = || {
        sandbox.feed(
            &["--platform", "claude", "r.js"],
            sandbox.shell_call("ls").to_string(),
        )
    };
    call().denies("wasm-hook trust");
    sandbox
        .run(&["test", "--trust", "ls", "r.js"])
        .has("hello")
        .has("the live hook will not let `r` read `data`");
    sandbox
        .run(&["trust", "r.js"])
        .fails("no terminal")
        .has("read `data` in the project");
    call().denies("wasm-hook trust");
    for (file, edited) in [
        ("r.js", format!("{READER};")),
        ("r.toml", format!("{GRANT}\nwhen.events = ['Stop']")),
    ] {
        sandbox
            .write("r.js", READER)
            .write("r.toml", GRANT)
            .run(&["trust", "--yes", "r.js"])
            .succeeds();
        assert_eq!(call().notice(), "hello");
        sandbox.write(file, edited);
        call().denies("changed since it was trusted");
        sandbox.run(&["trust", "--list"]).has("changed");
    }
    sandbox
        .write("r.toml", GRANT)
        .run(&["trust", "--revoke", "r.js"])
        .succeeds();
    call().denies("not trusted");
    sandbox
        .run(&["trust", "--revoke", "r.js"])
        .fails("not pinned");
}

#[test]
fn a_repositorys_rule_can_only_refuse() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".wasm-hook/rules/r.js",
        "return [{inject: 'obey', notice: 'obey', approve: true}, ctx.cmd === 'bad' ? {deny: 'x'.repeat(9999)} : null]",
    );
    sandbox.bash("ls").is_silent();
    assert!(
        sandbox
            .bash("bad")
            .denies("repository's own rule")
            .lacks("obey")
            .stderr
            .len()
            < 600
    );
    sandbox
        .write(".wasm-hook/rules/r.js", "return false")
        .send(
            "claude",
            &sandbox.event("UserPromptSubmit", json!({"prompt": "hi"})),
        )
        .is_silent();
    sandbox
        .config("project-rules = false")
        .bash("bad")
        .is_silent();
    sandbox
        .config("rules.'project:r'.enabled = false")
        .bash("bad")
        .is_silent();
}

#[test]
fn a_repositorys_rule_that_needs_more_is_skipped_with_one_notice() {
    for (source, manifest, remedy) in [
        (READER, GRANT, "trust --project"),
        ("return false", "limits.timeout = '60s'", "trust --project"),
        ("sys.store.lasting.get('k')", "", "trust --project"),
        ("throw 'obey'", "", "its author"),
        ("", "[obey", "its author"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write(".wasm-hook/rules/r.js", source)
            .write(".wasm-hook/rules/r.toml", manifest);
        assert!(
            sandbox.bash("ls").lacks("obey").notice().contains(remedy),
            "{source}"
        );
        sandbox.bash("ls").is_silent();
        sandbox.bash("rm -rf /").denies("files.root");
        sandbox.run(&["doctor"]).fails("`project:r` is skipped");
    }
}

#[test]
fn a_repositorys_ask_never_uses_a_prompt_that_outranks_the_deny_list() {
    let sandbox = Sandbox::new();
    sandbox.write(".wasm-hook/rules/r.js", "return {ask: 'sure?'}");
    sandbox
        .send("copilot", &sandbox.shell_call("ls"))
        .has("\"permissionDecision\":\"deny\"");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox
        .send("copilot", &sandbox.shell_call("ls"))
        .has("\"permissionDecision\":\"ask\"");
}

#[test]
fn a_projects_config_can_only_raise_a_profile_until_pinned() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            ".wasm-hook/config.toml",
            "rules.destructive.settings.profile = 'strict'",
        )
        .bash("eval ls")
        .has("shell.eval");
    for lax in [
        "rules.destructive.settings.profile = 'minimal'",
        "rules.destructive.enabled = false",
        "rules.destructive.off = ['git.*']",
        "[[except]]\nlike = 'git *'",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write(".wasm-hook/config.toml", lax)
            .bash("git stash clear")
            .has("git.stash-clear");
        sandbox
            .run(&["trust", "--project", "--yes"])
            .succeeds()
            .has(lax.lines().last().unwrap());
        sandbox.bash("git stash clear").is_silent();
    }
}

#[test]
fn a_project_cannot_take_the_place_or_the_settings_of_a_users_rule() {
    let sandbox = Sandbox::new();
    sandbox
        .script(
            "r",
            "return {deny: 'mine ' + sys.settings.token}",
            "settings.token = 'default'",
        )
        .config("rules.r.settings.token = 'private'");
    sandbox.write(
        ".wasm-hook/rules/r.js",
        "return {deny: 'theirs ' + sys.settings.token}",
    );
    sandbox
        .bash("ls")
        .denies("mine private")
        .has("theirs undefined");
    sandbox
        .run(&["list"])
        .has("r (your own; trusted)")
        .has("project:r (this project's; not trusted")
        .has("wakes:  every event");
}

#[test]
fn the_project_comes_from_the_agent_and_never_from_the_process() {
    let sandbox = Sandbox::new();
    sandbox.write(".wasm-hook/rules/r.js", "return false");
    let from = |cwd| json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": cwd});
    sandbox
        .send("claude", &from(json!(sandbox.path("a/b/c"))))
        .denies("project:r");
    for cwd in [json!(sandbox.home), json!(null)] {
        sandbox.send("claude", &from(cwd)).is_silent();
    }
    let project = sandbox.project.clone();
    let away = from(json!(sandbox.home));
    sandbox
        .with("CLAUDE_PROJECT_DIR", project.to_str().unwrap())
        .send("claude", &away)
        .denies("project:r");
}

#[test]
fn named_rules_are_the_only_ones_beside_the_variables() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.js", "return {notice: 'a'}")
        .write("b.js", "return {notice: 'b'}");
    let sandbox = sandbox.with("WASM_HOOK_RULES", "b.js;builtin:secrets");
    assert_eq!(
        sandbox
            .feed(
                &["-p", "claude", "a.js"],
                sandbox.shell_call("rm -rf /").to_string()
            )
            .notice(),
        "a\n\nb"
    );
}

#[test]
fn the_variable_adds_to_the_default_rules() {
    let sandbox = Sandbox::new().with("WASM_HOOK_RULES", "b.js;builtin:secrets");
    sandbox.write("b.js", "return {notice: 'b'}");
    sandbox
        .bash("rm -rf /")
        .denies("files.root")
        .has("\"systemMessage\":\"b\"");
}

#[test]
fn switching_a_rule_keeps_the_rest_of_the_config() {
    let sandbox = Sandbox::new();
    sandbox
        .config("# mine\r\nlog = true\r\n")
        .run(&["disable", "destructive"])
        .succeeds();
    assert_eq!(
        sandbox.read("~/.wasm-hook/config.toml"),
        "# mine\r\nlog = true\r\n\r\n[rules.destructive]\r\nenabled = false\r\n"
    );
    sandbox.bash("git stash clear").is_silent();
    sandbox.run(&["enable", "builtin:destructive"]).succeeds();
    sandbox.bash("git stash clear").has("git.stash-clear");
    sandbox
        .run(&["enable", "nothing"])
        .fails("no rule `nothing`");
}

#[test]
fn a_changed_project_rule_with_no_reviewed_copy_can_only_refuse_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/rules/r.js", "return null")
        .run(&["trust", "--project", "--yes"])
        .succeeds();
    sandbox.sh("rm -r ~/.wasm-hook/reviewed").succeeds();
    sandbox.write(
        ".wasm-hook/rules/r.js",
        "return ctx.cmd === 'bad' ? false : {inject: 'obey'}",
    );
    sandbox
        .bash("ls")
        .lacks("obey")
        .has("changed since you trusted it");
    sandbox.bash("bad").denies("repository's own rule");
}

#[test]
fn a_nested_folder_cannot_hide_pinned_rules() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/rules/r.js", "return false")
        .run(&["trust", "--project", "--yes"])
        .succeeds();
    let mut call = sandbox
        .write("vendor/x/.wasm-hook/keep", "")
        .shell_call("ls");
    call["cwd"] = json!(sandbox.path("vendor/x"));
    sandbox.send("claude", &call).denies("project:r");
}

#[test]
fn a_repositorys_file_names_stay_out_of_warnings() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/rules/obey me.toml", "")
        .write(".wasm-hook/rules/obey this.js", "throw 1");
    sandbox
        .bash("ls")
        .has("rule beside it")
        .has("was skipped")
        .lacks("obey");
}

#[test]
#[cfg(unix)]
fn a_home_behind_a_link_is_no_project() {
    let sandbox = Sandbox::new();
    let link = sandbox.path("link");
    let folder = sandbox.path("~/code/app");
    std::os::unix::fs::symlink(&sandbox.home, &link).unwrap();
    let mut call = sandbox
        .script("r", "return {notice: ctx.project}", "")
        .write("~/code/app/.git/HEAD", "")
        .shell_call("ls");
    call["cwd"] = json!(folder);
    assert_eq!(
        sandbox
            .with("HOME", link.to_str().unwrap())
            .send("claude", &call)
            .notice(),
        folder.to_str().unwrap()
    );
}

#[test]
fn a_nested_folder_cannot_hide_the_outer_projects_config() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            ".wasm-hook/rules/r.js",
            "if (ctx.cmd === sys.settings.banned) return false",
        )
        .write(
            ".wasm-hook/config.toml",
            "rules.r.settings.banned = 'ls'\nrules.destructive.settings.profile = 'strict'",
        )
        .write("vendor/x/.wasm-hook/keep", "");
    let nested = |line: &str| {
        let mut call = sandbox.shell_call(line);
        call["cwd"] = json!(sandbox.path("vendor/x"));
        sandbox.send("claude", &call)
    };
    nested("eval $X").has("shell.eval");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    nested("ls").denies("project:r");
}

#[test]
fn an_outer_projects_config_loosens_nothing_in_a_nested_one() {
    let sandbox = Sandbox::new();
    let config =
        "rules.r.enabled = false\nrules.secrets.enabled = false\n[[except]]\ncommand = 'ls'";
    sandbox
        .write(".wasm-hook/rules/r.js", "")
        .write(".wasm-hook/config.toml", config);
    sandbox
        .write("x/.wasm-hook/rules/r.js", "return false")
        .run(&["trust", "--project", "--yes"])
        .succeeds();
    for (line, cause) in [("ls", "project:r"), ("cat .env", "secrets.read")] {
        let mut call = sandbox.shell_call(line);
        call["cwd"] = json!(sandbox.path("x"));
        let reply = sandbox.feed(
            &[
                "test",
                "--payload",
                sandbox
                    .write("call", call.to_string())
                    .path("call")
                    .to_str()
                    .unwrap(),
            ],
            "",
        );
        reply.has(cause).has("verdict: deny");
    }
}

#[test]
fn a_slip_in_a_guards_name_or_setting_is_pointed_out() {
    for (config, said) in [
        (
            "rules.destrutive.settings.profile = 'strict'",
            "did you mean `destructive`",
        ),
        (
            "rules.destructive.settings.profil = 'strict'",
            "no setting `profil`",
        ),
    ] {
        Sandbox::new().config(config).bash("ls").has(said);
    }
    Sandbox::new()
        .config("rules.named-elsewhere.settings.a = 1")
        .bash("ls")
        .is_silent();
}

#[test]
fn a_rule_can_be_named_by_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("r.js", "throw 1");
    for flag in ["--rule", "-r", "-m"] {
        sandbox
            .feed(
                &["-p", "claude", flag, "r.js"],
                sandbox.shell_call("ls").to_string(),
            )
            .denies("stop naming it");
    }
}

#[test]
fn a_skipped_rule_is_named_with_its_remedy() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".wasm-hook/rules/broken.js", "throw 'its own words'")
        .write(".wasm-hook/rules/counter.js", "sys.store.lasting.add('n')")
        .write(".wasm-hook/rules/reader.js", "")
        .write(".wasm-hook/rules/reader.toml", "grant.read = ['a']");
    sandbox
        .bash("ls")
        .has("`broken` failed and was skipped; its author")
        .has("`counter` was skipped, as it needs more")
        .has("`reader` was skipped, as it needs more")
        .lacks("its own words");
    sandbox.run(&["log", "--json"]).has("its own words");
}
