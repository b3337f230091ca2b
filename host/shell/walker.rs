//! The state of one reading of a line, and the budgets that bound it.

use std::{collections::BTreeMap, rc::Rc};

use super::{Command, Dialect, Place, Script, Word, bash::Function, scope::Scope, syntax};

const MAX_COMMANDS: usize = 200_000;
/// Bytes of expanded text, beyond a multiple of the line's own length.
const MAX_EXPANSION: usize = 32 << 20;

/// What flows through a pipe.
#[derive(Clone, Default)]
pub struct Stream {
    /// The text, where the line shows it.
    pub text: Option<Rc<Word>>,
    /// The command that wrote it.
    pub from: Option<u32>,
}

impl Stream {
    pub fn of(word: Word) -> Self {
        Self {
            text: Some(word.into()),
            from: None,
        }
    }

    /// One word for each line.
    pub fn items(&self) -> Option<Vec<Word>> {
        let word = self.text.as_ref()?;
        Some(
            word.text
                .split(['\n', '\0'])
                .filter(|line| !line.is_empty())
                .map(|line| word.with_text(line))
                .collect(),
        )
    }
}

pub struct Walker {
    pub scope: Scope,
    pub commands: Vec<Command>,
    /// The programs through which the current command is started.
    pub wrappers: Vec<String>,
    pub functions: BTreeMap<String, Rc<Function>>,
    /// Lines that run when the current shell ends.
    pub traps: Vec<String>,
    /// Files that the line itself wrote, by path, in case it goes on to run them.
    pub written: BTreeMap<String, Rc<Word>>,
    /// How many times the enclosing loops are being unrolled.
    pub rounds: usize,
    unclear: Option<String>,
    depth: usize,
    budget: usize,
}

pub fn walk(line: &str, dialect: Dialect, place: Place) -> Script {
    let mut walker = Walker {
        scope: Scope::new(place),
        commands: Vec::new(),
        wrappers: Vec::new(),
        functions: BTreeMap::new(),
        traps: Vec::new(),
        written: BTreeMap::new(),
        rounds: 1,
        unclear: None,
        depth: 0,
        budget: MAX_EXPANSION + 16 * line.len(),
    };
    walker.whole_shell(line, dialect, &Stream::default());
    Script {
        commands: walker.commands,
        unclear: walker.unclear,
        ..Script::default()
    }
}

impl Walker {
    /// Reads all that one shell process would run.
    pub fn whole_shell(&mut self, line: &str, dialect: Dialect, input: &Stream) -> Stream {
        if dialect != Dialect::Bash {
            self.nested(|walker| walker.windows(line, dialect));
            return Stream::default();
        }
        let functions = std::mem::take(&mut self.functions);
        let output = self.with_traps(|walker| walker.bash(line, input));
        self.visit_uncalled_functions();
        self.functions = functions;
        output
    }

    /// Visits code, and then the traps that it set, while its variables are still known.
    fn with_traps<T: Default>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.traps.len();
        let result = self.nested(visit);
        while let Some(trap) = (self.traps.len() > earlier)
            .then(|| self.traps.pop())
            .flatten()
        {
            self.bash(&trap, &Stream::default());
        }
        result
    }

    pub fn give_up(&mut self, why: impl Into<String>) {
        self.unclear.get_or_insert_with(|| why.into());
    }

    /// Accounts for work on `bytes` of text, and says whether it may go ahead.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes + 1);
        if self.budget == 0 || self.commands.len() >= MAX_COMMANDS {
            self.budget = 0;
            self.give_up("it expands to more text or commands than the limit");
        }
        self.budget > 0
    }

    pub fn nested<T: Default>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > 2 * syntax::MAX_NESTING {
            self.give_up(syntax::too_deep());
            return T::default();
        }
        if !self.spend(0) {
            return T::default();
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        result
    }

    /// Visits code whose variables, directory and wrappers do not outlast it.
    pub fn subshell<T: Default>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, wrappers) = (self.scope.mark(), self.wrappers.len());
        let result = self.with_traps(visit);
        self.scope.restore(mark);
        self.wrappers.truncate(wrappers);
        result
    }

    /// Visits branches of which any one, or none, may run. What they change is unknown afterwards.
    pub fn branches<B>(
        &mut self,
        branches: impl IntoIterator<Item = B>,
        mut visit: impl FnMut(&mut Self, B),
    ) {
        let mut changed = Vec::new();
        for branch in branches {
            let mark = self.scope.mark();
            self.with_traps(|walker| visit(walker, branch));
            changed.extend(self.scope.revert(mark));
        }
        changed.iter().for_each(|name| self.scope.forget(name));
    }

    pub fn written_file(&self, path: &Word) -> Option<Rc<Word>> {
        if self.written.is_empty() || self.scope.is_remote() {
            return None;
        }
        self.written
            .get(&super::word::resolve(
                self.scope.dir().as_deref(),
                &path.text,
            )?)
            .cloned()
    }
}
