//! Names this build and its engine, so that nothing cached by another build is taken for its own.

use std::{env, fs, io, path::Path};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    publish("BUILD_ID", &["host", "plugins/built", "plugins/manifests"])?;
    publish("GUESTS_ID", &["plugins/built"])?;
    publish("ENGINE_ID", &["host/runtime/engine.rs"])?;
    println!("cargo::rustc-env=BUILD_TARGET={}", target());
    if target().ends_with("windows-msvc") {
        // Guests run on the main thread, whose stack must be larger than theirs.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    Ok(())
}

fn target() -> String {
    env::var("TARGET").expect("cargo sets TARGET")
}

fn publish(variable: &str, sources: &[&str]) -> io::Result<()> {
    let mut hasher = Sha256::new_with_prefix(target() + env!("CARGO_PKG_VERSION"));
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
        absorb(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env={variable}={:.16x}", hasher.finalize());
    Ok(())
}

fn absorb(path: &Path, hasher: &mut Sha256) -> io::Result<()> {
    if path.is_file() {
        hasher.update(fs::read(path)?);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| absorb(child, hasher))
}
