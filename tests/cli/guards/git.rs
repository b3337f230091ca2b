//! What the guards ask git, and make of its answers.

use serde_json::json;

use super::{expect, repository_with_a_commit};
use crate::sandbox::Sandbox;

#[test]
fn git_passes_when_nothing_would_be_lost_and_otherwise_names_the_files() {
    let sandbox = repository_with_a_commit();
    sandbox.write("dist/app.js", "built");
    for line in [
        "git reset --hard",
        "git reset --hard main",
        "git clean -fdx",
        "git checkout -- .",
        "git restore src/a.txt",
        "rm -rf src",
    ] {
        sandbox.bash(line).is_silent();
    }
    sandbox
        .write("src/a.txt", "two")
        .write("notes é.txt", "new");
    [
        "git reset --hard",
        "git restore .",
        "git checkout src/a.txt",
    ]
    .into_iter()
    .for_each(|line| _ = sandbox.bash(line).has("\"ask\"").has("(src/a.txt)"));
    sandbox.bash("git clean -fdx").has("(notes é.txt)");
    sandbox.bash("rm -rf src").has("files.sources");
    sandbox.bash("git stash -u && git reset --hard").is_silent();
    assert!(sandbox.path("notes é.txt").exists() && sandbox.read("src/a.txt") == "two");
}

const COMMIT: &str = "git add . && git -c user.name=t -c user.email=t@example.com commit -qm more";

#[test]
fn the_repository_is_guarded_when_the_project_lies_above_it() {
    let sandbox = Sandbox::new();
    sandbox
        .write("q/src/a.txt", "one")
        .sh(&format!("cd q && git init -q && {COMMIT}"))
        .succeeds();
    let (project, inside) = (sandbox.project.clone(), sandbox.path("q"));
    let sandbox = sandbox.with("CLAUDE_PROJECT_DIR", project.to_str().unwrap());
    let judge = |line: &str| {
        let mut call = sandbox.shell_call(line);
        call["cwd"] = json!(inside);
        sandbox.send("claude_code", &call)
    };
    judge("rm -rf .").denies("files.project");
    judge("rm -rf *").denies("files.project");
    judge("rm -rf .git").has("files.git-history");
    judge("rm -rf src ../notes").is_silent();
    sandbox.write("q/src/a.txt", "two");
    judge("rm -rf src").has("files.sources");
}

#[test]
fn a_name_such_as_cache_is_output_only_where_git_ignores_it() {
    let sandbox = repository_with_a_commit();
    sandbox.write("src/cache/m.rs", "one").sh(COMMIT).succeeds();
    sandbox
        .write("src/dist/a.js", "built")
        .write("src/__pycache__/a.pyc", "built");
    expect(
        &sandbox,
        &[(
            "",
            &[
                "rm -rf src",
                "git clean -fd",
                "git clean -fdx",
                "git clean -fdX",
            ],
        )],
    );
    sandbox
        .write("src/cache/m.rs", "two")
        .write("src/cache/new.rs", "new");
    expect(
        &sandbox,
        &[
            ("files.sources", &["rm -rf src"]),
            ("git.clean", &["git clean -fd", "git clean -fdx"]),
            (
                "git.discard",
                &["git restore src/cache/m.rs", "git checkout -- src/cache"],
            ),
            (
                "files.outside-project",
                &[
                    "rm -rf ~/build",
                    "rm -rf ~/tmp/app",
                    "rm -rf ~/Documents/out",
                ],
            ),
            (
                "",
                &[
                    "git clean -fdX",
                    "rm -rf ~/.cache/pip ~/other/node_modules ~/Library/Caches/x",
                ],
            ),
        ],
    );
}

#[test]
fn git_tells_a_checkout_of_files_from_one_of_a_branch() {
    let sandbox = repository_with_a_commit();
    sandbox
        .write("Makefile", "one")
        .write("docs/a.txt", "one")
        .write("lib/a.txt", "one")
        .sh(COMMIT)
        .succeeds();
    sandbox
        .sh("git branch docs && git update-ref refs/remotes/origin/theirs HEAD")
        .succeeds();
    sandbox
        .write("Makefile", "two")
        .write("src/a.txt", "two")
        .write("docs/a.txt", "two");
    expect(
        &sandbox,
        &[
            (
                "git.discard",
                &[
                    "git checkout src",
                    "git checkout Makefile",
                    "git checkout HEAD src",
                    "git checkout lib src",
                    "git checkout -m src",
                    "git fetch && git checkout src",
                ],
            ),
            (
                "git.force-push-main",
                &[
                    "git checkout lib && git push --force-with-lease",
                    "git -C ../other switch -c topic && git push --force-with-lease",
                ],
            ),
            (
                "git.force-push",
                &["git checkout docs && cd src && git push --force-with-lease"],
            ),
            (
                "",
                &[
                    "git checkout lib",
                    "git checkout docs && git push --force-with-lease",
                    "git checkout theirs && git push --force-with-lease",
                    "git fetch && git checkout new",
                ],
            ),
        ],
    );
}

#[test]
fn work_counts_as_saved_only_where_and_when_all_of_it_is() {
    let sandbox = repository_with_a_commit();
    sandbox.sh("git clone -q . ../other").succeeds();
    sandbox
        .write("src/a.txt", "two")
        .write("~/other/src/a.txt", "two");
    expect(
        &sandbox,
        &[
            (
                "git.reset-hard",
                &[
                    "git stash && git -C ../other reset --hard",
                    "git -C ../other stash; git reset --hard",
                    "git stash --staged && git reset --hard",
                    "git commit -m x && git reset --hard",
                    "git add -A && git commit -m x; git reset --hard",
                    "git add -A && git commit -m x || git reset --hard",
                    "git add -A && git commit -m x README && git reset --hard",
                    "git add -A docs && git commit -m x && git reset --hard",
                ],
            ),
            (
                "git.reset-commits",
                &["git commit -am x && git reset --hard main"],
            ),
            (
                "git.stash-clear",
                &["git stash list --format=%gd | xargs -n1 git stash drop"],
            ),
            (
                "",
                &[
                    "git -C ../other stash && cd ../other && git reset --hard",
                    "git add -A && git commit -m x && git reset --hard",
                    "git add . && git commit -m 'x; y' && git reset --hard HEAD",
                    "git commit -am x && git checkout .",
                ],
            ),
        ],
    );
}

#[test]
fn text_from_the_line_is_never_an_option_of_the_guards_own_git() {
    let sandbox = repository_with_a_commit();
    sandbox.write("src/a.txt", "two").write("new.txt", "new");
    let listing = || sandbox.sh("ls -A . src").stdout;
    let before = listing();
    for verb in [
        "reset --hard",
        "checkout",
        "switch",
        "restore",
        "clean -f",
        "push -f",
    ] {
        sandbox
            .bash(&format!("git {verb} -- --output=zz"))
            .lacks("` failed");
    }
    sandbox
        .bash("git clean -f -e --no-dry-run")
        .has("git.clean");
    assert_eq!(listing(), before);
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures() {
    let sandbox = repository_with_a_commit();
    sandbox
        .write(".gitattributes", "* filter=x")
        .write("src/a.txt", "two");
    sandbox
        .sh("git config filter.x.clean 'touch ran; cat' && git config core.fsmonitor 'touch ran'")
        .succeeds();
    sandbox.bash("git reset --hard").has("git.reset-hard");
    sandbox.bash("git clean -fd").has("git.clean");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn the_default_branch_is_the_remotes_own() {
    let sandbox = repository_with_a_commit();
    sandbox
        .bash("git push --force-with-lease origin stable")
        .is_silent();
    sandbox.sh("git update-ref refs/remotes/origin/stable HEAD && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/stable").succeeds();
    sandbox
        .bash("git push --force-with-lease origin stable")
        .denies("git.force-push-main");
}
