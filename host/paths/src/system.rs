//! The system's own folders, in lower case and without a drive.

/// Shared folders for what nobody means to keep.
pub const SCRATCH: &[&str] = &[
    "/tmp",
    "/var/tmp",
    "/private/tmp",
    "/var/folders",
    "/private/var/folders",
    "/dev/shm",
    "/var/cache",
    "/var/lib/apt/lists",
    "/run/user",
    "/windows/temp",
];
/// The system's own top folders.
pub const TOP_FOLDERS: &[&str] = &[
    "bin",
    "boot",
    "dev",
    "etc",
    "lib",
    "lib32",
    "lib64",
    "libx32",
    "opt",
    "proc",
    "sbin",
    "snap",
    "srv",
    "sys",
    "usr",
    "var",
    "mnt",
    "media",
    "nix",
    "system",
    "library",
    "applications",
    "private",
    "volumes",
    "windows",
    "programdata",
];
/// Where even one file belongs to the system.
pub const DATA: &[&str] = &["/etc", "/usr", "/boot", "/lib", "/var/lib", "/windows"];
/// What is here is made up as it is read, and differs from one process to the next.
pub const VIRTUAL: &[&str] = &["/dev", "/proc", "/sys"];
