//! What Claude Code would make of a hook's output and exit code.

use serde_json::Value;

use crate::{
    capabilities::exec::Output, event::Phase, runtime::invocation::Invocation, text,
    verdict::Effect,
};

/// The exit code that blocks. Any other but 0 is an error that blocks nothing.
const BLOCKS: i32 = 2;

pub fn effects(output: &Output, invocation: &Invocation) -> Vec<Effect> {
    let [stdout, stderr] = [&output.stdout, &output.stderr]
        .map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
    let is_context = matches!(
        invocation.event.name.as_str(),
        "UserPromptSubmit" | "SessionStart"
    );
    match (output.code, serde_json::from_str::<Value>(&stdout)) {
        (Some(BLOCKS), _) => vec![block(stderr, invocation)],
        (Some(0), Ok(reply)) if reply.is_object() => of_reply(&reply, invocation),
        (Some(0), _) if is_context && !stdout.is_empty() => vec![Effect::Inject(stdout)],
        (Some(0), _) => Vec::new(),
        _ => {
            let name = &invocation.rule.name;
            vec![Effect::Notice(format!(
                "hook `{name}` failed, and blocks nothing: {}",
                text::one_line(&stderr, 300)
            ))]
        }
    }
}

fn block(reason: String, invocation: &Invocation) -> Effect {
    match invocation.event.phase() {
        Phase::Stop => Effect::KeepGoing(reason),
        _ => Effect::Deny(invocation.objection(reason)),
    }
}

fn of_reply(reply: &Value, invocation: &Invocation) -> Vec<Effect> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let specific = &reply["hookSpecificOutput"];
    // Before a tool, at a permission request, and the form that every event takes.
    let decisions = [
        (
            &specific["permissionDecision"],
            &specific["permissionDecisionReason"],
        ),
        (
            &specific["decision"]["behavior"],
            &specific["decision"]["message"],
        ),
        (&reply["decision"], &reply["reason"]),
    ];
    let mut effects = Vec::new();
    for (decision, reason) in decisions {
        let reason = text(reason).unwrap_or_default();
        effects.extend(match decision.as_str() {
            Some("deny" | "block") => Some(block(reason, invocation)),
            Some("ask") => Some(Effect::Ask(invocation.objection(reason))),
            Some("allow" | "approve") if invocation.event.phase() == Phase::BeforeTool => {
                Some(Effect::Allow)
            }
            _ => None,
        });
    }
    effects.extend(
        specific["updatedInput"]
            .as_object()
            .cloned()
            .map(Effect::Rewrite),
    );
    effects.extend(text(&specific["additionalContext"]).map(Effect::Inject));
    effects.extend(text(&reply["systemMessage"]).map(Effect::Notice));
    if reply["continue"] == false {
        effects.push(Effect::Stop(text(&reply["stopReason"]).unwrap_or_default()));
    }
    effects
}
