//! Bulk drops and deletes through Redis, MongoDB's shell and common database libraries.

use super::{
    sql,
    tokens::{self, Token},
};
use crate::{Action, Kind, catalog::format::Language, word};

/// Functions whose first argument is SQL.
const QUERY_CALLS: [&str; 14] = [
    "execute",
    "executescript",
    "exec",
    "query",
    "raw",
    "text",
    "run",
    "prepare",
    "unsafe",
    "sql",
    "none",
    "executeRaw",
    "executeRawUnsafe",
    "queryRawUnsafe",
];
/// Methods that drop whatever they are called on, or are given.
const DROPS: [&str; 11] = [
    "drop_all",
    "drop_database",
    "dropDatabase",
    "drop_collection",
    "dropCollection",
    "dropAllUsers",
    "drop_tables",
    "dropTable",
    "dropTableIfExists",
    "dropSchema",
    "dropAllTables",
];
const FLUSHES: [&str; 5] = [
    "flushall",
    "flushdb",
    "flushAll",
    "flushDb",
    "truncate_table",
];
/// Methods that change every record unless their first argument narrows them.
const BULK_CHANGES: [&str; 5] = [
    "deleteMany",
    "delete_many",
    "updateMany",
    "update_many",
    "remove",
];
/// How many tokens back the value of a variable is looked for.
const MAX_LOOK_BACK: usize = 500;
const REDIS_READS: [&str; 16] = [
    "GET", "MGET", "KEYS", "SCAN", "TTL", "TYPE", "EXISTS", "INFO", "PING", "DBSIZE", "HGET",
    "HGETALL", "LRANGE", "LLEN", "SMEMBERS", "ZRANGE",
];

/// The action of one Redis command. `repeats` is whether it is run on each item of a listing.
pub fn redis(line: &str, repeats: bool) -> Option<Action> {
    let line = line.to_ascii_uppercase();
    let verb = line.split_whitespace().next()?;
    let wipes = match verb {
        "FLUSHALL" | "FLUSHDB" => true,
        "DEL" | "UNLINK" => repeats && !word::is_known(&line),
        "EVAL" => line.contains("FLUSHALL") || line.contains("FLUSHDB"),
        _ if REDIS_READS.contains(&verb) => return None,
        _ => false,
    };
    Some(
        Action::new(
            if wipes {
                Kind::DatabaseWipe
            } else {
                Kind::DatabaseChange
            },
            verb,
        )
        .with("statement", verb),
    )
}

/// The drops and wipes that the code's calls make.
pub fn in_code(tokens: &[Token], language: Language) -> Vec<Action> {
    if tokens::texts(tokens).any(|text| text.contains(":memory:") || text == "sqlite://") {
        return Vec::new();
    }
    let mut actions = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let Token::Name(name) = token else { continue };
        let after = &tokens[at + 1..];
        if QUERY_CALLS.contains(name) {
            let arguments = tokens::arguments(after);
            let first = arguments.first().copied().unwrap_or_default();
            if deletes_whole_table(first) {
                let target = tokens::owner(tokens, at).unwrap_or(name);
                actions.push(Action::new(Kind::DatabaseWipe, target).with("statement", "delete()"));
            } else if let Some(statement) = statement_in(first, &tokens[..at]) {
                let is_loss = |action: &Action| {
                    matches!(action.kind, Kind::DatabaseDrop | Kind::DatabaseWipe)
                };
                actions.extend(
                    sql::read(statement, Language::Sql)
                        .into_iter()
                        .filter(is_loss),
                );
            }
        } else if let Some(kind) = loss_of_method(tokens, at, name, language) {
            let target = tokens::owner(tokens, at).unwrap_or(name);
            actions.push(Action::new(kind, target).with("statement", format!(".{name}()")));
        }
    }
    actions.truncate(100);
    actions
}

/// SQLAlchemy's `delete(User)` or `users.delete()`, with no `where`.
fn deletes_whole_table(argument: &[Token]) -> bool {
    use Token::{Mark, Name};
    matches!(
        argument,
        [Name("delete"), Mark('('), Name(_), Mark(')')]
            | [.., Name(_), Mark('.'), Name("delete"), Mark('('), Mark(')')]
    ) && !argument.contains(&Name("where"))
}

/// The text of an argument, or that which was last assigned to it. What is added to a text may be its `WHERE`.
fn statement_in<'a>(argument: &'a [Token], earlier: &'a [Token]) -> Option<&'a str> {
    use Token::{Mark, Name, Text};
    match argument {
        [Text(text)] | [Name("f"), Text(text)] | [Text(text), Mark(';'), ..] => Some(text),
        [variable @ Name(_)] => {
            let recent = &earlier[earlier.len().saturating_sub(MAX_LOOK_BACK)..];
            match &recent[recent.iter().rposition(|token| token == variable)? + 1..] {
                [Mark('='), Text(text), Mark(';'), ..]
                | [Mark('='), Name("f"), Text(text), Mark(';'), ..] => Some(text),
                _ => None,
            }
        }
        _ => None,
    }
}

fn loss_of_method(tokens: &[Token], at: usize, name: &str, language: Language) -> Option<Kind> {
    let before = &tokens[at.saturating_sub(tokens::REACH)..at];
    let after = &tokens[at + 1..];
    // A command given as an object, as in `runCommand({dropDatabase: 1})`.
    if before.last() == Some(&Token::Mark('{')) && after.first() == Some(&Token::Mark(':')) {
        return (language == Language::Mongo && matches!(name, "drop" | "dropDatabase"))
            .then_some(Kind::DatabaseDrop);
    }
    if before.last() != Some(&Token::Mark('.')) {
        return None;
    }
    let statement = before
        .rsplit(|token| *token == Token::Mark(';'))
        .next()
        .unwrap_or_default();
    let mentions = |wanted: &[&str]| {
        statement
            .iter()
            .any(|token| matches!(token, Token::Name(name) if wanted.contains(name)))
    };
    let is_narrowed = mentions(&["where", "filter", "filter_by", "exclude", "whereIn"]);
    let arguments = tokens::arguments(after);
    let first = arguments.first().copied();
    let has_no_filter = matches!(first, Some([] | [Token::Mark('{'), Token::Mark('}')]));
    let forces = first.is_some_and(|first| {
        first
            .windows(3)
            .any(|run| run == [Token::Name("force"), Token::Mark(':'), Token::Name("true")])
    });
    // A `where` may follow, on the same line or the next.
    let later = after
        .iter()
        .take(tokens::REACH)
        .skip_while(|token| **token != Token::Mark(')'))
        .skip(1);
    let next: Vec<&Token> = later
        .filter(|token| **token != Token::Mark(';'))
        .take(2)
        .collect();
    let goes_on = matches!(next.as_slice(), [Token::Mark('.'), Token::Name(name)] if !matches!(*name, "then" | "catch" | "execute"));
    let imports_schema = tokens::texts(&tokens[..tokens.len().min(500)])
        .any(|text| text.contains("schema") || text.contains("drizzle"));
    let is_drizzle = language == Language::Javascript
        && tokens::owner(tokens, at) == Some("db")
        && matches!(
            first,
            Some([Token::Name(_)] | [Token::Name("schema"), _, _])
        );
    match name {
        _ if DROPS.contains(&name) => Some(Kind::DatabaseDrop),
        "drop"
            if has_no_filter
                && (language == Language::Mongo
                    || mentions(&["db", "collection", "sequelize"])) =>
        {
            Some(Kind::DatabaseDrop)
        }
        "delete" if is_drizzle && !goes_on && imports_schema => Some(Kind::DatabaseWipe),
        // Supabase refuses a delete with no filter, so this is how all rows are asked for.
        "delete"
            if mentions(&["from", "table"])
                && mentions(&["supabase"])
                && matches!(next.as_slice(), [_, Token::Name("neq")]) =>
        {
            Some(Kind::DatabaseWipe)
        }
        "sync" if forces => Some(Kind::DatabaseDrop),
        _ if FLUSHES.contains(&name) => Some(Kind::DatabaseWipe),
        "remove" if language != Language::Mongo => None,
        _ if BULK_CHANGES.contains(&name) && has_no_filter => Some(Kind::DatabaseWipe),
        "delete_all" | "destroy_all" if !is_narrowed => Some(Kind::DatabaseWipe),
        "delete" | "del" | "truncate"
            if has_no_filter
                && !is_narrowed
                && !goes_on
                && mentions(&["objects", "query", "knex"])
                && !mentions(&["get", "first"]) =>
        {
            Some(Kind::DatabaseWipe)
        }
        _ => None,
    }
}
