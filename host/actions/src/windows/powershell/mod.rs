//! Follows PowerShell's statements down to their commands. What does not parse makes the line unclear.

mod ast;
mod expressions;
mod parser;

use std::slice;

pub use self::ast::Function;
use self::ast::{Block, Expression, Stage, Statement};
use super::{command_line, live};
use crate::{
    Arguments, Dialect, Kind, Redirect, Word, path,
    walk::{Call, Stream, Walker, scope::ARGUMENTS},
    word,
};

/// Static methods of .NET, and the cmdlet that does the same to their first argument.
const METHODS: [(&str, &str, &[&str]); 7] = [
    ("io.directory", "delete", &["remove-item", "-recurse"]),
    ("io.file", "delete", &["remove-item"]),
    ("io.file", "readalltext", &["get-content"]),
    ("io.file", "readalllines", &["get-content"]),
    ("io.file", "readallbytes", &["get-content"]),
    ("io.file", "writealltext", &["set-content"]),
    ("io.file", "appendalltext", &["add-content"]),
];
/// Members that give a path or a string as it is.
const PLAIN_MEMBERS: [&str; 6] = [
    "fullname",
    "path",
    "providerpath",
    "tostring",
    "trim",
    "trimend",
];

impl Walker {
    pub fn powershell(&mut self, line: &str) -> Stream {
        if !self.spend(line.len()) {
            return Stream::default();
        }
        // It takes the dashes that word processors make for `-`.
        let line = line.replace(" \u{2013}", " -").replace(" \u{2014}", " -");
        match parser::parse(&line) {
            Ok(block) => {
                self.ps_block(&block);
            }
            Err(why) => self.give_up(why),
        }
        Stream::default()
    }

    /// Visits statements, and returns the values that they give.
    fn ps_block(&mut self, block: &Block) -> Vec<Word> {
        let mut values = Vec::new();
        for statement in block {
            values.extend(self.nested(|walker| walker.ps_statement(statement)));
        }
        values
    }

    fn ps_statement(&mut self, statement: &Statement) -> Vec<Word> {
        match statement {
            Statement::Pipeline(stages) => {
                let mut stream = Stream::default();
                for stage in stages {
                    stream = self.ps_stage(stage, stream);
                }
                return stream
                    .items()
                    .unwrap_or_else(|| vec![Word::unknown("output")]);
            }
            Statement::Assignment(name, value) => {
                let values = self.ps_statement(value);
                if let Some(name) = name {
                    self.scope.set(name, values);
                }
            }
            Statement::Foreach {
                variable,
                values,
                body,
            } => {
                let values = self.ps_block(values);
                self.ps_loop(variable, values, body);
            }
            Statement::If(branches) => {
                self.ps_if(branches);
                return vec![Word::unknown("output")];
            }
            Statement::Control { blocks, is_loop } => {
                self.branches(blocks, |walker, block| {
                    walker.position.repeats |= is_loop;
                    walker.ps_block(block);
                });
                return vec![Word::unknown("output")];
            }
            Statement::Function(name, function) => {
                self.powershell_functions
                    .insert(name.clone(), function.clone());
            }
            Statement::Parameters(parameters) => self.bind_parameters(parameters),
        }
        Vec::new()
    }

    fn ps_if(&mut self, branches: &[(Block, Block)]) {
        let mut possible = Vec::new();
        for (condition, body) in branches {
            // In a script, a switch that was not given rules its branch out.
            if self.ps_block(condition) != [Word::literal("false")] || !self.is_in_script() {
                // The first branch follows the test, unless that is negated, and the others its failure.
                let is_first = std::ptr::eq(body, &branches[0].1);
                possible.push((body, is_first != is_negation(&branches[0].0)));
            }
        }
        self.branches(possible, |walker, (body, test_held)| {
            walker.position.test_held = Some(test_held);
            walker.ps_block(body);
        });
    }

    fn ps_loop(&mut self, variable: &str, values: Vec<Word>, body: &Block) {
        self.unroll(values, |walker, value| {
            walker.scope.set(variable, vec![value]);
            walker.ps_block(body);
        });
    }

    /// Gives each parameter its argument: by name, else by position, else its default.
    fn bind_parameters(&mut self, parameters: &[(String, Option<Expression>)]) {
        let given = self.scope.get(ARGUMENTS).unwrap_or_default();
        let mut positional = given.iter().take_while(|word| !word.is_option());
        for (name, default) in parameters {
            let is_switch =
                matches!(default, Some(Expression::Variable(value)) if value == "false");
            // A parameter's name may be abbreviated.
            let at = given.iter().position(|word| {
                word.is_option() && name.starts_with(&word.text[1..].to_lowercase())
            });
            let argument = match at {
                Some(_) if is_switch => Some(Word::literal("true")),
                Some(at) => given.get(at + 1).cloned(),
                None if is_switch && given.iter().all(Word::is_known) => None,
                None => positional.next().cloned(),
            };
            let value = match (argument, default) {
                (Some(word), _) => vec![word],
                (None, Some(default)) => self.ps_values(default),
                (None, None) => vec![Word::unknown(name)],
            };
            self.scope.set(name, value);
        }
    }

    fn ps_stage(&mut self, stage: &Stage, input: Stream) -> Stream {
        let mut call = Call {
            dialect: Dialect::PowerShell,
            ..Call::default()
        };
        let first_substitution = self.commands.len();
        for element in &stage.elements {
            self.ps_element(element, &input, &mut call.words);
        }
        call.substitutions = first_substitution..self.commands.len();
        for (operator, target) in &stage.redirects {
            let target = Word::join(&self.ps_values(target), " ");
            call.redirects.push(Redirect { operator, target });
        }
        if !stage.is_command || call.words.is_empty() {
            let values = Word::join(&std::mem::take(&mut call.words), "\n");
            if !call.redirects.is_empty() {
                self.launch(call);
            }
            return Stream::of(values);
        }
        call.input = input;
        call.source = word::clip(&command_line(&call.words), 4096);
        self.ps_command(call)
    }

    fn ps_element(&mut self, element: &Expression, input: &Stream, words: &mut Vec<Word>) {
        if let Expression::ScriptBlock(body) = element {
            return self.ps_loop("_", input.items().unwrap_or_default(), body);
        }
        // Each item of `-Include a,b` is a value of the parameter.
        let parameter = words
            .last()
            .filter(|word| word.is_option() && matches!(element, Expression::List(_)))
            .cloned();
        for (at, value) in self.ps_values(element).into_iter().enumerate() {
            if let Some(parameter) = parameter.as_ref().filter(|_| at > 0) {
                words.push(parameter.clone());
            }
            words.push(value);
        }
    }

    fn ps_command(&mut self, mut call: Call) -> Stream {
        if let Some(meant) = self.powershell_aliases.get(&call.words[0].program()) {
            call.words[0] = meant.clone();
        }
        let name = call.words[0].program();
        // It is taken out while it runs, so that it cannot call itself without end.
        if let Some(function) = self.powershell_functions.remove(&name) {
            self.subshell(|walker| {
                walker.scope.set(ARGUMENTS, call.args().to_vec());
                walker.scope.set("args", call.args().to_vec());
                walker.ps_block(&function.body)
            });
            self.powershell_functions.insert(name, function);
            return Stream::default();
        }
        let program = self
            .context
            .catalog
            .find_alias(&name, Dialect::PowerShell)
            .or_else(|| self.program(&name));
        let cmdlet = program
            .map(|program| program.name.clone())
            .unwrap_or_default();
        // These take their paths from the pipeline.
        if matches!(
            cmdlet.as_str(),
            "remove-item" | "move-item" | "copy-item" | "clear-content" | "get-content"
        ) {
            match call.input.items() {
                Some(items) => call.words.extend(items),
                None if call.input.from.is_some() => call.words.push(Word::unknown("input")),
                None => {}
            }
        }
        let input = call.input.text.clone();
        let launched = self.launch(call);
        let Some(arguments) = launched
            .from
            .map(|index| self.commands[index].arguments.clone())
        else {
            return launched;
        };
        if cmdlet == "set-alias" {
            let named = arguments
                .values("-name")
                .chain(&arguments.operands)
                .chain(arguments.values("-value"));
            if let [alias, meant] = named.collect::<Vec<_>>()[..] {
                self.powershell_aliases
                    .insert(alias.program(), meant.clone());
            }
        }
        let text = match cmdlet.as_str() {
            "get-childitem" => Some(children(&arguments).into()),
            "get-item" => Some(Word::join(&paths(&arguments), "\n").into()),
            "join-path" => Some(Word::join(&paths(&arguments), "/").into()),
            "split-path" if !arguments.has("-leaf") => paths(&arguments)
                .first()
                .map(|child| live(format!("{}/..", child.text)).into()),
            // What is picked from a listing is some unknown part of it.
            "where-object" => input.map(|listed| {
                live(
                    listed
                        .text
                        .replace("/*", "/*⟨name⟩*")
                        .replace("/*⟨name⟩**/", "/**/"),
                )
                .into()
            }),
            "select-object" => input,
            _ => launched.text,
        };
        Stream {
            text,
            from: launched.from,
        }
    }

    fn ps_values(&mut self, expression: &Expression) -> Vec<Word> {
        let values = self.nested(|walker| walker.evaluate(expression));
        if self.spend(values.iter().map(|value| value.text.len()).sum()) {
            values
        } else {
            Vec::new()
        }
    }

    fn evaluate(&mut self, expression: &Expression) -> Vec<Word> {
        match expression {
            Expression::Text(text) => vec![live(text.clone())],
            Expression::Variable(name) => self.windows_variable(name),
            Expression::Joined(parts) => {
                let parts: Vec<Word> = parts
                    .iter()
                    .map(|part| Word::join(&self.ps_values(part), " "))
                    .collect();
                vec![live(Word::join(&parts, "").text)]
            }
            Expression::List(items) => items.iter().flat_map(|item| self.ps_values(item)).collect(),
            Expression::Group(block) => self.ps_block(block),
            Expression::ScriptBlock(block) => {
                self.ps_loop("_", Vec::new(), block);
                vec![Word::unknown("block")]
            }
            Expression::Member {
                owner,
                name,
                arguments,
            } => self.member(owner, name, arguments.as_deref()),
            Expression::Type(name) => vec![Word::unknown(name)],
            Expression::Other(parts) => {
                for part in parts {
                    self.ps_values(part);
                }
                vec![Word::unknown("expression")]
            }
        }
    }

    fn member(
        &mut self,
        owner: &Expression,
        name: &str,
        arguments: Option<&[Expression]>,
    ) -> Vec<Word> {
        let owners = self.ps_values(owner);
        let given: Vec<Word> = arguments
            .unwrap_or_default()
            .iter()
            .flat_map(|argument| self.ps_values(argument))
            .collect();
        if PLAIN_MEMBERS.contains(&name) {
            return owners;
        }
        let type_name = if let Expression::Type(type_name) = owner {
            type_name.as_str()
        } else {
            ""
        };
        let known = METHODS
            .iter()
            .find(|(own_type, own_name, _)| *own_type == type_name && *own_name == name);
        match (known, arguments) {
            (Some((_, _, cmdlet)), _) => self.ps_method(
                cmdlet,
                given.first().map(slice::from_ref).unwrap_or_default(),
            ),
            (None, Some(_)) if name == "delete" && given.is_empty() => {
                self.ps_method(&["remove-item"], &owners)
            }
            (None, Some(_)) if name == "delete" => {
                self.ps_method(&["remove-item", "-recurse"], &owners)
            }
            (None, Some(_)) if type_name == "io.path" && name == "combine" => {
                return vec![Word::join(&given, "/")];
            }
            (None, Some(_)) => self.actions.push(crate::Action::new(Kind::Opaque, name)),
            (None, None) if name == "name" => {
                return owners
                    .iter()
                    .map(|owner| owner.with_text(path::name(&owner.text)))
                    .collect();
            }
            (None, None) => {}
        }
        vec![Word::unknown(name)]
    }

    fn ps_method(&mut self, cmdlet: &[&str], targets: &[Word]) {
        let words: Vec<Word> = cmdlet
            .iter()
            .copied()
            .map(Word::literal)
            .chain(targets.iter().cloned())
            .collect();
        let source = word::clip(&command_line(&words), 4096);
        self.launch(Call {
            words,
            source,
            dialect: Dialect::PowerShell,
            ..Call::default()
        });
    }
}

/// Whether a condition is one operator before one value, as `-not (…)` is.
fn is_negation(condition: &Block) -> bool {
    let [Statement::Pipeline(stages)] = condition.as_slice() else {
        return false;
    };
    matches!(stages[..], [Stage { ref elements, .. }] if matches!(&elements[..], [Expression::Other(terms)] if terms.len() == 1))
}

fn paths(arguments: &Arguments) -> Vec<Word> {
    let named = arguments
        .values("-path")
        .chain(arguments.values("-childpath"));
    named.chain(&arguments.operands).cloned().collect()
}

/// What `Get-ChildItem` lists, as patterns.
fn children(arguments: &Arguments) -> Word {
    let mut folders = paths(arguments);
    let mut names: Vec<Word> = arguments.values("-include").cloned().collect();
    // The second operand is a filter.
    if names.is_empty() && arguments.operands.len() == 2 && folders[1].glob {
        names.push(folders.remove(1));
    }
    if folders.is_empty() {
        folders.push(Word::literal("."));
    }
    if names.is_empty() {
        names.push(Word::pattern("*"));
    }
    let mut patterns = Vec::new();
    for folder in folders.iter().take(16) {
        for name in names.iter().take(16) {
            let is_whole_pattern = folder.glob && name.text == "*";
            let root = folder.text.trim_end_matches(['*', '/', '\\']);
            patterns.push(if is_whole_pattern {
                folder.clone()
            } else {
                Word::pattern(format!("{root}/**/{}", name.text))
            });
        }
    }
    Word::join(&patterns, "\n")
}
