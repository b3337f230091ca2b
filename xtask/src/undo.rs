//! What undo costs, beside `git status` and a shadow git repository, each ratio from one interleaved run.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cargo_build;

const OPAQUE: &str = "cargo test --workspace 2>&1 | tail -40";
const FILES_PER_FOLDER: usize = 25;
/// How many files are modified, and how many are untracked.
const UNCOMMITTED: usize = 10;

/// A throw-away home with a repository in it.
struct World {
    program: PathBuf,
    home: PathBuf,
    project: PathBuf,
    _folder: tempfile::TempDir,
}

impl World {
    fn new(program: &Path, files: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let home = folder.path().canonicalize()?;
        let world = Self {
            program: program.canonicalize()?,
            project: home.join("project"),
            home,
            _folder: folder,
        };
        for index in 0..files {
            world.write(&source(index), &text(index, 0))?;
        }
        world.write(".gitignore", "target/\n.env\n")?;
        // Git compares the contents of a file that is as new as its index.
        thread::sleep(Duration::from_secs(1));
        world.sh("git init -q && git add . && git -c user.name=u -c user.email=u@example.com -c gc.auto=0 commit -qm first")?;
        for index in 0..UNCOMMITTED {
            world.write(&source(index * 3), &text(index, 1))?;
            world.write(&format!("notes/{index}.md"), &text(index, 2))?;
        }
        world.write(".env", "PORT=1\n")?;
        // This compiles the guards, and saves nothing.
        world.call(&shell("ls"), || Ok(()))?;
        world.sh("sync")?;
        Ok(world)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, text)?)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", "/usr/bin:/bin")
            .current_dir(&self.project);
        command
    }

    /// How long a program takes on an input, and what it prints.
    fn time(command: &mut Command, input: &str) -> Result<(Duration, String)> {
        let started = Instant::now();
        let output = crate::feed(command, input)?;
        let time = started.elapsed();
        ensure!(output.status.success(), "{command:?} failed: {output:?}");
        Ok((time, String::from_utf8(output.stdout)?))
    }

    fn sh(&self, line: &str) -> Result<Duration> {
        Ok(Self::time(self.command("sh").args(["-c", line]), "")?.0)
    }

    fn git(&self, args: &[&str]) -> Result<Duration> {
        Ok(Self::time(self.command("git").args(args), "")?.0)
    }

    /// The hook's time before and after a tool, without that of the tool's `effect`.
    fn call(&self, tool: &Value, effect: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let send = |event: &str| {
            let mut payload = tool.clone();
            payload["hook_event_name"] = json!(event);
            payload["session_id"] = json!("633ac61a");
            payload["cwd"] = json!(self.project);
            if event == "PostToolUse" {
                payload["tool_response"] = json!({"stdout": "done"});
            }
            Self::time(
                self.command(&self.program)
                    .args(["--platform", "claude_code"]),
                &payload.to_string(),
            )
        };
        let (before, reply) = send("PreToolUse")?;
        ensure!(reply.is_empty(), "the call was not saved in full: {reply}");
        effect()?;
        Ok(before + send("PostToolUse")?.0)
    }

    fn edit(&self, path: &str, text: &str) -> Result<Duration> {
        let input =
            json!({"file_path": self.project.join(path), "old_string": "a", "new_string": "b"});
        self.call(&json!({"tool_name": "Edit", "tool_input": input}), || {
            self.write(path, text)
        })
    }

    fn store(&self) -> PathBuf {
        self.home.join(".wasm-hook/undo")
    }

    /// What the agents that keep a second repository do before each call.
    fn shadow_snapshot(&self) -> Result<Duration> {
        let git = ["--git-dir=../shadow", "--work-tree=."];
        Ok(self.git(&[&git[..], &["add", "-A"]].concat())?
            + self.git(&[&git[..], &["write-tree"]].concat())?)
    }
}

fn source(index: usize) -> String {
    let folder = index / FILES_PER_FOLDER;
    format!("src/{}/{folder}/{index}.rs", folder / FILES_PER_FOLDER)
}

/// About 6 KB, the size of a usual source file.
fn text(index: usize, version: usize) -> String {
    format!("let value_{index:06} = {version:06};\n").repeat(220)
}

fn shell(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

/// The median of each column.
fn medians<const N: usize>(
    rounds: usize,
    mut round: impl FnMut(usize) -> Result<[Duration; N]>,
) -> Result<[Duration; N]> {
    let all = (0..rounds).map(&mut round).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| {
        let mut times: Vec<Duration> = all.iter().map(|round| round[column]).collect();
        times.sort();
        times[rounds / 2]
    }))
}

fn row(label: &str, time: Duration, (base, base_name): (Duration, &str), target: &str) {
    let milliseconds = time.as_secs_f64() * 1000.0;
    println!(
        "| {label} | {milliseconds:.1} ms | {:.2} × {base_name} | {target} |",
        time.div_duration_f64(base)
    );
}

/// Runs the parts whose names hold `filter`.
pub fn run(program: &Path, filter: &str) -> Result<()> {
    println!("| Case | Median | Measured | Target |\n|---|---|---|---|");
    let parts: [(&str, &dyn Fn() -> Result<()>); 5] = [
        ("named", &|| named(program)),
        ("opaque small", &|| opaque(program, 10_000, "10,000")),
        ("opaque large", &|| opaque(program, 100_000, "100,000")),
        ("delete", &|| large_delete(program)),
        ("size", &|| size(program)),
    ];
    for (_, part) in parts.iter().filter(|(name, _)| name.contains(filter)) {
        part()?;
    }
    Ok(())
}

fn named(program: &Path) -> Result<()> {
    let floor = cargo_build(None, &["baseline"], &[])?.join("floor");
    let world = World::new(program, 1000)?;
    let [floor, edit, delete] = medians(401, |round| {
        world.write("notes/old.md", &text(round, 3))?;
        let remove = || Ok(fs::remove_file(world.project.join("notes/old.md"))?);
        Ok([
            World::time(&mut world.command(&floor), "{}")?.0,
            world.edit("notes/0.md", &text(round, 4))?,
            world.call(&shell("rm notes/old.md"), remove)?,
        ])
    })?;
    row("F", floor, (floor, "F"), "");
    row("An edit, saved", edit, (floor, "F"), "5");
    row("A delete, saved", delete, (floor, "F"), "5");
    Ok(())
}

fn opaque(program: &Path, files: usize, label: &str) -> Result<()> {
    let world = World::new(program, files)?;
    world.git(&["init", "-q", "--bare", "../shadow"])?;
    let first_shadow = world.shadow_snapshot()?;
    world.sh("sync")?;
    let [status, shadow, first, later] = medians(21, |round| {
        let _ = fs::remove_dir_all(world.store());
        let first = world.call(&shell(OPAQUE), || Ok(()))?;
        world.write("notes/0.md", &text(round, 5))?;
        let later = world.call(&shell(OPAQUE), || Ok(()))?;
        Ok([
            world.git(&["status", "--porcelain"])?,
            world.shadow_snapshot()?,
            first,
            later,
        ])
    })?;
    let base = (status, "`git status`");
    row(&format!("`git status` in {label} files"), status, base, "");
    row("An opaque command there", later, base, "1.2");
    row("The first one", first, base, "1.2");
    row("A shadow repository's snapshot", shadow, base, "");
    row("Its first one, run once", first_shadow, base, "");
    Ok(())
}

fn large_delete(program: &Path) -> Result<()> {
    let world = World::new(program, 100)?;
    world
        .sh("mkdir data && for n in $(seq 200); do fallocate -l 100MB data/$n.bin; done && sync")?;
    let time = world.call(&shell("rm data/*.bin"), || {
        world.sh("rm data/*.bin").map(drop)
    })?;
    let (restore, _) = World::time(
        world
            .command(program.canonicalize()?)
            .args(["undo", "--yes"]),
        "",
    )?;
    ensure!(
        fs::read_dir(world.project.join("data"))?.count() == 200,
        "not all came back"
    );
    println!(
        "| Deleting 20 GB in 200 files, run once | {} ms | | 1 s |",
        time.as_millis()
    );
    println!("| Restoring them | {} ms | | |", restore.as_millis());
    Ok(())
}

/// Of each four calls, two edit one of forty files, one runs the tests and one reads.
fn size(program: &Path) -> Result<()> {
    let world = World::new(program, 1000)?;
    let mut distinct = HashSet::new();
    for index in 0..UNCOMMITTED {
        distinct.extend([text(index, 1), text(index, 2)]);
    }
    for call in 0..1000 {
        match call % 4 {
            0 => world.call(&shell(OPAQUE), || Ok(()))?,
            1 => world.call(&shell("git diff"), || Ok(()))?,
            _ => {
                let new = text(call, 6);
                distinct.insert(new.clone());
                world.edit(&source(call * 7 % 80), &new)?
            }
        };
    }
    let lacking: usize = distinct.iter().map(String::len).sum();
    for (label, options) in [
        ("its bytes", "-sb"),
        ("in whole blocks of the disk", "-sB1"),
    ] {
        let (_, printed) = World::time(world.command("du").arg(options).arg(world.store()), "")?;
        let bytes: f64 = printed.split('\t').next().unwrap_or_default().parse()?;
        println!(
            "| The store after 1,000 calls, {label} | {:.1} MB | {:.2} × what git lacks | 2 |",
            bytes / 1e6,
            bytes / lacking as f64
        );
    }
    Ok(())
}
