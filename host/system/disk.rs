//! File operations that stay whole when the process is killed, and bounded when a file is hostile.

use std::{
    fs::{
        File, {self},
    },
    io::{
        Read, Write, {self},
    },
    path::{Component, Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{system::os, text, text::units::Size};

/// Reads at most `limit` bytes, and fails rather than cut.
pub fn read_bounded(source: impl Read, limit: Size) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    source.take(limit.0 + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit.0 {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {limit}"),
        ));
    }
    Ok(bytes)
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Reads a regular file; `None` if there is none.
pub fn read(path: &Path, limit: Size) -> Result<Option<Vec<u8>>> {
    let read = || {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_bounded(File::open(path)?, limit)
    };
    match read() {
        Err(error) if is_absence(&error) => Ok(None),
        result => result
            .map(Some)
            .with_context(|| format!("cannot read `{}`", path.display())),
    }
}

/// Reads a text file that a person may have saved; `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let decode =
        |bytes| text::decode(bytes).with_context(|| format!("cannot read `{}`", path.display()));
    read(path, Size::mib(16))?.map(decode).transpose()
}

/// A JSON file that carries its format's version.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

pub const FORMAT_VERSION: u32 = 1;

pub fn check_version(version: u32, path: &Path) -> Result<()> {
    ensure!(
        version == FORMAT_VERSION,
        "`{}` has format version {version}, and this wasm-hook reads version {FORMAT_VERSION}\nhint: update wasm-hook",
        path.display()
    );
    Ok(())
}

pub fn load_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(text) = read_text(path)? else {
        return Ok(None);
    };
    let damaged = || format!("`{}` is damaged; repair or delete it", path.display());
    let file: Versioned<serde_json::Value> = serde_json::from_str(&text).with_context(damaged)?;
    check_version(file.version, path)?;
    serde_json::from_value(file.contents).with_context(damaged)
}

pub fn save_json(path: &Path, contents: &impl Serialize, sync: Sync) -> Result<()> {
    replace(
        path,
        &serde_json::to_vec_pretty(&Versioned {
            version: FORMAT_VERSION,
            contents,
        })?,
        sync,
    )
}

/// Whether a write waits for the disk, and so survives a power cut as well as a kill.
#[derive(Clone, Copy, PartialEq)]
pub enum Sync {
    Wait,
    Skip,
}

const DRAFT_PREFIX: &str = ".wasm-hook-";
const DRAFT_SUFFIX: &str = ".tmp";
/// A draft that is this old is abandoned even if no lock can show it.
const MAX_DRAFT_AGE: Duration = Duration::from_secs(60);

/// The file that [`replace`] writes for this path: where it leads, if it is a symlink.
pub fn destination(path: &Path) -> PathBuf {
    let dangling = || fs::read_link(path).map(|target| path.with_file_name("").join(target));
    fs::canonicalize(path)
        .or_else(|_| dangling())
        .unwrap_or_else(|_| path.to_owned())
}

/// Removes the drafts that [`replace`] left in a folder when its process was killed.
pub fn remove_abandoned_drafts(folder: &Path) {
    for path in children(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_SUFFIX) && is_abandoned(&path) {
            // What stays is tried again next time.
            let _ = fs::remove_file(&path);
        }
    }
}

fn is_abandoned(draft: &Path) -> bool {
    let Some(metadata) = fs::symlink_metadata(draft)
        .ok()
        .filter(fs::Metadata::is_file)
    else {
        return false;
    };
    let Ok(file) = File::open(draft) else {
        return false;
    };
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    let is_old = age.is_some_and(|age| age > MAX_DRAFT_AGE);
    match file.try_lock() {
        // An empty draft may be so new that its writer has yet to lock it.
        Ok(()) => metadata.len() > 0 || is_old,
        Err(fs::TryLockError::WouldBlock) => false,
        Err(fs::TryLockError::Error(_)) => is_old,
    }
}

/// Names for drafts, which [`remove_abandoned_drafts`] knows.
pub fn draft_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(DRAFT_PREFIX).suffix(DRAFT_SUFFIX);
    builder
}

/// A new private file, to be renamed into place once it is whole.
pub fn draft_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    let draft = draft_names().tempfile_in(os::without_length_limit(folder))?;
    // The lock ends with this process, and so tells a draft in use from an abandoned one. Not every disk has locks.
    let _ = draft.as_file().try_lock();
    Ok(draft)
}

/// Replaces a file in one step. A symlink and the old permissions stay; a new file is private.
pub fn replace(path: &Path, bytes: &[u8], sync: Sync) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = destination(path);
        let folder = path.parent().unwrap_or(Path::new("."));
        os::create_private_dir(folder)?;
        let mut draft = draft_in(folder)?;
        draft.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            os::copy_access(&old, draft.as_file())?;
        }
        if sync == Sync::Wait {
            draft.as_file().sync_all()?;
        }
        draft.persist(os::without_length_limit(&path))?;
        Ok(())
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}

/// Runs `make`, and if that finds its folder missing, makes the folder and runs it again.
pub fn in_private_folder<T>(folder: &Path, make: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match make() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            os::create_private_dir(folder)?;
            make()
        }
        result => result,
    }
}

/// Opens a file for appending, making it and its folder private if they are new.
pub fn append(path: &Path) -> io::Result<File> {
    let open = || {
        os::private_file()
            .append(true)
            .read(true)
            .create(true)
            .open(path)
    };
    in_private_folder(path.parent().unwrap_or(Path::new(".")), open)
}

/// Takes the lock that guards `path`, until the returned file is dropped or the process ends.
pub fn lock(path: &Path, deadline: Instant) -> Result<File> {
    lock_with(File::try_lock, path, deadline)
}

/// Takes that lock together with any others who only share it.
pub fn lock_shared(path: &Path, deadline: Instant) -> Result<File> {
    lock_with(File::try_lock_shared, path, deadline)
}

fn lock_with(
    try_lock: fn(&File) -> Result<(), fs::TryLockError>,
    path: &Path,
    deadline: Instant,
) -> Result<File> {
    let lock = path.with_added_extension("lock");
    let file = append(&lock).with_context(|| format!("cannot write `{}`", lock.display()))?;
    loop {
        match try_lock(&file) {
            Err(fs::TryLockError::WouldBlock) if Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(1))
            }
            result => {
                return result
                    .map(|()| file)
                    .with_context(|| format!("cannot lock `{}`", path.display()));
            }
        }
    }
}

/// Takes that lock for a command that a person is waiting on.
pub fn lock_briefly(path: &Path) -> Result<File> {
    lock(path, Instant::now() + Duration::from_secs(10))
}

/// The entries of a folder, sorted; none if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// Removes `.` and `..` without asking the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                result.pop();
            }
            _ => result.push(part),
        }
    }
    result
}

/// Where a path that exists really leads. On Windows it is spelled as people do, however long, so that paths compare.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(path)?;
    let plain = real.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
    match plain.filter(|plain| wasm_hook_actions::path::has_drive(plain)) {
        Some(plain) => Ok(plain.into()),
        None => Ok(real),
    }
}

/// Where a path really leads, following symlinks as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = normalize(path);
    canonical(&path).unwrap_or_else(|_| {
        let above: Vec<&Path> = path.ancestors().skip(1).collect();
        let existing = &above[above.partition_point(|folder| !folder.exists())..];
        let real = existing
            .iter()
            .find_map(|known| Some(canonical(known).ok()?.join(path.strip_prefix(known).ok()?)));
        real.unwrap_or_else(|| path.clone())
    })
}

/// The same for the folder that a path is in. If the path itself is a link, that is not followed.
pub fn resolve_folder_of(path: &Path) -> PathBuf {
    let path = normalize(path);
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolve(folder).join(name),
        _ => path,
    }
}
