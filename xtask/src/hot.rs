//! Lists the functions that an ordinary call runs, which `build.rs` has the linker place together.
//!
//! A list that has gone stale costs a little speed and nothing else. It needs valgrind.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::root;

pub fn rewrite() -> Result<()> {
    let build = ["rustc", "--quiet", "--release", "--bin", "wasm-hook", "--", "-C", "strip=none"];
    ensure!(Command::new("cargo").args(build).current_dir(root()).status()?.success(), "the build failed");
    let (home, program) = (tempfile::tempdir()?, root().join("target/release/wasm-hook"));
    let (rules, profile) = (home.path().join(".wasm-hook/rules"), home.path().join("profile"));
    fs::create_dir_all(&rules)?;
    fs::write(rules.join("a.js"), include_str!("../baseline/rule.js"))?;
    fs::write(rules.join("a.toml"), "when.programs = ['cargo']")?;
    let mut functions = BTreeSet::new();
    for event in ["PreToolUse", "PostToolUse"] {
        let payload = fs::read_to_string(root().join(format!("tests/fixtures/payloads/claude/{event}-Bash.json")))?;
        let payload = payload.replace("touch marker", "cd 'a' && X=1 cargo test \\\"$X\\\" 2>&1 | tail -4");
        // The first calls fill the caches.
        for is_profiled in [false, false, true] {
            let mut call = Command::new(if is_profiled { "/usr/bin/valgrind".as_ref() } else { program.as_path() });
            if is_profiled {
                call.args(["--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
                call.arg(format!("--callgrind-out-file={}", profile.display())).arg(&program);
            }
            call.args(["--platform", "claude_code", "--event", event, "--deadline", "85s"])
                .env_clear()
                .env("HOME", home.path());
            let mut child = call.stdin(Stdio::piped()).spawn()?;
            child.stdin.take().context("no stdin")?.write_all(payload.as_bytes())?;
            ensure!(child.wait()?.success(), "the call did not pass");
        }
        functions.extend(fs::read_to_string(&profile)?.lines().filter_map(|line| pattern(line.strip_prefix("fn=")?)));
    }
    Ok(fs::write(
        root().join("host/hot-functions.txt"),
        functions.into_iter().map(|name| name + "\n").collect::<String>(),
    )?)
}

/// A Rust symbol without its hash, which differs from build to build.
fn pattern(symbol: &str) -> Option<String> {
    let symbol = symbol.split('\'').next()?;
    let stem = if symbol.starts_with("_R") {
        symbol.split('.').next()?
    } else {
        &symbol[..symbol.strip_prefix("_ZN")?.rfind("17h")? + "_ZN17h".len()]
    };
    Some(format!("{stem}*"))
}
