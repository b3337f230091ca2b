//! Fits a verdict to what an agent can carry. What it cannot carry becomes something stricter, or a notice.
//!
//! A rewrite that the agent would ignore, for example, becomes a deny that tells the model which input to use.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{Answer, Call, Carries, Decision};
use crate::{
    event::Phase,
    text::{self, messages},
    verdict::{self, Verdict},
};

const MAX_REASON: usize = 10_000;
const MAX_CONTEXT: usize = 200_000;

/// Text that must wait for a later event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Undelivered {
    pub injections: Vec<String>,
    pub notices: Vec<String>,
}

impl Call {
    /// `footer` ends the text of a deny or ask. An ask that the agent cannot show must have been settled, or it denies.
    pub fn fit(&self, verdict: &Verdict, footer: &str) -> (Answer, Undelivered) {
        let carries = self.agent.carries(&self.event);
        let (answer, undelivered) = Fitting::new(self, carries, verdict, footer).fit();
        if (self.agent.accepts)(&answer, &self.event) {
            return (answer, undelivered);
        }
        let without_changes = carries - Carries::REWRITE - Carries::REPLACE;
        Fitting::new(self, without_changes, verdict, footer).fit()
    }

    /// Whether a reply can put this text in place of the tool's output.
    pub fn can_replace_output(&self, text: &str) -> bool {
        let answer = Answer {
            output: Some(text.to_owned()),
            ..Answer::default()
        };
        self.agent.carries(&self.event).contains(Carries::REPLACE)
            && (self.agent.accepts)(&answer, &self.event)
    }
}

/// An answer in the making. Each step places one effect, or adds it to a list that a later step places.
struct Fitting<'a> {
    call: &'a Call,
    carries: Carries,
    verdict: &'a Verdict,
    footer: &'a str,
    answer: Answer,
    refusals: Vec<String>,
    keep_going: Vec<String>,
    injections: Vec<String>,
    notices: Vec<String>,
}

impl<'a> Fitting<'a> {
    fn new(call: &'a Call, carries: Carries, verdict: &'a Verdict, footer: &'a str) -> Self {
        let mut refusals = Vec::new();
        if !verdict.denials.is_empty() {
            refusals.push(verdict::explain(&verdict.denials));
        }
        Self {
            call,
            carries,
            verdict,
            footer,
            answer: Answer::default(),
            refusals,
            keep_going: verdict.keep_going.clone(),
            injections: verdict.injections.clone(),
            notices: verdict.notices.clone(),
        }
    }

    fn fit(mut self) -> (Answer, Undelivered) {
        self.place_stop();
        self.place_rewrite();
        self.place_output();
        self.place_ask();
        if let Some(why) = reason(&self.refusals) {
            self.place_refusal(why);
        } else {
            self.place_allow();
        }
        self.place_keep_going();
        self.add_texts_to_denial();
        let undelivered = self.place_texts();
        (self.answer, undelivered)
    }

    fn can(&self, effect: Carries) -> bool {
        self.carries.contains(effect)
    }

    fn phase(&self) -> Phase {
        self.call.event.phase()
    }

    /// Whether a deny comes in time to keep something from happening.
    fn can_prevent(&self) -> bool {
        matches!(
            self.phase(),
            Phase::BeforeTool | Phase::Prompt | Phase::BeforeOther
        ) && self.can(Carries::DENY)
    }

    fn refuse_or_notify(&mut self, message: String) {
        if self.can_prevent() {
            self.refusals.push(message);
        } else {
            self.notices.push(message);
        }
    }

    fn place_stop(&mut self) {
        let Some(why) = reason(&self.verdict.stops) else {
            return;
        };
        if self.can(Carries::STOP) {
            if self.can_prevent() {
                self.refusals.push(why.clone());
            }
            self.answer.stop = Some(why);
        } else if self.phase() == Phase::Output {
            self.refusals.push(why);
        } else {
            self.refuse_or_notify(why);
        }
    }

    fn place_rewrite(&mut self) {
        let Some(input) = &self.verdict.input else {
            return;
        };
        if self.can(Carries::REWRITE) {
            self.answer.input = Some(input.clone());
        } else if self.refusals.is_empty() {
            self.refuse_or_notify(messages::cannot_rewrite(self.call.agent.title, input));
        }
    }

    fn place_output(&mut self) {
        let Some(output) = &self.verdict.output else {
            return;
        };
        if self.can(Carries::REPLACE) {
            self.answer.output = Some(output.clone());
        } else {
            self.refuse_or_notify(messages::cannot_replace_output(self.call.agent.title));
        }
    }

    fn place_ask(&mut self) {
        if self.verdict.asks.is_empty() || !self.refusals.is_empty() {
            return;
        }
        let question = verdict::explain(&self.verdict.asks);
        if self.can(Carries::ASK) {
            self.answer.decision = Decision::Ask(question + self.footer);
        } else {
            self.refuse_or_notify(question);
        }
    }

    fn place_refusal(&mut self, why: String) {
        if self.can(Carries::DENY) {
            self.answer.decision = Decision::Deny(why + self.footer);
            self.answer.input = None;
        } else if self.phase() == Phase::Stop {
            self.keep_going.push(why);
        } else if self.phase() == Phase::Output && self.can(Carries::INJECT) {
            self.injections.push(why);
        } else {
            self.notices.push(why);
        }
    }

    fn place_allow(&mut self) {
        let verdict = self.verdict;
        if verdict.allow
            && verdict.asks.is_empty()
            && verdict.input.is_none()
            && self.can(Carries::ALLOW)
        {
            self.answer.decision = Decision::Allow;
        }
    }

    fn place_keep_going(&mut self) {
        let Some(why) = reason(&self.keep_going) else {
            return;
        };
        // Some agents would go round for ever, so it holds only once in a row.
        if self.can(Carries::KEEP_GOING)
            && !self.call.event.is_repeat
            && self.verdict.stops.is_empty()
        {
            self.answer.keep_going = Some(why);
        } else {
            self.notices.push(why);
        }
    }

    /// The reason is the one text of a denied call that every agent passes on.
    fn add_texts_to_denial(&mut self) {
        let (Decision::Deny(why), Phase::BeforeTool) =
            (&mut self.answer.decision, self.call.event.phase())
        else {
            return;
        };
        let mut texts = mem::take(&mut self.injections);
        if !self.carries.contains(Carries::NOTICE) {
            texts.append(&mut self.notices);
        }
        if let Some(text) = joined(&texts, MAX_REASON) {
            why.push_str("\n\n");
            why.push_str(&text);
        }
    }

    /// Places the texts for the model and for the user, and returns those that have to wait.
    fn place_texts(&mut self) -> Undelivered {
        let mut undelivered = Undelivered::default();
        match (self.can(Carries::INJECT), self.can(Carries::NOTICE)) {
            (true, true) => {}
            (true, false) => {
                if let Some(text) = joined(&self.notices, MAX_REASON) {
                    self.injections.push(messages::tell_user(text));
                }
                self.notices.clear();
            }
            (false, true) => {
                self.notices.extend_from_slice(&self.injections);
                undelivered.injections = mem::take(&mut self.injections);
            }
            (false, false) => {
                undelivered.injections = mem::take(&mut self.injections);
                undelivered.notices = mem::take(&mut self.notices);
            }
        }
        self.answer.context = joined(&self.injections, MAX_CONTEXT);
        self.answer.notice = joined(&self.notices, MAX_REASON);
        undelivered
    }
}

/// The texts as printable paragraphs, if any is not blank.
fn joined(texts: &[String], limit: usize) -> Option<String> {
    let paragraphs: Vec<&str> = texts
        .iter()
        .map(|text| text.trim_end())
        .filter(|text| !text.is_empty())
        .collect();
    if paragraphs.is_empty() {
        return None;
    }
    // Spelling out control characters makes the text longer, so it is cut before and after.
    let printable = text::printable(&text::clip(&paragraphs.join("\n\n"), limit));
    Some(text::clip(&printable, limit).into_owned())
}

/// Reasons must not be blank: some agents discard such a reply.
fn reason(texts: &[String]) -> Option<String> {
    if texts.is_empty() {
        return None;
    }
    Some(joined(texts, MAX_REASON).unwrap_or_else(messages::rule_asks_for_this))
}
