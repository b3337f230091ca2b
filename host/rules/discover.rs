//! Finds the rules for a call, and how far each is trusted.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};

use super::{
    Catalog, Code, Origin, Rule, Selection, Trust,
    allowance::{self, Allowance, Excess},
    builtin::{self, Builtin, Guest},
    config::Config,
    configure::Owner,
    manifest::Manifest,
    manifest_beside,
    memo::Witnesses,
    pins::{self, Pin, Pins},
    source::{self, Source},
    stray::{self, Stray},
};
use crate::{
    capabilities::Power,
    disk,
    home::{self, Home},
};

const CHANGED_IN_PROJECT: &str = "a rule of this project has changed since you trusted it, and can now only refuse; review it with `wasm-hook trust --project`";

/// How many stray files of one folder get a warning.
const MAX_STRAYS: usize = 10;

pub(super) struct Discovery<'a> {
    home: &'a Home,
    pub(super) selection: &'a Selection,
    pub(super) witnesses: &'a mut Witnesses,
    pins: Pins,
    seen: BTreeSet<PathBuf>,
    pub(super) rules: Vec<Rule>,
    pub(super) warnings: Vec<String>,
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
        found.warn_of_misplaced(home.path(), Origin::User);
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
            found.warn_of_misplaced(folder, Origin::Project);
            // What a repository holds never stops the user's own rules from running.
            let unread = found.folder(&folder.join("rules"), Origin::Project).err();
            found.warnings.extend(unread.map(|error| format!("{error:#}")));
        }
    }
    let logs = config.log != Some(false);
    let mut exceptions = found.configure(config, Owner::User);
    for root in &selection.outer {
        found.configure_project(&disk::resolve(root).join(home::FOLDER), true);
    }
    exceptions.extend(project.iter().flat_map(|folder| found.configure_project(folder, false)));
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
        self.warn_of_strays(&if name.is_dir() { disk::children(name) } else { Vec::new() }, Origin::Named);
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
        self.warn_of_strays(&entries, origin);
        let mut allowance = Allowance::new(folder.ancestors().nth(2).unwrap_or(folder));
        for path in entries.into_iter().filter(|path| source::is_rule(path)) {
            let is_untrusted = origin == Origin::Project && self.pinned(&path, None).is_none();
            if !is_untrusted || self.admit(&path, &mut allowance) {
                self.file(path, origin);
            }
        }
        Ok(())
    }

    /// Whether a project's rule that was never pinned may be read.
    fn admit(&mut self, path: &Path, allowance: &mut Allowance) -> bool {
        // Beyond the count, only a change to the folder itself could let a rule in.
        let may_fit_later = !allowance.is_spent();
        let Err(excess) = allowance.admit(path) else { return true };
        if may_fit_later {
            self.witnesses.watch(path);
            self.witnesses.watch(&manifest_beside(path));
        }
        self.warn(excess.describe());
        false
    }

    fn warn_of_strays(&mut self, entries: &[PathBuf], origin: Origin) {
        for (path, stray) in stray::among(entries).into_iter().take(MAX_STRAYS) {
            self.warn_of(path, stray, origin);
        }
    }

    /// Looks for a rule in wasm-hook's folder, or a project's, that belongs in its `rules`.
    fn warn_of_misplaced(&mut self, folder: &Path, origin: Origin) {
        // Watching the folder itself would not do, as calls write in the user's.
        let path = folder.join(stray::MISPLACED_NAME);
        if self.witnesses.watch(&path).exists() {
            self.warn_of(&path, Stray::Misplaced, origin);
        }
    }

    fn warn_of(&mut self, path: &Path, stray: Stray, origin: Origin) {
        self.warn(if origin == Origin::Project { stray.describe_in_project(path) } else { stray.describe(path) });
    }

    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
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
        // A pull can put a link in the place of a rule that was pinned.
        let project = path.ancestors().nth(3).unwrap_or(&path);
        let leads_out = |path: &Path| !allowance::stays_inside(project, path);
        let is_changed_to_link = origin == Origin::Project
            && trust == Trust::Changed
            && (leads_out(&path) || leads_out(&manifest_beside(&path)));
        let source = if is_changed_to_link { Err(anyhow!(Excess::LinkLeadsOut.describe())) } else { source };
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
            self.warn(CHANGED_IN_PROJECT.to_owned());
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

    pub(super) fn pinned(&self, path: &Path, actual: Option<&Pin>) -> Option<Trust> {
        if self.selection.trusting {
            return Some(Trust::Trusted);
        }
        self.pins.pins.get(path).map(|pin| if Some(pin) == actual { Trust::Pinned } else { Trust::Changed })
    }
}
