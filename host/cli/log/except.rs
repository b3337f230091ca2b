//! `wasm-hook except`

use anyhow::{Context, Result, ensure};
use toml_edit::{ArrayOfTables, Item, Table, Value, value};

use crate::{
    audit::{
        Entry, Finding, {self},
    },
    cli::terminal::{confirm, indented, out},
    home::Home,
    rules::config,
    text,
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
    for (record, finding) in entry
        .rules
        .iter()
        .flat_map(|record| record.findings.iter().map(move |finding| (record, finding)))
    {
        let table = table(entry, &record.rule, finding)?;
        if !tables
            .iter()
            .any(|other| other.to_string() == table.to_string())
        {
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

pub fn show(tables: &[Table]) -> String {
    indented(
        &tables
            .iter()
            .map(|table| format!("[[except]]\n{table}"))
            .collect::<Vec<_>>()
            .join("\n"),
        2,
    )
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let tables = tables(&super::find(home, &args.id)?.0)?;
    out!("{}\n", show(&tables));
    if args.dry_run {
        return Ok(());
    }
    confirm("Add this to your config?", args.yes)?;
    config::edit(&home.config(), |document| {
        let list = document
            .entry("except")
            .or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        *list = Item::ArrayOfTables(
            std::mem::take(list)
                .into_array_of_tables()
                .unwrap_or_default(),
        );
        let list = list
            .as_array_of_tables_mut()
            .context("`except` is not a list")?;
        let new: Vec<Table> = tables
            .into_iter()
            .filter(|table| !list.iter().any(|old| old.to_string() == table.to_string()))
            .collect();
        list.extend(new);
        Ok(())
    })?;
    out!("Written to `{}`.", home.config().display());
    Ok(())
}
