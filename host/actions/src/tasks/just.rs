//! The recipes of a justfile.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Kind, Word,
    catalog::format::Language,
    path,
    walk::{Invocation, Walker},
    word,
};

const NAMES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const MAX_RECIPES: usize = 200;

#[derive(Default)]
struct Justfile<'a> {
    variables: BTreeMap<String, String>,
    aliases: BTreeMap<&'a str, &'a str>,
    recipes: Vec<Recipe<'a>>,
}

struct Recipe<'a> {
    name: &'a str,
    /// Each as written, such as `env="dev"` or `*rest`.
    parameters: Vec<&'a str>,
    /// Each is a name and its arguments.
    dependencies: Vec<Vec<&'a str>>,
    body: Vec<&'a str>,
}

impl Walker {
    pub fn just(&mut self, invocation: &Invocation) {
        // Its expressions and imports are not worked out.
        self.act_on(invocation, Kind::Opaque, &invocation.name);
        let Some(start) = &invocation.dir else { return };
        let found = match invocation.arguments.value("--justfile") {
            Some(file) => self
                .local_path(Some(start), file)
                .and_then(|file| Some((path::parent(&file), self.read_file(&file)?))),
            None => self.find_upwards(start, &NAMES),
        };
        let Some((dir, text)) = found else { return };
        let mut justfile = Justfile::parse(&text);
        let mut words = invocation.arguments.operands.as_slice();
        while let Some((name, value)) = words.first().and_then(word::assignment) {
            justfile.variables.insert(name, value.text);
            words = &words[1..];
        }
        let mut words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        if words.is_empty() {
            words.extend(justfile.recipes.first().map(|recipe| recipe.name));
        }

        self.inside(
            invocation,
            &format!("{dir} just {}", words.join(" ")),
            |walker| {
                let mut done = BTreeSet::new();
                let mut rest = words.as_slice();
                while !rest.is_empty() {
                    rest = &rest[walker.run_recipe(invocation, &justfile, &dir, rest, &mut done)..];
                }
            },
        );
    }

    /// Runs the recipe that the first word names, and returns how many words it took.
    fn run_recipe(
        &mut self,
        invocation: &Invocation,
        justfile: &Justfile,
        dir: &str,
        words: &[&str],
        done: &mut BTreeSet<String>,
    ) -> usize {
        let name = justfile.aliases.get(words[0]).unwrap_or(&words[0]);
        let Some(recipe) = justfile.recipes.iter().find(|recipe| recipe.name == *name) else {
            return 1;
        };
        let (values, taken) = recipe.bind(&words[1..]);
        if done.len() >= MAX_RECIPES || !done.insert(words[..=taken].join(" ")) {
            return 1 + taken;
        }
        for dependency in &recipe.dependencies {
            let value_of = |word: &&str| {
                values
                    .get(word)
                    .or(justfile.variables.get(*word))
                    .cloned()
                    .unwrap_or_else(|| literal(word))
            };
            let arguments: Vec<String> = dependency[1..].iter().map(value_of).collect();
            let words: Vec<&str> = dependency[..1]
                .iter()
                .copied()
                .chain(arguments.iter().map(String::as_str))
                .collect();
            self.nested(|walker| walker.run_recipe(invocation, justfile, dir, &words, done));
        }

        let body = self.fill_in(&recipe.body.join("\n"), |name| {
            values.get(name).or(justfile.variables.get(name))
        });
        if let Some(shebang) = body.strip_prefix("#!") {
            match self.language_of_shebang(shebang) {
                Some(Language::Shell) => self.run_step(dir, &body),
                Some(language) => self.read_code(invocation, language, &body),
                None => {}
            }
        } else {
            for step in body.replace("\\\n", " ").lines() {
                self.run_step(dir, step.trim_start_matches(['@', '-', ' ', '\t']));
            }
        }
        1 + taken
    }

    /// A template with each `{{name}}` filled in.
    pub(super) fn fill_in<'a>(
        &mut self,
        template: &str,
        value_of: impl Fn(&str) -> Option<&'a String>,
    ) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("{{")
            && let Some((name, tail)) = after.split_once("}}")
        {
            let value = value_of(name.trim())
                .cloned()
                .unwrap_or_else(|| Word::unknown(name).text);
            text.push_str(before);
            rest = if self.spend(value.len()) { tail } else { "" };
            text.push_str(&value);
        }
        text + rest
    }
}

impl<'a> Justfile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut justfile = Self::default();
        let mut is_in_recipe = false;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with([' ', '\t']) {
                if let Some(recipe) = justfile.recipes.last_mut().filter(|_| is_in_recipe) {
                    recipe.body.push(line.trim_start());
                }
                continue;
            }
            is_in_recipe = false;
            if line.starts_with(['#', '[']) {
                continue;
            }
            if let Some((name, value)) = line.split_once(":=") {
                if let Some(alias) = name.strip_prefix("alias ") {
                    justfile.aliases.insert(alias.trim(), value.trim());
                } else {
                    justfile.variables.insert(
                        name.trim_start_matches("export ").trim().to_owned(),
                        literal(value),
                    );
                }
            } else if let Some(recipe) = Recipe::parse(line) {
                justfile.recipes.push(recipe);
                is_in_recipe = true;
            }
        }
        justfile
    }
}

impl<'a> Recipe<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (head, tail) = line.split(" #").next()?.rsplit_once(':')?;
        let mut head = head.trim_start_matches('@').split_whitespace();
        let mut dependencies = Vec::new();
        for (at, part) in tail.split(['(', ')']).enumerate() {
            let words = part.split_whitespace().filter(|word| *word != "&&");
            if at % 2 == 1 {
                dependencies.push(words.collect::<Vec<_>>());
            } else {
                dependencies.extend(words.map(|name| vec![name]));
            }
        }
        dependencies.retain(|words| !words.is_empty());
        Some(Self {
            name: head.next()?,
            parameters: head.collect(),
            dependencies,
            body: Vec::new(),
        })
    }

    /// Each parameter's value, and how many of the arguments they take.
    fn bind(&self, arguments: &[&str]) -> (BTreeMap<&'a str, String>, usize) {
        let mut values = BTreeMap::new();
        let mut taken = 0;
        for parameter in &self.parameters {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, "''"));
            let count = if name.starts_with(['*', '+']) {
                arguments.len() - taken
            } else {
                usize::from(taken < arguments.len())
            };
            let value = if count == 0 {
                literal(default)
            } else {
                arguments[taken..taken + count].join(" ")
            };
            values.insert(name.trim_start_matches(['*', '+', '$']), value);
            taken += count;
        }
        (values, taken)
    }
}

/// The text of an expression that is one plain string.
fn literal(expression: &str) -> String {
    let expression = expression.trim();
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        expression
            .strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|text| !text.contains(quote))
    });
    quoted.map_or_else(|| Word::unknown(expression).text, str::to_owned)
}
