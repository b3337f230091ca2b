//! Files that look as if they were meant to be rules, and do not run.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{manifest::manifest_beside, source};
use crate::{system::disk, text};

/// What people keep beside rules without expecting it to run.
const COMPANION_ENDINGS: [&str; 12] = [
    ".md", ".txt", ".json", ".jsonl", ".yaml", ".yml", ".csv", ".lock", ".d.ts", ".bak", ".orig",
    "~",
];
const COMPANION_NAMES: [&str; 4] = ["LICENSE", "README", "node_modules", "Thumbs.db"];
/// Where ai-hook keeps a single rule.
pub const MISPLACED_NAME: &str = "rules.js";

/// Why a file does not run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stray {
    LoneManifest,
    DottedName,
    OtherLanguage,
    Empty,
    InSubfolder,
    /// It lies beside the rules folder.
    Misplaced,
}

impl Stray {
    /// A warning that names the file.
    pub fn describe(self, path: &Path) -> String {
        let path = text::one_line(&path.to_string_lossy(), 200);
        match self {
            Self::LoneManifest => {
                format!("`{path}` has no `.wasm` or `.js` rule beside it, and no `[[rule]]` in it")
            }
            Self::OtherLanguage => {
                format!(
                    "`{path}` does not run, as a rule is a `.js` or `.wasm` file; start its name with `_` if it is no rule"
                )
            }
            Self::DottedName => {
                format!("`{path}` does not run, as its name has a dot before `.toml`; rename it")
            }
            Self::Empty => format!("`{path}` is empty, so it checks nothing"),
            Self::InSubfolder => {
                format!("the rules in `{path}` do not run; move them one folder up")
            }
            Self::Misplaced => {
                format!("`{path}` does not run; move it into the `rules` folder beside it")
            }
        }
    }

    /// A warning without the file's name, which a repository chooses and which could reach the model.
    pub fn describe_in_project(self, path: &Path) -> String {
        let shown = match self {
            Self::Misplaced => {
                return self
                    .describe(&Path::new(".wasm-hook").join(path.file_name().unwrap_or_default()));
            }
            Self::InSubfolder => "*".to_owned(),
            _ => match path.extension().and_then(|extension| extension.to_str()) {
                Some(extension) if extension.len() <= 4 => format!("*.{extension}"),
                _ => "*".to_owned(),
            },
        };
        self.describe(&Path::new(".wasm-hook/rules").join(shown))
    }
}

/// The strays among the entries of a rules folder.
pub fn among(entries: &[PathBuf]) -> Vec<(&Path, Stray)> {
    let is_manifest = |path: &Path| path == manifest_beside(path);
    let rule_names: BTreeSet<String> = entries
        .iter()
        .filter(|path| source::is_rule(path))
        .map(|path| source::name(path))
        .collect();
    let code_names: BTreeSet<String> = entries
        .iter()
        .filter(|path| !is_manifest(path))
        .map(|path| source::name(path))
        .collect();
    let mut strays = Vec::new();
    for path in entries
        .iter()
        .filter(|path| !source::is_set_aside(path) && !is_companion(path))
    {
        let name = source::name(path);
        let stray = if source::is_rule(path) {
            is_blank_script(path).then_some(Stray::Empty)
        } else if source::has_rule_entries(path) {
            Some(Stray::DottedName)
        } else if is_manifest(path) {
            (!name.contains('.') && !code_names.contains(&name)).then_some(Stray::LoneManifest)
        } else if rule_names.contains(&name) {
            // The source from which that rule was built.
            None
        } else if path.is_dir() {
            disk::children(path)
                .iter()
                .any(|inner| source::is_rule(inner))
                .then_some(Stray::InSubfolder)
        } else {
            Some(Stray::OtherLanguage)
        };
        if let Some(stray) = stray {
            strays.push((path.as_path(), stray));
        }
    }
    strays
}

fn is_companion(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    COMPANION_NAMES.contains(&&*name)
        || COMPANION_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
}

fn is_blank_script(path: &Path) -> bool {
    let is_small = path.metadata().is_ok_and(|metadata| metadata.len() < 256);
    source::is_script(path)
        && is_small
        && disk::read_text(path)
            .ok()
            .flatten()
            .is_some_and(|text| text.trim().is_empty())
}
