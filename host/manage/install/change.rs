//! One file's change, made with a backup and a receipt.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    agents::registration::PROGRAM,
    home::Home,
    manage::backups,
    system::disk::{self, Sync},
    text::{self, units::Size},
};

/// A file's text before and after; `None` where it does not exist.
#[derive(Serialize, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// Returns where the old text was saved, if there was any.
    pub fn apply(self, home: &Home) -> Result<Option<PathBuf>> {
        let backup = self
            .before
            .as_ref()
            .map(|text| backups::back_up_settings(home, &self.path, text.as_bytes()))
            .transpose()?;
        ensure!(
            read_exactly(&self.path)? == self.before,
            "`{}` changed just now; try again",
            self.path.display()
        );
        match &self.after {
            Some(text) => disk::replace(&self.path, text.as_bytes(), Sync::Wait)?,
            // Through a link, this removes the file that `install` made and leaves the link.
            None => {
                fs::remove_file(disk::resolve(&self.path))
                    .with_context(|| format!("cannot remove `{}`", self.path.display()))?;
                // A skill or a plugin has a folder of its own, which goes with its last file.
                if let Some(folder) = self
                    .path
                    .parent()
                    .filter(|folder| folder.ends_with(PROGRAM))
                {
                    let _ = fs::remove_dir(folder);
                }
            }
        }
        let earlier = receipt(home, &self.path).filter(|earlier| earlier.after == self.before);
        let whole = Self {
            before: earlier.map_or(self.before, |earlier| earlier.before),
            ..self
        };
        disk::save_json(&receipt_path(home, &whole.path), &whole, Sync::Skip)?;
        Ok(backup)
    }
}

/// Unlike other readers, this one keeps a byte-order mark, so that the file can be written back as it was.
pub fn read_exactly(path: &Path) -> Result<Option<String>> {
    let decode = |bytes| {
        String::from_utf8(bytes).with_context(|| format!("`{}` is not UTF-8 text", path.display()))
    };
    disk::read(path, Size::mib(16))?.map(decode).transpose()
}

fn receipt_path(home: &Home, path: &Path) -> PathBuf {
    home.backups().join("receipts").join(format!(
        "{}.json",
        text::short_hash(path.as_os_str().as_encoded_bytes())
    ))
}

/// All that `install` has done to a file since anything else last changed it.
pub fn receipt(home: &Home, path: &Path) -> Option<Change> {
    disk::load_json(&receipt_path(home, path)).ok()?
}

/// A text's byte-order mark, if it has one, and the rest.
pub fn split_mark(text: &str) -> (&'static str, &str) {
    const MARK: &str = "\u{feff}";
    text.strip_prefix(MARK)
        .map_or(("", text), |rest| (MARK, rest))
}

/// Edits a text with a library that knows neither a byte-order mark nor CRLF, and puts those back.
pub fn edit_plainly(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let (mark, rest) = split_mark(text);
    let plain = rest.replace("\r\n", "\n");
    let edited = edit(&plain)?;
    Ok(if edited == plain {
        text.to_owned()
    } else if plain == rest {
        format!("{mark}{edited}")
    } else {
        format!("{mark}{}", edited.replace('\n', "\r\n"))
    })
}
