//! The rules and settings that an administrator has set for everyone on the machine.

use std::path::Path;

use anyhow::{Result, ensure};
use wasm_hook_actions::catalog::Catalog;

use super::{config::Config, discover::Discovery, programs, rule::Origin};
use crate::system::{disk, os};

pub const FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/wasm-hook"
} else if cfg!(windows) {
    "C:/Program Files/wasm-hook"
} else {
    "/etc/wasm-hook"
};

/// The managed config, which is empty if no managed layer counts. Notes in `found` whether one does.
pub(super) fn config(found: &mut Discovery) -> Result<Config> {
    let folder = Path::new(FOLDER);
    // Whoever names the only rules to run gets no more than those.
    if found.selection.unconfigured || !found.selection.named.is_empty() {
        return Ok(Config::default());
    }
    found.stamps.record(folder);
    if !folder.exists() {
        return Ok(Config::default());
    }
    let path = folder.join("config.toml");
    let mut parts = vec![folder.to_owned(), path.clone()];
    for inner in ["rules", "programs"].map(|name| folder.join(name)) {
        parts.extend(disk::children(&inner));
        parts.push(inner);
    }
    for part in &parts {
        found.stamps.record(part);
        if part
            .metadata()
            .is_ok_and(|metadata| !os::is_administrators(&metadata))
        {
            found.warn(format!(
                "`{FOLDER}` is ignored, as `{}` can be changed by others than an administrator",
                part.display()
            ));
            return Ok(Config::default());
        }
    }
    let config = Config::parse(&disk::read_text(&path)?.unwrap_or_default(), &path)?;
    ensure!(
        config.packs.is_empty(),
        "`{}` cannot list packs\nhint: copy their files into `rules` and `programs` beside it",
        path.display()
    );
    found.is_managed = true;
    Ok(config)
}

pub(super) fn add(found: &mut Discovery, catalog: &mut Catalog) -> Result<()> {
    found.add_folder(&Path::new(FOLDER).join("rules"), Origin::Managed)?;
    programs::add_users(found, FOLDER.as_ref(), catalog)
}
