//! Builds the narrowest exception for a logged block, and adds it to the user's config.

use anyhow::{Result, ensure};
use toml_edit::{Item, Table, Value, value};

use crate::{
    audit::{self, Entry, Finding},
    home::Home,
    rules::config,
    text,
};

/// One exception for each objection, with every key that can narrow it.
pub fn tables(entry: &Entry) -> Result<Vec<Table>> {
    let mut tables: Vec<Table> = Vec::new();
    for record in &entry.rules {
        for finding in &record.findings {
            let table = table(entry, &record.rule, finding)?;
            if !tables.iter().any(|other| is_same(other, &table)) {
                tables.push(table);
            }
        }
    }
    ensure!(
        !tables.is_empty(),
        "no rule objected to that call, and a failure cannot be excepted\nhint: `wasm-hook log {}` shows what happened",
        entry.id
    );
    Ok(tables)
}

/// Fails if an exception would have no effect.
pub fn ensure_unmanaged(home: &Home, entry: &Entry) -> Result<()> {
    for rule in super::every_rule(home, &[])?
        .rules
        .iter()
        .filter(|rule| rule.is_managed)
    {
        ensure!(
            entry
                .rules
                .iter()
                .all(|record| record.rule != rule.name || record.findings.is_empty()),
            "`{}` is managed, so only your administrator can make an exception",
            rule.name
        );
    }
    Ok(())
}

fn table(entry: &Entry, rule: &str, finding: &Finding) -> Result<Table> {
    let cited = &finding.citation;
    let line = entry
        .summary
        .as_ref()
        .filter(|_| entry.kind.as_deref() == Some("shell"));
    let command = cited.command.as_ref().or(line);
    let path = cited
        .path
        .as_ref()
        .or(entry.path.as_ref().filter(|_| command.is_none()));

    let mut table = Table::new();
    table["rule"] = value(rule);
    if let Some(check) = &cited.check {
        table["check"] = value(check);
    }
    if let Some(fingerprint) = &finding.fingerprint {
        let shown = command
            .or(entry.summary.as_ref())
            .map_or("", String::as_str);
        let mut fingerprint = Value::from(fingerprint);
        fingerprint
            .decor_mut()
            .set_suffix(format!(" # {}", text::one_line(shown, 200)));
        table["fingerprint"] = Item::Value(fingerprint);
    } else if let Some(command) = command {
        // A wildcard in place of the missing part would admit anything.
        ensure!(
            audit::is_verbatim(command),
            "the log holds only part of that command\nhint: have the agent try it again, and except the new id"
        );
        table["command"] = value(command);
    }
    if let Some(path) = path.filter(|path| audit::is_verbatim(path)) {
        table["path"] = value(path);
    }
    ensure!(
        table.len() > 1,
        "nothing sets that call apart\nhint: change the rule, or run `wasm-hook disable {rule}`"
    );
    table["project"] = value(&entry.project);
    Ok(table)
}

fn is_same(one: &Table, other: &Table) -> bool {
    one.to_string() == other.to_string()
}

/// Adds those of the exceptions that the config does not have yet.
pub fn save(home: &Home, tables: Vec<Table>) -> Result<()> {
    config::edit(&home.config(), |document| {
        let item = document
            .entry("except")
            .or_insert(Item::ArrayOfTables(Default::default()));
        // An inline list becomes `[[except]]` tables.
        let mut list = std::mem::take(item)
            .into_array_of_tables()
            .unwrap_or_default();
        for table in tables {
            if !list.iter().any(|old| is_same(old, &table)) {
                list.push(table);
            }
        }
        *item = Item::ArrayOfTables(list);
        Ok(())
    })
}
