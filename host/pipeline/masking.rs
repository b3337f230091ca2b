//! What the model and the user are told when a tool's output held a secret, or when a search for one was cut short.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{conversation, judge::Judgement, live::Hook};
use crate::{
    agents::{Call, Carries, output},
    event::Event,
    rules::builtin,
    secrets::MARKER,
    text::{self, messages},
    verdict::{Effect, Verdict},
};

pub fn tell_of_partial_search(judgement: &mut Judgement) {
    let is_guarded = judgement
        .runs
        .iter()
        .any(|run| run.rule.name == builtin::SECRETS);
    let is_partial = |event: &Arc<Event>| event.is_partly_searched.load(Relaxed);
    if is_guarded && judgement.event.as_ref().is_some_and(is_partial) {
        judgement
            .verdict
            .add(Effect::Notice(messages::secrets_partly_searched()));
    }
}

impl Hook<'_> {
    pub(super) fn explain_masking(&self, call: &Call, verdict: &mut Verdict) {
        let event = &call.event;
        let Some(masked) = verdict
            .output
            .as_ref()
            .filter(|output| output.contains(MARKER))
        else {
            return;
        };
        let names = output::secret_names(event);
        if names.is_empty() {
            return;
        }
        if !call.can_replace_output(masked) {
            verdict.output = None;
            let names = text::one_line(&names.join(", "), 300);
            let message = messages::secret_got_through(names, call.agent.title);
            // Where nothing reaches the user, the model can pass it on.
            if !call.agent.carries(event).contains(Carries::NOTICE) {
                verdict.add(Effect::Inject(message.clone()));
            }
            verdict.add(Effect::Notice(message));
        } else if self.options.dry_run || conversation::is_first_time(self.home, event, MARKER) {
            verdict.add(Effect::Inject(messages::marker_means(MARKER)));
        }
    }
}
