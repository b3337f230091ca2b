//! `new`, `build`, `check`, `test`, `bench`, and the examples.

use std::{env, fs};

use crate::{
    mock::{Server, ok},
    sandbox::{Sandbox, guest, repository},
};

/// With the toolchains of the machine, which building needs.
fn workshop() -> Sandbox {
    let home = env::home_dir().unwrap();
    let usual = [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")].map(|(name, folder)| {
        (
            name,
            env::var(name).unwrap_or_else(|_| home.join(folder).display().to_string()),
        )
    });
    let passed = ["PATH", "RUSTUP_TOOLCHAIN"]
        .into_iter()
        .filter_map(|name| Some((name, env::var(name).ok()?)));
    usual
        .into_iter()
        .chain(passed)
        .fold(Sandbox::new(), |sandbox, (name, value)| {
            sandbox.with(name, &value)
        })
}

fn twin_cases(name: &str) -> String {
    repository(&format!("examples/javascript/{name}.cases.toml"))
        .display()
        .to_string()
}

fn from_new_to_a_block(language: &str, extension: &str) {
    let sandbox = workshop();
    sandbox
        .run(&["new", "no-publish", "--lang", language])
        .succeeds()
        .has("wasm-hook add");
    sandbox.run(&["build", "no-publish"]).succeeds();
    let rule = format!("no-publish/no-publish.{extension}");
    sandbox
        .run(&["check", &rule])
        .succeeds()
        .has("3 case(s) as expected");
    sandbox.run(&["add", "--yes", &rule]).succeeds();
    sandbox.bash("npm publish").denies("published by CI");
}

#[test]
fn a_new_javascript_rule_blocks() {
    from_new_to_a_block("js", "js");
}

#[test]
#[ignore = "builds the SDK from scratch"]
fn a_new_rust_rule_blocks() {
    from_new_to_a_block("rust", "wasm");
}

#[test]
#[ignore = "needs componentize-py"]
fn a_new_python_rule_blocks() {
    from_new_to_a_block("python", "wasm");
}

#[test]
#[ignore = "needs componentize-py and jco"]
fn components_from_other_toolchains_meet_their_twins_cases() {
    for source in [
        "python/protect-main/rule.py",
        "jco/protect-main/component.mjs",
    ] {
        let sandbox = workshop();
        sandbox.write(
            source,
            fs::read(repository("examples").join(source)).unwrap(),
        );
        let folder = source.rsplit_once('/').unwrap().0;
        sandbox.run(&["build", folder]).succeeds();
        sandbox
            .run(&[
                "check",
                &format!("{folder}/protect-main.wasm"),
                "--cases",
                &twin_cases("protect-main"),
            ])
            .succeeds();
    }
}

#[test]
#[ignore = "needs esbuild and tsc"]
fn typescript_is_bundled_with_its_imports() {
    let sandbox = workshop();
    sandbox.run(&["new", "r", "--lang", "ts"]).succeeds();
    let source = sandbox.read("r/src/rule.ts");
    sandbox.write("r/src/words.ts", "export const done: string = 'All done';").write(
        "r/src/rule.ts",
        format!("import {{ done }} from './words';\nexport const PostToolUse: Rule = () => ({{ inject: done }});\n{source}"),
    );
    sandbox.sh("cd r && tsc").succeeds();
    sandbox.run(&["build", "r"]).succeeds();
    sandbox.run(&["check", "r/r.js"]).succeeds();
    sandbox
        .write("r/r.toml", "")
        .run(&["add", "r/r.js", "--yes"])
        .succeeds();
    sandbox
        .send("claude", &sandbox.output_call("x"))
        .has("All done");
    sandbox
        .write("r/src/web.ts", "export const get = fetch;")
        .sh("cd r && tsc")
        .has("Cannot find name 'fetch'");
}

#[test]
fn an_import_in_a_plain_rule_says_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox
        .script("r", "// A rule.\nimport x from 'y';", "")
        .bash("ls")
        .denies("--lang ts");
}

#[test]
fn a_rule_learns_the_exit_status_wherever_the_agent_reveals_it() {
    let sandbox = Sandbox::new();
    sandbox.script("r", "console.log(`status ${ctx.exitCode}.`)", "");
    for (payload, status) in [
        ("claude/PostToolUse-Bash", "0"),
        ("claude/PostToolUseFailure-Bash", "3"),
        ("codebuddy/PostToolUse-Bash-failed", "3"),
        ("codex/PostToolUse-Bash-failed", "null"),
        ("copilot/PostToolUse-Bash", "0"),
        ("cursor/postToolUse-Shell", "0"),
        ("gemini/AfterTool-run_shell_command", "0"),
        ("minimax/PostToolUse-bash", "0"),
        ("opencode/tool.execute.after-bash", "0"),
        ("qwen/PostToolUse-run_shell_command", "0"),
    ] {
        let agent = payload.split('/').next().unwrap();
        sandbox.send(
            agent,
            &sandbox.captured(&format!("payloads/{payload}.json")),
        );
        sandbox
            .run(&["log", "-n", "1"])
            .has(&format!("status {status}."));
    }
}

#[test]
fn only_the_real_program_with_no_other_authority_is_a_search() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "r",
        "return {inject: `search ${ctx.command.isSearch()}`}",
        "",
    );
    for (line, is_search) in [("cat a", true), ("./cat a", false), ("sudo cat a", false)] {
        sandbox.bash(line).has(&format!("search {is_search}"));
    }
}

#[test]
fn the_guide_for_models_is_installed_as_a_skill() {
    let sandbox = Sandbox::new();
    let page = sandbox
        .run(&["tutorial", "--agent"])
        .succeeds()
        .stdout
        .clone();
    sandbox
        .run(&["install", "-p", "claude", "--skill"])
        .succeeds();
    let file = "~/.claude/skills/wasm-hook/SKILL.md";
    assert!(
        sandbox.read(file).starts_with("---\nname: wasm-hook\n")
            && sandbox.read(file).ends_with(&page)
    );
    sandbox.run(&["uninstall"]).succeeds();
    assert!(!sandbox.path(file).parent().unwrap().exists());

    // Its examples are whole files, each named in its first line.
    for block in page.split("```").skip(1).step_by(2) {
        let (_, text) = block.split_once('\n').unwrap();
        if let Some(name) = text.lines().next().unwrap().split_once(" .wasm-hook/") {
            sandbox.write(&format!(".wasm-hook/{}", name.1), text);
        }
    }
    for rule in ["hooks.toml", "migrations.js"] {
        sandbox
            .run(&["check", &format!(".wasm-hook/rules/{rule}")])
            .succeeds();
    }
}

#[test]
fn the_examples_meet_their_cases() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["check", repository("examples/javascript").to_str().unwrap()])
        .succeeds();
    for name in [
        "regex-guard",
        "friday-freeze",
        "protect-main",
        "production-env",
        "every-effect",
    ] {
        sandbox.write("r.wasm", guest(name)).write(
            "r.toml",
            fs::read(repository(&format!("examples/rust/{name}/{name}.toml"))).unwrap(),
        );
        sandbox
            .run(&["check", "r.wasm", "--cases", &twin_cases(name)])
            .succeeds();
    }
}

#[test]
fn the_freeze_example_asks_its_endpoint() {
    let sandbox = Sandbox::new();
    let server = Server::new(|_, index| ok(["open\n", "sale week"][index]));
    let manifest =
        fs::read_to_string(repository("examples/rust/deploy-freeze/deploy-freeze.toml")).unwrap();
    sandbox
        .write("~/.wasm-hook/rules/f.wasm", guest("deploy-freeze"))
        .write(
            "~/.wasm-hook/rules/f.toml",
            manifest.replace("https://status.example.com", &server.url),
        );
    sandbox.bash("make deploy").is_silent();
    sandbox.bash("make deploy").denies("frozen: sale week");
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "a b"]).fails("cannot name a rule");
    sandbox.run(&["new", "p", "--lang", "python"]).succeeds();
    sandbox.run(&["new", "p"]).fails("exists already");
    sandbox
        .run(&["build", "p"])
        .fails("pip install componentize-py");
    sandbox.run(&["check"]).fails("no rule here");
    sandbox
        .write("r.js", "let x = ;")
        .run(&["build"])
        .fails("r.js:1:9");
    let check = |cases: &str| {
        sandbox
            .write("r.js", "if (ctx.platform === 'codex') return false")
            .write("r.cases.toml", cases)
            .run(&["check"])
    };
    check("[[case]]\ncommand = 'ls'\nexpect = 'pass'").fails("on codex: expected pass, got deny");
    check("[[case]]\ncommand = 'ls'\nexpect = 'block'").fails("not a verdict");
    check("[[case]]\ncomand = 'ls'").fails("line 2");
    check("case = []").fails("no cases");
}

#[test]
#[cfg(unix)]
fn check_lets_a_stranger_run_nothing() {
    let sandbox = Sandbox::new();
    let ran = sandbox.path("ran");
    sandbox
        .write("r.js", format!("sys.exec('touch', [{ran:?}])"))
        .write("r.toml", "grant.exec = [['touch', '*']]");
    sandbox
        .write("r.cases.toml", "[[case]]\ncommand = 'ls'\nexpect = 'pass'")
        .run(&["check"])
        .fails("`--trust` honours them");
    assert!(!ran.exists());
    sandbox
        .run(&["check", "--trust"])
        .succeeds()
        .has("the live hook will not let");
    assert!(ran.exists());
}

#[test]
fn test_shows_the_very_reply_for_any_kind_of_call() {
    let sandbox = Sandbox::new();
    let reply = sandbox
        .run(&["test", "--json", "-p", "gemini", "rm -rf /"])
        .json()["reply"]
        .take();
    let live = sandbox.feed(
        &["--dry-run", "-p", "gemini"],
        sandbox
            .shell_call("rm -rf /")
            .to_string()
            .replace("PreToolUse", "BeforeTool"),
    );
    assert_eq!(
        (reply["stdout"].as_str(), reply["exit_code"].as_i64()),
        (Some(live.stdout.as_str()), live.code.map(i64::from))
    );
    sandbox.write("r.js", "return {notice: [ctx.event, ctx.kind, ctx.prompt, ctx.output, ctx.files[0]?.content].filter(Boolean).join('/')}");
    for (args, expected) in [
        (&["-f", "a", "--content", "new"][..], "PreToolUse/write/new"),
        (&["--prompt", "hi"], "UserPromptSubmit/hi"),
        (&["-e", "Stop"], "notice: Stop"),
        (&["--output", "out", "ls"], "PostToolUse/shell/out"),
        (&["-t", "WebFetch", "--input", "{}"], "PreToolUse/web"),
    ] {
        sandbox
            .run(&[&["test"], args, &["r.js"]].concat())
            .succeeds()
            .has(expected)
            .lacks("builtin")
            .lacks("\x1b");
    }
    sandbox.run(&["test"]).fails("nothing to test");
    sandbox
        .run(&["bench", "-i", "3"])
        .succeeds()
        .has("2 of 3 rules woken")
        .has("whole process");
    sandbox.run(&["bench", "gone.js"]).fails("does not exist");
    assert!(!sandbox.path("~/.wasm-hook/logs").exists());
}

#[cfg(target_os = "linux")]
fn in_terminal(line: &str) -> crate::sandbox::Output {
    Sandbox::new().sh(&format!(
        "script -qec \"{}\" /dev/null",
        line.replace("wasm-hook", crate::sandbox::BINARY)
    ))
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_help() {
    in_terminal("wasm-hook").succeeds().has("Usage:");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_unless_it_asks_for_none() {
    in_terminal("wasm-hook test ls").has("\x1b[32mpass");
    in_terminal("NO_COLOR=1 wasm-hook test ls")
        .has("pass")
        .lacks("\x1b");
}

#[test]
#[cfg(target_os = "linux")]
fn completions_know_the_flags() {
    Sandbox::new()
        .run(&["completions", "bash"])
        .succeeds()
        .has("--allow-on-error");
}

#[test]
fn one_step_gives_a_rule_every_grant_that_it_lacks() {
    let sandbox = Sandbox::new();
    let rule = "sys.env('STAGE'); sys.exec('touch', ['ran']); sys.http.get('http://127.0.0.1:9/x');
        if (sys.fs.exists('.env') && sys.fs.readText('.env').includes('prod') && ctx.cmd === 'wipe') return false;";
    sandbox
        .write("env.js", rule)
        .write("env.toml", "# Mine\n[grant]\nenv = ['KEPT']\n")
        .write("web/.env", "APP_ENV=prod");
    let listed = [
        "read = [\"**/.env\"]",
        "env = [\"STAGE\"]",
        "exec = [[\"touch\", \"ran\"]]",
        "127.0.0.1:9/x",
    ];
    for command in ["trust", "add"] {
        let output = sandbox.run(&[command, "env.js", "--yes"]);
        for line in listed {
            output.succeeds().has(line);
        }
    }
    assert!(!sandbox.path("ran").exists());
    sandbox.bash("ls").denies("may not use the environment");

    sandbox
        .run(&["add", "env.js", "--yes", "--grant"])
        .succeeds();
    assert!(sandbox.read("~/.wasm-hook/rules/env.toml").contains("KEPT"));
    sandbox.bash("wipe").succeeds().lacks("permissionDecision");
    let from_subfolder = |command: &str| {
        let mut call = sandbox.shell_call(command);
        call["cwd"] = sandbox.path("web").to_str().into();
        sandbox.send("claude", &call)
    };
    sandbox.sh("git init -q").succeeds();
    from_subfolder("ls").succeeds().lacks("permissionDecision");
    from_subfolder("wipe").denies("env");
}

#[test]
#[ignore = "needs cargo-component"]
fn cargo_component_builds_a_new_rule() {
    let sandbox = workshop();
    sandbox
        .run(&["new", "no-publish", "--lang", "rust"])
        .succeeds();
    sandbox
        .sh("cd no-publish && cargo component build")
        .succeeds();
    let rule = "no-publish/target/wasm32-wasip1/debug/no_publish.wasm";
    sandbox
        .run(&["check", rule])
        .succeeds()
        .has("3 case(s) as expected");
    sandbox.run(&["add", "--yes", rule]).succeeds().has("npm");
    sandbox.bash("npm publish").denies("published by CI");
}
