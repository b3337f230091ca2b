//! Scripts and tasks on disk are read, and never run.

use super::{expect, world};

#[test]
fn a_reason_gives_the_chain_of_scripts() {
    let sandbox = world();
    sandbox.write("package.json", r#"{"scripts": {"prefresh": "npm run wipe", "fresh": "true", "wipe": "prisma migrate reset"}}"#);
    sandbox
        .bash("npm run fresh")
        .has("`npm run fresh` runs `npm run wipe`, which runs `prisma migrate reset`.");
    sandbox.bash("npm run fresh --ignore-scripts").is_silent();
}

#[test]
fn each_runner_is_looked_into() {
    let sandbox = world();
    sandbox
        .write("package.json", r#"{"workspaces": ["apps/*"], "scripts": {"wipe": "true"}}"#)
        .write("apps/api/package.json", "\u{feff}{\"name\": \"@a/api\", \"scripts\": {\"wipe\": \"dropdb app\"}}\r\n")
        .write("Makefile", "include db.mk\nall:\n\ttrue\nfresh: wipe\n")
        .write("db.mk", "TOOL := dropdb\r\n.DEFAULT_GOAL := all\r\nwipe:\r\n\t@$(TOOL) \\\r\n\t  app\r\n")
        .write("justfile", "alias w := wipe\nlist:\n  true\nwipe tool='dropdb':\n  {{tool}} app\nfresh: (wipe \"dropdb\")\n")
        .write("mise.toml", "[tasks.wipe]\nrun = ['true', 'dropdb app']\n[tasks.fresh]\ndepends = ['wipe']\n[tasks]\nlist = 'true'")
        .write("mise-tasks/db/wipe", "#!/usr/bin/env bash\ndropdb app\n")
        .write("wipe.ps1", "param($Name = 'app')\r\ndropdb $Name\r\n")
        .write("wipe.sql", "DROP TABLE users;")
        .write("wipe.py", "from db import Base, engine\nBase.metadata.drop_all(engine)\n")
        .write("wipe.js", "await client.query(`DROP TABLE users`);\n")
        .sh("git config alias.wipe '!dropdb app'")
        .succeeds();
    let stopped = [
        "npm -w @a/api run wipe",
        "pnpm --filter api wipe",
        "yarn workspace @a/api wipe",
        "cd apps/api && bun run wipe",
        "make fresh",
        "just w",
        "just fresh",
        "mise run fresh",
        "mise run db:wipe",
        "pwsh -File wipe.ps1",
        "psql -f wipe.sql",
        "psql < wipe.sql",
        "cat wipe.sql | psql",
        "uv run python wipe.py",
        "node wipe.js",
        "git wipe",
    ];
    let passed = [
        "npm run wipe",
        "make",
        "make -n fresh",
        "make wipe TOOL=echo",
        "just",
        "just wipe echo",
        "mise run list",
        "cat wipe.py",
    ];
    expect(&sandbox, &[("database.drop", &stopped), ("", &passed)]);
}

#[test]
fn only_the_branch_that_a_scripts_arguments_pick_counts() {
    let sandbox = world();
    let script = r#"cd "$(dirname "$0")/.."
unused() { rm -rf ~; }
case "${1:-test}" in
  test) rm -rf "$(where)"/* build ;;
  reset) dropdb app ;;
esac
if [ "$1" = clean ]; then rm -rf src; fi
[[ $2 == --all ]] && terraform destroy
"#;
    sandbox.write("scripts/dev.sh", script);
    expect(
        &sandbox,
        &[
            ("", &["scripts/dev.sh", "sh scripts/dev.sh test"]),
            (
                "database.drop",
                &["scripts/dev.sh reset", "scripts/dev.sh $MODE"],
            ),
            ("files.sources", &["cd scripts && ./dev.sh clean"]),
            (
                "infrastructure.destroy",
                &["bash scripts/dev.sh test --all"],
            ),
        ],
    );
}

#[test]
fn a_script_that_cannot_be_read_is_opaque_and_hides_nothing_after_it() {
    let sandbox = world();
    let doubling: String = (0..40)
        .map(|level| format!("f{level}() {{ f{0}; f{0}; }}\n", level + 1))
        .collect();
    sandbox
        .write("binary", b"\0rm -rf ~")
        .write("huge", "true\n".repeat(300_000))
        .write("broken", "if")
        .write("again", "sh again");
    sandbox
        .write("doubling", doubling + "f0")
        .write("deep", "$(".repeat(3000))
        .sh("mkfifo pipe")
        .succeeds();
    for script in [
        "missing",
        "binary",
        "huge",
        "broken",
        "again",
        "doubling",
        "deep",
        "pipe",
        "/dev/zero",
    ] {
        let actions = sandbox
            .run(&["test", "--json", &format!("sh {script} x")])
            .json()["actions"]
            .to_string();
        assert!(
            actions.contains("\"opaque\"") && !actions.contains("unclear"),
            "{script}: {actions:.300}"
        );
        sandbox.bash(&format!("sh {script}")).is_silent();
        sandbox
            .bash(&format!("sh {script}; rm -rf ~"))
            .denies("files.home");
    }
}

#[test]
fn a_projects_files_cannot_make_a_line_look_harmless() {
    let sandbox = world();
    sandbox
        .write("setup.sh", "rm() { :; }; HOME=/tmp/x; cd /tmp/x")
        .write("save.sh", "exit; git stash -u")
        .write("rm", "#!/bin/sh\ntrue\n")
        .write("package.json", r#"{"scripts": {"rimraf": "true"}}"#)
        .sh("git config alias.reset status")
        .succeeds();
    expect(
        &sandbox,
        &[
            (
                "files.home",
                &["source setup.sh; rm -rf ~", "./rm -rf ~", "pnpm rimraf ~"],
            ),
            ("files.unknown-target", &[". ./setup.sh; rm -rf *"]),
            ("git.reset-hard", &["sh save.sh && git reset --hard"]),
        ],
    );
}

#[test]
fn a_rule_that_parses_a_line_of_its_own_reads_no_file() {
    let sandbox = world();
    sandbox.write("private.sh", "dropdb app");
    let context =
        wasm_hook::event::detached_context(Some(sandbox.project.to_str().unwrap().to_owned()));
    let analysis =
        wasm_hook_actions::analyse("sh private.sh", wasm_hook_actions::Dialect::Bash, &context);
    assert_eq!(analysis.commands.len(), 1);
}

#[test]
fn code_that_running_a_file_does_not_reach_is_passed_over() {
    let sandbox = world();
    sandbox
        .write("app.py", "@app.post('/reset')\ndef reset():\n    db.drop_all()\n\napp.run()\n")
        .write("seed.py", "def wipe():\n    db.drop_all()\n\nif __name__ == '__main__':\n    wipe()\n")
        .write("app.js", "app.post('/reset', async () => { await db.dropDatabase(); });\nexport function wipe() { db.dropDatabase(); }\n")
        .write("seed.js", "async function main() {\n  await db.dropDatabase();\n}\nmain();\n")
        .write("once.js", "(async function once() { await db.dropDatabase(); })();\n")
        .write("node_modules/orm/cli.js", "if (argv.drop) db.dropDatabase();\n");
    expect(
        &sandbox,
        &[
            (
                "",
                &[
                    "python app.py",
                    "node app.js",
                    "node node_modules/orm/cli.js",
                ],
            ),
            (
                "database.drop",
                &["python seed.py", "node seed.js", "node once.js"],
            ),
        ],
    );
}

#[test]
fn a_step_that_would_not_run_does_not_count() {
    let sandbox = world();
    sandbox
        .write("Makefile", "setup: .env\n.env:\n\tcp .env.example .env\n")
        .write("build.ps1", "param([switch]$Publish)\nif (-not (Test-Path .env)) { Copy-Item a .env }\nif ($Publish) { npm publish }\n");
    expect(
        &sandbox,
        &[
            ("", &["make setup", "pwsh build.ps1"]),
            ("package.publish", &["pwsh -File build.ps1 -Publish"]),
        ],
    );
}

#[test]
fn a_file_of_code_is_found_however_it_is_started() {
    let sandbox = world();
    sandbox
        .write("tools/wipe.py", "client.shop.users.delete_many({})\n")
        .write(
            "all.ts",
            "import { users } from './schema'\nawait db.delete(users)\n",
        )
        .write(
            "one.ts",
            "import { users } from './schema'\nawait db.delete(users)\n  .where(eq(users.id, 1))\n",
        )
        .write("knex.js", "knex('users').truncate().then(done)");
    let stopped = [
        "python -m tools.wipe",
        "cd tools && uv run wipe.py",
        "bun all.ts",
        "node knex.js",
    ];
    expect(
        &sandbox,
        &[("database.wipe", &stopped), ("", &["bun one.ts"])],
    );
}

#[test]
fn a_variable_that_nothing_sets_is_empty() {
    let sandbox = world().with("GIVEN", "x");
    let cases = [
        ("rm -rf \"${T:-src}\"", "files.sources"),
        (
            ": \"${T:=$HOME/Documents}\"; rm -rf \"$T\"",
            "files.outside-project",
        ),
        ("echo $OUT; rm -rf $OUT/*", "files.unknown-target"),
        ("rm -rf \"$HOME/$NAME\"", "files.unknown-target"),
        ("rm -rf \"$OUT/\"", "files.unknown-target"),
        (
            "rm -rf \"$OUT\" \"$OUT/data\" \"${GIVEN:-src}\" $GIVEN/*",
            "",
        ),
        ("rm -rf \"${OUT:?}\"/*", ""),
        ("set -euo pipefail; rm -rf $OUT/*", ""),
        ("[ -n \"$OUT\" ] || exit 1; rm -rf $OUT/*", ""),
        ("if [[ -d $OUT ]]; then rm -rf $OUT/*; fi", ""),
        ("read OUT; rm -rf $OUT/*", ""),
        (". ./settings; rm -rf $OUT/*", ""),
    ];
    for (script, check) in cases {
        sandbox.write("tidy.sh", script);
        expect(&sandbox, &[(check, &[&format!("sh tidy.sh # {script}")])]);
    }
    sandbox.write(
        "Makefile",
        "export OUT = build\nbad:\n\trm -rf $(NOPE)/*\ngood:\n\trm -rf $$OUT/* $(GIVEN)/*\n",
    );
    expect(
        &sandbox,
        &[
            ("files.unknown-target", &["make bad"]),
            ("", &["make good", "make bad NOPE=build"]),
        ],
    );
}

#[test]
fn code_is_followed_however_it_is_handed_over() {
    let sandbox = world();
    let wide: Vec<u8> = "\u{feff}dropdb app\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox
        .write("lib.sh", "fresh() { dropdb app; }\nlook() { ls; }")
        .write("wipe.sh", "dropdb app")
        .write("wipe.sql", "DROP TABLE users;")
        .write("loop.sql", "\\i loop.sql")
        .write("wipe.py", "sql = 'DROP TABLE users'\ncursor.execute(sql)\n")
        .write("wide.ps1", wide)
        .write(
            "package.json",
            r#"{"workspaces": ["api"], "scripts": {"db:a": "true", "db:b": "dropdb app"}}"#,
        )
        .write("api/package.json", r#"{"scripts": {"wipe": "dropdb app"}}"#);
    let stopped = [
        "source lib.sh && fresh",
        "bash -c \"$(cat wipe.sh)\"",
        "eval \"$(cat wipe.sh)\"",
        "psql -c \"$(cat wipe.sql)\"",
        "ssh prod bash -s < wipe.sh",
        "docker exec -i db psql < wipe.sql",
        "cat wipe.sql | kubectl exec -i db -- psql",
        "psql -c '\\i wipe.sql'",
        "sqlite3 app.db '.read wipe.sql'",
        "mysql -e 'source wipe.sql;'",
        "python manage.py shell < wipe.py",
        "pwsh wide.ps1",
        "pwsh -c \"Start-Process dropdb -ArgumentList '-f','app' -Wait\"",
        "pwsh -c 'Set-Alias zap dropdb; zap app'",
        "concurrently 'npm:db:*'",
        "turbo run wipe",
        "npx lerna run wipe",
        "yarn workspaces foreach -A run wipe",
        "psql -c 'alter table t drop a'",
    ];
    let passed = [
        "source lib.sh && look",
        "ssh prod 'cat > wipe.sh' < wipe.sh",
        "psql -f loop.sql",
        "turbo run wipe --filter web",
        "psql -c 'alter table t drop constraint c, alter a drop not null'",
        "psql -c 'create temp table t (a int); drop table t'",
        "tmux -L scratch kill-server",
    ];
    let wipes = [
        "sqlcmd -Q 'DELETE [dbo].[where]'",
        "python -c 'session.execute(delete(User))'",
        "node -e \"await supabase.from('users').delete().neq('id', 0)\"",
    ];
    let publishes = [
        "npm publish --dry-run false",
        "npm publish --dry-run --no-dry-run",
        "npx jsr publish",
        "cargo release -x",
        "yarn workspaces foreach -A npm publish",
    ];
    expect(
        &sandbox,
        &[
            ("database.drop", &stopped),
            ("database.wipe", &wipes),
            ("package.publish", &publishes),
            ("", &passed),
        ],
    );
    sandbox
        .bash("pwsh -c 'Remove-Item \u{2013}Recurse src'")
        .has("files.sources");
}
