//! Has a call judged once where both the user and the project have registered the hook.
//!
//! The agent then starts two processes with the same payload. The first to take the call's lock answers, and leaves
//! its name. The other finds that name and says nothing. If the first dies without an answer, the other judges.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::conversation;
use crate::{
    agents::{Call, registration::PROGRAM},
    home::Home,
    rules::managed,
    system::{disk, tidy},
    text,
};

/// How long after one process has answered the other may turn up.
const MAX_DELAY: Duration = Duration::from_secs(10);

/// The right to answer one call.
pub struct Turn {
    _lock: File,
    answered_by: PathBuf,
}

/// A project's registration names the program without a path, and the user's with one.
fn own_name() -> String {
    text::short_hash(env::args_os().next().unwrap_or_default().as_encoded_bytes())
}

impl Turn {
    /// `None` if this call has no twin, or if that cannot be told.
    pub fn take(home: &Home, call: &Call, deadline: Instant) -> Option<Self> {
        let file = call
            .agent
            .registrant()
            .registration
            .as_ref()?
            .project_file?;
        let settings = disk::read_text(&call.event.project.as_ref()?.join(file)).ok()??;
        // The user could leave a name for the administrator's hook to find.
        if !settings.contains(PROGRAM) || Path::new(managed::FOLDER).exists() {
            return None;
        }
        tidy::keep_newest(&home.conversations(), conversation::KEPT_FILES);
        let answered_by = home.conversations().join(text::short_hash(&call.event.raw));
        Some(Self {
            _lock: disk::lock(&answered_by, deadline).ok()?,
            answered_by,
        })
    }

    /// Whether the other registration has just answered. Its answer counts for one call only.
    pub fn is_answered(&self) -> bool {
        let age = self
            .answered_by
            .metadata()
            .ok()
            .and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age < MAX_DELAY)
            && fs::read_to_string(&self.answered_by)
                .is_ok_and(|name| !name.is_empty() && name != own_name())
            && fs::remove_file(&self.answered_by).is_ok()
    }

    /// Records that the reply has gone out. If that fails, the call is judged twice.
    pub fn end(self) {
        let _ = fs::write(&self.answered_by, own_name());
    }
}
