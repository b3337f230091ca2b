//! Translates fish into bash, which has a form for each of its constructs.

use std::{iter::Peekable, str::Chars};

use super::syntax::{MAX_NESTING, too_deep};
use crate::walk::{Stream, Walker};

impl Walker {
    pub fn fish(&mut self, line: &str, input: &Stream) -> Stream {
        match translate(&mut line.chars().peekable(), 0) {
            Ok(bash) => self.bash(&bash, input),
            Err(why) => {
                self.give_up(why);
                Stream::default()
            }
        }
    }
}

type Source<'a> = Peekable<Chars<'a>>;

fn invalid(why: &str) -> String {
    format!("it is not valid fish: {why}")
}

/// Translates up to the end of the text, or of the substitution that `depth` says it is in.
fn translate(source: &mut Source, depth: usize) -> Result<String, String> {
    if depth > MAX_NESTING {
        return Err(too_deep());
    }
    let mut blocks = Blocks::default();
    let mut words = Vec::new();
    loop {
        match source.peek().copied() {
            None if depth > 0 => return Err(invalid("a bracket does not close")),
            Some(')') if depth == 0 => return Err(invalid("a bracket closes that never opened")),
            None | Some(')') => break,
            Some(';' | '\n') => {
                source.next();
                blocks.add(&std::mem::take(&mut words))?;
            }
            Some('#') => while source.next_if(|c| *c != '\n').is_some() {},
            Some(' ' | '\t' | '\r') => {
                source.next();
            }
            Some(_) => words.push(word(source, depth)?),
        }
    }
    source.next();
    blocks.add(&words)?;
    if blocks.closers.is_empty() {
        Ok(blocks.bash)
    } else {
        Err(invalid("a block has no `end`"))
    }
}

/// One word, in bash's spelling.
fn word(source: &mut Source, depth: usize) -> Result<String, String> {
    let mut bash = String::new();
    let mut is_quoted = false;
    while let Some(c) =
        source.next_if(|c| is_quoted || !matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | ')'))
    {
        match c {
            '\\' => bash.extend(['\\', source.next().unwrap_or('\\')]),
            '`' => bash.push_str("\\`"),
            '\'' if !is_quoted => bash.push_str(&single_quoted(source)?),
            '(' if !is_quoted || bash.ends_with('$') => {
                let lead = if bash.ends_with('$') { "" } else { "$" };
                bash.push_str(&format!("{lead}( {}\n)", translate(source, depth + 1)?));
            }
            _ => {
                is_quoted ^= c == '"';
                bash.push(c);
            }
        }
    }
    if is_quoted {
        return Err(invalid("a quote does not end"));
    }
    Ok(bash.replace("$argv", "$@"))
}

fn single_quoted(source: &mut Source) -> Result<String, String> {
    let mut text = String::new();
    loop {
        match source
            .next()
            .ok_or_else(|| invalid("a quote does not end"))?
        {
            '\'' => return Ok(format!("'{}'", text.replace('\'', r"'\''"))),
            '\\' => text.push(source.next_if(|c| matches!(c, '\'' | '\\')).unwrap_or('\\')),
            c => text.push(c),
        }
    }
}

/// The translation so far, and what will end each block that is open.
#[derive(Default)]
struct Blocks {
    bash: String,
    closers: Vec<&'static str>,
}

impl Blocks {
    fn add(&mut self, words: &[String]) -> Result<(), String> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let line = match words.as_slice() {
            [] => return Ok(()),
            ["for", rest @ ..] => self.open(format!("for {}; do :", rest.join(" ")), "done"),
            ["while", rest @ ..] => self.open(format!("while {}; do :", statement(rest)), "done"),
            ["if", rest @ ..] => self.open(format!("if {}; then :", statement(rest)), "fi"),
            ["else", "if", rest @ ..] => format!("elif {}; then :", statement(rest)),
            ["else", rest @ ..] => format!("else :; {}", statement(rest)),
            ["begin", rest @ ..] => self.open(format!("{{ :; {}", statement(rest)), "}"),
            ["function", name, ..] => self.open(format!("{name}() {{ :"), "}"),
            ["switch", value] => self.open(format!("case {value} in ('')"), "esac"),
            ["case", patterns @ ..] => {
                format!(";; ({})", patterns.join("|").replace(['\'', '"'], ""))
            }
            ["end", rest @ ..] => {
                let closer = self
                    .closers
                    .pop()
                    .ok_or_else(|| invalid("an `end` has no block"))?;
                format!("{closer} {}", rest.join(" "))
            }
            ["and" | "or", "begin", ..] => self.open("{ :".to_owned(), "}"),
            ["and", rest @ ..] => format!(": && {}", statement(rest)),
            ["or", rest @ ..] => format!("false || {}", statement(rest)),
            _ => statement(&words),
        };
        self.bash.push_str(&line);
        self.bash.push('\n');
        Ok(())
    }

    fn open(&mut self, opening: String, closer: &'static str) -> String {
        self.closers.push(closer);
        opening
    }
}

fn statement(words: &[&str]) -> String {
    match words {
        ["not", rest @ ..] => format!("! {}", rest.join(" ")),
        ["set", rest @ ..]
            if !rest
                .iter()
                .any(|word| matches!(*word, "&&" | "||" | "|" | "-q" | "-e")) =>
        {
            let options = rest.iter().take_while(|word| word.starts_with('-')).count();
            match &rest[options..] {
                [name, value] => format!("export {name}={value}"),
                [name, values @ ..] => format!("{name}=({})", values.join(" ")),
                [] => words.join(" "),
            }
        }
        _ => words.join(" "),
    }
}
