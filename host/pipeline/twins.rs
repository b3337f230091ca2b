//! Has a call judged once where the agent finds two registrations: the user's and the project's, or its own and
//! another agent's.
//!
//! The agent then starts two processes for it. The first to take the call's lock answers, and leaves
//! its name. The other finds that name and says nothing. If the first dies without an answer, the other judges.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{
    agents::{Call, registration::PROGRAM},
    event::{Event, Phase},
    home::{self, Home},
    rules::managed,
    system::{disk, tidy},
    text,
};

/// How long after one process has answered the other may turn up.
const MAX_DELAY: Duration = Duration::from_secs(10);

/// Far more than run at once. A call whose files are gone is judged twice.
const KEPT_FILES: usize = 128;

/// The right to answer one call.
pub struct Turn {
    _lock: File,
    answered_by: PathBuf,
}

/// Tells registrations apart: one names the program with a path and the other without, or they name two agents.
fn own_name() -> String {
    text::short_hash(format!("{:?}", Vec::from_iter(env::args_os())))
}

/// What is the same for both processes, and for no other call. Without one, two equal calls could pass for twins.
fn identity(event: &Event) -> Option<String> {
    let id = ["tool_use_id", "tool_call_id", "toolUseId"]
        .iter()
        .find_map(|key| event.payload[key].as_str());
    match id {
        Some(id) => Some(format!(
            "{:?}",
            (&event.session, &event.name, id, event.input())
        )),
        None if event.phase() == Phase::BeforeTool && event.payload["timestamp"].is_null() => None,
        None => Some(event.raw.clone()),
    }
}

impl Turn {
    /// `None` if this call has no twin, or if that cannot be told.
    pub fn take(home: &Home, call: &Call, deadline: Instant) -> Option<Self> {
        let project = call.event.project.as_ref()?;
        let shared = call.agent.registrant().registration.as_ref()?.project_file;
        let has_hook = |file: &&str| {
            let settings = disk::read_text(&project.join(home::expand(file.as_ref())));
            settings.is_ok_and(|text| text.is_some_and(|text| text.contains(PROGRAM)))
        };
        // The user could leave a name for the administrator's hook to find.
        if !shared.iter().chain(call.agent.also_runs).any(has_hook)
            || Path::new(managed::FOLDER).exists()
        {
            return None;
        }
        let folder = home.cache().join("twins");
        let answered_by = folder.join(text::short_hash(identity(&call.event)?));
        tidy::keep_newest(&folder, KEPT_FILES);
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
