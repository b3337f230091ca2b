//! Looks inside scripts and tasks on disk.
//!
//! Such files come from the project, which may be a stranger's. So they have a budget of their own, and whatever
//! goes wrong in one makes that one opaque and leaves the reading of the line as it was.

use std::{collections::BTreeMap, mem, rc::Rc};

use super::{Invocation, Walker, limits};
use crate::{Kind, word};

const MAX_FILE: usize = 1 << 20;
const MAX_FILES: usize = 256;
/// How many scripts deep a chain may go.
const MAX_DEPTH: usize = 12;
/// Bytes of expanded text, for all scripts together.
const MAX_EXPANSION: usize = 8 << 20;
const MAX_LINK: usize = 200;

/// What has been read from the disk, and how deep in it the reading is.
pub struct Scripts {
    /// The commands that led to the current script.
    pub chain: Vec<String>,
    pub has_skipped_large_one: bool,
    /// What is being read, to tell when a script comes back to itself.
    open: Vec<String>,
    files: BTreeMap<String, Option<Rc<str>>>,
    budget: usize,
    has_room: bool,
}

impl Scripts {
    pub fn new(has_room: bool) -> Self {
        Self {
            chain: Vec::new(),
            has_skipped_large_one: false,
            open: Vec::new(),
            files: BTreeMap::new(),
            budget: MAX_EXPANSION,
            has_room,
        }
    }
}

impl Walker {
    pub fn is_in_script(&self) -> bool {
        !self.scripts.chain.is_empty()
    }

    /// The text that a local file would have by now: what the line wrote to it, or else what is on disk.
    pub fn read_file(&mut self, path: &str) -> Option<Rc<str>> {
        if self.scope.is_remote() || !word::is_known(path) {
            return None;
        }
        if let Some(Some(written)) = self.written.get(path) {
            return Some(written.text.as_str().into());
        }
        if let Some(known) = self.scripts.files.get(path) {
            return known.clone();
        }
        if self.scripts.files.len() >= MAX_FILES {
            return None;
        }
        let text = self
            .context
            .machine
            .read(path, MAX_FILE)
            .filter(|text| !text.contains('\0'));
        let text: Option<Rc<str>> = text.map(|text| {
            text.trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .into()
        });
        self.scripts.files.insert(path.to_owned(), text.clone());
        text
    }

    /// The first of these files in `dir` or a folder above it: that folder, and the file's text.
    pub fn find_upwards(&mut self, dir: &str, names: &[&str]) -> Option<(String, Rc<str>)> {
        let mut folder = dir.to_owned();
        loop {
            for name in names {
                if let Some(text) =
                    self.read_file(&format!("{}/{name}", folder.trim_end_matches('/')))
                {
                    return Some((folder, text));
                }
            }
            let parent = crate::path::parent(&folder);
            if parent.len() >= folder.len() {
                return None;
            }
            folder = parent;
        }
    }

    /// Whether a script's text may be parsed on this thread.
    pub fn has_room_for(&mut self, text: &str) -> bool {
        if !self.is_in_script() || limits::is_small(text) {
            return true;
        }
        self.scripts.has_skipped_large_one |= !self.scripts.has_room;
        let fits = self.scripts.has_room
            && limits::substitutions(text) <= limits::MAX_SCRIPT_SUBSTITUTIONS;
        if !fits {
            self.give_up("a script is too large");
        }
        fits
    }

    /// Visits a script that a command runs. `key` tells it from other scripts.
    pub fn inside(&mut self, invocation: &Invocation, key: &str, visit: impl FnOnce(&mut Self)) {
        if self.scripts.open.len() >= MAX_DEPTH || self.scripts.open.iter().any(|open| open == key)
        {
            return self.act_on(invocation, Kind::Opaque, key);
        }
        let is_outermost = !self.is_in_script();
        if is_outermost {
            mem::swap(&mut self.budget, &mut self.scripts.budget);
        }
        let outer_unclear = self.unclear.take();
        let saves = is_outermost.then(|| self.git.clone());
        self.scripts.open.push(key.to_owned());
        self.scripts
            .chain
            .push(word::clip(&invocation.call.source, MAX_LINK));

        visit(self);

        self.scripts.chain.pop();
        self.scripts.open.pop();
        let is_unread = mem::replace(&mut self.unclear, outer_unclear).is_some();
        if let Some(before) = saves {
            mem::swap(&mut self.budget, &mut self.scripts.budget);
            self.git.distrust_saves(&before);
        }
        if is_unread {
            self.act_on(invocation, Kind::Opaque, key);
        }
    }

    /// Visits a function that a sourced file has defined, if the command is one.
    pub(super) fn call_sourced_function(&mut self, invocation: &Invocation) {
        let name = invocation.call.words.first().map_or("", |name| &name.text);
        let Some(function) = self.sourced_functions.get(name).cloned() else {
            return;
        };
        self.inside(invocation, name, |walker| {
            walker.subshell(|walker| {
                let arguments = invocation.call.args().to_vec();
                walker.call_function(&function, Some(arguments), &invocation.call.input)
            });
        });
    }

    /// Visits one step of a task: a bash line in a shell of its own.
    pub fn run_step(&mut self, dir: &str, line: &str) {
        self.subshell(|walker| {
            walker.scope.enter_shell();
            walker.scope.set_dir(Some(dir.to_owned()));
            walker.whole_shell(line, crate::Dialect::Bash, &super::Stream::default())
        });
    }
}
