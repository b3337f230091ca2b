//! Edits the hooks in an agent's JSON settings, leaving every other byte as it is.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::Value;

const BYTE_ORDER_MARK: &str = "\u{feff}";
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
        let (mark, text) = text
            .strip_prefix(BYTE_ORDER_MARK)
            .map_or(("", text), |text| (BYTE_ORDER_MARK, text));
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

    fn lists(&self, root: &str) -> Vec<(String, CstArray)> {
        let events = self
            .top
            .object_value(root)
            .map(|events| events.properties())
            .unwrap_or_default();
        events
            .iter()
            .filter_map(|event| Some((event.name()?.decoded_value().ok()?, event.array_value()?)))
            .collect()
    }
}

/// A line that `install` wrote has all three of these flags; one that the user wrote by hand is theirs.
fn is_ours(handler: &Value) -> bool {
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
    let handlers = list.elements().into_iter().flat_map(|entry| {
        let grouped = entry
            .as_object()
            .and_then(|group| group.array_value("hooks"))
            .map(|handlers| handlers.elements());
        grouped
            .unwrap_or_else(|| vec![entry.clone()])
            .into_iter()
            .filter_map(move |handler| Some((entry.clone(), handler.as_object()?)))
    });
    handlers
        .filter(|(_, handler)| {
            handler
                .to_serde_value()
                .is_some_and(|handler| is_ours(&handler))
        })
        .collect()
}

fn discard((entry, handler): (CstNode, CstObject)) {
    let has_others = entry
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .is_some_and(|handlers| handlers.elements().len() > 1);
    if has_others {
        handler.remove()
    } else {
        entry.remove()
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

pub fn handlers(text: &str, root: &str) -> Result<Vec<(String, Value)>> {
    let settings = Settings::parse(text)?;
    let found = settings.lists(root).into_iter().flat_map(|(event, list)| {
        ours(&list)
            .into_iter()
            .filter_map(move |(_, handler)| Some((event.clone(), handler.to_serde_value()?)))
    });
    Ok(found.collect())
}

pub fn add(text: &str, root: &str, required: &Value, entries: &[(&str, Value)]) -> Result<String> {
    let settings = Settings::parse(text)?;
    for (key, value) in required
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| settings.top.get(key).is_none())
    {
        settings.top.append(key, input(value));
    }
    let events = settings
        .top
        .object_value_or_create(root)
        .with_context(|| format!("`{root}` is not an object"))?;
    for (event, entry) in entries {
        let list = events
            .array_value_or_create(event)
            .with_context(|| format!("`{root}.{event}` is not a list"))?;
        let mut present = ours(&list).into_iter();
        match present.next() {
            Some((_, handler)) => update(&handler, entry.pointer("/hooks/0").unwrap_or(entry)),
            None => drop(list.append(input(entry))),
        }
        present.for_each(discard);
    }
    Ok(settings.text())
}

fn update(handler: &CstObject, wanted: &Value) {
    TRANSPORT
        .iter()
        .filter(|key| wanted.get(key).is_none())
        .filter_map(|key| handler.get(key))
        .for_each(|stale| stale.remove());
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
            None => drop(handler.append(key, input(&value))),
        }
    }
}

/// A new line or argument list, with the rules and flags that the user added to the old one.
fn with_additions(new: &Value, old: &Value) -> Option<Value> {
    let has_flags = |words: &&Vec<Value>| {
        words
            .iter()
            .any(|word| FLAGS.iter().any(|flag| word == flag))
    };
    if let Some((new, old)) = new
        .as_array()
        .filter(has_flags)
        .zip(old.as_array().filter(has_flags))
    {
        let is_flag = |at: usize| FLAGS.iter().any(|flag| old[at] == *flag);
        let is_added = |at: &usize| !is_flag(*at) && !at.checked_sub(1).is_some_and(is_flag);
        return Some(
            new.iter()
                .chain((0..old.len()).filter(is_added).map(|at| &old[at]))
                .cloned()
                .collect(),
        );
    }
    let after_flags = |line: &str| {
        let value = line.rfind("--deadline ")? + "--deadline ".len();
        Some(
            line[value..]
                .find([' ', ';'])
                .map_or(line.len(), |length| value + length),
        )
    };
    let (new, old) = (new.as_str()?, old.as_str()?);
    let added = rest_of_command(&old[after_flags(old)?..]);
    let (flags, rest) = new.split_at(after_flags(new)?);
    Some(format!("{flags}{added}{rest}").into())
}

/// A line up to its first `;` or `|` that is not quoted.
fn rest_of_command(line: &str) -> &str {
    let ends_command = |at: &usize| shlex::split(&line[..*at]).is_some();
    line[..line
        .match_indices([';', '|'])
        .map(|(at, _)| at)
        .find(ends_command)
        .unwrap_or(line.len())]
        .trim_end()
}

pub fn remove(text: &str, root: &str) -> Result<String> {
    let settings = Settings::parse(text)?;
    let events = settings
        .top
        .object_value(root)
        .with_context(|| format!("`{root}` is not an object"))?;
    for (event, list) in settings
        .lists(root)
        .into_iter()
        .filter(|(_, list)| !ours(list).is_empty())
    {
        ours(&list).into_iter().for_each(discard);
        events
            .get(&event)
            .filter(|_| list.elements().is_empty())
            .into_iter()
            .for_each(|emptied| emptied.remove());
    }
    settings
        .top
        .get(root)
        .filter(|_| events.properties().is_empty())
        .into_iter()
        .for_each(|emptied| emptied.remove());
    Ok(settings.text())
}
