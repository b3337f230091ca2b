//! A tool's result as text, and text put back into the result's shape.

use serde_json::{Value, json};

use crate::{
    event::{Event, Kind},
    secrets,
};

/// How many secrets a notice names.
const MAX_NAMES: usize = 8;
/// Where results keep what the model reads, most telling first.
const SLOTS: [&str; 13] = [
    "/output_for_prompt",
    "/FileContent/content",
    "/stdout",
    "/llmContent",
    "/text_result_for_llm",
    "/textResultForLlm",
    "/output",
    "/output/OkayOutput",
    "/content",
    "/file/content",
    "/result",
    "/filenames",
    "/text",
];

/// Where results keep more of the output, which must go when it is replaced.
const COPIES: [&str; 5] = [
    "/stderr",
    "/returnDisplay",
    "/output",
    "/FileContent/content_concise",
    "/FileContent/raw_output",
];

/// The payload's key for the result.
pub fn key(payload: &Value) -> &'static str {
    ["tool_response", "llm_response", "error"]
        .into_iter()
        .find(|key| payload.get(key).is_some())
        .unwrap_or("tool_response")
}

fn slot(result: &Value) -> Option<&'static str> {
    SLOTS.into_iter().find(|slot| {
        result
            .pointer(slot)
            .is_some_and(|value| value.is_string() || value.is_array())
    })
}

fn is_media(part: &Value) -> bool {
    part["type"] == "image" || part["type"] == "audio"
}

/// Output that is sent as a list of numbers, one for each byte.
fn bytes(result: &Value) -> Option<Vec<u8>> {
    let numbers = result.as_array().filter(|numbers| !numbers.is_empty())?;
    numbers
        .iter()
        .map(|number| u8::try_from(number.as_u64()?).ok())
        .collect()
}

pub fn text(result: &Value) -> Option<String> {
    if let Some(bytes) = bytes(result) {
        return Some(String::from_utf8_lossy(&bytes).into_owned());
    }
    match result {
        Value::Array(parts) => Some(
            parts
                .iter()
                .filter(|part| !is_media(part))
                .filter_map(text)
                .collect::<Vec<_>>()
                .join("\n"),
        ),
        Value::Object(_) => {
            let Some(slot) = slot(result) else {
                return Some(result.to_string());
            };
            let main = text(result.pointer(slot)?)?;
            let errors = result["stderr"].as_str().unwrap_or_default();
            let separator = if main.is_empty() || errors.is_empty() || main.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            Some(main + separator + errors)
        }
        other => crate::text::of_json(other),
    }
}

/// A result of the same shape that holds `text` alone; `None` if the shape has no place for it.
pub fn reshape(result: &Value, text: &str) -> Option<Value> {
    let same_keys = |other: &Value| match (other, result) {
        (Value::Object(new), Value::Object(old)) => old.keys().all(|key| new.contains_key(key)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len()
                && new.iter().zip(old).all(|(new, old)| {
                    old.get("type").is_some() && new.get("type") == old.get("type")
                })
        }
        _ => false,
    };
    if let Some(whole) = serde_json::from_str(text).ok().filter(same_keys) {
        return Some(whole);
    }
    match result {
        Value::Array(_) if bytes(result).is_some() => Some(text.as_bytes().into()),
        Value::Array(parts) if parts.iter().all(Value::is_string) => Some(text.lines().collect()),
        Value::Array(_) => Some(json!([{"type": "text", "text": text}])),
        Value::Object(_) => {
            let slot = slot(result)?;
            let mut reshaped = result.clone();
            *reshaped.pointer_mut(slot)? = reshape(result.pointer(slot)?, text)?;
            for copy in COPIES.into_iter().filter(|copy| !slot.starts_with(copy)) {
                if let Some(value) = reshaped
                    .pointer_mut(copy)
                    .filter(|value| value.is_string() || value.is_array())
                {
                    *value = if value.is_array() {
                        json!([])
                    } else {
                        json!("")
                    };
                }
            }
            Some(reshaped)
        }
        _ => Some(text.into()),
    }
}

/// The output with its secrets masked; `None` if it has none.
pub fn masked(event: &Event) -> Option<&String> {
    event.masked_output.get_or_init(|| mask(event)).as_ref()
}

/// What a person would know the output's secrets by.
pub fn secret_names(event: &Event) -> Vec<String> {
    let masker = event.masker();
    let names_in = |text: &str| secrets::names_of(&masker.find(text), MAX_NAMES);
    let names = names_in(event.output.as_deref().unwrap_or_default());
    if names.is_empty() && masked(event).is_some() {
        return names_in(&event.payload[key(&event.payload)].to_string());
    }
    names
}

fn mask(event: &Event) -> Option<String> {
    let output = event.output.as_ref()?;
    let masker = event.masker();
    let text = masker.for_model(output);
    if !event
        .tool
        .as_ref()
        .is_some_and(|tool| tool.kind == Kind::Mcp)
    {
        return text;
    }
    // An MCP result may hold more than its text. A secret in `structuredContent`, or an image to keep, calls for all of it.
    let result = &event.payload[key(&event.payload)];
    let has_media = result
        .get("content")
        .unwrap_or(result)
        .as_array()
        .is_some_and(|parts| parts.iter().any(is_media));
    match text
        .as_ref()
        .filter(|_| !has_media)
        .and_then(|text| reshape(result, text))
    {
        Some(left) if masker.for_model(&left.to_string()).is_none() => text,
        _ => masker.for_model(&result.to_string()).or(text),
    }
}
