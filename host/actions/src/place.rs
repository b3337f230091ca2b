//! Where in a line one of its commands is written, so that a rule can replace it and leave the rest.

use std::ops::Range;

use brush_parser::Token;

use crate::{Command, Context, Dialect, analyse, bash::syntax};

/// Stands in for the command, to see whether the right words were found.
const MARKER: &str = "wasm-hook-marker";
const MAX_LINE: usize = 64 << 10;
const MAX_CANDIDATES: usize = 64;

/// The bytes of a bash line that hold the program and arguments of the listed command at `index`.
///
/// Its wrappers, variables and redirections lie outside them. A command inside quotes or a substitution has no place.
pub fn place_of(line: &str, index: usize, context: &Context) -> Option<Range<usize>> {
    let commands = |line: &str| -> Option<Vec<Command>> {
        let analysis = analyse(line, Dialect::Bash, context);
        analysis
            .unclear
            .is_none()
            .then(|| analysis.listed().to_vec())
    };
    let with_marker = |place: &Range<usize>| {
        commands(&[&line[..place.start], MARKER, &line[place.end..]].concat())
    };
    if line.len() > MAX_LINE {
        return None;
    }
    let program = commands(line)?.get(index)?.words.first()?.text.clone();
    let tokens = tokens(line)?;
    let names_it = |at: &usize| {
        line.get(tokens[*at].0.clone())
            .is_some_and(|word| word.replace(['"', '\'', '\\'], "") == program)
    };
    let is_it = |at: &usize| {
        with_marker(&tokens[*at].0).is_some_and(|all| {
            all.get(index)
                .is_some_and(|command| command.program == MARKER)
        })
    };
    let first = (0..tokens.len())
        .filter(names_it)
        .take(MAX_CANDIDATES)
        .find(is_it)?;
    let (last, _) = tokens[first..]
        .iter()
        .take_while(|(_, is_word)| *is_word)
        .last()?;
    let place = tokens[first].0.start..last.end;
    // An argument after a redirection, or one that `xargs` adds, would be left behind.
    let marked = with_marker(&place)?;
    let is_whole = marked
        .iter()
        .any(|command| command.program == MARKER && command.words.len() == 1);
    // The last words may belong to a program that starts it, as the `;` of `find -exec` does.
    let extended = commands(&[&line[..place.end], " ", MARKER, &line[place.end..]].concat())?;
    let owns_the_end = extended.get(index)?.words.last()?.text == MARKER;
    (is_whole && owns_the_end).then_some(place)
}

/// Each token's bytes, and whether it is a word of a command.
fn tokens(line: &str) -> Option<Vec<(Range<usize>, bool)>> {
    let text = format!("{line}\n");
    let mut tokens: Vec<(Range<usize>, bool)> = Vec::new();
    for token in syntax::tokenize(line).ok()? {
        let location = token.location();
        let end = location.end.byte_offset;
        let written = text.get(location.start.byte_offset..end)?;
        // After a here-document's operator, a word's place takes in the blanks before it.
        let place = end - written.trim_start_matches([' ', '\t']).len()..end;
        // The `2` of `2>&1` belongs to the redirection.
        let is_descriptor = text[place.clone()]
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            && text[end..].starts_with(['<', '>']);
        tokens.push((place, matches!(token, Token::Word(..)) && !is_descriptor));
    }
    Some(tokens)
}
