//! A throw-away home with a project in it, and ways to call the binary there.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_wasm-hook");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A Rust example or test guest, built from source.
pub fn guest(name: &str) -> Vec<u8> {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests");
        // `rust-toolchain.toml` asks for this target, but rustup does not add it to a toolchain that is chosen otherwise.
        // Without rustup, the build below says what is missing.
        let _ = Command::new("rustup")
            .args(["target", "add", "wasm32-wasip2"])
            .output();
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([
                "build",
                "--quiet",
                "--profile",
                "guest",
                "--target",
                "wasm32-wasip2",
                "--target-dir",
            ])
            .arg(&folder);
        for entry in ["examples/rust", "tests/guests"]
            .into_iter()
            .flat_map(|path| fs::read_dir(repository(path)).unwrap())
        {
            cargo.arg("--package").arg(entry.unwrap().file_name());
        }
        assert!(
            cargo
                .current_dir(repository(""))
                .status()
                .unwrap()
                .success()
        );
        folder.join("wasm32-wasip2/guest")
    });
    fs::read(BUILT.join(name.replace('-', "_") + ".wasm")).unwrap()
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(self.stdout.lines().last().unwrap_or("null"))
            .unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.all().contains(text), "no `{text}` in {self:#?}");
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.all().contains(text), "`{text}` in {self:#?}");
        self
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn fails(&self, cause: &str) -> &Self {
        assert_eq!(self.code, Some(1), "{self:#?}");
        self.has(cause)
    }

    /// Claude Code would not run the tool.
    #[track_caller]
    pub fn denies(&self, cause: &str) -> &Self {
        assert!(
            !crate::dialect::runs_tool("claude_code", self) && !self.stdout.contains("\"ask\""),
            "{self:#?}"
        );
        self.has(cause)
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!((self.code, self.all().as_str()), (Some(0), ""));
    }

    #[track_caller]
    pub fn notice(&self) -> String {
        self.succeeds().json()["systemMessage"]
            .as_str()
            .unwrap_or_else(|| panic!("{self:#?}"))
            .to_owned()
    }
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    /// With a cache of its own, which starts empty.
    pub fn cold() -> Self {
        Self::with_home("hôme dir")
    }

    fn with_home(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(folder.path()).unwrap().join(name);
        let project = home.join("project");
        fs::create_dir_all(&project).unwrap();
        Self {
            _folder: folder,
            home,
            project,
            variables: Vec::new(),
        }
    }

    /// Shares compiled rules with other tests, to save their time.
    pub fn new() -> Self {
        Self::cold().sharing_cache()
    }

    /// For lines that leave `$HOME` unquoted.
    #[cfg(unix)]
    pub fn without_spaces() -> Self {
        Self::with_home("home").sharing_cache()
    }

    fn sharing_cache(self) -> Self {
        let sandbox = self;
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        for folder in [&shared, &sandbox.path("~/.wasm-hook/cache")] {
            fs::create_dir_all(folder).unwrap();
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(shared, sandbox.path("~/.wasm-hook/cache/code")).unwrap();
        sandbox
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// From the project, or with `~/` from the home.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/")
            .map_or_else(|| self.project.join(path), |path| self.home.join(path))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn config(&self, text: &str) -> &Self {
        self.write("~/.wasm-hook/config.toml", text)
    }

    /// Puts a JavaScript rule in the user's own folder.
    pub fn script(&self, name: &str, source: &str, manifest: &str) -> &Self {
        self.write(&format!("~/.wasm-hook/rules/{name}.js"), source)
            .write(&format!("~/.wasm-hook/rules/{name}.toml"), manifest)
    }

    /// Puts the probe there, with an order.
    pub fn probe(&self, order: &str, manifest: &str) -> &Self {
        self.write("~/.wasm-hook/rules/probe.wasm", guest("probe"));
        self.write(
            "~/.wasm-hook/rules/probe.toml",
            format!("settings.do = {}\n{manifest}", json!(order)),
        )
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home);
        if cfg!(unix) {
            command.env("PATH", "/usr/bin:/bin");
        }
        command
            .envs(
                ["SystemRoot", "TEMP"]
                    .into_iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            )
            .env("SSH_CONNECTION", "no desktop");
        command
            .envs(self.variables.clone())
            .current_dir(&self.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.program(BINARY).args(args).spawn().unwrap()
    }

    pub fn feed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        feed(self.start(args), input)
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.feed(args, "")
    }

    pub fn sh(&self, line: &str) -> Output {
        feed(
            self.program("/bin/sh").args(["-c", line]).spawn().unwrap(),
            "",
        )
    }

    /// A payload with no mark of any agent.
    pub fn event(&self, name: &str, fields: Value) -> Value {
        let mut payload = json!({"hook_event_name": name, "session_id": "s1", "cwd": self.project});
        payload
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn shell_call(&self, command: &str) -> Value {
        self.event(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        )
    }

    pub fn output_call(&self, text: &str) -> Value {
        self.event("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "true"}, "tool_response": {"stdout": text, "stderr": ""}}))
    }

    pub fn send(&self, platform: &str, payload: &Value) -> Output {
        self.feed(&["--platform", platform], payload.to_string())
    }

    /// Claude Code's call before a shell command, which is never run.
    pub fn bash(&self, command: &str) -> Output {
        self.send("claude_code", &self.shell_call(command))
    }

    /// A captured payload, moved into this home.
    pub fn captured(&self, name: &str) -> Value {
        let home = json!(self.home).to_string();
        let text = fs::read_to_string(repository("tests/fixtures").join(name)).unwrap();
        serde_json::from_str(&text.replace("/home/user", home.trim_matches('"'))).unwrap()
    }
}

pub fn feed(mut child: Child, input: impl AsRef<[u8]>) -> Output {
    // A command that takes no input may have ended already.
    let _ = child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(input.as_ref()));
    Output::of(child)
}

/// Waits for something that a background process does.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let end = Instant::now() + Duration::from_secs(60);
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < end, "it never happened"),
        }
        thread::sleep(Duration::from_millis(30));
    }
}

/// Runs `work` on that many threads at once.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let work = &work;
        (0..count)
            .map(|index| scope.spawn(move || work(index)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

/// Kills a resident process when its test ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
