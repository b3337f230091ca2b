//! Reading and filling in payloads, whole or broken.

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};

/// The member by which an adapter says that the agent sent only part of the tool's input.
pub const INPUT_IS_CUT: &str = "tool_input_is_cut";

pub fn parse(text: &str) -> Result<Value> {
    ensure!(!text.trim_start().is_empty(), "it is empty");
    let payload: Value = serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(&mend_surrogates(text)).map_err(|_| error))
        .map_err(|error| {
            if error.is_eof() {
                anyhow!("it is cut off ({error})")
            } else {
                anyhow!("it is not JSON ({error})")
            }
        })?;
    ensure!(payload.is_object(), "it is not a JSON object");
    Ok(payload)
}

/// Agents written in JavaScript cut long text by UTF-16 unit, and so can send half of a pair.
fn mend_surrogates(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (kept, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&escape[..12], 12),
            (Some(0xd800..0xe000), _) => ("\\ufffd", 6),
            _ if escape.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.extend([before, kept]);
        rest = &escape[length..];
    }
    mended + rest
}

/// The leading members of an object that cannot be parsed whole: enough, often, to tell agent and event.
pub fn salvage(bytes: &[u8]) -> Value {
    fn next<T: serde::de::DeserializeOwned>(bytes: &mut &[u8], after: &[u8]) -> Option<T> {
        let rest = bytes
            .trim_ascii_start()
            .split_first()
            .filter(|(separator, _)| after.contains(separator))?
            .1;
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
        let value = values.next()?.ok()?;
        *bytes = &rest[values.byte_offset()..];
        Some(value)
    }
    let head = &bytes[..bytes.len().min(1 << 20)];
    let mut rest = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    let members = std::iter::from_fn(|| {
        Some((
            next::<String>(&mut rest, b"{,")?,
            next::<Value>(&mut rest, b":")?,
        ))
    });
    members.collect::<Map<_, _>>().into()
}

/// The first of these members that is a string with something in it.
pub fn text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter()
        .find_map(|key| object.get(key)?.as_str().filter(|text| !text.is_empty()))
}

pub fn has(object: &Value, key: &str) -> bool {
    object.get(key).is_some()
}

pub fn transcript(payload: &Value) -> Option<&str> {
    text(payload, &["transcript_path", "transcriptPath"])
}

pub fn transcript_has(payload: &Value, part: &str) -> bool {
    transcript(payload).is_some_and(|path| {
        path.contains(part) || (path.contains('\\') && path.replace('\\', "/").contains(part))
    })
}

/// Gives the payload this member, unless it has one.
pub fn supply(payload: &mut Value, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if !value.is_null()
        && payload
            .get(key)
            .is_none_or(|old| old.is_null() || old == "")
    {
        payload[key] = value;
    }
}

/// Supplies each key from the value at a JSON pointer.
pub fn alias(payload: &mut Value, pairs: &[(&str, &str)]) {
    for (key, pointer) in pairs {
        let value = payload.pointer(pointer).cloned();
        supply(payload, key, value);
    }
}

/// Parses a member that holds a JSON object as text.
pub fn unwrap_json(payload: &mut Value, key: &str) {
    if let Some(object @ Value::Object(_)) =
        text(payload, &[key]).and_then(|text| serde_json::from_str(text).ok())
    {
        payload[key] = object;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_read_as_a_replacement_character() {
        let payload = parse(r#"{"a": "\ud83d\ude00 \\ud83d \ud83d", "b": "\ude00"}"#).unwrap();
        assert_eq!(
            payload,
            serde_json::json!({"a": "😀 \\ud83d \u{fffd}", "b": "\u{fffd}"})
        );
    }

    #[test]
    fn a_cut_anywhere_salvages_only_true_members() {
        let text = r#"{"tool_input": {"hook_event_name": "Stop"}, "hook_event_name": "PreToolUse", "é": [1]}"#;
        let whole = parse(text).unwrap();
        for cut in 0..=text.len() {
            let salvaged = salvage(&text.as_bytes()[..cut]);
            assert!(
                salvaged
                    .as_object()
                    .unwrap()
                    .iter()
                    .all(|(key, value)| whole[key] == *value)
            );
        }
        assert_eq!(salvage(text.as_bytes()), whole);
    }
}
