//! Why a rule failed, in words that name the cause and the remedy.

use std::{error::Error, fmt};

use wasmtime::{Trap, component::ResourceTableError};

use crate::{
    capabilities::Refusal,
    rules::{Origin, Rule},
    text,
};

#[derive(Clone, Copy, Debug)]
pub enum Exhausted {
    Time,
    /// The whole hook's time, rather than the rule's.
    Deadline,
    /// The time that a repository's unreviewed rules share.
    UntrustedTime,
    Memory,
}

/// The rule needs to act on the world, and this is a replay.
#[derive(Debug)]
pub struct SideEffect;

/// The error that the rule itself returned.
#[derive(Debug)]
pub struct Reported(pub String);

/// These only mark a cause; [`Failure::new`] puts it in words.
macro_rules! marker_errors {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }

        impl Error for $name {}
    )*};
}

marker_errors!(Exhausted, SideEffect, Reported);

#[derive(Clone, Debug)]
pub struct Failure {
    /// The cause, and a `hint:` line.
    pub message: String,
    pub needs_side_effect: bool,
    /// Whether the rule had set out to replace the output.
    pub was_masking: bool,
}

impl Failure {
    pub fn new(error: &anyhow::Error, rule: &Rule, printed: &[&str]) -> Self {
        fn cause<T: Error + Send + Sync + 'static>(error: &anyhow::Error) -> Option<&T> {
            error.downcast_ref().or_else(|| error.chain().find_map(|cause| cause.downcast_ref()))
        }
        let limits = rule.manifest.limits;
        let raise = |key: &str| format!("hint: fix the rule, or raise `{key}` under `[limits]` in its manifest");
        let fix = match rule.origin {
            Origin::Named => "hint: fix the rule, or stop naming it".to_owned(),
            _ => format!(
                "hint: fix the rule, or switch it off with `wasm-hook disable {}`",
                text::shell_quote(&rule.name)
            ),
        };
        let message = if let Some(refusal) = cause::<Refusal>(error) {
            format!("{refusal}\n{}", refusal.line.as_ref().map_or(fix, |line| grant_hint(rule, line)))
        } else if let Some(exhausted) = cause::<Exhausted>(error) {
            match exhausted {
                Exhausted::Time => format!("it ran past its timeout of {}\n{}", limits.timeout, raise("timeout")),
                Exhausted::Deadline => format!("it was still running at the hook's deadline\n{fix}"),
                Exhausted::UntrustedTime => format!(
                    "the second that untrusted rules share ran out\nhint: review it with `{}`",
                    rule.trust_command()
                ),
                Exhausted::Memory => {
                    format!("it needed more than its {} of memory\n{}", limits.memory, raise("memory"))
                }
            }
        } else if let Some(Reported(message)) = cause(error) {
            let message = text::clip(message.trim(), 2000);
            if message.contains("\nhint:") { message.into_owned() } else { format!("{message}\n{fix}") }
        } else if let Some(trap) = cause::<Trap>(error) {
            // A panic's message is the last thing that a guest prints.
            let last_words: Vec<&str> = printed.iter().copied().filter(|line| !line.starts_with("note:")).collect();
            let last_words = text::one_line(&last_words[last_words.len().saturating_sub(2)..].join(" "), 500);
            match trap {
                Trap::OutOfFuel => format!("it used up its {} fuel\n{}", limits.fuel, raise("fuel")),
                Trap::StackOverflow => format!("it overflowed its stack\n{fix}"),
                _ if last_words.is_empty() => format!("it crashed ({trap})\n{fix}"),
                _ => format!("it crashed: {last_words}\n{fix}"),
            }
        } else if cause::<SideEffect>(error).is_some() {
            "it needs to write, run a program or use HTTP".to_owned()
        } else if matches!(cause(error), Some(ResourceTableError::NotPresent)) {
            format!("it may not use files outside its grants\n{}", grant_hint(rule, "read = [\"FOLDER/**\"]"))
        } else {
            let message = format!("{error:#}");
            if message.contains("\nhint:") { message } else { format!("{message}\n{fix}") }
        };
        Self { message, needs_side_effect: cause::<SideEffect>(error).is_some(), was_masking: false }
    }
}

fn grant_hint(rule: &Rule, line: &str) -> String {
    let Some(manifest) = rule.manifest_path() else {
        return format!("hint: add `{line}` under `[rules.\"{}\".grant]` in `~/.wasm-hook/config.toml`", rule.name);
    };
    let then = if rule.trust == crate::rules::Trust::Trusted {
        String::new()
    } else {
        format!(", then run `{}`", rule.trust_command())
    };
    format!("hint: add `{line}` under `[grant]` in `{}`{then}", manifest.display())
}
