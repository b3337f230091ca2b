//! Adds the user's programs to the catalogue, and those of a project that they trust.
//!
//! An entry can make a command look harmless, so a project's counts only as it was last trusted.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use wasm_hook_actions::catalog::{
    Catalog,
    format::{self, Program},
};

use super::{discover::Discovery, pins::Pin, rule::Trust, source};
use crate::{system::disk, text};

const UNTRUSTED: &str =
    "this project's `.wasm-hook/programs` are not used until you run `wasm-hook trust --project`";
const AWAITS_REVIEW: &str = "a file in this project's `.wasm-hook/programs` has changed, and is used as you last trusted it; review the change with `wasm-hook trust --project`";

/// The catalogue files in wasm-hook's folder, or in a project's.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = disk::children(&folder.join("programs"));
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
            && !source::is_set_aside(path)
    });
    files
}

/// Reads one file, and reports a flaw with its line and column.
pub fn parse(path: &Path, text: &str) -> Result<Program> {
    format::parse(&source::name(path), text).map_err(|flaw| anyhow!("{}:{flaw}\nhint: correct or remove the file; calls are denied while one of your own has a flaw", path.display()))
}

/// A flaw here is an error, as in the user's config: without the file, what it describes would pass.
pub fn add_users(found: &mut Discovery, folder: &Path, catalog: &mut Catalog) -> Result<()> {
    found.stamps.record(&folder.join("programs"));
    let files = files_in(folder);
    for stray in disk::children(&folder.join("programs"))
        .iter()
        .filter(|path| !files.contains(path) && !source::is_set_aside(path))
    {
        found.warn(format!(
            "`{}` is not used, as its name does not end in `.toml`",
            stray.display()
        ));
    }
    for path in files {
        found.stamps.record(&path);
        add(
            found,
            parse(&path, &disk::read_text(&path)?.unwrap_or_default())?,
            catalog,
        );
    }
    Ok(())
}

pub fn add_projects(found: &mut Discovery, folder: &Path, catalog: &mut Catalog) {
    found.stamps.record(&folder.join("programs"));
    for path in files_in(folder) {
        match read_trusted(found, &path) {
            Some(program) => add(found, program, catalog),
            None => found.warn(UNTRUSTED),
        }
    }
}

/// Under an administrator, nobody else may change what a known program does: managed rules go by that.
fn add(found: &mut Discovery, program: Program, catalog: &mut Catalog) {
    let has_aliases = !(program.aliases.is_empty()
        && program.powershell_aliases.is_empty()
        && program.cmd_aliases.is_empty());
    if found.is_managed && (has_aliases || catalog.find(&program.name).is_some()) {
        let name = text::one_line(&program.name, 80);
        found.warn(format!("the program file `{name}` is not used, as only your administrator may change a known program or add aliases"));
    } else {
        catalog.add(program);
    }
}

fn read_trusted(found: &mut Discovery, path: &Path) -> Option<Program> {
    if !found.was_ever_pinned(path) {
        return None;
    }
    found.stamps.record(path);
    let text = disk::read_text(path).ok()??;
    let trust = found.pinned_trust(path, Some(&Pin::of_config(&text)))?;
    if trust == Trust::Changed {
        found.warn(AWAITS_REVIEW);
        return parse(path, &found.last_trusted_text(path)?).ok();
    }
    parse(path, &text).ok().filter(|_| trust.has_grants())
}
