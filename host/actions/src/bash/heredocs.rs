//! Mends what the tokenizer makes of the line that starts a here-document.
//!
//! In `cat <<END > ${DIR}/a` it gives `DIR` as a word of its own, and then `${}/a`. Its places are right, though, so
//! such a word is read again from the text.

use brush_parser::Token;

/// The tag, the body and the closing tag follow the operator.
const HEREDOC_PARTS: usize = 3;

pub fn mend(text: &str, tokens: Vec<Token>) -> Result<Vec<Token>, String> {
    if !text.contains("<<") {
        return Ok(tokens);
    }
    let offsets = super::syntax::offsets(text);
    let mut mended: Vec<Token> = Vec::with_capacity(tokens.len());
    // The tokens up to here are as they should be.
    let mut settled = 0;
    let mut tokens = tokens.into_iter();
    while let Some(mut token) = tokens.next() {
        if matches!(&token, Token::Operator(operator, _) if operator == "<<" || operator == "<<-") {
            mended.push(token);
            mended.extend(tokens.by_ref().take(HEREDOC_PARTS));
            settled = mended.len();
            continue;
        }
        if let Token::Word(word, place) = &mut token {
            let lies_inside = |other: &&Token| other.location().start.index > place.start.index;
            let strays = mended[settled..]
                .iter()
                .rev()
                .take_while(lies_inside)
                .count();
            let bytes = offsets
                .get(place.start.index)
                .zip(offsets.get(place.end.index));
            // A here-document inside a substitution is spoilt in the same way.
            if let Some((start, end)) = bytes.filter(|_| strays > 0 || word.contains("<<")) {
                mended.truncate(mended.len() - strays);
                *word = without_leading_blanks(&text[*start..*end]).to_owned();
            }
        }
        mended.push(token);
    }
    if has_lost_one(text, &mended, &offsets) {
        return Err(
            "a here-document inside `$(…)` has another expansion on its first line".to_owned(),
        );
    }
    Ok(mended)
}

/// Whether a `<<` lies in no token and no comment. The tokenizer has then dropped the substitution around it.
fn has_lost_one(text: &str, tokens: &[Token], offsets: &[usize]) -> bool {
    let byte = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let mut places: Vec<_> = tokens
        .iter()
        .map(|token| {
            (
                byte(token.location().start.index),
                byte(token.location().end.index),
            )
        })
        .collect();
    places.sort_unstable();
    let mut covered = 0;
    places.into_iter().any(|(start, end)| {
        let gap = &text[covered..start.max(covered)];
        covered = covered.max(end);
        gap.lines()
            .filter_map(|line| line.split('#').next())
            .any(|code| code.contains("<<"))
    })
}

/// On such a line, a word's place starts where the last word's ends.
fn without_leading_blanks(mut word: &str) -> &str {
    while let Some(rest) = word.strip_prefix([' ', '\t']).or(word.strip_prefix("\\\n")) {
        word = rest;
    }
    word
}
