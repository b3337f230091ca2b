//! Finds the checkpoints that the user means, and the settings that they are kept by.

use std::{
    env,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, bail};

use crate::{
    audit,
    home::{self, Home},
    rules::{CachedRules, Selection},
    system::{disk, os},
    text,
    undo::{Settings, checkpoint::Call, store::Store},
};

/// How many other projects an error names.
const MAX_HINTED: usize = 5;

/// Those that the hook goes by, which may be an administrator's.
pub fn settings(home: &Home) -> Result<Settings> {
    let selection = Selection::new(&[], None, None);
    Ok(CachedRules::load(home, selection)?.rule_set.undo)
}

/// The store's folder for the nearest project, at or above `start`, in which anything was saved.
pub fn folder_around(store: &Store, start: Option<&Path>) -> Result<PathBuf> {
    let start = resolve(start.unwrap_or(Path::new(".")))?;
    let start = disk::resolve(&start);
    let mut folders = start.ancestors().map(|project| store.folder_of(project));
    if let Some(folder) = folders.find(|folder| !Store::checkpoints_in(folder).is_empty()) {
        return Ok(folder);
    }
    let mut latest: Vec<_> = store
        .projects()
        .iter()
        .filter_map(|folder| Store::checkpoints_in(folder).pop())
        .collect();
    latest.sort_by_key(|filed| -filed.time_ns);
    let mut message = format!("nothing has been saved for `{}`", start.display());
    for record in latest
        .iter()
        .filter_map(|filed| Store::read(&filed.path).ok())
        .take(MAX_HINTED)
    {
        let project = text::shell_quote(&record.checkpoint.call.project.to_string_lossy());
        message +=
            &format!("\nhint: `wasm-hook undo --list --project {project}` shows another project");
    }
    bail!(message)
}

/// A path as checkpoints have it. A link is meant itself, and its folder need not exist any more.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path = home::expand(path);
    if path.is_relative() {
        let here = env::current_dir()
            .context("the current folder is gone\nhint: change to one that exists")?;
        path = here.join(path);
    }
    Ok(disk::resolve_folder_of(&path))
}

/// The description of a restore that undoes `call`.
pub fn restoring(call: &Call) -> Call {
    Call {
        id: audit::new_id(),
        time_ns: os::nanoseconds(SystemTime::now()),
        project: call.project.clone(),
        agent: "you".to_owned(),
        conversation: "restore".to_owned(),
        subject: format!("wasm-hook undo {}", call.id),
        undoes: Some(call.id.clone()),
        ..Call::default()
    }
}
