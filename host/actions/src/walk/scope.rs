//! Variables and the working directory, with cheap entry to and exit from subshells.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use crate::{Context, Word, path};

/// Names under which the scope keeps what no script can assign directly.
pub const ARGUMENTS: &str = "@";
const DIR: &str = "PWD";

#[derive(Clone)]
struct Variable {
    /// One word, or an array's many.
    value: Rc<[Word]>,
    exported: bool,
    /// How many shells deep it was set.
    level: usize,
}

pub struct Scope {
    variables: BTreeMap<String, Variable>,
    /// The earlier state of each variable that changed, oldest first.
    trail: Vec<(String, Option<Variable>)>,
    /// Every name that has been given a value, known or not.
    ever_set: BTreeSet<String>,
    level: usize,
    /// The level of the outermost shell on the current machine; 0 on the user's own.
    machine: usize,
}

/// A point to which the scope can return.
#[derive(Clone, Copy)]
pub struct Mark {
    trail: usize,
    level: usize,
    machine: usize,
}

impl Scope {
    pub fn new(context: &Context) -> Self {
        let mut scope = Self {
            variables: BTreeMap::new(),
            trail: Vec::new(),
            ever_set: BTreeSet::new(),
            level: 0,
            machine: 0,
        };
        scope.set_dir(context.dir.as_deref().map(path::normalize));
        if let Some(home) = &context.home {
            scope.export(
                "USER",
                Word::literal(home.rsplit(['/', '\\']).next().unwrap_or_default()),
            );
            scope.export("HOME", Word::literal(home));
        }
        scope.export("TMPDIR", Word::literal(&context.temp));
        scope
    }

    pub fn is_remote(&self) -> bool {
        self.machine > 0
    }

    pub fn get(&self, name: &str) -> Option<Rc<[Word]>> {
        let variable = self.variables.get(name)?;
        let visible =
            variable.level == self.level || (variable.exported && variable.level >= self.machine);
        visible.then(|| variable.value.clone())
    }

    pub fn note_set(&mut self, name: &str) {
        if !self.ever_set.contains(name) {
            self.ever_set.insert(name.to_owned());
        }
    }

    pub fn was_ever_set(&self, name: &str) -> bool {
        self.ever_set.contains(name)
    }

    pub fn word(&self, name: &str) -> Word {
        self.get(name).map_or_else(
            || Word::unknown(name),
            |value| value.first().cloned().unwrap_or_default(),
        )
    }

    pub fn set(&mut self, name: &str, value: Vec<Word>) {
        let exported = self
            .variables
            .get(name)
            .is_some_and(|variable| variable.exported);
        self.put(
            name,
            Some(Variable {
                value: value.into(),
                exported,
                level: self.level,
            }),
        );
    }

    pub fn export(&mut self, name: &str, value: Word) {
        self.put(
            name,
            Some(Variable {
                value: [value].into(),
                exported: true,
                level: self.level,
            }),
        );
    }

    pub fn forget(&mut self, name: &str) {
        self.put(name, None);
    }

    fn put(&mut self, name: &str, variable: Option<Variable>) {
        self.note_set(name);
        let earlier = self.swap(name.to_owned(), variable);
        self.trail.push((name.to_owned(), earlier));
    }

    fn swap(&mut self, name: String, variable: Option<Variable>) -> Option<Variable> {
        match variable {
            Some(variable) => self.variables.insert(name, variable),
            None => self.variables.remove(&name),
        }
    }

    pub fn dir(&self) -> Option<String> {
        Some(self.get(DIR)?.first()?.text.clone())
    }

    pub fn set_dir(&mut self, dir: Option<String>) {
        match dir {
            Some(dir) => self.export(DIR, Word::literal(dir)),
            None => self.forget(DIR),
        }
    }

    pub fn change_dir(&mut self, to: &Word) {
        self.export("OLDPWD", self.word(DIR));
        self.set_dir(path::resolve(self.dir().as_deref(), &to.text));
    }

    pub fn mark(&self) -> Mark {
        Mark {
            trail: self.trail.len(),
            level: self.level,
            machine: self.machine,
        }
    }

    /// Starts a shell, which sees only exported variables.
    pub fn enter_shell(&mut self) {
        self.level += 1;
    }

    /// Moves to another machine, where nothing is known but that `~` is a home directory.
    pub fn enter_machine(&mut self) {
        self.enter_shell();
        self.machine = self.level;
        self.export("HOME", Word::literal("~"));
    }

    /// Undoes all since the mark.
    pub fn restore(&mut self, mark: Mark) {
        self.level = mark.level;
        self.machine = mark.machine;
        for (name, earlier) in self.trail.split_off(mark.trail).into_iter().rev() {
            self.swap(name, earlier);
        }
    }

    /// Forgets each variable that had a value at the mark and has been given another, except the directory.
    pub fn doubt_reassignments(&mut self, mark: Mark) {
        let reassigned = self.trail[mark.trail..]
            .iter()
            .filter(|(name, earlier)| earlier.is_some() && !name.ends_with(DIR));
        for name in reassigned.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.forget(&name);
        }
    }

    /// Undoes all since the mark, and returns the names whose values that changes.
    pub fn revert(&mut self, mark: Mark) -> Vec<String> {
        let after: BTreeMap<_, _> = self.trail[mark.trail..]
            .iter()
            .map(|(name, _)| (name.clone(), self.get(name)))
            .collect();
        self.restore(mark);
        after
            .into_iter()
            .filter(|(name, value)| self.get(name) != *value)
            .map(|(name, _)| name)
            .collect()
    }
}
