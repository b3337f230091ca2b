//! Turns any tool's call into actions. A shell line goes to the `actions` crate, and the other tools say what they do.

use std::{env, sync::Arc};

use serde_json::Value;
use wasm_hook_actions::{
    Action, Analysis, Context, Kind as Does, Word, actions_of_sql, analyse, path,
};

use super::{
    Event, File, Kind, Phase, Tool, exposure,
    machine::{NoDisk, ThisMachine},
};
use crate::home;

/// Words in the name of an MCP server or tool which say that its query is for a database.
const DATABASE_WORDS: [&str; 12] = [
    "sql",
    "postgres",
    "database",
    "supabase",
    "neon",
    "snowflake",
    "bigquery",
    "clickhouse",
    "duckdb",
    "planetscale",
    "migration",
    "db",
];
const STATEMENT_KEYS: [&str; 6] = [
    "sql",
    "query",
    "command",
    "statement",
    "sqlStatements",
    "statements",
];

/// A context for a line that is not the call's own. Nothing is read from the disk for it.
pub fn detached_context(dir: Option<String>) -> Context {
    Context {
        machine: Arc::new(NoDisk),
        ..context(dir)
    }
}

fn context(dir: Option<String>) -> Context {
    Context {
        dir,
        home: home::user_dir().map(|home| home.to_string_lossy().into_owned()),
        temp: env::temp_dir().to_string_lossy().into_owned(),
        catalog: Arc::default(),
        machine: Arc::new(ThisMachine::default()),
    }
}

pub fn analyse_event(event: &Event) -> Analysis {
    let mut analysis = Analysis::default();
    let Some(tool) = &event.tool else {
        return analysis;
    };
    if let Some((line, dialect)) = &tool.command {
        let catalog = event.catalog.get().cloned().unwrap_or_default();
        analysis = analyse(
            line,
            *dialect,
            &Context {
                catalog,
                ..context(Some(event.cwd.clone()))
            },
        );
    }
    for file in &tool.files {
        analysis.actions.extend(of_file(tool, file));
    }
    for url in tool.detail("urls").unwrap_or_default().lines() {
        analysis
            .actions
            .push(Action::new(Does::Connect, path::host(url)));
    }
    if tool.detail("discards").is_some() {
        analysis.actions.push(Action::new(
            Does::GitRemoveWorktree,
            path::normalize(&event.cwd),
        ));
    }
    analysis.actions.extend(of_statements(event, tool));
    // What an MCP tool or an unknown one does has been guessed from its input, and it may do more.
    let is_unexplained = tool.kind == Kind::Shell && tool.command.is_none();
    if is_unexplained || matches!(tool.kind, Kind::Mcp | Kind::Other) {
        analysis.actions.push(Action::new(Does::Opaque, &tool.name));
    }
    if event.phase() == Phase::BeforeTool {
        let exposures = exposure::actions(event, &analysis);
        analysis.actions.extend(exposures);
    }
    analysis
}

fn of_file(tool: &Tool, file: &File) -> Vec<Action> {
    let word = Word::literal(&file.path);
    let action = match file.action {
        Kind::Read if tool.detail("sends").is_some() => Action::sending(&tool.name, &word, None),
        Kind::Read => Action {
            is_pattern: file.path.contains('*'),
            ..Action::on_path(Does::Read, &word, None)
        },
        Kind::Write => Action::on_path(Does::Write, &word, None),
        Kind::Edit => Action::on_path(Does::Edit, &word, None),
        Kind::Delete => Action::on_path(Does::Delete, &word, None).tree(true),
        Kind::Search if tool.detail("kind") == Some("grep") => return of_search(tool, &word),
        _ => return Vec::new(),
    };
    vec![action]
}

fn of_search(tool: &Tool, folder: &Word) -> Vec<Action> {
    let globs: Vec<&str> = tool
        .detail("includes")
        .unwrap_or_default()
        .lines()
        .filter(|glob| !glob.starts_with('!'))
        .collect();
    let takes_any_name = |glob: &&str| glob.chars().all(|c| matches!(c, '*' | '/'));
    let is_narrowed = !globs.is_empty() && !globs.iter().any(takes_any_name);
    let mut actions = vec![Action::on_path(Does::Read, folder, None).tree(!is_narrowed)];
    for glob in globs.into_iter().filter(|glob| !takes_any_name(glob)) {
        actions.push(Action::on_path(
            Does::Read,
            &Word::pattern(format!("{}/{glob}", folder.text)),
            None,
        ));
    }
    actions
}

/// The actions of SQL that an MCP tool is handed.
fn of_statements(event: &Event, tool: &Tool) -> Vec<Action> {
    let (Some(server), Some(name), Some(input)) =
        (tool.detail("server"), tool.detail("tool"), event.input())
    else {
        return Vec::new();
    };
    let whole_name = format!("{server} {name}").to_lowercase();
    let is_for_database = DATABASE_WORDS.iter().any(|word| whole_name.contains(word));
    let only_looks = ["search", "docs", "explain", "validate", "format", "lint"]
        .iter()
        .any(|word| whole_name.contains(word));
    let mut statements = Vec::new();
    for key in STATEMENT_KEYS
        .into_iter()
        .filter(|key| !only_looks && (is_for_database || *key == "sql"))
    {
        gather(input, key, false, &mut statements);
    }
    statements.into_iter().flat_map(actions_of_sql).collect()
}

/// The strings under a key, at any depth.
fn gather<'a>(value: &'a Value, key: &str, is_under_key: bool, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_under_key => found.push(text),
        Value::Array(items) => {
            for item in items {
                gather(item, key, is_under_key, found);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                gather(member, key, name == key, found);
            }
        }
        _ => {}
    }
}
