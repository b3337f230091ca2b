//! Saves what a call could destroy, and brings it back.
//!
//! Say that an agent runs `python3 tidy.py`, and the script deletes `notes.md`, which was never committed.
//!
//! 1. Before the call, [`save`] finds that the script could touch anything in the project. It copies each file that
//!    git lacks into the [`store`], and writes a [`checkpoint`] that lists them. Committed files are not copied.
//! 2. After the call, [`finish`] sees that `notes.md` is gone, adds that to the checkpoint, and reports the loss.
//! 3. `wasm-hook undo` has [`history`] compare the checkpoints with each other and with the disk. The result is a
//!    plan, which [`restore`] carries out once it has saved the present state as one more checkpoint.
//!
//! [`trim`] keeps the store within its limits.

pub mod checkpoint;
mod compare;
pub mod entry;
pub mod finish;
mod folders;
pub mod history;
mod loss;
mod places;
pub mod refs;
pub mod restore;
pub mod save;
pub mod store;
pub mod trim;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::units::{Age, Size};

/// The guard in whose name an unsaved target asks, so that its profile and its exceptions apply.
pub const GUARD: &str = "builtin:destructive";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The `[undo]` table of the user's config.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Settings {
    pub enabled: bool,
    pub max_size: Size,
    pub keep: Age,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            max_size: Size::mib(5 << 10),
            keep: Age(14 * DAY),
        }
    }
}
