//! Follows a call as rules change its input or its output, so that each later rule sees the change.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use crate::{
    agents::Call,
    event::{Event, Phase},
    verdict::Effect,
};

/// A call, and the rewrites that have been made to it.
pub struct RewrittenCall {
    current: Call,
    /// By the position of the rule that made each. A rule may make one, so that judging comes to an end.
    rewrites: BTreeMap<usize, Rewrite>,
}

/// The event on either side of one rule's rewrite.
struct Rewrite {
    before: Arc<Event>,
    after: Arc<Event>,
}

/// Whether the event has an input that has not been used yet.
pub fn is_rewritable(event: &Event) -> bool {
    matches!(event.phase(), Phase::BeforeTool | Phase::BeforeOther) && event.input().is_some()
}

impl RewrittenCall {
    pub fn new(call: &Call) -> Self {
        Self {
            current: call.clone(),
            rewrites: BTreeMap::new(),
        }
    }

    /// The event with every change so far.
    pub fn event(&self) -> &Arc<Event> {
        &self.current.event
    }

    pub fn rewrite_count(&self) -> usize {
        self.rewrites.len()
    }

    /// The whole input, if any rule has changed it.
    pub fn new_input(&self) -> Option<Value> {
        if self.rewrites.is_empty() {
            None
        } else {
            self.event().input().cloned()
        }
    }

    /// Fails if the rule at `position` still wants its rewrite, and a later rule has undone it.
    pub fn ensure_not_undone(&self, position: usize, effects: &[Effect]) -> Result<()> {
        let still_wants_it = effects
            .iter()
            .any(|effect| matches!(effect, Effect::Rewrite(_)));
        if still_wants_it
            && self
                .rewrites
                .get(&position)
                .is_some_and(|rewrite| rewrite.is_undone_in(self.event()))
        {
            bail!("a later rule undid its rewrite\nhint: switch one of the two off");
        }
        Ok(())
    }

    /// Makes the changes that the rule at `position` asks for: all of them, or on an error none.
    pub fn apply(&mut self, position: usize, effects: &[Effect], may_rewrite: bool) -> Result<()> {
        let may_rewrite =
            may_rewrite && !self.rewrites.contains_key(&position) && is_rewritable(self.event());
        let mut call = self.current.clone();
        let mut has_rewritten = false;
        for effect in effects {
            match effect {
                Effect::Rewrite(changes) if may_rewrite => {
                    if let Some(changed) = call.rewritten(changes)? {
                        call = changed;
                        has_rewritten = true;
                    }
                }
                Effect::ReplaceOutput(text) if call.event.phase() == Phase::Output => {
                    call = call.with_output(text)?
                }
                _ => {}
            }
        }
        if has_rewritten {
            self.rewrites.insert(
                position,
                Rewrite {
                    before: self.event().clone(),
                    after: call.event.clone(),
                },
            );
        }
        self.current = call;
        Ok(())
    }

    /// Shows later rules this text as the output, if the output can be replaced at all.
    pub fn replace_output(&mut self, text: &str) {
        if let Ok(call) = self.current.with_output(text) {
            self.current = call;
        }
    }
}

impl Rewrite {
    /// Whether a member of the input that this changed is back as it was.
    fn is_undone_in(&self, now: &Event) -> bool {
        let is_undone = |key: &String| {
            let before = member(&self.before, key);
            before != member(&self.after, key) && before == member(now, key)
        };
        let inputs = [&self.before, &self.after]
            .into_iter()
            .filter_map(|event| event.input()?.as_object());
        inputs.flat_map(Map::keys).any(is_undone)
    }
}

fn member<'a>(event: &'a Event, key: &str) -> Option<&'a Value> {
    event.input()?.get(key)
}
