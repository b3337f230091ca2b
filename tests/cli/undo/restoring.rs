//! The `undo` command.

use std::fs;

use super::{OPAQUE, id_in, project};
use crate::sandbox::{Sandbox, repository};

#[test]
fn it_asks_first_and_a_dry_run_shows_the_diff() {
    let sandbox = project();
    sandbox.act("sed -i s/two/2/ src/main.c");
    let damaged = sandbox.state();
    sandbox
        .run(&["undo"])
        .has("revert      src/main.c")
        .fails("add `--yes`");
    sandbox
        .run(&["undo", "--dry-run"])
        .succeeds()
        .has(" one\n-2\n+two\n three");
    assert_eq!(sandbox.state(), damaged);
}

#[test]
fn an_id_or_paths_narrow_it() {
    let sandbox = project();
    let first = id_in(&sandbox.pretend(OPAQUE, "rm -r src notes.txt"));
    sandbox.act("rm .env");
    let exists = || ["src/main.c", "notes.txt", ".env"].map(|path| sandbox.path(path).exists());
    sandbox.undo(&["src"]);
    assert_eq!(exists(), [true, false, false]);
    sandbox.undo(&[&first]);
    assert_eq!(exists(), [true, true, false]);
    sandbox.undo(&[&first]).has("nothing to undo");
    sandbox
        .run(&["undo", "zzzzzzzz"])
        .fails("no saved call has the id `zzzzzzzz`");
}

#[test]
fn the_list_says_what_each_call_touched() {
    let sandbox = project();
    sandbox.act("echo new > new.txt");
    sandbox.pretend("quiet", "true");
    sandbox.pretend(OPAQUE, "rm notes.txt && echo x >> src/clean.c");
    sandbox.sh("rm .env").succeeds();
    let list = sandbox.run(&["undo", "--list"]).stdout;
    let lines: Vec<&str> = list
        .lines()
        .map(|line| line.rsplit("  ").next().unwrap())
        .collect();
    let expected = [
        "echo new > new.txt",
        "created new.txt",
        OPAQUE,
        "removed notes.txt",
        "changed src/clean.c",
        "afterwards, removed .env",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn it_leaves_other_files_alone_and_names_those_that_changed_since() {
    let sandbox = project();
    sandbox.pretend(OPAQUE, "rm notes.txt src/main.c && echo made > made.txt");
    sandbox
        .write("notes.txt", "typed again")
        .write(".env", "PORT=2\n");
    sandbox.sh("rm src/clean.c").succeeds();
    sandbox.pretend("later", "true");
    let restored = sandbox.undo(&[]);
    restored
        .has("notes.txt  ! changed since the call")
        .has("src/main.c (14 B)\n");
    assert_eq!(
        ["notes.txt", ".env", "made.txt"].map(|path| sandbox.read(path)),
        ["my notes\n", "PORT=2\n", "made\n"]
    );
    assert!(!sandbox.path("src/clean.c").exists());
    sandbox.undo(&[&id_in(&restored)]);
    assert_eq!(sandbox.read("notes.txt"), "typed again");
}

#[test]
fn it_never_follows_a_link_in_a_folders_place() {
    for command in [OPAQUE, "rm src/main.c"] {
        let sandbox = project();
        sandbox.write("~/elsewhere/main.c", "not to be touched");
        sandbox.pretend(command, "rm -r src && ln -s ../elsewhere src");
        sandbox.undo(&[]).has("src/ (in place of a link)");
        assert_eq!(sandbox.read("~/elsewhere/main.c"), "not to be touched");
        assert_eq!(sandbox.read("src/main.c"), "one\ntwo\nthree\n");
    }
    let sandbox = project();
    sandbox
        .write("~/docs/a.txt", "mine")
        .write("~/elsewhere/a.txt", "not to be touched");
    sandbox.pretend(
        "rm ~/docs/a.txt",
        "rm -r ../docs && ln -s elsewhere ../docs",
    );
    sandbox
        .run(&["undo", "--yes"])
        .fails("is no longer a folder");
    assert_eq!(sandbox.read("~/elsewhere/a.txt"), "not to be touched");
}

#[test]
fn a_damaged_copy_is_reported_and_never_restored() {
    let sandbox = project();
    sandbox.pretend(OPAQUE, "echo newer > notes.txt && rm src/main.c");
    let is_notes = |path: &_| fs::read(path).unwrap() == b"my notes\n";
    fs::write(
        sandbox
            .stored("objects")
            .into_iter()
            .find(is_notes)
            .unwrap(),
        "my nodes\n",
    )
    .unwrap();
    sandbox
        .run(&["undo", "--yes"])
        .fails("notes.txt`: its saved copy is damaged")
        .has("Restored 1 of 2");
    assert_eq!(sandbox.read("notes.txt"), "newer\n");
    assert_eq!(sandbox.read("src/main.c"), "one\ntwo\nthree\n");
}

#[test]
fn a_damaged_checkpoint_is_reported_and_hides_no_other() {
    let sandbox = project();
    sandbox.act("rm notes.txt");
    sandbox.act("rm .env");
    let newest = sandbox.stored("checkpoints").pop().unwrap();
    let bytes = fs::read(&newest).unwrap();
    fs::write(&newest, &bytes[..40]).unwrap();
    sandbox.undo(&[]).has("it is damaged").has("notes.txt");
}

#[test]
fn it_works_from_a_subfolder_and_names_other_projects() {
    let sandbox = Sandbox::new();
    sandbox.write("deep/a.txt", "mine").act("rm deep/a.txt");
    let run_in = |folder: &str| {
        sandbox.sh(&format!(
            "cd {folder} && '{}' undo --yes",
            crate::sandbox::BINARY
        ))
    };
    run_in("..")
        .fails("nothing has been saved")
        .has("--project");
    run_in("deep").succeeds();
    assert_eq!(sandbox.read("deep/a.txt"), "mine");
}

/// The fixture's paths lie under a folder that no machine has, so it is only read.
#[test]
fn version_1_of_the_store_is_still_read() {
    let sandbox = Sandbox::new();
    let fixture = repository("tests/fixtures/undo-1");
    sandbox
        .sh(&format!("cp -r '{}' ~/.wasm-hook/undo", fixture.display()))
        .succeeds();
    sandbox
        .run(&["undo", "--list", "--project", "/fixture/project"])
        .succeeds()
        .lacks("warning")
        .has("removed drafts/, drafts/plan.md, shortcut")
        .has("removed branch fix")
        .has("removed stash \"On main: idea\"")
        .has("changed run.sh")
        .has("wasm-hook undo");
    sandbox
        .run(&[
            "undo",
            "--dry-run",
            "--project",
            "/fixture/project",
            "/fixture/project/drafts",
        ])
        .has("+kept by version 1");
}

#[test]
fn a_later_format_is_named_and_never_trimmed() {
    let sandbox = project();
    sandbox.act("rm notes.txt");
    fs::write(&sandbox.stored("checkpoints")[0], "wasm-hook undo 2\n").unwrap();
    sandbox.run(&["undo"]).fails("update wasm-hook");
    sandbox.run(&["clean"]).fails("update wasm-hook");
    assert_eq!(sandbox.stored("objects").len(), 1);
}

#[test]
fn it_points_to_a_loss_before_the_latest_change() {
    let sandbox = project();
    let id = id_in(&sandbox.act("rm notes.txt"));
    sandbox.act("sed -i s/two/2/ src/main.c");
    sandbox.run(&["undo"]).has(&format!(
        "an earlier call destroyed notes.txt; `wasm-hook undo {id}`"
    ));
}

#[test]
fn what_the_user_does_after_a_call_is_not_taken_for_its_damage() {
    let sandbox = project();
    sandbox.act("rm notes.txt");
    sandbox.bash("git reset --hard").has("\"ask\"");
    sandbox.send(
        "claude",
        &sandbox.event("UserPromptSubmit", serde_json::json!({"prompt": "no"})),
    );
    sandbox.sh("echo four >> src/main.c").succeeds();
    sandbox.pretend(OPAQUE, "true");
    sandbox.sh("sleep 0.05 && rm src/clean.c").succeeds();
    sandbox.undo(&[]).has("rm notes.txt");
}
