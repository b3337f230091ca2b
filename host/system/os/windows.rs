//! Windows, where a user's profile is private by its inherited access list.

use std::{
    fs::{
        File, Metadata, OpenOptions, {self},
    },
    io::{
        Write, {self},
    },
    os::windows::{ffi::OsStrExt, fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{
        Child, Command, Stdio, {self},
    },
    thread,
    time::Duration,
};

use super::{Space, Stamp};

pub const PROGRAM_SUFFIXES: &[&str] = &[".exe", ".cmd", ".bat"];

pub fn stamp(metadata: &Metadata) -> Stamp {
    const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
    let written = (metadata.last_write_time() as i64 - TICKS_BEFORE_1970).wrapping_mul(100);
    Stamp {
        inode: metadata.creation_time(),
        size: metadata.file_size(),
        modified_ns: written,
        changed_ns: written,
    }
}

/// The permission bits that Unix would have. Only whether a file is read-only is known here.
pub fn mode(metadata: &Metadata) -> u32 {
    match (metadata.is_dir(), metadata.permissions().readonly()) {
        (true, _) => 0o755,
        (false, true) => 0o444,
        (false, false) => 0o644,
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// The path in the form that may be longer than 260 characters. `std` sees to that itself, but `tempfile` does not.
pub fn without_length_limit(path: &Path) -> PathBuf {
    match std::path::absolute(path) {
        Ok(full) if wasm_hook_actions::path::has_drive(&full.to_string_lossy()) => {
            let mut verbatim = std::ffi::OsString::from(r"\\?\");
            verbatim.push(full);
            verbatim.into()
        }
        _ => path.to_owned(),
    }
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

pub fn stored_size(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// The room on the volume that holds a folder.
pub fn space(folder: &Path) -> io::Result<Space> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetDiskFreeSpaceExW(
            folder: *const u16,
            free_to_caller: *mut u64,
            total: *mut u64,
            free: *mut u64,
        ) -> i32;
    }
    let name: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    let mut space = Space { free: 0, total: 0 };
    // SAFETY: the name ends in a zero, and the other pointers are valid or may be null.
    let succeeded = unsafe {
        GetDiskFreeSpaceExW(
            name.as_ptr(),
            &mut space.free,
            &mut space.total,
            std::ptr::null_mut(),
        )
    };
    if succeeded == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(space)
}

pub fn is_own(_: &Metadata) -> bool {
    true
}

/// The access list of `Program Files` sees to that.
pub fn is_administrators(_: &Metadata) -> bool {
    true
}

pub fn has_address_space_limit() -> bool {
    false
}

pub fn share_one_heap() {}

pub fn is_executable(path: &Path) -> bool {
    path.is_file()
}

pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn copy_owner(_: &Metadata, _: &Path) {}

pub fn copy_access(from: &Metadata, to: &File) -> io::Result<()> {
    to.set_permissions(from.permissions())
}

pub fn own_group(command: &mut Command) -> &mut Command {
    const NEW_PROCESS_GROUP: u32 = 0x200;
    const NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(NEW_PROCESS_GROUP | NO_WINDOW)
}

/// The child's handle keeps its id from being reused.
pub fn has_exited(child: &mut Child) -> io::Result<bool> {
    Ok(child.try_wait()?.is_some())
}

pub fn kill_group(child: &mut Child) {
    let tree = ["/F", "/T", "/PID", &child.id().to_string()];
    let _ = Command::new("taskkill")
        .args(tree)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    let _ = child.kill();
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.arg("/c").raw_arg(line);
    command
}

pub fn exit_with(stdout: &[u8], stderr: &[u8], code: u8) -> ! {
    let _ = io::stdout()
        .write_all(stdout)
        .and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(stderr);
    process::exit(code.into())
}

/// Calls `tick` once per period.
///
/// # Safety
///
/// Nothing is required here. On Unix the function runs in a signal handler.
pub unsafe fn every(period: Duration, tick: fn()) {
    thread::spawn(move || {
        loop {
            thread::sleep(period);
            tick();
        }
    });
}

/// Ticks come from a thread here, and interrupt nothing.
pub fn shield_from_ticks() {}

/// There are no signals to catch; the agent's own way to fail closed covers a crash.
///
/// # Safety
///
/// Nothing is required here. On Unix the function runs in a signal handler.
pub unsafe fn on_crash(_: fn()) {}

pub fn with_signal_stack<T>(work: impl FnOnce() -> T) -> T {
    work()
}
