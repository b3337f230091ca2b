//! Reads the TOML files that users write.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

/// Parses TOML, and reports a flaw with its file, line and column.
pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    toml_edit::de::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let position = before.map(position_after).unwrap_or_default();
        anyhow!(
            "`{}`{position}: {}\nhint: correct that file",
            path.display(),
            error.message().trim()
        )
    })
}

fn position_after(text: &str) -> String {
    let line = text.matches('\n').count() + 1;
    let column = text.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!(", line {line}, column {column}")
}
