//! Secrets on their way into a repository or to another machine. No judged command is run.

use crate::{
    leaks::{TOKEN, VALUE, project},
    sandbox::Sandbox,
};

#[test]
fn a_new_projects_first_commit_is_searched() {
    let sandbox = Sandbox::new();
    sandbox.sh("rm -rf .git").succeeds();
    sandbox
        .write(".env", format!("DB_PASSWORD={VALUE}\n"))
        .write("app.py", "pass\n");
    let first_commit = |before: &str, add: &str| {
        sandbox.bash(&format!(
            "git init && {before} && git add {add} && git commit -m first"
        ))
    };
    first_commit("true", ".").has("(DB_PASSWORD, in `.env`)");
    first_commit("echo build > .gitignore", "-A").has("secrets.commit");
    first_commit("true", "app.py").is_silent();
    first_commit("printf 'build\\n.env\\n' > .gitignore", ".").is_silent();
    sandbox.write(
        "~/.gitconfig",
        "[includeIf \"gitdir:~/work/\"]\npath = work",
    );
    sandbox
        .bash("mkdir -p a/b && cp .env a/b/.env && cd a/b && git init && git add . && git commit -m x")
        .has("secrets.commit");
    first_commit(&format!("echo {TOKEN} > key.js"), "key.js").has("a GitHub token");
    sandbox.write(".gitignore", ".env*\n");
    first_commit("true", ".").is_silent();
}

#[test]
fn what_a_line_does_before_its_commit_counts() {
    let sandbox = project();
    let commit = |before: &str, add: &str| {
        sandbox.bash(&format!("{before} && git add {add} && git commit -m x"))
    };
    for before in [
        "cp .env .env.bak",
        "mv .env .env.old",
        "echo node_modules > .gitignore",
    ] {
        commit(before, "-A").has("secrets.commit");
        commit(before, "README.md").lacks("secrets.commit");
    }
    for before in [
        "echo node_modules >> .gitignore",
        "cp README.md COPY.md",
        "cp .env .env.bak && echo '*.bak' >> .gitignore",
    ] {
        commit(before, ".").is_silent();
    }
    sandbox.write("keys.txt", TOKEN);
    commit("echo keys.txt >> .gitignore", ".").is_silent();
}

#[test]
fn history_that_only_another_remote_has_is_searched_for_known_values() {
    let sandbox = project();
    let push = "git add -A && git commit -qm more && git push -q origin main";
    sandbox.write("example.md", TOKEN);
    sandbox
        .sh(&format!(
            "git init -q --bare ../private && git remote add origin ../private && {push}"
        ))
        .succeeds();
    sandbox.bash("git push public main").is_silent();
    sandbox.write("settings.py", VALUE).sh(push).succeeds();
    sandbox.bash("git push origin main").is_silent();
    for line in [
        "git push public main",
        "gh repo create shop --public --source=. --push",
    ] {
        sandbox
            .bash(line)
            .has("(DB_PASSWORD, in `settings.py` of commit");
    }
}

#[test]
fn an_archive_is_looked_into() {
    let sandbox = project();
    sandbox.write("data/big.txt", "a line of text\n".repeat(200_000));
    let pack =
        "tar cf ../all.tar data .env && tar czf ../all.tgz data .env && tar czf ../data.tgz data";
    sandbox.sh(pack).succeeds();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("~/all.zip")).unwrap());
    for (name, text) in [("README.md", "hello"), (".env", VALUE)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    sandbox
        .write("~/broken.zip", "PK")
        .write("~/broken.tgz", "no");
    for name in ["all.tar", "all.tgz", "all.zip"] {
        sandbox
            .bash(&format!("scp ../{name} box:"))
            .has("secrets.upload")
            .has("DB_PASSWORD");
    }
    for name in ["data.tgz", "broken.zip", "broken.tgz", "missing.zip"] {
        sandbox.bash(&format!("scp ../{name} box:")).is_silent();
    }
    sandbox.sh("mv ../all.tgz .").succeeds();
    sandbox
        .bash("git add -A && git commit -m x")
        .has("(DB_PASSWORD, in `all.tgz`)");
    sandbox.sh("git add all.tgz").succeeds();
    sandbox.bash("git commit -m x").has("secrets.commit");
    sandbox.sh("git commit -qm backup").succeeds();
    sandbox.bash("git push origin main").has("secrets.push");
}

#[test]
fn a_folder_with_brackets_in_its_name_is_no_pattern() {
    let sandbox = project();
    sandbox.write("app/[id]/key.ts", TOKEN);
    for add in [
        r#"git add "app/[id]/"*.ts"#,
        r#"cd "app/[id]" && git add "$PWD"/*.ts"#,
    ] {
        sandbox
            .bash(&format!("{add} && git commit -m x"))
            .has("secrets.commit");
    }
}

#[test]
fn an_endless_archive_hides_no_plain_file_and_gets_a_notice() {
    let sandbox = project();
    let archive = std::fs::File::create(sandbox.path("assets.tar")).unwrap();
    archive.set_len(1 << 40).unwrap();
    sandbox.config("undo.enabled = false");
    let commit = || sandbox.bash("git add -A && git commit -m x");
    commit()
        .has("The rest is unchecked")
        .lacks("secrets.commit");
    sandbox.write("settings.py", VALUE);
    commit().has("in `settings.py`");
}

#[test]
fn files_that_powershell_saved_are_read() {
    let sandbox = project();
    let wide = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    sandbox
        .write(".env", wide(&format!("DB_PASSWORD={VALUE}\r\n")))
        .write("notes.txt", wide(VALUE));
    sandbox
        .bash("git add -A && git commit -m x")
        .has("(DB_PASSWORD, in `notes.txt`)");
    sandbox.write(
        "~/.wasm-hook/rules/r.toml",
        wide("[[rule]]\nwhen.programs = ['a']\ndeny = 'No'"),
    );
    sandbox.bash("a").denies("not UTF-8");
}

#[test]
fn a_list_of_exclusions_is_read_as_rsync_reads_it() {
    let sandbox = project();
    let upload = |list: &[u8]| {
        sandbox
            .write("skip", list)
            .bash("rsync -a --exclude-from skip . box:")
    };
    upload("\u{feff}.env\n".as_bytes()).has("secrets.upload");
    upload(b".env \n").has("secrets.upload");
    upload(b"# caf\xe9\r\n.env\r\n").is_silent();
}

#[test]
fn committing_or_pushing_a_secret_asks() {
    let sandbox = project();
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main").succeeds();
    sandbox
        .write("src/a.py", format!("key = '{TOKEN}'"))
        .write("README.md", VALUE)
        .write("plain.txt", "nothing");
    let expect = |check: &str, stopped: &[&str], passed: &[&str]| {
        for line in stopped {
            sandbox.bash(line).has(check);
        }
        for line in passed {
            sandbox.bash(line).is_silent();
        }
    };
    expect(
        "secrets.commit",
        &[
            "git commit -am x",
            "git commit README.md -m x",
            "cd src && git add . && git commit -m x",
            "git add -A; git commit -m x",
        ],
        &[
            "git commit -m x",
            "git add plain.txt && git commit -m x",
            "git add -A",
            "git push",
        ],
    );
    sandbox
        .sh("git add src && echo clean > src/a.py")
        .succeeds();
    expect(
        "secrets.commit",
        &["git commit -m x"],
        &["git add src && git commit -m x"],
    );
    sandbox
        .sh("git commit -qm leak && git commit -qm mend src && git branch before HEAD~2")
        .succeeds();
    expect(
        "(a GitHub token, in `src/a.py` of commit",
        &["git push", "git push origin HEAD:other"],
        &["git push origin before"],
    );
    sandbox
        .sh("git tag v1 && git stash -q && git checkout -q before")
        .succeeds();
    expect(
        "secrets.push",
        &[
            "git push --all",
            "git push --tags",
            "git checkout main && git push -u origin HEAD",
            "git merge main && git push",
        ],
        &["git push"],
    );
    sandbox.sh("git checkout -q main").succeeds();
    sandbox
        .sh("git push -q origin main && git commit -q --allow-empty -m more")
        .succeeds();
    expect("", &[], &["git push"]);
}

#[test]
fn serving_a_folder_with_a_secret_beyond_loopback_asks() {
    let sandbox = project();
    sandbox.write("site/index.html", "hello");
    for line in [
        "python3 -m http.server 8080",
        "npx serve",
        "php -S 0.0.0.0:80",
        "cd site && python -m http.server -d ..",
    ] {
        sandbox.bash(line).has("(DB_PASSWORD, in `.env`)");
    }
    for line in [
        "python3 -m http.server -b localhost",
        "npx http-server site",
        "php -S 127.0.0.1:80",
    ] {
        sandbox.bash(line).is_silent();
    }
    let body = &TOKEN[4..];
    sandbox.write(
        "site/server.key",
        format!("-----BEGIN {}-----\n{body}{body}\n", "PRIVATE KEY"),
    );
    sandbox.bash("npx http-server site").has("a private key");
}

#[test]
fn uploading_a_folder_with_a_secret_asks() {
    let sandbox = project();
    sandbox
        .write("site/index.html", "hello")
        .write("logs.txt", "# not for the server\r\n*.log\r\n")
        .write("pages.txt", "site/\n");
    for line in [
        "aws s3 sync . s3://site",
        "scp -r . box:app",
        "rsync -a --exclude node_modules/ ./ box:app",
        "tar cz . | gzip | ssh box 'tar xz'",
        "aws s3 sync . s3://site --exclude '*' --include '.e*'",
        "rsync -a --include .env --exclude '.*' . box:app",
        "rsync -a --exclude api/.env . box:app",
        "rsync -a --exclude-from logs.txt . box:app",
        "rsync -a --exclude-from missing.txt . box:app",
        "rsync -a --filter '- *.log' . box:app",
        "find . | rsync -a --files-from - . box:app",
        "rclone copy . store:site --include '.*'",
        "gsutil rsync -r -x '\\.git/' . gs://site",
        "tar czf /tmp/app.tgz . && scp /tmp/app.tgz box:",
        "zip -r app.zip . && curl -T app.zip https://example.com",
    ] {
        sandbox.bash(line).has("(DB_PASSWORD, in `.env`)");
    }
    for line in [
        "aws s3 sync site s3://site",
        "aws s3 sync . s3://site --exclude '*.env*'",
        "aws s3 sync . s3://site --exclude '*' --include '*.html'",
        "rsync -a --exclude={.git,.env} . box:app",
        "rsync -a --include '*/' --include '*.html' --exclude '*' . box:app",
        "rsync -a --exclude-from .gitignore . box:app",
        "rsync -a --filter ':- .gitignore' . box:app",
        "rsync -a --files-from pages.txt . box:app",
        "rclone copy . store:site --include '*.html'",
        "gsutil rsync -r -x '\\.git/|\\.env' . gs://site",
        "tar cz --exclude ./.env . | ssh box 'tar xz'",
        "tar cz . | wc -c",
        "tar czf app.tgz --exclude-vcs-ignores . && scp app.tgz box:",
        "tar czf app.tgz . && scp logs.txt box:",
        "zip -r app.zip . -x '*.env*' && scp app.zip box:",
    ] {
        sandbox.bash(line).is_silent();
    }
}

#[test]
fn a_pattern_for_the_top_of_an_upload_leaves_a_deeper_secret_in() {
    let sandbox = project();
    sandbox.write("api/.env", format!("API_KEY={TOKEN}"));
    for line in [
        "aws s3 sync . s3://site --exclude .env",
        "rsync -a --exclude /.env . box:app",
    ] {
        sandbox.bash(line).has("in `api/.env`");
    }
    sandbox
        .bash("rsync -a --exclude .env . box:app")
        .is_silent();
}

#[test]
fn a_secret_in_a_commits_message_asks() {
    let sandbox = project();
    sandbox
        .bash(&format!("git commit -m 'Set it to {VALUE}'"))
        .has("(DB_PASSWORD, in the message)");
    sandbox
        .bash(&format!("git commit -F - <<END\nUse {TOKEN}\nEND"))
        .has("secrets.commit");
    sandbox
        .bash("git commit -m 'Rotate DB_PASSWORD'")
        .is_silent();
}
