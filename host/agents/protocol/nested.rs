//! Claude Code's reply format, which several agents share in part.

use serde_json::{Value, json};

use super::{Answer, Decision};
use crate::{
    event::{Event, PRE_TOOL_USE},
    system::reply::Reply,
};

/// Sets a member of `hookSpecificOutput`.
pub fn specific(body: &mut Value, event: &Event, key: &str, value: impl Into<Value>) {
    body["hookSpecificOutput"]["hookEventName"] = event.name.as_str().into();
    body["hookSpecificOutput"][key] = value.into();
}

pub fn block(body: &mut Value, reason: &str) {
    body["decision"] = "block".into();
    body["reason"] = reason.into();
}

pub fn halt(body: &mut Value, reason: &str) {
    body["continue"] = false.into();
    body["stopReason"] = reason.into();
}

/// For agents on which a refusal's text takes the output's place: both texts, so that neither is lost.
pub fn in_place_of_output(answer: &Answer) -> Option<String> {
    let texts: Vec<&str> = [answer.output.as_deref(), answer.denial()]
        .into_iter()
        .flatten()
        .collect();
    if texts.is_empty() {
        return None;
    }
    let text = texts.join("\n\n");
    if text.trim().is_empty() {
        return Some("(no output)".to_owned());
    }
    Some(text)
}

/// The decision alone, in the form that this event takes.
fn decision(answer: &Answer, event: &Event) -> Value {
    let mut body = Value::Null;
    match (event.name.as_str(), &answer.decision) {
        (_, Decision::None) => {}
        (PRE_TOOL_USE, Decision::Allow) => {
            specific(&mut body, event, "permissionDecision", "allow");
        }
        (PRE_TOOL_USE, Decision::Ask(reason) | Decision::Deny(reason)) => {
            let word = if answer.denial().is_some() {
                "deny"
            } else {
                "ask"
            };
            specific(&mut body, event, "permissionDecision", word);
            specific(
                &mut body,
                event,
                "permissionDecisionReason",
                reason.as_str(),
            );
        }
        // This event is the agent about to ask.
        (_, Decision::Ask(_)) => {}
        (_, Decision::Allow) => {
            specific(&mut body, event, "decision", json!({"behavior": "allow"}));
        }
        ("PermissionRequest", Decision::Deny(reason)) => {
            let denial = json!({"behavior": "deny", "message": reason});
            specific(&mut body, event, "decision", denial);
        }
        (_, Decision::Deny(reason)) => block(&mut body, reason),
    }
    body
}

/// Everything but a replaced output, which each agent spells its own way.
pub fn body(answer: &Answer, event: &Event) -> Value {
    let mut body = decision(answer, event);
    if let Some(input) = &answer.input {
        specific(&mut body, event, "updatedInput", input.clone());
    }
    if let Some(context) = &answer.context {
        specific(&mut body, event, "additionalContext", context.as_str());
    }
    if let Some(reason) = &answer.keep_going {
        block(&mut body, reason);
    }
    if let Some(notice) = &answer.notice {
        body["systemMessage"] = notice.as_str().into();
    }
    if let Some(reason) = &answer.stop {
        halt(&mut body, reason);
    }
    body
}

pub fn plain(body: Value) -> Reply {
    Reply {
        stdout: if body.is_null() {
            String::new()
        } else {
            format!("{body}\n")
        },
        ..Reply::default()
    }
}

/// A deny also goes out as exit code 2 with its reason on stderr, which holds even if a shell's
/// start-up file has spoiled stdout. A stop cannot, since it is read only on success.
pub fn reply(body: Value, answer: &Answer, event: &Event) -> Reply {
    let by_exit_code = matches!(
        event.name.as_str(),
        PRE_TOOL_USE | "PreCompact" | "TaskCompleted"
    );
    match answer
        .denial()
        .filter(|_| by_exit_code && answer.stop.is_none())
    {
        Some(reason) => Reply {
            stderr: [reason]
                .into_iter()
                .chain(answer.notice.as_deref())
                .map(|text| format!("{text}\n"))
                .collect(),
            code: 2,
            ..plain(body)
        },
        None => plain(body),
    }
}
