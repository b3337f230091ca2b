//! What a failure means at each event.
//!
//! Before a tool it denies. After one, it withholds output that a rule might have masked. Where a block would
//! loop or lock the user out, it is only a notice.

use std::sync::Arc;

use crate::{
    capabilities::EffectGrant,
    event::{Event, Phase},
    rules::Rule,
    text::messages,
    verdict::{Effect, Objection},
};

/// The effects that stand in for those of `rules`, which could not judge the event.
///
/// With no rules to go by, this assumes the default set, in which the secrets guard masks.
pub fn effects(event: &Event, rules: &[&Arc<Rule>], message: String) -> Vec<Effect> {
    let may_mask = |rule: &&Arc<Rule>| {
        rule.manifest
            .grant
            .effects
            .contains(&EffectGrant::ReplaceOutput)
    };
    let names_event = |rule: &&Arc<Rule>| rule.manifest.when.names(event);
    match event.phase() {
        Phase::BeforeTool => vec![Effect::Deny(Objection::new(message))],
        Phase::Prompt if rules.iter().any(names_event) => {
            vec![Effect::Deny(Objection::new(message))]
        }
        Phase::Output if rules.is_empty() || rules.iter().any(may_mask) => withhold_output(message),
        _ => vec![Effect::Notice(message)],
    }
}

/// Keeps the output from the model, and tells the user why.
pub fn withhold_output(message: String) -> Vec<Effect> {
    vec![
        Effect::ReplaceOutput(messages::output_withheld(&message)),
        Effect::Notice(message),
    ]
}
