//! Brace expansion: `a{b,c}` is `ab` and `ac`.

use super::expand::Piece;
use crate::Word;

const MAX_WORDS: usize = 4096;
const MAX_BRACES: usize = 256;
const MAX_SEQUENCE: u64 = 64;

pub fn expand(pieces: Vec<Piece>) -> Result<Vec<Vec<Piece>>, String> {
    let too_many = || format!("its braces make more than {MAX_WORDS} words");
    if pieces
        .iter()
        .filter(|piece| matches!(piece, Piece::Brace('{')))
        .count()
        > MAX_BRACES
    {
        return Err(too_many());
    }
    let (mut pending, mut done) = (vec![pieces], Vec::new());
    while let Some(pieces) = pending.pop() {
        match (0..pieces.len()).find_map(|open| Some((open, group(&pieces, open)?))) {
            None => done.push(pieces),
            Some((open, (close, choices))) => {
                if done.len() + pending.len() + choices.len() > MAX_WORDS {
                    return Err(too_many());
                }
                pending.extend(
                    choices
                        .iter()
                        .rev()
                        .map(|choice| [&pieces[..open], choice, &pieces[close + 1..]].concat()),
                );
            }
        }
    }
    Ok(done)
}

/// If a list or sequence opens here: where it closes, and its choices.
fn group(pieces: &[Piece], open: usize) -> Option<(usize, Vec<Vec<Piece>>)> {
    match &pieces[open..] {
        [Piece::Brace('{'), Piece::Bare(range), Piece::Brace('}'), ..] => {
            return Some((open + 2, sequence(range)?));
        }
        [Piece::Brace('{'), ..] => {}
        _ => return None,
    }
    let (mut depth, mut cuts) = (0, vec![open]);
    for (at, piece) in pieces.iter().enumerate().skip(open + 1) {
        match piece {
            Piece::Brace('{') => depth += 1,
            Piece::Brace(',') if depth == 0 => cuts.push(at),
            Piece::Brace('}') if depth > 0 => depth -= 1,
            Piece::Brace('}') => {
                cuts.push(at);
                return (cuts.len() > 2).then(|| {
                    (
                        at,
                        cuts.windows(2)
                            .map(|cut| pieces[cut[0] + 1..cut[1]].to_vec())
                            .collect(),
                    )
                });
            }
            _ => {}
        }
    }
    None
}

fn sequence(range: &str) -> Option<Vec<Vec<Piece>>> {
    let (first, last) = range.split_once("..")?;
    let padded = first.len() > 1 && first.starts_with('0');
    let members: Vec<String> = match (
        first.parse::<u64>(),
        last.parse::<u64>(),
        first.as_bytes(),
        last.as_bytes(),
    ) {
        (Ok(first), Ok(last), ..) if !padded && first <= last && last - first < MAX_SEQUENCE => {
            (first..=last).map(|number| number.to_string()).collect()
        }
        (Ok(_), ..) => vec![Word::unknown("number").text],
        (_, _, [first], [last]) if first <= last => (*first..=*last)
            .map(|letter| char::from(letter).into())
            .collect(),
        _ => return None,
    };
    Some(
        members
            .into_iter()
            .map(|member| vec![Piece::Bare(member)])
            .collect(),
    )
}
