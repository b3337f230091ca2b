//! Edits the hooks in an agent's JSON settings, leaving every other byte as it is.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::Value;

use super::change::split_mark;

/// The members that say how a handler is run, which must not linger when that changes.
const TRANSPORT: [&str; 5] = ["command", "args", "url", "headers", "allowedEnvVars"];
const FLAGS: [&str; 3] = ["--platform", "--event", "--deadline"];

struct Settings {
    mark: &'static str,
    document: CstRootNode,
    top: CstObject,
}

impl Settings {
    fn parse(text: &str) -> Result<Self> {
        let (mark, text) = split_mark(text);
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let document = CstRootNode::parse(text, &options)?;
        Ok(Self {
            mark,
            top: document
                .object_value_or_create()
                .context("it is not a JSON object")?,
            document,
        })
    }

    fn text(&self) -> String {
        format!("{}{}", self.mark, self.document)
    }

    /// The object that holds the events: the member `root`, or else the whole file.
    fn events(&self, root: Option<&str>) -> Option<CstObject> {
        root.map_or(Some(self.top.clone()), |root| self.top.object_value(root))
    }

    fn lists(&self, root: Option<&str>) -> Vec<(String, CstArray)> {
        let events = self
            .events(root)
            .map(|events| events.properties())
            .unwrap_or_default();
        events
            .iter()
            .filter_map(|event| Some((event.name()?.decoded_value().ok()?, event.array_value()?)))
            .collect()
    }
}

/// A line that `install` wrote has all three of these flags; one that the user wrote by hand is theirs.
pub fn is_ours(handler: &Value) -> bool {
    let line = format!("{} {}", handler["command"], handler["args"]);
    let is_renamed = || {
        std::env::current_exe()
            .is_ok_and(|path| path.to_str().is_some_and(|path| line.contains(path)))
    };
    let is_command = (line.contains("wasm-hook") || is_renamed())
        && FLAGS.iter().all(|flag| line.contains(flag));
    is_command
        || handler["url"]
            .as_str()
            .is_some_and(|url| url.starts_with("http://127.0.0.1:") && url.contains("/wasm-hook/"))
}

/// Our handlers in an event's list, each with the entry that holds it.
fn ours(list: &CstArray) -> Vec<(CstNode, CstObject)> {
    let mut found = Vec::new();
    for entry in list.elements() {
        let handlers = grouped_handlers(&entry).unwrap_or_else(|| vec![entry.clone()]);
        for handler in handlers.iter().filter_map(CstNode::as_object) {
            if handler
                .to_serde_value()
                .is_some_and(|value| is_ours(&value))
            {
                found.push((entry.clone(), handler));
            }
        }
    }
    found
}

/// An entry is either a group with a `hooks` list, or a handler by itself.
fn grouped_handlers(entry: &CstNode) -> Option<Vec<CstNode>> {
    Some(entry.as_object()?.array_value("hooks")?.elements())
}

fn discard(entry: CstNode, handler: CstObject) {
    let has_others = grouped_handlers(&entry).is_some_and(|handlers| handlers.len() > 1);
    if has_others {
        handler.remove();
    } else {
        entry.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}

/// The events that have a handler, whosever it is.
pub fn events(text: &str, root: Option<&str>) -> Result<Vec<String>> {
    let lists = Settings::parse(text)?.lists(root).into_iter();
    Ok(lists
        .filter(|(_, list)| !list.elements().is_empty())
        .map(|(event, _)| event)
        .collect())
}

pub fn handlers(text: &str, root: Option<&str>) -> Result<Vec<(String, Value)>> {
    let settings = Settings::parse(text)?;
    let mut found = Vec::new();
    for (event, list) in settings.lists(root) {
        for (_, handler) in ours(&list) {
            if let Some(handler) = handler.to_serde_value() {
                found.push((event.clone(), handler));
            }
        }
    }
    Ok(found)
}

/// Leaves each of these events with one handler of ours, and adds the `required` members that are missing.
pub fn add(
    text: &str,
    root: Option<&str>,
    required: &Value,
    entries: &[(&str, Value)],
) -> Result<String> {
    let settings = Settings::parse(text)?;
    for (key, value) in required.as_object().into_iter().flatten() {
        if settings.top.get(key).is_none() {
            settings.top.append(key, input(value));
        }
    }
    let events = match root {
        Some(root) => settings
            .top
            .object_value_or_create(root)
            .with_context(|| format!("`{root}` is not an object"))?,
        None => settings.top.clone(),
    };
    for (event, entry) in entries {
        let list = events
            .array_value_or_create(event)
            .with_context(|| format!("`{event}` is not a list"))?;
        let mut present = ours(&list).into_iter();
        if let Some((_, handler)) = present.next() {
            update(&handler, entry.pointer("/hooks/0").unwrap_or(entry));
        } else {
            list.append(input(entry));
        }
        for (entry, repeat) in present {
            discard(entry, repeat);
        }
    }
    Ok(settings.text())
}

fn update(handler: &CstObject, wanted: &Value) {
    for key in TRANSPORT {
        if wanted.get(key).is_none()
            && let Some(stale) = handler.get(key)
        {
            stale.remove();
        }
    }
    for (key, value) in wanted.as_object().into_iter().flatten() {
        let old = handler
            .get(key)
            .and_then(|member| member.value()?.to_serde_value());
        let value = old
            .as_ref()
            .and_then(|old| with_additions(value, old))
            .unwrap_or_else(|| value.clone());
        match handler.get(key) {
            Some(_) if old.as_ref() == Some(&value) => {}
            Some(member) => member.set_value(input(&value)),
            None => {
                handler.append(key, input(&value));
            }
        }
    }
}

/// A new line or argument list, with the rules and flags that the user added to the old one.
pub fn with_additions(new: &Value, old: &Value) -> Option<Value> {
    match (new, old) {
        (Value::Array(new), Value::Array(old)) => merge_arguments(new, old).map(Value::from),
        (Value::String(new), Value::String(old)) => merge_lines(new, old).map(Value::from),
        _ => None,
    }
}

fn merge_arguments(new: &[Value], old: &[Value]) -> Option<Vec<Value>> {
    let is_flag = |word: &Value| FLAGS.iter().any(|flag| word == flag);
    if !new.iter().any(is_flag) || !old.iter().any(is_flag) {
        return None;
    }
    let mut merged = new.to_vec();
    let mut follows_flag = false;
    for word in old {
        if !is_flag(word) && !follows_flag {
            merged.push(word.clone());
        }
        follows_flag = is_flag(word);
    }
    Some(merged)
}

fn merge_lines(new: &str, old: &str) -> Option<String> {
    let added = rest_of_command(&old[end_of_flags(old)?..]);
    let (flags, rest) = new.split_at(end_of_flags(new)?);
    Some(format!("{flags}{added}{rest}"))
}

/// `--deadline` is the last flag that `install` writes.
fn end_of_flags(line: &str) -> Option<usize> {
    let value = line.rfind("--deadline ")? + "--deadline ".len();
    let length = line[value..].find([' ', ';']);
    Some(length.map_or(line.len(), |length| value + length))
}

/// A line up to its first `;` or `|` that is not quoted.
fn rest_of_command(line: &str) -> &str {
    for (at, _) in line.match_indices([';', '|']) {
        if shlex::split(&line[..at]).is_some() {
            return line[..at].trim_end();
        }
    }
    line.trim_end()
}

/// Takes our handlers out, with any list or object that this leaves empty.
pub fn remove(text: &str, root: Option<&str>) -> Result<String> {
    let settings = Settings::parse(text)?;
    let Some(events) = settings.events(root) else {
        return Ok(text.to_owned());
    };
    for (event, list) in settings.lists(root) {
        let found = ours(&list);
        if found.is_empty() {
            continue;
        }
        for (entry, handler) in found {
            discard(entry, handler);
        }
        if list.elements().is_empty()
            && let Some(emptied) = events.get(&event)
        {
            emptied.remove();
        }
    }
    if events.properties().is_empty()
        && let Some(emptied) = root.and_then(|root| settings.top.get(root))
    {
        emptied.remove();
    }
    Ok(settings.text())
}
