//! Why a rule failed, in words that name the cause and the remedy.

use std::{error::Error, fmt};

use wasmtime::{Trap, component::ResourceTableError};

use crate::{
    capabilities::Refusal,
    rules::{Origin, Rule, Trust},
    text,
};

/// The limit that a rule ran into.
#[derive(Clone, Copy, Debug)]
pub enum Exhausted {
    /// Its own timeout.
    Time,
    /// The whole hook's time.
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

/// A run that gave no answer.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The cause, and a `hint:` line.
    pub message: String,
    /// Whether it failed only because this is a replay.
    pub needs_side_effect: bool,
    /// Whether trusting the rule is the remedy.
    pub lacks_trust: bool,
    /// The manifest line that would have allowed what it tried.
    pub missing_grant: Option<String>,
    /// Whether the rule had set out to replace the output.
    pub was_masking: bool,
}

impl Failure {
    /// `printed` are the lines that the guest wrote before it failed.
    pub fn new(error: &anyhow::Error, rule: &Rule, printed: &[&str]) -> Self {
        let refusal = cause::<Refusal>(error);
        let asks_for_trust = matches!(&rule.code, Err(why) if why.contains(&rule.trust_command()));
        let is_held_back = refusal.is_some_and(|refusal| refusal.line.is_none())
            || matches!(cause(error), Some(Exhausted::UntrustedTime));
        Self {
            message: describe(error, rule, printed),
            lacks_trust: !rule.trust.has_grants() && (asks_for_trust || is_held_back),
            missing_grant: refusal.and_then(|refusal| refusal.line.clone()),
            needs_side_effect: cause::<SideEffect>(error).is_some(),
            was_masking: false,
        }
    }
}

fn cause<T: Error + Send + Sync + 'static>(error: &anyhow::Error) -> Option<&T> {
    error
        .downcast_ref()
        .or_else(|| error.chain().find_map(|cause| cause.downcast_ref()))
}

fn describe(error: &anyhow::Error, rule: &Rule, printed: &[&str]) -> String {
    if let Some(refusal) = cause::<Refusal>(error) {
        let hint = match &refusal.line {
            Some(line) => grant_hint(rule, line),
            None => fix_hint(rule),
        };
        format!("{refusal}\n{hint}")
    } else if let Some(limit) = cause::<Exhausted>(error) {
        describe_limit(*limit, rule)
    } else if let Some(Reported(message)) = cause(error) {
        with_hint(&text::clip(message.trim(), 2000), rule)
    } else if let Some(trap) = cause::<Trap>(error) {
        describe_trap(*trap, rule, printed)
    } else if cause::<SideEffect>(error).is_some() {
        "it needs to write, run a program or use HTTP".to_owned()
    } else if let Some(ResourceTableError::NotPresent) = cause(error) {
        // WASI was handed the handle that stands for every folder that is not granted.
        format!(
            "it may not use files outside its grants\n{}",
            grant_hint(rule, "read = [\"FOLDER/**\"]")
        )
    } else {
        with_hint(&format!("{error:#}"), rule)
    }
}

fn describe_limit(limit: Exhausted, rule: &Rule) -> String {
    let limits = rule.manifest.limits;
    match limit {
        Exhausted::Time => format!(
            "it ran past its timeout of {}\n{}",
            limits.timeout,
            raise_hint(rule, "timeout")
        ),
        Exhausted::Deadline => format!(
            "it was still running at the hook's deadline\n{}",
            fix_hint(rule)
        ),
        Exhausted::UntrustedTime => {
            format!(
                "the second that untrusted rules share ran out\nhint: review it with `{}`",
                rule.trust_command()
            )
        }
        Exhausted::Memory => format!(
            "it needed more than its {} of memory\n{}",
            limits.memory,
            raise_hint(rule, "memory")
        ),
    }
}

fn describe_trap(trap: Trap, rule: &Rule, printed: &[&str]) -> String {
    // A panic's message is the last thing that a guest prints.
    let lines: Vec<&str> = printed
        .iter()
        .copied()
        .filter(|line| !line.starts_with("note:"))
        .collect();
    let panic = text::one_line(&lines[lines.len().saturating_sub(2)..].join(" "), 500);
    match trap {
        Trap::OutOfFuel => format!(
            "it used up its {} fuel\n{}",
            rule.manifest.limits.fuel,
            raise_hint(rule, "fuel")
        ),
        Trap::StackOverflow => format!("it overflowed its stack\n{}", fix_hint(rule)),
        _ if panic.is_empty() => format!("it crashed ({trap})\n{}", fix_hint(rule)),
        _ => format!("it crashed: {panic}\n{}", fix_hint(rule)),
    }
}

/// The message, ending in the general hint unless it has a better one.
fn with_hint(message: &str, rule: &Rule) -> String {
    if message.contains("\nhint:") {
        message.to_owned()
    } else {
        format!("{message}\n{}", fix_hint(rule))
    }
}

/// The user cannot mend a default guard, and the model should not be told to switch it off.
const GUARD_HINT: &str =
    "hint: try a shorter or simpler call; `wasm-hook doctor` checks the guards";

fn fix_hint(rule: &Rule) -> String {
    if rule.is_guard() {
        return GUARD_HINT.to_owned();
    } else if rule.origin == Origin::Named {
        return "hint: fix the rule, or stop naming it".to_owned();
    }
    format!(
        "hint: fix the rule, or switch it off with `wasm-hook disable {}`",
        text::shell_quote(&rule.name)
    )
}

fn raise_hint(rule: &Rule, limit: &str) -> String {
    if rule.is_guard() {
        return GUARD_HINT.to_owned();
    }
    format!("hint: fix the rule, or raise `{limit}` under `[limits]` in its manifest")
}

fn grant_hint(rule: &Rule, line: &str) -> String {
    let Some(manifest) = rule.manifest_path() else {
        return format!(
            "hint: add `{line}` under `[rules.\"{}\".grant]` in `~/.wasm-hook/config.toml`",
            rule.name
        );
    };
    let hint = format!(
        "hint: add `{line}` under `[grant]` in `{}`",
        manifest.display()
    );
    if rule.trust == Trust::Trusted {
        hint
    } else {
        format!("{hint}, then run `{}`", rule.trust_command())
    }
}
