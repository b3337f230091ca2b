//! One file in which one agent can be registered, and the changes that register or unregister it.

use std::{
    env,
    fs::Metadata,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    change::{Change, read_exactly, receipt},
    settings, timeout,
};
use crate::{
    agents::{
        Agent, EventSpec, Registered,
        registration::{Launch, Layout, PROGRAM, Registration},
    },
    home::Home,
    serve::http::Endpoint,
    system::{disk, os, programs},
    text::units::Time,
};

const SCRIPT_MARK: &str = "// Written by `wasm-hook install`";
/// How the one line of a script that differs between installations begins.
const SCRIPT_SETTINGS: &str = "const HOOK = ";

/// Whose settings the hook goes into.
#[derive(Clone, PartialEq)]
pub enum Scope {
    User,
    Project(PathBuf),
    Plugin,
    Managed,
}

/// One place in which one agent can be registered.
pub struct Target {
    pub agent: &'static Agent,
    pub registration: &'static Registration,
    pub scope: Scope,
    pub path: PathBuf,
}

/// What to register, beyond the usual.
pub struct InstallOptions {
    /// Events that are left out by default.
    pub events: Vec<String>,
    /// The server to post to, for agents that can.
    pub http: Option<Endpoint>,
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

/// This program, if every user can run it and none can replace it.
fn shared_path() -> Result<String> {
    let path = own_path()?;
    let is_fit =
        |metadata: Metadata| os::is_administrators(&metadata) && os::mode(&metadata) & 0o001 != 0;
    let real = disk::resolve(path.as_ref());
    ensure!(
        cfg!(windows)
            || real
                .ancestors()
                .chain(Path::new(&path).ancestors())
                .all(|part| part.metadata().is_ok_and(is_fit)),
        "`{path}` is not in a place that all users can read and only root can change\nhint: copy it to `/usr/local/bin`, and run that copy"
    );
    Ok(path)
}

impl Target {
    /// Where the agent looks for our skill, if it takes skills in this scope.
    pub fn skill_file(&self) -> Option<PathBuf> {
        let takes_one =
            self.registration.has_skills && matches!(self.scope, Scope::User | Scope::Project(_));
        takes_one.then(|| {
            self.path
                .with_file_name("skills")
                .join(PROGRAM)
                .join("SKILL.md")
        })
    }

    /// Lets every user read a managed registration. Other files are made private.
    pub fn share(&self) -> Result<()> {
        if self.scope == Scope::Managed && self.path.exists() {
            os::set_mode(&self.path, 0o644)?;
            for folder in self.path.ancestors().skip(1).take(2) {
                os::set_mode(folder, os::mode(&folder.metadata()?) | 0o055)?;
            }
        }
        Ok(())
    }

    pub fn new(agent: &'static Agent, scope: Scope) -> Option<Self> {
        let registration = agent.registration.as_ref()?;
        let path = match &scope {
            Scope::User => registration.folder()?.join(registration.user_file),
            Scope::Project(root) => root.join(registration.project_file?),
            Scope::Managed => registration.managed_file?.into(),
            Scope::Plugin => {
                let [folder, _, hooks] = registration.plugin?;
                registration.folder()?.join(folder).join(hooks)
            }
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
        let path = match self.scope {
            // A project's settings are shared, so they name the program without a path.
            Scope::Project(_) => None,
            Scope::User | Scope::Plugin => Some(own_path()?),
            Scope::Managed => Some(shared_path()?),
        };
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
            if let Some(flaw) = timeout::flaw(self, &event, &handler)
                && !flaws.contains(&flaw)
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
        let files = [self.plugin_manifest(), Some(self.path.clone())];
        for file in files.into_iter().flatten() {
            if let Some(folder) = disk::destination(&file).parent() {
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
                let Some(handler) = script_handler(&text) else {
                    return Ok(Vec::new());
                };
                let events = self.agent.events.iter();
                let always = events.filter(|spec| spec.when == Registered::Always);
                Ok(always
                    .map(|spec| (spec.raw.to_owned(), handler.clone()))
                    .collect())
            }
        }
    }

    /// Whether the file has been read, and holds no handler of ours.
    pub fn is_unregistered(&self) -> bool {
        self.handlers().is_ok_and(|handlers| handlers.is_empty())
    }

    fn unparsable(&self) -> String {
        format!(
            "`{}` cannot be understood, and was left as it is",
            self.path.display()
        )
    }

    /// The changes that register the hook. Nothing is written.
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
                let entries = self.entries(options, entry)?;
                let required = if self.scope == Scope::Plugin {
                    json!({})
                } else {
                    required()
                };
                let text = before.as_deref().unwrap_or_default();
                settings::add(text, root, &required, &entries).with_context(|| self.unparsable())?
            }
        };
        let manifest = json!({
            "name": PROGRAM,
            "version": env!("CARGO_PKG_VERSION"),
            "description": env!("CARGO_PKG_DESCRIPTION"),
        });
        self.changes(before, Some(after), Some(format!("{manifest:#}\n")))
    }

    /// An entry for each event that is always registered, is asked for, or is there already.
    fn entries(
        &self,
        options: &InstallOptions,
        command_entry: fn(&Launch) -> Value,
    ) -> Result<Vec<(&'static str, Value)>> {
        let present = self.handlers()?;
        let mut requested: Vec<&String> = options.events.iter().collect();
        requested.extend(present.iter().map(|(event, _)| event));
        let mut entries = Vec::new();
        for spec in self.agent.events {
            let is_wanted = match spec.when {
                Registered::OnRequest => requested
                    .iter()
                    .any(|name| *name == spec.raw || *name == spec.name),
                when => when == Registered::Always,
            };
            if !is_wanted {
                continue;
            }
            let launch = self.launch(spec, &present)?;
            let entry = match (&options.http, self.registration.http_entry) {
                (Some(endpoint), Some(http_entry)) if launch.is_gate() => {
                    let url = format!("{}/{PROGRAM}/{}", endpoint.url(), self.agent.name);
                    http_entry(&launch, &url, &endpoint.token)
                }
                _ => command_entry(&launch),
            };
            entries.push((spec.raw, entry));
        }
        Ok(entries)
    }

    /// The changes that take the hook out. Nothing is written.
    pub fn uninstall(&self, home: &Home) -> Result<Vec<Change>> {
        let before = read_exactly(&self.path)?;
        if self.handlers()?.is_empty() {
            return Ok(Vec::new());
        }
        let after = match (&before, &self.registration.layout) {
            (Some(text), Layout::Settings { root, .. }) => self.without_hook(home, text, root)?,
            _ => None,
        };
        self.changes(before, after, None)
    }

    /// If nothing else has changed since `install`, the file goes back to the very bytes that it had, or away.
    fn without_hook(&self, home: &Home, text: &str, root: &str) -> Result<Option<String>> {
        let is_clean =
            |text: &str| settings::handlers(text, root).is_ok_and(|ours| ours.is_empty());
        if let Some(receipt) = receipt(home, &self.path)
            && receipt.after.as_deref() == Some(text)
            && receipt.before.as_deref().is_none_or(is_clean)
        {
            return Ok(receipt.before);
        }
        settings::remove(text, root).map(Some)
    }

    /// The change to the file itself and, for a plugin, to its manifest, leaving out what stays the same.
    fn changes(
        &self,
        before: Option<String>,
        after: Option<String>,
        manifest: Option<String>,
    ) -> Result<Vec<Change>> {
        let mut changes = vec![Change {
            path: self.path.clone(),
            before,
            after,
        }];
        if let Some(path) = self.plugin_manifest() {
            changes.push(Change {
                before: read_exactly(&path)?,
                after: manifest,
                path,
            });
        }
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }

    fn plugin_manifest(&self) -> Option<PathBuf> {
        if self.scope != Scope::Plugin {
            return None;
        }
        let [folder, manifest, _] = self.registration.plugin?;
        Some(self.registration.folder()?.join(folder).join(manifest))
    }
}

/// The settings line of a script of ours, in the shape of a handler.
fn script_handler(script: &str) -> Option<Value> {
    if !script.starts_with(SCRIPT_MARK) {
        return None;
    }
    let line = script
        .lines()
        .find_map(|line| line.strip_prefix(SCRIPT_SETTINGS)?.strip_suffix(';'))?;
    let settings: Value = serde_json::from_str(line).ok()?;
    let (program, args) = settings["argv"].as_array()?.split_first()?;
    Some(json!({"command": program, "args": args, "timeout": settings["timeout"]}))
}
