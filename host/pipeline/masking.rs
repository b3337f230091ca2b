//! What the model and the user are told when a tool's output held a secret.

use super::{conversation, live::Hook};
use crate::{
    agents::{Call, Carries, output},
    secrets::MARKER,
    text::{self, messages},
    verdict::{Effect, Verdict},
};

impl Hook<'_> {
    pub(super) fn explain_masking(&self, call: &Call, verdict: &mut Verdict) {
        let event = &call.event;
        if !verdict
            .output
            .as_ref()
            .is_some_and(|output| output.contains(MARKER))
        {
            return;
        }
        let names = output::secret_names(event);
        if names.is_empty() {
            return;
        }
        if !call.agent.carries(event).contains(Carries::REPLACE) {
            verdict.output = None;
            let names = text::one_line(&names.join(", "), 300);
            verdict.add(Effect::Notice(messages::secret_got_through(
                names,
                call.agent.title,
            )));
        } else if self.options.dry_run || conversation::is_first_time(self.home, event, MARKER) {
            verdict.add(Effect::Inject(messages::marker_means(MARKER)));
        }
    }
}
