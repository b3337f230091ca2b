//! Reviews rules and project configs, and *pins* them: records the hash of the very bytes that were shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{
    capabilities::Grants,
    home::{self, Home},
    rules::{
        OnFailure, Origin, Rule, Trust,
        config::Config,
        manifest_beside,
        pins::{self, Pin, Pins},
        programs, reviewed,
        source::{self, Source},
    },
    runtime::Runtime,
    system::disk,
};

/// The files that the user wants to trust, or to stop trusting.
pub struct Subjects {
    named: Vec<PathBuf>,
    /// The project's `.wasm-hook` folder, if it is meant too.
    project_folder: Option<PathBuf>,
}

impl Subjects {
    pub fn find(paths: &[PathBuf], with_project: bool) -> Result<Self> {
        let project_folder = if with_project {
            Some(disk::resolve(&super::current_project()?).join(home::FOLDER))
        } else {
            None
        };
        let files = paths
            .iter()
            .flat_map(|path| source::files_at(&home::expand(path)));
        let named = files.map(|path| pins::key(&path)).collect();
        Ok(Self {
            named,
            project_folder,
        })
    }

    /// The named rules, and then the project's.
    pub fn rules(&self, home: &Home) -> Result<Vec<PathBuf>> {
        let mut rules = self.named.clone();
        if let Some(folder) = self.in_project("rules") {
            // A trusted file that has lost its entries counts too, so that it gets an error.
            let pinned = Pins::load(home)?.files_in(&folder);
            let files = disk::children(&folder).into_iter();
            rules.extend(files.filter(|path| source::is_rule(path) || pinned.contains(path)));
        }
        Ok(rules)
    }

    /// Where the project's config is, or would be.
    pub fn config(&self) -> Option<PathBuf> {
        self.in_project("config.toml")
    }

    /// The project's catalogue files with their texts. A file with a flaw is an error.
    pub fn programs(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut files = Vec::new();
        for path in self
            .project_folder
            .iter()
            .flat_map(|folder| programs::files_in(folder))
        {
            let text = disk::read_text(&path)?.unwrap_or_default();
            programs::parse(&path, &text)?;
            files.push((path, text));
        }
        Ok(files)
    }

    fn in_project(&self, name: &str) -> Option<PathBuf> {
        Some(self.project_folder.as_ref()?.join(name))
    }

    /// Removes their pins, and returns how many there were.
    pub fn revoke(&self, home: &Home) -> Result<usize> {
        let places = || self.named.iter().chain(&self.project_folder);
        let own = disk::resolve(&home.rules());
        let is_in_own_folder = places().any(|place| place.starts_with(&own) && place.exists());
        ensure!(
            !is_in_own_folder,
            "all that is in `{}` is trusted\nhint: use `wasm-hook remove` or `wasm-hook disable`",
            own.display()
        );
        let revoked = Pins::change(home, |pins| {
            places().map(|place| pins.revoke(place)).sum::<usize>()
        })?;
        ensure!(
            revoked > 0,
            "that is not pinned\nhint: `wasm-hook trust --list` shows what is"
        );
        Ok(revoked)
    }
}

/// A rule as it is to be shown to the user.
pub struct RuleReview<'a> {
    pub rule: Rule,
    source: &'a Source,
}

impl<'a> RuleReview<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let code = source.code()?;
        let rule = Rule {
            name: source::name(&source.path),
            origin: Origin::Named,
            trust: Trust::Unpinned,
            enabled: true,
            is_managed: false,
            path: Some(source.path.clone()),
            manifest: source.manifest()?,
            code: Ok(code),
            on_failure: OnFailure::Close,
        };
        Ok(Self { rule, source })
    }

    /// Compiles the rule, and returns the grants that it is seen to lack. Fails if it cannot be loaded.
    pub fn try_out(&self, runtime: &Runtime) -> Result<Grants> {
        // A script that does not parse would deny every call.
        let loaded = if self.rule.is_script() {
            runtime.verify(&self.rule)
        } else {
            runtime.prepare_from(&self.rule, &self.source.bytes)
        };
        loaded.with_context(|| format!("rule `{}` cannot be loaded", self.rule.name))?;
        super::probe::missing_grants(runtime, &self.rule)
    }
}

/// A project's config as it is to be shown to the user.
pub struct ConfigReview {
    pub text: String,
    pub config: Config,
}

impl ConfigReview {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = disk::read_text(path)? else {
            return Ok(None);
        };
        let config = Config::parse(&text, path)?;
        Ok(Some(Self { text, config }))
    }

    /// A check that is switched off counts as an exception too.
    pub fn exception_count(&self) -> usize {
        let checks_off: usize = self.config.rules.values().map(|rule| rule.off.len()).sum();
        self.config.except.len() + checks_off
    }
}

impl Subjects {
    /// Records the pins that the user has agreed to. With `follows`, later edits that ask for no more are trusted too.
    pub fn save(&self, home: &Home, agreed: Vec<(PathBuf, Pin)>, follows: bool) -> Result<()> {
        Pins::change(home, |all| {
            for (path, pin) in agreed {
                if self.is_in_project(&path) {
                    all.set_reviewed(&path, &pin, true);
                    all.add_version(&path, pin);
                } else {
                    all.pins.insert(path, pin);
                }
            }
            all.followed.extend(
                self.project_folder
                    .iter()
                    .filter(|_| follows)
                    .map(|folder| pins::shared(folder)),
            );
        })
    }

    pub fn is_in_project(&self, path: &Path) -> bool {
        self.project_folder
            .as_ref()
            .is_some_and(|folder| path.starts_with(folder))
    }
}

/// How a project's file stands to what the user has trusted of it.
pub enum Standing {
    New,
    Unchanged,
    /// With each text that differs: its file, what it was, and what it is.
    Edited(Vec<(PathBuf, String, String)>),
}

impl Standing {
    pub fn of(home: &Home, source: &Source) -> Result<Self> {
        let pins = Pins::load(home)?;
        if pins.trusts(&source.path, source.pin())
            && !pins.is_unreviewed(&source.path, source.pin())
        {
            return Ok(Self::Unchanged);
        }
        let Some(last) = pins
            .last_reviewed(&source.path)
            .and_then(|pin| reviewed::rule(home, &source.path, pin))
        else {
            return Ok(Self::New);
        };
        let manifests = (
            last.manifest_bytes.unwrap_or_default(),
            source.manifest_bytes.clone().unwrap_or_default(),
        );
        let files = [
            (source.path.clone(), (last.bytes, source.bytes.clone())),
            (manifest_beside(&source.path), manifests),
        ];
        // A pull can put a link to any of the user's files in a rule's place.
        let texts = files
            .into_iter()
            .filter(|(path, (old, new))| old != new && !path.is_symlink());
        let texts = texts.filter_map(|(path, (old, new))| {
            Some((
                path,
                String::from_utf8(old).ok()?,
                String::from_utf8(new).ok()?,
            ))
        });
        Ok(Self::Edited(texts.collect()))
    }
}

/// A pin, and whether it still holds.
pub struct PinnedFile {
    pub path: PathBuf,
    pub pin: Pin,
    pub state: PinState,
}

pub enum PinState {
    Trusted,
    Changed,
    Missing,
}

pub fn pinned_files(home: &Home) -> Result<Vec<PinnedFile>> {
    let mut files = Vec::new();
    for (path, pin) in Pins::load(home)?.pins {
        let state = match current_pin(&path) {
            Some(current) if current == pin => PinState::Trusted,
            Some(_) => PinState::Changed,
            None => PinState::Missing,
        };
        files.push(PinnedFile { path, pin, state });
    }
    Ok(files)
}

fn current_pin(path: &Path) -> Option<Pin> {
    if source::is_toml(path) && !source::is_policy(path) {
        let text = disk::read_text(path).ok()??;
        return Some(Pin::of_config(&text));
    }
    Some(Source::read(path).ok()?.pin().clone())
}

/// What the live hook would withhold from a rule, if anything.
pub fn withheld(rule: &Rule, effects: &[&str]) -> Option<String> {
    let mut lost = Vec::new();
    if !rule.trust.has_grants() {
        lost.extend(rule.manifest.grant.describe());
        if rule.manifest.limits.exceed_defaults() {
            lost.push(format!("use {}", rule.manifest.limits));
        }
    }
    for effect in effects {
        if rule.trust == Trust::Repository && !matches!(*effect, "deny" | "ask") {
            lost.push(format!("use the effect `{effect}`"));
        }
    }
    if lost.is_empty() {
        return None;
    }
    Some(format!(
        "until `{}`, the live hook will not let `{}` {}",
        rule.trust_command(),
        rule.name,
        lost.join("; ")
    ))
}
