//! Turns a word as written into the words that a program receives, visiting its substitutions on the way.

use std::rc::Rc;

use super::{braces, scan};
use crate::{
    Word,
    walk::{Stream, Walker, scope::ARGUMENTS},
    word::{has_wildcard, name_length},
};

#[derive(Clone)]
pub enum Piece {
    /// Unquoted text, in which wildcards and a leading `~` are live.
    Bare(String),
    Brace(char),
    /// Words that are not split again. Several come only from `"$@"` and arrays.
    Quoted(Rc<[Word]>),
    /// The value of an unquoted expansion, which is split at white space.
    Loose(Word),
}

impl Piece {
    fn text(text: impl Into<String>) -> Self {
        Self::Quoted([Word::literal(text)].into())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Double,
    Heredoc,
}

impl Walker {
    /// The words that `raw` becomes as an argument.
    pub fn words(&mut self, raw: &str) -> Vec<Word> {
        // `!(a|b)` matches nearly all that `*` does.
        let widened = raw
            .split_once("!(")
            .filter(|(before, _)| before.is_empty() || before.ends_with('/'));
        let widened = widened
            .and_then(|(before, rest)| Some(format!("{before}*{}", rest.split_once(')')?.1)));
        let raw = widened
            .as_deref()
            .filter(|_| !raw.contains(['$', '`', '\'', '"']))
            .unwrap_or(raw);
        let pieces = self.pieces(super::zsh::without_qualifier(raw), Quoting::None);
        let size: usize = pieces.iter().map(weight).sum();
        let has_braces = pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Brace('{')));
        let choices = if has_braces && size < 1 << 16 {
            braces::expand(pieces)
        } else {
            Ok(vec![pieces])
        };
        let choices = choices.unwrap_or_else(|why| {
            self.give_up(why);
            vec![vec![Piece::Loose(Word::unknown("braces"))]]
        });
        choices
            .iter()
            .flat_map(|pieces| self.assemble(pieces, true))
            .collect()
    }

    /// The one word that `raw` becomes where nothing is split, as in an assignment.
    pub fn value(&mut self, raw: &str) -> Word {
        let pieces = self.pieces(raw, Quoting::None);
        Word::join(&self.assemble(&pieces, false), " ")
    }

    pub fn heredoc(&mut self, body: &str) -> Word {
        let pieces = self.pieces(body, Quoting::Heredoc);
        Word::join(&self.assemble(&pieces, false), " ")
    }

    fn pieces(&mut self, raw: &str, quoting: Quoting) -> Vec<Piece> {
        let special: &[u8] = if quoting == Quoting::None {
            b"\\$`'\"{,}"
        } else {
            b"\\$`"
        };
        let (mut pieces, mut at) = (Vec::new(), 0);
        while at < raw.len() {
            let plain = raw.as_bytes()[at..]
                .iter()
                .take_while(|byte| !special.contains(byte))
                .count();
            if plain > 0 {
                let text = &raw[at..at + plain];
                pieces.push(if quoting == Quoting::None {
                    Piece::Bare(text.to_owned())
                } else {
                    Piece::text(text)
                });
                at += plain;
            } else if let Some(end) =
                self.nested(|walker| walker.special(raw, at, quoting, &mut pieces))
            {
                at = end + 1;
            } else {
                self.give_up("a quote or substitution in it does not end");
                pieces.push(Piece::Loose(Word::unknown(&raw[at..])));
                break;
            }
        }
        pieces
    }

    /// Reads the quote, escape or expansion at `at`, and returns the index of its last byte.
    fn special(
        &mut self,
        raw: &str,
        at: usize,
        quoting: Quoting,
        pieces: &mut Vec<Piece>,
    ) -> Option<usize> {
        let unquoted = quoting == Quoting::None;
        let enclosed = |skip: usize, closer| {
            scan::end_of(raw, at + skip, closer).map(|end| (&raw[at + skip..end], end))
        };
        let expansion = |words: Rc<[Word]>| {
            if unquoted {
                Piece::Loose(Word::join(&words, " "))
            } else {
                Piece::Quoted(words)
            }
        };
        let (piece, end) = match &raw.as_bytes()[at..] {
            [b'\\', b'\n', ..] => return Some(at + 1),
            [b'\\', next, ..]
                if unquoted
                    || b"\\$`".contains(next)
                    || (*next == b'"' && quoting == Quoting::Double) =>
            {
                let escaped = raw[at + 1..].chars().next()?;
                (Piece::text(escaped), at + escaped.len_utf8())
            }
            [b'\'', ..] => {
                let (text, _) = raw[at + 1..].split_once('\'')?;
                (Piece::text(text), at + text.len() + 1)
            }
            [b'$', b'\'', ..] if unquoted => {
                enclosed(2, b'\'').map(|(text, end)| (Piece::text(scan::unescape(text)), end))?
            }
            [b'$', b'"', ..] if unquoted => return Some(at),
            [b'"', ..] => {
                let (text, end) = enclosed(1, b'"')?;
                pieces.extend(if text.is_empty() {
                    vec![Piece::text("")]
                } else {
                    self.pieces(text, Quoting::Double)
                });
                return Some(end);
            }
            [b'`', ..] => {
                let (text, end) = enclosed(1, b'`')?;
                let line = text
                    .split("\\\\")
                    .map(|part| part.replace("\\`", "`").replace("\\$", "$"))
                    .collect::<Vec<_>>();
                (expansion([self.substitute(&line.join("\\"))].into()), end)
            }
            [b'$', b'(', ..] => {
                let (text, end) = enclosed(2, b')')?;
                let is_arithmetic =
                    text.starts_with('(') && scan::end_of(text, 1, b')') == Some(text.len() - 1);
                (
                    expansion(
                        [if is_arithmetic {
                            self.arithmetic(text)
                        } else {
                            self.substitute(text)
                        }]
                        .into(),
                    ),
                    end,
                )
            }
            [b'$', b'{', ..] => {
                enclosed(2, b'}').map(|(text, end)| (expansion(self.parameter(text)), end))?
            }
            [b'$', next, ..] if next.is_ascii_digit() || b"@*#?$!-".contains(next) => {
                (expansion(self.parameter(&raw[at + 1..at + 2])), at + 1)
            }
            [b'$', ..] if name_length(&raw[at + 1..]) > 0 => {
                let end = at + name_length(&raw[at + 1..]);
                (expansion(self.parameter(&raw[at + 1..=end])), end)
            }
            [brace @ (b'{' | b',' | b'}'), ..] => (Piece::Brace(char::from(*brace)), at),
            _ => (Piece::text(&raw[at..=at]), at),
        };
        pieces.push(if self.spend(weight(&piece)) {
            piece
        } else {
            Piece::text("")
        });
        Some(end)
    }

    pub fn arithmetic(&mut self, expression: &str) -> Word {
        self.pieces(expression, Quoting::Heredoc);
        Word::unknown("number")
    }

    fn substitute(&mut self, line: &str) -> Word {
        let output = self.subshell(|walker| walker.bash(line, &Stream::default()));
        output.text.map_or_else(
            || Word::unknown(line),
            |word| word.with_text(word.text.trim_end_matches('\n')),
        )
    }

    /// The value of `${expression}`.
    fn parameter(&mut self, expression: &str) -> Rc<[Word]> {
        let length = if expression.starts_with(['@', '*']) {
            1
        } else {
            name_length(expression)
        };
        let (name, operation) = expression.split_at(length);
        let operator = operation
            .chars()
            .take(2)
            .take_while(|c| ":-=?%#/".contains(*c))
            .count();
        let (operator, operand) = operation.split_at(if operation.starts_with(['%', '#', '/']) {
            operator.min(1)
        } else {
            operator
        });
        // Read in any case, for the commands that it may hold.
        let operand = self.value(operand);
        let value = match name.parse::<usize>() {
            Ok(0) => self.scope.get(name),
            Ok(position) => self.scope.get(ARGUMENTS).map(|all| {
                // An argument that was not given is empty.
                [all.get(position - 1).cloned().unwrap_or_default()].into()
            }),
            Err(_) => self.scope.get(if name == "*" { ARGUMENTS } else { name }),
        };
        if value.is_none() {
            if matches!(operator, ":-" | "-" | ":=" | "=") && self.is_unset(name) {
                if operator.ends_with('=') {
                    self.scope.set(name, vec![operand.clone()]);
                }
                return [operand].into();
            }
            self.note_use(name);
            if !operation.is_empty() {
                self.note_check(&Word::unknown(name));
            }
        }
        let known = value.and_then(|all| {
            let first = all.first().cloned().unwrap_or_default();
            let plain = first.is_known()
                && !has_wildcard(&operand.text)
                && !operand.text.starts_with(operator);
            let one = match operator {
                "" if matches!(name, "@" | "*") || matches!(operation, "[@]" | "[*]") => {
                    return Some(all);
                }
                "" if !operation.is_empty() => all
                    .get(
                        operation
                            .strip_prefix('[')?
                            .strip_suffix(']')?
                            .parse::<usize>()
                            .ok()?,
                    )?
                    .clone(),
                ":-" | ":=" if first.text.is_empty() => operand,
                "" | ":-" | "-" | ":=" | "=" | ":?" | "?" => first,
                "%" if operand.text == "/*" && first.is_known() => {
                    first.with_text(first.text.rsplit_once('/')?.0)
                }
                "%" if plain => first.with_text(
                    first
                        .text
                        .strip_suffix(&operand.text)
                        .unwrap_or(&first.text),
                ),
                "#" if plain => first.with_text(
                    first
                        .text
                        .strip_prefix(&operand.text)
                        .unwrap_or(&first.text),
                ),
                _ => return None,
            };
            Some([one].into())
        });
        // These give something other than the variable's value.
        let hides_value = operation.starts_with('+')
            || operation
                .strip_prefix(':')
                .is_some_and(|rest| rest.starts_with(|c: char| c == '+' || c.is_ascii_digit()));
        known.unwrap_or_else(|| [Word::unknown(if hides_value { expression } else { name })].into())
    }

    fn assemble(&mut self, pieces: &[Piece], splits: bool) -> Vec<Word> {
        let mut fields = Fields::default();
        if !self.spend(pieces.iter().map(weight).sum()) {
            return Vec::new();
        }
        for (index, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Bare(text) => {
                    let text = if index == 0 {
                        self.tilde(text)
                    } else {
                        text.clone()
                    };
                    fields.push(&text, splits && has_wildcard(&text));
                }
                Piece::Brace(brace) => fields.push(&brace.to_string(), false),
                Piece::Loose(word) if splits => {
                    for (index, part) in word.text.split([' ', '\t', '\n']).enumerate() {
                        fields.end_if(index > 0);
                        if !part.is_empty() {
                            fields.push(part, has_wildcard(part));
                        }
                    }
                }
                Piece::Loose(word) => fields.push(&word.text, word.glob),
                Piece::Quoted(words) => {
                    for (index, word) in words.iter().enumerate() {
                        fields.end_if(index > 0);
                        fields.push(&word.text, word.glob);
                    }
                }
            }
        }
        fields.end_if(true);
        fields.done
    }

    /// Expands `~` at the start of a word, or after `name=`.
    fn tilde(&self, text: &str) -> String {
        let name = name_length(text);
        let (lead, path) = text.split_at(if name > 0 && text[name..].starts_with("=~") {
            name + 1
        } else {
            0
        });
        let Some(path) = path.strip_prefix('~') else {
            return text.to_owned();
        };
        let (user, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        let folder = match user {
            "+" => self.scope.word("PWD").text,
            "-" => self.scope.word("OLDPWD").text,
            _ if user.is_empty() || user == self.scope.word("USER").text => {
                self.scope.word("HOME").text
            }
            "root" => "/root".to_owned(),
            _ if name_length(user) == user.len() => format!("/home/{user}"),
            _ => return text.to_owned(),
        };
        format!("{lead}{folder}{rest}")
    }
}

fn weight(piece: &Piece) -> usize {
    match piece {
        Piece::Bare(text) | Piece::Loose(Word { text, .. }) => text.len() + 8,
        Piece::Brace(_) => 8,
        Piece::Quoted(words) => words.iter().map(|word| word.text.len() + 8).sum(),
    }
}

#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    current: Option<Word>,
}

impl Fields {
    fn push(&mut self, text: &str, glob: bool) {
        let word = self.current.get_or_insert_default();
        word.text.push_str(text);
        word.glob |= glob;
    }

    fn end_if(&mut self, ends: bool) {
        self.done.extend(self.current.take_if(|_| ends));
    }
}
