//! What `find` and `fd` would match, as patterns, and what they would run on it.

use crate::{
    Action, Kind, Word,
    walk::{Invocation, Printed, Walker},
    word::has_wildcard,
};

/// Roots times names, beyond which the names are dropped and everything counts as matched.
const MAX_PATTERNS: usize = 256;
const MAX_GROUP_DEPTH: usize = 16;
/// The name of whatever has not been touched for some time.
const STALE: &str = "⟨stale⟩";

/// The template with `item` in place of each `slot`.
pub fn fill(template: &[Word], slot: &str, item: &Word) -> Vec<Word> {
    let filled = |word: &Word| Word {
        text: word.text.replacen(slot, &item.text, 16),
        glob: word.glob || item.glob,
    };
    template
        .iter()
        .map(|word| {
            if word.text.contains(slot) {
                filled(word)
            } else {
                word.clone()
            }
        })
        .collect()
}

/// Which files pass the tests so far.
#[derive(Clone)]
enum Matches {
    All,
    /// Those with one of these names. With none, only what holds nothing.
    Named(Vec<String>),
}

impl Matches {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::All, only) | (only, Self::All) => only,
            (Self::Named(one), Self::Named(other))
                if !other.is_empty()
                    && (one.is_empty()
                        || other == [STALE]
                        || other.iter().any(|name| name.ends_with("/*"))) =>
            {
                Self::Named(one)
            }
            (_, later) => later,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Named(one), Self::Named(other)) if one.len() + other.len() <= MAX_PATTERNS => {
                Self::Named([one, other].concat())
            }
            _ => Self::All,
        }
    }
}

/// Reads a `find` expression from left to right.
struct Expression<'a> {
    rest: &'a [Word],
    is_shallow: bool,
    /// Each command to run, with the files that reach it.
    commands: Vec<(Vec<Word>, Matches)>,
    /// What is printed, if any action says so.
    printed: Option<Matches>,
    written: Vec<&'a Word>,
}

impl<'a> Expression<'a> {
    fn take(&mut self) -> Option<&'a Word> {
        let (word, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(word)
    }

    /// Alternatives, up to the end or a `)`. `outer` is what has passed the tests before them.
    fn alternatives(&mut self, outer: &Matches, depth: usize) -> Matches {
        let mut any = Matches::Named(Vec::new());
        let mut current = outer.clone();
        let mut is_negated = false;
        while let Some(word) = self.take() {
            let passing = match word.text.as_str() {
                ")" => break,
                "!" | "-not" => {
                    is_negated = !is_negated;
                    continue;
                }
                "-o" | "-or" | "," => {
                    any = any.or(current);
                    current = outer.clone();
                    continue;
                }
                "(" if depth < MAX_GROUP_DEPTH => self.alternatives(&current, depth + 1),
                primary => self.primary(primary, &current),
            };
            if !std::mem::take(&mut is_negated) {
                current = current.and(passing);
            }
        }
        any.or(current)
    }

    /// One test or action, and the files that pass it.
    fn primary(&mut self, name: &str, reaching: &Matches) -> Matches {
        let value = self.rest.first().map_or("", |word| word.text.as_str());
        match name {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                self.take();
                return Matches::Named(vec![
                    value
                        .trim_start_matches("./")
                        .trim_start_matches("*/")
                        .to_owned(),
                ]);
            }
            "-regex" | "-iregex" => return Matches::Named(super::search::as_globs(value)),
            "-mtime" | "-mmin" | "-atime" | "-amin" | "-ctime" | "-cmin"
                if value.starts_with('+') =>
            {
                return Matches::Named(vec![STALE.to_owned()]);
            }
            // An empty file or folder, or a link, holds nothing.
            "-empty" => return Matches::Named(Vec::new()),
            "-type" | "-xtype" if value == "l" => return Matches::Named(Vec::new()),
            "-maxdepth" => self.is_shallow = value == "1",
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => self.written.extend(self.rest.first()),
            "-print" | "-print0" => {
                self.printed = Some(
                    self.printed
                        .take()
                        .map_or(reaching.clone(), |earlier| earlier.or(reaching.clone())),
                )
            }
            "-delete" => self.commands.push((
                ["rm", "-r", "{}"].map(Word::literal).to_vec(),
                reaching.clone(),
            )),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = self
                    .rest
                    .iter()
                    .take_while(|word| !matches!(word.text.as_str(), ";" | "+"))
                    .count();
                self.commands
                    .push((self.rest[..length].to_vec(), reaching.clone()));
                self.rest = &self.rest[length..];
            }
            _ => {}
        }
        Matches::All
    }
}

fn patterns(roots: &[Word], matches: &Matches, is_shallow: bool) -> Vec<Word> {
    let here = [Word::literal(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    let names = match matches {
        Matches::Named(names) if names.len() * roots.len() <= MAX_PATTERNS => names.clone(),
        _ => vec!["*".to_owned()],
    };
    let between = if is_shallow { "/" } else { "/**/" };
    let mut patterns = Vec::new();
    for root in roots {
        for name in &names {
            let text = format!("{}{between}{name}", root.text.trim_end_matches('/'));
            patterns.push(Word {
                glob: has_wildcard(&text),
                text,
            });
        }
    }
    patterns
}

impl Walker {
    pub(super) fn find(&mut self, invocation: &Invocation) -> Printed {
        let args = invocation.call.args();
        // GNU's and BSD's, alone or run together.
        let is_leading_option = |word: &&Word| {
            word.is_option()
                && word.text[1..]
                    .chars()
                    .all(|letter| "HLPEXdfsx".contains(letter))
        };
        let args = &args[args.iter().take_while(is_leading_option).count()..];
        let is_root = |word: &&Word| !word.is_option() && !matches!(word.text.as_str(), "(" | "!");
        let (roots, rest) = args.split_at(args.iter().take_while(is_root).count());

        let mut expression = Expression {
            rest,
            is_shallow: false,
            commands: Vec::new(),
            printed: None,
            written: Vec::new(),
        };
        let mut matches = expression.alternatives(&Matches::All, 0);
        // A stray `)` must not hide what follows it.
        while !expression.rest.is_empty() {
            matches = expression.alternatives(&Matches::All, 0);
        }
        for file in &expression.written {
            self.act(
                invocation,
                Action::on_path(Kind::Write, file, invocation.dir.as_deref()),
            );
        }
        for (template, reaching) in &expression.commands {
            let found = patterns(roots, reaching, expression.is_shallow);
            self.run_on_each(invocation, template, &found);
        }
        Some(
            Word::join(
                &patterns(
                    roots,
                    &expression.printed.unwrap_or(matches),
                    expression.is_shallow,
                ),
                "\n",
            )
            .into(),
        )
    }

    pub(super) fn fd(&mut self, invocation: &Invocation) -> Printed {
        let arguments = &invocation.arguments;
        let mut names: Vec<String> = arguments
            .values("--extension")
            .map(|extension| format!("*.{}", extension.text))
            .collect();
        if let Some(pattern) = arguments
            .operands
            .first()
            .filter(|word| names.is_empty() && !matches!(word.text.as_str(), "" | "." | ".*"))
        {
            names = if arguments.has("--glob") {
                vec![pattern.text.clone()]
            } else {
                super::search::as_globs(&pattern.text)
            };
        }
        let matches = if names.is_empty() {
            Matches::All
        } else {
            Matches::Named(names)
        };
        let found = patterns(
            arguments.operands.get(1..).unwrap_or_default(),
            &matches,
            false,
        );

        let mut template: Vec<Word> = arguments
            .values("--exec")
            .take_while(|word| word.text != ";")
            .cloned()
            .collect();
        if !template.is_empty() {
            if !template.iter().any(|word| word.text.contains('{')) {
                template.push(Word::literal("{}"));
            }
            self.run_on_each(invocation, &template, &found);
        }
        Some(Word::join(&found, "\n").into())
    }

    fn run_on_each(&mut self, invocation: &Invocation, template: &[Word], found: &[Word]) {
        if found.is_empty() {
            self.act_on(invocation, Kind::Opaque, &Word::join(template, " ").text);
        }
        for item in found {
            self.through(&invocation.name, |walker| {
                walker.launch(invocation.call.inner(fill(template, "{}", item)))
            });
        }
    }
}
