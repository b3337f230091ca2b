//! What git repositories hold: names of files and refs, never contents.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::Refusal;

/// The longest that one question may take.
const MAX_TIME: Duration = Duration::from_secs(10);

/// How long a file counts as the conversation's own.
const RECENT: Duration = Duration::from_secs(30 * 60);

/// When one question must have its answer, if the rule may ask at all.
pub fn deadline(is_granted: bool, rule_deadline: Instant) -> Result<Instant, Refusal> {
    if !is_granted {
        let line = Some("repository = true".to_owned());
        return Err(Refusal {
            line,
            ..Refusal::always("read a git repository")
        });
    }
    // The rule keeps time to act on the lack of an answer.
    let now = Instant::now();
    Ok(now + MAX_TIME.min(rule_deadline.saturating_duration_since(now) / 2))
}

/// Whether a file was made lately, and after the conversation's transcript was.
pub fn is_recent(path: &Path, transcript: Option<&str>) -> bool {
    let birth = |path: &Path| {
        path.symlink_metadata()
            .and_then(|metadata| metadata.created())
            .ok()
    };
    match (
        birth(path),
        transcript.and_then(|transcript| birth(transcript.as_ref())),
    ) {
        (Some(born), Some(started)) => {
            born > started && born.elapsed().is_ok_and(|age| age < RECENT)
        }
        _ => false,
    }
}
