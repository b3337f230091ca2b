//! Gives up on work that cannot be interrupted.

use std::{sync::mpsc, thread, time::Instant};

use super::os;

/// Runs `work` on its own thread with that much stack. `None` if it is not done by the deadline, or panics.
pub fn run_until<T: Send + 'static>(
    deadline: Instant,
    stack_bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new()
        .stack_size(stack_bytes)
        .spawn(move || {
            os::shield_from_ticks();
            sender.send(os::with_signal_stack(work))
        });
    thread.ok()?;
    receiver
        .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        .ok()
}
