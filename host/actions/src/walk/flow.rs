//! Follows output through pipes and substitutions.

use std::collections::BTreeSet;

use super::Walker;
use crate::{Action, Command, How, Kind, analysis::Sink, catalog::format::Prints};

/// How many stages of a pipeline are looked along.
const MAX_STAGES: usize = 16;

impl Walker {
    /// The commands before this one in its pipeline, nearest first.
    pub fn upstream(&self, index: usize) -> impl Iterator<Item = &Command> {
        let before = |command: &Command| self.commands.get(command.piped_from?);
        std::iter::successors(before(&self.commands[index]), move |command| {
            before(command)
        })
        .take(MAX_STAGES)
    }

    /// The commands whose output is this one's input, or among its words.
    pub fn feeders(&self, index: usize) -> impl Iterator<Item = &Command> {
        let substituted = &self.commands[self.commands[index].substitutions.clone()];
        self.upstream(index)
            .chain(substituted.iter().take(MAX_STAGES))
    }

    /// Whether a command's input or words come from a listing of all of something.
    pub fn is_fed_a_listing(&self, index: usize) -> bool {
        self.feeders(index)
            .any(|feeder| feeder.prints == Prints::Listing)
    }

    /// The same, with nothing on the way that picks some of its lines.
    pub fn is_fed_a_whole_listing(&self, index: usize) -> bool {
        let picks = |feeder: &Command| {
            feeder.prints == Prints::Lines
                || feeder
                    .code
                    .iter()
                    .any(|code| code.text.contains(['/', '=', '~']))
        };
        self.is_fed_a_listing(index) && !self.feeders(index).any(picks)
    }
}

const MAX_PATTERN: usize = 500;

fn is_read(action: &Action) -> bool {
    matches!(action.kind, Kind::Read | Kind::VariableRead)
}

/// Who reads a command's output.
#[derive(Clone, Copy)]
enum Consumer {
    Nobody,
    One(usize),
    Several,
}

/// Adds a contact with each address that git or a package manager is given.
pub fn add_contacts(commands: &[Command], actions: &mut Vec<Action>) {
    let installers: BTreeSet<usize> = actions
        .iter()
        .filter(|action| action.kind == Kind::PackageInstall)
        .filter_map(|action| action.command)
        .collect();
    for (index, command) in commands.iter().enumerate() {
        let verb = command
            .arguments
            .subcommand
            .iter()
            .chain(command.arguments.operands.iter().map(|word| &word.text))
            .next();
        let is_transfer = command.program == "git"
            && verb.is_some_and(|verb| {
                ["clone", "fetch", "pull", "push", "ls-remote", "submodule"]
                    .contains(&verb.as_str())
            });
        if !is_transfer && !installers.contains(&index) {
            continue;
        }
        let is_address = |text: &&str| {
            (text.contains("://") && !text.contains("file://")) || text.starts_with("git@")
        };
        for address in command
            .words
            .iter()
            .map(|word| word.text.as_str())
            .filter(is_address)
            .take(MAX_STAGES)
        {
            let contact = Action::new(Kind::Connect, crate::path::host(address));
            actions.push(Action {
                command: Some(index),
                is_remote: command.remote,
                ..contact
            });
        }
    }
}

/// Says of each read that does not end up on the screen where it ends up.
pub fn mark_unshown_reads(commands: &[Command], actions: &mut [Action]) {
    let mut consumers = vec![Consumer::Nobody; commands.len()];
    for (index, command) in commands
        .iter()
        .enumerate()
        .filter(|(_, command)| !command.is_wrapper)
    {
        if let Some(from) = command.piped_from {
            consumers[from] = match consumers[from] {
                Consumer::Nobody => Consumer::One(index),
                _ => Consumer::Several,
            };
        }
    }
    let mut may_leak = vec![false; commands.len()];
    for action in actions.iter().filter(|action| !is_read(action)) {
        if let Some(index) = action.command {
            may_leak[index] = true;
        }
    }
    for action in actions
        .iter_mut()
        .filter(|action| is_read(action) && action.how.is_none())
    {
        if let Some(index) = action.command {
            action.how = fate(commands, &consumers, &may_leak, index);
            let next = match consumers[index] {
                Consumer::One(next) => commands[next].pattern.as_ref(),
                _ => None,
            };
            if let Some(pattern) = commands[index].pattern.as_ref().or(next) {
                action
                    .details
                    .push(("pattern", crate::word::clip(pattern, MAX_PATTERN)));
            }
        }
    }

    // Credentials that a tool prints are often meant for another program, as in `gh auth token | docker login`.
    let opaque: BTreeSet<usize> = actions
        .iter()
        .filter(|action| action.kind == Kind::Opaque)
        .filter_map(|action| action.command)
        .collect();
    for action in actions
        .iter_mut()
        .filter(|action| matches!(action.kind, Kind::SecretPrint | Kind::VariableRead))
    {
        let next = |index: &usize| match consumers[*index] {
            Consumer::One(next) => Some(next),
            _ => None,
        };
        let Some(last) = std::iter::successors(action.command, next)
            .take(MAX_STAGES)
            .last()
        else {
            continue;
        };
        let is_echoed = action.kind == Kind::SecretPrint
            && action
                .command
                .is_some_and(|index| echoes_output(&commands[index], commands, &consumers));
        if (commands[last].sink != Sink::Shown && !is_echoed)
            || (Some(last) != action.command && opaque.contains(&last))
        {
            action.how = Some(How::Capture);
        }
    }
}

/// Whether the line shows what a command printed after all, as in `T=$(gh auth token); echo $T`.
fn echoes_output(printer: &Command, commands: &[Command], consumers: &[Consumer]) -> bool {
    let output = crate::Word::unknown(&printer.source).text;
    let output = output.trim_end_matches('⟩');
    commands.iter().zip(consumers).any(|(command, consumer)| {
        let is_shown = command.sink == Sink::Shown
            && command.redirects.is_empty()
            && matches!(consumer, Consumer::Nobody);
        is_shown
            && matches!(command.program.as_str(), "echo" | "printf")
            && command.words.iter().any(|word| word.text.contains(output))
    })
}

/// What becomes of what a command reads; `None` if it may be shown.
fn fate(
    commands: &[Command],
    consumers: &[Consumer],
    may_leak: &[bool],
    mut index: usize,
) -> Option<How> {
    let mut has_whole_lines = true;
    for _ in 0..MAX_STAGES {
        match commands[index].prints {
            Prints::Summary => return Some(How::Quiet),
            Prints::Names if has_whole_lines => return Some(How::Names),
            _ if may_leak[index] => return None,
            Prints::Lines => {}
            _ => has_whole_lines = false,
        }
        index = match (consumers[index], commands[index].sink) {
            (Consumer::One(next), _) => next,
            (Consumer::Nobody, Sink::Variable) => return Some(How::Capture),
            (Consumer::Nobody, Sink::Environment) => return Some(How::Load),
            _ => return None,
        };
    }
    None
}

/// Moves the line's own commands to the front, and corrects every index.
pub fn put_listed_first(commands: Vec<Command>, actions: &mut [Action]) -> Vec<Command> {
    let mut numbered: Vec<(usize, Command)> = commands.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, command)| !command.is_listed);
    let mut new_index = vec![0; numbered.len()];
    for (new, (old, _)) in numbered.iter().enumerate() {
        new_index[*old] = new;
    }
    for action in actions {
        action.command = action.command.map(|old| new_index[old]);
    }
    let listed_count = numbered.partition_point(|(_, command)| command.is_listed);
    let mut sorted = Vec::with_capacity(numbered.len());
    for (_, mut command) in numbered {
        let from = command.piped_from.map(|old| new_index[old]);
        command.piped_from = from.filter(|from| !command.is_listed || *from < listed_count);
        sorted.push(command);
    }
    sorted
}
