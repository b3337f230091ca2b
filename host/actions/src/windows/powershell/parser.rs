//! A recursive-descent parser for PowerShell's statements and commands. `expressions` has the rest.

use std::rc::Rc;

use super::ast::{Block, Expression, Function, Stage, Statement};
use crate::bash::syntax::{MAX_NESTING, too_deep};

pub type Parsed<T> = Result<T, String>;

/// Keywords that are followed by conditions and bodies in any order.
const CONTROLS: [&str; 8] = [
    "while", "for", "do", "switch", "try", "trap", "begin", "process",
];
/// Keywords that go on with such a statement.
const CONTINUATIONS: [&str; 5] = ["catch", "finally", "until", "while", "end"];

/// PowerShell takes the quotes that word processors make for plain ones.
pub const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
pub const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

pub fn is_quote(c: char) -> bool {
    SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c)
}

pub fn parse(text: &str) -> Parsed<Block> {
    let mut parser = Parser {
        rest: text,
        depth: 0,
    };
    parser.block(None)
}

pub struct Parser<'a> {
    pub rest: &'a str,
    depth: usize,
}

pub fn invalid<T>(why: &str) -> Parsed<T> {
    Err(format!("it is not valid PowerShell: {why}"))
}

impl<'a> Parser<'a> {
    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(wanted) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Takes the next character, if it is one of these.
    pub fn eat_any(&mut self, wanted: &[char]) -> Option<char> {
        self.peek().filter(|c| wanted.contains(c))?;
        self.next()
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Skips spaces, comments and continued lines.
    pub fn skip_spaces(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() && c != '\n');
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_spaces();
        while self.eat("\n") {
            self.skip_spaces();
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > MAX_NESTING {
            return Err(too_deep());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Statements up to and with `closer`, or to the end of the text.
    pub fn block(&mut self, closer: Option<char>) -> Parsed<Block> {
        let mut statements = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(";") || self.eat("&&") || self.eat("||") {
                continue;
            }
            match self.peek() {
                next if next == closer => {
                    self.next();
                    return Ok(statements);
                }
                None => return invalid("a bracket does not close"),
                Some(')' | '}' | ']') => return invalid("a bracket closes that never opened"),
                Some(_) => statements.push(self.statement()?),
            }
        }
    }

    pub fn statement(&mut self) -> Parsed<Statement> {
        self.nested(Self::statement_here)
    }

    fn statement_here(&mut self) -> Parsed<Statement> {
        let start = self.rest;
        let keyword = self.keyword();
        self.skip_spaces();
        match keyword.as_str() {
            "foreach" if self.eat("(") => return self.foreach(),
            "if" => return self.if_statement(),
            "function" | "filter" => return self.function(),
            "param" if self.eat("(") => return self.parameters(),
            "return" | "throw" | "exit" if !self.is_at_end() => return self.statement(),
            "return" | "throw" | "exit" | "break" | "continue" => {
                return Ok(Statement::Pipeline(Vec::new()));
            }
            word if CONTROLS.contains(&word)
                && self.rest.trim_start().starts_with(['(', '{', '-']) =>
            {
                return self.control(word);
            }
            "class" | "enum" => return invalid("it defines a type"),
            _ => self.rest = start,
        }
        self.pipeline()
    }

    /// The next word in lower case, if it is made of letters alone.
    fn keyword(&mut self) -> String {
        let word = self.take_while(|c| c.is_ascii_alphabetic());
        let is_whole = self
            .peek()
            .is_none_or(|c| c.is_whitespace() || "({};)".contains(c));
        if is_whole {
            word.to_lowercase()
        } else {
            String::new()
        }
    }

    fn is_at_end(&self) -> bool {
        self.peek().is_none_or(|c| "\n;|)}".contains(c)) || self.rest.starts_with("&&")
    }

    fn body(&mut self) -> Parsed<Block> {
        self.skip_lines();
        if self.eat("{") {
            self.block(Some('}'))
        } else {
            invalid("a `{` is missing")
        }
    }

    fn foreach(&mut self) -> Parsed<Statement> {
        self.skip_lines();
        let variable = match self.primary()? {
            Expression::Variable(name) => name,
            _ => return invalid("a `foreach` has no variable"),
        };
        self.skip_lines();
        if !self
            .take_while(|c| c.is_ascii_alphabetic())
            .eq_ignore_ascii_case("in")
        {
            return invalid("a `foreach` has no `in`");
        }
        let values = self.block(Some(')'))?;
        Ok(Statement::Foreach {
            variable,
            values,
            body: self.body()?,
        })
    }

    fn function(&mut self) -> Parsed<Statement> {
        let name = self
            .take_while(|c| !c.is_whitespace() && !"({".contains(c))
            .to_lowercase();
        self.skip_spaces();
        let mut body = Vec::new();
        if self.eat("(") {
            body.push(self.parameters()?);
        }
        body.extend(self.body()?);
        Ok(Statement::Function(name, Rc::new(Function { body })))
    }

    fn parameters(&mut self) -> Parsed<Statement> {
        let mut parameters = Vec::new();
        let mut is_switch = false;
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(Statement::Parameters(parameters));
            } else if self.eat("[") {
                is_switch |= self.type_name()? == "switch";
            } else if !self.eat(",") {
                let Expression::Variable(name) = self.primary()? else {
                    return invalid("a parameter has no name");
                };
                self.skip_spaces();
                let default = if self.eat("=") {
                    Some(self.operation()?)
                } else {
                    std::mem::take(&mut is_switch).then(|| Expression::Variable("false".to_owned()))
                };
                parameters.push((name, default));
            }
        }
    }

    fn if_statement(&mut self) -> Parsed<Statement> {
        let mut branches = Vec::new();
        loop {
            self.skip_lines();
            if !self.eat("(") {
                return invalid("an `if` has no condition");
            }
            branches.push((self.block(Some(')'))?, self.body()?));
            let end = self.rest;
            self.skip_lines();
            match self.keyword().as_str() {
                "elseif" => continue,
                "else" => branches.push((Vec::new(), self.body()?)),
                _ => self.rest = end,
            }
            return Ok(Statement::If(branches));
        }
    }

    fn control(&mut self, keyword: &str) -> Parsed<Statement> {
        let mut blocks = Vec::new();
        loop {
            self.skip_lines();
            if self.eat("(") {
                blocks.push(self.block(Some(')'))?);
                if keyword == "do" {
                    break;
                }
            } else if self.eat("[") {
                self.type_name()?;
            } else if self.eat("-") || self.eat(",") {
                self.take_while(char::is_alphabetic);
            } else {
                blocks.push(if keyword == "switch" {
                    self.switch_body()?
                } else {
                    self.body()?
                });
                if !self.continues(keyword) {
                    break;
                }
            }
        }
        Ok(Statement::Control {
            blocks,
            is_loop: matches!(keyword, "while" | "for" | "do"),
        })
    }

    /// Takes an `else` or its like, if one comes next.
    fn continues(&mut self, opening: &str) -> bool {
        let start = self.rest;
        self.skip_lines();
        let word = self.keyword();
        let goes_on =
            CONTINUATIONS.contains(&word.as_str()) && (word != "while" || opening == "do");
        if !goes_on {
            self.rest = start;
        }
        goes_on
    }

    /// Patterns and their bodies, as the arguments of no command.
    fn switch_body(&mut self) -> Parsed<Block> {
        if !self.eat("{") {
            return invalid("a `{` is missing");
        }
        let mut elements = Vec::new();
        loop {
            self.skip_lines();
            if self.eat("}") {
                let stage = Stage {
                    elements: vec![Expression::Other(elements)],
                    is_command: false,
                    redirects: Vec::new(),
                };
                return Ok(vec![Statement::Pipeline(vec![stage])]);
            } else if !self.eat(";") {
                elements.push(self.argument()?);
            }
        }
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let mut stages = Vec::new();
        loop {
            let mut stage = Stage {
                elements: Vec::new(),
                is_command: !self.is_at_expression(),
                redirects: Vec::new(),
            };
            if !stage.is_command {
                let expression = self.expression()?;
                if let Some(assignment) = self.assignment(&expression)? {
                    return Ok(assignment);
                }
                stage.elements.push(expression);
            }
            self.rest_of_stage(&mut stage)?;
            stages.push(stage);
            if self.rest.starts_with("||") || !self.eat("|") {
                return Ok(Statement::Pipeline(stages));
            }
            self.skip_lines();
        }
    }

    fn is_at_expression(&self) -> bool {
        let word = self
            .rest
            .split([' ', '\n', ';', ')', '}', ',', '|'])
            .next()
            .unwrap_or_default();
        let is_number = word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| !c.is_alphabetic());
        is_number
            || self.rest.starts_with(is_quote)
            || self
                .rest
                .starts_with(['$', '(', '[', '@', '{', '!', '-', '+', ','])
    }

    fn assignment(&mut self, target: &Expression) -> Parsed<Option<Statement>> {
        let is_plain = self.eat("=");
        if !is_plain
            && !["+=", "-=", "*=", "/=", "??="]
                .iter()
                .any(|operator| self.eat(operator))
        {
            return Ok(None);
        }
        self.skip_lines();
        let value = self.statement()?;
        Ok(Some(match target {
            Expression::Variable(name) if is_plain => {
                Statement::Assignment(Some(name.clone()), value.into())
            }
            // The variable gets a value that is not worked out.
            Expression::Variable(name) => {
                let unknown = Statement::Control {
                    blocks: vec![vec![value]],
                    is_loop: false,
                };
                Statement::Assignment(Some(name.clone()), unknown.into())
            }
            _ => Statement::Assignment(None, value.into()),
        }))
    }

    /// A command's words, and any stage's redirections.
    fn rest_of_stage(&mut self, stage: &mut Stage) -> Parsed<()> {
        if stage.is_command && !self.eat("&") {
            self.eat(". ");
        }
        loop {
            self.skip_spaces();
            if self.is_at_end() || self.eat("&") {
                return if stage.elements.is_empty() {
                    invalid("a command is missing")
                } else {
                    Ok(())
                };
            }
            if self.redirect(stage)? {
                continue;
            }
            if !stage.is_command {
                return invalid("a word follows an expression");
            }
            if self.eat("--%") {
                // The rest of the line goes to the program as it is.
                let verbatim = self.take_while(|c| c != '\n' && c != '|');
                stage.elements.extend(
                    verbatim
                        .split_whitespace()
                        .map(|word| Expression::Text(word.to_owned())),
                );
            } else {
                stage.elements.push(self.argument_list()?);
            }
        }
    }

    fn redirect(&mut self, stage: &mut Stage) -> Parsed<bool> {
        let after_stream = self
            .rest
            .strip_prefix(|c: char| c == '*' || c.is_ascii_digit())
            .unwrap_or(self.rest);
        let Some(operator) = [">>", ">", "<"]
            .into_iter()
            .find(|operator| after_stream.starts_with(operator))
        else {
            return Ok(false);
        };
        self.rest = &after_stream[operator.len()..];
        if self.eat("&") {
            self.next();
            return Ok(true);
        }
        self.skip_spaces();
        match self.argument()? {
            Expression::Variable(name) if name == "null" => {}
            target => stage.redirects.push((operator, target)),
        }
        Ok(true)
    }

    /// One argument, or several with commas between them.
    fn argument_list(&mut self) -> Parsed<Expression> {
        let mut items = vec![self.argument()?];
        loop {
            self.skip_spaces();
            if !self.eat(",") {
                return Ok(if items.len() == 1 {
                    items.remove(0)
                } else {
                    Expression::List(items)
                });
            }
            self.skip_lines();
            items.push(self.argument()?);
        }
    }

    /// An argument that starts with a quote or a bracket ends with it. Any other runs to the next space.
    fn argument(&mut self) -> Parsed<Expression> {
        if self.rest.starts_with(|c| is_quote(c) || "({@".contains(c)) {
            return self.postfix();
        }
        let mut parts = Vec::new();
        if self.rest.starts_with('$') {
            parts.push(self.postfix()?);
        } else if self.rest.starts_with('~') && !self.rest[1..].starts_with(char::is_alphanumeric) {
            self.next();
            parts.push(Expression::Variable("home".to_owned()));
        }
        while let Some(c) = self
            .peek()
            .filter(|c| !c.is_whitespace() && !";|&(){},>".contains(*c))
        {
            parts.push(match c {
                _ if c == '$' || is_quote(c) => self.primary()?,
                '`' => self.escape(),
                _ => Expression::Text(
                    self.take_while(|c| {
                        !c.is_whitespace() && !is_quote(c) && !";|&(){},>$`".contains(c)
                    })
                    .to_owned(),
                ),
            });
        }
        match parts.len() {
            0 => invalid("an argument is missing"),
            1 => Ok(parts.remove(0)),
            _ => Ok(Expression::Joined(parts)),
        }
    }
}
