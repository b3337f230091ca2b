//! Writes a working rule, with its manifest, its cases and as much of the SDK as it needs.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};

/// The SDK's files by their path in the repository. `cargo xtask guests` gathers them, as a package cannot hold another crate.
const SDK: &str = include_str!("../../plugins/built/sdk.json");

/// The language that a rule is written in.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Toolchain {
    Rust,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "typescript")]
    Ts,
    Python,
}

/// A file's path and text. In both, `{name}` stands for the rule's name.
type Template = (&'static str, &'static str);

const COMMON: &[Template] = &[
    ("{name}.toml", include_str!("templates/manifest.toml")),
    ("{name}.cases.toml", include_str!("templates/cases.toml")),
];

impl Toolchain {
    fn templates(self) -> &'static [Template] {
        match self {
            Self::Js => &[("{name}.js", include_str!("templates/rule.js"))],
            Self::Ts => &[
                ("src/rule.ts", include_str!("templates/rule.ts.in")),
                ("package.json", include_str!("templates/package.json.in")),
                ("tsconfig.json", include_str!("templates/tsconfig.json.in")),
                (".gitignore", "/node_modules\n"),
            ],
            Self::Python => &[("rule.py", include_str!("templates/rule.py"))],
            Self::Rust => &[
                ("Cargo.toml", include_str!("templates/Cargo.toml.in")),
                ("src/lib.rs", include_str!("templates/lib.rs.in")),
                (".gitignore", "/target\n"),
            ],
        }
    }

    fn needs_sdk_file(self, path: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Js => &["sdk/wasm-hook.d.ts"],
            Self::Ts => &["sdk/wasm-hook.d.ts", "sdk/web.d.ts"],
            Self::Python => &["sdk/wit/"],
            Self::Rust => &["sdk/wit/", "sdk/Cargo.toml", "sdk/src/"],
        };
        prefixes.iter().any(|prefix| path.starts_with(prefix))
    }
}

/// Makes the folder, and returns its name, which is the rule's.
pub fn create(folder: &Path, toolchain: Toolchain) -> Result<&str> {
    let name = folder
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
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
    for (path, text) in toolchain.templates().iter().chain(COMMON) {
        let path = folder.join(path.replace("{name}", name));
        write(&path, &text.replace("{name}", name))?;
    }
    let sdk: BTreeMap<String, String> = serde_json::from_str(SDK)?;
    for (path, text) in sdk {
        if toolchain.needs_sdk_file(&path) {
            write(&folder.join(path), &text)?;
        }
    }
    if toolchain == Toolchain::Rust {
        // The SDK's native tests read a line as the host does.
        for (path, text) in wasm_hook_actions::sources() {
            write(&folder.join("host/actions").join(path), text)?;
        }
    }
    Ok(name)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let failed = || format!("cannot write `{}`", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(failed)?;
    }
    fs::write(path, text).with_context(failed)
}
