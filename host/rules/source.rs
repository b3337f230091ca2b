//! A rule's files, read once, so that what is hashed, shown and run is the same.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{
    manifest::{EventName, Limits, Manifest, manifest_beside},
    pins::Pin,
    policy::Policy,
    rule::Code,
};
use crate::{
    event::PRE_TOOL_USE,
    system::disk,
    text::{
        self,
        units::{Size, Time},
    },
};

pub const MAX_COMPONENT: Size = Size::mib(128);
/// What a Claude Code command hook is named with, in a rules folder.
pub const HOOK_EXTENSION: &str = "hook";
const MAX_SCRIPT: Size = Size::mib(4);
const MAX_MANIFEST: Size = Size::mib(1);
const HOOK_TIMEOUT: Time = Time::seconds(60);
/// How many exported functions are checked for a mistyped name. There are fewer events than this.
const MAX_HANDLERS: usize = 64;

/// A rule's code and manifest, as bytes.
pub struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub manifest_bytes: Option<Vec<u8>>,
    pin: Pin,
}

pub fn name(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Whether a file is marked as a helper, a test or an editor's leftover.
pub fn is_set_aside(path: &Path) -> bool {
    let name = name(path);
    name.starts_with(['_', '.'])
        || [".tmp", ".test", ".config"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// Whether an entry of a folder is a rule.
pub fn is_rule(path: &Path) -> bool {
    !is_set_aside(path)
        && (has_extension(path, "wasm")
            || is_script(path)
            || is_command_hook(path)
            || is_policy(path))
}

/// Whether a file is a rule without code, and no manifest. One with a slip in its header counts, so that it gets an error.
pub fn is_policy(path: &Path) -> bool {
    !name(path).contains('.') && has_rule_entries(path)
}

pub fn has_rule_entries(path: &Path) -> bool {
    is_toml(path)
        && disk::read(path, MAX_MANIFEST)
            .ok()
            .flatten()
            .is_some_and(|bytes| has_entries(&bytes))
}

pub fn has_entries(toml: &[u8]) -> bool {
    let text = text::decode_lossy(toml);
    let mut headers = text.lines().filter_map(|line| {
        line.trim_start_matches(['\u{feff}', ' ', '\t'])
            .strip_prefix('[')
    });
    headers.any(|header| header.trim_start_matches(['[', ' ']).starts_with("rule"))
}

pub fn is_toml(path: &Path) -> bool {
    has_extension(path, "toml")
}

pub fn is_command_hook(path: &Path) -> bool {
    has_extension(path, HOOK_EXTENSION)
}

pub fn is_script(path: &Path) -> bool {
    has_extension(path, "js")
}

/// Whether a file is in a language that people mistake for the one of rules.
pub fn is_near_script(path: &Path) -> bool {
    ["ts", "mts", "cts", "tsx", "mjs", "cjs", "jsx", "wat"]
        .iter()
        .any(|extension| has_extension(path, extension))
}

/// A rule's files in a folder, or the path itself if it is no folder.
pub fn files_at(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        disk::children(path)
            .into_iter()
            .filter(|path| is_rule(path))
            .collect()
    } else {
        vec![path.to_owned()]
    }
}

impl Source {
    pub fn new(path: PathBuf, bytes: Vec<u8>, manifest_bytes: Option<Vec<u8>>) -> Self {
        let pin = Pin {
            sha256: text::sha256(&bytes),
            manifest_sha256: manifest_bytes.as_ref().map(text::sha256),
        };
        Self {
            path,
            bytes,
            manifest_bytes,
            pin,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let limit = if is_script(path) || is_toml(path) || is_command_hook(path) {
            MAX_SCRIPT
        } else {
            MAX_COMPONENT
        };
        let missing = || {
            format!(
                "`{}` does not exist\nhint: restore it, or stop naming it",
                path.display()
            )
        };
        let bytes = disk::read(path, limit)?.with_context(missing)?;
        let manifest_bytes = if is_toml(path) {
            None
        } else {
            disk::read(&manifest_beside(path), MAX_MANIFEST)?
        };
        Ok(Self::new(path.to_owned(), bytes, manifest_bytes))
    }

    /// The hashes of both files.
    pub fn pin(&self) -> &Pin {
        &self.pin
    }

    fn policy(&self) -> Result<(Policy, Manifest)> {
        let text = text::decode(self.bytes.clone())
            .with_context(|| format!("cannot read `{}`", self.path.display()))?;
        Policy::parse(&text, &self.path)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        if is_toml(&self.path) {
            return Ok(self.policy()?.1);
        }
        let mut manifest = self.written_manifest()?;
        if is_command_hook(&self.path) {
            if manifest.when.events.is_empty() {
                manifest
                    .when
                    .events
                    .push(EventName(PRE_TOOL_USE.to_owned()));
            }
            if manifest.limits == Limits::default() {
                manifest.limits.timeout = HOOK_TIMEOUT;
            }
        }
        Ok(manifest)
    }

    fn written_manifest(&self) -> Result<Manifest> {
        let Some(bytes) = &self.manifest_bytes else {
            return Ok(Manifest::default());
        };
        let path = manifest_beside(&self.path);
        let text = text::decode(bytes.clone())
            .with_context(|| format!("cannot read `{}`", path.display()))?;
        Manifest::parse(&text, &path)
    }

    pub fn code(&self) -> Result<Code> {
        let path = self.path.display();
        if is_toml(&self.path) {
            return Ok(Code::Policy(self.policy()?.0));
        } else if is_command_hook(&self.path) {
            let script = text::decode(self.bytes.clone())
                .with_context(|| format!("cannot read `{path}`"))?;
            let own_folder = [
                "dirname \"$0",
                "dirname $0",
                "dirname -- \"$0",
                "${0%/",
                "dirname \"${BASH_SOURCE",
                "__file__",
                "__dirname",
            ];
            if let Some(usage) = own_folder.iter().find(|usage| script.contains(*usage)) {
                bail!(
                    "`{path}` looks for files beside itself, with `{usage}`, but it runs from a copy\nhint: name them from `$CLAUDE_PROJECT_DIR` or `$HOME`"
                );
            }
            return Ok(Code::CommandHook(script.replace("\r\n", "\n")));
        } else if is_script(&self.path) {
            let script = text::decode(self.bytes.clone())
                .with_context(|| format!("cannot read `{path}`"))?;
            let is_code = |line: &&str| !line.is_empty() && !line.starts_with(['/', '*', '#']);
            ensure!(
                !script
                    .lines()
                    .map(str::trim)
                    .find(is_code)
                    .is_some_and(|line| line.starts_with("import ")),
                "`{path}` has an `import`, but a rule is one file\nhint: `wasm-hook new NAME --lang ts` makes a folder that `wasm-hook build` bundles"
            );
            // A handler with a mistyped name would never be called, and so pass everything.
            let handlers = script
                .lines()
                .filter_map(|line| line.trim_start().strip_prefix("export function "));
            for declared in handlers.take(MAX_HANDLERS) {
                let name = declared.split('(').next().unwrap_or_default().trim();
                EventName::new(name)
                    .with_context(|| format!("`{path}` has a handler that never runs"))?;
            }
            return Ok(Code::Script(script));
        }
        ensure!(
            has_extension(&self.path, "wasm"),
            "`{path}` is not a rule\nhint: name a `.toml`, `.js` or `.wasm` file, a folder, or `builtin:NAME`"
        );
        match self.bytes.as_slice() {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
                bail!(
                    "`{path}` is a core module, not a component\nhint: build it with `cargo build --target wasm32-wasip2` or `wasm-hook build`"
                )
            }
            [0, b'a', b's', b'm', ..] => Ok(Code::Component {
                sha256: self.pin.sha256.clone(),
            }),
            _ => bail!("`{path}` is not WebAssembly\nhint: build it again with `wasm-hook build`"),
        }
    }
}
