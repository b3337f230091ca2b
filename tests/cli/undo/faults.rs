//! Kills, a full disk, and many calls at once.

use std::{
    fs,
    io::Write,
    thread,
    time::{Duration, Instant},
};

use super::{OPAQUE, id_in, project, shell};
use crate::sandbox::{BINARY, Sandbox, at_once, feed};

const FILES: usize = 300;

fn fill(sandbox: &Sandbox, version: usize) {
    for number in 0..FILES {
        sandbox.write(
            &format!("work/{}/{number}.txt", number % 7),
            format!("{version} {number}\n").repeat(200),
        );
    }
}

/// Runs a command once in full, and then returns a function that kills it at some share of that time.
fn killer(whole: impl FnOnce()) -> impl Fn(&Sandbox, &[&str], &str, f64) {
    let started = Instant::now();
    whole();
    let time: Duration = started.elapsed();
    move |sandbox, args, input, share| {
        let mut child = sandbox.start(args);
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        thread::sleep(time.mul_f64(share));
        child.kill().unwrap();
        child.wait().unwrap();
    }
}

#[test]
fn a_kill_while_saving_or_trimming_leaves_the_store_whole() {
    let (sandbox, mut rng) = (project(), fastrand::Rng::with_seed(1));
    let id = id_in(&sandbox.act("rm notes.txt"));
    fill(&sandbox, 0);
    let kill = killer(|| drop(sandbox.bash(OPAQUE)));
    for version in 1..12 {
        fill(&sandbox, version);
        kill(
            &sandbox,
            &["--platform", "claude"],
            &sandbox.shell_call(OPAQUE).to_string(),
            rng.f64(),
        );
        kill(&sandbox, &["clean"], "", rng.f64() / 2.0);
        sandbox.run(&["undo", "--list"]).succeeds().lacks("damaged");
    }
    let before = sandbox.state();
    sandbox.pretend(OPAQUE, "rm -r work");
    sandbox.undo(&[]);
    assert_eq!(sandbox.state(), before);
    sandbox.undo(&[&id]);
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
}

#[test]
fn a_kill_while_restoring_tears_no_file_and_the_next_run_finishes() {
    let (sandbox, mut rng) = (project(), fastrand::Rng::with_seed(2));
    fill(&sandbox, 0);
    let before = sandbox.state();
    let damage = || {
        id_in(&sandbox.pretend(
            OPAQUE,
            "rm -r work/1 && for f in work/[234]/*; do echo x > $f; done",
        ))
    };
    damage();
    let damaged = sandbox.state();
    let kill = killer(|| drop(sandbox.undo(&[])));
    for _ in 0..8 {
        let id = damage();
        kill(&sandbox, &["undo", "--yes"], "", rng.f64());
        for (path, now) in sandbox.state() {
            let is_draft = path
                .file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with(".wasm-hook-");
            let is_whole = before.get(&path) == Some(&now) || damaged.get(&path) == Some(&now);
            assert!(
                is_draft || is_whole || now.starts_with("folder"),
                "{path:?}"
            );
        }
        sandbox.undo(&[&id]);
        sandbox
            .sh("find . -name '.wasm-hook-*' -empty -delete")
            .succeeds();
        assert_eq!(sandbox.state(), before);
    }
}

#[test]
fn on_a_full_disk_a_delete_asks_and_a_restore_changes_nothing() {
    let sandbox = project();
    sandbox.pretend("echo x > .env", "echo x > .env");
    let full = |args: &str, input: String| {
        let line = format!("trap '' XFSZ; ulimit -f 0; exec '{BINARY}' {args}");
        feed(
            sandbox
                .program("/bin/sh")
                .args(["-c", &line])
                .spawn()
                .unwrap(),
            input,
        )
    };
    full("-p claude", sandbox.shell_call("rm notes.txt").to_string())
        .has("\"ask\"")
        .has("undo.unsaved");
    full("-p claude", sandbox.shell_call(OPAQUE).to_string())
        .has("does not cover")
        .lacks("permissionDecision");
    let damaged = sandbox.state();
    full("undo --yes", String::new()).fails("nothing was changed");
    assert_eq!(sandbox.state(), damaged);
    sandbox.undo(&[]);
    assert_eq!(sandbox.read(".env"), "PORT=1\n");
}

#[test]
fn sixty_four_calls_of_two_agents_are_all_saved_while_the_store_is_trimmed() {
    let sandbox = project();
    for number in 0..64 {
        sandbox.write(&format!("work/{number}.txt"), format!("work {number}"));
    }
    let before = sandbox.state();
    sandbox.bash("ls");
    let ids = at_once(64, |number| {
        let agent = ["claude", "codex"][number % 2];
        let other = if number % 8 == 0 { " && mystery" } else { "" };
        let call = shell(&format!("rm work/{number}.txt{other}"));
        let send = |event| {
            let mut payload = sandbox.event(event, call.clone());
            payload["session_id"] = format!("s{number}").into();
            sandbox.send(agent, &payload)
        };
        send("PreToolUse").succeeds().lacks("permissionDecision");
        fs::remove_file(sandbox.path(&format!("work/{number}.txt"))).unwrap();
        if number % 16 == 0 {
            sandbox.run(&["clean"]).succeeds();
        }
        id_in(&send("PostToolUse"))
    });
    for id in ids {
        sandbox.undo(&[&id]);
    }
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_slow_trim_holds_up_no_call_and_spares_what_that_call_needs() {
    let sandbox = project();
    // This checkpoint expires, so the trim means to remove its copy of the notes.
    sandbox.pretend(OPAQUE, "true");
    let folder = sandbox.stored("checkpoints")[0]
        .parent()
        .unwrap()
        .to_owned();
    sandbox.config("undo.keep = '1s'").sh("sleep 1.1");
    // The trim waits at this pipe for as long as the test holds it open.
    let pipe = folder.join(format!("{}-00000000-slow", i64::MAX));
    sandbox
        .sh(&format!("mkfifo '{}'", pipe.display()))
        .succeeds();
    let mut trim = sandbox.start(&["clean"]);
    let held = fs::File::options().write(true).open(&pipe).unwrap();

    let call = shell("rm notes.txt");
    sandbox.before(&call).is_silent();
    fs::remove_file(sandbox.path("notes.txt")).unwrap();
    drop(held);
    assert!(trim.wait().unwrap().success());
    sandbox.undo(&[&id_in(&sandbox.after(&call))]);
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
}
