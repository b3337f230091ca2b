//! Parses PowerShell's expressions and strings.

use super::{
    ast::{Expression, Stage, Statement},
    parser::{DOUBLE_QUOTES, Parsed, Parser, SINGLE_QUOTES, invalid},
};

/// How many members may be chained, since each adds a level to the tree.
const MAX_CHAIN: usize = 32;

impl Parser<'_> {
    /// Operations with commas between them.
    pub fn expression(&mut self) -> Parsed<Expression> {
        self.eat(",");
        let mut items = vec![self.operation()?];
        while self.eat(",") {
            items.push(self.operation()?);
        }
        Ok(if items.len() == 1 {
            items.remove(0)
        } else {
            Expression::List(items)
        })
    }

    /// Values with operators between them. Only `+` is worked out.
    pub fn operation(&mut self) -> Parsed<Expression> {
        let mut terms = vec![self.unary()?];
        let mut only_adds = true;
        loop {
            self.skip_spaces();
            let assigns = self
                .rest
                .trim_start_matches(['+', '-', '*', '/', '?'])
                .starts_with('=');
            if self.eat("++") || self.eat("--") {
                return Ok(Expression::Other(terms));
            } else if assigns {
                break;
            } else if self.eat("-") {
                self.take_while(char::is_alphabetic);
                only_adds = false;
            } else if ["..", "??", "*", "/", "%", "?", ":"]
                .iter()
                .any(|operator| self.eat(operator))
            {
                only_adds = false;
            } else if !self.eat("+") {
                break;
            }
            terms.push(self.unary()?);
        }
        Ok(match terms.len() {
            1 => terms.remove(0),
            _ if only_adds => Expression::Joined(terms),
            _ => Expression::Other(terms),
        })
    }

    fn unary(&mut self) -> Parsed<Expression> {
        self.skip_lines();
        if self.eat("!") || self.eat("+") || self.eat("-") {
            self.take_while(char::is_alphabetic);
            return Ok(Expression::Other(vec![self.nested(Self::unary)?]));
        }
        let value = self.postfix()?;
        // A type before a value converts it.
        let is_cast = matches!(value, Expression::Type(_))
            && self
                .rest
                .trim_start_matches(' ')
                .starts_with(['$', '"', '\'', '(', '@', '[']);
        if is_cast {
            self.nested(Self::unary)
        } else {
            Ok(value)
        }
    }

    /// A value with its members and indexes.
    pub fn postfix(&mut self) -> Parsed<Expression> {
        let mut value = self.primary()?;
        for _ in 0..MAX_CHAIN {
            let is_member = self
                .rest
                .strip_prefix('.')
                .is_some_and(|name| name.starts_with(char::is_alphabetic));
            if (is_member && self.eat(".")) || self.eat("::") {
                let name = self
                    .take_while(|c| c.is_alphanumeric() || c == '_')
                    .to_lowercase();
                let arguments = if self.eat("(") {
                    Some(self.nested(Self::call_arguments)?)
                } else {
                    None
                };
                value = Expression::Member {
                    owner: value.into(),
                    name,
                    arguments,
                };
            } else if !matches!(value, Expression::Type(_)) && self.eat("[") {
                value = Expression::Other(vec![value, self.nested(Self::expression)?]);
                if !self.eat("]") {
                    return invalid("a bracket does not close");
                }
            } else {
                return Ok(value);
            }
        }
        invalid("it chains too many members")
    }

    fn call_arguments(&mut self) -> Parsed<Vec<Expression>> {
        let mut arguments = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(arguments);
            } else if !self.eat(",") {
                arguments.push(self.operation()?);
            }
        }
    }

    pub fn primary(&mut self) -> Parsed<Expression> {
        if self.eat("(") || self.eat("$(") || self.eat("@(") {
            Ok(Expression::Group(self.block(Some(')'))?))
        } else if self.eat("{") {
            Ok(Expression::ScriptBlock(self.block(Some('}'))?))
        } else if self.eat("@{") {
            self.nested(Self::table)
        } else if self.eat("[") {
            Ok(Expression::Type(self.type_name()?))
        } else if self.eat("@'") {
            let Some((text, rest)) = self.rest.split_once("\n'@") else {
                return invalid("a here-string does not end");
            };
            self.rest = rest;
            Ok(Expression::Text(text.trim_matches(['\r', '\n']).to_owned()))
        } else if self.eat("@\"") {
            self.expandable(true)
        } else if self.eat_any(&SINGLE_QUOTES).is_some() {
            self.single_quoted()
        } else if self.eat_any(&DOUBLE_QUOTES).is_some() {
            self.expandable(false)
        } else if self.eat("$") {
            Ok(self.variable())
        } else if self.eat("@") {
            // A splat, or a word such as `@types/node`.
            let name = self.take_while(|c| !c.is_whitespace() && !";|&(){},".contains(c));
            Ok(if name.contains('/') {
                Expression::Text(format!("@{name}"))
            } else {
                Expression::Variable(name.to_lowercase())
            })
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            let whole = self.take_while(|c| c.is_ascii_alphanumeric());
            if self
                .rest
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            {
                self.take_while(|c| c.is_ascii_alphanumeric() || c == '.');
            }
            Ok(Expression::Text(whole.to_owned()))
        } else {
            invalid("a value is missing")
        }
    }

    /// What follows a `$`.
    fn variable(&mut self) -> Expression {
        let name = if self.eat("{") {
            let name = self.take_while(|c| c != '}');
            self.next();
            name
        } else if self.eat("?") {
            "status"
        } else {
            self.take_while(|c| c.is_alphanumeric() || c == '_' || c == ':')
        };
        match name
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .as_str()
        {
            "" => Expression::Text("$".to_owned()),
            "psitem" => Expression::Variable("_".to_owned()),
            name => Expression::Variable(name.to_owned()),
        }
    }

    /// What follows a `[`, up to the `]` that matches it.
    pub fn type_name(&mut self) -> Parsed<String> {
        let mut depth = 1;
        let end = self.rest.find(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        });
        let Some(end) = end else {
            return invalid("a bracket does not close");
        };
        let name = self.rest[..end].to_lowercase();
        self.rest = &self.rest[end + 1..];
        Ok(name.trim_start_matches("system.").to_owned())
    }

    /// A hash table, as the parameters that it would stand for in a splat.
    fn table(&mut self) -> Parsed<Expression> {
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.eat("}") {
                return Ok(Expression::List(items));
            } else if self.eat(";") {
                continue;
            }
            let key = self
                .take_while(|c| !"=;}\n".contains(c))
                .trim()
                .trim_matches(['"', '\'']);
            if key.contains('(') || !self.eat("=") {
                return invalid("a table's key cannot be read");
            }
            self.skip_lines();
            let value = self.statement()?;
            match only_variable(&value) {
                Some("false") => {}
                Some("true") => items.push(Expression::Text(format!("-{key}"))),
                _ => items.extend([
                    Expression::Text(format!("-{key}")),
                    Expression::Group(vec![value]),
                ]),
            }
        }
    }

    fn single_quoted(&mut self) -> Parsed<Expression> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| !SINGLE_QUOTES.contains(&c)));
            if self.next().is_none() {
                return invalid("a quote does not end");
            }
            match self.eat_any(&SINGLE_QUOTES) {
                Some(doubled) => text.push(doubled),
                None => return Ok(Expression::Text(text)),
            }
        }
    }

    /// A string with variables in it. A backslash escapes nothing.
    fn expandable(&mut self, is_here_string: bool) -> Parsed<Expression> {
        let mut parts = Vec::new();
        loop {
            if is_here_string && self.eat("\n\"@") {
                return Ok(Expression::Joined(parts));
            } else if !is_here_string && self.eat_any(&DOUBLE_QUOTES).is_some() {
                match self.eat_any(&DOUBLE_QUOTES) {
                    Some(doubled) => parts.push(Expression::Text(doubled.to_string())),
                    None => return Ok(Expression::Joined(parts)),
                }
            } else if self.rest.starts_with('$') {
                parts.push(self.primary()?);
            } else if self.rest.starts_with('`') {
                parts.push(self.escape());
            } else {
                let Some(first) = self.next() else {
                    return invalid("a quote does not end");
                };
                parts.push(Expression::Text(format!(
                    "{first}{}",
                    self.take_while(|c| !DOUBLE_QUOTES.contains(&c) && !"$`\n".contains(c))
                )));
            }
        }
    }

    /// A backtick and the character after it.
    pub fn escape(&mut self) -> Expression {
        self.next();
        if self.eat("u{") {
            let number = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16);
            self.eat("}");
            return Expression::Text(number.ok().and_then(char::from_u32).into_iter().collect());
        }
        Expression::Text(match self.next() {
            Some('n') => "\n".to_owned(),
            Some('t') => "\t".to_owned(),
            Some('r' | '\r' | '\n') | None => String::new(),
            Some(other) => other.to_string(),
        })
    }
}

fn only_variable(statement: &Statement) -> Option<&str> {
    let Statement::Pipeline(stages) = statement else {
        return None;
    };
    let [Stage { elements, .. }] = stages.as_slice() else {
        return None;
    };
    match elements.as_slice() {
        [Expression::Variable(name)] => Some(name),
        _ => None,
    }
}
