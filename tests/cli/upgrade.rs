//! The program is replaced by another build, between calls and during them.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, path::Path};

use crate::{
    dialect::{AGENTS, runs_tool},
    sandbox::{BINARY, Output, Sandbox, eventually, feed},
};

/// Puts a build at `path` as an installer would. Another build differs in the names that it caches under.
fn put(path: &Path, is_other: bool) {
    let mut program = fs::read(BINARY).unwrap();
    for id in [env!("BUILD_ID"), env!("ENGINE_ID"), env!("GUESTS_ID")]
        .into_iter()
        .filter(|_| is_other)
    {
        let places: Vec<usize> = memchr::memmem::find_iter(&program, id).collect();
        assert!(!places.is_empty());
        for at in places {
            program[at] = b'x';
        }
    }
    let draft = path.with_extension("new");
    fs::write(&draft, program).unwrap();
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
    fs::rename(draft, path).unwrap();
}

fn start(sandbox: &Sandbox, args: &[&str]) -> std::process::Child {
    // Another test's child may hold the new file open for a moment.
    eventually(|| {
        sandbox
            .program(sandbox.path("wasm-hook"))
            .args(args)
            .spawn()
            .ok()
    })
}

#[test]
fn each_build_denies_and_finds_what_the_other_stored() {
    let sandbox = Sandbox::cold();
    sandbox.probe("count lasting", "");
    let call = |agent: &str, line: &str| {
        feed(
            start(&sandbox, &["--platform", agent]),
            sandbox.shell_call(line).to_string(),
        )
    };
    for (round, is_other) in [false, true, false].into_iter().enumerate() {
        put(&sandbox.path("wasm-hook"), is_other);
        assert_eq!(
            call("claude", "ls").notice(),
            (round * (AGENTS.len() + 1) + 1).to_string()
        );
        for (agent, name) in AGENTS {
            let payload = sandbox.captured(name).to_string();
            let reply = feed(
                start(
                    &sandbox,
                    &["--platform", agent, "~/.wasm-hook/rules", "gone.js"],
                ),
                payload,
            );
            assert!(
                !runs_tool(agent, reply.has("does not exist")),
                "{agent}: {reply:?}"
            );
        }
        feed(start(&sandbox, &["clean"]), "").succeeds();
    }
    call("claude", "rm -rf /").denies("files.root");
    let calls = 3 * (AGENTS.len() + 1) + 1;
    assert_eq!(
        sandbox
            .run(&["log", "--json", "-n", "100"])
            .stdout
            .lines()
            .count(),
        calls
    );
}

#[test]
fn a_call_whose_program_is_replaced_before_it_compiles_still_judges() {
    for (line, is_denied) in [("rm -rf /", true), ("ls", false)] {
        let sandbox = Sandbox::cold();
        put(&sandbox.path("wasm-hook"), false);
        let mut child = start(&sandbox, &["--platform", "claude"]);
        put(&sandbox.path("wasm-hook"), true);
        child
            .stdin
            .take()
            .unwrap()
            .write_all(sandbox.shell_call(line).to_string().as_bytes())
            .unwrap();
        let reply = Output::of(child);
        if is_denied {
            _ = reply.denies("files.root")
        } else {
            reply.is_silent()
        }
    }
}
