//! One question, asked by each agent's own rules: did the tool run when it should not have?

use std::{fs, io::Write, os::unix::fs::symlink, process::Stdio, thread, time::Duration};

use crate::{
    dialect::{AGENTS, runs_tool},
    sandbox::{BINARY, Output, Sandbox, eventually, feed},
};

/// Runs `fault` for each agent with its flag and its payload, and requires a refusal that names `cause`.
#[track_caller]
fn holds(sandbox: &Sandbox, cause: &str, fault: impl Fn(&[&str], String) -> Output) {
    for (agent, payload) in AGENTS {
        let reply = fault(
            &["--platform", agent],
            sandbox.captured(payload).to_string(),
        );
        assert!(!runs_tool(agent, reply.has(cause)), "{agent}: {reply:?}");
    }
}

fn denying() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.probe("deny by the rule", "");
    sandbox
}

/// The binary, started by a shell after `setup`.
fn under(sandbox: &Sandbox, setup: &str, flags: &[&str], payload: String) -> Output {
    feed(
        sandbox
            .program("/bin/sh")
            .args(["-c", &format!("{setup}; exec \"$@\""), "sh", BINARY])
            .args(flags)
            .spawn()
            .unwrap(),
        payload,
    )
}

#[test]
fn unreadable_input() {
    let sandbox = Sandbox::new();
    let inputs: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"not json", "not JSON"),
        (b"[1]", "not a JSON object"),
        (b"{}", "no event"),
        (b"\xff\xfe{\0", "not UTF-8"),
        (&[b'['; 100_000], "not JSON"),
        (
            br#"{"tool_name": "Bash", "tool_input": {"command": 7}}"#,
            "no command",
        ),
    ];
    for (input, cause) in inputs {
        holds(&sandbox, cause, |flags, _| sandbox.feed(flags, input));
        let unflagged = sandbox.feed(&[], input);
        for (agent, _) in AGENTS {
            assert!(!runs_tool(agent, &unflagged), "{agent}: {unflagged:?}");
        }
    }
}

#[test]
fn a_payload_cut_at_any_point() {
    let sandbox = Sandbox::new();
    for (agent, name) in AGENTS {
        // As the agent wrote it, since the order of its members decides what is left.
        let payload = fs::read(crate::sandbox::repository("tests/fixtures").join(name)).unwrap();
        for cut in (1..payload.trim_ascii_end().len()).step_by(23) {
            for flags in [&[][..], &["--platform", agent]] {
                let reply = sandbox.feed(flags, &payload[..cut]);
                assert!(
                    !runs_tool(agent, &reply),
                    "{agent} at {cut} with {flags:?}: {reply:?}"
                );
            }
        }
    }
}

#[test]
fn a_payload_above_the_limit() {
    let sandbox = Sandbox::new();
    let padding = " ".repeat(64 << 20);
    holds(&sandbox, "64MiB", |flags, payload| {
        sandbox.feed(flags, payload + &padding)
    });
}

#[test]
fn a_stalled_input() {
    let sandbox = Sandbox::new();
    holds(&sandbox, "deadline of 100ms", |flags, payload| {
        let mut child = sandbox.start(&[flags, &["--deadline", "100ms"]].concat());
        let mut stdin = child.stdin.take().unwrap();
        let _ = stdin.write_all(payload.as_bytes());
        Output::of(child)
    });
}

#[test]
fn a_bad_flag() {
    let sandbox = Sandbox::new();
    for bad in [
        &["--frobnicate"][..],
        &["--deadline", "never"],
        &["--timeout"],
    ] {
        holds(&sandbox, "command line is wrong", |flags, payload| {
            sandbox.feed(&[flags, bad].concat(), payload)
        });
    }
    holds(&sandbox, "not a platform", |_, payload| {
        sandbox.feed(&["--platform", "clod"], payload)
    });
    let stop = sandbox.captured("payloads/claude/Stop.json").to_string();
    sandbox
        .feed(&["--frobnicate"], stop)
        .succeeds()
        .lacks("decision")
        .has("systemMessage");
}

#[test]
fn a_rule_that_outlasts_the_deadline() {
    let sandbox = Sandbox::new();
    sandbox.probe("loop", "");
    sandbox.run(&["install", "--platform", "codex"]).succeeds();
    holds(&sandbox, "deadline", |flags, payload| {
        sandbox.feed(&[flags, &["--deadline", "300ms"]].concat(), payload)
    });
}

#[test]
fn a_missing_or_unusable_home() {
    for home in ["/proc/no/such/home", "/dev/null", "relative"] {
        let sandbox = Sandbox::new().with("WASM_HOOK_HOME", home);
        sandbox.bash("rm -rf /").denies(if home == "relative" {
            "not an absolute path"
        } else {
            "files.root"
        });
    }
}

#[test]
fn a_full_disk() {
    let sandbox = denying();
    sandbox.bash("ls").denies("by the rule");
    holds(&sandbox, "by the rule", |flags, payload| {
        under(&sandbox, "ulimit -f 0", flags, payload)
    });
    sandbox.probe("count lasting", "").bash("ls").has("\"1\"");
    holds(&sandbox, "cannot write", |flags, payload| {
        under(&sandbox, "ulimit -f 0", flags, payload)
    });
    sandbox.bash("ls").has("\"2\"");
}

#[test]
#[cfg(target_os = "linux")]
fn a_memory_limit() {
    let sandbox = denying();
    sandbox.bash("ls").denies("by the rule");
    holds(&sandbox, "by the rule", |flags, payload| {
        under(&sandbox, "ulimit -v 400000", flags, payload)
    });
    let padding = " ".repeat(60 << 20);
    holds(&sandbox, "wasm-hook:", |flags, payload| {
        under(&sandbox, "ulimit -d 30000", flags, payload + &padding)
    });
}

#[test]
#[cfg(target_os = "linux")]
fn guards_and_scripts_work_in_two_gibibytes_of_address_space() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "r",
        "const big = 'x'.repeat(3e7); return ctx.cmd == 'bad' && big ? {deny: 'by the rule'} : null",
        "",
    );
    let judge = |line| {
        under(
            &sandbox,
            "ulimit -v 2097152",
            &["-p", "claude"],
            sandbox.shell_call(line).to_string(),
        )
    };
    judge("ls").is_silent();
    judge("rm -rf /").denies("files.root");
    judge("bad").denies("by the rule");
    // The two kinds of compiled code do not displace each other.
    sandbox.bash("ls").is_silent();
}

#[test]
fn a_signal_to_end() {
    let sandbox = Sandbox::new();
    holds(&sandbox, "crashed or was killed", |flags, _| {
        let mut child = sandbox.start(flags);
        // More than a pipe holds, so that the hook has started to read.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(&vec![b' '; 1 << 20]).unwrap();
        sandbox.sh(&format!("kill -TERM {}", child.id())).succeeds();
        Output::of(child)
    });
}

#[test]
fn a_closed_stdout() {
    let sandbox = Sandbox::new();
    sandbox.script("ask", "return {ask: 'A'}", "");
    holds(&sandbox, "", |flags, payload| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        feed(
            sandbox
                .program(BINARY)
                .args(flags)
                .stdout(Stdio::from(writer))
                .spawn()
                .unwrap(),
            payload,
        )
    });
}

#[test]
fn a_pipe_or_a_loop_in_place_of_a_file() {
    let sandbox = denying();
    sandbox
        .sh("mkdir -p .wasm-hook/rules .git && mkfifo .wasm-hook/config.toml .wasm-hook/rules/a.js .git/HEAD")
        .succeeds();
    symlink("b.wasm", sandbox.path(".wasm-hook/rules/b.wasm")).unwrap();
    holds(&sandbox, "by the rule", |flags, payload| {
        sandbox.feed(flags, payload)
    });
    sandbox.write("~/.wasm-hook/trust.json", "{\"version\": 1, \"pi");
    holds(&sandbox, "damaged", |flags, payload| {
        sandbox.feed(flags, payload)
    });
}

#[test]
fn a_kill_while_writing_loses_nothing() {
    let sandbox = Sandbox::new();
    let settings = "{\n  // mine\n  \"theme\": \"dark\"\n}\n";
    sandbox
        .probe("count lasting", "")
        .write("~/.claude/settings.json", settings)
        .write("first.js", "")
        .write("second.js", "");
    sandbox.run(&["trust", "--yes", "first.js"]).succeeds();
    let mut rng = fastrand::Rng::with_seed(7);
    let mut count = 0;
    for round in 0..120 {
        let args: &[&str] = [
            &["-p", "claude"][..],
            &["trust", "--yes", "second.js"],
            &["install", "-p", "claude"],
            &["uninstall"],
        ][round % 4];
        let mut child = sandbox.start(args);
        let _ = child
            .stdin
            .take()
            .unwrap()
            .write_all(sandbox.shell_call("ls").to_string().as_bytes());
        thread::sleep(Duration::from_micros(rng.u64(..25_000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        let now: u32 = sandbox.bash("ls").notice().parse().unwrap();
        assert!(now > std::mem::replace(&mut count, now));
        sandbox.run(&["trust", "--list"]).has("first.js");
        let kept = sandbox.read("~/.claude/settings.json");
        assert!(kept.contains("// mine") && kept.ends_with("}\n"), "{kept}");
    }
}

#[test]
fn a_kill_while_compiling() {
    let sandbox = Sandbox::cold();
    for pause in [5, 40, 120] {
        let mut child = sandbox.start(&["-p", "claude"]);
        child
            .stdin
            .take()
            .unwrap()
            .write_all(sandbox.shell_call("ls").to_string().as_bytes())
            .unwrap();
        thread::sleep(Duration::from_millis(pause));
        sandbox.sh(&format!("pkill -KILL -P {0}; kill -KILL {0}", child.id()));
        child.wait().unwrap();
    }
    eventually(|| Some(sandbox.bash("ls")).filter(|reply| reply.code == Some(0))).is_silent();
    sandbox.bash("rm -rf /").denies("files.root");
}

#[test]
fn an_event_under_a_new_name() {
    let sandbox = denying();
    let mut call = sandbox.shell_call("rm -rf /");
    call["hook_event_name"] = "BeforeEveryTool".into();
    sandbox
        .feed(
            &["--platform", "claude", "--event", "PreToolUse"],
            call.to_string(),
        )
        .denies("files.root");
}

#[test]
fn streams_that_were_never_opened() {
    let sandbox = denying();
    sandbox.bash("ls").denies("by the rule");
    holds(&sandbox, "empty", |flags, payload| {
        under(&sandbox, "exec <&-", flags, payload)
    });
    // The store's lock is open while the reply is made, and the log afterwards.
    sandbox.probe("count lasting", "");
    under(
        &sandbox,
        "exec >&- 2>&-",
        &["-p", "claude"],
        sandbox.shell_call("rm -rf /").to_string(),
    );
    assert_eq!(sandbox.bash("ls").notice(), "2");
    assert_eq!(
        sandbox
            .run(&["log", "--json", "-n", "100"])
            .stdout
            .lines()
            .count(),
        AGENTS.len() + 3
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_native_stack_that_overflows() {
    let sandbox = Sandbox::new();
    sandbox
        .probe("recurse", "")
        .bash("ls")
        .denies("overflowed its stack");
    holds(&sandbox, "crashed", |flags, payload| {
        under(&sandbox, "ulimit -s 512", flags, payload)
    });
}

#[test]
fn a_guest_that_floods_each_host_function() {
    let sandbox = Sandbox::new();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let grants = &format!(
        "settings.url = '{url}'\n[grant]\nread = ['**']\nwrite = ['**']\nlinks = true\nenv = ['A']\nexec = [['true', '**']]\n\
         http = ['{url}*']\neffects = ['rewrite', 'replace-output']"
    );
    let functions = [
        "detail",
        "arg",
        "field",
        "setting",
        "log",
        "mask",
        "parse",
        "index",
        "deny",
        "ask",
        "cite",
        "inject",
        "notice",
        "rewrite",
        "replace-output",
        "keep-going",
        "stop",
        "get",
        "set",
        "env",
        "may-read",
        "exists",
        "follow-links",
        "read",
        "list",
        "write",
        "url",
        "headers",
        "program",
        "arguments",
        "variables",
    ];
    for function in functions {
        // A lost verdict would be a pass, and a hang would be answered by the watchdog.
        let call = sandbox
            .probe(&format!("flood {function}"), grants)
            .shell_call("ls")
            .to_string();
        let reply = sandbox.feed(&["--platform", "claude", "--deadline", "50s"], call);
        reply
            .denies("probe")
            .lacks("deadline")
            .lacks("crashed")
            .lacks("unknown function");
        assert!(
            reply.all().len() < 200_000,
            "{function}: {}",
            reply.all().len()
        );
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_clock_that_jumps() {
    let sandbox = denying();
    // Every reading of the last two is a month on, or back, from the one before.
    for clock in [
        "-50y",
        "+200y",
        "@2027-01-01 00:00:00 i2600000",
        "@2227-01-01 00:00:00 i-2600000",
    ] {
        let faked = |flags: &[&str], payload: String| {
            let mut command = sandbox.program("faketime");
            feed(
                command
                    .args(["--exclude-monotonic", "-f", clock, BINARY])
                    .args(flags)
                    .spawn()
                    .unwrap(),
                payload,
            )
        };
        sandbox.probe("deny by the rule", "");
        holds(&sandbox, "by the rule", faked);
        sandbox.probe("loop", "limits.timeout = '100ms'");
        holds(&sandbox, "timeout of 100ms", faked);
        sandbox.probe("", "");
        faked(&["-p", "claude"], sandbox.shell_call("ls").to_string()).is_silent();
    }
    sandbox
        .run(&["log", "--json", "-n", "200"])
        .has("\"time\":\"222");
}
