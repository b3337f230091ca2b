//! Programs, by name and argument pattern.

use std::{
    env, fmt,
    io::{
        Read, Write, {self},
    },
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{Refusal, env as env_grant};
use crate::{
    home,
    system::{disk, os, programs},
    text,
    text::units::Size,
};

const MAX_OUTPUT: Size = Size::mib(16);
/// What a program needs in order to work. The rest, API keys included, stays behind.
const INHERITED: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TMPDIR",
    "TEMP",
    "TMP",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
];

/// A program, then a pattern for each argument. A last `**` stands for any further arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(inline))]
pub struct Grant(Vec<String>);

impl TryFrom<Vec<String>> for Grant {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.as_slice() {
            [] => Err("an exec grant starts with a program"),
            [program, ..] if program.is_empty() || program.contains('*') => {
                Err("an exec grant names one program, with no `*`")
            }
            [early @ .., _] if early.iter().any(|word| word == "**") => {
                Err("`**` can only be the last argument")
            }
            _ => Ok(Self(words)),
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

impl Grant {
    pub fn allows(&self, program: &str, args: &[String]) -> bool {
        let (open_ended, patterns) = match &self.0[1..] {
            [patterns @ .., last] if last == "**" => (true, patterns),
            patterns => (false, patterns),
        };
        self.0[0] == program
            && (args.len() == patterns.len() || (open_ended && args.len() > patterns.len()))
            && patterns
                .iter()
                .zip(args)
                .all(|(pattern, arg)| text::wildcard(pattern, arg))
    }
}

pub struct Request {
    pub program: String,
    pub args: Vec<String>,
    pub cwd: Option<String>,
    pub env: Vec<(String, String)>,
    pub input: Vec<u8>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Refuses a program, or a variable for it, that is not granted.
pub fn require(
    grants: &[Grant],
    env_grants: &[env_grant::Grant],
    request: &Request,
) -> Result<(), Refusal> {
    let Request {
        program, args, env, ..
    } = request;
    if !grants.iter().any(|grant| grant.allows(program, args)) {
        let words = [std::slice::from_ref(program), args].concat();
        return Err(Refusal::new(
            format!("run `{}`", words.join(" ")),
            "exec",
            words.into(),
        ));
    }
    for (name, _) in env {
        env_grant::require(env_grants, name)?;
    }
    Ok(())
}

/// Runs a program if one of `grants` allows it. It sees only the variables that `env_grants` name.
pub fn run(
    grants: &[Grant],
    env_grants: &[env_grant::Grant],
    project: &Path,
    request: Request,
    expiry: Instant,
) -> Result<io::Result<Output>, Refusal> {
    require(grants, env_grants, &request)?;
    let Request {
        program,
        args,
        cwd,
        env,
        input,
    } = request;
    let dir = disk::resolve(&project.join(cwd.unwrap_or_default()));
    if !dir.starts_with(disk::resolve(project)) {
        return Err(Refusal::always(format!(
            "run a program in `{}`, which is outside the project",
            dir.display()
        )));
    }
    // A path is run only because the grant spelled it out.
    let path = if program.contains('/') {
        Some(project.join(home::expand(program.as_ref())))
    } else {
        programs::find(&program, Some(project))
    };
    let Some(path) = path else {
        return Ok(Err(io::ErrorKind::NotFound.into()));
    };
    let mut command = Command::new(path);
    command.args(args).current_dir(dir);
    set_base_environment(&mut command, project);
    command.envs(env_grant::granted(env_grants)).envs(env);
    Ok(capture(&mut command, input, expiry))
}

/// Leaves a program only the variables that any program needs, so that no key reaches it.
fn set_base_environment(command: &mut Command, project: &Path) {
    command.env_clear();
    // With no locale at all, some programs fail on a path that is not ASCII.
    command.env("LANG", "C.UTF-8");
    for name in INHERITED {
        if let Some(value) = env::var_os(name) {
            command.env(name, value);
        }
    }
    let search_path = env::join_paths(programs::search_path(Some(project))).unwrap_or_default();
    command.env("PATH", search_path);
}

/// Runs a program to its end. Whatever it started dies with it, or at `expiry`.
pub fn capture(command: &mut Command, input: Vec<u8>, expiry: Instant) -> io::Result<Output> {
    let mut child = os::own_group(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let stdin = child.stdin.take();
    let stdout = drain(child.stdout.take());
    let stderr = drain(child.stderr.take());
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let mut pause = Duration::from_micros(100);
    while !os::has_exited(&mut child)? && Instant::now() < expiry {
        thread::sleep(pause);
        pause = (pause * 5 / 4).min(Duration::from_millis(10));
    }
    let has_exited = os::has_exited(&mut child)?;
    os::kill_group(&mut child);
    let code = child.wait()?.code();
    if !has_exited {
        return Err(io::ErrorKind::TimedOut.into());
    }
    let collect = |pipe: mpsc::Receiver<io::Result<Vec<u8>>>| {
        pipe.recv_timeout(expiry.saturating_duration_since(Instant::now()))
            .map_err(|_| io::ErrorKind::TimedOut)?
    };
    Ok(Output {
        code,
        stdout: collect(stdout)?,
        stderr: collect(stderr)?,
    })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    if let Some(pipe) = pipe {
        thread::spawn(move || sender.send(disk::read_bounded(pipe, MAX_OUTPUT)));
    }
    receiver
}
