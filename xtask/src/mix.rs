//! The hook calls that one tool use causes, on a mix of commands, when wasm-hook is new and after a month of use.
//!
//! The commands are only judged, and never run.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{cargo_build, feed};

const TIMED_USES: usize = 1500;
/// Thirty days of 200 tool uses, in conversations of 40.
const MONTH_USES: usize = 6000;
const USES_PER_CONVERSATION: usize = 40;

/// A user, with a repository of 200 files of which one is being edited.
struct User {
    program: PathBuf,
    home: PathBuf,
    uses: usize,
}

impl User {
    fn new(program: &Path, home: PathBuf) -> Result<Self> {
        let project = home.join("project");
        fs::create_dir_all(project.join("src"))?;
        for index in 0..200 {
            fs::write(project.join(format!("src/{index}.js")), index.to_string())?;
        }
        // Git compares the contents of a file that is as new as its index.
        let commit = "sleep 1; git init -q && git add . && git -c user.name=u -c user.email=u@example.com commit -qm first";
        let mut git = Command::new("sh");
        ensure!(
            git.args(["-c", commit])
                .env("HOME", &home)
                .current_dir(&project)
                .status()?
                .success()
        );
        Ok(Self {
            program: program.canonicalize()?,
            home,
            uses: 0,
        })
    }

    /// The milliseconds that a program takes on a payload.
    fn time(&self, program: &Path, payload: &Value) -> Result<f64> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.home)
            .stderr(Stdio::null());
        command.args(["--platform", "claude_code", "--deadline", "85s"]);
        let (payload, started) = (payload.to_string(), Instant::now());
        let output = feed(&mut command, &payload)?;
        ensure!(
            matches!(output.status.code(), Some(0 | 2)),
            "the hook failed: {output:?}"
        );
        Ok(started.elapsed().as_secs_f64() * 1000.0)
    }

    /// The times before and after one tool use. Now and then a file changes, or the end of a call goes unreported.
    fn tool_use(&mut self, line: &str) -> Result<[f64; 2]> {
        self.uses += 1;
        let project = self.home.join("project");
        if self.uses.is_multiple_of(5) {
            fs::write(project.join("src/0.js"), self.uses.to_string())?;
        }
        let mut payload = json!({
            "session_id": format!("s{}", self.uses / USES_PER_CONVERSATION), "cwd": project, "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": format!("t{}", self.uses),
        });
        if self.uses.is_multiple_of(20) {
            let mut refused = payload.clone();
            refused["tool_input"]["command"] = format!("tool {}", self.uses).into();
            self.time(&self.program, &refused)?;
        }
        let before = self.time(&self.program, &payload)?;
        let page = include_str!("../../README.md");
        payload["hook_event_name"] = "PostToolUse".into();
        payload["tool_response"] =
            json!({"stdout": &page[..page.floor_char_boundary(1024)], "stderr": ""});
        Ok([before, self.time(&self.program, &payload)?])
    }
}

/// `corpus` has one JSON object on each line, with a `cmd` and the number of its `calls`.
pub fn run(program: &Path, corpus: &Path) -> Result<()> {
    let floor = cargo_build(None, &["baseline"], &[])?.join("floor");
    let mut lines = Vec::new();
    for line in fs::read_to_string(corpus)?.lines() {
        let entry: Value = serde_json::from_str(line)?;
        let command = entry["cmd"].as_str().context("a line has no `cmd`")?;
        lines.extend(vec![
            command.to_owned();
            entry["calls"].as_u64().unwrap_or(1) as usize
        ]);
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = || &lines[random.usize(..lines.len())];
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().canonicalize()?;
    let mut users = [
        User::new(program, folder.join("new"))?,
        User::new(program, folder.join("old"))?,
    ];
    for (user, uses) in users.iter_mut().zip([20, MONTH_USES]) {
        for _ in 0..uses {
            user.tool_use(draw())?;
        }
    }

    let labels = [
        "F",
        "Before a tool",
        "After it",
        "Both together",
        "Before a tool, after a month",
        "After it",
        "Both together",
    ];
    let mut times = labels.map(|_| Vec::new());
    for _ in 0..TIMED_USES {
        let line = draw();
        let mut round = vec![users[0].time(&floor, &json!({}))?];
        for user in &mut users {
            let [before, after] = user.tool_use(line)?;
            round.extend([before, after, before + after]);
        }
        for (row, time) in times.iter_mut().zip(round) {
            row.push(time);
        }
    }
    for row in &mut times {
        row.sort_by(f64::total_cmp);
    }
    println!("| Calls | Median | Measured | 99th percentile |\n|---|---|---|---|");
    for (label, row) in labels.iter().zip(&times) {
        let (median, slow) = (row[TIMED_USES / 2], row[TIMED_USES * 99 / 100]);
        println!(
            "| {label} | {median:.2} ms | {:.2} × F | {slow:.1} ms |",
            median / times[0][TIMED_USES / 2]
        );
    }
    Ok(())
}
