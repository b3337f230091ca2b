//! Large inputs, each at a tenth of its size too, to show how time grows.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

/// A throw-away home, and the arguments of the run to time in it.
struct Home {
    program: PathBuf,
    path: PathBuf,
    args: Vec<&'static str>,
}

/// Its label, its size, and how to set it up at a given size.
type Case = (&'static str, usize, fn(&mut Home, usize) -> Result<()>);

const CASES: [Case; 11] = [
    ("JavaScript rules, all run", 1000, |home, count| home.rules(count, "")),
    ("Rules, none woken", 1000, |home, count| home.rules(count, "when.programs = ['git']")),
    ("Bytes written", 10_000_000, |home, size| {
        home.call("Write", json!({"file_path": "notes.txt", "content": prose(size)}), None)
    }),
    ("Bytes of output", 10_000_000, |home, size| home.call("Bash", json!({"command": "make"}), Some(prose(size)))),
    ("Lines of script", 5000, |home, count| {
        home.shell(&lines(count, |n| format!("cp src/{n}.c \"out/{n}.c\" && echo $(wc -l < out/{n}.c) | tee -a log")))
    }),
    ("Operands of one command", 20_000, |home, count| {
        home.shell(&format!("chmod 644 {}", lines(count, |n| format!("src/{n}.c")).replace('\n', " ")))
    }),
    ("Files in a patch", 1000, |home, count| {
        let files = lines(count, |n| format!("*** Update File: src/{n}.c\n@@\n-old\n+new"));
        home.args = vec!["--platform", "codex"];
        home.call("apply_patch", json!({"command": format!("*** Begin Patch\n{files}*** End Patch")}), None)
    }),
    ("Folders deep", 500, |home, depth| {
        let cwd = home.path.join("project").join("d/".repeat(depth));
        fs::create_dir_all(&cwd)?;
        let call =
            json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": "ls"}});
        home.write("stdin", &call.to_string())
    }),
    ("Calls in `log --stats`", 100_000, |home, count| home.log(count, &["log", "--stats"])),
    ("Calls in `log -n 20`", 100_000, |home, count| home.log(count, &["log", "-n", "20"])),
    ("Calls in `replay`", 100_000, |home, count| {
        let line = |n| {
            let input = json!({"command": format!("cargo test case_{n} 2>&1 | tail -40")});
            let block = json!({"type": "tool_use", "id": format!("t{n}"), "name": "Bash", "input": input});
            json!({"type": "assistant", "cwd": home.path.join("project"), "message": {"content": [block]}}).to_string()
        };
        home.write(".claude/projects/project/a.jsonl", &lines(count, line))?;
        home.args = vec!["replay"];
        home.write("stdin", "")
    }),
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn prose(size: usize) -> String {
    lines(size / 50, |n| format!("{n:>8}: skipping the \"shell\" test, as it passed."))
}

impl Home {
    fn write(&self, name: &str, text: &str) -> Result<()> {
        fs::create_dir_all(self.path.join(name).with_file_name(""))?;
        Ok(fs::write(self.path.join(name), text)?)
    }

    fn call(&self, tool: &str, input: Value, output: Option<String>) -> Result<()> {
        let cwd = self.path.join("project");
        let mut call = json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": tool, "tool_input": input});
        if let Some(output) = output {
            (call["hook_event_name"], call["tool_response"]) = ("PostToolUse".into(), json!({"stdout": output}));
        }
        self.write("stdin", &call.to_string())
    }

    fn shell(&self, command: &str) -> Result<()> {
        self.call("Bash", json!({"command": command}), None)
    }

    fn rules(&self, count: usize, manifest: &str) -> Result<()> {
        for n in 0..count {
            self.write(&format!(".wasm-hook/rules/{n}.js"), &format!("if (ctx.cmd.includes('bad{n}')) return false"))?;
            self.write(&format!(".wasm-hook/rules/{n}.toml"), manifest)?;
        }
        self.shell("ls")
    }

    fn log(&mut self, count: usize, args: &[&'static str]) -> Result<()> {
        self.shell("ls")?;
        self.once()?;
        for file in fs::read_dir(self.path.join(".wasm-hook/logs"))? {
            let path = file?.path();
            fs::write(&path, fs::read(&path)?.repeat(count))?;
        }
        self.args = args.to_vec();
        Ok(())
    }

    /// Milliseconds.
    fn once(&self) -> Result<f64> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().env("HOME", &self.path).current_dir(&self.path);
        command.stdin(File::open(self.path.join("stdin"))?);
        let (started, output) = (Instant::now(), command.output()?);
        let is_hook = self.args[0] == "--platform";
        ensure!(output.status.success() && output.stdout.is_empty() == is_hook, "the run failed: {output:?}");
        Ok(started.elapsed().as_secs_f64() * 1000.0)
    }
}

pub fn run(program: &Path) -> Result<()> {
    let (scratch, program) = (tempfile::tempdir()?, program.canonicalize()?);
    let fresh = || -> Result<Home> {
        for folder in [".wasm-hook/rules", ".wasm-hook/logs"].map(|name| scratch.path().join(name)) {
            folder.exists().then(|| fs::remove_dir_all(folder)).transpose()?;
        }
        fs::create_dir_all(scratch.path().join("project/.git"))?;
        Ok(Home { program: program.clone(), path: scratch.path().to_owned(), args: vec!["--platform", "claude"] })
    };
    let cold = fresh()?;
    cold.shell("ls")?;
    println!("| Input | Size | Median | At a tenth |\n|---|---|---|---|");
    println!("| One call on a cold cache | | {:.0} ms | |", cold.once()?);
    for (label, size, prepare) in CASES {
        let median = |size| -> Result<f64> {
            let mut home = fresh()?;
            prepare(&mut home, size)?;
            let mut times = (0..5).map(|_| home.once()).collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            Ok(times[2])
        };
        println!("| {label} | {size} | {:.1} ms | {:.1} ms |", median(size)?, median(size / 10)?);
    }
    Ok(())
}
