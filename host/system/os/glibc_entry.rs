//! The entry point under glibc, where starting up as Rust usually does takes a tenth of a call.
//!
//! Rust reads `/proc/self/maps` for its message on a stack overflow, which the hook replaces with a deny.
//! The rest of what it does is done here.

use std::{
    ffi::c_int,
    io::{self, Write},
    panic,
};

use wasm_hook::cli::{self, ExitStatus};

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: these calls take no pointer but to a literal, and no other thread exists yet.
    unsafe {
        // A file that got the number of a closed stream would have the reply written into it.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1
                && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) == -1
            {
                return ExitStatus::Undelivered.code().into();
            }
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
    let status = panic::catch_unwind(cli::main).unwrap_or(ExitStatus::Panicked);
    let _ = io::stdout().flush();
    // SAFETY: nothing is left to write, so there is no need to run destructors.
    unsafe { libc::_exit(status.code().into()) }
}
