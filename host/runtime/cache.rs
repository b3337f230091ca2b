//! Compiled components, kept in the user's private folder.
//!
//! A compiled file is native code, so it is loaded only while it has the very stamp that it had when this program
//! wrote it. That stamp is kept in a second file, its *seal*. No copy, download or edit can reproduce a stamp; all
//! of those are compiled again.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmtime::{Engine, component::Component};

use super::engine::{self, Allocation};
use crate::{
    home::Home,
    rules::{builtin::Bundle, source::MAX_COMPONENT},
    system::{
        deadline::run_until,
        disk::{self, Sync},
        os::{self, Stamp},
        tidy,
    },
    text,
};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 2 << 30;
const WAITER_STACK: usize = 64 << 10;
const COMPILER_STACK: usize = 8 << 20;
/// The longest that one component is compiled for.
pub const MAX_COMPILE_TIME: Duration = Duration::from_secs(600);
/// The hidden subcommand that runs [`fill`].
pub const COMPILE_COMMAND: &str = "compile-for-cache";

pub fn folder(home: &Home) -> PathBuf {
    home.cache().join("code")
}

/// The key of one of our own components. Any other's key is its SHA-256.
pub fn key_of(bundle: Bundle) -> String {
    format!("embedded-{}-{}", bundle as u8, env!("GUESTS_ID"))
}

/// Where the component with this key is kept.
pub fn file(home: &Home, key: &str) -> PathBuf {
    let variant = if *engine::IS_COMPACT { "-compact" } else { "" };
    folder(home).join(format!("{}{variant}-{key}.cwasm", env!("ENGINE_ID")))
}

/// Whether another build of wasm-hook made this file.
pub fn is_stale(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_old_bundle = name.contains("-embedded-") && !name.contains(env!("GUESTS_ID"));
    is_old_bundle || !name.starts_with(env!("ENGINE_ID"))
}

/// The component in `file`. If that is missing or unsealed, it is compiled from what `read_bytes` gives.
pub fn load(
    engine: &Engine,
    file: &Path,
    deadline: Instant,
    read_bytes: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Component> {
    if let Some(component) = open(engine, file) {
        return Ok(component);
    }
    let bytes = read_bytes()?;
    let is_writable = disk::append(&file.with_added_extension("lock")).is_ok();
    if is_writable {
        compile_in_child(file, &bytes, deadline)?;
        if let Some(component) = open(engine, file) {
            return Ok(component);
        }
    }
    // The cache cannot be used, or the component is invalid and this says how.
    compile_in_memory(engine, file, bytes, deadline)
}

/// Compiles the component on stdin into `file`. Of several processes at once, one does the work.
pub fn fill(file: &Path) -> Result<()> {
    let bytes = disk::read_bounded(io::stdin(), MAX_COMPONENT)?;
    // A parent that died while writing leaves a shorter component, which may still be valid.
    ensure!(
        is_named_for(file, &bytes),
        "the input is not the component that was named"
    );
    let deadline = Instant::now() + MAX_COMPILE_TIME;
    let _lock = disk::lock(file, deadline)?;
    if open(&engine::runner(Allocation::OnDemand)?, file).is_some() {
        return Ok(());
    }
    let compiled = run_until(deadline, COMPILER_STACK, move || engine::compile(&bytes));
    let compiled = compiled.context("it took too long to compile")??;

    tidy::remove(&tidy::surplus(
        file.parent().unwrap_or(file),
        MAX_FILES,
        MAX_BYTES,
    ));
    // Neither a link nor loose permissions may carry over from a file that was tampered with.
    tidy::remove(&[file.to_owned()]);
    disk::replace(file, &compiled, Sync::Wait)?;
    let stamp = Stamp::of(file).context("the file is gone")?;
    disk::replace(&seal_of(file), &postcard::to_vec(&stamp)?, Sync::Skip)
}

fn is_named_for(file: &Path, bytes: &[u8]) -> bool {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_that_bundle =
        |bundle: Bundle| name.ends_with(&key_of(bundle)) && bundle.bytes() == bytes;
    Bundle::ALL.into_iter().any(is_that_bundle) || name.ends_with(&text::sha256(bytes))
}

fn open(engine: &Engine, file: &Path) -> Option<Component> {
    if !is_sealed(file) {
        return None;
    }
    // SAFETY: the seal shows that `fill` wrote this file and that nothing has touched it since, and it
    // is only ever replaced by renaming. That does not cover a program that runs as this user and
    // forges both files, which could as well replace the binary.
    unsafe {
        if cfg!(windows) {
            // There a mapped file cannot be replaced, and Wine cannot run one.
            return Component::deserialize(engine, fs::read(file).ok()?).ok();
        }
        Component::deserialize_file(engine, file).ok()
    }
}

fn seal_of(file: &Path) -> PathBuf {
    file.with_extension("seal")
}

fn is_sealed(file: &Path) -> bool {
    let Some(sealed) = read_seal(file) else {
        return false;
    };
    fs::metadata(file).is_ok_and(|metadata| os::is_own(&metadata) && os::stamp(&metadata) == sealed)
}

fn read_seal(file: &Path) -> Option<Stamp> {
    let mut bytes = [0; 64];
    let length = File::open(seal_of(file)).ok()?.read(&mut bytes).ok()?;
    postcard::from_bytes(&bytes[..length]).ok()
}

/// Compiles in a process of its own, which goes on if this one runs out of time, and cannot take it down.
///
/// Only running out of time is an error. After any other failure the file is missing, and the caller finds out why.
fn compile_in_child(file: &Path, bytes: &[u8], deadline: Instant) -> Result<()> {
    // Without a child, the caller compiles for itself.
    let Ok(mut child) = start_compiler(file) else {
        return Ok(());
    };
    if let Some(mut stdin) = child.stdin.take() {
        // If it died early, its status says so.
        let _ = stdin.write_all(bytes);
    }
    match run_until(deadline, WAITER_STACK, move || child.wait()) {
        None => bail!(
            "it is still being compiled, which goes on in the background\nhint: try again in a moment"
        ),
        Some(Ok(status)) if status.code().is_none() && !is_sealed(file) => {
            bail!("the compiler died ({status})\nhint: free some memory, or remove the rule")
        }
        Some(_) => Ok(()),
    }
}

fn start_compiler(file: &Path) -> io::Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command
        .arg(COMPILE_COMMAND)
        .arg(file)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    os::own_group(&mut command).spawn()
}

fn compile_in_memory(
    engine: &Engine,
    file: &Path,
    bytes: Vec<u8>,
    deadline: Instant,
) -> Result<Component> {
    let Some(compiled) = run_until(deadline, COMPILER_STACK, move || engine::compile(&bytes))
    else {
        bail!(
            "it took too long to compile\nhint: make `{}` writable, so that the result is kept",
            file.display()
        );
    };
    let compiled = compiled.map_err(|error| {
        anyhow!(
            "it is not a valid component: {error:#}\nhint: build it again with `wasm-hook build`"
        )
    })?;
    // SAFETY: this process has just made these bytes.
    Ok(unsafe { Component::deserialize(engine, compiled) }?)
}
