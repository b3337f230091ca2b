//! JavaScript rules, and the contract that ai-hook's rules rely on.

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

fn only(sandbox: &Sandbox, source: &str, payload: &Value) -> Output {
    sandbox
        .write("r.js", source)
        .feed(&["--platform", "claude", "r.js"], payload.to_string())
}

/// The value of an expression, for a shell call.
fn value(sandbox: &Sandbox, line: &str, expression: &str) -> Value {
    serde_json::from_str(
        &only(
            sandbox,
            &format!("return {{notice: JSON.stringify({expression})}}"),
            &sandbox.shell_call(line),
        )
        .notice(),
    )
    .unwrap()
}

#[test]
fn every_way_to_write_a_handler_works() {
    let sandbox = Sandbox::new();
    for source in [
        "export default () => false",
        "const no = false\nexport default function (ctx, sys) { return no }\nfunction unused() {}",
        "export default function check() { return check.verdict }\ncheck.verdict = false",
        "export default () => null\n  export function PreToolUse() { return false }",
        "export function Stop() { return null }\nexport default () => false",
        "#!/usr/bin/env wasm-hook\nsloppy = ctx.cmd\nreturn sloppy !== 'ls'",
        "return () => false // a last comment",
    ] {
        only(&sandbox, source, &sandbox.shell_call("ls")).denies("A rule objects");
    }
    let source = "export function BeforeTool(ctx) { return {deny: ctx.eventRaw} }";
    only(
        &sandbox,
        source,
        &sandbox.captured("payloads/gemini/BeforeTool-glob.json"),
    )
    .has("BeforeTool [rule");
    only(&sandbox, source, &sandbox.shell_call("ls")).is_silent();
}

#[test]
fn what_is_no_verdict_is_an_error() {
    let sandbox = Sandbox::new();
    let call = sandbox.shell_call("ls");
    for value in [
        "true",
        "'deny'",
        "{}",
        "{allow: false}",
        "{deny: true}",
        "{ask: 1}",
        "Promise.resolve()",
        "0",
    ] {
        only(&sandbox, &format!("return {value}"), &call).denies("TypeError");
    }
    for value in [
        "null",
        "undefined",
        "{allow: true}",
        "{keepGoing: 'x'}",
        "[]",
    ] {
        only(&sandbox, &format!("return {value}"), &call).is_silent();
    }
    only(&sandbox, "return {confirm: 'C', inject: 'dropped'}", &call)
        .has("\"ask\"")
        .lacks("dropped");
}

#[test]
fn errors_give_file_line_and_column() {
    let sandbox = Sandbox::new();
    for (source, place) in [
        (
            "\nexport default (ctx) => missing.thing",
            "r.js:2:25: ReferenceError",
        ),
        (
            "function f() {\n  throw new Error('mine')\n}\nf()",
            "r.js:2:13: Error: mine",
        ),
        ("\n\nlet x = ;", "r.js:3:9: SyntaxError"),
        ("import fs from 'fs'", "has an `import`"),
    ] {
        only(&sandbox, source, &sandbox.shell_call("ls")).denies(place);
    }
}

#[test]
fn a_runaway_ends_in_a_clean_deny_and_the_next_rule_still_runs() {
    let sandbox = Sandbox::new();
    let limits = "[limits]\ntimeout = '700ms'\nmemory = '32MiB'";
    sandbox.script("z", "return {notice: 'the next rule ran'}", limits);
    for (source, cause) in [
        ("for (;;) try { for (;;) {} } catch {}", "timeout"),
        ("/(a+)+b/.test('a'.repeat(99))", "timeout"),
        ("function f() { f() } try { f() } catch {}", "stack"),
        (
            "const all = []; try { for (;;) all.push(new Uint8Array(1e6)) } catch {}",
            "memory",
        ),
        ("try { sys.env('HOME') } catch {}", "env = [\"HOME\"]"),
    ] {
        sandbox
            .script("a", source, limits)
            .bash("ls")
            .denies(cause)
            .has("the next rule ran");
    }
}

#[test]
fn rules_share_no_globals_however_many_there_are() {
    let sandbox = Sandbox::new();
    let source = "if (globalThis.seen || ''.seen || ctx.seen || ctx.args.seen || aiHook.seen) return false\n\
                  globalThis.seen = String.prototype.seen = ctx.seen = ctx.args.seen = aiHook.seen = true";
    for index in 0..30 {
        sandbox.script(&format!("r{index}"), source, "");
    }
    sandbox.bash("ls").is_silent();
}

#[test]
#[cfg(unix)]
fn date_is_local() {
    let sandbox = Sandbox::new().with("TZ", "America/New_York");
    assert_eq!(
        value(
            &sandbox,
            "ls",
            "['01', '07'].map((month) => new Date(`2027-${month}-15T12:00:00Z`).getHours())"
        ),
        json!([7, 8])
    );
    assert!(
        (value(&sandbox, "ls", "Date.now()").as_i64().unwrap()
            - jiff::Timestamp::now().as_millisecond())
        .abs()
            < 60_000
    );
}

#[test]
#[cfg(unix)]
fn random_is_not_repeated() {
    let sandbox = Sandbox::new();
    assert_ne!(
        value(&sandbox, "ls", "Math.random()"),
        value(&sandbox, "ls", "Math.random()")
    );
}

#[test]
#[cfg(unix)]
fn the_command_view_keeps_ai_hooks_shape_and_corrects_its_answers() {
    let sandbox = Sandbox::new();
    for (line, expression, expected) in [
        (
            "A=1 sudo git -C x push -f",
            "[c.executable, c.subcommand, c.normalized, c.strippedWrappers, c.env]",
            json!(["git", "push", "git -C x push -f", ["env_assign", "sudo"], {"A": "1"}]),
        ),
        (
            "echo $(date) | grep x | Wc.exe",
            "[c.executable, c.sink, c.executables, c.hasDangerousSubst]",
            json!(["echo", "wc", ["echo", "date", "grep", "wc"], true]),
        ),
        (
            "rm -rf é",
            "[c.flags, c.hasFlag('-f'), c.hasFlag(['-x']), c.segments[0].args, c.targets('a', ['RM'])]",
            json!([["-rf"], true, false, ["é"], true]),
        ),
        (
            "cd /a && rm -f ../b",
            "c.find('rm').map((s) => [s.cwd, s.resolvedTargets])",
            json!([["/a", ["/b"]]]),
        ),
        (
            "git commit -m 'rm é' # no",
            "[c.executableText, c.isGitCommit(), c.segments[0].args]",
            json!(["git commit -m             ", true, []]),
        ),
        (
            "rm '/'; sh -c 'rm x'",
            "[c.executableText, c.unwrapped[0].code]",
            json!(["rm '/'; sh -c 'rm x'", "rm x"]),
        ),
        (
            "echo é x",
            "c.spans.map((s) => [s.kind, s.start, s.end])",
            json!([["executed", 0, 4], ["data", 5, 7], ["data", 8, 9]]),
        ),
        (
            "cat <<E\nrm -rf /\nE",
            "c.executableText.includes('rm')",
            json!(false),
        ),
        (
            "echo 'drop table t' | mysql",
            "c.unwrapped.map((u) => [u.interpreter, u.code.trim()])",
            json!([["mysql", "drop table t"]]),
        ),
        (
            "ssh box rm x",
            "[c.unwrapped[0].code, c.targets('rm'), c === ctx.action]",
            json!(["rm x", true, true]),
        ),
        ("grep a b | psql -c 'SELECT 1'", "c.isSearch()", json!(true)),
        ("find . -delete", "c.isSearch()", json!(false)),
        ("cat a > b", "c.isSearch()", json!(false)),
        (
            "x",
            "[ctx.args.CommandLine, ctx.file, ctx.prompt, ctx.session.id, sys.git.root() === undefined]",
            json!(["x", null, null, "s1", true]),
        ),
        (
            "x",
            "[aiHook.splitTopCommands('a && \"b;\";c|d'), aiHook.splitTopCommands(1), aiHook.flatten('a\\r\\nb')]",
            json!([["a ", " \"b;\"", "c|d"], [], "a b"]),
        ),
        (
            "x",
            "['a > b', 'a >> b', 'a 2>&1 >> /dev/null', 'a | tee b'].map(aiHook.hasWriteVector)",
            json!([true, true, false, true]),
        ),
    ] {
        assert_eq!(
            value(
                &sandbox,
                line,
                &format!("((c) => ({expression}))(ctx.command)")
            ),
            expected,
            "{line}"
        );
    }
}

#[test]
#[cfg(unix)]
fn sys_reports_failures_as_ai_hook_does() {
    let sandbox = Sandbox::new();
    let source = "return {notice: JSON.stringify([sys.fs.readText('none') === undefined, sys.fs.list('none'), sys.exec('no-such-program').code, \
                  sys.exec('cat', [], {input: 'x'}), sys.http.get('http://127.0.0.1:1/').status, sys.ruleDir.endsWith('rules')])}";
    let grants = "[grant]\nread = ['none']\nexec = [['no-such-program'], ['cat']]\nhttp = ['http://127.0.0.1:1']";
    assert_eq!(
        sandbox.script("r", source, grants).bash("ls").notice(),
        r#"[true,[],-1,{"code":0,"ok":true,"stdout":"x","stderr":""},0,true]"#
    );
}

#[test]
fn a_mistyped_handler_does_not_pass_everything() {
    let sandbox = Sandbox::new();
    sandbox
        .script("r", "export function PreTooluse() { return null }", "")
        .bash("ls")
        .denies("did you mean `PreToolUse`");
    sandbox
        .script(
            "r",
            "export function preToolUse() { return {deny: 'ran'} }",
            "",
        )
        .bash("ls")
        .denies("ran");
}

#[test]
fn each_rule_has_all_of_its_memory_whatever_those_before_it_used() {
    let sandbox = Sandbox::new();
    let source = "const all = Array.from({length: sys.settings.blocks}, (_, i) => new Uint8Array(100_000 + i))\n\
                  if (all.some((block) => block.some((byte) => byte))) return false\n\
                  all.forEach((block) => block.fill(255)); return {notice: sys.rulePath.slice(-5)}";
    for index in 0..24 {
        let manifest = format!(
            "limits.memory = '12MiB'\nsettings.blocks = {}",
            [3, 25, 0, 10][index % 4]
        );
        sandbox.script(&format!("r{index:02}"), source, &manifest);
    }
    assert_eq!(sandbox.bash("ls").notice().matches(".js").count(), 24);
}

#[test]
fn one_command_of_a_line_is_replaced() {
    let sandbox = Sandbox::new();
    let replaced = "ctx.command.replace(ctx.command.find('npm'), (written) => `<${written}>`)";
    for (line, expected) in [
        (
            "echo npm i && npm  i 'a b' # npm",
            json!("echo npm i && <npm  i 'a b'> # npm"),
        ),
        (
            "echo '😀é'; CI=1 sudo npm i 2>&1 | tail; npm t>x",
            json!("echo '😀é'; CI=1 sudo <npm i> 2>&1 | tail; <npm t>>x"),
        ),
        (
            "for a in x y; do npm i $a; done",
            json!("for a in x y; do <npm i $a>; done"),
        ),
        (
            "cat <<E\nnpm i\nE\nnpm i $(cat list)",
            json!("cat <<E\nnpm i\nE\n<npm i $(cat list)>"),
        ),
        (
            "cat <<E > ${D}/f && npm  i ${A}\ntext\nE",
            json!("cat <<E > ${D}/f && <npm  i ${A}>\ntext\nE"),
        ),
        ("find . -exec npm i {} +", Value::Null),
        ("sh -c 'npm i'", Value::Null),
        ("npm i >log left", Value::Null),
        ("find . -exec npm i \\; -print", Value::Null),
    ] {
        assert_eq!(value(&sandbox, line, replaced), expected, "{line}");
    }
}

#[test]
fn urls_and_bytes_are_read_as_in_a_browser() {
    let sandbox = Sandbox::new();
    for (expression, expected) in [
        (
            "new URL('https://github.com@EVIL.example:443/a/../b').host",
            json!("evil.example"),
        ),
        (
            "new URL('../c?q=a+%C3%A9&r', 'http://h/a/b/')",
            json!("http://h/a/c?q=a+%C3%A9&r"),
        ),
        (
            "[...new URL('http://h/?q=a+%C3%A9=&r').searchParams]",
            json!([["q", "a é="], ["r", ""]]),
        ),
        ("URL.canParse('no url')", json!(false)),
        (
            "new TextDecoder().decode(new TextEncoder().encode('aé😀').subarray(1))",
            json!("é😀"),
        ),
    ] {
        assert_eq!(value(&sandbox, "ls", expression), expected);
    }
}

#[test]
fn only_a_missing_file_reads_as_missing() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/latin.txt", b"caf\xe9 au lait");
    let huge = std::fs::File::create(sandbox.path("huge.txt")).unwrap();
    huge.set_len(33 << 20).unwrap();
    sandbox.script(
        "read",
        "return {notice: `got ${sys.fs.readText(ctx.cmd)}`}",
        "grant.read = ['**']",
    );
    for path in ["nothing", "folder", "huge.txt/inner"] {
        sandbox.bash(path).has("got undefined");
    }
    sandbox.bash("folder/latin.txt").has("au lait");
    sandbox.bash("huge.txt").denies("limit");
}
