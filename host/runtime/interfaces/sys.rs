//! The `sys` interface: what every rule may know and do.

use std::path::Path;

use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

use super::wit::sys::Host;
use crate::{agents, home, repository, runtime::state::HostState, secrets::Masker, text};

/// The most text in which labelled secrets are looked for.
const MAX_MASKED: usize = 64 << 10;

fn as_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Host for HostState {
    fn now(&mut self) -> i64 {
        match self.invocation.context.clock {
            Some((instant, _)) => instant.as_millisecond(),
            None => Timestamp::now().as_millisecond(),
        }
    }

    fn utc_offset(&mut self, unix_seconds: i64) -> i32 {
        if let Some((_, offset)) = self.invocation.context.clock {
            return offset.seconds();
        }
        let instant = Timestamp::from_second(unix_seconds).unwrap_or_default();
        TimeZone::system().to_offset(instant).seconds()
    }

    fn home(&mut self) -> Option<String> {
        home::user_dir().as_deref().map(as_text)
    }

    fn own_folder(&mut self) -> String {
        as_text(self.invocation.context.home.path())
    }

    fn hook_files(&mut self) -> Vec<String> {
        agents::hook_files::files()
    }

    fn hook_folders(&mut self) -> Vec<String> {
        agents::hook_files::folders()
    }

    fn git_root(&mut self) -> Option<String> {
        repository::root(self.invocation.event.cwd.as_ref()).map(as_text)
    }

    fn git_branch(&mut self) -> Option<String> {
        repository::branch(self.invocation.event.cwd.as_ref())
    }

    fn rule_name(&mut self) -> String {
        self.invocation.rule.name.clone()
    }

    fn rule_path(&mut self) -> Option<String> {
        self.invocation.rule.path.as_deref().map(as_text)
    }

    fn host_version(&mut self) -> String {
        env!("CARGO_PKG_VERSION").to_owned()
    }

    fn setting(&mut self, name: String) -> Option<String> {
        text::of_json(self.invocation.rule.manifest.settings.0.get(&name)?)
    }

    fn settings(&mut self) -> String {
        Value::from(self.invocation.rule.manifest.settings.0.clone()).to_string()
    }

    fn log(&mut self, level: String, message: String) {
        self.invocation.log(&format!(
            "{}: {}",
            text::clip(&level, 16),
            text::clip(&message, 2000)
        ));
    }

    fn mask(&mut self, text: String, passwords: bool) -> Option<String> {
        // A rule that is not trusted could try guesses at the known values, so it gets a masker without any.
        let masker = Masker::default();
        if !passwords {
            return masker.for_model(&text);
        }
        let clipped = text::clip(&text, MAX_MASKED);
        let masked = if self.invocation.rule.trust.has_grants() {
            self.invocation.event.mask_for_log(&clipped)
        } else {
            masker.for_log(&clipped, &[])
        };
        (masked != text).then_some(masked)
    }

    fn masked_output(&mut self) -> Option<String> {
        agents::output::masked(&self.invocation.event).cloned()
    }
}
