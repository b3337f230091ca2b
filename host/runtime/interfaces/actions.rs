//! The `actions` interface: what the call would do. A handle is an index into the event's analysis.

use wasm_hook_actions::{self as actions, Word, path};
use wasmtime::{Result, component::Resource, format_err};

use super::wit::actions::{Action, GivenOption, Host, HostAction, HostInvocation, Invocation};
use crate::runtime::state::HostState;

/// What a handle counts against the rule's memory, since wasmtime keeps a table of them.
const HANDLE_BYTES: usize = 32;

impl HostState {
    fn action(&self, handle: &Resource<Action>) -> Result<&actions::Action> {
        let all = &self.invocation.event.analysis().actions;
        all.get(handle.rep() as usize)
            .ok_or_else(|| format_err!("there is no such action"))
    }

    fn parsed(&self, handle: &Resource<Invocation>) -> Result<&actions::Command> {
        let all = &self.invocation.event.analysis().commands;
        all.get(handle.rep() as usize)
            .ok_or_else(|| format_err!("there is no such command"))
    }
}

impl Host for HostState {
    fn all(&mut self) -> Result<Vec<Resource<Action>>> {
        let count = self.invocation.event.analysis().actions.len();
        self.invocation.charge(count * HANDLE_BYTES)?;
        Ok((0..count as u32).map(Resource::new_own).collect())
    }

    fn is_read_only(&mut self) -> Result<bool> {
        Ok(self.invocation.event.analysis().is_read_only())
    }

    fn invocation_at(&mut self, index: u32) -> Result<Option<Resource<Invocation>>> {
        self.invocation.charge(HANDLE_BYTES)?;
        let exists = (index as usize) < self.invocation.event.analysis().commands.len();
        Ok(exists.then(|| Resource::new_own(index)))
    }

    fn resolve(&mut self, given: String) -> Result<String> {
        let dir = path::normalize(&self.invocation.event.cwd);
        Ok(path::normalize(&path::join(Some(&dir), &given)))
    }
}

impl HostAction for HostState {
    fn kind(&mut self, handle: Resource<Action>) -> Result<String> {
        Ok(self.action(&handle)?.kind.name().to_owned())
    }

    fn target(&mut self, handle: Resource<Action>) -> Result<String> {
        Ok(self.action(&handle)?.target.clone())
    }

    fn is_pattern(&mut self, handle: Resource<Action>) -> Result<bool> {
        Ok(self.action(&handle)?.is_pattern)
    }

    fn is_tree(&mut self, handle: Resource<Action>) -> Result<bool> {
        Ok(self.action(&handle)?.is_tree)
    }

    fn is_remote(&mut self, handle: Resource<Action>) -> Result<bool> {
        Ok(self.action(&handle)?.is_remote)
    }

    fn command(&mut self, handle: Resource<Action>) -> Result<Option<u32>> {
        Ok(self.action(&handle)?.command.map(|index| index as u32))
    }

    fn details(&mut self, handle: Resource<Action>) -> Result<Vec<(String, String)>> {
        Ok(self.action(&handle)?.all_details())
    }

    fn drop(&mut self, _: Resource<Action>) -> Result<()> {
        Ok(())
    }
}

impl HostInvocation for HostState {
    fn program(&mut self, handle: Resource<Invocation>) -> Result<String> {
        Ok(self.parsed(&handle)?.program.clone())
    }

    fn subcommand(&mut self, handle: Resource<Invocation>) -> Result<Vec<String>> {
        Ok(self.parsed(&handle)?.arguments.subcommand.clone())
    }

    fn options(&mut self, handle: Resource<Invocation>) -> Result<Vec<GivenOption>> {
        Ok(self
            .parsed(&handle)?
            .arguments
            .options
            .iter()
            .map(GivenOption::from)
            .collect())
    }

    fn operands(&mut self, handle: Resource<Invocation>) -> Result<Vec<String>> {
        Ok(Word::texts(&self.parsed(&handle)?.arguments.operands))
    }

    fn source(&mut self, handle: Resource<Invocation>) -> Result<String> {
        Ok(self.parsed(&handle)?.source.clone())
    }

    fn chain(&mut self, handle: Resource<Invocation>) -> Result<Vec<String>> {
        Ok(self.parsed(&handle)?.chain.clone())
    }

    fn drop(&mut self, _: Resource<Invocation>) -> Result<()> {
        Ok(())
    }
}

impl From<&actions::GivenOption> for GivenOption {
    fn from(option: &actions::GivenOption) -> Self {
        Self {
            name: option.name.clone(),
            names: option.names(),
            values: Word::texts(&option.values),
        }
    }
}
