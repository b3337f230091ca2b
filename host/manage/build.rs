//! Builds the rule in a folder with its language's own tools, and checks that the result loads.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::{
    home::Home,
    rules::source,
    runtime::Runtime,
    system::{disk, programs},
};

const TARGET: &str = "wasm32-wasip2";
const BUNDLE_ENTRIES: [&str; 2] = ["src/rule.ts", "src/rule.js"];
/// Hands each event to the bundle's export of that name, or else to its default one.
const DISPATCH: &str =
    "export default (ctx, sys) => (bundled[ctx.event] ?? bundled.default)?.(ctx, sys);";
const WIT: &str = include_str!("../../wit/rule.wit");

/// Returns the rule's file. A script needs no building, and is only checked.
pub fn run(home: &Home, folder: &Path) -> Result<PathBuf> {
    let folder =
        disk::canonical(folder).with_context(|| format!("cannot open `{}`", folder.display()))?;
    let scratch = tempfile::tempdir()?;
    let rule = match compile(&folder, scratch.path())? {
        Some(built) => {
            let rule = folder
                .join(rule_name(&folder))
                .with_added_extension(built.extension().unwrap_or_default());
            fs::copy(built, &rule)?;
            rule
        }
        None => source::files_at(&folder)
            .into_iter()
            .next()
            .context("there is no rule to build here\nhint: `wasm-hook new NAME` makes one")?,
    };
    verify(home, &rule).with_context(|| format!("`{}` is not a working rule", rule.display()))?;
    Ok(rule)
}

/// The name of its cases, or failing that of the folder.
fn rule_name(folder: &Path) -> String {
    for path in disk::children(folder) {
        let file_name = path.file_name().and_then(|name| name.to_str());
        if let Some(name) = file_name.and_then(|name| name.strip_suffix(".cases.toml")) {
            return name.to_owned();
        }
    }
    let name = folder.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Where the result was put; `None` if the folder holds nothing to compile.
fn compile(folder: &Path, scratch: &Path) -> Result<Option<PathBuf>> {
    if folder.join("Cargo.toml").exists() {
        return cargo(folder).map(Some);
    }
    if let Some(entry) = BUNDLE_ENTRIES
        .iter()
        .find(|entry| folder.join(entry).exists())
    {
        return bundle(folder, entry, scratch).map(Some);
    }
    let wit = scratch.join("rule.wit");
    let component = scratch.join("rule.wasm");
    fs::write(&wit, WIT)?;
    let mut command;
    if folder.join("rule.py").exists() {
        command = tool("componentize-py", "pip install componentize-py", folder)?;
        command.arg("-d").arg(&wit);
        command.args(["-w", "rule", "componentize", "rule", "-o"]);
    } else if folder.join("component.mjs").exists() {
        command = tool("jco", "npm install --global @bytecodealliance/jco", folder)?;
        command.args(["componentize", "component.mjs", "--world-name", "rule"]);
        command.args(["--disable", "http", "fetch-event"]);
        command.arg("--wit").arg(&wit).arg("--out");
    } else {
        return Ok(None);
    }
    command.arg(&component);
    output_of(&mut command)?;
    Ok(Some(component))
}

/// Makes one script of a module and its imports.
fn bundle(folder: &Path, entry: &str, scratch: &Path) -> Result<PathBuf> {
    let own = folder.join("node_modules/.bin").join(if cfg!(windows) {
        "esbuild.cmd"
    } else {
        "esbuild"
    });
    let mut esbuild = if own.exists() {
        Command::new(own)
    } else {
        tool("esbuild", "run `npm install` here", folder)?
    };
    esbuild.current_dir(folder).stderr(Stdio::inherit());
    esbuild.args([
        entry,
        "--bundle",
        "--format=iife",
        "--global-name=bundled",
        "--target=es2022",
    ]);
    let script = scratch.join("rule.js");
    fs::write(&script, format!("{}{DISPATCH}\n", output_of(&mut esbuild)?))?;
    Ok(script)
}

fn tool(program: &str, installation: &str, folder: &Path) -> Result<Command> {
    let path = programs::find(program, None)
        .with_context(|| format!("`{program}` is not on PATH\nhint: {installation}"))?;
    let mut command = Command::new(path);
    command.current_dir(folder).stderr(Stdio::inherit());
    Ok(command)
}

fn output_of(command: &mut Command) -> Result<String> {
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
    let mut rustc = tool("rustc", INSTALLATION, folder)?;
    rustc.args(["--print", "target-libdir", "--target", TARGET]);
    let libraries = output_of(&mut rustc)?;
    if !Path::new(libraries.trim()).exists() {
        bail!("this Rust has no `{TARGET}` target\nhint: rustup target add {TARGET}");
    }
    let mut cargo = tool("cargo", INSTALLATION, folder)?;
    cargo.args(["build", "--release", "--target", TARGET]);
    cargo.arg("--message-format=json-render-diagnostics");
    let messages = output_of(&mut cargo)?;
    messages
        .lines()
        .rev()
        .find_map(component_in)
        .context("cargo made no `.wasm` file\nhint: set `crate-type = [\"cdylib\"]` under `[lib]`")
}

/// The last `.wasm` file that one of cargo's JSON messages names.
fn component_in(message: &str) -> Option<PathBuf> {
    let message: Value = serde_json::from_str(message).ok()?;
    let mut files = message["filenames"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    files
        .rfind(|file| file.ends_with(".wasm"))
        .map(PathBuf::from)
}

/// Loads the rule against the world, and parses it if it is a script.
fn verify(home: &Home, path: &Path) -> Result<()> {
    let rule_set = super::rules_as_written(home, &[path.to_owned()])?;
    Runtime::new(home).verify(rule_set.rules.first().context("it is missing")?)
}
