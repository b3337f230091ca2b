//! Switches our plugin on or off in an agent's own settings, and leaves the rest of them as they are.

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use yaml_edit::{Mapping, YamlFile};

use super::change::edit_plainly;
use crate::agents::registration::{Enabling, PROGRAM};

/// The settings, with the plugin on or off.
pub fn set(enabling: &Enabling, text: &str, is_on: bool) -> Result<String> {
    if !is_on && !text.contains(PROGRAM) {
        return Ok(text.to_owned());
    }
    edit_plainly(text, |text| match enabling {
        Enabling::YamlList(_, [section, on, off]) => {
            let text = set_in_yaml(text, [section, on], is_on)?;
            set_in_yaml(&text, [section, off], false)
        }
        Enabling::JsonEntry(_) => set_in_json(text, is_on),
    })
}

fn set_in_yaml(text: &str, keys @ [section, list]: [&str; 2], is_on: bool) -> Result<String> {
    let file: YamlFile = text.parse()?;
    let mut names = listed(&file, keys);
    if names.iter().any(|name| name == PROGRAM) == is_on {
        return Ok(text.to_owned());
    }
    let parent = section_of(&file, section);
    ensure!(
        is_spelled_out(top_of(&file), section) && is_spelled_out(parent.clone(), list),
        "`{section}.{list}` is not a plain list; add `{PROGRAM}` to it by hand"
    );
    let edited = match (
        &parent,
        parent.as_ref().and_then(|parent| parent.get_sequence(list)),
    ) {
        (_, Some(sequence)) => {
            match names.iter().position(|name| name == PROGRAM) {
                Some(position) => drop(sequence.remove(position)),
                None => sequence.push(PROGRAM),
            }
            file.to_string()
        }
        (Some(parent), None) => {
            let value: yaml_edit::Document = format!("[{PROGRAM}]").parse()?;
            parent.set(list, value.as_sequence().context("it is no list")?);
            file.to_string()
        }
        (None, None) => {
            if let Some(top) = top_of(&file) {
                top.remove(section);
            }
            let rest = file.to_string();
            let line_end = if rest.is_empty() || rest.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            format!("{rest}{line_end}{section}:\n  {list}:\n    - {PROGRAM}\n")
        }
    };
    // These are all of the user's settings, so the result is read back before it is believed.
    names.retain(|name| name != PROGRAM);
    names.extend(is_on.then(|| PROGRAM.to_owned()));
    ensure!(
        edited
            .parse()
            .is_ok_and(|file| listed(&file, keys) == names),
        "`{section}.{list}` cannot be edited; change it by hand"
    );
    Ok(edited)
}

/// Whether a key's value stands right there. Writing over an alias, a merged key or a word would lose it.
fn is_spelled_out(mapping: Option<Mapping>, key: &str) -> bool {
    let Some(mapping) = mapping else { return true };
    match mapping.get(key) {
        None => !mapping.contains_key("<<"),
        Some(value) if value.is_mapping() || value.is_sequence() => true,
        Some(value) => matches!(value.to_string().trim(), "" | "~" | "null"),
    }
}

fn top_of(file: &YamlFile) -> Option<Mapping> {
    file.document()?.as_mapping()
}

fn section_of(file: &YamlFile, name: &str) -> Option<Mapping> {
    top_of(file)?
        .get_mapping(name)
        .filter(|section| !section.is_empty())
}

fn listed(file: &YamlFile, [section, list]: [&str; 2]) -> Vec<String> {
    let sequence = section_of(file, section).and_then(|section| section.get_sequence(list));
    let name = |item: yaml_edit::YamlNode| {
        item.as_scalar()
            .map(|name| name.as_string())
            .unwrap_or_default()
    };
    sequence
        .map(|sequence| sequence.values().map(name).collect())
        .unwrap_or_default()
}

fn set_in_json(text: &str, is_on: bool) -> Result<String> {
    let document = CstRootNode::parse(text, &Default::default())?;
    let top = document
        .object_value_or_create()
        .context("it is not an object")?;
    let plugins = top
        .object_value_or_create("plugins")
        .context("`plugins` is not an object")?;
    let entries = plugins
        .object_value_or_create("entries")
        .context("`plugins.entries` is not an object")?;
    let allowed = plugins
        .array_value("allow")
        .filter(|list| !list.elements().is_empty());
    let mut names = allowed.iter().flat_map(|list| list.elements());
    let own_name = names.find(|name| name.to_serde_value().is_some_and(|name| name == PROGRAM));
    let denied = plugins.array_value("deny");
    for name in denied.iter().flat_map(|list| list.elements()) {
        if name.to_serde_value().is_some_and(|name| name == PROGRAM) {
            name.remove();
        }
    }
    if is_on {
        let entry = entries
            .object_value_or_create(PROGRAM)
            .context("its entry is not an object")?;
        match entry.get("enabled") {
            Some(enabled) => enabled.set_value(CstInputValue::Bool(true)),
            None => drop(entry.append("enabled", CstInputValue::Bool(true))),
        }
        if let (Some(allowed), None) = (allowed, own_name) {
            allowed.append(PROGRAM.into());
        }
    } else {
        if let Some(entry) = entries.get(PROGRAM) {
            entry.remove();
        }
        // An empty list would allow every plugin.
        if let Some(name) =
            own_name.filter(|_| allowed.is_some_and(|list| list.elements().len() > 1))
        {
            name.remove();
        }
    }
    Ok(document.to_string())
}
