//! The few C functions through which a panic would pull in WASI's streams, terminals and environment.
//!
//! Each import is loaded and linked on every call, so a guest that needs none of them links these instead.
#![cfg(target_family = "wasm")]

use std::{
    ffi::{c_char, c_int, c_void},
    process, ptr, slice,
};

use wasm_hook_sdk::bindings::wasm_hook::rule::sys;

#[unsafe(no_mangle)]
unsafe extern "C" fn write(_: c_int, bytes: *const c_void, length: usize) -> isize {
    log(bytes.cast(), length).cast_signed()
}

fn log(bytes: *const u8, length: usize) -> usize {
    if length > 0 {
        // SAFETY: the caller passes a buffer of that length.
        let bytes = unsafe { slice::from_raw_parts(bytes, length) };
        sys::log("error", &String::from_utf8_lossy(bytes));
    }
    length
}

#[unsafe(no_mangle)]
extern "C" fn getenv(_: *const c_char) -> *const c_char {
    ptr::null()
}

#[unsafe(no_mangle)]
extern "C" fn _Exit(_: c_int) -> ! {
    process::abort()
}

// C's own streams, on which QuickJS prints only when it is about to abort.

#[unsafe(no_mangle)]
extern "C" fn __stdio_write(_: *mut c_void, bytes: *const u8, length: usize) -> usize {
    log(bytes, length)
}

#[unsafe(no_mangle)]
extern "C" fn __stdout_write(_: *mut c_void, bytes: *const u8, length: usize) -> usize {
    log(bytes, length)
}

#[unsafe(no_mangle)]
extern "C" fn __stdio_seek(_: *mut c_void, _: i64, _: c_int) -> i64 {
    -1
}

#[unsafe(no_mangle)]
extern "C" fn __stdio_close(_: *mut c_void) -> c_int {
    0
}
