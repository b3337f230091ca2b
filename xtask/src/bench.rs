//! Whole-process medians, interleaved in one run, beside an empty program and a QuickJS one.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cargo_build;

const ROUNDS: usize = 600;
const WARM_UP: usize = 20;
const COMMAND: &str = "cargo test --workspace 2>&1 | tail -40";
const FLAGS: [&str; 6] = [
    "--platform",
    "claude_code",
    "--event",
    "PreToolUse",
    "--deadline",
    "85s",
];

struct Row {
    label: &'static str,
    /// The target, as a multiple of another row.
    target: Option<(f64, &'static str)>,
    once: Box<dyn FnMut() -> Result<()>>,
    times: Vec<Duration>,
}

struct Stage {
    program: PathBuf,
    folder: PathBuf,
    payload: String,
}

impl Stage {
    fn command(&self, program: &Path, home: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.folder.join(home))
            .env("CLAUDE_PROJECT_DIR", self.folder.join("project"));
        command
            .current_dir(self.folder.join("project"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// A home with these rules and no others, and no log, as the baseline writes none.
    fn home_with(
        &self,
        home: &str,
        rules: impl Iterator<Item = (&'static str, Vec<u8>, &'static str)>,
    ) -> Result<Command> {
        let folder = self.folder.join(home).join(".wasm-hook");
        fs::create_dir_all(folder.join("rules"))?;
        let guards_off = ["destructive", "secrets", "self-protect"]
            .map(|name| format!("rules.{name}.enabled = false\n"))
            .concat();
        fs::write(
            folder.join("config.toml"),
            format!("log = false\n{guards_off}"),
        )?;
        for (index, (extension, code, program)) in rules.enumerate() {
            fs::write(folder.join(format!("rules/{index}.{extension}")), code)?;
            if !program.is_empty() {
                fs::write(
                    folder.join(format!("rules/{index}.toml")),
                    format!("[when]\nevents = [\"PreToolUse\"]\nprograms = [\"{program}\"]\n"),
                )?;
            }
        }
        Ok(self.hook(home))
    }

    fn home_with_policies(&self) -> Result<Command> {
        let policy = |index| {
            format!("[[rule]]\nwhen.commands = ['tool{index} deploy --force']\ndeny = 'No.'")
        };
        let rules = (0..10).map(|index| ("toml", policy(index).into_bytes(), ""));
        self.home_with("policies", rules)
    }

    fn hook(&self, home: &str) -> Command {
        let mut command = self.command(&self.program, home);
        command.args(FLAGS);
        command
    }

    fn process(&self, mut command: Command) -> Box<dyn FnMut() -> Result<()>> {
        let payload = self.payload.clone();
        Box::new(move || {
            let output = crate::feed(&mut command, &payload)?;
            ensure!(
                output.status.success() && output.stdout.is_empty(),
                "the call did not pass: {output:?}"
            );
            Ok(())
        })
    }

    fn server(&self) -> Result<Box<dyn FnMut() -> Result<()>>> {
        let mut server = Killed(
            self.command(&self.program, "served")
                .args(["serve", "--port", "0"])
                .spawn()?,
        );
        BufReader::new(server.0.stdout.take().context("no stdout")?)
            .read_line(&mut String::new())?;
        let endpoint: Value =
            serde_json::from_slice(&fs::read(self.folder.join("served/.wasm-hook/serve.json"))?)?;
        let token = endpoint["token"].as_str().unwrap_or_default();
        let payload = &self.payload;
        let request = format!(
            "POST /wasm-hook HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {}\r\n\r\n{payload}",
            payload.len()
        );
        let mut stream = TcpStream::connect(format!("127.0.0.1:{}", endpoint["port"]))?;
        Ok(Box::new(move || {
            // The closure owns the server, which is killed when it is dropped.
            let _alive = &server;
            let mut reply = [0; 512];
            stream.write_all(request.as_bytes())?;
            let length = stream.read(&mut reply)?;
            ensure!(
                reply[..length].ends_with(b"\r\n\r\n{}"),
                "the call did not pass: {}",
                String::from_utf8_lossy(&reply[..length])
            );
            Ok(())
        }))
    }
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn script(index: usize) -> Vec<u8> {
    include_str!("../baseline/rule.js")
        .replace("NUMBER", &index.to_string())
        .into_bytes()
}

/// Copies of one Rust rule. A custom section makes each a different component, with its own compiled file.
pub fn distinct_components(count: usize) -> Result<Vec<Vec<u8>>> {
    let component = fs::read(
        cargo_build(Some("wasm32-wasip2"), &["regex-guard"], &[])?.join("regex_guard.wasm"),
    )?;
    Ok((0..count)
        .map(|index| [&component[..], &[0, 5, 4], format!("{index:04}").as_bytes()].concat())
        .collect())
}

/// Runs the rows whose labels hold `filter`.
pub fn run(program: &Path, filter: &str) -> Result<()> {
    let native = cargo_build(None, &["baseline"], &[])?;
    let components = distinct_components(10)?;
    let rust = |index: usize, program| ("wasm", components[index].clone(), program);
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().canonicalize()?;
    fs::create_dir_all(folder.join("project/.git"))?;
    let payload = json!({
        "session_id": "633ac61a", "transcript_path": folder.join(".claude/projects/project/633ac61a.jsonl"), "cwd": folder.join("project"),
        "prompt_id": "a29962b3", "permission_mode": "default", "effort": {"level": "medium"}, "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": {"command": COMMAND, "description": "Run the tests"}, "tool_use_id": "toolu_01",
    });
    let stage = Stage {
        program: program.canonicalize()?,
        folder,
        payload: payload.to_string(),
    };
    let baseline = |home: &str| {
        let mut command = stage.command(&native.join("quickjs"), home);
        command.arg(stage.folder.join(home).join(".wasm-hook/rules"));
        command
    };
    let processes = [
        ("F", None, stage.command(&native.join("floor"), "none")),
        ("B1", None, baseline("js1")),
        ("B10", None, baseline("js10")),
        (
            "Ten JavaScript rules, all run",
            Some((2.8, "F")),
            stage.home_with("js10", (0..10).map(|index| ("js", script(index), "")))?,
        ),
        (
            "Ten Rust rules with `[when]`, two woken",
            Some((0.5, "B10")),
            stage.home_with(
                "two",
                (0..10).map(|index| rust(index, if index < 2 { "cargo" } else { "git" })),
            )?,
        ),
        (
            "Ten Rust rules, all run",
            Some((0.7, "B10")),
            stage.home_with("rust10", (0..10).map(|index| rust(index, "")))?,
        ),
        (
            "One Rust rule",
            Some((0.9, "B1")),
            stage.home_with("rust1", (0..1).map(|index| rust(index, "")))?,
        ),
        (
            "One JavaScript rule",
            Some((1.2, "B1")),
            stage.home_with("js1", (0..1).map(|index| ("js", script(index), "")))?,
        ),
        (
            "Ten rules, none woken",
            Some((1.3, "F")),
            stage.home_with("idle", (0..10).map(|index| rust(index, "git")))?,
        ),
        (
            "Ten rules without code",
            Some((1.5, "F")),
            stage.home_with_policies()?,
        ),
        (
            "The default guards on an everyday command, audit log on",
            Some((2.3, "F")),
            stage.hook("guards"),
        ),
    ];
    let mut rows: Vec<Row> = processes
        .into_iter()
        .map(|(label, target, command)| Row {
            label,
            target,
            once: stage.process(command),
            times: Vec::new(),
        })
        .collect();
    rows.extend(judging_rows(&stage, &payload)?);
    rows.push(Row {
        label: "The default guards through `serve`, round trip",
        target: Some((0.3, "F")),
        once: stage.server()?,
        times: Vec::new(),
    });
    rows.retain(|row| row.target.is_none() || row.label.contains(filter));
    for round in 0..WARM_UP + ROUNDS {
        for row in &mut rows {
            let started = Instant::now();
            (row.once)().context(row.label)?;
            if round >= WARM_UP {
                row.times.push(started.elapsed());
            }
        }
    }
    print(&mut rows);
    println!(
        "| Peak memory, default guards | | {:.1} MB | 10 MB |",
        peak_megabytes(&stage)?
    );
    Ok(())
}

/// The default guards on calls that make them look further, in a small repository with nothing to lose.
fn judging_rows(stage: &Stage, payload: &Value) -> Result<Vec<Row>> {
    let folder = stage.folder.join("small");
    let project = folder.join("project");
    fs::create_dir_all(project.join("src"))?;
    for index in 0..50 {
        fs::write(project.join(format!("src/{index}.js")), index.to_string())?;
    }
    let scripts =
        json!({"scripts": {"prebuild": "rimraf dist", "build": "tsc -p . && vite build"}});
    fs::write(project.join("package.json"), scripts.to_string())?;
    // Git compares the contents of a file that is as new as its index.
    std::thread::sleep(Duration::from_secs(1));
    let commit = "git init -q && git add . && git -c user.name=u -c user.email=u@example.com commit -qm first";
    let status = Command::new("sh")
        .args(["-c", commit])
        .env("HOME", &folder)
        .current_dir(&project)
        .status()?;
    ensure!(status.success(), "git could not make the repository");

    let cases = [
        (
            "A read-only command",
            "git log --oneline -20 | grep fix | head -5",
            1.5,
        ),
        ("A package script with its `pre`", "npm run build", 3.5),
        (
            "`git reset --hard` in a small repository",
            "git reset --hard",
            3.5,
        ),
        ("`rm -rf` of a committed folder", "rm -rf src", 3.5),
    ];
    let mut rows = Vec::new();
    for (label, line, target) in cases {
        let mut payload = payload.clone();
        payload["cwd"] = json!(project);
        payload["tool_input"]["command"] = json!(line);
        let own = Stage {
            program: stage.program.clone(),
            folder: folder.clone(),
            payload: payload.to_string(),
        };
        rows.push(Row {
            label,
            target: Some((target, "F")),
            once: own.process(own.hook("guards")),
            times: Vec::new(),
        });
    }

    let mut payload = payload.clone();
    payload["cwd"] = json!(project);
    payload["hook_event_name"] = json!("PostToolUse");
    payload["tool_input"]["command"] = json!("cat README.md");
    let page = include_str!("../../README.md");
    payload["tool_response"] =
        json!({"stdout": &page[..page.floor_char_boundary(4096)], "stderr": ""});
    let after = Stage {
        program: stage.program.clone(),
        folder,
        payload: payload.to_string(),
    };
    let mut command = after.command(&after.program, "guards");
    command.args(FLAGS.map(|flag| flag.replace("PreToolUse", "PostToolUse")));
    rows.push(Row {
        label: "After a tool, with 4 KB of output",
        target: Some((1.5, "F")),
        once: after.process(command),
        times: Vec::new(),
    });
    Ok(rows)
}

fn print(rows: &mut [Row]) {
    for row in rows.iter_mut() {
        row.times.sort();
    }
    let median = |label: &str| {
        rows.iter()
            .find(|row| row.label == label)
            .map_or(f64::NAN, |row| row.times[ROUNDS / 2].as_secs_f64() * 1000.0)
    };
    println!("| Case | Median | Measured | Target |\n|---|---|---|---|");
    for Row { label, target, .. } in &*rows {
        let (ratio, goal) = target
            .map(|(goal, base)| {
                (
                    format!("{:.2} × {base}", median(label) / median(base)),
                    format!("{goal} × {base}"),
                )
            })
            .unwrap_or_default();
        println!("| {label} | {:.2} ms | {ratio} | {goal} |", median(label));
    }
}

fn peak_megabytes(stage: &Stage) -> Result<f64> {
    // The first call may have to compile, in a child whose memory would be counted.
    stage.process(stage.hook("guards"))()?;
    // A child of our own would start with our peak as its own.
    let mut command = stage.command("/usr/bin/time".as_ref(), "guards");
    command.args(["-f", "%M"]).arg(&stage.program).args(FLAGS);
    let output = crate::feed(&mut command, &stage.payload).context("cannot run GNU time")?;
    let kibibytes: f64 = String::from_utf8(output.stderr)?.trim().parse()?;
    Ok(kibibytes * 1024e-6)
}
