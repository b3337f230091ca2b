//! Names this build and its engine, so that nothing cached by another build is taken for its own, and links
//! the program so that it starts quickly.

use std::{collections::BTreeSet, env, fs, io, path::Path, process::Command};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    publish("BUILD_ID", &["host", "plugins/built", "plugins/manifests"])?;
    publish("GUESTS_ID", &["plugins/built"])?;
    publish("ENGINE_ID", &["host/runtime/engine.rs"])?;
    println!("cargo::rustc-env=BUILD_TARGET={}", target());
    if target().ends_with("windows-msvc") {
        // Guests run on the main thread, whose stack must be larger than theirs.
        link_with("/STACK:8388608");
    }
    if links_with_usual_linux_tools() {
        load_less();
        if env::var("PROFILE").as_deref() == Ok("release") {
            gather_hot_code()?;
        }
    }
    Ok(())
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

/// Only this machine's default compiler and linker are sure to take the arguments below.
fn links_with_usual_linux_tools() -> bool {
    let is_customised = env::var_os("RUSTC_LINKER").is_some()
        || env::var("CARGO_ENCODED_RUSTFLAGS")
            .is_ok_and(|flags| flags.contains("link") || flags.contains("crt-static"));
    target().ends_with("linux-gnu") && env::var("HOST") == Ok(target()) && !is_customised
}

/// Spares the loader a shared library, and most of the table of relocations.
fn load_less() {
    let ask = |program: &str, question: &str| {
        let answer = Command::new(program).arg(question).output().map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&answer).trim().to_owned()
    };
    if Path::new(&ask("cc", "-print-file-name=libgcc_eh.a")).is_absolute() {
        link_with("-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    let glibc_minor = ask("getconf", "GNU_LIBC_VERSION").split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    if glibc_minor >= Some(36) {
        link_with("-Wl,-z,pack-relative-relocs");
    }
}

/// A call spends much of its time on page faults, so the functions that it runs are linked side by side.
fn gather_hot_code() -> io::Result<()> {
    let functions = fs::read_to_string("host/hot-functions.txt")?;
    // Another compiler gives other hashes. Then the stems still gather most, among all else of the same name.
    let stems: BTreeSet<String> =
        functions.lines().filter_map(|name| Some(format!("{}17h", name.rsplit_once("17h")?.0))).collect();
    let names = functions.lines().chain(stems.iter().map(String::as_str));
    let sections: String = names.map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n")).collect();
    let script = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("hot.ld");
    let start = ".init : { KEEP(*(SORT_NONE(.init))) }\n.text.hot : {\n*crt*.o(.text) *(.text.main .text.__rust_try)";
    fs::write(&script, format!("SECTIONS {{\n{start}\n{sections}}}\n}} INSERT BEFORE .text;\n"))?;
    link_with(&format!("-T{}", script.display()));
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
