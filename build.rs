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
    gather_hot_code()
}

/// A call spends much of its time on page faults, so the functions that it runs are linked side by side.
/// Only the default linkers on Linux are sure to take such a script.
fn gather_hot_code() -> io::Result<()> {
    let has_own_linker = env::var_os("RUSTC_LINKER").is_some()
        || env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if !target().ends_with("linux-gnu") || has_own_linker || env::var("PROFILE").as_deref() != Ok("release") {
        return Ok(());
    }
    let functions = fs::read_to_string("host/hot-functions.txt")?;
    let sections: String = functions.lines().map(|name| format!("*(.text.{name} .text.unlikely.{name})\n")).collect();
    let script = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("hot.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{\n{sections}}} }} INSERT BEFORE .text;\n"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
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
