//! Rebuilds what the binary embeds, and records what it was built from.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::{cargo_build, root, snapshot};

const GUESTS: [&str; 3] = ["guards", "workflow", "javascript"];
const SDK: [&str; 5] = [
    "sdk/wit",
    "sdk/web.d.ts",
    "sdk/Cargo.toml",
    "sdk/src",
    "sdk/wasm-hook.d.ts",
];
const STAMP: &str = "plugins/built/sources.sha256";

pub fn rebuild() -> Result<()> {
    let or = |name: &'static str, usual: &str| {
        (name, env::var(name).unwrap_or_else(|_| usual.to_owned()))
    };
    // Panic messages hold source paths, which must not tell of the machine that built them.
    let registry = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("no home directory")?;
    let registries = fs::read_dir(registry.join("registry/src"))?
        .flatten()
        .map(|entry| entry.path());
    let hidden: Vec<String> = registries
        .chain([root().to_owned()])
        .map(|path| format!("{}=.", path.display()))
        .collect();
    let remap = |option: &str, separator: &str| {
        hidden
            .iter()
            .map(|pair| format!("{option}={pair}"))
            .collect::<Vec<_>>()
            .join(separator)
    };
    let variables = [
        or("RQUICKJS_SYS_NO_WASI_SDK", "1"),
        or("CC_wasm32_wasip2", "clang-19"),
        or("AR_wasm32_wasip2", "llvm-ar-19"),
        or(
            "CFLAGS_wasm32_wasip2",
            &format!(
                "-isystem /usr/include/wasm32-wasi -DNDEBUG {}",
                remap("-ffile-prefix-map", " ")
            ),
        ),
        (
            "CARGO_ENCODED_RUSTFLAGS",
            remap("--remap-path-prefix", "\x1f") + "\x1f-Ctarget-feature=+simd128",
        ),
    ];
    let (built, out) = (
        cargo_build(Some("wasm32-wasip2"), &GUESTS, &variables)?,
        root().join("plugins/built"),
    );
    for name in GUESTS.map(|name| format!("{name}.wasm")) {
        let component = fs::read(built.join(&name))?;
        fs::write(
            out.join(&name),
            if name.starts_with("javascript") {
                snapshot::take(&component)?
            } else {
                component
            },
        )?;
    }
    let sdk = files(&SDK)?
        .into_iter()
        .map(|(path, bytes)| Ok((path, String::from_utf8(bytes)?)))
        .collect::<Result<BTreeMap<_, _>>>()?;
    fs::write(out.join("sdk.json"), serde_json::to_string_pretty(&sdk)?)?;
    Ok(fs::write(root().join(STAMP), stamp()?)?)
}

/// Every file under these paths, by its path from the root.
fn files(paths: &[&str]) -> Result<BTreeMap<String, Vec<u8>>> {
    let (mut found, mut pending) = (
        BTreeMap::new(),
        paths
            .iter()
            .map(|path| root().join(path))
            .collect::<Vec<_>>(),
    );
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        } else if path.strip_prefix(root())? != Path::new(STAMP) {
            found.insert(
                path.strip_prefix(root())?
                    .to_string_lossy()
                    .replace('\\', "/"),
                fs::read(&path)?,
            );
        }
    }
    Ok(found)
}

/// Compilers differ in the bytes that they make, so staleness is judged by the sources and the results together.
fn stamp() -> Result<String> {
    let sources = files(
        &[
            &SDK[..],
            &[
                "host/paths",
                "plugins/bare",
                "plugins/guards",
                "plugins/workflow",
                "plugins/javascript",
                "plugins/built",
            ],
        ]
        .concat(),
    )?;
    Ok(sources
        .iter()
        .map(|(path, bytes)| format!("{}  {path}\n", hex::encode(Sha256::digest(bytes))))
        .collect())
}

#[test]
fn the_embedded_guests_are_built_from_these_sources() {
    let recorded = fs::read_to_string(root().join(STAMP)).unwrap();
    let current = stamp().unwrap();
    assert!(
        recorded == current,
        "run `cargo xtask guests`; changed: {:?}",
        current.lines().find(|line| !recorded.contains(line))
    );
}
