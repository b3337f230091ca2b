//! Switches a rule on or off in the user's config.

use anyhow::{Context, Result, ensure};
use toml_edit::DocumentMut;

use crate::{
    home::Home,
    rules::{Rule, RuleSet, builtin, config, managed},
    runtime::Runtime,
};

/// Returns the rule that `name` means. Fails if something that outranks the user's config keeps it as it was.
pub fn set<'a>(home: &Home, rule_set: &'a RuleSet, name: &str, enabled: bool) -> Result<&'a Rule> {
    let find = |name: &str| rule_set.rules.iter().find(|rule| rule.name == name);
    let rule = find(name).or_else(|| find(&format!("{}{name}", builtin::PREFIX)));
    let rule = rule.with_context(|| {
        format!("there is no rule `{name}`\nhint: `wasm-hook list` shows them all")
    })?;
    ensure!(
        !rule.is_managed,
        "`{}` is managed by your administrator, in `{}`",
        rule.name,
        managed::FOLDER
    );
    let short = rule
        .name
        .strip_prefix(builtin::PREFIX)
        .filter(|short| find(short).is_none());
    config::edit(&home.config(), |document| {
        write_switch(document, &rule.name, short, enabled)
    })?;
    ensure_in_force(home, rule, enabled)?;
    if enabled {
        Runtime::new(home)
            .prepare(rule)
            .with_context(|| format!("`{name}` is on, but cannot run"))?;
    }
    Ok(rule)
}

/// A built-in goes under its `short` name, unless the config has a table for its full one.
fn write_switch(
    document: &mut DocumentMut,
    name: &str,
    short: Option<&str>,
    enabled: bool,
) -> Result<()> {
    let rules = config::section(document, "rules")
        .as_table_like_mut()
        .context("`rules` is not a table")?;
    let key = match short {
        Some(short) if !rules.contains_key(name) => short,
        _ => name,
    };
    let table = rules.entry(key).or_insert(toml_edit::table());
    table["enabled"] = toml_edit::value(enabled);
    Ok(())
}

fn ensure_in_force(home: &Home, rule: &Rule, enabled: bool) -> Result<()> {
    let state = if enabled { "on" } else { "off" };
    let now = super::every_rule(home, &[])?;
    ensure!(
        now.rules
            .iter()
            .all(|other| other.name != rule.name || other.enabled == enabled),
        "`{}` is now {state} in your config, but not here, where a project's `.wasm-hook/config.toml` or \
         `WASM_HOOK_RULES` decides\nhint: change that too, or run `wasm-hook trust --revoke --project`",
        rule.name
    );
    Ok(())
}
