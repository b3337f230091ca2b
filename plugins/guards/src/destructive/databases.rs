//! Statements handed to database clients.

use wasm_hook_sdk::{Code, Command};

use super::{Check, Guard, ask};
use crate::table::listed;

const DROP: Check = ask(
    "database.drop",
    "`{}` would delete stored data for good.",
    "Take a dump first, and let the user run it.",
);
const WIPE: Check = ask(
    "database.wipe",
    "`{}` would change or remove every record.",
    "Narrow it to the records that you mean.",
);

impl Guard<'_> {
    pub(super) fn database(&mut self, command: &Command, code: &Code) {
        let found = match code.language.as_str() {
            "sql" if is_throwaway(command) => None,
            "sql" => statements(&code.text).iter().find_map(|words| sql(words)),
            "redis" => code.text.lines().find_map(|line| redis(command, line)),
            "mongo" => mongo(&code.text),
            "ruby" | "python" | "javascript" | "php" if !code.text.contains(":memory:") => {
                crate::code::queries(code)
                    .iter()
                    .flat_map(|query| statements(query))
                    .find_map(|words| sql(&words))
                    .or_else(|| mapper(&code.text))
            }
            _ => None,
        };
        if let Some((check, statement)) = found {
            self.object(check, &statement, Some(command), None);
        }
    }
}

fn is_throwaway(command: &Command) -> bool {
    let is_file_based = command.program.starts_with("sqlite") || command.program == "duckdb";
    is_file_based
        && command.operands().first().is_none_or(|file| {
            *file == ":memory:" || file.starts_with("/tmp/") || file.contains("⟨mktemp")
        })
}

/// Each statement's words in upper case, without comments and with each quoted text as one `'`.
fn statements(text: &str) -> Vec<Vec<String>> {
    let (mut statements, mut current, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(c) = rest.chars().next() {
        let through = |end: &str| {
            rest[1..]
                .find(end)
                .map_or(rest.len(), |at| at + 1 + end.len())
        };
        let is_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let length = match c {
            '-' if rest.starts_with("--") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            // A client's own command runs to the end of its line.
            '\\' | '#' => through("\n"),
            '.' if current.is_empty() => through("\n"),
            '\'' | '"' | '`' => (through(&c.to_string()), current.push("'".to_owned())).0,
            ';' => (1, statements.push(std::mem::take(&mut current))).0,
            _ if is_word(c) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                current.push(rest[..length].to_ascii_uppercase());
                length
            }
            _ => c.len_utf8(),
        };
        rest = &rest[length..];
    }
    statements.push(current);
    statements
}

fn sql(words: &[String]) -> Option<(&'static Check, String)> {
    let words: Vec<&str> = words
        .iter()
        .map(String::as_str)
        .skip_while(|word| listed("BEGIN DO GO", word))
        .collect();
    let condition = words
        .iter()
        .position(|word| *word == "WHERE")
        .map(|at| &words[at + 1..]);
    let is_unbounded = condition
        .is_none_or(|terms| terms.iter().all(|term| listed("1 TRUE", term)))
        && !words.contains(&"LIMIT");
    let follows = |first: &str, seconds: &str| {
        words
            .windows(2)
            .any(|pair| pair[0] == first && listed(seconds, pair[1]))
    };
    let check = match words.as_slice() {
        ["DROP", "TABLE", .., name]
            if name.starts_with("TEMP.") || name.starts_with("PG_TEMP.") =>
        {
            return None;
        }
        ["DROP", kind, ..]
            if listed(
                "DATABASE SCHEMA TABLE KEYSPACE OWNED TABLESPACE MEASUREMENT SERIES",
                kind,
            ) =>
        {
            &DROP
        }
        // In Oracle, a user is also a schema.
        ["DROP", "USER", .., "CASCADE"] => &DROP,
        ["USE", _, "DROP", ..] => &DROP,
        ["ALTER", ..] if follows("DROP", "COLUMN PARTITION") => &DROP,
        ["TRUNCATE", ..] => &WIPE,
        ["DELETE" | "UPDATE", ..] if is_unbounded && !words.contains(&"JOIN") => &WIPE,
        ["MATCH", _, "DETACH", "DELETE", _] => &WIPE,
        _ => return None,
    };
    Some((check, words[..words.len().min(2)].join(" ")))
}

fn redis(command: &Command, line: &str) -> Option<(&'static Check, String)> {
    let line = line.to_ascii_uppercase();
    let verb = line.split_whitespace().next()?;
    // As in `redis-cli --scan | xargs redis-cli DEL`.
    let deletes_listing = listed("DEL UNLINK", verb)
        && line.contains('⟨')
        && command.wrappers.iter().any(|wrapper| wrapper == "xargs");
    let in_script = verb == "EVAL" && (line.contains("FLUSHALL") || line.contains("FLUSHDB"));
    (listed("FLUSHALL FLUSHDB", verb) || deletes_listing || in_script)
        .then(|| (&WIPE, verb.to_owned()))
}

/// The first of these calls that the code makes, ignoring white space and whatever is in quotes.
fn first_call(code: &str, calls: &str) -> Option<String> {
    let bare: String = code
        .split(['"', '\''])
        .step_by(2)
        .flat_map(str::split_whitespace)
        .collect();
    calls
        .split_ascii_whitespace()
        .find(|call| bare.contains(call))
        .map(str::to_owned)
}

fn mongo(code: &str) -> Option<(&'static Check, String)> {
    let dropped = first_call(
        code,
        ".dropDatabase( .drop() .dropAllUsers( {dropDatabase: {drop:",
    )
    .map(|call| (&DROP, call));
    dropped.or_else(|| {
        Some((
            &WIPE,
            first_call(
                code,
                ".deleteMany({}) .deleteMany() .remove({}) .updateMany({},",
            )?,
        ))
    })
}

fn mapper(code: &str) -> Option<(&'static Check, String)> {
    let wiped = first_call(
        code,
        ".objects.all().delete() .drop_all( .drop_database( .dropDatabase( .flushall( .flushdb(",
    );
    wiped
        .or_else(|| {
            first_call(code, ".delete_all .destroy_all").filter(|_| !code.contains("where"))
        })
        .map(|call| (&WIPE, call))
}
