//! One reading of a line: its state, and the budgets that bound it.
//!
//! A grammar such as `bash` expands each simple command into a [`Call`], and hands it to [`Walker::launch`]. That
//! records the command, adds the actions that the catalogue gives it, and follows it into whatever it starts,
//! which may be another line in another grammar.

mod effects;
mod flow;
mod interpret;
mod launch;
mod limits;
pub mod scope;
mod scripts;
mod unset;
mod wrap;

use std::{collections::BTreeMap, mem, rc::Rc, sync::Arc};

pub use self::{
    launch::{Call, Invocation, Printed},
    limits::analyse,
};
use self::{scope::Scope, scripts::Scripts};
use crate::{
    Action, Analysis, Command, Context, Dialect, Word,
    analysis::Sink,
    bash::{self, syntax},
    catalog::format::Program,
    path,
    readers::git::GitState,
    windows::powershell,
};

const MAX_COMMANDS: usize = 200_000;
/// Bytes of expanded text, beyond a multiple of the line's own length.
const MAX_EXPANSION: usize = 32 << 20;
/// Loops over known words are unrolled, up to this many rounds in all.
const MAX_ROUNDS: usize = 256;

/// What flows through a pipe.
#[derive(Clone, Default)]
pub struct Stream {
    /// The text, where the line shows it.
    pub text: Option<Rc<Word>>,
    /// The command that wrote it.
    pub from: Option<usize>,
}

impl Stream {
    pub fn of(word: Word) -> Self {
        Self {
            text: Some(word.into()),
            from: None,
        }
    }

    /// The output of something that prints nothing.
    pub fn empty() -> Self {
        Self::of(Word::default())
    }

    /// One word for each line.
    pub fn items(&self) -> Option<Vec<Word>> {
        let word = self.text.as_ref()?;
        let lines = word
            .text
            .split(['\n', '\0'])
            .filter(|line| !line.is_empty());
        Some(lines.map(|line| word.with_text(line)).collect())
    }
}

/// What the code around a command says about it.
#[derive(Clone, Copy)]
pub struct Position {
    pub sink: Sink,
    /// The command that must succeed for the current one to run.
    pub follows: Option<usize>,
    /// How many times the enclosing loops are being unrolled.
    pub rounds: usize,
    /// Whether it is in a loop that goes round an unknown number of times.
    pub repeats: bool,
    /// In a branch, whether it runs because the test before it held or because that failed.
    pub test_held: Option<bool>,
}

pub struct Walker {
    pub context: Context,
    pub scope: Scope,
    pub position: Position,
    pub commands: Vec<Command>,
    pub actions: Vec<Action>,
    /// The programs through which the current command is started.
    pub wrappers: Vec<String>,
    pub functions: BTreeMap<String, Rc<bash::Function>>,
    pub powershell_functions: BTreeMap<String, Rc<powershell::Function>>,
    /// Whether a command was started with `&`.
    pub has_background: bool,
    /// Those that a sourced file has defined, which are read as scripts are.
    pub sourced_functions: BTreeMap<String, Rc<bash::Function>>,
    pub powershell_aliases: BTreeMap<String, Word>,
    pub unset: unset::Unset,
    /// Lines that run when the current shell ends.
    pub traps: Vec<String>,
    /// Files that the line itself wrote, by path, in case it goes on to run them. `None` if their text is unknown.
    pub written: BTreeMap<String, Option<Rc<Word>>>,
    /// Links that the line made and paths that it moved things to, each with the path that it stands for.
    pub stand_ins: BTreeMap<String, effects::StandIn>,
    /// Files that the line has looked for, and whether it tested for their absence.
    pub tested_files: BTreeMap<String, bool>,
    /// Whether the current chain has a `cd` to a folder that does not exist.
    pub has_failed_cd: bool,
    pub git: GitState,
    pub scripts: Scripts,
    programs: BTreeMap<String, Option<Arc<Program>>>,
    unclear: Option<String>,
    depth: usize,
    budget: usize,
}

/// Reads a line on the current thread. Large scripts are read only if it `has_room` for them.
fn walk(line: &str, dialect: Dialect, context: Context, has_room: bool) -> Analysis {
    let mut walker = Walker {
        scope: Scope::new(&context),
        context,
        position: Position {
            sink: Sink::Shown,
            follows: None,
            rounds: 1,
            repeats: false,
            test_held: None,
        },
        commands: Vec::new(),
        actions: Vec::new(),
        wrappers: Vec::new(),
        functions: BTreeMap::new(),
        powershell_functions: BTreeMap::new(),
        sourced_functions: BTreeMap::new(),
        powershell_aliases: BTreeMap::new(),
        unset: Default::default(),
        traps: Vec::new(),
        written: BTreeMap::new(),
        stand_ins: BTreeMap::new(),
        tested_files: BTreeMap::new(),
        has_failed_cd: false,
        has_background: false,
        git: GitState::default(),
        scripts: Scripts::new(has_room),
        programs: BTreeMap::new(),
        unclear: None,
        depth: 0,
        budget: MAX_EXPANSION + 16 * line.len(),
    };
    walker.whole_shell(line, dialect, &Stream::default());
    walker.finish()
}

impl Walker {
    fn finish(mut self) -> Analysis {
        flow::mark_unshown_reads(&self.commands, &mut self.actions);
        flow::add_contacts(&self.commands, &mut self.actions);
        let mut analysis = Analysis::default();
        analysis.has_large_script = self.scripts.has_skipped_large_one;
        analysis.has_background = self.has_background;
        analysis.commands = flow::put_listed_first(self.commands, &mut self.actions);
        analysis.actions = self.actions;
        if let Some(why) = self.unclear {
            analysis.mark_unclear(why);
        }
        analysis
    }

    /// Reads all that one shell process would run.
    pub fn whole_shell(&mut self, line: &str, dialect: Dialect, input: &Stream) -> Stream {
        let outer_functions = mem::take(&mut self.functions);
        let output = self.with_traps(|walker| match dialect {
            Dialect::Bash => walker.bash(line, input),
            Dialect::Fish => walker.fish(line, input),
            Dialect::PowerShell => walker.powershell(line),
            Dialect::Cmd => walker.cmd(line),
        });
        if !self.is_in_script() {
            self.visit_uncalled_functions();
        }
        self.functions = outer_functions;
        output
    }

    /// Visits code, and then the traps that it set, while its variables are still known.
    fn with_traps<T: Default>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.traps.len();
        let result = self.nested(visit);
        while self.traps.len() > earlier {
            let trap = self.traps.pop().unwrap_or_default();
            self.bash(&trap, &Stream::default());
        }
        result
    }

    /// Notes that some of the code cannot be read.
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

    /// Visits code one level deeper, if the limits allow.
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
        let mark = self.scope.mark();
        let wrappers = self.wrappers.len();
        let position = self.position;
        let result = self.with_traps(visit);
        self.scope.restore(mark);
        self.wrappers.truncate(wrappers);
        self.position = position;
        result
    }

    /// Visits what `program` starts.
    pub fn through<T: Default>(&mut self, program: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.subshell(|walker| {
            walker.wrappers.push(program.to_owned());
            visit(walker)
        })
    }

    /// Visits branches of which any one, or none, may run. What they change is unknown afterwards.
    pub fn branches<B>(
        &mut self,
        branches: impl IntoIterator<Item = B>,
        mut visit: impl FnMut(&mut Self, B),
    ) {
        let position = self.position;
        let mut changed = Vec::new();
        for branch in branches {
            let mark = self.scope.mark();
            self.with_traps(|walker| visit(walker, branch));
            self.position = position;
            changed.extend(self.scope.revert(mark));
        }
        for name in changed {
            self.scope.forget(&name);
        }
    }

    /// Visits code that may or may not run.
    pub fn perhaps(&mut self, mut visit: impl FnMut(&mut Self)) {
        self.branches([()], |walker, ()| visit(walker));
    }

    /// Visits a loop's body for each value, or once with an unknown one if there are none or too many.
    pub fn unroll(&mut self, mut values: Vec<Word>, mut visit: impl FnMut(&mut Self, Word)) {
        if values.is_empty() || self.position.rounds * values.len() > MAX_ROUNDS {
            values = vec![Word::unknown("item")];
        }
        self.perhaps(|walker| {
            walker.position.rounds *= values.len();
            walker.position.repeats |= values.iter().any(|value| !value.is_known());
            for value in &values {
                visit(walker, value.clone());
            }
        });
    }

    /// A word as a path on this machine, if all of it is known.
    pub fn local_path(&self, dir: Option<&str>, word: &Word) -> Option<String> {
        let path = path::resolve(dir, &word.text)?;
        (!self.scope.is_remote() && !word.glob && crate::word::is_known(&path)).then_some(path)
    }

    /// The text of a file that the line itself wrote.
    pub fn written_file(&self, word: &Word) -> Option<Rc<Word>> {
        if self.written.is_empty() || self.scope.is_remote() {
            return None;
        }
        self.written
            .get(&path::resolve(self.scope.dir().as_deref(), &word.text)?)?
            .clone()
    }

    /// The catalogue's entry for a program, decoded once.
    pub fn program(&mut self, name: &str) -> Option<Arc<Program>> {
        if let Some(known) = self.programs.get(name) {
            return known.clone();
        }
        let found = self.context.catalog.find(name);
        self.programs.insert(name.to_owned(), found.clone());
        found
    }
}
