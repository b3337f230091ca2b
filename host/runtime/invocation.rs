//! One run of one rule: what it is given, what it may do, and what it has done so far.

use std::{mem, path::PathBuf, sync::Arc, time::Instant};

use anyhow::{Result, ensure};

use super::{
    context::{CallContext, Mode},
    failure::{Exhausted, Failure, SideEffect},
};
use crate::{
    capabilities::{EffectGrant, Refusal, files::FileAccess, store::Transaction},
    event::Event,
    rules::{Origin, Rule},
    text,
    verdict::{Effect, Objection},
};

const MAX_LOG_LINES: usize = 50;
const MAX_LOG_LINE: usize = 1000;
const MAX_EFFECTS: usize = 100_000;

/// One run of one rule, while it goes on.
pub struct Invocation {
    pub rule: Arc<Rule>,
    pub event: Arc<Event>,
    pub context: Arc<CallContext>,
    pub deadline: Instant,
    /// Which limit the deadline comes from.
    time_limit: Exhausted,
    pub effects: Vec<Effect>,
    /// Whether it has set out to replace the output.
    pub is_masking: bool,
    /// The size of the text that the host keeps for it.
    effect_bytes: usize,
    log: Vec<String>,
    /// Opened on first use.
    store: Option<Transaction>,
}

/// What one run of a rule came to.
pub struct Outcome {
    pub effects: Result<Vec<Effect>, Failure>,
    pub log: Vec<String>,
    /// The names of effects that a repository's rule may not have.
    pub dropped: Vec<&'static str>,
}

impl Outcome {
    /// For a rule that could not be started.
    pub fn of_failure(failure: Failure) -> Self {
        Self {
            effects: Err(failure),
            log: Vec::new(),
            dropped: Vec::new(),
        }
    }
}

impl Invocation {
    /// It ends at `latest`, or sooner by the rule's own timeout.
    pub fn new(
        rule: Arc<Rule>,
        event: Arc<Event>,
        context: Arc<CallContext>,
        latest: Instant,
    ) -> Self {
        let own_deadline = Instant::now() + rule.manifest.limits.timeout.duration();
        let time_limit = if own_deadline < latest {
            Exhausted::Time
        } else if latest < context.deadline {
            Exhausted::UntrustedTime
        } else {
            Exhausted::Deadline
        };
        Self {
            rule,
            event,
            context,
            deadline: own_deadline.min(latest),
            time_limit,
            effects: Vec::new(),
            is_masking: false,
            effect_bytes: 0,
            log: Vec::new(),
            store: None,
        }
    }

    pub fn check_time(&self) -> Result<(), Exhausted> {
        if Instant::now() < self.deadline {
            Ok(())
        } else {
            Err(self.time_limit)
        }
    }

    /// The files as this call's rules name them, with relative paths starting at the project.
    pub fn files(&self) -> FileAccess<'_> {
        FileAccess::new(
            self.event.root(),
            self.event.transcript.as_deref(),
            &self.context.home,
        )
    }

    pub fn is_probe(&self) -> bool {
        self.context.mode == Mode::Probe
    }

    pub fn require_side_effects(&self) -> Result<(), SideEffect> {
        if self.context.mode.has_side_effects() {
            Ok(())
        } else {
            Err(SideEffect)
        }
    }

    pub fn require_grant(&self, effect: EffectGrant) -> Result<(), Refusal> {
        // A repository's rule loses the effect later, and keeps any deny that came with it.
        if self.rule.is_confined() {
            return Ok(());
        }
        self.rule.manifest.grant.require(effect)
    }

    pub fn log(&mut self, line: &str) {
        if self.log.len() < MAX_LOG_LINES {
            self.log.push(text::clip(line, MAX_LOG_LINE).into_owned());
        }
    }

    /// An objection in this rule's name.
    pub fn objection(&self, reason: String) -> Objection {
        Objection {
            rule: self.rule.name.clone(),
            reason,
            from_repository: self.rule.is_confined(),
            ..Objection::default()
        }
    }

    /// Counts text that the host keeps for the rule against the rule's memory.
    pub fn charge(&mut self, bytes: usize) -> Result<(), Exhausted> {
        self.effect_bytes += bytes;
        let is_within_limits = self.effects.len() < MAX_EFFECTS
            && self.effect_bytes as u64 <= self.rule.manifest.limits.memory.0;
        if is_within_limits {
            Ok(())
        } else {
            Err(Exhausted::Memory)
        }
    }

    /// The rule's private store. Outside a live call it starts empty, and is not kept with the real ones.
    pub fn store(&mut self) -> Result<&mut Transaction> {
        ensure!(!self.rule.is_confined(), Refusal::always("use the store"));
        if self.store.is_none() {
            let folder = match self.context.mode {
                Mode::Live => Some(self.store_folder()),
                _ => self.context.trial_store.clone(),
            };
            self.store = folder
                .map(|folder| Transaction::begin(folder, self.deadline))
                .transpose()?;
        }
        Ok(self.store.get_or_insert_default())
    }

    fn store_folder(&self) -> PathBuf {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let mut name: String = self.rule.name.chars().take(64).map(plain).collect();
        // Two rules may share a name, but not a file.
        if self.rule.origin == Origin::Pack {
            // Its path changes with every update. Two projects may each have a pack of this name.
            let mut key = self.rule.name.clone();
            if key.starts_with("project:") {
                key += &self.event.root().to_string_lossy();
            }
            name += &format!("-{:.16}", text::sha256(key));
        } else if let Some(path) = &self.rule.path {
            name += &format!("-{:.16}", text::sha256(path.as_os_str().as_encoded_bytes()));
        }
        self.context.home.store().join(name)
    }

    /// Ends the run, given what the guest returned and the lines that it printed.
    pub fn finish(&mut self, returned: Result<()>, printed: &[&str]) -> Outcome {
        for line in printed {
            self.log(line);
        }
        let mut effects = mem::take(&mut self.effects);
        let mut dropped = Vec::new();
        if self.rule.is_confined() {
            dropped = effects
                .iter()
                .filter(|effect| effect.objection().is_none())
                .map(Effect::name)
                .collect();
            effects = effects
                .into_iter()
                .filter_map(|effect| self.confine(effect))
                .collect();
        }
        let effects = match self.commit(returned) {
            Ok(()) => Ok(effects),
            Err(error) => Err(Failure {
                was_masking: self.is_masking,
                ..Failure::new(&error, &self.rule, printed)
            }),
        };
        Outcome {
            effects,
            log: mem::take(&mut self.log),
            dropped,
        }
    }

    /// Keeps the changes to the store, if the rule succeeded in time.
    fn commit(&mut self, returned: Result<()>) -> Result<()> {
        let store = self.store.take();
        // A host call that ran out of time returns an error, which the rule may have shrugged off.
        self.check_time()?;
        returned?;
        match store {
            Some(store) => store.commit(),
            None => Ok(()),
        }
    }

    /// What is left of an effect of a repository's unreviewed rule, which can only deny or ask plainly.
    fn confine(&self, effect: Effect) -> Option<Effect> {
        match effect {
            Effect::Deny(_) => Some(effect),
            Effect::Ask(ask) => Some(Effect::Ask(Objection {
                citation: ask.citation,
                ..self.objection(ask.reason)
            })),
            Effect::Stop(reason) => Some(Effect::Deny(self.objection(reason))),
            _ => None,
        }
    }
}
