//! Gives a reading the stack and the time that its text calls for.
//!
//! The bash parser recurses and backtracks. A short text is safe on any thread, and anything bigger gets its own.

use std::{
    panic::{self, AssertUnwindSafe},
    time::Duration,
};

use super::walk;
use crate::{Analysis, Context, Dialect};

const MAX_LENGTH: usize = 16 << 20;
const MAX_SUBSTITUTIONS: usize = 100_000;
pub const MAX_SCRIPT_SUBSTITUTIONS: usize = 4000;
const MAX_TIME: Duration = Duration::from_secs(3);
const MAX_SCRIPT_TIME: Duration = Duration::from_secs(1);

/// The commands and actions of a shell line.
pub fn analyse(line: &str, dialect: Dialect, context: &Context) -> Analysis {
    if line.len() > MAX_LENGTH {
        return unclear(format!(
            "it is longer than the limit of {} MiB",
            MAX_LENGTH >> 20
        ));
    }
    if substitutions(line) > MAX_SUBSTITUTIONS {
        return unclear(format!(
            "it has more than {MAX_SUBSTITUTIONS} substitutions"
        ));
    }
    let first = if is_small(line) {
        panic::catch_unwind(AssertUnwindSafe(|| {
            walk(line, dialect, context.clone(), false)
        }))
        .ok()
    } else {
        walk_apart(line, dialect, context, false)
    };
    let Some(first) = first else {
        return unclear("it is too intricate to read".to_owned());
    };
    if !first.has_large_script {
        return first;
    }
    // If a script is too much, it stays opaque, and what is known of the line still holds.
    walk_apart(line, dialect, context, true).unwrap_or(first)
}

fn walk_apart(
    line: &str,
    dialect: Dialect,
    context: &Context,
    reads_large_scripts: bool,
) -> Option<Analysis> {
    let mut substitutions = substitutions(line);
    let mut time = MAX_TIME;
    if reads_large_scripts {
        substitutions += MAX_SCRIPT_SUBSTITUTIONS;
        time = MAX_SCRIPT_TIME;
    }
    let stack = (32 << 20) + substitutions * (16 << 10) + openers(line).min(100_000) * 1024;
    let line = line.to_owned();
    let own_context = context.clone();
    context.machine.run_bounded(
        stack,
        time,
        Box::new(move || walk(&line, dialect, own_context, reads_large_scripts)),
    )
}

pub fn is_small(text: &str) -> bool {
    text.len() < 2048 && openers(text) < 16
}

pub fn substitutions(text: &str) -> usize {
    memchr::memchr_iter(b'$', text.as_bytes())
        .filter(|at| text[at + 1..].starts_with(['(', '{', '[']))
        .count()
}

fn openers(text: &str) -> usize {
    memchr::memchr3_iter(b'(', b'{', b'[', text.as_bytes()).count()
}

fn unclear(why: String) -> Analysis {
    let mut analysis = Analysis::default();
    analysis.mark_unclear(why);
    analysis
}
