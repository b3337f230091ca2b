//! Reads the TOML files that users write.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

use crate::text;

/// Parses TOML, and reports a flaw with its file, line and column.
pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    toml_edit::de::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let position = before.map(position_after).unwrap_or_default();
        anyhow!(
            "`{}`{position}: {}\nhint: correct that file",
            path.display(),
            with_nearest(error.message().trim())
        )
    })
}

fn position_after(text: &str) -> String {
    let line = text.matches('\n').count() + 1;
    let column = text.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!(", line {line}, column {column}")
}

/// Serde names an unknown key or value first, and then those that it knows.
fn with_nearest(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown"));
    match unknown.and_then(|unknown| Some((unknown, text::nearest(unknown, quoted)?))) {
        Some((unknown, nearest)) => format!(
            "{}`{unknown}`; did you mean `{nearest}`?",
            message.split('`').next().unwrap_or_default()
        ),
        None => message.replace("expected a sequence", "expected a list in square brackets"),
    }
}
