//! Large inputs, each at a tenth of its size too, to show how time grows.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// A throw-away home, and the arguments of the run to time in it.
struct Home {
    program: PathBuf,
    path: PathBuf,
    args: Vec<&'static str>,
    /// What the run must print; if it is empty, nothing.
    says: &'static str,
}

/// Its label, its size, and how to set it up at a given size.
type Case = (&'static str, usize, fn(&mut Home, usize) -> Result<()>);

const CASES: [Case; 26] = [
    ("JavaScript rules, all run", 1000, |home, count| {
        home.rules(count, "")
    }),
    ("Rust rules, all run", 100, |home, count| {
        let components = crate::bench::distinct_components(count)?;
        home.shell("ls")?;
        fs::create_dir_all(home.path.join(".wasm-hook/rules"))?;
        let write =
            |(n, bytes)| fs::write(home.path.join(format!(".wasm-hook/rules/{n}.wasm")), bytes);
        Ok(components.iter().enumerate().try_for_each(write)?)
    }),
    ("Rules, none woken", 1000, |home, count| {
        home.rules(count, "when.programs = ['git']")
    }),
    ("Rules without code", 1000, |home, count| {
        for n in 0..count {
            let rule =
                format!("[[rule]]\nwhen.commands = ['tool{n} deploy --force']\ndeny = 'No.'");
            home.write(&format!(".wasm-hook/rules/{n}.toml"), &rule)?;
        }
        home.shell("make all")
    }),
    ("Files of your own in the catalogue", 1000, |home, count| {
        let program = "[[form]]\ncommand = 'wipe'\ndoes = [{ action = 'cloud.delete' }]\nexamples = ['NAME wipe']";
        for n in 0..count {
            home.write(
                &format!(".wasm-hook/programs/tool{n}.toml"),
                &program.replace("NAME", &format!("tool{n}")),
            )?;
        }
        home.says = "cloud.delete";
        home.shell("tool7 wipe")
    }),
    ("Targets in a Makefile", 5000, |home, count| {
        home.write(
            "project/Makefile",
            &lines(count, |n| format!("t{n}: src/{n}.c\n\tcc -c src/{n}.c")),
        )?;
        home.shell("make t7")
    }),
    ("Exceptions", 1000, |home, count| {
        let exception =
            |n| format!("[[except]]\ncheck = 'secrets.read'\ncommand = 'cat apps/{n}/.env'");
        home.write(".wasm-hook/config.toml", &lines(count, exception))?;
        home.shell("cat apps/7/.env")
    }),
    ("Bytes written", 10_000_000, |home, size| {
        home.call(
            "Write",
            json!({"file_path": "notes.txt", "content": prose(size)}),
            None,
        )
    }),
    ("Bytes of output", 10_000_000, |home, size| {
        home.call("Bash", json!({"command": "make"}), Some(prose(size)))
    }),
    ("Known values, with 1 MB of output", 1000, |home, count| {
        home.write(
            "project/.env",
            &lines(count, |n| {
                format!("SERVICE_{n}_TOKEN=harbour-{n}-tangerine")
            }),
        )?;
        home.call("Bash", json!({"command": "make"}), Some(prose(1_000_000)))
    }),
    ("Lines of script", 5000, |home, count| {
        home.shell(&lines(count, |n| {
            format!("cp src/{n}.c \"out/{n}.c\" && echo $(wc -l < out/{n}.c) | tee -a log")
        }))
    }),
    ("Lines of script, each an objection", 5000, |home, count| {
        home.says = "secrets.read";
        home.shell(&lines(count, |n| format!("cat apps/{n}/.env")))
    }),
    ("Operands of one command", 20_000, |home, count| {
        home.shell(&format!(
            "chmod 644 {}",
            lines(count, |n| format!("src/{n}.c")).replace('\n', " ")
        ))
    }),
    ("Files in a patch", 1000, |home, count| {
        home.patch(count, None)
    }),
    ("Files patched, workflow rules on", 1000, |home, count| {
        home.says = "has no test";
        home.write(".wasm-hook/config.toml", WORKFLOW)?;
        home.patch(count, Some("Success.".to_owned()))
    }),
    (
        "Instruction files on Stop, workflow rules on",
        1000,
        |home, count| {
            home.says = "Today";
            home.write(".wasm-hook/config.toml", WORKFLOW)?;
            (0..count).try_for_each(|n| {
                home.write(&format!("project/.claude/commands/{n}.md"), &prose(2000))
            })?;
            home.write(
                "stdin",
                &json!({"hook_event_name": "Stop", "cwd": home.path.join("project")}).to_string(),
            )
        },
    ),
    ("Rules in `list`", 1000, |home, count| {
        home.command(count, &["list"], "builtin:secrets")
    }),
    ("Rules in `test`", 1000, |home, count| {
        home.command(count, &["test", "ls"], "verdict: pass")
    }),
    ("Rules in `check`", 1000, |home, count| {
        let case = "[[case]]
command = 'ls'
expect = 'pass'";
        (0..count)
            .try_for_each(|n| home.write(&format!(".wasm-hook/rules/{n}.cases.toml"), case))?;
        home.command(count, &["check", ".wasm-hook/rules"], "ok   1: ls")
    }),
    ("Rules in `trust`", 1000, |home, count| {
        home.command(count, &["trust", "--yes", ".wasm-hook/rules"], ".js")
    }),
    ("Rules in `install`", 1000, |home, count| {
        home.command(count, &["install", "--platform", "claude"], "Claude")
    }),
    ("Rules in `doctor`", 1000, |home, count| {
        home.command(count, &["install", "--platform", "claude"], "Claude")?;
        home.once()?;
        home.command(count, &["doctor"], "Claude")
    }),
    ("Folders deep", 500, |home, depth| {
        let cwd = home.path.join("project").join("d/".repeat(depth));
        fs::create_dir_all(&cwd)?;
        let call = json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": "ls"}});
        home.write("stdin", &call.to_string())
    }),
    ("Calls in `log --stats`", 100_000, |home, count| {
        home.log(count, &["log", "--stats"], "builtin:secrets")
    }),
    ("Calls in `log -n 20`", 100_000, |home, count| {
        home.log(count, &["log", "-n", "20"], "PreToolUse")
    }),
    ("Calls in `replay`", 100_000, |home, count| {
        let line = |n| {
            let input = json!({"command": format!("cargo test case_{n} 2>&1 | tail -40")});
            let block =
                json!({"type": "tool_use", "id": format!("t{n}"), "name": "Bash", "input": input});
            json!({"type": "assistant", "cwd": home.path.join("project"), "message": {"content": [block]}}).to_string()
        };
        home.write(".claude/projects/project/a.jsonl", &lines(count, line))?;
        home.command(0, &["replay"], "would have been stopped")
    }),
];

/// The guards are not started for `ls`.
const WAKES_GUARDS: &str = "touch notes.txt";

/// Those that need no server. No linter is on the path.
const WORKFLOW: &str = "[rules]
lint-on-save.enabled = true
missing-test.enabled = true
session-report.enabled = true
config-changes.enabled = true
plan-export.enabled = true";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn prose(size: usize) -> String {
    lines(size / 50, |n| {
        format!("{n:>8}: skipping the \"shell\" test, as it passed.")
    })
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
            call["hook_event_name"] = "PostToolUse".into();
            call["tool_response"] = json!({"stdout": output});
        }
        self.write("stdin", &call.to_string())
    }

    fn shell(&self, command: &str) -> Result<()> {
        self.call("Bash", json!({"command": command}), None)
    }

    fn rules(&self, count: usize, manifest: &str) -> Result<()> {
        for n in 0..count {
            self.write(
                &format!(".wasm-hook/rules/{n}.js"),
                &format!("if (ctx.cmd.includes('bad{n}')) return false"),
            )?;
            self.write(&format!(".wasm-hook/rules/{n}.toml"), manifest)?;
        }
        self.shell("ls")
    }

    fn patch(&mut self, count: usize, output: Option<String>) -> Result<()> {
        let files = lines(count, |n| format!("*** Add File: src/m{n}.py\n+new"));
        self.args = vec!["--platform", "codex"];
        self.call(
            "apply_patch",
            json!({"command": format!("*** Begin Patch\n{files}*** End Patch")}),
            output,
        )
    }

    fn command(&mut self, rules: usize, args: &[&'static str], says: &'static str) -> Result<()> {
        self.args = args.to_vec();
        self.says = says;
        self.rules(rules, "")
    }

    fn log(&mut self, count: usize, args: &[&'static str], says: &'static str) -> Result<()> {
        self.shell(WAKES_GUARDS)?;
        self.once()?;
        for file in fs::read_dir(self.path.join(".wasm-hook/logs"))? {
            let path = file?.path();
            fs::write(&path, fs::read(&path)?.repeat(count))?;
        }
        self.command(0, args, says)
    }

    /// Milliseconds.
    fn once(&self) -> Result<f64> {
        // What a conversation has been told once, it is not told again.
        let mut call: Value = serde_json::from_slice(&fs::read(self.path.join("stdin"))?)?;
        call["session_id"] = format!("{:?}", Instant::now()).into();
        self.write("stdin", &call.to_string())?;
        let mut command = Command::new(&self.program);
        command
            .args(&self.args)
            .env_clear()
            .env("HOME", &self.path)
            .current_dir(&self.path);
        command.stdin(File::open(self.path.join("stdin"))?);
        let started = Instant::now();
        let output = command.output()?;
        let time = started.elapsed();
        let said = String::from_utf8_lossy(&output.stdout);
        let is_right = if self.says.is_empty() {
            said.is_empty()
        } else {
            said.contains(self.says)
        };
        ensure!(
            output.status.success() && is_right && !said.contains("` failed"),
            "the run failed: {output:?}"
        );
        Ok(time.as_secs_f64() * 1000.0)
    }
}

pub fn run(program: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let program = program.canonicalize()?;
    let fresh = || -> Result<Home> {
        let entries =
            [scratch.path().to_owned(), scratch.path().join(".wasm-hook")].map(fs::read_dir);
        for path in entries
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            // Compiled rules stay, and a background rule may still be writing.
            if !path.ends_with(".wasm-hook") && !path.ends_with("cache") {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
        fs::create_dir_all(scratch.path().join("project/.git"))?;
        let args = vec!["--platform", "claude"];
        Ok(Home {
            program: program.clone(),
            path: scratch.path().to_owned(),
            args,
            says: "",
        })
    };
    let cold = fresh()?;
    cold.shell(WAKES_GUARDS)?;
    println!("| Input | Size | Median | At a tenth |\n|---|---|---|---|");
    println!("| One call on a cold cache | | {:.0} ms | |", cold.once()?);
    for (label, size, prepare) in CASES {
        let median = |size| -> Result<f64> {
            let mut home = fresh()?;
            prepare(&mut home, size)?;
            // Rules that have only just been written are not remembered.
            thread::sleep(Duration::from_millis(100));
            home.once().context(label)?;
            let mut times = (0..5).map(|_| home.once()).collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            Ok(times[2])
        };
        println!(
            "| {label} | {size} | {:.1} ms | {:.1} ms |",
            median(size)?,
            median(size / 10)?
        );
    }
    Ok(())
}
