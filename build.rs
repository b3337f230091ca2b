//! Names this build and its engine, so that nothing cached by another build is taken for its own, and links
//! the program so that it starts quickly.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use sha2::{Digest, Sha256};

/// Spares the loader a shared library.
const OWN_UNWINDER: &str = "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive";
const SHORT_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() -> io::Result<()> {
    publish("BUILD_ID", &["host", "plugins/built", "plugins/manifests"])?;
    publish("GUESTS_ID", &["plugins/built"])?;
    publish("ENGINE_ID", &["host/runtime/engine.rs"])?;
    println!("cargo::rustc-env=BUILD_TARGET={}", target());
    if target().ends_with("windows-msvc") {
        // Guests run on the main thread, whose stack must be larger than theirs.
        link_with("/STACK:8388608");
    } else if target().ends_with("windows-gnu") {
        link_with("-Wl,--stack,8388608");
    }
    if target().contains("-linux-") && env::var("PROFILE").as_deref() == Ok("release") {
        let unwinder = target().ends_with("gnu").then_some(OWN_UNWINDER);
        for argument in unwinder.into_iter().chain([SHORT_RELOCATIONS]) {
            if works(argument) {
                link_with(argument);
            }
        }
    }
    Ok(())
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

/// Whether a program linked with this argument runs here. Linkers and C libraries differ in what they take.
fn works(argument: &str) -> bool {
    let (source, program) = (out_dir().join("probe.rs"), out_dir().join("probe"));
    let succeeds =
        |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    rustc
        .arg(&source)
        .args(["--target", &target(), "-o"])
        .arg(&program)
        .arg(format!("-Clink-arg={argument}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(
        env::var("CARGO_ENCODED_RUSTFLAGS")
            .unwrap_or_default()
            .split_terminator('\x1f'),
    );
    let unwinds = "fn main() { assert!(std::panic::catch_unwind(|| panic!()).is_err()) }";
    fs::write(&source, unwinds).is_ok()
        && succeeds(&mut rustc)
        && succeeds(&mut Command::new(&program))
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into()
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
    println!(
        "cargo::rustc-env={variable}={:.16}",
        hex::encode(hasher.finalize())
    );
    Ok(())
}

fn absorb(path: &Path, hasher: &mut Sha256) -> io::Result<()> {
    if path.is_file() {
        hasher.update(fs::read(path)?);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| absorb(child, hasher))
}
