//! Compiled components, kept in the user's private folder.
//!
//! A compiled file is native code, so it is loaded only while it has the very stamp that it had when
//! this program wrote it. No copy, download or edit can reproduce a stamp; all of those are rebuilt.

use std::{
    env,
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use wasmtime::{Engine, component::Component};

use super::engine;
use crate::{
    disk::{self, Sync},
    home::Home,
    os::{self, Stamp},
    rules::source::MAX_COMPONENT,
    tidy, watchdog,
};

pub const MAX_FILES: usize = 10_000;
pub const MAX_BYTES: u64 = 2 << 30;
pub const MAX_COMPILE_TIME: Duration = Duration::from_secs(600);
/// The hidden subcommand that runs [`fill`].
pub const COMPILE_COMMAND: &str = "compile-for-cache";

pub fn folder(home: &Home) -> PathBuf {
    home.cache().join("code")
}

pub fn file(home: &Home, key: &str) -> PathBuf {
    let variant = if *engine::IS_COMPACT { "-compact" } else { "" };
    folder(home).join(format!("{}{variant}-{key}.cwasm", env!("ENGINE_ID")))
}

/// Whether another build of wasm-hook made this file.
pub fn is_stale(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with(env!("ENGINE_ID")) || (name.contains("-embedded-") && !name.contains(env!("GUESTS_ID")))
}

fn seal_of(file: &Path) -> PathBuf {
    file.with_extension("seal")
}

fn is_sealed(file: &Path) -> bool {
    let sealed = || {
        let mut seal = [0; 64];
        let length = File::open(seal_of(file)).ok()?.read(&mut seal).ok()?;
        let stamp = os::stamp(&fs::metadata(file).ok().filter(os::is_own)?);
        Some(postcard::from_bytes::<Stamp>(&seal[..length]).ok()? == stamp)
    };
    sealed() == Some(true)
}

fn open(engine: &Engine, file: &Path) -> Option<Component> {
    // SAFETY: the seal shows that `fill` wrote this file and that nothing has touched it since, and it
    // is only ever replaced by renaming. That does not cover a program that runs as this user and
    // forges both files, which could as well replace the binary.
    is_sealed(file).then(|| unsafe { Component::deserialize_file(engine, file) }.ok()).flatten()
}

pub fn load(
    engine: &Engine,
    file: &Path,
    deadline: Instant,
    bytes: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Component> {
    if let Some(component) = open(engine, file) {
        return Ok(component);
    }
    let bytes = bytes()?;
    if disk::append(&file.with_added_extension("lock")).is_ok() {
        compile_apart(file, &bytes, deadline)?;
        if let Some(component) = open(engine, file) {
            return Ok(component);
        }
    }
    // The cache cannot be written, or the component is invalid and this says how.
    let compiled = watchdog::within(deadline, 8 << 20, move || engine::compile(&bytes));
    let compiled = compiled.with_context(|| {
        format!("it took too long to compile\nhint: make `{}` writable, so that the result is kept", file.display())
    })?;
    let compiled = compiled.map_err(|error| {
        anyhow::anyhow!("it is not a valid component: {error:#}\nhint: build it again with `wasm-hook build`")
    })?;
    // SAFETY: this process has just made these bytes.
    Ok(unsafe { Component::deserialize(engine, compiled) }?)
}

/// Compiles in a process of its own, which goes on if this one runs out of time, and cannot take it down.
fn compile_apart(file: &Path, bytes: &[u8], deadline: Instant) -> Result<()> {
    let spawn = || {
        let mut command = Command::new(env::current_exe()?);
        command.arg(COMPILE_COMMAND).arg(file).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        os::own_group(&mut command).spawn()
    };
    let Ok(mut child) = spawn() else { return Ok(()) };
    // If it died early, its status says so.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(bytes));
    match watchdog::within(deadline, 64 << 10, move || child.wait()) {
        None => bail!("it is still being compiled, which goes on in the background\nhint: try again in a moment"),
        Some(Ok(status)) if status.code().is_none() && !is_sealed(file) => {
            bail!("the compiler died ({status})\nhint: free some memory, or remove the rule")
        }
        Some(_) => Ok(()),
    }
}

/// Compiles the component on stdin into `file`. Of several processes at once, one does the work.
pub fn fill(file: &Path) -> Result<()> {
    let bytes = disk::read_bounded(std::io::stdin(), MAX_COMPONENT)?;
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_embedded =
        || super::EMBEDDED.iter().any(|guest| name.ends_with(&super::embedded_key(*guest)) && guest.bytes() == bytes);
    // A parent that died while writing leaves a shorter component, which may still be valid.
    anyhow::ensure!(
        is_embedded() || name.ends_with(&crate::text::sha256(&bytes)),
        "the input is not the component that was named"
    );
    let deadline = Instant::now() + MAX_COMPILE_TIME;
    let _lock = disk::lock(file, deadline)?;
    if open(&engine::runner(false)?, file).is_some() {
        return Ok(());
    }
    let compiled = watchdog::within(deadline, 8 << 20, move || engine::compile(&bytes))
        .context("it took too long to compile")??;
    tidy::remove(&tidy::surplus(file.parent().unwrap_or(file), MAX_FILES, MAX_BYTES));
    // Neither a link nor loose permissions may carry over from a file that was tampered with.
    tidy::remove(&[file.to_owned()]);
    disk::replace(file, &compiled, Sync::Wait)?;
    disk::replace(&seal_of(file), &postcard::to_stdvec(&Stamp::of(file).context("the file is gone")?)?, Sync::Skip)
}
