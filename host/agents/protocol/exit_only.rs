//! The reply for agents that go by the exit code: 2 refuses, with the reason on stderr.

use super::Answer;
use crate::{event::Event, system::reply::Reply};

/// On Stop, a refusal keeps the agent going. Text for the model is printed as it is.
pub fn encode(answer: &Answer, _: &Event) -> Reply {
    match answer.denial().or(answer.keep_going.as_deref()) {
        Some(reason) => Reply {
            stdout: String::new(),
            stderr: format!("{reason}\n"),
            code: 2,
        },
        None => Reply {
            stdout: answer.context.clone().unwrap_or_default(),
            ..Reply::default()
        },
    }
}
