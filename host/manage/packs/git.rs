//! Reads a pack from a git repository, with the user's own `git` and logins.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};

use crate::{
    rules::packs::{self, Files},
    system::programs,
    text,
};

/// As in `https://host/guard.git#v1`, `git@host:guard` or `git+https://host/guard`.
pub fn is_repository(address: &str) -> bool {
    let url = address.split('#').next().unwrap_or(address);
    url.ends_with(".git")
        || ["git@", "git+", "ssh://"]
            .iter()
            .any(|start| url.starts_with(start))
}

/// The files and their commit. Nothing is checked out, so no filter or line-end setting changes them.
pub fn fetch(address: &str, commit: Option<&str>, base: &Path) -> Result<(Files, Option<String>)> {
    let (url, name) = address.split_once('#').unwrap_or((address, "HEAD"));
    let url = url.trim_start_matches("git+");
    let url = if url.contains(':') {
        url.into()
    } else {
        base.join(url).to_string_lossy().into_owned()
    };
    let program = programs::find("git", Some(base)).context("`git` is not installed")?;
    let scratch = tempfile::tempdir()?;
    let git = |args: &[&str]| {
        run(&program, scratch.path(), args)
            .with_context(|| format!("cannot fetch `{}`", text::one_line(&url, 200)))
    };
    git(&["init", "--quiet", "--bare"])?;
    git(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "--",
        &url,
        commit.unwrap_or(name),
    ])?;
    let commit = String::from_utf8(git(&["rev-parse", "FETCH_HEAD^{commit}"])?)?
        .trim()
        .to_owned();
    let tree = String::from_utf8(git(&["ls-tree", "-r", "-z", "--long", &commit])?)?;
    let entries: Vec<_> = tree
        .split('\0')
        .filter_map(|entry| entry.split_once('\t'))
        .collect();
    let has_rules_folder = entries.iter().any(|(_, path)| path.starts_with("rules/"));

    let mut files = Files::default();
    for (facts, path) in entries
        .into_iter()
        .filter(|(_, path)| Files::wants(path.as_ref()))
    {
        let path = match path.rsplit_once('/') {
            None if !has_rules_folder => format!("rules/{path}"),
            Some((part, _)) if packs::PARTS.contains(&part) => path.to_owned(),
            _ => continue,
        };
        let [mode, _, blob, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
            continue;
        };
        ensure!(
            mode.starts_with("100"),
            "the pack's `{}` is a link, so nothing was installed",
            text::one_line(&path, 200)
        );
        ensure!(
            size.parse::<u64>()? <= packs::MAX_SIZE.0,
            "the pack has more than {}, so nothing was installed",
            packs::MAX_SIZE
        );
        files.add(&path, git(&["cat-file", "blob", blob])?)?;
    }
    Ok((files, Some(commit)))
}

fn run(program: &Path, repository: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new(program);
    // A project chooses the address, so no transport that runs a program or sends in clear may be used.
    command
        .env("GIT_ALLOW_PROTOCOL", "https:ssh:file")
        .env("GIT_DIR", repository);
    let output = command.args(args).output().context("cannot run `git`")?;
    ensure!(
        output.status.success(),
        "{}",
        text::one_line(&String::from_utf8_lossy(&output.stderr), 400)
    );
    Ok(output.stdout)
}
