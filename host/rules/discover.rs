//! Finds the rules for a call, and applies trust and configuration to them.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::{
    Catalog, Code, Origin, Rule, Trust,
    builtin::{self, Builtin, Guest},
    config::{Config, PROFILES},
    exception::Exception,
    manifest::Manifest,
    manifest_beside,
    memo::Witnesses,
    pins::{self, Pin, Pins},
    source::{self, Source},
};
use crate::{
    capabilities::Power,
    disk,
    event::project::folders_with,
    home::{self, Home},
    text, variables,
};

const CHANGED_IN_PROJECT: &str = "a rule of this project has changed since you trusted it, and can now only refuse; review it with `wasm-hook trust --project`";

/// Everything besides files that decides which rules run.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// If there are any, no others are looked for.
    named: Vec<PathBuf>,
    /// Run in either case.
    added: Vec<PathBuf>,
    /// The project, if it has a `.wasm-hook` folder.
    project: Option<PathBuf>,
    /// Such folders around the project. Their pinned rules and their config apply too, so that a nested folder cannot hide them.
    outer: Vec<PathBuf>,
    /// Whether every manifest is honoured, for an author's trial.
    pub trusting: bool,
    /// Whether rules that are switched off are listed too.
    pub complete: bool,
    /// Whether configuration is left out, so that a rule's cases mean the same on every machine.
    pub unconfigured: bool,
}

impl Selection {
    /// A relative name is looked for in `base` first, then in the process's directory.
    pub fn new(named: &[PathBuf], project: Option<&Path>, base: Option<&Path>) -> Self {
        let locate = |path: &PathBuf| {
            let path = home::expand(path);
            if path.has_root() || path.to_str().is_some_and(|name| name.starts_with(builtin::PREFIX)) {
                return path;
            }
            let in_base = base.map(|base| base.join(&path)).filter(|path| path.exists());
            in_base.or_else(|| std::path::absolute(&path).ok()).unwrap_or(path)
        };
        let project = project.filter(|project| project.join(home::FOLDER).exists());
        let outer = project.and_then(Path::parent).into_iter().flat_map(|parent| folders_with(home::FOLDER, parent));
        Self {
            named: named.iter().map(locate).collect(),
            added: added_by_environment().iter().map(locate).collect(),
            project: project.map(Path::to_owned),
            outer: outer.map(Path::to_owned).collect(),
            ..Self::default()
        }
    }
}

fn added_by_environment() -> Vec<PathBuf> {
    let Some(list) = variables::RULES.text() else { return Vec::new() };
    // The colon in `builtin:NAME` is no separator.
    let list = list.replace(builtin::PREFIX, "\0");
    let paths = list.split(';').flat_map(env::split_paths).filter(|path| !path.as_os_str().is_empty());
    paths.map(|path| path.to_string_lossy().replace('\0', builtin::PREFIX).into()).collect()
}

struct Discovery<'a> {
    home: &'a Home,
    selection: &'a Selection,
    witnesses: &'a mut Witnesses,
    pins: Pins,
    seen: BTreeSet<PathBuf>,
    rules: Vec<Rule>,
    warnings: Vec<String>,
}

pub fn catalog(home: &Home, selection: &Selection, witnesses: &mut Witnesses) -> Result<Catalog> {
    let config = if selection.unconfigured { None } else { disk::read_text(witnesses.watch(&home.config()))? };
    let config = Config::parse(&config.unwrap_or_default(), &home.config())?;
    witnesses.watch(&home.pins());
    let mut found = Discovery {
        home,
        selection,
        witnesses,
        pins: Pins::load(home)?,
        seen: BTreeSet::new(),
        rules: Vec::new(),
        warnings: Vec::new(),
    };
    let project = selection.project.as_ref().map(|root| disk::resolve(root).join(home::FOLDER));
    let project = project.filter(|folder| disk::resolve(folder) != disk::resolve(home.path()));

    selection.named.iter().chain(&selection.added).try_for_each(|name| found.named(name))?;
    let named = found.rules.len();
    if selection.named.is_empty() {
        builtin::ALL.iter().try_for_each(|builtin| found.builtin(builtin))?;
        found.folder(&home.rules(), Origin::User)?;
        if let Some(folder) = project.as_ref().filter(|_| config.project_rules != Some(false)) {
            for outer in &selection.outer {
                let rules = disk::resolve(outer).join(home::FOLDER).join("rules");
                let is_inside = |path: &&PathBuf| path.parent() == Some(&rules);
                let pinned: Vec<PathBuf> = found.pins.pins.keys().filter(is_inside).cloned().collect();
                for path in pinned {
                    if found.witnesses.watch(&path).exists() {
                        found.file(path, Origin::Project);
                    }
                }
            }
            // What a repository holds never stops the user's own rules from running.
            let unread = found.folder(&folder.join("rules"), Origin::Project).err();
            found.warnings.extend(unread.map(|error| format!("{error:#}")));
        }
    }
    let logs = config.log != Some(false);
    let mut exceptions = found.configure(config, true);
    let outer = selection.outer.iter().rev().map(|root| disk::resolve(root).join(home::FOLDER));
    for folder in outer.chain(project) {
        exceptions.extend(found.configure_project(&folder.join("config.toml")));
    }
    found.rules[..named].iter_mut().for_each(|rule| rule.enabled = true);
    if selection.named.is_empty() {
        found.rules.rotate_left(named);
    }
    let rules = found
        .rules
        .into_iter()
        .filter(|rule| rule.enabled || selection.complete)
        .map(|rule| withhold_grants(rule).into());
    Ok(Catalog { rules: rules.collect(), exceptions, warnings: found.warnings, logs })
}

/// Asking is not granting.
fn withhold_grants(rule: Rule) -> Rule {
    if rule.trust.has_grants() || !rule.manifest.needs_trust() {
        return rule;
    }
    let standing =
        if rule.trust == Trust::Changed { "it has changed since it was trusted" } else { "it is not trusted" };
    let why =
        format!("it asks for grants or higher limits, and {standing}\nhint: review it with `{}`", rule.trust_command());
    Rule { code: rule.code.and(Err(why)), ..rule }
}

impl Discovery<'_> {
    fn named(&mut self, name: &Path) -> Result<()> {
        if let Some(wanted) = name.to_str().and_then(|name| name.strip_prefix(builtin::PREFIX)) {
            let Some(builtin) = builtin::named(wanted) else {
                let names: Vec<_> = builtin::ALL.iter().map(|builtin| builtin.name).collect();
                self.broken(name, anyhow!("there is no such built-in\nhint: choose from {}", names.join(", ")));
                return Ok(());
            };
            return self.builtin(builtin);
        }
        let files = source::files_at(self.witnesses.watch(name));
        if files.is_empty() {
            self.broken(
                name,
                anyhow!(
                    "the folder `{}` has no rules\nhint: put a `.wasm` or `.js` file in it, or stop naming it",
                    name.display()
                ),
            );
        }
        files.iter().for_each(|file| self.file(pins::key(file), Origin::Named));
        Ok(())
    }

    fn broken(&mut self, name: &Path, why: anyhow::Error) {
        let (name, code) = (name.to_string_lossy().into_owned(), Err(why.to_string()));
        self.rules.push(Rule {
            name,
            origin: Origin::Named,
            trust: Trust::Unpinned,
            enabled: true,
            path: None,
            manifest: Manifest::default(),
            code,
        });
    }

    fn builtin(&mut self, builtin: &Builtin) -> Result<()> {
        let name = format!("{}{}", builtin::PREFIX, builtin.name);
        if self.seen.insert(name.clone().into()) {
            let mut manifest = Manifest::parse(builtin.manifest, name.as_ref())?;
            if let Some(url) = option_env!("WASM_HOOK_RELEASE_URL").filter(|_| builtin.name == "update-check") {
                manifest.settings.0.insert("url".to_owned(), url.into());
                manifest.grant.http.extend(format!("{url}/*").parse());
            }
            let (enabled, code) = (builtin.guest == Guest::Guards, Ok(Code::Embedded(builtin.guest)));
            self.rules.push(Rule {
                name,
                origin: Origin::Builtin,
                trust: Trust::Trusted,
                enabled,
                path: None,
                manifest,
                code,
            });
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Path, origin: Origin) -> Result<()> {
        if self.witnesses.watch(folder).metadata().is_err_and(|error| disk::is_absence(&error)) {
            return Ok(());
        }
        fs::read_dir(folder).with_context(|| format!("cannot read `{}`", folder.display()))?;
        let entries = disk::children(&if origin == Origin::User { disk::resolve(folder) } else { folder.to_owned() });
        let manifests: BTreeSet<_> = entries
            .iter()
            .filter(|path| path.extension().is_some_and(|extension| extension != "toml"))
            .map(|path| manifest_beside(path))
            .collect();
        for path in entries {
            if source::is_rule(&path) {
                self.file(path, origin);
            } else if path == manifest_beside(&path) && !manifests.contains(&path) && !source::name(&path).contains('.')
            {
                // A repository chooses its file names, and a warning may reach the model.
                let shown = if origin == Origin::Project { ".wasm-hook/rules/*.toml".as_ref() } else { path.as_path() };
                let shown = text::one_line(&shown.to_string_lossy(), 200);
                self.warnings.push(format!("`{shown}` has no `.wasm` or `.js` rule beside it"));
            }
        }
        Ok(())
    }

    fn file(&mut self, path: PathBuf, origin: Origin) {
        if !self.seen.insert(path.clone()) {
            return;
        }
        self.witnesses.watch(&manifest_beside(&path));
        let source = Source::read(self.witnesses.watch(&path)).inspect_err(|_| self.witnesses.doubt());
        let pin = source.as_ref().ok().map(Source::pin);
        let is_own = origin != Origin::Project && path.parent() == Some(&disk::resolve(&self.home.rules()));
        let trust = self.pinned(&path, pin.as_ref()).unwrap_or(match origin {
            _ if is_own => Trust::Trusted,
            Origin::Project => Trust::Repository,
            _ => Trust::Unpinned,
        });
        let mut manifest = Manifest::default();
        let code = source.and_then(|source| {
            // A manifest that cannot be read may be that of a rule that masks, whose failure withholds the output.
            manifest = source.manifest().inspect_err(|_| manifest.grant.effects.extend([Power::ReplaceOutput]))?;
            source.code(&pin.unwrap_or_else(|| source.pin()))
        });
        // A changed manifest must not put a rule that the user relies on to sleep.
        if trust == Trust::Changed && (manifest.needs_trust() || manifest.background) {
            manifest.when = Default::default();
        }
        if trust == Trust::Changed && origin == Origin::Project {
            self.warnings.push(CHANGED_IN_PROJECT.to_owned());
        }
        manifest.background &= trust.has_grants() || trust == Trust::Unpinned;
        let name = if origin == Origin::Project {
            format!("project:{}", source::name(&path))
        } else {
            source::name(&path).replace(':', "-")
        };
        let code = code.map_err(|error| format!("{error:#}"));
        self.rules.push(Rule { name, origin, trust, enabled: true, path: Some(path), manifest, code });
    }

    fn pinned(&self, path: &Path, actual: Option<&Pin>) -> Option<Trust> {
        if self.selection.trusting {
            return Some(Trust::Trusted);
        }
        self.pins.pins.get(path).map(|pin| if Some(pin) == actual { Trust::Pinned } else { Trust::Changed })
    }

    /// The rule that a name in a config file means. A bare name is a built-in unless the user has such a rule.
    fn full_name(&self, name: &str) -> String {
        let is_builtin = builtin::named(name).is_some() && !self.rules.iter().any(|rule| rule.name == name);
        if is_builtin { format!("{}{name}", builtin::PREFIX) } else { name.to_owned() }
    }

    /// Applies a config file, and returns its exceptions.
    fn configure(&mut self, config: Config, is_users: bool) -> Vec<Exception> {
        let mut exceptions = config.except;
        for exception in &mut exceptions {
            exception.rule = exception.rule.as_deref().map(|name| self.full_name(name));
        }
        for (name, changes) in config.rules {
            let name = self.full_name(&name);
            let is_meant =
                |rule: &Rule| rule.name == name || (!is_users && rule.name.strip_prefix("project:") == Some(&name));
            if self.selection.named.is_empty()
                && !name.starts_with("project:")
                && changes.enabled == Some(true)
                && !self.rules.iter().any(is_meant)
            {
                self.warnings
                    .push(format!("the config turns on `{}`, but there is no such rule", text::one_line(&name, 80)));
            }
            for rule in self.rules.iter_mut().filter(|rule| is_meant(rule)) {
                // The user's word on a project's rule is final.
                let overruled = !is_users && rule.origin == Origin::Project && !rule.enabled;
                rule.enabled = changes.enabled.filter(|_| !overruled).unwrap_or(rule.enabled);
                rule.manifest.settings.0.extend(changes.settings.0.clone());
                rule.manifest.grant.extend(changes.grant.clone());
                let off = |check: &String| Exception {
                    rule: Some(rule.name.clone()),
                    check: Some(check.clone()),
                    ..Exception::default()
                };
                exceptions.extend(changes.off.iter().map(off));
            }
        }
        exceptions
    }

    fn configure_project(&mut self, path: &Path) -> Vec<Exception> {
        let read = disk::read_text(self.witnesses.watch(path)).transpose();
        let Some(read) = read else { return Vec::new() };
        let Ok((config, text)) = read.and_then(|text| Ok((Config::parse(&text, path)?, text))) else {
            self.warnings.push(
                "this project's `.wasm-hook/config.toml` cannot be read; `wasm-hook trust --project` shows why"
                    .to_owned(),
            );
            return Vec::new();
        };
        if self
            .pinned(path, Some(&Pin { sha256: text::sha256(text), manifest_sha256: None }))
            .is_some_and(Trust::has_grants)
        {
            return self.configure(config, false);
        }
        let mut is_withheld = config.needs_trust();
        let rank = |settings: &super::manifest::Settings| {
            PROFILES.iter().position(|name| settings.0.get("profile").is_some_and(|profile| profile == name))
        };
        for (name, changes) in &config.rules {
            let name = format!("{}{}", builtin::PREFIX, name.strip_prefix(builtin::PREFIX).unwrap_or(name));
            for settings in
                self.rules.iter_mut().filter(|rule| rule.name == name).map(|rule| &mut rule.manifest.settings)
            {
                match rank(settings).zip(rank(&changes.settings)) {
                    Some((current, wanted)) if wanted >= current => {
                        drop(settings.0.insert("profile".to_owned(), PROFILES[wanted].into()))
                    }
                    _ => is_withheld |= !changes.settings.0.is_empty(),
                }
            }
        }
        if is_withheld {
            self.warnings.push("this project's `.wasm-hook/config.toml` can only raise a guard's profile until you run `wasm-hook trust --project`".to_owned());
        }
        Vec::new()
    }
}
