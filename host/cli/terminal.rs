//! Talking to a person.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::{Result, ensure};
use similar::TextDiff;

use crate::{home::variables, text};

/// Prints a line. A reader that has gone, as `head` does, is no reason to panic.
macro_rules! out {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stdout(), $($format)*);
    }};
}
pub(super) use out;

fn paint(code: u8, text: impl Display) -> String {
    let has_colour = io::stdout().is_terminal() && variables::NO_COLOR.get().is_none();
    if has_colour {
        format!("\x1b[{code}m{text}\x1b[0m")
    } else {
        text.to_string()
    }
}

pub fn bold(text: impl Display) -> String {
    paint(1, text)
}

/// A verdict or status, padded to `width` and coloured by its weight.
pub fn status(name: &str, width: usize) -> String {
    let colour = match name {
        "deny" | "stop" | "error" | "fault" | "FAIL" => 31,
        "pass" | "allow" | "ok" => 32,
        _ => 33,
    };
    paint(colour, format!("{:width$}", text::one_line(name, 20)))
}

/// Outside text, made printable, with each line indented.
pub fn indented(text: &str, indent: usize) -> String {
    text::printable(text)
        .lines()
        .map(|line| format!("{:indent$}{line}", ""))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1000.0)
}

/// Goes on only if the user says yes, or has said so with `--yes`.
pub fn confirm(question: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask in\nhint: run this in a terminal, or add `--yes`"
    );
    eprint!("{question} [y/N] ");
    io::stderr().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(
        text::messages::YES.contains(&answer.trim().to_lowercase().as_str()),
        "nothing was changed"
    );
    Ok(())
}

/// How one text differs from another, as a unified diff that is safe to print.
pub fn diff(old: &str, new: &str, old_name: &str, new_name: &str) -> String {
    // After a second, a coarser one will do.
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(old, new);
    text::printable(
        diff.unified_diff()
            .header(old_name, new_name)
            .to_string()
            .trim_end(),
    )
}

/// Fails where an agent, and not the user, may be running a command.
pub fn ensure_real(command: &str) -> Result<()> {
    anyhow::ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "`{command}` needs a real terminal\nhint: the user runs it in their own, not the agent"
    );
    Ok(())
}
