//! Linux and macOS.

use std::{
    ffi::CString,
    fs::{
        DirBuilder, File, Metadata, OpenOptions, {self},
    },
    io,
    mem::{
        ManuallyDrop, {self},
    },
    os::unix::{
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command},
    ptr,
    sync::OnceLock,
    time::Duration,
};

use super::{Space, Stamp};

pub const PROGRAM_SUFFIXES: &[&str] = &[""];

pub fn stamp(metadata: &Metadata) -> Stamp {
    let nanoseconds =
        |seconds: i64, part: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(part);
    Stamp {
        inode: metadata.ino(),
        size: metadata.size(),
        modified_ns: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        changed_ns: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
    }
}

/// The permission bits.
pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// Only root may give a file away, and only root needs to.
pub fn copy_owner(from: &Metadata, to: &Path) {
    let _ = std::os::unix::fs::lchown(to, Some(from.uid()), Some(from.gid()));
}

pub fn without_length_limit(path: &Path) -> PathBuf {
    path.to_owned()
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// How much of a file takes room, which is less than its length if it has holes.
pub fn stored_size(metadata: &Metadata) -> u64 {
    metadata.len().min(metadata.blocks() * 512)
}

/// The room on the file system that holds a path.
pub fn space(path: &Path) -> io::Result<Space> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: all zeroes is a valid `statvfs`.
    let mut info: libc::statvfs = unsafe { mem::zeroed() };
    // SAFETY: both pointers are valid for the call.
    if unsafe { libc::statvfs(path.as_ptr(), &mut info) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let block = info.f_frsize as u128;
    Ok(Space {
        free: (info.f_bavail as u128 * block) as u64,
        total: (info.f_blocks as u128 * block) as u64,
    })
}

/// Whether nobody but this user can have written the file.
pub fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
}

/// Whether only root can change it.
pub fn is_administrators(metadata: &Metadata) -> bool {
    metadata.uid() == 0 && metadata.mode() & 0o022 == 0
}

/// Whether the process may map only so much memory, as under `ulimit -v`.
pub fn has_address_space_limit() -> bool {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: the pointer is to a valid `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// Keeps glibc from mapping 64 MiB of heap for each thread.
pub fn share_one_heap() {
    // SAFETY: `mallopt` takes no pointer.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn copy_access(from: &Metadata, to: &File) -> io::Result<()> {
    // Only root may give a file away, and only root needs to.
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()));
    to.set_permissions(from.permissions())
}

/// Makes the program the head of its own process group, out of reach of signals meant for ours.
pub fn own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Whether the program has ended. It is left unreaped, so that its id cannot pass to another process.
pub fn has_exited(child: &mut Child) -> io::Result<bool> {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeroes is a valid `siginfo_t`, which stays so while the program runs.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to that value.
    if unsafe { libc::waitid(libc::P_PID, child.id() as libc::id_t, &mut info, options) } == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(info.si_signo != 0)
}

/// Kills a program started with [`own_group`], and all that it started. It must not have been waited for.
pub fn kill_group(child: &mut Child) {
    // SAFETY: `killpg` touches no memory.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// Writes both streams and ends the process, using only calls that a signal handler may make.
pub fn exit_with(stdout: &[u8], stderr: &[u8], code: u8) -> ! {
    // SAFETY: each pointer is valid for its length.
    unsafe {
        libc::write(1, stdout.as_ptr().cast(), stdout.len());
        libc::write(2, stderr.as_ptr().cast(), stderr.len());
        libc::_exit(code.into())
    }
}

fn handle(signal: libc::c_int, handler: extern "C" fn(libc::c_int)) {
    // SAFETY: all zeroes is a valid `sigaction`, and both handlers in this file are signal-safe.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

fn mask_ticks(how: libc::c_int) {
    // SAFETY: the set is initialised before use.
    unsafe {
        let mut set: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGALRM);
        libc::pthread_sigmask(how, &set, ptr::null_mut());
    }
}

/// Calls `tick` once per period. A timer costs far less to start than a thread.
///
/// # Safety
///
/// `tick` runs in a signal handler, so it must not allocate, lock or unwind.
pub unsafe fn every(period: Duration, tick: fn()) {
    static TICK: OnceLock<fn()> = OnceLock::new();
    extern "C" fn on_alarm(_: libc::c_int) {
        if let Some(tick) = TICK.get() {
            tick();
        }
    }
    TICK.get_or_init(|| tick);
    handle(libc::SIGALRM, on_alarm);
    // The agent may have started us with the signal blocked.
    mask_ticks(libc::SIG_UNBLOCK);
    let period = libc::timeval {
        tv_sec: 0,
        tv_usec: period.subsec_micros() as _,
    };
    // SAFETY: the argument is a valid `itimerval`.
    unsafe {
        libc::setitimer(
            libc::ITIMER_REAL,
            &libc::itimerval {
                it_interval: period,
                it_value: period,
            },
            ptr::null_mut(),
        )
    };
}

/// Keeps ticks from interrupting this thread's socket calls.
pub fn shield_from_ticks() {
    mask_ticks(libc::SIG_BLOCK);
}

/// Calls `crashed` on a signal that would end the process unheard.
/// wasmtime later takes over some of them, and passes on each fault that is not a guest's.
///
/// # Safety
///
/// `crashed` runs in a signal handler, so it must not allocate, lock or unwind.
pub unsafe fn on_crash(crashed: fn()) {
    static CRASHED: OnceLock<fn()> = OnceLock::new();
    extern "C" fn on_signal(_: libc::c_int) {
        if let Some(crashed) = CRASHED.get() {
            crashed();
        }
    }
    CRASHED.get_or_init(|| crashed);
    for signal in [
        libc::SIGABRT,
        libc::SIGBUS,
        libc::SIGSEGV,
        libc::SIGILL,
        libc::SIGTERM,
    ] {
        handle(signal, on_signal);
    }
    // SAFETY: ignoring a signal is always sound. A file-size limit becomes an ordinary write error.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Gives signal handlers a stack of their own, so that one still runs when `work` overflows the thread's.
pub fn with_signal_stack<T>(work: impl FnOnce() -> T) -> T {
    // It must outlast a panic, which would skip taking it back.
    let mut area = ManuallyDrop::new(Vec::<u8>::with_capacity(64 << 10));
    let ours = libc::stack_t {
        ss_sp: area.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: area.capacity(),
    };
    // SAFETY: the area is freed only once it is no longer the thread's signal stack.
    unsafe {
        libc::sigaltstack(&ours, ptr::null_mut());
        let result = work();
        libc::sigaltstack(
            &libc::stack_t {
                ss_flags: libc::SS_DISABLE,
                ..ours
            },
            ptr::null_mut(),
        );
        ManuallyDrop::drop(&mut area);
        result
    }
}
