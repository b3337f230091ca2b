//! A desktop dialog, shown by a program of the system's. Text goes to it as data, never as script.
//!
//! Each system's file knows its own program: zenity or kdialog, osascript, or Windows Forms. For example, on a
//! GNOME desktop a question starts zenity, whose bar counts down. Only its button for allowing lets the call
//! through; Esc and expiry both deny.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "linux.rs")]
mod desktop;

use std::{
    io::{Read, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::system::os;

pub struct Question {
    pub title: String,
    pub body: String,
    pub seconds: u64,
}

/// A program that prints `approval`, and nothing else, if the user allows.
struct Dialog {
    command: Command,
    approval: String,
    /// Given the seconds left, a line for its input that updates the countdown.
    tick: Option<fn(&Question, u64) -> String>,
}

pub fn is_available(project: &Path) -> bool {
    desktop::dialog(
        &Question {
            title: String::new(),
            body: String::new(),
            seconds: 1,
        },
        project,
    )
    .is_some()
}

/// Whether the user allowed; `None` if the dialog did not open, or nobody answered.
pub fn show(question: &Question, project: &Path) -> Option<bool> {
    let Dialog {
        mut command,
        approval,
        tick,
    } = desktop::dialog(question, project)?;
    let mut child = os::own_group(&mut command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let started = Instant::now();
    let mut stdin = child.stdin.take()?;
    let mut shown = None;
    let (updates, lines) = std::sync::mpsc::channel::<String>();
    // A dialog that stops reading must not hold up the deadline.
    thread::spawn(move || {
        lines
            .iter()
            .try_for_each(|line| stdin.write_all(line.as_bytes()))
    });
    let answered = loop {
        let left = question.seconds.saturating_sub(started.elapsed().as_secs());
        let has_exited = os::has_exited(&mut child).ok()?;
        if has_exited || left == 0 {
            break has_exited;
        }
        if let Some(tick) = tick.filter(|_| shown != Some(left)) {
            shown = Some(left);
            // The dialog may have closed just now.
            let _ = updates.send(tick(question, left));
        }
        thread::sleep(Duration::from_millis(20));
    };
    os::kill_group(&mut child);
    child.wait().ok()?;
    let mut printed = String::new();
    child.stdout.take()?.read_to_string(&mut printed).ok()?;
    let allowed = answered && printed.trim() == approval;
    // No person refuses as fast as a program fails to reach the display.
    (allowed || (answered && started.elapsed() > Duration::from_millis(400))).then_some(allowed)
}
