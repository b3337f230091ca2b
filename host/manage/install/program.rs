//! The path by which a registration names this program.

use std::{fs::Metadata, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{
    agents::registration::PROGRAM,
    home::Home,
    manage::packaged,
    system::{disk, os, programs},
};

/// This program, by a path that outlives an upgrade: its lasting copy, or its name on `PATH` if that is a link to it.
pub fn own_path() -> Result<String> {
    let real = packaged::real_program()?;
    let path = packaged::lasting_path(&Home::find()?, &real)
        .or_else(|| programs::find(PROGRAM, None).filter(|path| disk::resolve(path) == real))
        .unwrap_or(real);
    path.to_str()
        .map(str::to_owned)
        .with_context(|| format!("the path `{}` is not Unicode", path.display()))
}

/// This program, if every user can run it and none can replace it.
pub fn shared_path() -> Result<String> {
    let path = own_path()?;
    let is_fit =
        |metadata: Metadata| os::is_administrators(&metadata) && os::mode(&metadata) & 0o001 != 0;
    let real = disk::resolve(path.as_ref());
    ensure!(
        cfg!(windows)
            || real
                .ancestors()
                .chain(Path::new(&path).ancestors())
                .all(|part| part.metadata().is_ok_and(is_fit)),
        "`{path}` is not in a place that all users can read and only root can change\nhint: copy it to `/usr/local/bin`, and run that copy"
    );
    Ok(path)
}
