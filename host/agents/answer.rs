//! Fits a verdict to what an agent can carry. What it cannot carry becomes something stricter, or a notice.

use serde_json::Value;

use super::Call;
use crate::{
    event::Phase,
    language::say,
    text,
    verdict::{self, Verdict},
};

const MAX_REASON: usize = 10_000;
const MAX_CONTEXT: usize = 200_000;

/// The effects that a reply can have.
pub mod carry {
    pub const DENY: u16 = 1;
    /// Only where the agent's own prompt is dependable.
    pub const ASK: u16 = 2;
    pub const ALLOW: u16 = 4;
    pub const INJECT: u16 = 8;
    pub const NOTICE: u16 = 16;
    pub const REWRITE: u16 = 32;
    pub const REPLACE: u16 = 64;
    pub const KEEP_GOING: u16 = 128;
    pub const STOP: u16 = 256;

    /// In the order of the flags.
    pub const NAMES: [&str; 9] =
        ["deny", "ask", "allow", "inject", "notice", "rewrite", "replace-output", "keep-going", "stop"];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Decision {
    #[default]
    None,
    Allow,
    Ask(String),
    Deny(String),
}

/// A verdict of which the agent can carry every part.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub decision: Decision,
    pub input: Option<Value>,
    pub output: Option<String>,
    pub context: Option<String>,
    pub notice: Option<String>,
    pub keep_going: Option<String>,
    pub stop: Option<String>,
}

/// Text that must wait for a later event.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Undelivered {
    pub injections: Vec<String>,
    pub notices: Vec<String>,
}

impl Answer {
    pub fn denial(&self) -> Option<&str> {
        match &self.decision {
            Decision::Deny(reason) => Some(reason),
            _ => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self.decision {
            _ if self.stop.is_some() => "stop",
            Decision::Deny(_) => "deny",
            Decision::Ask(_) => "ask",
            _ if self.input.is_some() => "rewrite",
            _ if self.output.is_some() => "replace-output",
            _ if self.keep_going.is_some() => "keep-going",
            Decision::Allow => "allow",
            _ if self.context.is_some() => "inject",
            _ if self.notice.is_some() => "notice",
            Decision::None => "pass",
        }
    }
}

fn joined(texts: &[String], limit: usize) -> Option<String> {
    let whole =
        texts.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
    (!whole.is_empty()).then(|| text::clip(&text::printable(&text::clip(&whole, limit)), limit).into_owned())
}

/// Reasons must not be blank: some agents discard such a reply.
fn reason(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| {
        joined(texts, MAX_REASON).unwrap_or_else(|| say!("A wasm-hook rule asks for this.", "wasm-hook 规则要求如此。"))
    })
}

impl Call {
    /// `footer` ends the text of a deny or ask. An ask that the agent cannot show must have been settled, or it denies.
    pub fn fit(&self, verdict: &Verdict, footer: &str) -> (Answer, Undelivered) {
        let carries = self.agent.carries(&self.event);
        let fitted = self.fit_within(carries, verdict, footer);
        if (self.agent.accepts)(&fitted.0, &self.event) {
            return fitted;
        }
        self.fit_within(carries & !(carry::REWRITE | carry::REPLACE), verdict, footer)
    }

    fn fit_within(&self, carries: u16, verdict: &Verdict, footer: &str) -> (Answer, Undelivered) {
        let (can, phase, agent) = (|effect: u16| carries & effect != 0, self.event.phase(), self.agent.title);
        let (mut injections, mut notices, mut keep_going) =
            (verdict.injections.clone(), verdict.notices.clone(), verdict.keep_going.clone());
        let mut refusals: Vec<String> =
            (!verdict.denials.is_empty()).then(|| verdict::explain(&verdict.denials)).into_iter().collect();
        let mut answer = Answer::default();
        let prevents = matches!(phase, Phase::BeforeTool | Phase::Prompt | Phase::BeforeOther) && can(carry::DENY);

        if let Some(why) = reason(&verdict.stops) {
            match () {
                _ if prevents => refusals.push(why.clone()),
                _ if can(carry::STOP) => {}
                _ if phase == Phase::Output => refusals.push(why.clone()),
                _ => notices.push(why.clone()),
            }
            answer.stop = can(carry::STOP).then_some(why);
        }
        match &verdict.input {
            Some(input) if can(carry::REWRITE) => answer.input = Some(input.clone()),
            Some(input) if refusals.is_empty() => {
                let input = input.to_string();
                let message = say!(
                    "A rule changed this input, which {agent} cannot apply here. Use this instead: {input}",
                    "有规则修改了此输入，但 {agent} 在此处无法应用。请改用：{input}"
                );
                if prevents { &mut refusals } else { &mut notices }.push(message);
            }
            _ => {}
        }
        match &verdict.output {
            Some(output) if can(carry::REPLACE) => answer.output = Some(output.clone()),
            Some(_) => {
                let message = say!(
                    "wasm-hook: a rule would have replaced this output, which {agent} does not allow here.",
                    "wasm-hook：有规则要替换此输出，但 {agent} 在此处不允许。"
                );
                if prevents { &mut refusals } else { &mut notices }.push(message);
            }
            None => {}
        }
        if refusals.is_empty() && !verdict.asks.is_empty() {
            let question = verdict::explain(&verdict.asks);
            match () {
                _ if can(carry::ASK) => answer.decision = Decision::Ask(question + footer),
                _ if prevents => refusals.push(question),
                _ => notices.push(question),
            }
        }
        if let Some(why) = reason(&refusals) {
            match () {
                _ if can(carry::DENY) => (answer.decision, answer.input) = (Decision::Deny(why + footer), None),
                _ if phase == Phase::Stop => keep_going.push(why),
                _ if phase == Phase::Output && can(carry::INJECT) => injections.push(why),
                _ => notices.push(why),
            }
        } else if verdict.allow && verdict.asks.is_empty() && verdict.input.is_none() && can(carry::ALLOW) {
            answer.decision = Decision::Allow;
        }
        match reason(&keep_going) {
            // Some agents would go round for ever.
            Some(why) if can(carry::KEEP_GOING) && !self.event.is_repeat && verdict.stops.is_empty() => {
                answer.keep_going = Some(why)
            }
            why => notices.extend(why),
        }

        let mut waiting = Undelivered::default();
        if let (Decision::Deny(why), Phase::BeforeTool) = (&mut answer.decision, phase) {
            // The reason is the one text of a denied call that every agent passes on.
            let unshown = if can(carry::NOTICE) { Vec::new() } else { std::mem::take(&mut notices) };
            why.extend(
                joined(&[std::mem::take(&mut injections), unshown].concat(), MAX_REASON)
                    .map(|text| format!("\n\n{text}")),
            );
        }
        match (can(carry::INJECT), can(carry::NOTICE)) {
            (true, true) => {}
            (true, false) => {
                injections.extend(
                    joined(&notices, MAX_REASON).map(|text| say!("Tell the user this: {text}", "请转告用户：{text}")),
                );
                notices.clear();
            }
            (false, true) => {
                notices.extend(injections.iter().cloned());
                waiting.injections = std::mem::take(&mut injections);
            }
            (false, false) => {
                waiting =
                    Undelivered { injections: std::mem::take(&mut injections), notices: std::mem::take(&mut notices) }
            }
        }
        (Answer { context: joined(&injections, MAX_CONTEXT), notice: joined(&notices, MAX_REASON), ..answer }, waiting)
    }
}
