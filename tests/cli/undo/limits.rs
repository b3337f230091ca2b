//! What cannot be saved, and the store's size.

use std::{fs, os::unix::fs::MetadataExt};

use serde_json::json;

use super::{OPAQUE, id_in, project, shell, sparse};
use crate::sandbox::{Sandbox, eventually};

const HUGE: u64 = 20 << 30;

#[test]
fn a_huge_delete_is_saved_by_a_link() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), HUGE);
    sandbox.before(&shell("rm data.bin")).is_silent();
    sandbox.sh("rm data.bin").succeeds();
    sandbox.after(&shell("rm data.bin")).has("(data.bin)");
    sandbox.undo(&[]);
    let restored = fs::metadata(sandbox.path("data.bin")).unwrap();
    assert_eq!((restored.len(), restored.nlink()), (HUGE, 1));
}

#[test]
fn a_link_is_not_relied_on_once_its_file_has_been_written_to() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), HUGE);
    sandbox
        .pretend("rm data.bin", "echo other > data.bin && rm data.bin")
        .has("could not be saved");
    sandbox
        .run(&["undo", "--yes"])
        .fails("it was written to before it was deleted");
    assert!(!sandbox.path("data.bin").exists());
}

#[test]
fn a_file_that_was_not_deleted_after_all_loses_its_link() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), HUGE);
    let links = || fs::metadata(sandbox.path("data.bin")).unwrap().nlink();
    sandbox.pretend("rm data.bin", "true");
    assert_eq!(links(), 1);
    sandbox.bash("rm data.bin");
    assert_eq!(links(), 2);
    sandbox.send(
        "claude",
        &sandbox.event("UserPromptSubmit", json!({"prompt": "no, keep it"})),
    );
    assert_eq!(links(), 1);
}

#[test]
fn a_named_target_that_cannot_be_saved_asks_and_says_why() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), HUGE);
    sparse(&sandbox.path("build/data.bin"), HUGE);
    for command in [
        "cp notes.txt data.bin",
        "shred -u data.bin",
        "sed -i s/a/b/ data.bin",
        ": > data.bin; rm data.bin",
    ] {
        sandbox
            .bash(command)
            .has("\"ask\"")
            .has("too large to copy")
            .has("check undo.unsaved");
    }
    sandbox
        .run(&["test", "cp notes.txt data.bin"])
        .has("undo.unsaved");
    for command in [
        "cp notes.txt build/data.bin",
        "echo x >> data.bin",
        "mv data.bin other.bin",
    ] {
        sandbox.bash(command).is_silent();
    }
    for config in [
        "rules.destructive.off = ['undo.unsaved']",
        "rules.destructive.settings.profile = 'minimal'",
    ] {
        sandbox
            .config(config)
            .bash("cp notes.txt data.bin")
            .is_silent();
    }
}

#[test]
fn a_sweep_that_is_cut_short_says_so_once_and_saves_the_rest() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), HUGE);
    assert!(
        sandbox
            .bash(OPAQUE)
            .lacks("permissionDecision")
            .notice()
            .contains("does not cover data.bin")
    );
    sandbox.bash(OPAQUE).is_silent();
    sandbox.sh("rm data.bin notes.txt").succeeds();
    sandbox
        .after(&shell(OPAQUE))
        .has("could not be saved (data.bin)");
    sandbox
        .run(&["undo", "--yes"])
        .fails("data.bin: it was too large to save");
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
}

#[test]
fn a_home_directory_is_never_swept() {
    let sandbox = Sandbox::new();
    sandbox.write("~/diary.txt", "private");
    let mut call = sandbox.shell_call("mystery ~ /");
    call["cwd"] = json!(sandbox.home);
    sandbox.send("claude", &call).has("too wide");
    assert!(sandbox.stored("objects").is_empty());
}

#[test]
fn with_undo_off_destroying_uncommitted_work_asks() {
    let sandbox = project();
    sandbox.config("[undo]\nenabled = false");
    for command in ["rm notes.txt", "cp notes.txt src/main.c", "rm .env"] {
        sandbox.bash(command).has("undo is switched off");
    }
    for command in [
        "rm src/clean.c",
        "rm -rf build",
        "echo x > new.txt",
        "sed -i s/a/b/ notes.txt",
        OPAQUE,
    ] {
        sandbox.bash(command).is_silent();
    }
    assert!(!sandbox.path("~/.wasm-hook/undo").exists());
    sandbox.run(&["doctor"]).has("undo is off");
}

#[test]
fn a_project_cannot_switch_undo_off() {
    let sandbox = project();
    sandbox.write(".wasm-hook/config.toml", "[undo]\nenabled = false");
    sandbox.run(&["trust", "--project", "--yes"]).succeeds();
    sandbox.act("rm notes.txt").has("wasm-hook undo");
}

#[test]
fn a_bad_setting_names_its_place() {
    let sandbox = project();
    sandbox
        .config("[undo]\nkeep = \"soon\"")
        .bash("ls")
        .denies("line 2")
        .has("such as `14d`");
}

#[test]
fn unchanged_files_and_calls_that_change_nothing_take_no_more_room() {
    let sandbox = project();
    // Until its times have settled, a file is looked at again.
    sandbox.pretend(OPAQUE, "sleep 0.1");
    sandbox.pretend(OPAQUE, "true");
    let count = || {
        (
            sandbox.stored("objects").len(),
            sandbox.stored("checkpoints").len(),
        )
    };
    let first = count();
    for _ in 0..5 {
        sandbox.pretend(OPAQUE, "true");
    }
    assert_eq!(count(), first);
}

#[test]
fn the_store_trims_itself_and_only_copies_go_last() {
    let sandbox = project();
    sandbox.config("[undo]\nmax-size = \"1MiB\"");
    let id = id_in(&sandbox.act("rm notes.txt"));
    for version in 0..20 {
        sandbox.write("table.csv", format!("{version:9}\n").repeat(20_000));
        sandbox.act("sed -i 1d table.csv");
    }
    let size = || {
        sandbox
            .sh("du -sk ~/.wasm-hook/undo/objects")
            .stdout
            .split('\t')
            .next()?
            .parse::<u64>()
            .ok()
    };
    eventually(|| size().filter(|kib| *kib <= 1300));
    sandbox.undo(&[&id]);
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
}

#[test]
fn clean_removes_what_has_expired_and_doctor_shows_the_size() {
    let sandbox = project();
    sandbox.pretend(OPAQUE, "rm notes.txt");
    sandbox.run(&["clean"]).has("Removed 0 undo checkpoint(s)");
    sandbox
        .run(&["doctor"])
        .has(" in 1 checkpoint(s), and keeps up to 5.0 GiB for 14d");
    sandbox
        .run(&["clean", "--undo", "--dry-run"])
        .has("Would remove 1 undo checkpoint(s)");
    sandbox.config("undo.keep = '1s'").sh("sleep 1.1");
    sandbox.run(&["clean"]).has("Removed 1 undo checkpoint(s)");
    for folder in ["objects", "checkpoints", "latest", "pending"] {
        assert!(sandbox.stored(folder).is_empty(), "{folder}");
    }
}

#[test]
fn a_file_that_a_script_could_write_to_before_its_delete_is_copied_too() {
    let sandbox = project();
    sparse(&sandbox.path("data.bin"), 33 << 20);
    sandbox.pretend("mystery && rm data.bin", ": > data.bin && rm data.bin");
    sandbox.undo(&[]);
    assert_eq!(
        fs::metadata(sandbox.path("data.bin")).unwrap().len(),
        33 << 20
    );
}

#[test]
fn a_large_folder_that_is_only_named_like_output_is_saved_whole() {
    let sandbox = project();
    sandbox
        .sh("mkdir out && cd out && for n in $(seq 2100); do echo $n > $n.csv; done")
        .succeeds();
    let before = sandbox.state();
    sandbox.act("rm -rf out");
    sandbox.undo(&[]);
    assert!(sandbox.state() == before);
}

#[test]
fn notes_in_an_ignored_scratch_folder_come_back_after_a_script() {
    let sandbox = project();
    sandbox
        .write(".gitignore", "tmp/\n")
        .write("tmp/plan.md", "my plan\n");
    for command in [OPAQUE, "git clean -fdX tmp"] {
        sandbox.pretend(command, "rm -r tmp");
        sandbox.undo(&["tmp/plan.md"]);
        assert_eq!(sandbox.read("tmp/plan.md"), "my plan\n");
    }
}

#[test]
fn a_large_ignored_folder_of_results_is_saved_and_one_of_built_files_is_not() {
    let sandbox = project();
    sandbox.write(".gitignore", "out/\noutput/\n");
    let fill = |folder: &str, count: usize, ending: &str| {
        for number in 0..count {
            sandbox.write(&format!("{folder}/{number}.{ending}"), number.to_string());
        }
    };
    fill("output", 300, "js");
    // Each count is past the limit for output in a call of that kind.
    for (command, count) in [(OPAQUE, 300), ("rm -rf out", 2100)] {
        fill("out", count, "csv");
        let before = sandbox.state();
        sandbox.pretend(command, "rm -r out");
        sandbox.undo(&["out"]);
        assert!(sandbox.state() == before, "{command}");
    }
    sandbox.pretend(OPAQUE, "rm -r output").is_silent();
    sandbox.run(&["undo", "--yes", "output"]);
    assert!(!sandbox.path("output/1.js").exists());
}

#[test]
fn a_name_that_only_starts_like_output_is_work() {
    let sandbox = project();
    sandbox
        .write("scripts/build-all.sh", "make\n")
        .write("build-tools/gen.py", "pass\n");
    sandbox
        .act("rm scripts/build-all.sh")
        .has("destroyed earlier work");
    sandbox.bash("rm -rf build-tools").has("files.sources");
    sandbox.write(".gitignore", "build-*/\n");
    sandbox.bash("rm -rf build-tools").is_silent();
}

#[test]
fn a_large_delete_that_the_agent_sends_to_the_background_can_be_undone() {
    let sandbox = project();
    sparse(&sandbox.path("~/data.bin"), 33 << 20);
    let call = shell("sleep 200; rm ~/data.bin");
    sandbox.before(&call).is_silent();
    let mut ended = sandbox.event("PostToolUse", call);
    ended["tool_response"] = json!({"stdout": "", "backgroundTaskId": "b1"});
    sandbox.send("claude", &ended).is_silent();
    sandbox.run(&["clean"]).succeeds();
    fs::remove_file(sandbox.path("~/data.bin")).unwrap();
    sandbox.undo(&[]);
    assert_eq!(
        sandbox.path("~/data.bin").metadata().unwrap().len(),
        33 << 20
    );
}
