//! Finds transcripts, and turns their calls into the payloads that the hook would have been sent.

use std::{
    collections::HashSet,
    env,
    fs::File,
    hash::BuildHasher,
    io::{self, BufRead, BufReader, Read},
    mem,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::{
    agents::{
        self, Agent, MAX_PAYLOAD,
        transcripts::{Conversation, Format},
    },
    system::disk,
};

const BATCH: usize = 64;
const MAX_DEPTH: usize = 8;

/// Payloads, each with the agent that would have sent it.
pub type Batch = Vec<(&'static Agent, String)>;

/// What could not be judged in one transcript.
pub struct Skipped {
    pub damaged_lines: usize,
    pub computed_calls: usize,
}

/// The transcripts in `places`, or else in the agents' own folders.
pub fn find(agents: &[&'static Agent], places: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for place in places {
        place
            .metadata()
            .with_context(|| format!("cannot read `{}`", place.display()))?;
        files.extend(transcripts_in(place, 0));
    }
    if places.is_empty() {
        for folder in agents.iter().copied().filter_map(own_folder) {
            files.extend(transcripts_in(&folder, 0));
        }
    }
    ensure!(
        !files.is_empty(),
        "no transcripts were found\nhint: name a file or folder with `--from`"
    );
    Ok(files)
}

fn own_folder(agent: &Agent) -> Option<PathBuf> {
    let base = agent.registration.as_ref()?.folder()?;
    Some(base.join(agent.transcripts.as_ref()?.folder))
}

fn transcripts_in(place: &Path, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if place.is_dir() && depth < MAX_DEPTH {
        for child in disk::children(place) {
            files.extend(transcripts_in(&child, depth + 1));
        }
    } else if place.is_file() && (depth == 0 || is_transcript(place)) {
        files.push(place.to_owned());
    }
    files
}

fn is_transcript(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.extension() == Some("jsonl".as_ref()) || name.starts_with("session-")
}

/// The calls read so far. A subagent's calls stand both in its own file and in its parent's.
#[derive(Default)]
struct SeenCalls(HashSet<u64>);

impl SeenCalls {
    /// Returns whether the call is new. An id is unique only within its session, or failing that its file.
    fn insert(&mut self, scope: &str, id: &str) -> bool {
        let digest = self.0.hasher().hash_one((scope, id));
        self.0.insert(digest)
    }
}

/// Reads transcripts in any of the agents' formats, and gives each call once.
pub struct Reader {
    formats: Vec<(&'static Agent, &'static Format)>,
    /// For a conversation that does not say where it took place.
    default_cwd: String,
    seen: SeenCalls,
    batch: Batch,
}

impl Reader {
    pub fn new(agents: &[&'static Agent]) -> io::Result<Self> {
        let formats = agents
            .iter()
            .filter_map(|agent| Some((*agent, agent.transcripts.as_ref()?)))
            .collect();
        Ok(Self {
            formats,
            default_cwd: env::current_dir()?.to_string_lossy().into_owned(),
            seen: SeenCalls::default(),
            batch: Batch::new(),
        })
    }

    /// Streams a file's calls to `send`.
    pub fn read(&mut self, path: &Path, mut send: impl FnMut(Batch)) -> io::Result<Skipped> {
        let cwd = self
            .formats
            .iter()
            .find_map(|(_, format)| (format.directory)(path));
        let mut conversation = Conversation {
            cwd,
            ..Conversation::default()
        };
        // An older Gemini transcript is one object over many lines.
        let is_one_object = path.extension() == Some("json".as_ref());
        let delimiter = if is_one_object { 0 } else { b'\n' };
        let file_name = path.to_string_lossy();
        let mut file = BufReader::new(File::open(path)?);
        let mut line = Vec::new();
        let mut damaged_lines = 0;
        while file
            .by_ref()
            .take(4 * MAX_PAYLOAD.0)
            .read_until(delimiter, &mut line)?
            > 0
        {
            let text = String::from_utf8_lossy(&line);
            let is_sound = self.read_line(&text, &file_name, &mut conversation);
            if !is_sound {
                damaged_lines += 1;
            }
            if self.batch.len() >= BATCH || line.len() > 1 << 20 {
                send(mem::take(&mut self.batch));
            }
            line.clear();
        }
        send(mem::take(&mut self.batch));
        Ok(Skipped {
            damaged_lines,
            computed_calls: conversation.computed_calls,
        })
    }

    /// Adds the line's calls to the batch, and returns whether it was JSON.
    fn read_line(&mut self, line: &str, file_name: &str, conversation: &mut Conversation) -> bool {
        let line = line.trim_start_matches('\u{feff}').trim();
        let mut formats = self.formats.clone();
        formats.retain(|(_, format)| format.markers.iter().any(|marker| line.contains(marker)));
        // Most lines hold no call, and need not be built into a value.
        if formats.is_empty()
            && (line.is_empty() || serde_json::from_str::<IgnoredAny>(line).is_ok())
        {
            return true;
        }
        let Ok(value) = agents::parse_json(line) else {
            return false;
        };
        for (agent, format) in formats {
            (format.read)(&value, conversation);
            self.take_calls(agent, file_name, conversation);
        }
        true
    }

    fn take_calls(
        &mut self,
        agent: &'static Agent,
        file_name: &str,
        conversation: &mut Conversation,
    ) {
        let cwd = conversation.cwd.as_ref().unwrap_or(&self.default_cwd);
        let scope = conversation.session.as_deref().unwrap_or(file_name);
        for call in conversation.calls.drain(..) {
            if let Some(id) = &call.id {
                let is_new = self.seen.insert(scope, id);
                if !is_new {
                    continue;
                }
            }
            let payload = json!({
                "hook_event_name": agent.events[0].raw,
                "cwd": cwd,
                "tool_name": call.tool,
                "tool_input": call.input,
            });
            self.batch.push((agent, payload.to_string()));
        }
    }
}
