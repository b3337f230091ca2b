//! wasm-hook's own JSON form, and the reply to an agent that cannot be told.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Answer, Decision,
        agent::{BASE, event},
        carries::carries,
        nested, payload,
    },
    event::Event,
    system::reply::Reply,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "generic",
    title: "Generic JSON",
    events: &[
        event(
            "PreToolUse",
            carries!(DENY | ALLOW | INJECT | NOTICE | REWRITE | STOP),
        ),
        event(
            "PermissionRequest",
            carries!(DENY | ASK | ALLOW | NOTICE | STOP),
        ),
        event(
            "PostToolUse",
            carries!(DENY | INJECT | NOTICE | REPLACE | STOP),
        ),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE | STOP)),
        event("Stop", carries!(NOTICE | KEEP_GOING | STOP)),
        event("SessionStart", carries!(INJECT | NOTICE | STOP)),
        event("SessionEnd", carries!(NOTICE)),
    ],
    is_sender: |payload| payload["agent"] == "generic",
    encode,
    ..BASE
};

/// Carries only what means the same to every agent that could have sent such a payload.
pub static UNKNOWN: Agent = Agent {
    name: "unknown",
    title: "an agent that could not be identified",
    events: &[
        event("PreToolUse", carries!(DENY | NOTICE)),
        event("PermissionRequest", carries!(DENY)),
        event("PostToolUse", carries!(INJECT | NOTICE)),
        event("UserPromptSubmit", carries!(DENY | INJECT | NOTICE)),
        event("Stop", carries!(NOTICE | KEEP_GOING)),
        event("SessionStart", carries!(INJECT | NOTICE)),
    ],
    default_timeout: Time::seconds(5),
    encode: |answer, event| {
        let reply = nested::reply(nested::body(answer, event), answer, event);
        // Gemini CLI lets JSON that it does not understand outweigh the exit code.
        let could_be_gemini = !payload::has(&event.payload, "hook_event_name");
        if could_be_gemini && reply.code != 0 {
            Reply {
                stdout: String::new(),
                ..reply
            }
        } else {
            reply
        }
    },
    ..BASE
};

pub fn encode(answer: &Answer, event: &Event) -> Reply {
    let mut body = match &answer.decision {
        Decision::None => Value::Null,
        Decision::Allow => json!({"decision": "allow"}),
        Decision::Ask(reason) => json!({"decision": "ask", "reason": reason}),
        Decision::Deny(reason) => json!({"decision": "deny", "reason": reason}),
    };
    payload::supply(&mut body, "input", answer.input.clone());
    let texts = [
        ("output", &answer.output),
        ("context", &answer.context),
        ("notice", &answer.notice),
        ("keep_going", &answer.keep_going),
        ("stop", &answer.stop),
    ];
    for (key, text) in texts {
        payload::supply(&mut body, key, text.clone());
    }
    nested::reply(
        body,
        &Answer {
            decision: answer.decision.clone(),
            ..Answer::default()
        },
        event,
    )
}
