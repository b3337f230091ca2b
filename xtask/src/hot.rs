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

/// As JSON. It is only judged.
const LINE: &str = r#"cd 'a' && X=1 cargo test \"$X\" src/*.rs 2>&1 | tail -4 >out; git diff $(cat out)"#;
/// Each case's event and rules, from the one that runs least code. A function is listed with the first that needs it.
const CASES: [(&str, &[&str]); 4] =
    [("PreToolUse", &["./asleep.js"]), ("PreToolUse", &[]), ("PreToolUse", &["./awake.js"]), ("PostToolUse", &[])];

pub fn rewrite() -> Result<()> {
    let build = ["rustc", "--quiet", "--locked", "--release", "--bin", "wasm-hook", "--", "-C", "strip=none"];
    ensure!(Command::new("cargo").args(build).current_dir(root()).status()?.success(), "the build failed");
    let (home, program) = (tempfile::tempdir()?, root().join("target/release/wasm-hook"));
    let (project, profile) = (home.path().join("project"), home.path().join("profile"));
    fs::create_dir_all(project.join(".git"))?;
    for name in ["asleep.js", "awake.js"] {
        fs::write(project.join(name), include_str!("../baseline/rule.js"))?;
    }
    fs::write(project.join("asleep.toml"), "when.programs = ['helm']")?;
    // Rules that have only just been written are not remembered.
    std::thread::sleep(std::time::Duration::from_millis(100));
    let (mut seen, mut list) = (BTreeSet::new(), String::new());
    for (event, rules) in CASES {
        let payload = fs::read_to_string(root().join(format!("tests/fixtures/payloads/claude/{event}-Bash.json")))?;
        let payload = payload.replace("touch marker", LINE).replace("/home/user", &home.path().to_string_lossy());
        // The first calls fill the caches.
        for is_profiled in [false, false, true] {
            let mut call = Command::new(if is_profiled { "/usr/bin/valgrind".as_ref() } else { program.as_path() });
            if is_profiled {
                call.args(["--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
                call.arg(format!("--callgrind-out-file={}", profile.display())).arg(&program);
            }
            call.args(["--platform", "claude_code", "--event", event, "--deadline", "85s"]).args(rules);
            call.env_clear().env("HOME", home.path()).env("CLAUDE_PROJECT_DIR", &project);
            let mut child = call.stdin(Stdio::piped()).spawn()?;
            child.stdin.take().context("no stdin")?.write_all(payload.as_bytes())?;
            ensure!(child.wait()?.success(), "the call did not pass");
        }
        let profile = fs::read_to_string(&profile)?;
        let called: BTreeSet<&str> =
            profile.lines().filter_map(|line| rust_symbol(line.strip_prefix("fn=")?)).collect();
        list.extend(called.into_iter().filter(|name| seen.insert((*name).to_owned())).flat_map(|name| [name, "\n"]));
    }
    Ok(fs::write(root().join("host/hot-functions.txt"), list)?)
}

/// The symbol without what callgrind adds for recursion, and LLVM for a copy.
fn rust_symbol(name: &str) -> Option<&str> {
    let name = name.split('\'').next()?;
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('.').unwrap_or(name);
    (bare.starts_with("_R") || bare.starts_with("_ZN")).then_some(bare)
}
