//! One file in which one agent can be registered, and the changes that register or unregister it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{
    change::{Change, read_exactly, receipt},
    enabling, lists,
    program::{own_path, shared_path},
    settings, timeout,
};
use crate::{
    agents::{
        Agent, EventSpec, Registered, plugin,
        registration::{Launch, Layout, PROGRAM, Registration},
    },
    home::{self, Home},
    serve::http::Endpoint,
    system::{disk, os},
    text::units::Time,
};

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
    /// The usual file, if `path` is one that outranks it.
    outranked: Option<PathBuf>,
}

/// What to register, beyond the usual.
pub struct InstallOptions {
    /// Events that are left out by default.
    pub events: Vec<String>,
    /// The server to post to, for agents that can.
    pub http: Option<Endpoint>,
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
            Scope::User => registration
                .folder()?
                .join(home::expand(registration.user_file.as_ref())),
            Scope::Project(root) => root.join(registration.project_file?),
            Scope::Managed => registration.managed_file?.into(),
            Scope::Plugin => {
                let [folder, _, hooks] = registration.plugin?;
                registration.folder()?.join(folder).join(hooks)
            }
        };
        let higher = registration
            .outranked_by
            .iter()
            .map(|name| path.with_file_name(name))
            .find(|file| file.exists());
        Some(Self {
            agent,
            registration,
            scope,
            outranked: higher.as_ref().map(|_| path.clone()),
            path: higher.unwrap_or(path),
        })
    }

    /// The usual place, which may still hold an earlier registration, if another now outranks it.
    pub fn outranked(&self) -> Option<Self> {
        Some(Self {
            path: self.outranked.clone()?,
            outranked: None,
            scope: self.scope.clone(),
            ..*self
        })
    }

    /// The member that holds the events; `None` if they lie at the top of the file.
    fn root(&self, usual: &'static str) -> Option<&'static str> {
        self.outranked.is_none().then_some(usual)
    }

    /// Whether the agent's own settings keep it from loading our plugin.
    pub fn is_switched_off(&self) -> bool {
        self.enabling_change(true)
            .is_ok_and(|change| change.is_some_and(|change| change.before != change.after))
    }

    fn enabling_change(&self, is_on: bool) -> Result<Option<Change>> {
        let Some((enabling, folder)) = self
            .registration
            .enabling
            .as_ref()
            .zip(self.registration.folder())
        else {
            return Ok(None);
        };
        let path = folder.join(enabling.file());
        let before = read_exactly(&path)?;
        let after = enabling::set(enabling, before.as_deref().unwrap_or_default(), is_on)
            .with_context(|| unparsable(&path))?;
        let after = (is_on || before.is_some()).then_some(after);
        Ok(Some(Change {
            path,
            before,
            after,
        }))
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
        let (Layout::Plugin(source), Some(text)) =
            (&self.registration.layout, read_exactly(&self.path)?)
        else {
            return Ok(false);
        };
        let current = plugin::text(source, &self.launch(&self.agent.events[0], &[])?);
        Ok(plugin::is_ours(&text) && !plugin::has_same_code(&text, &current))
    }

    /// Removes what a killed `install` or `uninstall` left beside the files of this registration.
    pub fn remove_drafts(&self) {
        let companions = self.companions().into_iter().map(|(path, _)| path);
        for file in companions.chain([self.path.clone()]) {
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
                settings::handlers(&text, self.root(root)).with_context(|| unparsable(&self.path))
            }
            Layout::TomlTables(_) => {
                lists::toml_handlers(&text).with_context(|| unparsable(&self.path))
            }
            Layout::OwnList(_) => {
                lists::own_handlers(&text).with_context(|| unparsable(&self.path))
            }
            Layout::Plugin(_) => {
                let Some(handler) = plugin::handler(&text) else {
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

    /// The changes that register the hook. Nothing is written.
    pub fn install(&self, options: &InstallOptions) -> Result<Vec<Change>> {
        let before = read_exactly(&self.path)?;
        let text = before.as_deref().unwrap_or_default();
        let is_ours = before.is_none() || !self.handlers()?.is_empty();
        let foreign = || {
            format!(
                "`{}` is not wasm-hook's own, and was left as it is",
                self.path.display()
            )
        };
        let after = match self.registration.layout {
            Layout::Plugin(source) => {
                ensure!(is_ours || plugin::is_ours(text), foreign());
                Ok(plugin::text(
                    source,
                    &self.launch(&self.agent.events[0], &self.handlers()?)?,
                ))
            }
            Layout::OwnList(entry) => {
                ensure!(is_ours, foreign());
                Ok(lists::own_text(&self.entries(options, entry)?))
            }
            Layout::TomlTables(entry) => lists::toml_with(text, &self.entries(options, entry)?),
            Layout::Settings {
                root,
                required,
                entry,
            } => {
                let entries = self.entries(options, entry)?;
                self.ensure_none_is_silenced(text, root, &entries)?;
                let required = if self.scope == Scope::Plugin {
                    json!({})
                } else {
                    required()
                };
                settings::add(text, self.root(root), &required, &entries)
            }
        };
        let after = after.with_context(|| unparsable(&self.path))?;
        self.changes(before, Some(after), self.enabling_change(true)?, true)
    }

    /// An event in the file that outranks takes the place of that event in the usual one.
    fn ensure_none_is_silenced(
        &self,
        text: &str,
        root: &str,
        entries: &[(&str, Value)],
    ) -> Result<()> {
        let Some(usual) = &self.outranked else {
            return Ok(());
        };
        let theirs = read_exactly(usual)?.unwrap_or_default();
        let already = settings::events(text, None)?;
        let events = settings::events(&settings::remove(&theirs, Some(root))?, Some(root))?;
        let is_silenced = |event: &&String| {
            !already.contains(event) && entries.iter().any(|(name, _)| name == event)
        };
        match events.iter().find(is_silenced) {
            Some(event) => bail!(
                "registering in `{}` would switch off your {event} hooks in `{}`\nhint: move them into the first file",
                self.path.display(),
                usual.display()
            ),
            None => Ok(()),
        }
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
        let text = before.as_deref().unwrap_or_default();
        let after = match self.registration.layout {
            Layout::Settings { root, .. } => {
                let root = self.root(root);
                let is_clean =
                    |text: &str| settings::handlers(text, root).is_ok_and(|ours| ours.is_empty());
                restored(home, &self.path, text, is_clean)
                    .map_or_else(|| settings::remove(text, root).map(Some), Ok)?
            }
            Layout::TomlTables(_) => {
                let is_clean =
                    |text: &str| lists::toml_handlers(text).is_ok_and(|ours| ours.is_empty());
                restored(home, &self.path, text, is_clean)
                    .map_or_else(|| lists::toml_with(text, &[]).map(Some), Ok)?
            }
            Layout::OwnList(_) | Layout::Plugin(_) => None,
        };
        let mut enabling = self.enabling_change(false)?;
        if let Some(change) = &mut enabling
            && let Some(text) = &change.before
            && let Some(original) =
                restored(home, &change.path, text, |text| !text.contains(PROGRAM))
        {
            change.after = original;
        }
        self.changes(before, after, enabling, false)
    }

    /// The change to the file itself and to those that go with it, leaving out what stays the same.
    fn changes(
        &self,
        before: Option<String>,
        after: Option<String>,
        enabling: Option<Change>,
        is_installed: bool,
    ) -> Result<Vec<Change>> {
        let mut changes = vec![Change {
            path: self.path.clone(),
            before,
            after,
        }];
        for (path, text) in self.companions() {
            changes.push(Change {
                before: read_exactly(&path)?,
                after: is_installed.then_some(text),
                path,
            });
        }
        // The agent must never be told to load a plugin that is not there.
        if let Some(change) = enabling {
            changes.insert(if is_installed { changes.len() } else { 0 }, change);
        }
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }

    /// The further files of this registration, each with its text.
    fn companions(&self) -> Vec<(PathBuf, String)> {
        let mut files = Vec::new();
        for (name, text) in self.registration.companions {
            files.push((
                disk::normalize(&self.path.with_file_name(name)),
                (*text).to_owned(),
            ));
        }
        if self.scope == Scope::Plugin
            && let Some(([folder, manifest, _], own)) =
                self.registration.plugin.zip(self.registration.folder())
        {
            let text = json!({
                "name": PROGRAM,
                "version": env!("CARGO_PKG_VERSION"),
                "description": env!("CARGO_PKG_DESCRIPTION"),
            });
            files.push((own.join(folder).join(manifest), format!("{text:#}\n")));
        }
        files
    }
}

fn unparsable(path: &Path) -> String {
    format!(
        "`{}` cannot be understood, and was left as it is",
        path.display()
    )
}

/// What a file was before `install`, if nothing else has changed it since. The inner `None` is no file.
fn restored(
    home: &Home,
    path: &Path,
    text: &str,
    is_clean: impl Fn(&str) -> bool,
) -> Option<Option<String>> {
    let receipt = receipt(home, path)?;
    let is_untouched = receipt.after.as_deref() == Some(text);
    (is_untouched && receipt.before.as_deref().is_none_or(is_clean)).then_some(receipt.before)
}
