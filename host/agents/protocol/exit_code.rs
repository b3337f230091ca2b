//! The ways in which agents reveal how a command ended.

use serde_json::Value;

use crate::event::Event;

/// The tool's detail that holds it.
pub const DETAIL: &str = "exit-code";

/// The number at a JSON pointer.
pub fn at(payload: &Value, pointer: &str) -> Option<i64> {
    payload.pointer(pointer)?.as_i64()
}

/// The number at the start of a text, after a label.
pub fn leading(text: &Value, label: &str) -> Option<i64> {
    number(text.as_str()?.strip_prefix(label)?)
}

/// The number after a label's last use. The agent's own comes after anything that the command printed.
pub fn trailing(event: &Event, label: &str) -> Option<i64> {
    number(event.output.as_deref()?.rsplit_once(label)?.1)
}

fn number(text: &str) -> Option<i64> {
    text.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
