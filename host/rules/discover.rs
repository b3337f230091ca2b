//! Reads rules from the disk, and works out how far each is trusted.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};

use super::{
    allowance::{self, Allowance, Excess},
    builtin::{self, Builtin, Bundle},
    manifest::{Manifest, When, manifest_beside},
    pins::{self, Pin, Pins},
    rule::{Code, OnFailure, Origin, Rule, Trust},
    selection::Selection,
    source::{self, Source},
    stamps::FileStamps,
    stray::{self, Stray},
};
use crate::{capabilities::EffectGrant, home::Home, system::disk};

const CHANGED_IN_PROJECT: &str = "a rule of this project has changed since you trusted it, and can now only refuse; \
                                  review it with `wasm-hook trust --project`";
/// How many stray files of one folder get a warning.
const MAX_STRAYS: usize = 10;
const MAX_WATCHED: usize = 200;

/// The rules that have been found so far.
pub struct Discovery<'a> {
    pub home: &'a Home,
    pub selection: &'a Selection,
    pub stamps: &'a mut FileStamps,
    pub pins: Pins,
    /// Each rule's path, or a built-in's name, so that none is added twice.
    seen: BTreeSet<PathBuf>,
    pub rules: Vec<Rule>,
    pub warnings: Vec<String>,
    /// Those of the packs that have been added.
    pub pack_folders: BTreeSet<PathBuf>,
    /// Whether a managed layer counts.
    pub is_managed: bool,
}

impl<'a> Discovery<'a> {
    pub fn new(
        home: &'a Home,
        selection: &'a Selection,
        stamps: &'a mut FileStamps,
    ) -> Result<Self> {
        stamps.record(&home.pins());
        let pins = Pins::load(home)?;
        Ok(Self {
            home,
            selection,
            stamps,
            pins,
            seen: BTreeSet::new(),
            rules: Vec::new(),
            warnings: Vec::new(),
            pack_folders: BTreeSet::new(),
            is_managed: false,
        })
    }

    /// Adds what the user named: a file, a folder or `builtin:NAME`.
    pub fn add_named(&mut self, name: &Path) -> Result<()> {
        if let Some(wanted) = name
            .to_str()
            .and_then(|name| name.strip_prefix(builtin::PREFIX))
        {
            if let Some(builtin) = builtin::named(wanted) {
                return self.add_builtin(builtin);
            }
            let names: Vec<_> = builtin::ALL.iter().map(|builtin| builtin.name).collect();
            self.add_broken(
                name,
                format!(
                    "there is no such built-in\nhint: choose from {}",
                    names.join(", ")
                ),
            );
            return Ok(());
        }
        self.stamps.record(name);
        self.warn_of_strays(&disk::children(name), Origin::Named);
        let files = source::files_at(name);
        if files.is_empty() {
            let hint = "hint: put a `.wasm` or `.js` file in it, or stop naming it";
            self.add_broken(
                name,
                format!("the folder `{}` has no rules\n{hint}", name.display()),
            );
        }
        for file in files {
            self.add_file(pins::key(&file), Origin::Named);
        }
        Ok(())
    }

    pub fn add_builtins(&mut self) -> Result<()> {
        for builtin in builtin::ALL {
            self.add_builtin(builtin)?;
        }
        Ok(())
    }

    pub fn add_users_rules(&mut self) -> Result<()> {
        self.add_folder(&self.home.rules(), Origin::User)?;
        self.warn_of_misplaced(self.home.path(), Origin::User);
        Ok(())
    }

    /// Adds the rules of a project, given its `.wasm-hook` folder.
    pub fn add_project_rules(&mut self, folder: &Path) {
        self.warn_of_misplaced(folder, Origin::Project);
        // What a repository holds never stops the user's own rules from running.
        if let Err(error) = self.add_folder(&folder.join("rules"), Origin::Project) {
            self.warn(format!("{error:#}"));
        }
    }

    /// Adds only those rules of a project that the user has pinned.
    pub fn add_pinned_rules(&mut self, folder: &Path) {
        let rules = folder.join("rules");
        let pinned = self.pins.files_in(&rules);
        for path in pinned {
            self.stamps.record(&path);
            if path.exists() {
                self.add_file(path, Origin::Project);
            }
        }
    }

    /// The trust that a file has from a pin, given its actual hashes; `None` if it was never pinned.
    pub fn pinned_trust(&self, path: &Path, actual: Option<&Pin>) -> Option<Trust> {
        if self.selection.trusting {
            return Some(Trust::Trusted);
        }
        self.pins.latest(path)?;
        Some(
            if actual.is_some_and(|actual| self.pins.trusts(path, actual)) {
                Trust::Pinned
            } else {
                Trust::Changed
            },
        )
    }

    pub fn was_ever_pinned(&self, path: &Path) -> bool {
        self.pinned_trust(path, None).is_some()
    }

    /// Adds a warning, once.
    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds a rule that fails whenever it is run, so that a bad name cannot pass for no objection.
    fn add_broken(&mut self, name: &Path, why: String) {
        self.rules.push(Rule {
            name: name.to_string_lossy().into_owned(),
            origin: Origin::Named,
            trust: Trust::Unpinned,
            enabled: true,
            is_managed: false,
            path: None,
            manifest: Manifest::default(),
            code: Err(why),
            on_failure: OnFailure::Close,
        });
    }

    fn add_builtin(&mut self, builtin: &Builtin) -> Result<()> {
        let name = format!("{}{}", builtin::PREFIX, builtin.name);
        if !self.seen.insert(PathBuf::from(&name)) {
            return Ok(());
        }
        let mut manifest = Manifest::parse(builtin.manifest, name.as_ref())?;
        if builtin.name == "update-check"
            && let Some(url) = option_env!("WASM_HOOK_RELEASE_URL")
        {
            manifest.settings.0.insert("url".to_owned(), url.into());
            if let Ok(grant) = format!("{url}/*").parse() {
                manifest.grant.http.push(grant);
            }
        }
        self.rules.push(Rule {
            name,
            origin: Origin::Builtin,
            trust: Trust::Trusted,
            enabled: builtin.bundle == Bundle::Guards,
            is_managed: false,
            path: None,
            manifest,
            code: Ok(Code::Embedded(builtin.bundle)),
            on_failure: OnFailure::Close,
        });
        Ok(())
    }

    pub fn add_folder(&mut self, folder: &Path, origin: Origin) -> Result<()> {
        self.stamps.record(folder);
        if folder
            .metadata()
            .is_err_and(|error| disk::is_absence(&error))
        {
            return Ok(());
        }
        fs::read_dir(folder).with_context(|| format!("cannot read `{}`", folder.display()))?;
        // The user's own folder may be a link, as into their dotfiles.
        let folder = if origin == Origin::User {
            disk::resolve(folder)
        } else {
            folder.to_owned()
        };
        let entries = disk::children(&folder);
        self.warn_of_strays(&entries, origin);
        // An edit can turn any of these into a rule.
        let is_lone = |path: &&PathBuf| {
            ["js", "wasm", source::HOOK_EXTENSION]
                .iter()
                .all(|ending| entries.binary_search(&path.with_extension(ending)).is_err())
        };
        let lone = entries
            .iter()
            .filter(|path| source::is_toml(path) && !source::name(path).contains('.'))
            .filter(is_lone);
        for path in lone.take(MAX_WATCHED) {
            self.stamps.record(path);
        }

        let mut allowance = Allowance::new(project_around(&folder));
        for path in entries {
            // A rule without code that an edit has left with no entry is still the rule that was trusted.
            let is_emptied = || {
                origin == Origin::Project && source::is_toml(&path) && self.was_ever_pinned(&path)
            };
            if !source::is_rule(&path) && !is_emptied() {
                continue;
            }
            let is_untrusted = origin == Origin::Project && !self.was_ever_pinned(&path);
            if !is_untrusted || self.admit(&path, &mut allowance) {
                self.add_file(path, origin);
            }
        }
        Ok(())
    }

    /// Whether a project's rule that was never pinned may be read.
    fn admit(&mut self, path: &Path, allowance: &mut Allowance) -> bool {
        // Beyond the count, only a change to the folder itself could let a rule in.
        let may_fit_later = !allowance.is_spent();
        let Err(excess) = allowance.admit(path) else {
            return true;
        };
        if may_fit_later {
            self.stamps.record(path);
            self.stamps.record(&manifest_beside(path));
        }
        self.warn(excess.describe());
        false
    }

    fn add_file(&mut self, path: PathBuf, origin: Origin) {
        // Naming a managed rule, or listing a project's pack, must not make it the user's own.
        if !self.seen.insert(path.clone()) && !matches!(origin, Origin::Managed | Origin::Pack) {
            return;
        }
        self.stamps.record(&manifest_beside(&path));
        self.stamps.record(&path);
        let mut source = Source::read(&path);
        if source.is_err() {
            self.stamps.mark_unreliable();
        }
        let mut trust = self.trust_of(&path, origin, source.as_ref().ok().map(Source::pin));
        if origin == Origin::Project {
            let stays_inside =
                allowance::rule_stays_inside(project_around(&path.with_file_name("")), &path);
            let last = self.settle_edit(
                &path,
                source.as_ref().ok().filter(|_| stays_inside),
                &mut trust,
            );
            source = last.map_or(source, Ok);
        }
        if origin == Origin::Project && trust == Trust::Changed {
            self.warn(CHANGED_IN_PROJECT);
            // A pull can put a link in the place of a rule that was pinned.
            if !allowance::rule_stays_inside(project_around(&path.with_file_name("")), &path) {
                source = Err(anyhow!(Excess::LinkLeadsOut.describe()));
            }
        }

        let on_failure = match &source {
            Ok(source) if origin == Origin::Project => self.on_failure(source),
            _ => OnFailure::Close,
        };
        let (mut manifest, code) = match source {
            Ok(source) => parse(&source),
            Err(error) => (Manifest::default(), Err(error)),
        };
        // A changed manifest must not put a rule that the user relies on to sleep.
        if trust == Trust::Changed && (manifest.needs_trust() || manifest.background) {
            manifest.when = When::default();
        }
        if matches!(trust, Trust::Changed | Trust::Repository) {
            manifest.background = false;
        }
        let name = match origin {
            Origin::Project => format!("project:{}", source::name(&path)),
            Origin::Managed => format!("managed:{}", source::name(&path)),
            _ => source::name(&path).replace(':', "-"),
        };
        let code = code.map_err(|error| format!("{error:#}"));
        self.rules.push(Rule {
            name,
            origin,
            trust,
            enabled: true,
            is_managed: origin == Origin::Managed,
            path: Some(path),
            manifest,
            code,
            on_failure,
        });
    }

    fn trust_of(&self, path: &Path, origin: Origin, actual: Option<&Pin>) -> Trust {
        if matches!(origin, Origin::Managed | Origin::Pack) {
            Trust::Trusted
        } else if let Some(trust) = self.pinned_trust(path, actual) {
            trust
        } else if origin == Origin::Project {
            Trust::Repository
        } else if path.parent() == Some(&disk::resolve(&self.home.rules())) {
            Trust::Trusted
        } else {
            Trust::Unpinned
        }
    }

    fn warn_of_strays(&mut self, entries: &[PathBuf], origin: Origin) {
        for (path, stray) in stray::among(entries).into_iter().take(MAX_STRAYS) {
            self.warn_of(path, stray, origin);
        }
    }

    /// Looks for a rule in wasm-hook's folder, or a project's, that belongs in its `rules`.
    fn warn_of_misplaced(&mut self, folder: &Path, origin: Origin) {
        let path = folder.join(stray::MISPLACED_NAME);
        self.stamps.record(&path);
        if path.exists() {
            self.warn_of(&path, Stray::Misplaced, origin);
        }
    }

    fn warn_of(&mut self, path: &Path, stray: Stray, origin: Origin) {
        match origin {
            Origin::Project => self.warn(stray.describe_in_project(path)),
            _ => self.warn(stray.describe(path)),
        }
    }
}

/// The root of the project whose `.wasm-hook/rules` this is.
fn project_around(rules_folder: &Path) -> &Path {
    rules_folder.ancestors().nth(2).unwrap_or(rules_folder)
}

/// A rule's manifest, and its code or why it cannot run.
pub fn parse(source: &Source) -> (Manifest, Result<Code>) {
    match source.manifest() {
        Ok(manifest) => (manifest, source.code()),
        Err(error) => {
            // It may be the manifest of a rule that masks, whose failure must withhold the output.
            let mut assumed = Manifest::default();
            if source.manifest_bytes.is_some() {
                assumed.grant.effects.push(EffectGrant::ReplaceOutput);
            }
            (assumed, Err(error))
        }
    }
}
