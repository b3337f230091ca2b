//! Reads SQL. Dialects disagree on comments and quotes, and so on where a statement ends.
//!
//! To MySQL, `#` starts a comment and `\'` is a quote inside a string. To PostgreSQL, `#>` is an operator and the
//! backslash is a character like any other.

use std::collections::BTreeSet;

use crate::{Action, Kind, catalog::format::Language};

/// What `DROP` loses data with.
const HOLDS_DATA: [&str; 8] = [
    "DATABASE",
    "SCHEMA",
    "TABLE",
    "KEYSPACE",
    "OWNED",
    "TABLESPACE",
    "MEASUREMENT",
    "SERIES",
];
/// What `ALTER TABLE … DROP` takes besides a column, whose keyword may be left out.
const HOLDS_NO_DATA: [&str; 14] = [
    "CONSTRAINT",
    "INDEX",
    "KEY",
    "PRIMARY",
    "FOREIGN",
    "UNIQUE",
    "CHECK",
    "DEFAULT",
    "NOT",
    "IDENTITY",
    "EXPRESSION",
    "SYSTEM",
    "PERIOD",
    "PROJECTION",
];
/// Words that start a statement which changes nothing by itself.
const INERT: [&str; 16] = [
    "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "BEGIN", "START", "COMMIT", "ROLLBACK", "END", "USE",
    "SET", "GO", "DO", "DECLARE", "VALUES", "TABLE",
];
/// Words after which a verb is no statement of its own: `ON DELETE CASCADE`, `FOR UPDATE`, `GRANT TRUNCATE`.
const NOT_BEFORE_VERB: [&str; 12] = [
    "ON", "FOR", "DO", "KEY", "OR", "BEFORE", "AFTER", "OF", "GRANT", "REVOKE", ",", "EXPLAIN",
];
/// Functions that a `SELECT` may call and still be known to change nothing. The first few are keywords.
const PURE: [&str; 22] = [
    "IN", "AS", "FROM", "JOIN", "ON", "AND", "OR", "NOT", "WHERE", "EXISTS", "SELECT", "OVER",
    "COUNT", "SUM", "MIN", "MAX", "AVG", "COALESCE", "LOWER", "LENGTH", "NOW", "VERSION",
];

/// The actions of SQL whose dialect is not known. It is read in each, and what any finds counts.
pub fn actions_of_sql(text: &str) -> Vec<Action> {
    read(text, Language::Sql)
}

pub fn read(text: &str, dialect: Language) -> Vec<Action> {
    let dialects = if dialect == Language::Sql {
        vec![Language::Postgres, Language::Mysql]
    } else {
        vec![dialect]
    };
    let mut actions = Vec::new();
    for dialect in dialects {
        let earlier = actions.len();
        let tokens = tokenize(text, dialect);
        let mut temporary = BTreeSet::new();
        for statement in tokens.split(|token| token == ";") {
            temporary.extend(temporary_table(statement));
            for mut action in of_statement(statement) {
                if temporary.contains(&action.target) {
                    action = Action::new(Kind::DatabaseChange, action.target);
                }
                // Only what the first reading missed is added. Beyond a few, that makes no difference.
                if !actions[..earlier.min(64)].contains(&action) {
                    actions.push(action);
                }
            }
        }
    }
    actions
}

/// The table that a statement makes for this session alone.
fn temporary_table(statement: &[String]) -> Option<String> {
    let [create, temporary, table, rest @ ..] = statement else {
        return None;
    };
    let is_one = create == "CREATE"
        && matches!(temporary.as_str(), "TEMP" | "TEMPORARY")
        && table == "TABLE";
    let name = rest
        .iter()
        .find(|word| !matches!(word.as_str(), "IF" | "NOT" | "EXISTS"))?;
    is_one.then(|| name.trim_matches(['"', '`']).to_lowercase())
}

/// The files that a client's own commands run.
pub fn included_files(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let (command, file) = line.trim().split_once(' ')?;
        let includes = ["\\i", "\\ir", "\\include", "\\.", ".read", "source", ":r"]
            .iter()
            .any(|known| command.eq_ignore_ascii_case(known));
        includes.then(|| file.trim_matches([' ', ';', '\'', '"']))
    })
}

/// The shell lines that a client's own commands run.
pub fn shell_escapes(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        ["\\! ", ".shell ", ".system "]
            .iter()
            .find_map(|escape| line.trim_start().strip_prefix(escape))
    })
}

pub fn looks_like_statement(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    [
        "SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "MATCH", "PRAGMA",
    ]
    .contains(&first)
}

/// Words in upper case and marks, without comments, and with each string as one `'`.
fn tokenize(text: &str, dialect: Language) -> Vec<String> {
    let is_mysql = dialect == Language::Mysql;
    let is_word = |c: char| c.is_alphanumeric() || "_.⟨⟩·".contains(c);
    let mut tokens: Vec<String> = Vec::new();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let through = |end: &str| {
            rest[1..]
                .find(end)
                .map_or(rest.len(), |at| at + 1 + end.len())
        };
        let starts_statement = tokens.last().is_none_or(|last| last == ";");
        let length = match c {
            // MySQL wants a space after the dashes.
            '-' if rest.starts_with("--")
                && (!is_mysql || rest[2..].starts_with(char::is_whitespace)) =>
            {
                through("\n")
            }
            '#' if is_mysql => through("\n"),
            // MySQL runs what is in `/*! … */`.
            '/' if is_mysql && rest.starts_with("/*!") => {
                3 + rest[3..].bytes().take_while(u8::is_ascii_digit).count()
            }
            '/' if rest.starts_with("/*") => through("*/"),
            // A client's own command runs to the end of its line.
            '\\' | '.' if c == '\\' || starts_statement => {
                let line = rest.lines().next().unwrap_or_default();
                let only_shows = [
                    "\\d", "\\l", "\\x", "\\G", "\\c", ".tables", ".schema", ".headers", ".mode",
                ]
                .iter()
                .any(|start| line.starts_with(start));
                tokens.extend(
                    [
                        ";",
                        if only_shows && !line.starts_with("\\copy") {
                            "SHOW"
                        } else {
                            "\\"
                        },
                        ";",
                    ]
                    .map(str::to_owned),
                );
                if is_mysql {
                    rest.ceil_char_boundary(2)
                } else {
                    line.len().max(1)
                }
            }
            '\'' | '"' | '`' => {
                let has_escapes = is_mysql
                    || (dialect == Language::Postgres
                        && tokens.last().is_some_and(|last| last == "E"));
                let length = quoted_length(rest, has_escapes);
                let is_name = c == '`' || (c == '"' && !is_mysql);
                tokens.push(if is_name {
                    rest[..length].to_owned()
                } else {
                    "'".to_owned()
                });
                length
            }
            '[' if matches!(dialect, Language::Mssql | Language::Sqlite) => {
                let length = through("]");
                tokens.push(format!("`{}`", rest[..length].trim_matches(['[', ']'])));
                length
            }
            '$' if dialect == Language::Postgres => dollar_quote(rest, &mut tokens),
            _ if is_word(c) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                tokens.push(rest[..length].to_ascii_uppercase());
                length
            }
            _ => {
                if !c.is_whitespace() {
                    tokens.push(c.to_string());
                }
                c.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    tokens
}

fn quoted_length(text: &str, has_escapes: bool) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += 1 + usize::from(has_escapes && bytes[at] == b'\\');
    }
    (at + 1).min(text.len())
}

/// `$tag$ … $tag$` is a string, except that after `DO` it is run. Returns how much to skip.
fn dollar_quote(text: &str, tokens: &mut Vec<String>) -> usize {
    let tag_length = crate::word::name_length(&text[1..]) + 2;
    let Some(tag) = text.get(..tag_length).filter(|tag| tag.ends_with('$')) else {
        return 1;
    };
    let is_block = tokens
        .last()
        .is_some_and(|last| last == "DO" || last == "END" || last == ";");
    tokens.push(if is_block { ";" } else { "'" }.to_owned());
    if is_block {
        tag_length
    } else {
        text[tag_length..]
            .find(tag)
            .map_or(text.len(), |end| end + 2 * tag_length)
    }
}

fn of_statement(tokens: &[String]) -> Vec<Action> {
    let words: Vec<&str> = tokens.iter().map(String::as_str).collect();
    let Some(&first) = words.first() else {
        return Vec::new();
    };
    // A trigger, a function or a policy is only being defined.
    let is_definition = matches!(first, "CREATE" | "GRANT" | "REVOKE" | "MERGE" | "COMMENT");
    let verbs = (0..words.len()).filter(|at| {
        matches!(words[*at], "DROP" | "TRUNCATE" | "DELETE" | "UPDATE") && !is_definition
    });
    let mut actions: Vec<Action> = verbs
        .take(64)
        .filter_map(|at| of_verb(&words, at))
        .collect();
    if actions.is_empty() && !only_reads(&words) {
        actions.push(Action::new(Kind::DatabaseChange, first));
    }
    actions
}

fn only_reads(words: &[&str]) -> bool {
    let calls_unknown = |pair: &[&str]| {
        pair[1] == "(" && pair[0].starts_with(char::is_alphabetic) && !PURE.contains(&pair[0])
    };
    let writes = words.iter().any(|word| {
        matches!(
            *word,
            "INTO" | "INSERT" | "UPDATE" | "DELETE" | "GLOBAL" | "CREATE" | "ALTER"
        ) || word.contains('⟨')
    });
    (INERT.contains(&words[0]) || matches!(words[0], "SELECT" | "WITH"))
        && !writes
        && !words.windows(2).any(calls_unknown)
}

/// What the verb at `at` loses, if it loses a table's worth.
fn of_verb(words: &[&str], at: usize) -> Option<Action> {
    let before = at.checked_sub(1).map(|before| words[before]);
    let is_alteration = words[0] == "ALTER";
    if before.is_some_and(|word| NOT_BEFORE_VERB.contains(&word)) && !is_alteration {
        return None;
    }
    let clause = own_clause(&words[at..]);
    let kind = match clause {
        ["DROP", "TABLE", .., name]
            if name.starts_with("TEMP.") || name.starts_with("PG_TEMP.") =>
        {
            return None;
        }
        ["DROP", "COLUMN" | "PARTITION", ..] if is_alteration => Kind::DatabaseDrop,
        ["DROP", name, ..]
            if words.starts_with(&["ALTER", "TABLE"]) && !HOLDS_NO_DATA.contains(name) =>
        {
            Kind::DatabaseDrop
        }
        _ if is_alteration => return None,
        ["DROP", kind, ..] if HOLDS_DATA.contains(kind) => Kind::DatabaseDrop,
        // In Oracle, a user is also a schema.
        ["DROP", "USER", .., "CASCADE"] => Kind::DatabaseDrop,
        ["TRUNCATE", next, ..] if *next != "(" => Kind::DatabaseWipe,
        // Cypher.
        ["DELETE", _] if words[0] == "MATCH" => words[..at]
            .iter()
            .all(|word| !matches!(*word, "WHERE" | "{" | ":"))
            .then_some(Kind::DatabaseWipe)?,
        ["DELETE" | "UPDATE", _, ..] if is_unbounded(clause) => Kind::DatabaseWipe,
        _ => return None,
    };
    let is_keyword = |word: &str| {
        HOLDS_DATA.contains(&word) || matches!(word, "FROM" | "IF" | "EXISTS" | "ONLY" | "COLUMN")
    };
    let target = clause[1..]
        .iter()
        .find(|word| !is_keyword(word))
        .map_or(String::new(), |name| {
            name.trim_matches(['"', '`']).to_lowercase()
        });
    let statement = if is_keyword(clause[1]) {
        clause[..2].join(" ")
    } else {
        format!("{} {target}", clause[0])
    };
    Some(Action::new(kind, target).with("statement", statement))
}

/// The words up to the bracket that closes around them, as in a `WITH`.
fn own_clause<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0;
    let end = words.iter().position(|word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth < 0
    });
    &words[..end.unwrap_or(words.len())]
}

/// Whether a `DELETE` or `UPDATE` takes in every record, or all that have a value.
fn is_unbounded(clause: &[&str]) -> bool {
    let mut depth = 0;
    let mut outermost = Vec::new();
    for word in clause
        .iter()
        .copied()
        .take_while(|word| *word != "RETURNING")
    {
        depth -= i32::from(word == ")");
        if depth == 0 {
            outermost.push(word);
        }
        depth += i32::from(word == "(");
    }
    if outermost
        .iter()
        .any(|word| matches!(*word, "LIMIT" | "JOIN" | "TOP"))
    {
        return false;
    }
    let Some(start) = outermost.iter().position(|word| *word == "WHERE") else {
        return true;
    };
    outermost[start + 1..]
        .split(|word| *word == "OR")
        .any(|condition| match condition {
            ["1" | "TRUE"]
            | [_, "IS", "NOT", "NULL"]
            | ["ID", ">", "0"]
            | ["ID", ">", "=", "0"] => true,
            [left, "=", right] => left == right,
            _ => false,
        })
}
