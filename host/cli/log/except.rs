//! `wasm-hook except`

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use toml_edit::{ArrayOfTables, Item, Table};

use crate::{
    audit::{self, Entry},
    cli::terminal::{confirm, indented, out},
    home::Home,
    mask,
    rules::config,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only show the exception
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// The id that the block named
    id: String,
}

/// One exception for each objection, with every key that can narrow it.
pub fn tables(entry: &Entry) -> Result<Vec<Table>> {
    let mut tables: Vec<Table> = Vec::new();
    for (record, finding) in
        entry.rules.iter().flat_map(|record| record.findings.iter().map(move |finding| (record, finding)))
    {
        let cited = &finding.citation;
        let command =
            cited.command.as_ref().or(entry.summary.as_ref().filter(|_| entry.kind.as_deref() == Some("shell")));
        // The log may hold the command masked or cut short, and then those parts can be anything.
        let (exact, like) = match command {
            Some(command) if !audit::is_verbatim(command) => {
                (None, Some(command.replace(mask::MARKER, "*").replace(" …", "*").replace('…', "*")))
            }
            command => (command.cloned(), None),
        };
        let path = cited.path.clone().or_else(|| entry.path.clone().filter(|_| command.is_none()));
        let narrowing = [("check", cited.check.clone()), ("command", exact), ("like", like), ("path", path)];
        ensure!(
            narrowing.iter().any(|(_, value)| value.is_some()),
            "nothing sets that call apart\nhint: change the rule, or run `wasm-hook disable {}`",
            record.rule
        );
        let keys = [("rule", Some(record.rule.clone()))]
            .into_iter()
            .chain(narrowing)
            .chain([("project", Some(entry.project.clone()))]);
        let table: Table = keys.filter_map(|(key, value)| Some((key, value?))).collect();
        if !tables.iter().any(|other| other.to_string() == table.to_string()) {
            tables.push(table);
        }
    }
    ensure!(
        !tables.is_empty(),
        "no rule objected to that call, and a failure cannot be excepted\nhint: `wasm-hook log {}` shows what happened",
        entry.id
    );
    Ok(tables)
}

pub fn show(tables: &[Table]) -> String {
    indented(&tables.iter().map(|table| format!("[[except]]\n{table}")).collect::<Vec<_>>().join("\n"), 2)
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let tables = tables(&super::find(home, &args.id)?.0)?;
    out!("{}\n", show(&tables));
    if args.dry_run {
        return Ok(());
    }
    confirm("Add this to your config?", args.yes || !io::stdin().is_terminal())?;
    config::edit(&home.config(), |document| {
        let list = document.entry("except").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        *list = Item::ArrayOfTables(std::mem::take(list).into_array_of_tables().unwrap_or_default());
        let list = list.as_array_of_tables_mut().context("`except` is not a list")?;
        let new: Vec<Table> =
            tables.into_iter().filter(|table| !list.iter().any(|old| old.to_string() == table.to_string())).collect();
        list.extend(new);
        Ok(())
    })?;
    out!("Written to `{}`.", home.config().display());
    Ok(())
}
