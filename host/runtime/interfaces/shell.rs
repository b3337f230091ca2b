//! The `shell` interface: the commands of a shell line.

use wasm_hook_actions as shell;

use super::wit::shell::{Code, Command, Host, Redirect, Word};
use crate::{event, runtime::state::HostState};

impl HostState {
    fn command_at(&self, index: u32) -> Option<&shell::Command> {
        self.invocation
            .event
            .analysis()
            .listed()
            .get(index as usize)
    }
}

impl Host for HostState {
    fn commands(&mut self) -> Vec<Command> {
        self.invocation
            .event
            .analysis()
            .listed()
            .iter()
            .map(Command::from)
            .collect()
    }

    fn stdin(&mut self, index: u32) -> Option<String> {
        self.command_at(index)?.stdin.as_deref().map(str::to_owned)
    }

    fn inline_code(&mut self, index: u32) -> Vec<Code> {
        let Some(command) = self.command_at(index) else {
            return Vec::new();
        };
        command
            .code
            .iter()
            .map(|code| Code {
                language: code.language.to_owned(),
                text: code.text.clone(),
            })
            .collect()
    }

    fn place(&mut self, index: u32) -> Option<(u32, u32)> {
        let event = &self.invocation.event;
        let (line, shell::Dialect::Bash) = event.tool.as_ref()?.command.as_ref()? else {
            return None;
        };
        let context = shell::Context {
            catalog: event.catalog.get().cloned().unwrap_or_default(),
            ..event::detached_context(Some(event.cwd.clone()))
        };
        let place = shell::place_of(line, index as usize, &context)?;
        // Without the disk, the line may have been read as other commands.
        let is_same = self
            .command_at(index)?
            .source
            .contains(line[place.clone()].split_whitespace().next()?);
        is_same.then_some((place.start as u32, place.end as u32))
    }

    fn unclear(&mut self) -> Option<String> {
        self.invocation.event.analysis().unclear.clone()
    }

    fn parse(&mut self, line: String, dir: Option<String>) -> Result<Vec<Command>, String> {
        let script = shell::analyse(&line, shell::Dialect::Bash, &event::detached_context(dir));
        match &script.unclear {
            Some(why) => Err(why.clone()),
            None => Ok(script.listed().iter().map(Command::from).collect()),
        }
    }
}

impl From<&shell::Word> for Word {
    fn from(word: &shell::Word) -> Self {
        Self {
            text: word.text.clone(),
            known: word.is_known(),
            glob: word.glob,
        }
    }
}

impl From<&shell::Redirect> for Redirect {
    fn from(redirect: &shell::Redirect) -> Self {
        Self {
            operator: redirect.operator.to_owned(),
            target: Word::from(&redirect.target),
        }
    }
}

impl From<&shell::Command> for Command {
    fn from(command: &shell::Command) -> Self {
        Self {
            program: command.program.clone(),
            words: command.words.iter().map(Word::from).collect(),
            flags: command.arguments.flags(),
            wrappers: command.wrappers.clone(),
            env: command.env.clone(),
            redirects: command.redirects.iter().map(Redirect::from).collect(),
            dir: command.dir.clone(),
            remote: command.remote,
            piped_from: command.piped_from.map(|index| index as u32),
            source: command.source.clone(),
        }
    }
}
