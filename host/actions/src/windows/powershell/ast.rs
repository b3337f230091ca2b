//! What the parser makes of PowerShell. It keeps what bears on which commands run, and with which words.

use std::rc::Rc;

pub type Block = Vec<Statement>;

pub enum Statement {
    Pipeline(Vec<Stage>),
    /// To a variable, or to something whose value is not kept.
    Assignment(Option<String>, Box<Statement>),
    Foreach {
        variable: String,
        values: Block,
        body: Block,
    },
    /// Each condition with its body. That of an `else` is empty.
    If(Vec<(Block, Block)>),
    /// `while`, `switch`, `try` and their like: conditions and bodies, of which any may run.
    Control {
        blocks: Vec<Block>,
        is_loop: bool,
    },
    Function(String, Rc<Function>),
    /// A script's or a function's `param(…)`.
    Parameters(Vec<(String, Option<Expression>)>),
}

pub struct Function {
    pub body: Block,
}

pub struct Stage {
    /// A command's name and arguments, or one expression.
    pub elements: Vec<Expression>,
    pub is_command: bool,
    pub redirects: Vec<(&'static str, Expression)>,
}

pub enum Expression {
    Text(String),
    /// Its name is in lower case, without its scope.
    Variable(String),
    /// Parts that are joined into one string.
    Joined(Vec<Expression>),
    List(Vec<Expression>),
    /// `(…)`, `$(…)` or `@(…)`.
    Group(Block),
    ScriptBlock(Block),
    /// A property, or with arguments a method. The name is in lower case.
    Member {
        owner: Box<Expression>,
        name: String,
        arguments: Option<Vec<Expression>>,
    },
    /// A type's name in lower case, without `System.`.
    Type(String),
    /// Its value is not worked out, but its parts may run commands.
    Other(Vec<Expression>),
}
