//! What the host reads of a repository, beside what real git says of it.

use std::collections::BTreeSet;

use crate::sandbox::Sandbox;

/// Denies with one line for each path, marked as `git status` would mark it.
const REPORTER: &str = "
    const marks = {new: '??', repository: '??', ignored: '!!'};
    const changed = sys.git.changes().filter((change) => change.kind != 'skipped').map(({path}) => `M ${path}`);
    const others = sys.git.untracked().map(({path, kind}) => `${marks[kind]} ${path}`);
    return {notice: ['on ' + sys.git.branch(), ...changed, ...others].join('\\n')}";

/// A repository with one commit, made by the git on the tester's own `PATH`.
fn committed(init_options: &str) -> Sandbox {
    let sandbox = Sandbox::new().with("PATH", &std::env::var("PATH").unwrap());
    sandbox.write(
        "~/.gitconfig",
        "[user]\nname = t\nemail = t@example.com\n[protocol \"file\"]\nallow = always\n",
    );
    sandbox.script("report", REPORTER, "grant.repository = true");
    sandbox
        .write("src/app.py", "one\n")
        .write("src/deep/é b.txt", "one\n")
        .write("docs/a.md", "one\n");
    sandbox.write(".gitignore", "*.log\n/build\n!keep.log\n");
    git(
        &sandbox,
        &format!("git init -q -b main {init_options} && git add . && git commit -qm first"),
    );
    sandbox
}

#[track_caller]
fn git(sandbox: &Sandbox, line: &str) {
    sandbox.sh(line).succeeds();
}

fn report_in(sandbox: &Sandbox, dir: &str) -> String {
    let mut call = sandbox.shell_call("true");
    call["cwd"] = sandbox.path(dir).to_str().into();
    sandbox.send("claude", &call).notice()
}

/// Compares our list with git's, and returns how many paths there are.
#[track_caller]
fn assert_agrees(sandbox: &Sandbox, dir: &str) -> usize {
    // Ours comes first, since `git status` refreshes the index.
    let report = report_in(sandbox, dir);
    let ours: BTreeSet<String> = report.lines().skip(1).map(str::to_owned).collect();
    let status =
        "git status --porcelain -z --no-renames --ignore-submodules=dirty -uall --ignored=matching";
    let status = sandbox.sh(&format!("cd '{}' && {status}", sandbox.path(dir).display()));
    let mut gits = BTreeSet::new();
    for line in status.succeeds().stdout.split_terminator('\0') {
        let is_untracked = line.starts_with(['?', '!']);
        gits.insert(if is_untracked {
            line.to_owned()
        } else {
            format!("M {}", &line[3..])
        });
    }
    assert_eq!(ours, gits);
    ours.len()
}

fn edit_in_every_way(sandbox: &Sandbox) {
    sandbox
        .write("src/app.py", "two\n")
        .write("src/staged.py", "new")
        .write("notes/a.txt", "new");
    sandbox
        .write("build/out", "built")
        .write("src/a.log", "log")
        .write("keep.log", "log");
    git(sandbox, "git add src/staged.py && git rm -q docs/a.md");
}

#[test]
fn edits_additions_and_removals_are_found() {
    let sandbox = committed("");
    assert_eq!(assert_agrees(&sandbox, "."), 0);
    edit_in_every_way(&sandbox);
    assert_eq!(assert_agrees(&sandbox, "src/deep"), 7);
}

#[test]
fn random_histories_are_read_as_git_reads_them() {
    let mut rng = fastrand::Rng::with_seed(13);
    let sandbox = committed("");
    let names = [
        "a",
        "a.b",
        "a-b/c",
        "a0",
        "d/a",
        "d/e/f",
        "d/x.log",
        "build/y",
        "src/app.py",
        "g/.gitignore",
        "g/1",
    ];
    let mut seen = 0;
    for _ in 0..40 {
        let mut steps = Vec::new();
        for _ in 0..4 {
            let name = names[rng.usize(..names.len())];
            steps.push(match rng.u8(..10) {
                0..4 => format!("mkdir -p $(dirname {name}) && echo {} >{name}", rng.u8(..3)),
                4 => format!("rm -f {name}"),
                5 => format!("git add -f {name}"),
                6 => format!("chmod +x {name}"),
                7 => format!("git rm -qf {name}"),
                8 => format!("git add -N {name}"),
                _ => "git commit -qam more".to_owned(),
            });
        }
        sandbox.sh(&steps.join("; "));
        seen += assert_agrees(&sandbox, ".");
    }
    assert!(seen > 100);
}

#[test]
fn a_repository_with_no_commit_yet() {
    let sandbox = committed("");
    git(&sandbox, "rm -rf .git && git init -q && git add src");
    assert_eq!(assert_agrees(&sandbox, "."), 4);
}

#[test]
fn packed_objects_and_refs() {
    let sandbox = committed("");
    git(&sandbox, "git gc -q");
    edit_in_every_way(&sandbox);
    assert_eq!(assert_agrees(&sandbox, "."), 7);
}

#[test]
fn objects_named_by_sha256() {
    let sandbox = committed("--object-format=sha256");
    edit_in_every_way(&sandbox);
    assert_eq!(assert_agrees(&sandbox, "."), 7);
}

#[test]
fn a_linked_work_tree_has_its_own_index_and_branch() {
    let sandbox = committed("");
    git(&sandbox, "git worktree add -q -b topic ../linked");
    sandbox.write("~/linked/src/app.py", "two\n");
    assert_eq!(report_in(&sandbox, "~/linked"), "on topic\nM src/app.py");
    assert_eq!(assert_agrees(&sandbox, "."), 0);
}

#[test]
fn a_submodule_is_a_repository_of_its_own() {
    let sandbox = committed("");
    git(
        &sandbox,
        "git clone -q . ../library && git submodule add -q ../library src/library && git commit -qm more",
    );
    sandbox.bash("rm -rf src").lacks("files.sources");
    sandbox.write("src/library/docs/a.md", "two\n");
    assert_eq!(assert_agrees(&sandbox, "."), 0);
    assert_eq!(assert_agrees(&sandbox, "src/library"), 1);
    sandbox.bash("git reset --hard").lacks("git.reset-hard");
    sandbox.bash("rm -rf src").has("files.sources");
}

#[test]
fn a_nested_repository_is_one_entry_that_only_a_second_force_cleans() {
    let sandbox = committed("");
    git(&sandbox, "git clone -q . vendor/other");
    assert_eq!(assert_agrees(&sandbox, "."), 1);
    sandbox.bash("git clean -fd").lacks("git.clean");
    sandbox.bash("git clean -ffd").has("(vendor/other/)");
}

#[test]
fn a_sparse_index_hides_no_change_and_makes_up_none() {
    let sandbox = committed("");
    git(
        &sandbox,
        "git sparse-checkout set --cone --sparse-index docs",
    );
    assert_eq!(assert_agrees(&sandbox, "."), 0);
    sandbox
        .write("docs/a.md", "two\n")
        .write("docs/new.md", "new");
    git(&sandbox, "git add docs/new.md");
    assert_eq!(assert_agrees(&sandbox, "."), 2);
}

#[test]
fn split_and_compressed_indexes() {
    for option in ["--split-index", "--index-version 4"] {
        let sandbox = committed("");
        git(&sandbox, &format!("git update-index {option}"));
        edit_in_every_way(&sandbox);
        assert_eq!(assert_agrees(&sandbox, "."), 7);
    }
}

#[test]
fn a_merge_conflict_is_a_change() {
    let sandbox = committed("");
    git(
        &sandbox,
        "git switch -qc other && echo a >src/app.py && git commit -qam a",
    );
    git(
        &sandbox,
        "git switch -q main && echo b >src/app.py && git commit -qam b && ! git merge -q other",
    );
    assert_eq!(assert_agrees(&sandbox, "."), 1);
}

#[test]
fn links_are_compared_by_where_they_lead() {
    let sandbox = committed("");
    git(
        &sandbox,
        "ln -s src one && ln -s src two && git add . && git commit -qm more",
    );
    git(
        &sandbox,
        "ln -sfn src one && ln -sfn doc two && rm docs/a.md && ln -s ../src/app.py docs/a.md",
    );
    assert_eq!(assert_agrees(&sandbox, "."), 2);
}

#[test]
fn an_edit_that_git_is_told_to_assume_away_is_still_work() {
    let sandbox = committed("");
    git(&sandbox, "git update-index --assume-unchanged src/app.py");
    sandbox
        .write("src/app.py", "two\n")
        .bash("git restore src/app.py")
        .has("(src/app.py)");
}

#[test]
fn converted_line_ends_are_no_change() {
    for setting in [
        "git config core.autocrlf true",
        "echo '* text eol=crlf' >.git/info/attributes",
    ] {
        let sandbox = committed("");
        git(
            &sandbox,
            &format!(
                "{setting} && rm -r src && git checkout -q . && touch -t 200001010000 src/app.py"
            ),
        );
        assert_eq!(sandbox.read("src/app.py"), "one\r\n");
        assert_eq!(assert_agrees(&sandbox, "."), 0);
        sandbox.write("src/app.py", "two\r\n");
        assert_eq!(assert_agrees(&sandbox, "."), 1);
    }
}

/// Its Python files go through a filter that leaves a mark whenever it runs.
fn filtered() -> Sandbox {
    let sandbox = committed("");
    sandbox.write(".gitattributes", "*.py filter=upper\n");
    git(
        &sandbox,
        "git config filter.upper.clean 'touch ~/ran\ntr a-z A-Z' && git config filter.upper.smudge 'tr A-Z a-z'",
    );
    git(
        &sandbox,
        "git add --renormalize . && git add . && git commit -qm more && rm ~/ran",
    );
    sandbox
}

#[test]
fn a_clean_tree_with_a_filter_is_clean() {
    let sandbox = filtered();
    sandbox
        .bash("git restore src/app.py; git reset --hard")
        .lacks("check git.");
    assert!(!sandbox.path("~/ran").exists());
}

#[test]
fn an_edit_behind_a_filter_is_found_without_running_it() {
    let sandbox = filtered();
    sandbox
        .write("src/app.py", "two\n")
        .bash("git restore src/app.py")
        .has("(src/app.py)");
    assert!(!sandbox.path("~/ran").exists());
}

#[test]
#[ignore = "needs git-lfs"]
fn a_large_file_is_compared_with_its_pointer() {
    let sandbox = committed("");
    sandbox.write("model.bin", "weights");
    git(
        &sandbox,
        "git lfs install --local && git lfs track '*.bin' && git add . && git commit -qm more",
    );
    git(&sandbox, "touch -t 200001010000 model.bin");
    assert_eq!(assert_agrees(&sandbox, "."), 0);
    sandbox.write("model.bin", "WEIGHTS");
    assert_eq!(assert_agrees(&sandbox, "."), 1);
}

#[test]
#[ignore = "needs git 2.45"]
fn refs_in_reftables() {
    for hash in ["sha1", "sha256"] {
        let sandbox = committed(&format!("--ref-format=reftable --object-format={hash}"));
        git(
            &sandbox,
            "seq 900 | sed 's|.*|create refs/heads/topic-& HEAD|' | git update-ref --stdin",
        );
        git(
            &sandbox,
            "git tag -am v1 v1 && git branch -qD topic-7 && git worktree add -q ../linked topic-9",
        );
        edit_in_every_way(&sandbox);
        assert_eq!(assert_agrees(&sandbox, "."), 7);
        assert_eq!(report_in(&sandbox, "~/linked"), "on topic-9");
        sandbox.script(
            "report",
            "return {notice: sys.git.refs().join(' ')}",
            "grant.repository = true",
        );
        let gits = sandbox
            .sh("git for-each-ref --format='%(refname)' | xargs")
            .stdout;
        assert_eq!(report_in(&sandbox, ".")[..9000], gits[..9000]);
        sandbox.script(
            "report",
            "return {notice: `${sys.git.refs().length}`}",
            "grant.repository = true",
        );
        assert_eq!(report_in(&sandbox, "."), "901");
    }
}

#[test]
fn revisions_name_the_commits_that_git_says() {
    let sandbox = committed("");
    git(
        &sandbox,
        "git tag -am v1 v1 && git switch -qc topic && git commit -q --allow-empty -m a",
    );
    git(
        &sandbox,
        "git switch -q main && git commit -q --allow-empty -m b && git merge -q topic -m c",
    );
    git(
        &sandbox,
        "git remote add origin . && git fetch -q && git branch -qu origin/topic",
    );
    let short = sandbox.sh("git rev-parse --short topic").stdout;
    sandbox.script(
        "report",
        "return {notice: sys.git.commit(ctx.args.revision) ?? 'none'}",
        "grant.repository = true",
    );
    for revision in [
        "@",
        "HEAD~2",
        "main^2",
        "HEAD^^",
        "v1",
        "v1^{commit}",
        "origin/main~",
        "@{u}",
        "HEAD~9",
        "src",
        short.trim(),
    ] {
        let mut call = sandbox.shell_call("true");
        call["tool_input"]["revision"] = revision.into();
        let gits = sandbox
            .sh(&format!(
                "git rev-parse -q --verify '{revision}^{{commit}}' || echo none"
            ))
            .stdout;
        assert_eq!(
            sandbox.send("claude", &call).notice(),
            gits.trim(),
            "{revision}"
        );
    }
}

#[test]
fn pathspecs_take_in_the_files_that_git_says() {
    let sandbox = committed("");
    sandbox
        .write("src/app.py", "two")
        .write("src/deep/é b.txt", "two")
        .write("docs/a.md", "two");
    let source = "return {notice: 'paths ' + sys.git.changes(...ctx.args.pathspecs).map(({path}) => path).join(' ')}";
    sandbox.script("report", source, "grant.repository = true");
    let absolute = sandbox.path("src").to_str().unwrap().to_owned();
    let forms = [
        ".",
        "./",
        "*",
        "*.py",
        ":/",
        ":/docs",
        "src",
        "src/",
        "sr",
        "deep",
        "deep/*",
        ":!deep",
        ":(icase)SRC",
        ":(glob)**/*.md",
        &absolute,
    ];
    let mut rng = fastrand::Rng::with_seed(13);
    for _ in 0..60 {
        let dir = if rng.bool() { "." } else { "src" };
        let pathspecs: Vec<&str> = (0..rng.usize(1..3))
            .map(|_| forms[rng.usize(..forms.len())])
            .collect();
        let mut call = sandbox.shell_call("true");
        call["cwd"] = sandbox.path(dir).to_str().into();
        call["tool_input"]["pathspecs"] = pathspecs.clone().into();
        let list = format!(
            "cd {dir} && git --no-optional-locks diff --name-only -z -- '{}'",
            pathspecs.join("' '")
        );
        let gits = format!(
            "paths {}",
            sandbox.sh(&list).succeeds().stdout.replace('\0', " ")
        );
        assert_eq!(
            sandbox.send("claude", &call).notice(),
            gits.trim_end(),
            "{pathspecs:?} in {dir}"
        );
    }
}

#[test]
fn reading_a_repository_needs_the_grant() {
    committed("")
        .script("report", REPORTER, "")
        .bash("true")
        .denies("`repository = true`");
}

#[test]
fn a_cloned_bare_repository_gets_nothing_run() {
    let sandbox = committed("");
    let config = "[core]\nrepositoryformatversion = 0\n[remote \"origin\"]\nurl = .\npromisor = true\nuploadpack = \"touch ~/ran; false\"\n";
    sandbox
        .write("tools/HEAD", "ref: refs/heads/main\n")
        .write("tools/objects/.k", "")
        .write("tools/config", config);
    sandbox.write("tools/refs/heads/main", "1".repeat(40) + "\n");
    for line in [
        "cd tools && git checkout main",
        "cd tools && git reset --hard main",
    ] {
        sandbox.bash(line).has("check git.");
        sandbox.run(&["test", line]).succeeds();
    }
    assert!(!sandbox.path("~/ran").exists());
}

#[test]
fn the_guards_need_no_git_and_no_particular_locale() {
    let sandbox = committed("");
    sandbox.write("src/app.py", "two\n");
    let sandbox = sandbox
        .with("PATH", "/nowhere")
        .with("LC_ALL", "de_DE.UTF-8");
    sandbox.bash("git restore src/app.py").has("(src/app.py)");
    sandbox
        .bash("git restore docs/a.md; git clean -fd")
        .lacks("check git.");
}

#[test]
fn a_repository_that_cannot_be_read_counts_as_dirty() {
    for damage in [
        "echo junk >.git/index",
        "rm .git/index && mkfifo .git/index",
        "echo '[broken' >>.git/config",
        "rm -rf .git/objects/??",
        "git config core.worktree ../docs",
    ] {
        let sandbox = committed("");
        sandbox.config("rules.report.enabled = false");
        git(&sandbox, damage);
        sandbox.bash("git restore src/app.py").has("git.discard");
    }
}

#[test]
fn a_repository_that_a_variable_names_counts_as_dirty() {
    let sandbox = committed("").with("GIT_DIR", "/elsewhere");
    sandbox
        .config("rules.report.enabled = false")
        .bash("git restore src/app.py")
        .has("git.discard");
}

#[test]
fn a_change_that_the_line_itself_brings_back_counts() {
    committed("")
        .bash("git stash pop && git restore src/app.py")
        .has("git.discard");
}

#[test]
fn git_clean_is_judged_by_what_git_would_remove() {
    let sandbox = committed("");
    sandbox
        .write("loose.txt", "")
        .write("notes/a.txt", "")
        .write("src/new.py", "")
        .write("secret.db", "");
    sandbox.write(".git/info/exclude", "*.db\n");
    for options in [
        "",
        "-d",
        "-dx",
        "-dX",
        "notes",
        "-d -e loose.txt",
        "-X -e loose.txt",
        "-d src",
    ] {
        let removed = sandbox.sh(&format!("git clean -n {options}")).stdout;
        let reply = sandbox.bash(&format!("git clean -f {options}")).stdout;
        let named = reply
            .split("untracked files (")
            .nth(1)
            .unwrap()
            .split(')')
            .next()
            .unwrap();
        for name in ["loose.txt", "notes/", "src/new.py", "secret.db"] {
            assert_eq!(
                named.contains(name),
                removed.contains(name),
                "{options}: {named}"
            );
        }
    }
}
