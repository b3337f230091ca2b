//! The guide to writing rules, as a skill that an agent loads when it needs it.

use anyhow::{Result, ensure};

use super::{
    Target,
    change::{Change, read_exactly},
};

pub const GUIDE: &str = include_str!("../../../docs/for-models.md");
const HEADER: &str = "---\nname: wasm-hook\ndescription: Write or change a wasm-hook rule, which denies or asks about a coding agent's tool calls.\n---\n\n";

/// The change that writes the skill beside a registration, or with `is_wanted` false removes it.
pub fn change(target: &Target, is_wanted: bool) -> Result<Option<Change>> {
    let Some(path) = target.skill_file() else {
        return Ok(None);
    };
    let before = read_exactly(&path)?;
    if before
        .as_ref()
        .is_some_and(|text| !text.starts_with(HEADER))
    {
        ensure!(
            !is_wanted,
            "`{}` is not wasm-hook's own, and was left as it is",
            path.display()
        );
        return Ok(None);
    }
    let after = is_wanted.then(|| format!("{HEADER}{GUIDE}"));
    Ok((before != after).then_some(Change {
        path,
        before,
        after,
    }))
}
