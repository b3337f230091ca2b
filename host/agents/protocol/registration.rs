//! What `install` needs to know of an agent, and the command lines that it registers.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{Agent, EventSpec};
use crate::{
    agents::{Call, Hint},
    event::PRE_TOOL_USE,
    home,
    text::{shell_quote, units::Time},
    verdict::Verdict,
};

pub const PROGRAM: &str = "wasm-hook";
/// The header in which an `http` handler names its project.
pub const PROJECT_HEADER: &str = "X-Wasm-Hook-Project";
/// The most that `--deadline` takes.
const MAX_DEADLINE: Time = Time::seconds(3600);

pub struct Registration {
    /// Its command, for finding it on `PATH`.
    pub program: &'static str,
    /// Its folder under the home directory. Of several, the first that exists is used.
    pub folders: &'static [&'static str],
    /// A variable that moves that folder, and what is added to its value.
    pub moved_by: Option<(&'static str, &'static str)>,
    /// In that folder, unless it starts with `~/`.
    pub user_file: &'static str,
    /// Files beside the user's or the project's that hold the events alone, and outrank it. The first that exists is used.
    pub outranked_by: &'static [&'static str],
    /// Further files of ours, by their path from the folder of the registration's file, each with its text.
    pub companions: &'static [(&'static str, &'static str)],
    /// The setting without which it does not load our plugin.
    pub enabling: Option<Enabling>,
    pub project_file: Option<&'static str>,
    /// Where an administrator registers hooks that users cannot take out.
    pub managed_file: Option<&'static str>,
    /// Whether it loads skills from a `skills` folder beside those files.
    pub has_skills: bool,
    pub layout: Layout,
    /// The timeout to register, long enough for a dialog where the agent allows that.
    pub timeout: Time,
    /// The longest timeout that it takes. With a longer one it silently skips the hook.
    pub max_timeout: Option<Time>,
    pub timeout_field: TimeoutField,
    /// What only the user can do, after `install`.
    pub left_to_user: Option<&'static str>,
    /// Settings that turn hooks off: a file beside the user's or the project's, a JSON pointer, and the value that does it.
    pub off_switches: &'static [(&'static str, &'static str, bool)],
    /// Further files in its folder that decide whether hooks run.
    pub trust_files: &'static [&'static str],
    /// Given the registration's file and the project, says why the agent would not run the hook.
    pub distrust: fn(&Path, &Path) -> Option<String>,
    /// Where and how the agent takes the hook as a plugin: the folder, the manifest's path, and the hooks' path.
    pub plugin: Option<[&'static str; 3]>,
    /// The entry that posts to a URL with a token, if it has `http` handlers that can fail closed.
    pub http_entry: Option<fn(&Launch, &str, &str) -> Value>,
}

/// Where a plugin is switched on, in a file in the agent's folder.
pub enum Enabling {
    /// In a section of a YAML file, its name joins one list and leaves another: the three keys.
    YamlList(&'static str, [&'static str; 3]),
    /// `plugins.entries.NAME.enabled` is set in a JSON5 file, and its name joins `plugins.allow` if that is in use.
    JsonEntry(&'static str),
}

impl Enabling {
    pub fn file(&self) -> &'static str {
        match self {
            Self::YamlList(file, _) | Self::JsonEntry(file) => file,
        }
    }
}

/// How an agent without a registration of its own comes to call the hook.
pub struct Borrowed {
    /// The agent whose registration it runs.
    pub lender: &'static Agent,
    /// Its command, for asking its version.
    pub program: &'static str,
    /// Its folder under the home directory, if that shows that it is in use.
    pub folder: Option<&'static str>,
    /// Whether it leaves out a handler's `args`, and gives `command` to a shell.
    pub drops_args: bool,
    /// Makes a sample payload recognisably its own, since the registration names the lender.
    pub mark: fn(&mut Value),
}

/// Settings that switch hooks off, in files other than the one that holds the registration.
pub struct Policy {
    /// JSON or TOML files, or folders of JSON files. A later file overrides an earlier one.
    pub files: &'static [&'static str],
    /// A JSON pointer, and the value that switches hooks off.
    pub switches: &'static [(&'static str, bool)],
}

/// The member of a handler that holds its timeout.
pub struct TimeoutField {
    key: &'static str,
    unit: Time,
}

impl TimeoutField {
    /// A member that counts seconds.
    pub const fn seconds(key: &'static str) -> Self {
        Self {
            key,
            unit: Time::seconds(1),
        }
    }

    /// A member that counts milliseconds.
    pub const fn milliseconds(key: &'static str) -> Self {
        Self { key, unit: Time(1) }
    }

    /// The handler's timeout, if it has one above zero.
    pub fn read(&self, handler: &Value) -> Option<Time> {
        let milliseconds = (handler[self.key].as_f64()? * self.unit.0 as f64).round();
        (milliseconds >= 1.0).then_some(Time(milliseconds as u64))
    }
}

pub enum Layout {
    /// A JSON file in which the member `root` maps each event to a list of entries.
    Settings {
        root: &'static str,
        required: fn() -> Value,
        entry: fn(&Launch) -> Value,
    },
    /// A TOML file with a `[[hooks]]` table for each handler, which names its `event`.
    TomlTables(fn(&Launch) -> Value),
    /// A JSON file that is wasm-hook's alone, with a list of `hooks` that each name their `trigger`.
    OwnList(fn(&Launch) -> Value),
    /// A plugin that is wasm-hook's alone, made from this source.
    Plugin(&'static str),
}

pub const BASE: Registration = Registration {
    program: "",
    folders: &[],
    moved_by: None,
    user_file: "settings.json",
    outranked_by: &[],
    companions: &[],
    enabling: None,
    project_file: None,
    managed_file: None,
    has_skills: false,
    layout: settings(|launch| {
        group(
            json!({"type": "command", "command": launch.guarded_line(), "timeout": launch.seconds()}),
        )
    }),
    timeout: Time::seconds(90),
    max_timeout: None,
    timeout_field: TimeoutField::seconds("timeout"),
    left_to_user: None,
    off_switches: &[],
    trust_files: &[],
    distrust: |_, _| None,
    plugin: None,
    http_entry: None,
};

pub const fn settings(entry: fn(&Launch) -> Value) -> Layout {
    Layout::Settings {
        root: "hooks",
        required: || json!({}),
        entry,
    }
}

/// The one of an agent's machine-wide paths that holds on this system.
pub const fn by_system(
    linux: &'static str,
    macos: &'static str,
    windows: &'static str,
) -> &'static str {
    if cfg!(target_os = "macos") {
        macos
    } else if cfg!(windows) {
        windows
    } else {
        linux
    }
}

/// A group without a matcher, which sees every tool.
pub fn group(handler: Value) -> Value {
    json!({"hooks": [handler]})
}

impl Registration {
    pub fn folder(&self) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(name, inner)| {
            Some(Path::new(&env::var_os(name).filter(|value| !value.is_empty())?).join(inner))
        });
        let home = home::user_dir()?;
        let mut usual = self.folders.iter().map(|folder| home.join(folder));
        moved
            .map(|folder| folder.components().collect())
            .or_else(|| usual.clone().find(|folder| folder.exists()))
            .or_else(|| usual.next())
    }
}

/// How an agent is to start the hook for one event.
pub struct Launch {
    pub agent: &'static Agent,
    pub event: &'static EventSpec,
    /// `None` in a project's file, which teammates share and so finds the program on `PATH`.
    pub path: Option<String>,
    pub timeout: Time,
}

impl Launch {
    pub fn program(&self) -> &str {
        self.path.as_deref().unwrap_or(PROGRAM)
    }

    /// The timeout as a JSON number, with a fraction only if the user gave it one.
    pub fn seconds(&self) -> Value {
        let milliseconds = self.timeout.0;
        if milliseconds.is_multiple_of(1000) {
            json!(milliseconds / 1000)
        } else {
            json!(milliseconds as f64 / 1000.0)
        }
    }

    pub fn deadline(&self) -> Time {
        Time(short_of(self.timeout).0.min(MAX_DEADLINE.0))
    }

    pub fn args(&self) -> Vec<String> {
        [
            "--platform",
            self.agent.name,
            "--event",
            self.event.raw,
            "--deadline",
            &self.deadline().to_string(),
        ]
        .map(str::to_owned)
        .to_vec()
    }

    /// Whether a failure to run must block. On other events a block would loop or lock the user out.
    pub fn is_gate(&self) -> bool {
        self.event.name == PRE_TOOL_USE
    }

    pub fn line(&self) -> String {
        let args = self.args().join(" ");
        if cfg!(windows) {
            // Agents there use bash, cmd or PowerShell, and only an unquoted path suits all three.
            let program =
                Some(self.program().replace('\\', "/")).filter(|path| !path.contains(' '));
            return format!("{} {args}", program.as_deref().unwrap_or(PROGRAM));
        }
        let line = format!("{} {args}", shell_quote(self.program()));
        if self.path.is_some() {
            line
        } else {
            format!(
                "command -v {PROGRAM} >/dev/null || {{ {}; exit 0; }}; {line}",
                self.warning()
            )
        }
    }

    /// The line, turning a crash or a missing program into exit code 2 before a tool.
    pub fn guarded_line(&self) -> String {
        let on_failure =
            "{ [ $? = 2 ] || echo 'wasm-hook could not run; try: wasm-hook doctor' >&2; exit 2; }";
        if self.is_gate() && !cfg!(windows) {
            format!("{} || {on_failure}", self.line())
        } else {
            self.line()
        }
    }

    /// A command that tells a teammate, in the agent's dialect, that the program is missing.
    fn warning(&self) -> String {
        let message = "This project uses wasm-hook, which is not installed here, so its rules are not running.";
        let call = Call::guess(
            json!({}),
            &Hint {
                agent: Some(self.agent),
                event: Some(self.event.raw.to_owned()),
                ..Hint::default()
            },
        );
        let worth_saying = self.is_gate() || self.event.name == "SessionStart";
        let verdict = Verdict {
            notices: worth_saying
                .then(|| message.to_owned())
                .into_iter()
                .collect(),
            ..Verdict::default()
        };
        match self
            .agent
            .encode(&call.fit(&verdict, "").0, &call.event)
            .stdout
            .trim_end()
        {
            "" if worth_saying => format!("echo '{message}' >&2"),
            "" => "true".to_owned(),
            reply => format!(
                "printf '%s\\n' {}",
                reply.lines().map(shell_quote).collect::<Vec<_>>().join(" ")
            ),
        }
    }
}

/// A deadline that leaves time to answer before the agent's timeout.
pub fn short_of(timeout: Time) -> Time {
    Time(timeout.0 - (timeout.0 / 5).min(5000))
}

/// An agent's TOML file, or JSON file that may have comments; null if it is missing or broken.
pub fn read_settings(path: &Path) -> Value {
    let text = crate::system::disk::read_text(path)
        .ok()
        .flatten()
        .unwrap_or_default();
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        return toml_edit::de::from_str(&text).unwrap_or_default();
    }
    jsonc_parser::cst::CstRootNode::parse(&text, &Default::default())
        .ok()
        .and_then(|root| root.to_serde_value())
        .unwrap_or_default()
}
