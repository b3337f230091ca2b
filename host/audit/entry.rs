//! What the log holds of one call.

use std::{
    path::Path,
    process,
    sync::atomic::{AtomicU32, Ordering},
    time::{Instant, SystemTime},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    event::{Event, Kind},
    home::{Home, fingerprint},
    secrets::MARKER,
    system::disk,
    text,
    verdict::{Citation, Effect, Objection},
};

const MAX_EXCERPT: usize = 600;

/// One line of the log. Its texts are masked and cut short, except for `payload`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    pub id: String,
    pub time: String,
    pub agent: String,
    pub event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The kind of tool. The summary of a `shell` call is its command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The file, if the call touches just one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the agent was told: an effect's name, or `pass`.
    pub outcome: String,
    pub micros: u64,
    /// Why no rule could run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub rules: Vec<RuleRecord>,
    /// For background rules: how many rules there are, woken or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_rules: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<String>,
}

/// What one rule made of the call.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleRecord {
    pub rule: String,
    pub verdict: String,
    pub micros: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
}

/// A deny or an ask, with all that `except` needs to make an exception for it.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub effect: String,
    pub reason: String,
    #[serde(flatten)]
    pub citation: Citation,
    /// Stands for the command or input, where the log cannot hold that exactly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Finding {
    pub fn of(effect: &Effect, event: &Event, home: &Home) -> Option<Self> {
        let objection = effect.objection()?;
        let Citation {
            check,
            command,
            path,
        } = &objection.citation;
        let line_with_message = event
            .command()
            .filter(|line| event.without_messages(line) != *line);
        let citation = Citation {
            check: check.as_deref().map(|check| excerpt(event, check)),
            command: command
                .as_deref()
                .or(line_with_message)
                .map(|command| command_excerpt(event, &event.without_messages(command))),
            path: path.as_deref().map(|path| excerpt(event, path)),
        };
        let subject = objection
            .exact_subject(event)
            .filter(|_| !is_logged_exactly(objection, event));
        let fingerprint = subject.and_then(|subject| fingerprint::of(home, &subject).ok());
        Some(Self {
            effect: effect.name().to_owned(),
            reason: excerpt(event, &objection.reason),
            citation,
            fingerprint,
        })
    }
}

/// Whether the logged command or path sets the call apart from every other.
fn is_logged_exactly(objection: &Objection, event: &Event) -> bool {
    let Some(tool) = &event.tool else {
        return false;
    };
    if let Some(command) = objection.citation.command.as_deref().or(event.command()) {
        return tool.kind == Kind::Shell
            && is_verbatim(&command_excerpt(event, &event.without_messages(command)));
    }
    let path = match (&objection.citation.path, event.files()) {
        (Some(path), _) => path,
        (None, [only]) => &only.path,
        (None, _) => return false,
    };
    // In an exception, a folder or a pattern covers all that is in it.
    let is_one_file = !Path::new(path).is_dir() && !path.contains(['*', '?', '{']);
    tool.kind != Kind::Mcp && is_one_file && is_verbatim(&excerpt(event, path))
}

impl Entry {
    /// When the call was made, in the system's time zone.
    pub fn local_time(&self) -> String {
        text::local_time(self.time.parse().unwrap_or_default())
    }

    pub fn new(
        id: String,
        event: &Event,
        outcome: &str,
        rules: Vec<RuleRecord>,
        started: Instant,
    ) -> Self {
        let short = |text: &str| text::clip(text, 200).into_owned();
        Self {
            version: disk::FORMAT_VERSION,
            id,
            time: format!("{:.3}", Timestamp::now()),
            agent: event.platform.to_owned(),
            event: short(&event.name),
            session: event.session.as_deref().map(short),
            project: text::clip(&event.root().to_string_lossy(), 4096).into_owned(),
            tool: event.tool.as_ref().map(|tool| short(&tool.name)),
            summary: summary(event),
            kind: event.tool.as_ref().map(|tool| tool.kind.name().to_owned()),
            path: if let [only] = event.files() {
                Some(excerpt(event, &only.path))
            } else {
                None
            },
            outcome: outcome.to_owned(),
            micros: started.elapsed().as_micros() as u64,
            rules,
            ..Self::default()
        }
    }
}

/// Masks first and cuts after, so that a cut cannot leave half of a token unrecognised.
pub fn excerpt(event: &Event, text: &str) -> String {
    // Only the start is masked, for speed. It ends between words.
    let start = &text[..text.floor_char_boundary(2 * MAX_EXCERPT)];
    let masked = if start.len() == text.len() {
        event.mask_for_log(text)
    } else {
        let words = start.trim_end_matches(|c: char| !c.is_whitespace());
        event.mask_for_log(words) + "…"
    };
    text::clip(&masked, MAX_EXCERPT).into_owned()
}

/// The command or the paths that a person would know a call by, with secrets masked.
pub fn summary(event: &Event) -> Option<String> {
    match event.command() {
        Some(command) => Some(command_excerpt(event, command)),
        None => event.subject().map(|subject| excerpt(event, &subject)),
    }
}

/// A heredoc's body is a file's contents, which the log does not keep.
fn command_excerpt(event: &Event, command: &str) -> String {
    let has_heredoc =
        |line: &str| line.split("<<<").any(|part| part.contains("<<")) && line.contains('\n');
    // A cited command has what it is fed after `<<<`.
    let fed = command
        .find(" <<< ")
        .filter(|_| event.command().is_some_and(has_heredoc));
    let body = command
        .find("<<")
        .and_then(|at| Some(at + command[at..].find('\n')?));
    match fed.into_iter().chain(body).min() {
        Some(start) => excerpt(event, &command[..start]) + " …",
        None => excerpt(event, command),
    }
}

/// Whether an excerpt is the whole text as it was.
pub fn is_verbatim(excerpt: &str) -> bool {
    !excerpt.contains('…') && !excerpt.contains(MARKER)
}

/// Eight characters that are easy to read back.
pub fn new_id() -> String {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u64;
    let seed = now
        ^ u64::from(process::id()) << 40
        ^ u64::from(CALLS.fetch_add(1, Ordering::Relaxed)) << 20;
    let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    (0..8)
        .map(|digit| {
            char::from(b"0123456789abcdefghjkmnpqrstvwxyz"[(mixed >> (5 * digit)) as usize % 32])
        })
        .collect()
}
