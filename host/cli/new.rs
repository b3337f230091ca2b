//! `wasm-hook new`

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use super::terminal::out;
use crate::text;

/// The SDK's files by their path in the repository. `cargo xtask guests` gathers them, as a package cannot hold another crate.
const SDK: &str = include_str!("../../plugins/built/sdk.json");

#[derive(clap::Args)]
pub struct Args {
    /// The language to write it in
    #[arg(long, default_value = "js")]
    lang: Toolchain,
    /// The folder to make, whose name is the rule's
    name: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Toolchain {
    Rust,
    #[value(alias = "javascript")]
    Js,
    Python,
}

pub fn run(args: &Args) -> Result<()> {
    let (folder, name) = (
        &args.name,
        args.name
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default(),
    );
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(
        is_name,
        "`{name}` cannot name a rule\nhint: use letters, digits, `-` and `_`, and start with a letter"
    );
    ensure!(
        !folder.exists(),
        "`{}` exists already\nhint: choose another name",
        folder.display()
    );
    let (own, borrowed): (&[(&str, &str)], &[&str]) = match args.lang {
        Toolchain::Js => (
            &[("{name}.js", include_str!("templates/rule.js"))],
            &["sdk/wasm-hook.d.ts"],
        ),
        Toolchain::Python => (&[("rule.py", include_str!("templates/rule.py"))], &["wit/"]),
        Toolchain::Rust => (
            &[
                ("Cargo.toml", include_str!("templates/Cargo.toml.in")),
                ("src/lib.rs", include_str!("templates/lib.rs.in")),
                (".gitignore", "/target\n"),
            ],
            &["wit/", "sdk/Cargo.toml", "sdk/src/"],
        ),
    };
    let common = [
        ("{name}.toml", include_str!("templates/manifest.toml")),
        ("{name}.cases.toml", include_str!("templates/cases.toml")),
    ];
    let own = own
        .iter()
        .chain(&common)
        .map(|(path, text)| (path.replace("{name}", name), text.replace("{name}", name)));
    let sdk: BTreeMap<String, String> = serde_json::from_str(SDK)?;
    for (path, text) in own.chain(
        sdk.into_iter()
            .filter(|(path, _)| borrowed.iter().any(|wanted| path.starts_with(wanted))),
    ) {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write `{}`", path.display()))?;
    }
    let (file, build) = if args.lang == Toolchain::Js {
        (format!("{name}.js"), "")
    } else {
        (format!("{name}.wasm"), "\n  wasm-hook build")
    };
    out!(
        "Wrote a rule that denies `npm publish`. Next:\n\n  cd {}{build}",
        text::shell_quote(&folder.to_string_lossy())
    );
    out!(
        "  wasm-hook check      # runs {name}.cases.toml\n  wasm-hook add {file}   # makes it live for every agent"
    );
    Ok(())
}
