//! Which version of a project's rule runs after an edit that the user has not reviewed.

use std::path::Path;

use anyhow::Result;

use super::{
    allowance,
    discover::{Discovery, parse},
    pins::Pins,
    policy::Clause,
    reviewed,
    rule::{Code, OnFailure, Origin, Rule, Trust},
    source::{self, Source},
};

impl Discovery<'_> {
    /// Raises `trust` where the user follows the project, or returns the last trusted version to run instead.
    pub(super) fn settle_edit(
        &mut self,
        path: &Path,
        now: Option<&Source>,
        trust: &mut Trust,
    ) -> Option<Source> {
        if *trust == Trust::Pinned {
            // A pin may have no copy yet. Without one, an edit makes the rule fail closed.
            if let Some(source) = now {
                let _ = reviewed::keep_rule(self.home, source);
            }
            return None;
        }
        if let Some(followed) = now.filter(|source| self.is_followed(source)) {
            // If the next edit is broken, this version is the one to fall back on.
            let _ = self.accept(followed);
            *trust = Trust::Pinned;
            return None;
        }
        let last = self
            .last_trusted(path)
            .filter(|_| *trust == Trust::Changed)?;
        self.warn(awaits_review(path));
        self.add_edited_policy(now, &last);
        *trust = Trust::Pinned;
        Some(last)
    }

    /// What stands in for this version of a project's rule if it fails.
    pub(super) fn on_failure(&self, source: &Source) -> OnFailure {
        if !self.pins.is_unreviewed(&source.path, source.pin()) || !self.pins.follows(&source.path)
        {
            return OnFailure::Close;
        }
        let Some(pin) = self.pins.last_reviewed(&source.path) else {
            return OnFailure::Skip;
        };
        match reviewed::rule(self.home, &source.path, pin).map(|last| last.code()) {
            Some(Ok(code)) => OnFailure::Run(code),
            _ => OnFailure::Close,
        }
    }

    fn accept(&mut self, source: &Source) -> Result<()> {
        self.pins.set_reviewed(&source.path, source.pin(), false);
        reviewed::keep_rule(self.home, source)?;
        Pins::change(self.home, |pins| {
            pins.set_reviewed(&source.path, source.pin(), false);
            pins.add_version(&source.path, source.pin().clone())
        })
    }

    fn last_trusted(&self, path: &Path) -> Option<Source> {
        reviewed::rule(self.home, path, self.pins.latest(path)?)
    }

    /// The text of a project's config or program as it was last trusted.
    pub fn last_trusted_text(&self, path: &Path) -> Option<String> {
        String::from_utf8(reviewed::bytes(self.home, &self.pins.latest(path)?.sha256)?).ok()
    }

    /// Whether the user follows the project, and this version loads and asks for no more than the one that they reviewed.
    fn is_followed(&self, source: &Source) -> bool {
        if !self.pins.follows(&source.path)
            || matches!(source.code(), Err(_) | Ok(Code::CommandHook(_)))
        {
            return false;
        }
        let allowed = self
            .last_trusted(&source.path)
            .and_then(|last| last.manifest().ok())
            .unwrap_or_default();
        let granted = allowed.grant.describe();
        source.manifest().is_ok_and(|asked| {
            asked
                .grant
                .describe()
                .iter()
                .all(|grant| granted.contains(grant))
                && (!asked.limits.exceed_defaults() || asked.limits == allowed.limits)
        })
    }

    /// What an edit adds to a rule without code holds at once, as it would in a new file.
    fn add_edited_policy(&mut self, edited: Option<&Source>, last: &Source) {
        let Some(edited) =
            edited.filter(|edited| edited.bytes.len() as u64 <= allowance::MAX_SCRIPTS.0)
        else {
            return;
        };
        if let ((manifest, Ok(Code::Policy(mut policy))), Ok(Code::Policy(trusted))) =
            (parse(edited), last.code())
        {
            let is_known = |new: &Clause| {
                let is_as_strict =
                    |old: &Clause| old.deny.is_some() || (old.ask.is_some() && new.deny.is_none());
                trusted.clauses.iter().any(|old| {
                    (&old.when, &old.unless) == (&new.when, &new.unless) && is_as_strict(old)
                })
            };
            policy.clauses.retain(|clause| !is_known(clause));
            if !policy.clauses.is_empty() {
                self.rules.push(Rule {
                    name: format!("project:{}", source::name(&edited.path)),
                    origin: Origin::Project,
                    trust: Trust::Repository,
                    enabled: true,
                    is_managed: false,
                    path: Some(edited.path.clone()),
                    manifest,
                    code: Ok(Code::Policy(policy)),
                    on_failure: OnFailure::Close,
                });
            }
        }
    }
}

/// The name is one that the user has reviewed, so it may be shown.
fn awaits_review(path: &Path) -> String {
    format!(
        "this project's rule `{}` has changed, and runs as you last trusted it; review the change with `wasm-hook trust --project`",
        crate::text::one_line(&source::name(path), 80)
    )
}
