//! The C library's clock, replaced so that `Date` follows the host's clock and the user's time zone.

use std::{
    ffi::{c_int, c_void},
    sync::atomic::{AtomicBool, Ordering},
};

use wasm_hook_sdk::bindings::wasm_hook::rule::sys;

/// There is no host to ask while the snapshot is made.
static STARTED: AtomicBool = AtomicBool::new(false);

pub fn start() {
    STARTED.store(true, Ordering::Relaxed);
}

/// wasi-libc's `struct tm`, of which QuickJS reads only the offset.
#[repr(C)]
struct BrokenDownTime {
    calendar: [c_int; 9],
    utc_offset: c_int,
}

#[unsafe(no_mangle)]
extern "C" fn gettimeofday(time: &mut [i64; 2], _: *mut c_void) -> c_int {
    let now = if STARTED.load(Ordering::Relaxed) {
        sys::now()
    } else {
        0
    };
    *time = [now.div_euclid(1000), now.rem_euclid(1000) * 1000];
    0
}

#[unsafe(no_mangle)]
extern "C" fn localtime_r(seconds: &i64, time: *mut BrokenDownTime) -> *mut BrokenDownTime {
    // SAFETY: the caller passes a `struct tm`, which starts with these fields.
    unsafe {
        time.write(BrokenDownTime {
            calendar: [0; 9],
            utc_offset: sys::utc_offset(*seconds),
        })
    };
    time
}

// Only waits ask these, for their timeout, and with one thread nothing waits. The library's own would import two clocks.

#[unsafe(no_mangle)]
extern "C" fn clock_gettime(_: *const c_void, _: *mut c_void) -> c_int {
    -1
}

#[unsafe(no_mangle)]
extern "C" fn __clock_gettime(_: *const c_void, _: *mut c_void) -> c_int {
    -1
}
