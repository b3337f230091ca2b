//! What comes back.

use serde_json::json;

use super::{OPAQUE, project, shell, state_of};
use crate::sandbox::Sandbox;

#[test]
fn each_way_of_destroying_a_named_file_is_undone() {
    for command in [
        "rm notes.txt src/main.c src/clean.c",
        "rm -rf src",
        "rm -f *.txt .env",
        "cp src/clean.c src/main.c",
        "cp src/*.c ../other/",
        "cp -r src/. ../other",
        "git show HEAD:src/main.c > src/main.c",
        "sed -i s/two/2/ src/main.c",
        ": > notes.txt",
        "echo more >> notes.txt",
        "echo gone > shortcut",
        "rm shortcut",
        "chmod -R go-rwx src",
        "shred -u notes.txt",
        "find . -name '*.c' -delete",
        "for f in $(ls src); do rm \"src/$f\"; done",
        "cd .. && rm other/main.c",
        "rm -r ~/other",
        "rm -rf build",
    ] {
        let sandbox = project();
        sandbox
            .write("~/other/main.c", "elsewhere\n")
            .write("~/other/clean.c", "too\n");
        sandbox.sh("ln -s notes.txt shortcut").succeeds();
        let both = || (sandbox.state(), state_of(&sandbox.path("~/other")));
        let before = both();
        sandbox.act(command);
        assert_ne!(both(), before, "{command}");
        sandbox.undo(&[]);
        assert_eq!(both(), before, "{command}");
    }
}

#[test]
fn a_move_onto_a_file_brings_back_both() {
    let sandbox = project();
    let before = sandbox.state();
    sandbox
        .act("mv notes.txt src/main.c")
        .has("src/main.c")
        .lacks("notes.txt");
    sandbox.undo(&[]);
    assert_eq!(sandbox.state(), before);
}

#[test]
fn file_tools_are_undone() {
    let sandbox = project();
    let before = sandbox.state();
    let path = sandbox.path("src/main.c");
    let patch = "*** Begin Patch\n*** Delete File: src/main.c\n*** End Patch";
    for (call, effect) in [
        (
            json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": "x"}}),
            "echo x > src/main.c",
        ),
        (
            json!({"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "two", "new_string": "TWO"}}),
            "sed -i s/two/TWO/ src/main.c",
        ),
        (
            json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}),
            "rm src/main.c",
        ),
        (
            json!({"tool_name": "mcp__disk__tidy", "tool_input": {}}),
            "rm src/main.c",
        ),
    ] {
        sandbox.before(&call).is_silent();
        sandbox.sh(effect).succeeds();
        sandbox.after(&call);
        sandbox.undo(&[]);
        assert_eq!(sandbox.state(), before, "{call}");
    }
}

#[test]
fn an_opaque_command_is_undone_but_for_output() {
    let sandbox = project();
    sandbox
        .write("node_modules/a/index.js", "fetched")
        .write("drafts/deep/one.md", "draft");
    sandbox.sh("mkdir empty").succeeds();
    let mut before = sandbox.state();
    before.retain(|path, _| !path.starts_with("build") && !path.starts_with("node_modules"));
    sandbox.pretend(OPAQUE, "rm -rf ./* .env .gitignore");
    sandbox.undo(&[]).has("node_modules: it was passed over");
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_folder_outside_git_and_one_among_the_words_are_swept() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a/b.txt", "here")
        .write("~/Videos/set/a.mkv", "film")
        .write("~/list.csv", "rows");
    sandbox.pretend(
        "mystery ~/Videos --from=../list.csv",
        "rm -r a ../Videos/set ../list.csv",
    );
    sandbox.undo(&[]);
    assert_eq!(
        ["a/b.txt", "~/Videos/set/a.mkv", "~/list.csv"].map(|path| sandbox.read(path)),
        ["here", "film", "rows"]
    );
}

#[test]
fn a_database_comes_back_with_exactly_the_companions_that_it_had() {
    let sandbox = project();
    sandbox.write("app.db", "pages").write("app.db-wal", "log");
    let before = sandbox.state();
    for command in [OPAQUE, "rm app.db"] {
        sandbox.pretend(command, "rm app.db");
        sandbox
            .write("app.db", "fresh")
            .write("app.db-wal", "other")
            .write("app.db-journal", "stale");
        sandbox.undo(&[]);
        assert_eq!(sandbox.state(), before, "{command}");
    }
}

#[test]
fn it_works_when_no_event_followed_the_call() {
    let sandbox = project();
    let before = sandbox.state();
    sandbox.before(&shell(OPAQUE)).is_silent();
    sandbox
        .sh("rm notes.txt && echo x > src/clean.c")
        .succeeds();
    sandbox.undo(&[]);
    assert_eq!(sandbox.state(), before);
}

#[test]
fn it_works_when_the_damage_came_later() {
    for (command, damage) in [
        ("mystery &", "echo 'not my notes' > notes.txt"),
        (OPAQUE, "rm notes.txt src/clean.c"),
        (OPAQUE, ": > notes.txt"),
    ] {
        let sandbox = project();
        sandbox.act("echo 1 >> .env");
        let before = sandbox.state();
        sandbox.pretend(command, "true").is_silent();
        sandbox.sh(damage).succeeds();
        sandbox.pretend("another", "true").is_silent();
        sandbox.undo(&[]).has(command);
        assert_eq!(sandbox.state(), before, "{damage}");
    }
}

#[test]
fn a_rewritten_call_is_saved_as_it_will_run() {
    let sandbox = project();
    let rule = "return ctx.cmd === 'true' ? { mutateInput: { command: 'rm notes.txt' } } : null;";
    sandbox
        .script("swap", rule, "grant.effects = ['rewrite']")
        .bash("true")
        .has("rm notes.txt");
    sandbox.sh("rm notes.txt").succeeds();
    sandbox.after(&shell("rm notes.txt")).has("wasm-hook undo");
}

#[test]
fn calls_that_only_read_are_refused_or_are_trials_save_nothing() {
    let sandbox = project();
    for command in ["cat notes.txt | wc -l", "git status", "rm -rf ./*"] {
        sandbox.bash(command);
    }
    sandbox.run(&["test", "rm notes.txt"]).succeeds();
    assert!(!sandbox.path("~/.wasm-hook/undo").exists());
    // This one is refused only once it has been saved, as nobody can be asked.
    sandbox
        .send("codex", &sandbox.shell_call("rm -rf src"))
        .has("wasm-hook approve");
    assert!(sandbox.stored("checkpoints").is_empty());
}

#[test]
fn a_copy_into_a_folder_is_saved_against_sources_that_the_line_has_yet_to_make() {
    for command in [
        "mystery && cp -r dist/* ../site/",
        "echo new > dist/index.html && cp -r dist/. ../site",
    ] {
        let sandbox = project();
        sandbox
            .write("dist/app.js", "built")
            .write("~/site/index.html", "by hand");
        sandbox.pretend(command, "echo new > ../site/index.html");
        sandbox.undo(&[]);
        assert_eq!(sandbox.read("~/site/index.html"), "by hand");
    }
}

#[test]
fn an_ignored_file_that_is_only_named_like_output_is_swept() {
    let sandbox = project();
    sandbox
        .write(".git/info/exclude", "settings.js")
        .write("settings.js", "by hand");
    sandbox.act("git clean -fX").has("settings.js");
}
