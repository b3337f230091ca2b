//! Asks that the agent cannot show: dialogs and codes.

use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Output, Sandbox, at_once};

fn asking() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("ask", "return {ask: 'Sure?', ...sys.settings}", "");
    sandbox
}

pub fn code_in(reply: &Output) -> String {
    reply
        .denies("wasm-hook approve ")
        .stderr
        .split("wasm-hook approve ")
        .nth(1)
        .unwrap()[..8]
        .to_owned()
}

/// Runs `approve` in a terminal, and types the answer.
pub fn approve(sandbox: &Sandbox, code: &str, answer: &str) -> Output {
    in_terminal(sandbox, &format!("approve {code}"), answer)
}

pub fn in_terminal(sandbox: &Sandbox, words: &str, answer: &str) -> Output {
    let line = format!("'{BINARY}' {words}");
    let args: &[&str] = if cfg!(target_os = "linux") {
        &["-qec", &line, "/dev/null"]
    } else {
        &["-q", "/dev/null", "sh", "-c", &line]
    };
    let mut child = sandbox.program("script").args(args).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, "{answer}").unwrap();
    Output::of(child)
}

/// Moves the ticket's last change this many seconds into the past.
fn age(sandbox: &Sandbox, code: &str, seconds: i64) {
    let path = format!("~/.wasm-hook/approvals/{code}.json");
    let mut ticket: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
    ticket["since"] = json!(ticket["since"].as_i64().unwrap() - seconds * 1000);
    sandbox.write(&path, ticket.to_string());
}

#[test]
fn a_code_lets_that_one_action_through_once() {
    let sandbox = asking();
    let call = |command: &str, id: u32| {
        let mut payload = sandbox.shell_call(command);
        payload["tool_use_id"] = json!(id);
        payload["tool_input"]["description"] = json!(id);
        sandbox.send("codex", &payload)
    };
    let code = code_in(&call("deploy \x1b[8mhidden", 1));
    sandbox
        .feed(&["approve", &code], "y\n")
        .fails("real terminal");
    approve(&sandbox, &code, "n")
        .fails("nothing was changed")
        .has("deploy \\u{1b}[8mhidden");
    assert_eq!(code_in(&call("deploy \x1b[8mhidden", 2)), code);
    approve(&sandbox, &code, "y").succeeds();
    call("deploy elsewhere", 3).denies("approve");
    let mut moved = sandbox.shell_call("deploy \x1b[8mhidden");
    moved["cwd"] = json!(sandbox.path("~/other"));
    sandbox.send("codex", &moved).denies("approve");
    for id in 4..6 {
        call("deploy \x1b[8mhidden", id).is_silent();
    }
    age(&sandbox, &code, 11);
    call("deploy \x1b[8mhidden", 6).denies("approve");
}

#[test]
fn an_approval_expires_whichever_way_the_clock_jumps() {
    let sandbox = asking();
    let call = || sandbox.send("gemini", &sandbox.shell_call("deploy"));
    for jump in [601, -3600] {
        let code = code_in(&call());
        approve(&sandbox, &code, "y").succeeds();
        age(&sandbox, &code, jump);
        call().denies("approve");
    }
}

#[test]
fn an_approval_never_beats_a_deny() {
    let sandbox = asking();
    let call = || sandbox.send("gemini", &sandbox.shell_call("deploy"));
    approve(&sandbox, &code_in(&call()), "y").succeeds();
    sandbox.script("deny", "return false", "");
    call().denies("[rule deny]");
}

#[test]
fn a_path_is_no_approval_code() {
    let sandbox = asking();
    approve(&sandbox, "../x", "y").fails("no call is waiting");
}

#[test]
fn in_ci_there_is_no_code() {
    let sandbox = asking().with("CI", "true");
    sandbox
        .send("codex", &sandbox.shell_call("deploy"))
        .denies("nobody can be asked")
        .lacks("approve ");
}

#[test]
fn boilerplate_follows_the_language() {
    let sandbox = asking().with("WASM_HOOK_LANG", "zh_CN");
    sandbox
        .send("codex", &sandbox.shell_call("deploy"))
        .denies("需要用户批准");
    sandbox
        .feed(
            &["-p", "codex", "--lang", "en"],
            sandbox.shell_call("deploy").to_string(),
        )
        .denies("needs the user's approval");
}

#[cfg(target_os = "linux")]
mod dialog {
    use super::*;

    /// With a stand-in for zenity, which notes each start and then does `body`.
    fn desktop(body: &str) -> Sandbox {
        let sandbox = asking();
        sandbox
            .write(
                "~/bin/zenity",
                format!("#!/bin/sh\nprintf '%s\\n' \"$@\" >> \"$HOME/shown\"\n{body}"),
            )
            .sh("chmod +x ~/bin/zenity")
            .succeeds();
        let path = format!("{}:/usr/bin:/bin", sandbox.path("~/bin").display());
        sandbox.write("~/shown", "");
        sandbox.with("PATH", &path).with("DISPLAY", ":none")
    }

    fn times_shown(sandbox: &Sandbox) -> usize {
        sandbox.read("~/shown").matches("--title").count()
    }

    #[test]
    fn flags_and_the_rules_own_options_choose_the_route() {
        for (platform, flag, gui, shows, says) in [
            ("claude", "--debug", "", false, "\"ask\""),
            ("claude", "--force-gui", "", true, ""),
            ("claude", "--no-gui", "gui = true", true, ""),
            ("codex", "--debug", "", true, ""),
            ("codex", "--no-gui", "", false, "wasm-hook approve"),
            (
                "codex",
                "--debug",
                "gui = false",
                false,
                "wasm-hook approve",
            ),
            ("codex", "--deadline=3s", "", false, "wasm-hook approve"),
            ("codex", "--dry-run", "forceGui = true", false, "\"deny\""),
        ] {
            let sandbox = desktop("echo Allow");
            sandbox
                .config(&format!("[rules.ask.settings]\n{gui}"))
                .run(&["test", "ls"])
                .succeeds();
            let reply = sandbox.feed(
                &["--platform", platform, flag],
                sandbox.shell_call("deploy").to_string(),
            );
            assert_eq!(
                (times_shown(&sandbox) == 1, reply.has(says).all().is_empty()),
                (shows, shows),
                "{platform} {flag} {gui}"
            );
        }
    }

    #[test]
    fn anything_but_the_allow_button_denies() {
        for body in [
            "sleep 1; exit 0",
            "sleep 1; exit 1",
            "exit 1",
            "sleep 60; echo Allow",
            "sleep 1; echo Allowed",
        ] {
            let sandbox = desktop(body);
            sandbox
                .feed(
                    &["--platform", "codex", "--timeout", "2"],
                    sandbox.shell_call("deploy").to_string(),
                )
                .denies("Sure?");
        }
    }

    #[test]
    fn repeat_firings_share_one_dialog_in_which_text_stays_text() {
        let sandbox = desktop("sleep 1; echo Allow");
        at_once(3, |_| {
            sandbox
                .send("cursor", &sandbox.shell_call("echo '<b>' \\n &"))
                .succeeds()
                .lacks("deny")
                .code
        });
        assert_eq!(times_shown(&sandbox), 1);
        assert!(
            sandbox
                .read("~/shown")
                .contains(r"echo '&lt;b&gt;' \\n &amp;")
        );
    }

    /// Needs Xvfb, xdotool and zenity, which `.ci/run` installs.
    #[test]
    #[ignore = "needs a virtual display"]
    fn the_real_dialog_allows_denies_and_expires() {
        use std::{io::BufRead, time::Instant};

        use crate::sandbox::{Running, eventually};
        let sandbox = asking();
        let options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset"];
        let mut screen = Running(sandbox.program("Xvfb").args(options).spawn().unwrap());
        let number = std::io::BufReader::new(screen.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let sandbox = sandbox.with("DISPLAY", &format!(":{number}"));
        let answer = |action: &str| {
            let mut hook = sandbox.start(&["--platform", "codex", "--timeout", "120"]);
            let call = sandbox.shell_call(&format!("deploy '{action}'"));
            hook.stdin
                .take()
                .unwrap()
                .write_all(call.to_string().as_bytes())
                .unwrap();
            // A window can be visible before it takes input, so the action is repeated until the hook ends.
            eventually(|| {
                sandbox.sh(&format!(
                    "w=$(xdotool search --onlyvisible --name wasm-hook:) && sleep 1 &&
                     eval $(xdotool getwindowgeometry --shell $w) && xdotool windowfocus $w {action}"
                ));
                hook.try_wait().unwrap()
            });
            Output::of(hook)
        };
        let click = |from_right| {
            format!("mousemove --window $w $((WIDTH - {from_right})) $((HEIGHT - 24)) click 1")
        };
        let allow = click(50);
        let deny = click(228);
        answer(&allow).is_silent();
        for action in [&deny, "key Escape", "key Return"] {
            answer(action).denies("did not approve");
        }
        sandbox.write("~/.wasm-hook/rules/ask.toml", "settings.timeout = 5");
        let started = Instant::now();
        sandbox
            .send("codex", &sandbox.shell_call("deploy"))
            .denies("wasm-hook approve");
        assert!(
            started.elapsed().as_secs() >= 5,
            "the dialog did not stay open"
        );
    }
}
