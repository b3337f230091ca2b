//! What the user and the model are told.

use serde_json::json;

use super::{OPAQUE, id_in, project, shell};

#[test]
fn the_loss_of_earlier_work_is_told_to_both_in_one_line() {
    let sandbox = project();
    let reply = sandbox.pretend(OPAQUE, "rm notes.txt src/clean.c");
    let id = id_in(&reply);
    let line = format!(
        "wasm-hook: this call destroyed earlier work (notes.txt). The user can get it back with `wasm-hook undo {id}`."
    );
    assert_eq!(reply.notice(), line);
    assert_eq!(
        reply.json()["hookSpecificOutput"]["additionalContext"],
        line
    );
    sandbox
        .run(&["log", &id])
        .has(&format!("`wasm-hook undo {id}`"));
}

#[test]
fn emptying_reverting_and_replacing_are_losses() {
    for command in [
        ": > src/main.c",
        "git show HEAD:src/main.c > src/main.c",
        "echo 'some other text here' > src/main.c",
    ] {
        project().act(command).has("(src/main.c)");
    }
}

#[test]
fn ordinary_edits_moves_output_and_committed_files_are_silent() {
    let sandbox = project();
    for command in [
        "sed -i s/two/2/ src/main.c",
        "printf 'one\\n2\\nthree\\nfour\\n' > src/main.c",
        "echo more >> notes.txt",
        "mv notes.txt notes.md",
        "rm -rf build",
        "rm src/clean.c",
    ] {
        sandbox.act(command).is_silent();
    }
}

#[test]
fn an_agents_own_scratch_files_are_silent() {
    let sandbox = project();
    // A file's clock lags by some milliseconds, and would put its birth before the conversation.
    sandbox.pretend(
        "echo try > scratch.py",
        "sleep 0.05 && echo try > scratch.py",
    );
    sandbox.pretend(OPAQUE, "sleep 0.05 && echo result > made.csv");
    sandbox.act("rm scratch.py made.csv").is_silent();
}

#[test]
fn earlier_work_stays_so_when_an_edit_has_made_its_file_anew() {
    let sandbox = project();
    sandbox
        .pretend(
            "sed -i s/my/our/ notes.txt",
            "sleep 0.05 && sed -i s/my/our/ notes.txt",
        )
        .is_silent();
    sandbox.act("rm notes.txt").has("(notes.txt)");
}

#[test]
fn a_failed_call_is_told_of_too() {
    let sandbox = project();
    sandbox.before(&shell(OPAQUE));
    sandbox.sh("rm notes.txt").succeeds();
    let mut failure = sandbox.event("PostToolUseFailure", shell(OPAQUE));
    failure["error"] = json!("exit 1");
    sandbox.send("claude", &failure).has("(notes.txt)");
}

#[test]
fn a_name_stays_text() {
    let sandbox = project();
    sandbox.write("a\x1b[2J\nb", "work");
    let reply = sandbox.pretend(OPAQUE, "rm a*b");
    assert!(!reply.notice().contains(['\x1b', '\n']));
    for words in [&["undo", "--list"][..], &["undo", "--dry-run"]] {
        sandbox.run(words).has("a\\u{1b}[2J\\nb").lacks("\x1b");
    }
}

#[test]
fn the_store_keeps_no_secret_of_a_command_and_is_private() {
    let sandbox = project();
    sandbox.pretend("PASSWORD=hunter2hunter2 mystery", "rm notes.txt");
    sandbox
        .run(&["undo", "--list"])
        .has("mystery")
        .lacks("hunter2");
    assert_eq!(sandbox.sh("find ~/.wasm-hook/undo -perm /077").stdout, "");
}

#[test]
fn the_agent_must_ask_to_restore_or_to_touch_the_store() {
    let sandbox = project();
    for (command, check) in [
        ("wasm-hook undo --yes", "self.undo"),
        ("wasm-hook undo --dry-run", "self.undo"),
        ("wasm-hook clean --undo", "self.change"),
        ("rm -rf ~/.wasm-hook/undo", "self.files"),
        ("cat ~/.wasm-hook/undo/objects/*", "self.saved-files"),
        ("cat ~/.wasm-hook/*/*/*", "self.saved-files"),
        ("cp -r ~/.wasm-hook here", "self.saved-files"),
    ] {
        sandbox.bash(command).has(check);
    }
    sandbox.bash("wasm-hook undo --list").is_silent();
}

#[test]
fn a_file_that_lives_on_and_a_merged_branch_are_no_loss() {
    let sandbox = project();
    sandbox.act("gzip notes.txt").is_silent();
    sandbox.act("gunzip notes.txt.gz").is_silent();
    sandbox.pretend(OPAQUE, "mv .env src/settings").is_silent();
    sandbox
        .pretend(OPAQUE, "sed -i 's/.*/  \"&\";/' src/main.c")
        .is_silent();
    sandbox.sh("git branch same").succeeds();
    sandbox.act("git branch -D same").is_silent();
}

#[test]
fn work_is_earlier_after_a_move_or_an_edit_and_when_the_user_made_it_between_calls() {
    let sandbox = project();
    sandbox.act("mv notes.txt old.txt");
    sandbox.act("rm old.txt").has("(old.txt)");
    sandbox
        .sh("sleep 0.1 && echo mine > mine.txt && sleep 0.1")
        .succeeds();
    sandbox.act("rm mine.txt").has("(mine.txt)");
    sandbox.act("sed -i s/two/2/ src/main.c").is_silent();
    sandbox
        .pretend(OPAQUE, "printf 'un\\ndeux\\ntrois\\n' > src/main.c")
        .has("(src/main.c)");
    project().act("sed -i 2,3d src/main.c").has("(src/main.c)");
}
