//! The clock that ends runaway rules, and the replies that keep a dying hook from letting a tool run.
//!
//! Most agents run the tool when a hook times out or crashes. So a timer ticks from the start, and on each tick
//! running guests look at their deadlines. If the whole process is late, or gets a fatal signal, it writes a
//! reply that was made in advance, and exits.

use std::{
    ptr,
    sync::{
        Once, OnceLock,
        atomic::{AtomicPtr, Ordering},
    },
    time::{Duration, Instant},
};

use super::{os, reply::Reply};

const TICK: Duration = Duration::from_millis(20);

/// Replies made in advance, because a signal handler cannot make one.
pub struct FallbackReplies {
    /// When the process counts as late.
    pub deadline: Instant,
    pub late: Reply,
    pub crashed: Reply,
}

static REPLIES: AtomicPtr<FallbackReplies> = AtomicPtr::new(ptr::null_mut());
static ENGINE: OnceLock<wasmtime::Engine> = OnceLock::new();

/// From now on, the process ends with one of these replies if it is late or crashes.
pub fn prepare(replies: FallbackReplies) {
    let earlier = REPLIES.swap(Box::into_raw(Box::new(replies)), Ordering::AcqRel);
    if earlier.is_null() {
        // SAFETY: `on_crash` only loads an atomic, writes and exits.
        unsafe { os::on_crash(on_crash) };
        start_ticking();
    }
}

/// From now on, a process that is late or crashes says no more, and ends with this code.
pub fn fall_silent(code: u8) {
    let mut deadline = Instant::now() + 5 * TICK;
    if let Some(replies) = replies() {
        deadline = deadline.max(replies.deadline);
    }
    let silence = Reply {
        code,
        ..Reply::default()
    };
    prepare(FallbackReplies {
        deadline,
        late: silence.clone(),
        crashed: silence,
    });
}

/// Makes running guests look at their deadlines on every tick.
pub fn watch(engine: &wasmtime::Engine) {
    ENGINE.get_or_init(|| engine.clone());
    start_ticking();
}

fn start_ticking() {
    static STARTED: Once = Once::new();
    // SAFETY: `on_tick` only uses atomics, reads the clock, writes and exits.
    STARTED.call_once(|| unsafe { os::every(TICK, on_tick) });
}

fn on_tick() {
    if let Some(engine) = ENGINE.get() {
        engine.increment_epoch();
    }
    if let Some(replies) = replies()
        && Instant::now() >= replies.deadline
    {
        exit_with(&replies.late);
    }
}

fn on_crash() {
    match replies() {
        Some(replies) => exit_with(&replies.crashed),
        None => exit_with(&Reply::default()),
    }
}

fn replies() -> Option<&'static FallbackReplies> {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    unsafe { REPLIES.load(Ordering::Acquire).as_ref() }
}

fn exit_with(reply: &Reply) -> ! {
    os::exit_with(reply.stdout.as_bytes(), reply.stderr.as_bytes(), reply.code)
}
