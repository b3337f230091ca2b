//! `wasm-hook build`

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::terminal::out;
use crate::{
    home::Home,
    rules::{CachedRules, Selection, source},
    runtime::Runtime,
    system::{disk, programs},
};

const TARGET: &str = "wasm32-wasip2";
const WIT: &str = include_str!("../../wit/rule.wit");

#[derive(clap::Args)]
pub struct Args {
    /// The rule's folder: one with `Cargo.toml`, `rule.py`, `component.mjs` or `NAME.js`
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let folder = dunce::canonicalize(&args.folder)
        .with_context(|| format!("cannot open `{}`", args.folder.display()))?;
    let cases = disk::children(&folder).into_iter().find_map(|path| {
        Some(
            path.file_name()?
                .to_str()?
                .strip_suffix(".cases.toml")?
                .to_owned(),
        )
    });
    let name = cases.unwrap_or_else(|| {
        folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    let (scratch, mut rule) = (tempfile::tempdir()?, folder.join(format!("{name}.wasm")));
    let (wit, built) = (
        scratch.path().join("rule.wit"),
        scratch.path().join("rule.wasm"),
    );
    fs::write(&wit, WIT)?;
    if folder.join("Cargo.toml").exists() {
        fs::copy(cargo(&folder)?, &rule)?;
    } else if folder.join("rule.py").exists() {
        let mut command = tool("componentize-py", "pip install componentize-py", &folder)?;
        finish(
            command
                .arg("-d")
                .arg(&wit)
                .args(["-w", "rule", "componentize", "rule", "-o"])
                .arg(&built),
        )?;
        fs::copy(&built, &rule)?;
    } else if folder.join("component.mjs").exists() {
        let mut command = tool("jco", "npm install --global @bytecodealliance/jco", &folder)?;
        command.args([
            "componentize",
            "component.mjs",
            "--world-name",
            "rule",
            "--disable",
            "http",
            "fetch-event",
            "--wit",
        ]);
        finish(command.arg(&wit).arg("--out").arg(&built))?;
        fs::copy(&built, &rule)?;
    } else {
        rule = source::files_at(&folder)
            .into_iter()
            .next()
            .context("there is no rule to build here\nhint: `wasm-hook new NAME` makes one")?;
    }
    verify(home, &rule).with_context(|| format!("`{}` is not a working rule", rule.display()))?;
    out!(
        "`{}` is ready. `wasm-hook check` runs its cases.",
        rule.display()
    );
    Ok(())
}

fn tool(program: &str, installation: &str, folder: &Path) -> Result<Command> {
    let mut command = Command::new(
        programs::find(program, None)
            .with_context(|| format!("`{program}` is not on PATH\nhint: {installation}"))?,
    );
    command.current_dir(folder).stderr(Stdio::inherit());
    Ok(command)
}

fn finish(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let said: Vec<&str> = printed
        .lines()
        .filter(|line| !line.starts_with('{'))
        .collect();
    ensure!(
        output.status.success(),
        "the build failed\n{}",
        said.join("\n")
    );
    Ok(printed)
}

fn cargo(folder: &Path) -> Result<PathBuf> {
    const INSTALLATION: &str = "install Rust with rustup";
    let libraries = finish(tool("rustc", INSTALLATION, folder)?.args([
        "--print",
        "target-libdir",
        "--target",
        TARGET,
    ]))?;
    if !Path::new(libraries.trim()).exists() {
        bail!("this Rust has no `{TARGET}` target\nhint: rustup target add {TARGET}");
    }
    let messages = finish(tool("cargo", INSTALLATION, folder)?.args([
        "build",
        "--release",
        "--target",
        TARGET,
        "--message-format=json-render-diagnostics",
    ]))?;
    let mut files = messages
        .lines()
        .filter_map(|line| {
            serde_json::from_str::<Value>(line).ok()?["filenames"]
                .as_array()
                .cloned()
        })
        .flatten();
    let component = files.rfind(|file| file.as_str().is_some_and(|file| file.ends_with(".wasm")));
    Ok(component
        .as_ref()
        .and_then(Value::as_str)
        .context("cargo made no `.wasm` file\nhint: set `crate-type = [\"cdylib\"]` under `[lib]`")?
        .into())
}

/// Loads the rule against the world, and parses it if it is a script.
fn verify(home: &Home, path: &Path) -> Result<()> {
    let mut selection = Selection::new(&[path.to_owned()], None, None);
    selection.trusting = true;
    selection.unconfigured = true;
    let rule_set = CachedRules::load(home, selection)?.rule_set;
    Runtime::new(home).verify(rule_set.rules.first().context("it is missing")?)
}
