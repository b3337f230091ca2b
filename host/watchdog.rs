//! The clock that ends runaway rules, and the last words that keep a dying hook from letting a tool run.

use std::{
    ptr,
    sync::{
        Once, OnceLock,
        atomic::{AtomicPtr, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{os, reply::Reply};

const TICK: Duration = Duration::from_millis(20);

/// Replies made in advance, because a signal handler cannot make one.
pub struct LastWords {
    pub deadline: Instant,
    pub late: Reply,
    pub crashed: Reply,
}

static LAST_WORDS: AtomicPtr<LastWords> = AtomicPtr::new(ptr::null_mut());
static ENGINE: OnceLock<wasmtime::Engine> = OnceLock::new();

fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| os::every(TICK, tick));
}

fn tick() {
    ENGINE.get().inspect(|engine| engine.increment_epoch());
    if let Some(words) = last_words().filter(|words| Instant::now() >= words.deadline) {
        say(&words.late);
    }
}

fn last_words() -> Option<&'static LastWords> {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    unsafe { LAST_WORDS.load(Ordering::Acquire).as_ref() }
}

fn say(reply: &Reply) -> ! {
    os::exit_with(reply.stdout.as_bytes(), reply.stderr.as_bytes(), reply.code)
}

/// From now on, the process ends with one of these replies if it is late or crashes.
pub fn prepare(words: LastWords) {
    if LAST_WORDS.swap(Box::into_raw(Box::new(words)), Ordering::AcqRel).is_null() {
        os::on_crash(|| say(last_words().map_or(&Reply::default(), |words| &words.crashed)));
        start();
    }
}

/// From now on, a process that is late or crashes says no more, and ends with this code.
pub fn fall_silent(code: u8) {
    let (silence, deadline) =
        (Reply { code, ..Reply::default() }, last_words().map_or_else(Instant::now, |words| words.deadline));
    prepare(LastWords { deadline: deadline.max(Instant::now() + 5 * TICK), late: silence.clone(), crashed: silence });
}

/// Makes running guests look at their deadlines on every tick.
pub fn watch(engine: &wasmtime::Engine) {
    ENGINE.get_or_init(|| engine.clone());
    start();
}

/// Runs `work` on its own thread and gives up on it at the deadline, or if it panics.
pub fn within<T: Send + 'static>(
    deadline: Instant,
    stack: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let spawned = thread::Builder::new().stack_size(stack).spawn(move || {
        os::shield_from_ticks();
        sender.send(os::with_signal_stack(work))
    });
    spawned.ok()?;
    receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
}
