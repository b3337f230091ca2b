//! Registers the hook with agents, and takes it out again.

mod backups;
pub mod policy;
pub mod probe;
mod settings;
pub mod timeout;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
pub use backups::back_up;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    agents::{
        Agent, EventSpec, Registered,
        registration::{Launch, Layout, PROGRAM, Registration},
    },
    home::{
        Home, {self},
    },
    system::{
        disk::{
            Sync, {self},
        },
        programs,
    },
    text,
    text::units::Time,
};

const SCRIPT_MARK: &str = "// Written by `wasm-hook install`";
/// How the one line of a script that differs between installations begins.
const SCRIPT_SETTINGS: &str = "const HOOK = ";

#[derive(Clone, PartialEq)]
pub enum Scope {
    User,
    Project(PathBuf),
    Plugin,
}

/// One place in which one agent can be registered.
pub struct Target {
    pub agent: &'static Agent,
    pub registration: &'static Registration,
    pub scope: Scope,
    pub path: PathBuf,
}

/// A file's text before and after; `None` where it does not exist.
#[derive(Serialize, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What to register, beyond the usual.
#[derive(Default)]
pub struct InstallOptions {
    pub events: Vec<String>,
    /// The server's base URL and token.
    pub http: Option<(String, String)>,
}

pub fn is_present(agent: &Agent) -> bool {
    let found = |registration: &Registration| {
        registration.folder().is_some_and(|folder| folder.is_dir())
            || programs::find(registration.program, None).is_some()
    };
    let own_folder = agent
        .borrowed
        .as_ref()
        .and_then(|borrowed| Some(home::user_dir()?.join(borrowed.folder?)));
    agent.registration.as_ref().is_some_and(found)
        || own_folder.is_some_and(|folder| folder.is_dir())
}

/// This program, by its name on `PATH` if that is a link to it, since such a link outlives an upgrade.
fn own_path() -> Result<String> {
    let real = dunce::canonicalize(env::current_exe()?)?;
    let path = programs::find(PROGRAM, None)
        .filter(|path| disk::resolve(path) == real)
        .unwrap_or(real);
    path.to_str()
        .map(str::to_owned)
        .with_context(|| format!("the path `{}` is not Unicode", path.display()))
}

/// Unlike other readers, this one keeps a byte-order mark, so that the file can be written back as it was.
fn read_exactly(path: &Path) -> Result<Option<String>> {
    let decode = |bytes| {
        String::from_utf8(bytes).with_context(|| format!("`{}` is not UTF-8 text", path.display()))
    };
    disk::read(path, crate::text::units::Size::mib(16))?
        .map(decode)
        .transpose()
}

impl Target {
    pub fn new(agent: &'static Agent, scope: Scope) -> Option<Self> {
        let registration = agent.registration.as_ref()?;
        let path = match &scope {
            Scope::User => registration.folder()?.join(registration.user_file),
            Scope::Project(root) => root.join(registration.project_file?),
            Scope::Plugin => registration.plugin.and_then(|[folder, _, hooks]| {
                Some(registration.folder()?.join(folder).join(hooks))
            })?,
        };
        Some(Self {
            agent,
            registration,
            scope,
            path,
        })
    }

    /// Keeps the timeout that the event has among the `present` handlers, unless the agent would not take it.
    fn launch(&self, event: &'static EventSpec, present: &[(String, Value)]) -> Result<Launch> {
        let path = (!matches!(self.scope, Scope::Project(_)))
            .then(own_path)
            .transpose()?;
        let handler = present.iter().find(|(name, _)| name == event.raw);
        let chosen = handler.and_then(|(_, handler)| self.registration.timeout_field.read(handler));
        let is_taken = |timeout: &Time| {
            self.registration
                .max_timeout
                .is_none_or(|limit| *timeout <= limit)
        };
        let timeout = chosen.filter(is_taken).unwrap_or(self.registration.timeout);
        Ok(Launch {
            agent: self.agent,
            event,
            path,
            timeout,
        })
    }

    /// What is wrong with the timeouts of our handlers, each flaw once.
    pub fn timeout_flaws(&self) -> Vec<timeout::Flaw> {
        let mut flaws = Vec::new();
        for (event, handler) in self.handlers().unwrap_or_default() {
            if let Some(flaw) =
                timeout::flaw(self, &event, &handler).filter(|flaw| !flaws.contains(flaw))
            {
                flaws.push(flaw);
            }
        }
        flaws
    }

    /// Whether the file is a script of ours whose code is not this version's.
    pub fn is_outdated(&self) -> Result<bool> {
        let Layout::Script(script) = self.registration.layout else {
            return Ok(false);
        };
        let Some(text) = read_exactly(&self.path)? else {
            return Ok(false);
        };
        let current = script(&self.launch(&self.agent.events[0], &[])?);
        let is_code = |line: &&str| !line.starts_with(SCRIPT_SETTINGS);
        Ok(text.starts_with(SCRIPT_MARK)
            && text
                .lines()
                .filter(is_code)
                .ne(current.lines().filter(is_code)))
    }

    /// Removes what a killed `install` or `uninstall` left beside the files of this registration.
    pub fn remove_drafts(&self) {
        let manifest = self
            .plugin_manifest(None)
            .ok()
            .flatten()
            .map(|change| change.path);
        for file in manifest.iter().chain([&self.path]) {
            if let Some(folder) = disk::destination(file).parent() {
                disk::remove_abandoned_drafts(folder);
            }
        }
    }

    /// Our handlers in the file, by the agent's name for their event.
    pub fn handlers(&self) -> Result<Vec<(String, Value)>> {
        let Some(text) = read_exactly(&self.path)? else {
            return Ok(Vec::new());
        };
        match self.registration.layout {
            Layout::Settings { root, .. } => {
                settings::handlers(&text, root).with_context(|| self.unparsable())
            }
            Layout::Script(_) => {
                let line = text
                    .lines()
                    .find_map(|line| line.strip_prefix(SCRIPT_SETTINGS)?.strip_suffix(';'))
                    .filter(|_| text.starts_with(SCRIPT_MARK));
                let settings: Value = line
                    .and_then(|line| serde_json::from_str(line).ok())
                    .unwrap_or_default();
                let argv = settings["argv"]
                    .as_array()
                    .and_then(|argv| argv.split_first());
                let handler = argv
                    .map(|(program, args)| json!({"command": program, "args": args, "timeout": settings["timeout"]}));
                Ok(self
                    .agent
                    .events
                    .iter()
                    .filter(|spec| spec.when == Registered::Always)
                    .filter_map(|spec| Some((spec.raw.to_owned(), handler.clone()?)))
                    .collect())
            }
        }
    }

    fn unparsable(&self) -> String {
        format!(
            "`{}` cannot be understood, and was left as it is",
            self.path.display()
        )
    }

    pub fn install(&self, options: &InstallOptions) -> Result<Vec<Change>> {
        let before = read_exactly(&self.path)?;
        let after = match self.registration.layout {
            Layout::Script(script) => {
                ensure!(
                    before
                        .as_ref()
                        .is_none_or(|text| text.starts_with(SCRIPT_MARK)),
                    "`{}` is not wasm-hook's own, and was left as it is",
                    self.path.display()
                );
                script(&self.launch(&self.agent.events[0], &self.handlers()?)?)
            }
            Layout::Settings {
                root,
                required,
                entry,
            } => {
                let present = self.handlers()?;
                let is_wanted = |spec: &&EventSpec| match spec.when {
                    Registered::OnRequest => options
                        .events
                        .iter()
                        .chain(present.iter().map(|(event, _)| event))
                        .any(|name| name == spec.raw || name == spec.name),
                    when => when == Registered::Always,
                };
                let entry = |spec: &'static EventSpec| {
                    let launch = self.launch(spec, &present)?;
                    Ok(
                        match (
                            &options.http,
                            self.registration.http_entry.filter(|_| launch.is_gate()),
                        ) {
                            (Some((base, token)), Some(entry)) => (
                                spec.raw,
                                entry(
                                    &launch,
                                    &format!("{base}/{PROGRAM}/{}", self.agent.name),
                                    token,
                                ),
                            ),
                            _ => (spec.raw, entry(&launch)),
                        },
                    )
                };
                let entries = self
                    .agent
                    .events
                    .iter()
                    .filter(is_wanted)
                    .map(entry)
                    .collect::<Result<Vec<_>>>()?;
                let required = if self.scope == Scope::Plugin {
                    json!({})
                } else {
                    required()
                };
                settings::add(
                    before.as_deref().unwrap_or_default(),
                    root,
                    &required,
                    &entries,
                )
                .with_context(|| self.unparsable())?
            }
        };
        let manifest = json!({"name": PROGRAM, "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")});
        Ok([Change {
            path: self.path.clone(),
            before,
            after: Some(after),
        }]
        .into_iter()
        .chain(self.plugin_manifest(Some(format!("{manifest:#}\n")))?)
        .collect())
    }

    fn plugin_manifest(&self, after: Option<String>) -> Result<Option<Change>> {
        let plugin = self
            .registration
            .plugin
            .zip(self.registration.folder())
            .filter(|_| self.scope == Scope::Plugin);
        let path = plugin.map(|([folder, manifest, _], base)| base.join(folder).join(manifest));
        path.map(|path| {
            Ok(Change {
                before: read_exactly(&path)?,
                path,
                after,
            })
        })
        .transpose()
    }

    pub fn uninstall(&self, home: &Home) -> Result<Vec<Change>> {
        let before = read_exactly(&self.path)?;
        let after = match (&before, &self.registration.layout) {
            _ if self.handlers()?.is_empty() => return Ok(Vec::new()),
            (Some(text), Layout::Settings { root, .. }) => {
                // If nothing else has changed since, the file goes back to the very bytes that it had.
                let original = receipt(home, &self.path)
                    .filter(|receipt| receipt.after == before)
                    .map(|receipt| receipt.before);
                let is_clean = |original: &Option<String>| {
                    original.as_ref().is_none_or(|text| {
                        settings::handlers(text, root).is_ok_and(|ours| ours.is_empty())
                    })
                };
                original
                    .filter(is_clean)
                    .map_or_else(|| settings::remove(text, root).map(Some), Ok)?
            }
            _ => None,
        };
        Ok([Change {
            path: self.path.clone(),
            before,
            after,
        }]
        .into_iter()
        .chain(self.plugin_manifest(None)?)
        .collect())
    }
}

fn receipt_path(home: &Home, path: &Path) -> PathBuf {
    home.backups().join("receipts").join(format!(
        "{}.json",
        text::short_hash(path.as_os_str().as_encoded_bytes())
    ))
}

/// All that `install` has done to a file since anything else last changed it.
fn receipt(home: &Home, path: &Path) -> Option<Change> {
    disk::load_json(&receipt_path(home, path)).ok()?
}

/// Removes what a killed process left in wasm-hook's own folder.
pub fn remove_own_drafts(home: &Home) {
    let folders = [
        home.path().to_owned(),
        home.rules(),
        home.backups(),
        home.cache(),
    ];
    let inner = [home.backups(), home.cache()]
        .into_iter()
        .flat_map(|folder| disk::children(&folder));
    for folder in folders.into_iter().chain(inner) {
        disk::remove_abandoned_drafts(&folder);
    }
}

impl Change {
    pub fn diff(&self) -> String {
        let name = self.path.to_string_lossy();
        let (before, after) = (
            self.before.as_deref().unwrap_or_default(),
            self.after.as_deref().unwrap_or_default(),
        );
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&name, &name)
            .to_string()
    }

    /// Returns where the old text was saved, if there was any.
    pub fn apply(self, home: &Home) -> Result<Option<PathBuf>> {
        let backup = self
            .before
            .as_ref()
            .map(|text| backups::back_up_settings(home, &self.path, text.as_bytes()))
            .transpose()?;
        ensure!(
            read_exactly(&self.path)? == self.before,
            "`{}` changed just now; try again",
            self.path.display()
        );
        match &self.after {
            Some(text) => disk::replace(&self.path, text.as_bytes(), Sync::Wait)?,
            // Through a link, this removes the file that `install` made and leaves the link.
            None => fs::remove_file(disk::resolve(&self.path))
                .with_context(|| format!("cannot remove `{}`", self.path.display()))?,
        }
        let earlier = receipt(home, &self.path).filter(|earlier| earlier.after == self.before);
        let whole = Self {
            before: earlier.map_or(self.before, |earlier| earlier.before),
            ..self
        };
        disk::save_json(&receipt_path(home, &whole.path), &whole, Sync::Skip)?;
        Ok(backup)
    }
}
