//! Programs that are handed source code: interpreters and database clients.

use std::rc::Rc;

use super::{
    Code, Word,
    launch::Call,
    word::{listed, option_value},
};

struct Interpreter {
    programs: &'static str,
    language: &'static str,
    /// Options whose value is code.
    inline: &'static str,
    /// Other options that take a value, where operands matter.
    valued: &'static str,
    operands: Operands,
}

#[derive(PartialEq)]
enum Operands {
    /// The first is a script, and without one the code is on standard input.
    Script,
    /// They name a database, and the code may be on standard input.
    Target,
    /// The first is code, unless an option names a file of it.
    Program,
    /// After this many, each is code.
    Code(usize),
    /// Together they are one statement.
    Statement,
    /// Those after this subcommand are code.
    After(&'static str),
}

const fn entry(
    programs: &'static str,
    language: &'static str,
    inline: &'static str,
    operands: Operands,
) -> Interpreter {
    Interpreter {
        programs,
        language,
        inline,
        valued: "",
        operands,
    }
}

const INTERPRETERS: &[Interpreter] = &[
    entry("python py pypy ipython", "python", "-c", Operands::Script),
    entry(
        "node nodejs bun tsx ts-node",
        "javascript",
        "-e -p --eval --print",
        Operands::Script,
    ),
    entry("deno", "javascript", "", Operands::After("eval")),
    entry("ruby", "ruby", "-e", Operands::Script),
    entry("rails", "ruby", "", Operands::After("runner")),
    entry("perl", "perl", "-e -E", Operands::Script),
    entry("php", "php", "-r", Operands::Script),
    entry("rscript r", "r", "-e", Operands::Script),
    Interpreter {
        valued: "-F -v -f --file --assign",
        ..entry("awk gawk mawk nawk", "awk", "", Operands::Program)
    },
    entry("expect", "tcl", "-c", Operands::Script),
    entry("psql pgcli usql", "sql", "-c --command", Operands::Target),
    entry(
        "mysql mariadb mysqlsh mycli cqlsh cockroach trino presto beeline hive spark-sql ysqlsh",
        "sql",
        "-e --execute",
        Operands::Target,
    ),
    entry(
        "clickhouse clickhouse-client snowsql snow sqlcmd osql",
        "sql",
        "-q -Q --query",
        Operands::Target,
    ),
    entry("influx", "sql", "-execute", Operands::Target),
    entry("sqlplus", "sql", "", Operands::Target),
    entry("wrangler", "sql", "--command", Operands::After("--")),
    entry("bq", "sql", "", Operands::After("query")),
    entry("turso", "sql", "", Operands::After("shell")),
    Interpreter {
        valued: "-cmd -init -separator",
        ..entry("sqlite duckdb litecli", "sql", "-c", Operands::Code(1))
    },
    Interpreter {
        valued: "-u -p -a -d",
        ..entry("cypher-shell", "sql", "", Operands::Code(0))
    },
    entry("mongo mongosh", "mongo", "--eval", Operands::Target),
    Interpreter {
        valued: "-h -p -a -n -u -s -r -i --user --pass --cacert --cert --key --pattern",
        ..entry(
            "redis-cli valkey-cli keydb-cli",
            "redis",
            "",
            Operands::Statement,
        )
    },
];

/// The code that a call hands over. `written` gives the text of files that the same line wrote.
pub fn code(program: &str, call: &Call, written: impl Fn(&Word) -> Option<Rc<Word>>) -> Vec<Code> {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let Some(interpreter) = INTERPRETERS
        .iter()
        .find(|entry| entry.programs.contains(unversioned) && listed(entry.programs, unversioned))
    else {
        return Vec::new();
    };
    let (mut args, mut texts, mut operands) = (&call.words[1..], Vec::new(), Vec::new());
    while let Some(word) = args.first() {
        let inline = option_value(interpreter.inline, args);
        let skipped = inline
            .clone()
            .or_else(|| option_value(interpreter.valued, args))
            .map_or(1, |(_, length)| length);
        texts.extend(inline.map(|(code, _)| code.text));
        args = &args[skipped..];
        if !word.is_option() {
            operands.push(word.clone());
            if interpreter.operands == Operands::Script {
                break;
            }
        }
    }
    let is_stdin = |word: &Word| matches!(word.text.as_str(), "-" | "/dev/stdin");
    let text_of = |word: &Word| word.text.clone();
    match interpreter.operands {
        Operands::Script if !texts.is_empty() => {}
        Operands::Script | Operands::Target => texts.extend(
            operands
                .iter()
                .filter_map(&written)
                .map(|file| text_of(&file)),
        ),
        Operands::Program if call.words.iter().any(|word| word.text.starts_with("-f")) => {}
        Operands::Program => texts.extend(operands.first().map(text_of)),
        Operands::Code(skipped) => texts.extend(operands.iter().skip(skipped).map(text_of)),
        Operands::Statement => {
            texts.extend((!operands.is_empty()).then(|| Word::join(&operands, " ").text))
        }
        Operands::After(verb) => texts.extend(
            operands
                .iter()
                .skip_while(|word| word.text != verb)
                .skip(1)
                .map(text_of),
        ),
    }
    let input_is_data = interpreter.operands == Operands::Program
        || (interpreter.operands == Operands::Script && !operands.first().is_none_or(is_stdin));
    if texts.is_empty() && !input_is_data {
        texts.extend(call.input.text.as_deref().map(text_of));
    }
    texts
        .into_iter()
        .map(|text| Code {
            language: interpreter.language,
            text,
        })
        .collect()
}
