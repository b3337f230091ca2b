//! Registrations that are one flat list, in which each handler names its own event.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::{
    change::{edit_plainly, split_mark},
    settings::{is_ours, with_additions},
};
use crate::agents::registration::PROGRAM;

/// Our handlers among the `[[hooks]]` of a TOML file, by event.
pub fn toml_handlers(text: &str) -> Result<Vec<(String, Value)>> {
    let settings: Value = toml_edit::de::from_str(split_mark(text).1)?;
    let handlers = settings["hooks"].as_array().into_iter().flatten();
    let named = |handler: &Value| Some((handler["event"].as_str()?.to_owned(), handler.clone()));
    Ok(handlers
        .filter(|handler| is_ours(handler))
        .filter_map(named)
        .collect())
}

/// The file with these handlers, and no others of ours.
pub fn toml_with(text: &str, entries: &[(&str, Value)]) -> Result<String> {
    edit_plainly(text, |text| {
        let mut document: DocumentMut = text.parse()?;
        // A comment above an inline list would go with its key.
        let comment = document
            .key("hooks")
            .and_then(|key| key.leaf_decor().prefix()?.as_str());
        let trailing = [document.trailing().as_str(), comment]
            .map(Option::unwrap_or_default)
            .concat();
        document.set_trailing(trailing);
        // The agent itself writes `hooks = []`, and a user may have written the tables inline.
        let mut tables = match document.remove("hooks") {
            Some(item) if item.as_array().is_none_or(|list| !list.is_empty()) => item
                .into_array_of_tables()
                .ok()
                .context("`hooks` is not a list of tables")?,
            _ => ArrayOfTables::new(),
        };
        let event = |table: &Table| {
            table
                .get("event")
                .and_then(Item::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        let line = |table: &Table| json!(table.get("command").and_then(Item::as_str));
        let is_own = |table: &Table| is_ours(&json!({"command": line(table)}));
        tables.retain(|table| {
            !is_own(table) || entries.iter().any(|(name, _)| *name == event(table))
        });
        for (name, entry) in entries {
            let mut wanted = entry.clone();
            wanted["event"] = (*name).into();
            let Some(present) = tables
                .iter_mut()
                .find(|table| is_own(table) && event(table) == *name)
            else {
                tables.push(toml_edit::ser::to_document(&wanted)?.into_table());
                continue;
            };
            wanted["command"] = with_additions(&entry["command"], &line(present))
                .unwrap_or_else(|| entry["command"].clone());
            if wanted["command"] != line(present) {
                present.extend(toml_edit::ser::to_document(&wanted)?.into_table());
            }
        }
        if !tables.is_empty() {
            document.insert("hooks", Item::ArrayOfTables(tables));
        }
        Ok(document.to_string())
    })
}

/// The handlers in a JSON file that is ours alone, by event.
pub fn own_handlers(text: &str) -> Result<Vec<(String, Value)>> {
    let file: Value = serde_json::from_str(split_mark(text).1)?;
    let named = |hook: &Value| {
        let handler = json!({"command": hook["action"]["command"], "timeout": hook["timeout"]});
        Some((hook["trigger"].as_str()?.to_owned(), handler))
            .filter(|(_, handler)| is_ours(handler))
    };
    Ok(file["hooks"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(named)
        .collect())
}

pub fn own_text(entries: &[(&str, Value)]) -> String {
    let hook = |(event, entry): &(&str, Value)| {
        json!({
            "name": format!("{PROGRAM}-{event}"),
            "trigger": event,
            "action": {"type": "command", "command": entry["command"]},
            "timeout": entry["timeout"],
            "enabled": true,
        })
    };
    let hooks: Vec<Value> = entries.iter().map(hook).collect();
    format!("{:#}\n", json!({"version": "v1", "hooks": hooks}))
}
