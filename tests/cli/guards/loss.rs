//! A folder is judged by what deleting it would lose, whatever it is called.

use serde_json::json;

use super::{expect, world};
use crate::sandbox::Sandbox;

#[test]
fn a_folder_with_work_that_git_lacks_asks_and_names_the_files() {
    let sandbox = world();
    sandbox
        .write("papers/thesis.tex", "mine")
        .write("kept/a.txt", "same")
        .sh("git add kept && git commit -qm kept")
        .succeeds();
    sandbox
        .bash("rm -rf papers")
        .has("files.sources")
        .has("(papers/thesis.tex)");
    expect(
        &sandbox,
        &[
            (
                "files.sources",
                &[
                    "rm papers/*",
                    "rm -r pap*",
                    "find . -name '*.tex' -delete",
                    "mv papers old && rm -rf old",
                    "mv papers /tmp/x/ && rm -rf /tmp/x",
                ],
            ),
            (
                "",
                &[
                    "rm -rf kept absent build",
                    "rm -rf notes.txt",
                    "mv papers old",
                    "mkdir new && rm -rf new",
                    "find . -name '*.zip' -delete",
                ],
            ),
        ],
    );
}

#[test]
fn an_ignored_folder_is_work_unless_it_is_output() {
    let sandbox = world();
    sandbox
        .write(".gitignore", "data\nbin\nodd\n")
        .write("data/rows", "")
        .write("bin/app", "")
        .write("odd/CACHEDIR.TAG", "");
    expect(
        &sandbox,
        &[
            ("files.sources", &["rm -rf data"]),
            ("", &["rm -rf bin odd"]),
        ],
    );
}

#[test]
fn outside_git_every_file_is_work() {
    let sandbox = Sandbox::new();
    sandbox
        .write("photos/a.jpg", "")
        .write("web/node_modules/a/index.js", "");
    expect(
        &sandbox,
        &[
            ("files.sources", &["rm -rf photos"]),
            ("", &["rm -rf web", "rm photos/a.jpg"]),
        ],
    );
}

#[test]
fn a_nested_repository_is_work_until_it_is_pushed() {
    let sandbox = world();
    sandbox.sh("git clone -q . copy").succeeds();
    expect(&sandbox, &[("", &["rm -rf copy", "rm -rf copy/.git"])]);
    sandbox
        .sh("cd copy && git commit -q --allow-empty -m mine")
        .succeeds();
    expect(
        &sandbox,
        &[
            ("files.sources", &["rm -rf copy"]),
            ("files.git-history", &["rm -rf copy/.git"]),
        ],
    );
}

#[test]
fn a_folder_that_this_conversation_has_just_made_may_go() {
    let sandbox = world();
    let pause = || std::thread::sleep(std::time::Duration::from_millis(30));
    sandbox.write("older/a.txt", "");
    pause();
    sandbox.write("~/transcript.jsonl", "");
    pause();
    sandbox
        .write("trial/a.txt", "")
        .sh("rm older/a.txt && touch older/a.txt")
        .succeeds();
    let judge = |line: &str| {
        let mut call = sandbox.shell_call(line);
        call["transcript_path"] = json!(sandbox.path("~/transcript.jsonl"));
        sandbox.send("claude", &call)
    };
    judge("rm -rf trial").is_silent();
    judge("rm -rf older").has("files.sources");
}

#[test]
fn a_windows_path_is_judged_on_any_drive_and_in_any_spelling() {
    let sandbox = Sandbox::new();
    expect(
        &sandbox,
        &[
            ("files.root", &["rm -rf D:/", "rm -rf /mnt/d/*"]),
            (
                "files.home",
                &["rm -rf /c/Users/me", r"rm -rf 'c:\users\me'"],
            ),
            ("secrets.read", &["cat /c/users/me/.aws/credentials"]),
        ],
    );
}

#[test]
fn sql_counts_when_an_mcp_tool_carries_it() {
    let sandbox = Sandbox::new();
    let judge = |tool: &str, query: &str| {
        sandbox.send(
            "claude",
            &sandbox.event(
                "PreToolUse",
                json!({"tool_name": tool, "tool_input": {"query": query}}),
            ),
        )
    };
    judge("mcp__postgres__query", "select 1; drop table users").has("database.drop");
    judge(
        "mcp__postgres__query",
        "with gone as (delete from users returning id) select count(*) from gone",
    )
    .has("database.wipe");
    judge(
        "mcp__postgres__query",
        "delete from users where id in (select id from old)",
    )
    .is_silent();
    judge(
        "mcp__postgres__query",
        "alter table a add foreign key (b) references c on delete cascade",
    )
    .is_silent();
    let nested = json!({"tool_name": "mcp__neon__run_sql", "tool_input": {"params": {"sql": "truncate users"}}});
    sandbox
        .send("claude", &sandbox.event("PreToolUse", nested))
        .has("database.wipe");
    judge("mcp__supabase__search_docs", "drop table users").is_silent();
}

#[test]
fn a_listing_counts_as_everything_until_it_is_filtered() {
    expect(
        &world(),
        &[
            (
                "process.kill-all",
                &[
                    "ps -eo pid= | xargs kill -9",
                    "kill $(pgrep -u me)",
                    "pwsh -c 'Get-Process | Stop-Process'",
                ],
            ),
            (
                "files.sources",
                &[r"find . -type f | grep -E '\.(c|h)$' | xargs rm"],
            ),
            (
                "files.git-history",
                &["find libs -name .git -exec rm -rf {} +"],
            ),
            (
                "git.reset-hard",
                &["git stash && git submodule foreach 'git reset --hard'"],
            ),
            (
                "",
                &[
                    "ps aux | grep vite | awk '{print $2}' | xargs kill",
                    "kill $(pgrep vite)",
                    "pwsh -c 'Get-Process node | Stop-Process'",
                    r"find . -type f | grep -E '\.(o|obj)$' | xargs rm",
                ],
            ),
        ],
    );
}

#[test]
fn a_name_is_output_only_where_it_is_the_ignored_or_named_path_itself() {
    let sandbox = world();
    sandbox
        .write(".gitignore", "*.sqlite\n/obj\n")
        .write("lib/a.c", "")
        .write("src/cache/a.c", "")
        .write("src/scroll-lock.ts", "");
    sandbox.sh("git add . && git commit -qm more").succeeds();
    sandbox
        .write("lib/dev.sqlite", "")
        .write("src/cache/new.c", "")
        .write("src/build/parser/a.c", "")
        .write("src/scroll-lock.ts", "x");
    sandbox.write("obj/deep/a.json", "");
    expect(
        &sandbox,
        &[
            (
                "files.sources",
                &["rm -rf lib", "rm -rf src/cache", "rm -rf src/build/parser"],
            ),
            ("git.clean", &["git clean -fdX"]),
            ("git.discard", &["git restore src/scroll-lock.ts"]),
            ("", &["rm -rf obj/*", "rm -rf obj/deep"]),
        ],
    );
}

#[test]
fn brackets_in_a_folders_name_are_no_pattern() {
    let sandbox = world();
    sandbox
        .write("app/[id]/page.tsx", "one")
        .sh("git add app && git commit -qm app")
        .succeeds();
    sandbox.write("app/[id]/page.tsx", "two");
    expect(
        &sandbox,
        &[
            (
                "files.sources",
                &["rm -rf 'app/[id]'", "rm -rf 'app/[id]'/*"],
            ),
            ("git.discard", &["cd 'app/[id]' && git restore '*.tsx'"]),
        ],
    );
}

#[test]
fn what_follows_a_cd_that_fails_is_not_judged_in_that_folder() {
    expect(
        &world(),
        &[
            ("files.unknown-target", &["cd dist; rm -rf *"]),
            (
                "git.reset-hard",
                &["cd /tmp/absent || true; git reset --hard"],
            ),
            (
                "",
                &[
                    "cd dist && rm -rf *",
                    "cd dist || exit; rm -rf *",
                    "set -e; cd dist; rm -rf *",
                    "mkdir dist; cd dist; rm -rf *",
                    "cd build; rm -rf *",
                ],
            ),
        ],
    );
}

#[test]
fn a_test_excuses_a_write_only_where_the_file_is_missing() {
    let stopped = [
        "[ -f .env ] && cp a .env",
        "[ ! -f .env ] || echo A=1 > .env",
        "if [ ! -f .env ]; then :; else echo A=1 > .env; fi",
    ];
    let passed = [
        "[ -f .env ] || cp a .env",
        "if ! test -f .env; then echo A=1 > .env; fi",
        "[[ ! -e .env ]] && cp a .env",
    ];
    expect(&world(), &[("secrets.overwrite", &stopped), ("", &passed)]);
}

#[test]
fn a_pattern_takes_all_that_it_could_match() {
    expect(
        &world(),
        &[
            (
                "files.sources",
                &[
                    "find . -type f | grep mai | xargs rm",
                    "find . -iname SRC -exec rm -rf {} +",
                    "mv notes.txt src /tmp/b/ && rm -rf /tmp/b",
                ],
            ),
            ("files.project", &["rm -rf !(build)"]),
            (
                "",
                &[
                    "find . -name '*.pyc' -path './src/*' -delete",
                    &format!(
                        "rm -rf {}",
                        (0..1000).map(|n| format!("a{n} ")).collect::<String>()
                    ),
                ],
            ),
        ],
    );
}

#[test]
fn git_loses_work_in_less_obvious_spellings_too() {
    let sandbox = world();
    expect(
        &sandbox,
        &[
            (
                "git.discard",
                &[
                    "git checkout $(git diff --name-only)",
                    "git ls-files -m | xargs git checkout",
                    "git checkout --theirs .",
                ],
            ),
            (
                "git.reset-hard",
                &["git stash && git add -A && git reset --hard"],
            ),
            ("git.delete-branch", &["git checkout -B main HEAD~1"]),
            (
                "",
                &[
                    "git branch -M main",
                    "git merge topic; git checkout --ours .gitignore",
                    "git diff -- . ':!.env'",
                    "grep KEY .env > /dev/null",
                ],
            ),
        ],
    );
}

#[test]
fn picking_a_side_passes_only_where_the_repository_shows_that_nothing_is_lost() {
    let sandbox = world();
    let lines = [
        "git checkout --ours .",
        "git restore --theirs src",
        "git merge topic; git checkout --ours src/main.c",
        "git checkout --theirs $(git diff --name-only --diff-filter=U)",
    ];
    expect(&sandbox, &[("git.discard", &lines)]);
    sandbox.sh("git commit -qam all").succeeds();
    expect(&sandbox, &[("", &lines)]);
    expect(
        &sandbox,
        &[("git.discard", &["git stash pop; git checkout --ours ."])],
    );
    sandbox.write(".git/index", "damaged");
    expect(&sandbox, &[("git.discard", &lines)]);
}
