//! Reads a catalogue file, and refuses one that could not work as its author meant.

use std::fmt;

use super::{Arity, Effect, Form, MAX_NAME, OptionSpec, Program, Syntax};

/// What is wrong with a file, and where.
#[derive(Debug)]
pub struct Flaw {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl Flaw {
    fn at(text: &str, offset: usize, message: String) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.matches('\n').count() + 1,
            column: last_line.chars().count() + 1,
            message,
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Flaw {}

/// A string of the file, and what is wrong with it.
type Checked<'a> = Result<(), (&'a str, &'static str)>;

/// The program in a file whose name, without `.toml`, is `name`.
pub fn parse(name: &str, text: &str) -> Result<Program, Flaw> {
    let mut program: Program = toml_edit::de::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        Flaw::at(text, offset, error.message().trim().to_owned())
    })?;
    if program.name.is_empty() {
        program.name = name.to_lowercase();
    }
    if let Err((culprit, why)) = check_program(&program) {
        let quoted = [format!("\"{culprit}\""), format!("'{culprit}'")];
        let offset = quoted
            .iter()
            .find_map(|quoted| text.find(quoted))
            .unwrap_or(0);
        return Err(Flaw::at(text, offset, format!("`{culprit}` {why}")));
    }
    Ok(program)
}

fn require<'a>(holds: bool, culprit: &'a str, why: &'static str) -> Checked<'a> {
    if holds { Ok(()) } else { Err((culprit, why)) }
}

fn check_program(program: &Program) -> Checked<'_> {
    let aliases = program
        .aliases
        .iter()
        .chain(&program.powershell_aliases)
        .chain(&program.cmd_aliases);
    for name in aliases.chain([&program.name]) {
        let is_plain =
            !name.is_empty() && name.len() <= MAX_NAME && !name.contains(['/', '\\', ' ']);
        require(
            is_plain && *name == name.to_lowercase(),
            name,
            "is not a program's name in lower case",
        )?;
    }

    let of_forms = program.forms.iter().flat_map(|form| &form.options);
    let declared = Declared(program.options.iter().chain(of_forms).collect());
    for spec in &declared.0 {
        check_option(spec, program.syntax)?;
    }
    declared.conditions(&program.dry_run)?;
    declared.valued(&program.directory)?;
    for effect in &program.does {
        declared.effect(effect)?;
    }
    for (index, form) in program.forms.iter().enumerate() {
        declared.form(form)?;
        let is_hidden = program.forms[..index]
            .iter()
            .any(|earlier| takes_every_call_of(earlier, form));
        require(
            !is_hidden,
            &form.command,
            "is never reached, as an earlier form takes every such call",
        )?;
    }
    Ok(())
}

fn takes_every_call_of(earlier: &Form, later: &Form) -> bool {
    let conditions = [
        &earlier.with,
        &earlier.with_all,
        &earlier.without,
        &earlier.operand,
        &earlier.unless_operand,
    ];
    let has_no_condition =
        conditions.iter().all(|list| list.is_empty()) && earlier.max_operands.is_none();
    has_no_condition && (earlier.command.is_empty() || earlier.command == later.command)
}

fn check_option(spec: &OptionSpec, syntax: Syntax) -> Checked<'_> {
    for name in spec.names() {
        let has_lead =
            syntax == Syntax::Assignments || (name.len() > 1 && name.starts_with(['-', '/', '+']));
        let is_name = has_lead && !name.contains(['=', ',', '|', '*']);
        require(
            is_name,
            spec.as_str(),
            "is not an option such as `-f --force` or `-o --output=`",
        )?;
        let ignores_case = matches!(syntax, Syntax::Slash | Syntax::Powershell);
        require(
            !ignores_case || name == name.to_lowercase(),
            spec.as_str(),
            "must be in lower case",
        )?;
    }
    Ok(())
}

/// Every option that the file declares.
struct Declared<'a>(Vec<&'a OptionSpec>);

impl<'a> Declared<'a> {
    fn conditions(&self, conditions: &'a [String]) -> Checked<'a> {
        for condition in conditions {
            let name = condition.split('=').next().unwrap_or_default();
            require(
                self.0.iter().any(|spec| spec.is_named(name)),
                condition,
                "is not among the `options`",
            )?;
        }
        Ok(())
    }

    fn valued(&self, names: impl IntoIterator<Item = &'a String>) -> Checked<'a> {
        for name in names {
            let takes_value = self
                .0
                .iter()
                .any(|spec| spec.is_named(name) && spec.arity() != Arity::Flag);
            require(
                takes_value,
                name,
                "is not among the `options` that take a value",
            )?;
        }
        Ok(())
    }

    fn effect(&self, effect: &'a Effect) -> Checked<'a> {
        for conditions in [&effect.with, &effect.without, &effect.tree_with] {
            self.conditions(conditions)?;
        }
        self.valued(effect.option.iter().chain(&effect.filter))?;
        let has_target =
            effect.operands.is_some() || effect.option.is_some() || effect.default.is_some();
        require(
            has_target || !effect.action.is_on_file(),
            effect.action.name(),
            "needs `operands`, `option` or `default`",
        )
    }

    fn form(&self, form: &'a Form) -> Checked<'a> {
        let is_word =
            |word: &str| !word.starts_with('-') && word.split('|').all(|choice| !choice.is_empty());
        require(
            form.command.split_whitespace().all(is_word),
            &form.command,
            "is not a subcommand such as `volume rm|remove`",
        )?;
        for conditions in [&form.with, &form.with_all, &form.without, &form.dry_run] {
            self.conditions(conditions)?;
        }
        for effect in &form.does {
            self.effect(effect)?;
        }
        if let Some(launch) = &form.runs {
            self.valued(launch.option.iter().filter(|option| *option != "--"))?;
        }
        if let Some(code) = &form.code {
            self.valued(code.options.iter().chain(&code.files))?;
        }
        Ok(())
    }
}
