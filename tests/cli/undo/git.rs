//! Refs, the index, and files that git has in some form.

use std::fs;

use super::{OPAQUE, project, shell, state_of};
use crate::sandbox::Sandbox;

fn git_state(sandbox: &Sandbox) -> String {
    let output = sandbox.sh("git for-each-ref && git stash list --format='%H %gs' | sort && git status --porcelain && git ls-files -s");
    output
        .succeeds()
        .stdout
        .lines()
        .filter(|line| !line.ends_with("refs/stash"))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn branches_tags_stashes_and_staged_work_come_back() {
    let history = "git branch fix && git tag -a v1 -m one && git stash -q && echo b > b && git add b && git commit -qm b \
                   && echo c >> b && git stash push -qm second && echo staged > b && git add b && echo unstaged >> b";
    for command in [
        "git branch -D fix",
        "git tag -d v1",
        "git stash drop",
        "git stash clear",
        "git reset --hard",
        "git reset --hard HEAD~1",
        "git reset HEAD~1",
        "git commit --amend -qm other",
        "git checkout HEAD -- b",
        "git clean -fdx -e build",
    ] {
        let sandbox = project();
        sandbox.sh(history).succeeds();
        let both = || (git_state(&sandbox), sandbox.state());
        let before = both();
        sandbox.act(command);
        assert_ne!(both(), before, "{command}");
        let shown = sandbox.undo(&[]).stdout;
        assert_eq!(both(), before, "{command}: {shown}");
    }
}

#[test]
fn undoing_an_undone_reset_resets_again() {
    let sandbox = project();
    sandbox.sh("git commit -qam second").succeeds();
    let before = (git_state(&sandbox), sandbox.state());
    sandbox.act("git reset --hard HEAD~1").has("branch main");
    let reset = (git_state(&sandbox), sandbox.state());
    sandbox.undo(&[]);
    assert_eq!((git_state(&sandbox), sandbox.state()), before);
    sandbox.undo(&[]);
    assert_eq!((git_state(&sandbox), sandbox.state()), reset);
}

#[test]
fn everyday_git_is_silent_and_is_not_offered() {
    let sandbox = project();
    for command in [
        "git add -A",
        "git commit -qm two",
        "git switch -qc side",
        "git switch -q main",
        "git branch -d side",
    ] {
        sandbox.act(command).is_silent();
    }
    sandbox
        .run(&["undo", "--list"])
        .has("removed branch side")
        .lacks("commit");
    sandbox
        .write("src/main.c", "newer\n")
        .write("new.txt", "new\n");
    sandbox.act("git stash -qu").is_silent();
}

#[test]
fn saving_changes_nothing_in_the_repository() {
    let sandbox = project();
    let stamps = || {
        sandbox
            .sh("find . -printf '%p %T@ %C@ %n\\n' | sort")
            .stdout
    };
    sandbox.write(".git/index.lock", "");
    let before = (stamps(), state_of(&sandbox.path(".git")));
    for command in [OPAQUE, "git reset --hard", "rm -rf src"] {
        sandbox.pretend(command, "true");
    }
    assert_eq!((stamps(), state_of(&sandbox.path(".git"))), before);
    assert!(!sandbox.stored("objects").is_empty());
}

#[test]
fn a_committed_file_is_not_copied() {
    let sandbox = project();
    sandbox.write("big.bin", "large and committed\n".repeat(50_000));
    sandbox
        .sh("git add big.bin && git commit -qm big")
        .succeeds();
    let before = sandbox.state();
    for command in [OPAQUE, "rm big.bin"] {
        sandbox.pretend(command, "rm big.bin").is_silent();
        let sizes = sandbox
            .stored("")
            .into_iter()
            .map(|path| fs::metadata(path).unwrap().len());
        assert!(sizes.sum::<u64>() < 20_000, "{command}");
        sandbox.undo(&[]);
        assert_eq!(sandbox.state(), before);
    }
}

#[test]
fn a_file_that_git_converts_comes_back_byte_for_byte() {
    for setup in [
        "git config core.autocrlf true",
        "echo '*.txt text eol=crlf' > .gitattributes",
        "echo '* text=auto' > .gitattributes",
        "echo '*.txt eol=lf' > .gitattributes",
        "echo 'doc.txt working-tree-encoding=UTF-16LE' > .gitattributes",
        "echo '*.txt ident' > .gitattributes",
        "echo '*.txt filter=up' > .gitattributes && git config filter.up.clean 'tr a-z A-Z'",
    ] {
        let sandbox = project();
        sandbox.write("doc.txt", "one $Id: x $\r\ntwo\r\n".repeat(20_000));
        // Old enough for git to trust the times in its index.
        sandbox
            .sh(&format!(
                "{setup} && touch -d '1 hour ago' doc.txt && git add -A && git commit -qm doc"
            ))
            .succeeds();
        let before = sandbox.state();
        sandbox.pretend(OPAQUE, "true");
        for command in [OPAQUE, "rm doc.txt"] {
            sandbox.pretend(command, "rm doc.txt");
            sandbox.undo(&[]);
            assert_eq!(sandbox.state(), before, "{setup}");
        }
    }
}

#[test]
fn a_change_that_git_is_told_to_overlook_is_saved() {
    let sandbox = project();
    sandbox
        .sh("git update-index --assume-unchanged src/main.c && git rm -q --cached src/clean.c")
        .succeeds();
    let before = sandbox.state();
    sandbox.pretend(OPAQUE, "rm -r src");
    sandbox.undo(&[]);
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_repository_inside_the_project_is_swept_and_a_deleted_one_comes_back_whole() {
    let sandbox = project();
    sandbox.write("inner/kept.c", "committed");
    sandbox
        .sh("cd inner && git init -q && git add . && git commit -qm one && echo new > new.c")
        .succeeds();
    let both = || (sandbox.state(), state_of(&sandbox.path("inner/.git")));
    let before = both();
    sandbox.pretend(OPAQUE, "rm inner/*.c");
    sandbox.undo(&[]);
    assert_eq!(both(), before);
    sandbox.act("rm -rf inner");
    sandbox.undo(&[]);
    assert_eq!(both(), before);
}

#[test]
fn without_the_repository_it_restores_the_copies_and_says_what_is_missing() {
    let sandbox = project();
    sandbox.before(&shell(OPAQUE));
    sandbox.sh("rm -rf .git src notes.txt").succeeds();
    sandbox
        .run(&["undo", "--yes"])
        .fails("git no longer has the commit");
    assert_eq!(sandbox.read("src/main.c"), "one\ntwo\nthree\n");
}

#[test]
fn work_that_was_only_staged_is_a_loss_and_comes_back() {
    for setup in [
        "git add -A",
        "git add src && git show HEAD:src/main.c > src/main.c",
    ] {
        let sandbox = project();
        sandbox.sh(setup).succeeds();
        let before = git_state(&sandbox);
        sandbox.act("git reset --hard").has("src/main.c");
        sandbox.undo(&[]);
        assert_eq!(git_state(&sandbox), before, "{setup}");
    }
}

#[test]
fn careful_git_does_not_hide_the_damage_before_it() {
    let sandbox = project();
    sandbox
        .sh("git commit -qam two && git branch side HEAD~1")
        .succeeds();
    sandbox.act("rm notes.txt");
    for command in ["git commit --amend -qm other", "git switch -q side"] {
        sandbox.act(command).is_silent();
    }
    sandbox.undo(&[]).has("rm notes.txt");
}

#[test]
fn the_loss_of_a_repository_is_told() {
    project()
        .pretend(OPAQUE, "rm -rf .git")
        .has("could not be saved (.git)");
}
