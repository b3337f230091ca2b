//! The audit log: one JSON line per call, in files that only their owner can read.

pub mod read;

use std::{
    fs,
    io::{
        Write, {self},
    },
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU32, Ordering},
    time::{Instant, SystemTime},
};

use jiff::{Timestamp, tz::Offset};
use serde::{Deserialize, Serialize};

use crate::{
    event::{Event, Kind},
    home::{Home, fingerprint},
    secrets::mask,
    system::{disk, tidy},
    text,
    verdict::{Citation, Effect, Objection},
};

pub const KEPT_FILES: usize = 14;
const MAX_FILE_BYTES: u64 = 20 << 20;
const MAX_EXCERPT: usize = 600;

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
        let citation = Citation {
            check: check.as_deref().map(excerpt),
            command: command.as_deref().map(command_excerpt),
            path: path.as_deref().map(excerpt),
        };
        let subject = objection
            .exact_subject(event)
            .filter(|_| !is_logged_exactly(objection, event));
        let fingerprint = subject.and_then(|subject| fingerprint::of(home, &subject).ok());
        Some(Self {
            effect: effect.name().to_owned(),
            reason: excerpt(&objection.reason),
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
        return tool.kind == Kind::Shell && is_verbatim(&command_excerpt(command));
    }
    let path = match (&objection.citation.path, event.files()) {
        (Some(path), _) => path,
        (None, [only]) => &only.path,
        (None, _) => return false,
    };
    // In an exception, a folder or a pattern covers all that is in it.
    let is_one_file = !Path::new(path).is_dir() && !path.contains(['*', '?', '{']);
    tool.kind != Kind::Mcp && is_one_file && is_verbatim(&excerpt(path))
}

impl Entry {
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
            summary: event
                .command()
                .map(command_excerpt)
                .or_else(|| event.subject().as_deref().map(excerpt)),
            kind: event.tool.as_ref().map(|tool| tool.kind.name().to_owned()),
            path: if let [only] = event.files() {
                Some(excerpt(&only.path))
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
pub fn excerpt(text: &str) -> String {
    text::clip(
        &mask::for_log(&text::clip(text, 2 * MAX_EXCERPT)),
        MAX_EXCERPT,
    )
    .into_owned()
}

/// A heredoc's body is a file's contents, which the log does not keep.
fn command_excerpt(command: &str) -> String {
    let body = command
        .find("<<")
        .and_then(|at| Some(at + command[at..].find('\n')?));
    body.map_or_else(|| excerpt(command), |end| excerpt(&command[..end]) + " …")
}

/// Whether an excerpt is the whole text as it was.
pub fn is_verbatim(excerpt: &str) -> bool {
    !excerpt.contains('…') && !excerpt.contains(mask::MARKER)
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

/// The log's files, oldest first.
pub fn files(home: &Home) -> Vec<PathBuf> {
    disk::children(&home.logs())
        .into_iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jsonl")
        })
        .collect()
}

pub fn surplus(home: &Home, kept: usize) -> Vec<PathBuf> {
    let mut files = files(home);
    files.truncate(files.len().saturating_sub(kept));
    files
}

/// A log that cannot be written never changes a verdict.
pub fn append(home: &Home, entry: &Entry) {
    let _ = try_append(home, entry);
}

fn try_append(home: &Home, entry: &Entry) -> io::Result<()> {
    let mut line = Vec::with_capacity(1024);
    serde_json::to_writer(&mut line, entry)?;
    line.push(b'\n');
    let now = Offset::UTC.to_datetime(Timestamp::now());
    let path = home.logs().join(format!("{}.jsonl", now.date()));
    let mut file = disk::append(&path)?;
    // One write to a file opened for appending, which concurrent calls cannot tear.
    let written = file.write(&line)? as u64;
    let size = io::Seek::stream_position(&mut file)?;
    if size == written {
        // Should the clock have been set back, today's file sorts first and must still stay.
        tidy::remove(
            &surplus(home, KEPT_FILES)
                .into_iter()
                .filter(|old| *old != path)
                .collect::<Vec<_>>(),
        );
    }
    // Exactly one call's line crosses the limit.
    if size >= MAX_FILE_BYTES && size - written < MAX_FILE_BYTES {
        fs::rename(
            &path,
            path.with_extension(format!("{}.jsonl", now.strftime("%H%M%S%3f"))),
        )?;
    }
    Ok(())
}
