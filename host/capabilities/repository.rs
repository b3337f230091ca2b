//! What git repositories hold: names of files and refs, never contents.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::Refusal;
use crate::repository::Repository;

/// The longest that one question may take.
const MAX_TIME: Duration = Duration::from_secs(10);

/// Opens the repository around `dir` for one question; `None` if there is none.
pub fn open(
    is_granted: bool,
    dir: &Path,
    deadline: Instant,
) -> Result<Result<Option<Repository>>, Refusal> {
    if !is_granted {
        let line = Some("repository = true".to_owned());
        return Err(Refusal {
            line,
            ..Refusal::always("read a git repository")
        });
    }
    // The rule keeps time to act on the lack of an answer.
    let now = Instant::now();
    let allowed = MAX_TIME.min(deadline.saturating_duration_since(now) / 2);
    Ok(Repository::open(dir, now + allowed))
}
