//! What rules answer, and what their answers add up to.
//!
//! Each rule gives any number of [`Effect`]s, and a [`Verdict`] gathers those of all the rules. Nothing is dropped
//! here. If one rule asks "Deploy now?" and another denies, the verdict holds both and is named `deny`; the agent's
//! adapter then decides how much of it a reply can say.

mod effect;
mod objection;

use serde_json::Value;

pub use self::{
    effect::{EFFECT_NAMES, Effect},
    objection::{Citation, Objection, explain},
};

/// How far back a repeated effect is looked for, so that many effects take linear time.
const REPEAT_WINDOW: usize = 64;

/// The sum of all rules' effects.
#[derive(Debug, Default)]
pub struct Verdict {
    pub denials: Vec<Objection>,
    pub asks: Vec<Objection>,
    /// Whether a rule would skip the agent's own permission prompt.
    pub allow: bool,
    /// Text for the model.
    pub injections: Vec<String>,
    /// Text for the user.
    pub notices: Vec<String>,
    /// The whole input, if some rule changed it.
    pub input: Option<Value>,
    /// What the model is to read in place of the tool's output.
    pub output: Option<String>,
    /// Reasons for the agent to take one more turn.
    pub keep_going: Vec<String>,
    /// Reasons for the agent to end its turn.
    pub stops: Vec<String>,
}

impl Verdict {
    /// Adds an effect, once however often a rule repeats it. The pipeline applies rewrites itself.
    pub fn add(&mut self, effect: Effect) {
        match effect {
            Effect::Deny(objection) => push_unless_repeated(&mut self.denials, objection),
            Effect::Ask(objection) => push_unless_repeated(&mut self.asks, objection),
            Effect::Allow => self.allow = true,
            Effect::Inject(text) => push_unless_repeated(&mut self.injections, text),
            Effect::Notice(text) => push_unless_repeated(&mut self.notices, text),
            Effect::Rewrite(_) => {}
            Effect::ReplaceOutput(text) => self.output = Some(text),
            Effect::KeepGoing(reason) => push_unless_repeated(&mut self.keep_going, reason),
            Effect::Stop(reason) => push_unless_repeated(&mut self.stops, reason),
        }
    }

    /// Whether the call must not go ahead, whatever the user would say.
    pub fn refuses(&self) -> bool {
        !self.denials.is_empty() || !self.stops.is_empty()
    }

    /// The name of the weightiest effect, or `pass`.
    pub fn name(&self) -> &'static str {
        let ranked = [
            (!self.stops.is_empty(), "stop"),
            (!self.denials.is_empty(), "deny"),
            (!self.asks.is_empty(), "ask"),
            (self.input.is_some(), "rewrite"),
            (self.output.is_some(), "replace-output"),
            (!self.keep_going.is_empty(), "keep-going"),
            (self.allow, "allow"),
            (!self.injections.is_empty(), "inject"),
            (!self.notices.is_empty(), "notice"),
        ];
        ranked
            .into_iter()
            .find(|(is_present, _)| *is_present)
            .map_or("pass", |(_, name)| name)
    }
}

fn push_unless_repeated<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list
        .iter()
        .rev()
        .take(REPEAT_WINDOW)
        .any(|earlier| *earlier == item)
    {
        list.push(item);
    }
}
