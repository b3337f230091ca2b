//! Scripts, task files, packs and program files that are damaged, or are no files at all.

use crate::sandbox::Sandbox;

const DENIED: &str = "git push --force origin main";
/// Lines that each put something unusable at `$F`.
const DAMAGE: [&str; 6] = [
    "mkfifo $F",
    "ln -s $(basename $F) $F",
    "ln -s /dev/zero $F",
    "mkdir $F",
    "truncate -s 8G $F",
    r"printf '\377\376\000[[{\000' > $F",
];

fn damage(sandbox: &Sandbox, file: &str, how: &str) {
    sandbox
        .sh(&format!(
            "F={file}; mkdir -p $(dirname $F); rm -rf $F; {how}"
        ))
        .succeeds();
}

#[test]
fn a_script_or_a_task_file_neither_blocks_a_call_nor_hides_one() {
    let runners = [
        ("run.sh", "sh run.sh"),
        ("run.py", "python3 run.py"),
        ("run.sql", "psql -f run.sql"),
        ("package.json", "npm run a"),
        ("Makefile", "make a"),
        ("justfile", "just a"),
        ("mise.toml", "mise run a"),
        (".env", "tool"),
    ];
    for how in DAMAGE {
        let sandbox = Sandbox::new();
        for (file, line) in runners {
            damage(&sandbox, file, how);
            sandbox.bash(line).succeeds().lacks("\"deny\"");
            sandbox
                .bash(&format!("{line}; {DENIED}"))
                .denies("git.force-push");
            sandbox
                .send("claude", &sandbox.output_call("done"))
                .succeeds()
                .lacks("failed");
        }
    }
}

#[test]
fn a_projects_program_file_or_policy_lifts_no_guard() {
    for how in DAMAGE {
        let sandbox = Sandbox::new();
        sandbox
            .write(".wasm-hook/programs/git.toml", "")
            .run(&["trust", "--project", "--yes"])
            .succeeds();
        for file in [
            "programs/git.toml",
            "rules/a.toml",
            "rules/b.js",
            "config.toml",
        ] {
            damage(&sandbox, &format!(".wasm-hook/{file}"), how);
            sandbox
                .bash("git status")
                .succeeds()
                .lacks("permissionDecision");
            sandbox.bash(DENIED).denies("git.force-push");
        }
    }
}

#[test]
fn the_users_program_file_denies_with_its_name() {
    for how in DAMAGE {
        let sandbox = Sandbox::new();
        damage(&sandbox, "../.wasm-hook/programs/tool.toml", how);
        sandbox.bash(DENIED).denies("tool.toml");
    }
}

#[test]
fn a_damaged_pack_is_told_of_and_sync_mends_it() {
    for how in DAMAGE {
        let sandbox = Sandbox::new();
        sandbox.write(
            "guard/a.toml",
            "[[rule]]\nwhen.programs = ['yarn']\ndeny = 'Use pnpm.'",
        );
        sandbox.run(&["add", "guard", "--yes"]).succeeds();
        sandbox.bash("yarn").denies("Use pnpm.");
        let kept = sandbox.sh("find ../.wasm-hook/packs -name a.toml").stdout;
        damage(&sandbox, kept.trim(), how);
        sandbox.bash("ls").succeeds().has("wasm-hook sync");
        sandbox.bash(DENIED).denies("git.force-push");
        sandbox.run(&["sync", "--yes"]).succeeds();
        sandbox.bash("yarn").denies("Use pnpm.");
    }
}

#[test]
fn a_damaged_undo_store_blocks_no_everyday_call_and_is_no_false_promise() {
    for how in DAMAGE {
        for part in ["usage", "objects", "checkpoints", "pending"] {
            let sandbox = Sandbox::new();
            sandbox.write("notes.md", "work").bash("tool").succeeds();
            damage(&sandbox, &format!("../.wasm-hook/undo/{part}"), how);
            sandbox
                .write("notes.md", "more work")
                .bash("tool again")
                .succeeds()
                .lacks("permissionDecision");
            if sandbox.bash("rm notes.md").all().is_empty() {
                sandbox.sh("rm notes.md").succeeds();
                sandbox.run(&["undo", "--yes"]).succeeds();
                assert_eq!(sandbox.read("notes.md"), "more work", "{part}: {how}");
            }
        }
    }
}

#[test]
fn a_file_that_only_some_tools_accept_is_read_as_they_read_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "package.json",
            format!("// Ours\n{{\"scripts\": {{\"a\": \"{DENIED}\",}}}}"),
        )
        .write(
            ".env",
            "PORT=1\rDB_PASSWORD=Tangerine-Harbour-1984\rHOST=a\r",
        );
    sandbox.bash("bun run a").denies("git.force-push");
    sandbox
        .send(
            "claude",
            &sandbox.output_call("with Tangerine-Harbour-1984"),
        )
        .has("with [masked");
    sandbox
        .write("package.json", "[".repeat(200_000))
        .bash("bun run a")
        .succeeds();
}
