//! Rewrites zsh's common forms as bash. On macOS, an agent's shell is usually zsh.

use brush_parser::Token;

/// How many tokens a glob qualifier or a short loop's list may have.
const MAX_GROUP: usize = 256;

/// A pattern without a qualifier such as `(N)` or `(.om[1])`, which can only narrow it.
pub fn without_qualifier(raw: &str) -> &str {
    let Some((pattern, qualifier)) = raw.strip_suffix(')').and_then(|rest| rest.rsplit_once('('))
    else {
        return raw;
    };
    let is_qualifier = qualifier.len() <= 8
        && qualifier
            .chars()
            .all(|c| "ND./@^-omOL[]0123456789,".contains(c));
    if pattern.ends_with('*') && is_qualifier {
        pattern
    } else {
        raw
    }
}

/// The tokens of a line that bash refuses, with what only zsh has put in bash's way.
pub fn as_bash(tokens: Vec<Token>) -> Vec<Token> {
    let mut rewriter = Rewriter {
        out: Vec::new(),
        open_braces: Vec::new(),
        short_loops: 0,
    };
    let mut rest = tokens.as_slice();
    while !rest.is_empty() {
        rest = &rest[rewriter.step(rest)..];
    }
    rewriter.out
}

struct Rewriter {
    out: Vec<Token>,
    /// For each `{` that is open, whether it stands for a loop's `do`.
    open_braces: Vec<bool>,
    /// How many loops end with the current command.
    short_loops: usize,
}

impl Rewriter {
    /// Rewrites the form at the start of `rest`, and returns how many tokens that took.
    fn step(&mut self, rest: &[Token]) -> usize {
        let token = &rest[0];
        let text = |at: usize| rest.get(at).map_or("", Token::to_str);
        let is_command = self.out.last().is_none_or(starts_command);
        let touches_last = self.out.last().is_some_and(|last| {
            last.location().end.byte_offset == token.location().start.byte_offset
        });
        let last = self.out.last().map_or("", Token::to_str);
        match text(0) {
            // `&;`, `&|`, `&!` and `>!`.
            ";" if last == "&" => {}
            "|" | "!" if touches_last && matches!(last, "&" | ">" | ">>") => {}
            "(" if touches_last && last == "=" => {
                self.out.pop();
                self.push(token, &["<", "("]);
            }
            "(" if is_command && text(1) == ")" && text(2) == "{" => return 2,
            "(" if touches_last
                && !is_command
                && text(1) != ")"
                && !last.ends_with(['=', '<', '>']) =>
            {
                return self.glob_group(rest);
            }
            "for" | "foreach" if is_command && text(2) == "(" && text(1) != "(" => {
                return self.short_loop(rest);
            }
            "repeat" if is_command && rest.len() > 2 => {
                self.push(token, &["for", "_", "in", "$count", ";"]);
                return 2 + self.loop_body(&rest[2..], false);
            }
            "end" if is_command => self.push(token, &["done"]),
            "{" => {
                self.open_braces.push(false);
                self.out.push(token.clone());
            }
            "}" if !self.open_braces.is_empty() => {
                if !is_command {
                    self.push(token, &[";"]);
                }
                let closer = if self.open_braces.pop() == Some(true) {
                    "done"
                } else {
                    "}"
                };
                self.push(token, &[closer]);
            }
            ";" | "\n" if self.short_loops > 0 => {
                for _ in 0..std::mem::take(&mut self.short_loops) {
                    self.push(token, &[";", "done"]);
                }
                self.out.push(token.clone());
            }
            _ => self.out.push(token.clone()),
        }
        1
    }

    fn push(&mut self, near: &Token, texts: &[&str]) {
        for text in texts {
            let make = if matches!(*text, ";" | "<" | "(") {
                Token::Operator
            } else {
                Token::Word
            };
            self.out
                .push(make((*text).to_owned(), near.location().clone()));
        }
    }

    /// `*.c(N)` loses its qualifier, and `*.(c|h)` becomes `*.{c,h}`.
    fn glob_group(&mut self, rest: &[Token]) -> usize {
        let end = closing(rest);
        let (Some(end), Some(Token::Word(pattern, place))) = (end, self.out.last_mut()) else {
            self.out.push(rest[0].clone());
            return 1;
        };
        let inside: String = rest[1..end].iter().map(Token::to_str).collect();
        // The qualifiers `e` and `+` run code.
        let runs_code = inside.contains(['$', '`', '\'', '"', '{']) || inside.starts_with('+');
        let is_pattern = pattern.contains(['*', '?', '/', '.']) || inside.contains('|');
        if runs_code || !is_pattern {
            self.out.push(rest[0].clone());
            return 1;
        }
        if inside.contains('|') {
            pattern.push_str(&format!("{{{}}}", inside.replace('|', ",")));
        }
        *place = rest[end].location().clone();
        match rest.get(end + 1) {
            Some(Token::Word(more, next)) if next.start.byte_offset == place.end.byte_offset => {
                pattern.push_str(more);
                *place = next.clone();
                end + 2
            }
            _ => end + 1,
        }
    }

    /// `for x (a b) command`, and `foreach x (a b) … end`.
    fn short_loop(&mut self, rest: &[Token]) -> usize {
        let Some(end) = closing(&rest[2..]).map(|end| end + 2) else {
            self.out.push(rest[0].clone());
            return 1;
        };
        self.push(&rest[0], &["for", rest[1].to_str(), "in"]);
        let mut list = &rest[3..end];
        while let Some(token) = list.first() {
            let length = if token.to_str() == "(" {
                closing(list).map_or(1, |end| end + 1)
            } else {
                1
            };
            if matches!(token, Token::Word(..)) {
                self.out.push(token.clone());
            }
            list = &list[length..];
        }
        self.push(&rest[0], &[";"]);
        end + 1 + self.loop_body(&rest[end + 1..], rest[0].to_str() == "foreach")
    }

    /// Opens a loop's body, and returns how many tokens that took.
    fn loop_body(&mut self, rest: &[Token], has_end: bool) -> usize {
        let blank = rest
            .iter()
            .take_while(|token| matches!(token.to_str(), ";" | "\n"))
            .count();
        let Some(first) = rest.get(blank) else {
            return blank;
        };
        self.push(first, &["do"]);
        match first.to_str() {
            "do" => return blank + 1,
            "{" => {
                self.open_braces.push(true);
                return blank + 1;
            }
            _ if has_end => {}
            _ => self.short_loops += 1,
        }
        blank
    }
}

/// Whether a command may come after this token.
fn starts_command(before: &Token) -> bool {
    match before {
        Token::Operator(operator, _) => !operator.starts_with(['<', '>', ')']),
        Token::Word(word, _) => matches!(word.as_str(), "do" | "then" | "else" | "{"),
    }
}

/// The index of the `)` that matches the `(` at the start.
fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().take(MAX_GROUP).position(|token| {
        match token.to_str() {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
