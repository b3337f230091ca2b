//! The recipes of a Makefile. Make always stays opaque too, since implicit rules and functions are not worked out.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Kind, Word,
    walk::{Invocation, Walker},
    word,
};

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const MAX_DEPTH: usize = 16;
const MAX_TARGETS: usize = 500;
/// Bytes of text that expanding variables may go through, for one command.
const MAX_EXPANSION: usize = 2 << 20;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, String>,
    /// Variables from the command line, which the file cannot change.
    overrides: BTreeMap<String, String>,
    rules: BTreeMap<String, Rule>,
    first_target: Option<String>,
    /// The variables that were used without a value.
    undefined: Vec<String>,
    /// Whether an included file was not read, and so could define any.
    is_partial: bool,
    budget: usize,
}

#[derive(Clone, Default)]
struct Rule {
    prerequisites: Vec<String>,
    recipe: Vec<String>,
}

impl Walker {
    pub fn make(&mut self, invocation: &Invocation) {
        self.act_on(invocation, Kind::Opaque, &invocation.name);
        let Some(dir) = invocation.dir.clone() else {
            return;
        };
        let mut makefile = Makefile {
            budget: MAX_EXPANSION,
            ..Makefile::default()
        };
        for (name, value) in [
            ("MAKE", "make"),
            ("RM", "rm -f"),
            ("CURDIR", &dir),
            ("PWD", &dir),
            ("HOME", &self.scope.word("HOME").text),
        ] {
            makefile.variables.insert(name.to_owned(), value.to_owned());
        }
        let mut goals = Vec::new();
        for operand in &invocation.arguments.operands {
            if let Some((name, value)) = word::assignment(operand) {
                makefile.overrides.insert(name, value.text);
            } else {
                goals.push(operand.text.clone());
            }
        }
        for (name, value) in &invocation.call.env {
            makefile.variables.insert(name.clone(), value.text.clone());
        }

        let named = invocation
            .arguments
            .value("--file")
            .map(|file| file.text.as_str());
        let candidates = named.map_or(NAMES.to_vec(), |name| vec![name]);
        if !candidates
            .iter()
            .any(|name| self.include(&mut makefile, &dir, name, 0))
        {
            return;
        }
        // Any of them may be exported to the recipes.
        for name in makefile.variables.keys().chain(makefile.overrides.keys()) {
            self.scope.note_set(name);
        }
        if goals.is_empty() {
            goals.extend(
                makefile
                    .variables
                    .get(".DEFAULT_GOAL")
                    .or(makefile.first_target.as_ref())
                    .cloned(),
            );
        }
        self.inside(
            invocation,
            &format!("{dir} make {}", goals.join(" ")),
            |walker| {
                let mut done = BTreeSet::new();
                for goal in &goals {
                    walker.make_target(&mut makefile, &dir, goal, &mut done);
                }
            },
        );
    }

    /// Adds a file's variables and rules, and says whether there is such a file.
    fn include(&mut self, makefile: &mut Makefile, dir: &str, name: &str, depth: usize) -> bool {
        let path = self.local_path(Some(dir), &Word::literal(name));
        let Some(text) = path
            .filter(|_| depth < MAX_DEPTH)
            .and_then(|path| self.read_file(&path))
        else {
            return false;
        };
        if !makefile.spend(text.len()) {
            return false;
        }
        let text = text.replace("\\\n", " ");
        let mut lines = text.lines();
        let mut targets: Vec<String> = Vec::new();
        let mut conditionals = 0usize;
        while let Some(line) = lines.next() {
            if let Some(step) = line.strip_prefix('\t').filter(|_| !targets.is_empty()) {
                makefile.add_step(&targets, step);
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let line = line
                .trim_start_matches("export ")
                .trim_start_matches("override ");
            let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            match keyword {
                "" | "else" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals += 1,
                "endif" => conditionals = conditionals.saturating_sub(1),
                "define" => {
                    let body: Vec<&str> = lines
                        .by_ref()
                        .take_while(|line| line.trim() != "endef")
                        .collect();
                    makefile.variables.insert(
                        rest.trim_end_matches([' ', '=']).to_owned(),
                        body.join("\n"),
                    );
                }
                // An included env file holds secrets, which must not end up in the words that rules see.
                "include" | "-include" | "sinclude" => {
                    for name in makefile.expand(rest, 0).split_whitespace() {
                        let is_read =
                            !name.contains(".env") && self.include(makefile, dir, name, depth + 1);
                        makefile.is_partial |= !is_read;
                    }
                }
                _ => targets = makefile.add_line(line, conditionals > 0),
            }
        }
        true
    }

    fn exists(&self, dir: &str, file: &str) -> bool {
        let path = crate::path::normalize(&crate::path::join(Some(dir), file));
        let names = self.context.machine.list(&crate::path::parent(&path));
        names.iter().any(|name| name == crate::path::name(&path))
    }

    fn make_target(
        &mut self,
        makefile: &mut Makefile,
        dir: &str,
        target: &str,
        done: &mut BTreeSet<String>,
    ) {
        if done.len() >= MAX_TARGETS || !done.insert(target.to_owned()) {
            return;
        }
        let Some((stem, rule)) = makefile.rule_for(target) else {
            return;
        };
        // A file that exists and depends on nothing is up to date.
        let is_phony = makefile
            .rules
            .get(".PHONY")
            .is_some_and(|phony| phony.prerequisites.iter().any(|name| name == target));
        if rule.prerequisites.is_empty() && !is_phony && self.exists(dir, target) {
            return;
        }
        for prerequisite in &rule.prerequisites {
            self.nested(|walker| {
                walker.make_target(makefile, dir, &prerequisite.replace('%', &stem), done)
            });
        }
        let first = rule.prerequisites.first().cloned().unwrap_or_default();
        for (name, value) in [
            ("@", target.to_owned()),
            ("<", first),
            ("^", rule.prerequisites.join(" ")),
            ("*", stem),
        ] {
            makefile.variables.insert(name.to_owned(), value);
        }
        let mut steps = Vec::new();
        for line in &rule.recipe {
            let expanded = makefile.expand(line, 0);
            steps.extend(expanded.lines().map(|step| {
                step.trim_start_matches(['@', '-', '+', ' ', '\t'])
                    .to_owned()
            }));
        }
        if makefile.rules.contains_key(".ONESHELL") {
            steps = vec![steps.join("\n")];
        }
        self.unset.is_ruled_out |= makefile.is_partial;
        for name in std::mem::take(&mut makefile.undefined) {
            self.note_use(&name);
        }
        for step in steps {
            self.run_step(dir, &step);
        }
    }
}

impl Makefile {
    fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes + 1);
        self.budget > 0
    }

    fn add_step(&mut self, targets: &[String], step: &str) {
        for target in targets {
            if self.spend(step.len()) {
                self.rules
                    .entry(target.clone())
                    .or_default()
                    .recipe
                    .push(step.to_owned());
            }
        }
    }

    /// Reads an assignment or the head of a rule, and returns the rule's targets.
    fn add_line(&mut self, line: &str, is_conditional: bool) -> Vec<String> {
        if let Some((before, value)) = line.split_once('=')
            && !before.trim_end_matches(':').contains(':')
        {
            self.assign(before, value.trim(), is_conditional);
            return Vec::new();
        }
        let Some((head, tail)) = line.split_once(':') else {
            return Vec::new();
        };
        let (prerequisites, step) = tail
            .trim_start_matches(':')
            .split_once(';')
            .unwrap_or((tail, ""));
        let targets: Vec<String> = self
            .expand(head, 0)
            .split_whitespace()
            .take(MAX_TARGETS)
            .map(str::to_owned)
            .collect();
        // A variable for one target only.
        if let Some((before, value)) = prerequisites.split_once('=') {
            self.assign(before, value.trim(), true);
            return Vec::new();
        }
        let prerequisites = self.expand(prerequisites, 0);
        for target in &targets {
            if self.spend(prerequisites.len()) {
                let rule = self.rules.entry(target.clone()).or_default();
                rule.prerequisites
                    .extend(prerequisites.split_whitespace().map(str::to_owned));
            }
            if self.first_target.is_none() && !target.starts_with('.') && !target.contains('%') {
                self.first_target = Some(target.clone());
            }
        }
        self.add_step(&targets, step);
        targets
    }

    fn assign(&mut self, name_and_operator: &str, value: &str, is_conditional: bool) {
        let name = name_and_operator
            .trim_end_matches([':', '?', '+', '!'])
            .trim();
        let value = match (name_and_operator.chars().last(), self.variables.get(name)) {
            (Some('?'), Some(_)) => return,
            _ if is_conditional => Word::unknown(name).text,
            (Some('!'), _) => Word::unknown(name).text,
            (Some('+'), Some(earlier)) => format!("{earlier} {value}"),
            (Some(':'), _) => self.expand(value, 0).replace('$', "$$"),
            _ => value.to_owned(),
        };
        if self.spend(value.len()) {
            self.variables.insert(name.to_owned(), value);
        }
    }

    /// The rule for a target, and what its `%` stands for.
    fn rule_for(&self, target: &str) -> Option<(String, Rule)> {
        if let Some(rule) = self.rules.get(target) {
            return Some((String::new(), rule.clone()));
        }
        self.rules
            .iter()
            .take(MAX_TARGETS)
            .find_map(|(pattern, rule)| {
                let (start, end) = pattern.split_once('%').filter(|_| pattern != "%")?;
                Some((
                    target.strip_prefix(start)?.strip_suffix(end)?.to_owned(),
                    rule.clone(),
                ))
            })
    }

    /// The text with its variables filled in. What cannot be known becomes an unknown word.
    fn expand(&mut self, mut rest: &str, depth: usize) -> String {
        if depth > MAX_DEPTH || !self.spend(rest.len()) {
            return Word::unknown("make").text;
        }
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (reference, tail) = split_reference(after);
            rest = tail;
            if reference == "$" {
                text.push('$');
            } else if let Some(line) = reference.strip_prefix("shell ") {
                text.push_str(&format!("$({})", self.expand(line, depth + 1)));
            } else if let Some(value) = self
                .overrides
                .get(reference)
                .or(self.variables.get(reference))
                .cloned()
            {
                text.push_str(&self.expand(&value, depth + 1));
            } else {
                if word::name_length(reference) == reference.len()
                    && self.undefined.len() < MAX_TARGETS
                {
                    self.undefined.push(reference.to_owned());
                }
                text.push_str(&Word::unknown(reference).text);
            }
        }
        text + rest
    }
}

/// What a `$` refers to, and the text after that.
fn split_reference(after_dollar: &str) -> (&str, &str) {
    let Some(inside) = after_dollar.strip_prefix(['(', '{']) else {
        return after_dollar.split_at(after_dollar.ceil_char_boundary(1));
    };
    let mut depth = 1;
    let end = inside.find(|c| {
        depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
        depth == 0
    });
    end.map_or((inside, ""), |end| (&inside[..end], &inside[end + 1..]))
}
