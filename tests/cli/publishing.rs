//! Secrets that reach a repository or another machine by way of something else. No judged command is run.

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
