//! The `verdict` interface: the rule's answer.

use wasmtime::{Result, format_err};

use super::wit::verdict::Host;
use crate::{
    capabilities::EffectGrant,
    runtime::state::HostState,
    text,
    verdict::{Citation, Effect, Objection},
};

impl HostState {
    /// Keeps an effect that holds that many bytes of the guest's text.
    fn add_effect(&mut self, bytes: usize, effect: Effect) -> Result<()> {
        self.invocation.charge(bytes)?;
        self.invocation.effects.push(effect);
        Ok(())
    }
}

impl Host for HostState {
    fn deny(&mut self, reason: String) -> Result<()> {
        self.add_effect(
            reason.len(),
            Effect::Deny(self.invocation.objection(reason)),
        )
    }

    fn ask(
        &mut self,
        reason: String,
        title: Option<String>,
        dialog: Option<bool>,
        timeout_seconds: Option<u32>,
    ) -> Result<()> {
        let objection = Objection {
            title: title.map(|title| text::one_line(&title, 200)),
            dialog,
            timeout_seconds: timeout_seconds.filter(|seconds| *seconds > 0),
            ..self.invocation.objection(reason)
        };
        self.add_effect(objection.reason.len(), Effect::Ask(objection))
    }

    fn cite(&mut self, check: String, command: Option<String>, path: Option<String>) -> Result<()> {
        let command = command.map(|source| self.invocation.event.analysis().with_input(source));
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        self.invocation
            .charge(check.len() + length(&command) + length(&path))?;
        if let Some(Effect::Deny(objection) | Effect::Ask(objection)) =
            self.invocation.effects.last_mut()
        {
            objection.citation = Citation {
                check: Some(check),
                command,
                path,
            };
        }
        Ok(())
    }

    fn allow(&mut self) -> Result<()> {
        self.invocation.require_grant(EffectGrant::Allow)?;
        self.add_effect(0, Effect::Allow)
    }

    fn inject(&mut self, text: String) -> Result<()> {
        self.add_effect(text.len(), Effect::Inject(text))
    }

    fn notice(&mut self, text: String) -> Result<()> {
        self.add_effect(text.len(), Effect::Notice(text))
    }

    fn rewrite(&mut self, changes: String) -> Result<()> {
        self.invocation.require_grant(EffectGrant::Rewrite)?;
        let members = serde_json::from_str(&changes)
            .map_err(|error| format_err!("its rewrite is not a JSON object: {error}"))?;
        self.add_effect(changes.len(), Effect::Rewrite(members))
    }

    fn replace_output(&mut self, text: String) -> Result<()> {
        // Set first, so that a refusal withholds the output.
        self.invocation.is_masking = true;
        self.invocation.require_grant(EffectGrant::ReplaceOutput)?;
        self.add_effect(text.len(), Effect::ReplaceOutput(text))
    }

    fn keep_going(&mut self, reason: String) -> Result<()> {
        self.add_effect(reason.len(), Effect::KeepGoing(reason))
    }

    fn stop(&mut self, reason: String) -> Result<()> {
        self.add_effect(reason.len(), Effect::Stop(reason))
    }
}
