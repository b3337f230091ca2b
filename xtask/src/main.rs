//! Chores: `cargo xtask guests`, `package`, `bench`, `mix`, `scale`, `undo` and `masks`.

#[cfg(unix)]
mod bench;
mod guests;
mod masks;
#[cfg(unix)]
mod mix;
mod package;
#[cfg(unix)]
mod scale;
mod snapshot;
#[cfg(target_os = "linux")]
mod undo;

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail, ensure};

fn main() -> Result<()> {
    let words: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words.as_slice() {
        ["guests"] => guests::rebuild(),
        ["package", folder, url] => package::run(Path::new(folder), url),
        ["masks", program, folder] => masks::run(Path::new(program), Path::new(folder)),
        #[cfg(unix)]
        ["bench", program, rest @ ..] => bench::run(
            Path::new(program),
            rest.first().copied().unwrap_or_default(),
        ),
        #[cfg(unix)]
        ["mix", program, corpus] => mix::run(Path::new(program), Path::new(corpus)),
        #[cfg(unix)]
        ["scale", program] => scale::run(Path::new(program)),
        #[cfg(target_os = "linux")]
        ["undo", program, rest @ ..] => undo::run(
            Path::new(program),
            rest.first().copied().unwrap_or_default(),
        ),
        _ => bail!(
            "usage: cargo xtask guests | package FOLDER URL | bench PATH-TO-WASM-HOOK [ROW] | mix PATH-TO-WASM-HOOK CORPUS | scale PATH-TO-WASM-HOOK | undo PATH-TO-WASM-HOOK [PART] | masks PATH-TO-WASM-HOOK FOLDER"
        ),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is in the workspace")
}

/// Builds packages, and returns the folder that they land in.
fn cargo_build(
    target: Option<&str>,
    packages: &[&str],
    variables: &[(&str, String)],
) -> Result<PathBuf> {
    // A folder of its own, since other flags would otherwise rebuild the tests' guests.
    let folder = root().join("target/xtask");
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(root())
        .args(["build", "--quiet", "--profile", "guest", "--target-dir"])
        .arg(&folder)
        .envs(variables.iter().cloned());
    if let Some(target) = target {
        cargo.args(["--target", target]);
    }
    for package in packages {
        cargo.args(["--package", package]);
    }
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(folder.join(target.unwrap_or_default()).join("guest"))
}

/// Runs a program on an input, to its end.
fn feed(command: &mut Command, input: &str) -> Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    child
        .stdin
        .take()
        .context("no stdin")?
        .write_all(input.as_bytes())?;
    Ok(child.wait_with_output()?)
}
