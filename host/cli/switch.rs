//! `wasm-hook enable` and `disable`

use anyhow::{Context, Result, ensure};
use toml_edit::{Item, Table};

use super::terminal::out;
use crate::{
    home::Home,
    rules::{builtin, config},
    runtime::Runtime,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The rules' names, as `wasm-hook list` shows them; `builtin:` may be left out
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
}

pub fn run(home: &Home, args: &Args, enabled: bool) -> Result<()> {
    let rule_set = super::every_rule(home, &[])?;
    let find = |name: &str| rule_set.rules.iter().find(|rule| rule.name == name);
    for name in &args.names {
        let rule = find(name).or_else(|| find(&format!("{}{name}", builtin::PREFIX)));
        let rule = rule.with_context(|| {
            format!("there is no rule `{name}`\nhint: `wasm-hook list` shows them all")
        })?;
        let short = rule
            .name
            .strip_prefix(builtin::PREFIX)
            .filter(|short| find(short).is_none());
        config::edit(&home.config(), |document| {
            let mut heading_only = Table::new();
            heading_only.set_implicit(true);
            let rules = document
                .entry("rules")
                .or_insert(Item::Table(heading_only))
                .as_table_like_mut()
                .context("`rules` is not a table")?;
            let key = short
                .filter(|_| !rules.contains_key(&rule.name))
                .unwrap_or(&rule.name);
            rules.entry(key).or_insert(toml_edit::table())["enabled"] = toml_edit::value(enabled);
            Ok(())
        })?;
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
        if enabled {
            Runtime::new(home)
                .prepare(rule)
                .with_context(|| format!("`{name}` is on, but cannot run"))?;
        }
        out!("`{}` is {state}.", text::printable(&rule.name));
    }
    Ok(())
}
