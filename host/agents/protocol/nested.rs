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
    (body["decision"], body["reason"]) = ("block".into(), reason.into());
}

pub fn halt(body: &mut Value, reason: &str) {
    (body["continue"], body["stopReason"]) = (false.into(), reason.into());
}

/// For agents on which a refusal's text takes the output's place: both texts, so that neither is lost.
pub fn in_place_of_output(answer: &Answer) -> Option<String> {
    let texts: Vec<&str> = [answer.output.as_deref(), answer.denial()]
        .into_iter()
        .flatten()
        .collect();
    Some(texts.join("\n\n"))
        .filter(|_| !texts.is_empty())
        .map(|text| {
            if text.trim().is_empty() {
                "(no output)".to_owned()
            } else {
                text
            }
        })
}

/// Everything but a replaced output, which each agent spells its own way.
pub fn body(answer: &Answer, event: &Event) -> Value {
    let mut body = Value::Null;
    match (event.name.as_str(), &answer.decision) {
        (_, Decision::None) => {}
        (PRE_TOOL_USE, Decision::Allow) => {
            specific(&mut body, event, "permissionDecision", "allow")
        }
        (PRE_TOOL_USE, Decision::Ask(reason) | Decision::Deny(reason)) => {
            specific(
                &mut body,
                event,
                "permissionDecision",
                if answer.denial().is_some() {
                    "deny"
                } else {
                    "ask"
                },
            );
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
            specific(&mut body, event, "decision", json!({"behavior": "allow"}))
        }
        ("PermissionRequest", Decision::Deny(reason)) => specific(
            &mut body,
            event,
            "decision",
            json!({"behavior": "deny", "message": reason}),
        ),
        (_, Decision::Deny(reason)) => block(&mut body, reason),
    }
    answer
        .input
        .iter()
        .for_each(|input| specific(&mut body, event, "updatedInput", input.clone()));
    answer
        .context
        .iter()
        .for_each(|context| specific(&mut body, event, "additionalContext", context.as_str()));
    answer
        .keep_going
        .iter()
        .for_each(|reason| block(&mut body, reason));
    answer
        .notice
        .iter()
        .for_each(|notice| body["systemMessage"] = notice.as_str().into());
    answer
        .stop
        .iter()
        .for_each(|reason| halt(&mut body, reason));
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
    let by_exit_code = matches!(event.name.as_str(), PRE_TOOL_USE | "PreCompact");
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
