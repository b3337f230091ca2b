//! From a call to a verdict. The hook, `test`, `check`, `replay`, `bench`, `serve` and `mcp` all come through here.

pub mod background;
pub mod live;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::anyhow;
use serde_json::{Map, Value};

use crate::{
    agents::Call,
    audit,
    capabilities::Power,
    event::{Event, Phase},
    home::Home,
    language::say,
    rules::{Catalog, Rule, Trust},
    runtime::{Failure, Runtime, Session, Spent, Surroundings},
    text,
    verdict::{Effect, Objection, Verdict},
};

/// One run of one rule.
pub struct Run {
    pub rule: Arc<Rule>,
    /// The call as this rule saw it, after earlier rules' rewrites.
    event: Arc<Event>,
    pub effects: Vec<Effect>,
    pub failure: Option<Failure>,
    /// Objections that an exception covered.
    pub excepted: Vec<Effect>,
    pub withheld: Vec<&'static str>,
    pub log: Vec<String>,
    pub time: Duration,
}

impl Run {
    pub fn name(&self) -> &'static str {
        let mut alone = Verdict::default();
        for effect in &self.effects {
            match effect {
                Effect::Rewrite(_) => alone.input = Some(Value::Null),
                Effect::ReplaceOutput(_) => alone.output = Some(String::new()),
                other => alone.add(other.clone()),
            }
        }
        if self.failure.is_some() { "error" } else { alone.name() }
    }

    pub fn record(&self, home: &Home) -> audit::RuleRecord {
        let stops = self.effects.iter().filter_map(|effect| match effect {
            Effect::Stop(why) => Some(format!("stop: {why}")),
            _ => None,
        });
        audit::RuleRecord {
            rule: self.rule.name.clone(),
            verdict: self.name().to_owned(),
            micros: self.time.as_micros() as u64,
            error: self.failure.as_ref().map(|failure| audit::excerpt(&failure.message)),
            findings: self
                .effects
                .iter()
                .filter_map(|effect| audit::Finding::of(effect, &self.event, home))
                .take(20)
                .collect(),
            log: self.log.iter().cloned().chain(stops).map(|line| audit::excerpt(&line)).collect(),
        }
    }
}

#[derive(Default)]
pub struct Judgement {
    pub verdict: Verdict,
    pub runs: Vec<Run>,
    /// What the user should hear once per conversation.
    pub warnings: Vec<String>,
    _spent: Spent,
}

pub struct Judge<'a> {
    pub catalog: &'a Catalog,
    pub runtime: &'a Runtime,
    pub allow_on_error: bool,
}

impl Judge<'_> {
    pub fn judge(&self, call: &Call, surroundings: Surroundings) -> Judgement {
        let in_background = surroundings.outcome.is_some();
        let mut session = self.runtime.session(surroundings.into());
        let mut judgement = Judgement { warnings: self.catalog.warnings.clone(), ..Judgement::default() };
        let mut current = call.clone();
        // Each rule that rewrote, with the event before and after.
        let mut rewriters = BTreeMap::<usize, [Arc<Event>; 2]>::new();
        // Each rule may rewrite once, and then all of them see the result.
        loop {
            let known_rewriters = rewriters.len();
            for (index, rule) in self.catalog.rules.iter().enumerate() {
                if rule.manifest.runs_in_background(&call.event) != in_background || !rule.wakes(&current.event) {
                    continue;
                }
                let mut run = self.run(&mut session, rule, &current.event);
                let insists = run.effects.iter().any(|effect| matches!(effect, Effect::Rewrite(_)));
                match apply(&run.effects, &current, !rewriters.contains_key(&index) && !in_background) {
                    Ok(_)
                        if insists && rewriters.get(&index).is_some_and(|change| is_undone(change, &current.event)) =>
                    {
                        let undone = anyhow!("a later rule undid its rewrite\nhint: switch one of the two off");
                        run.failure = Some(Failure::new(&undone, rule, &[]));
                    }
                    Ok((next, rewrote)) => {
                        rewriters.extend(rewrote.then(|| (index, [current.event.clone(), next.event.clone()])));
                        current = next;
                    }
                    Err(error) => (run.effects, run.failure) = (Vec::new(), Some(Failure::new(&error, rule, &[]))),
                }
                run.effects.iter().for_each(|effect| judgement.verdict.add(in_time(effect, &call.event, rule)));
                self.account_for_failure(&run, &call.event, &mut judgement);
                if judgement.verdict.output.is_some() && run.failure.is_some() {
                    current = judgement
                        .verdict
                        .output
                        .as_ref()
                        .and_then(|output| current.with_output(output).ok())
                        .unwrap_or(current);
                }
                judgement.runs.push(run);
            }
            if rewriters.len() == known_rewriters || judgement.verdict.refuses() {
                judgement.verdict.input = current.event.input().filter(|_| !rewriters.is_empty()).cloned();
                return Judgement { _spent: session.end(), ..judgement };
            }
        }
    }

    fn run(&self, session: &mut Session, rule: &Arc<Rule>, event: &Arc<Event>) -> Run {
        let started = Instant::now();
        let outcome = session.run(rule, event);
        let is_excepted = |effect: &Effect| {
            effect.objection().is_some_and(|objection| {
                self.catalog.exceptions.iter().any(|exception| exception.covers(objection, event, self.runtime.home()))
            })
        };
        let failure = outcome.effects.as_ref().err().cloned();
        let (excepted, effects) = outcome.effects.unwrap_or_default().into_iter().partition(is_excepted);
        Run {
            rule: rule.clone(),
            event: event.clone(),
            effects,
            failure,
            excepted,
            withheld: outcome.withheld,
            log: outcome.log,
            time: started.elapsed(),
        }
    }

    fn account_for_failure(&self, run: &Run, event: &Event, judgement: &mut Judgement) {
        let (name, is_strangers) = (text::one_line(&run.rule.name, 80), run.rule.trust == Trust::Repository);
        match &run.failure {
            Some(failure) if failure.needs_side_effect => {}
            // Name and cause are left out: they may hold the repository's own words, which could reach the model.
            Some(_) if is_strangers => judgement.warnings.push(say!(
                "a rule of this repository was skipped, as it failed or needs more than an untrusted rule gets; review it with `wasm-hook trust --project`",
                "已跳过仓库自带的一条规则：它运行失败，或需要未受信任的规则所没有的权限；请用 `wasm-hook trust --project` 审核"
            )),
            Some(Failure { message, .. }) if self.allow_on_error => {
                judgement.verdict.add(Effect::Notice(say!("wasm-hook: rule `{name}` failed and was skipped: {message}", "wasm-hook：规则 `{name}` 失败，已跳过：{message}")));
            }
            Some(Failure { message, was_masking, .. }) => {
                let message = say!("wasm-hook: rule `{name}` failed: {message}", "wasm-hook：规则 `{name}` 失败：{message}");
                let is_exposed = *was_masking && event.phase() == Phase::Output;
                let effects = if is_exposed { withhold(message) } else { close(event, &[&run.rule], message) };
                effects.into_iter().for_each(|effect| judgement.verdict.add(effect));
            }
            None => {}
        }
    }
}

/// Whether a member of the input that a rule changed is back as it was.
fn is_undone([before, after]: &[Arc<Event>; 2], now: &Event) -> bool {
    let [before, after, now] = [&**before, after, now].map(|event| event.input().and_then(Value::as_object));
    let mut keys = before.into_iter().chain(after).flat_map(Map::keys);
    keys.any(|key| {
        let [before, after, now] = [before, after, now].map(|input| input?.get(key));
        before != after && before == now
    })
}

fn is_rewritable(event: &Event) -> bool {
    matches!(event.phase(), Phase::BeforeTool | Phase::BeforeOther) && event.input().is_some()
}

/// The effect, or a notice if it comes when there is nothing for it to change.
fn in_time(effect: &Effect, event: &Event, rule: &Rule) -> Effect {
    let (name, event_name) = (&rule.name, &event.name);
    match effect {
        Effect::Rewrite(_) if !is_rewritable(event) => Effect::Notice(say!(
            "wasm-hook: rule `{name}` rewrote the input on {event_name}, where there is none to change.",
            "wasm-hook：规则 `{name}` 在 {event_name} 时修改了输入，但此时没有可修改的输入。"
        )),
        _ => effect.clone(),
    }
}

/// The call as a rule's effects leave it for the next rule, and whether they rewrote it.
fn apply(effects: &[Effect], call: &Call, may_rewrite: bool) -> anyhow::Result<(Call, bool)> {
    let (mut call, mut rewrote) = (call.clone(), false);
    let phase = call.event.phase();
    for effect in effects {
        match effect {
            Effect::Rewrite(changes) if may_rewrite && is_rewritable(&call.event) => {
                if let Some(changed) = call.rewritten(changes)? {
                    (call, rewrote) = (changed, true);
                }
            }
            Effect::ReplaceOutput(text) if phase == Phase::Output => call = call.with_output(text)?,
            _ => {}
        }
    }
    Ok((call, rewrote))
}

/// What it means that `rules` could not judge an event. Only where a block would loop or lock the user out is it a mere notice.
pub fn close(event: &Event, rules: &[&Arc<Rule>], message: String) -> Vec<Effect> {
    // With no rules to go by, assume the default set, in which the secrets guard masks.
    let masks =
        || rules.is_empty() || rules.iter().any(|rule| rule.manifest.grant.effects.contains(&Power::ReplaceOutput));
    let guards_this = || rules.iter().any(|rule| rule.manifest.when.names(event));
    match event.phase() {
        Phase::BeforeTool => vec![Effect::Deny(Objection::new(message))],
        Phase::Prompt if guards_this() => vec![Effect::Deny(Objection::new(message))],
        Phase::Output if masks() => withhold(message),
        _ => vec![Effect::Notice(message)],
    }
}

fn withhold(message: String) -> Vec<Effect> {
    let withheld = say!(
        "This output is withheld, because it could not be checked.\n{message}",
        "此输出未能通过检查，已被隐去。\n{message}"
    );
    vec![Effect::ReplaceOutput(withheld), Effect::Notice(message)]
}
