//! `wasm-hook replay`

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    fs::File,
    hash::BuildHasher,
    io::{
        BufRead, BufReader, IsTerminal, Read, {self},
    },
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::terminal::{bold, out};
use crate::{
    agents::{
        Agent, Call, Hint, MAX_PAYLOAD,
        transcripts::Conversation,
        {self},
    },
    audit,
    home::Home,
    pipeline::{Judge, live::Options},
    rules::Trust,
    runtime::{CallContext, Mode},
    serve::Resident,
    system::disk,
    text,
    text::units::Time,
};

const EXAMPLES: usize = 3;
const BATCH: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent's conversations
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Option<&'static Agent>,
    /// A transcript, or a folder of them, in place of the agents' own folders; may be repeated
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The only rules to run
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
struct Report {
    transcripts: usize,
    calls: usize,
    stopped: usize,
    damaged_lines: usize,
    /// Calls in scripts whose input is not a literal, and so is not in the transcript.
    computed_calls: usize,
    /// By rule, then check.
    checks: BTreeMap<String, Group>,
    /// By rule, the calls on which it would have had to act on the world.
    not_judged: BTreeMap<String, usize>,
}

#[derive(Default, Serialize)]
struct Group {
    count: usize,
    examples: Vec<String>,
}

type Batch = Vec<(&'static Agent, String)>;

/// What could not be judged in one transcript.
struct Skipped {
    damaged_lines: usize,
    computed_calls: usize,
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

pub fn run(home: Home, args: Args) -> Result<()> {
    let readable = agents::ALL
        .into_iter()
        .filter(|agent| agent.transcripts.is_some());
    let agents: Vec<_> = readable
        .filter(|agent| args.platform.is_none_or(|wanted| wanted.name == agent.name))
        .collect();
    ensure!(
        !agents.is_empty(),
        "only the transcripts of Claude Code, Codex and Gemini CLI can be replayed"
    );
    args.from.iter().try_for_each(|path| {
        path.metadata()
            .map(drop)
            .with_context(|| format!("cannot read `{}`", path.display()))
    })?;
    let own_folder = |agent: &&Agent| {
        Some(
            agent
                .registration
                .as_ref()?
                .folder()?
                .join(agent.transcripts.as_ref()?.folder),
        )
    };
    let places = if args.from.is_empty() {
        agents.iter().filter_map(own_folder).collect()
    } else {
        args.from.clone()
    };
    let files: Vec<PathBuf> = places
        .iter()
        .flat_map(|place| transcripts_in(place, 0))
        .collect();
    ensure!(
        !files.is_empty(),
        "no transcripts were found\nhint: name a file or folder with `--from`"
    );
    for rule in super::every_rule(&home, &args.rules)?
        .rules
        .iter()
        .filter(|rule| rule.enabled && rule.trust != Trust::Repository)
    {
        crate::runtime::Runtime::new(&home)
            .prepare(rule)
            .with_context(|| format!("rule `{}` cannot be loaded", rule.name))?;
    }

    let resident = Resident::new(home, args.rules, Options::default(), Time::seconds(60));
    let report = Mutex::new(Report {
        transcripts: files.len(),
        ..Report::default()
    });
    let (sender, receiver) = mpsc::sync_channel::<Batch>(8);
    let (receiver, started) = (Mutex::new(receiver), Instant::now());
    thread::scope(|scope| -> Result<()> {
        for _ in 0..thread::available_parallelism()
            .map_or(1, usize::from)
            .min(16)
        {
            thread::Builder::new()
                .stack_size(8 << 20)
                .spawn_scoped(scope, || {
                    let next = || locked(&receiver).recv().ok();
                    std::iter::from_fn(next)
                        .flatten()
                        .for_each(|(agent, payload)| judge(&resident, agent, payload, &report));
                })?;
        }
        let (sender, mut shown) = (sender, Instant::now());
        let mut seen = SeenCalls::default();
        for (index, file) in files.iter().enumerate() {
            let skipped = read(file, &agents, &mut seen, |batch| {
                let _ = sender.send(batch);
                if io::stderr().is_terminal() && shown.elapsed() > Duration::from_millis(100) {
                    shown = Instant::now();
                    eprint!(
                        "\rtranscript {} of {}, {} calls ",
                        index + 1,
                        files.len(),
                        locked(&report).calls
                    );
                }
            });
            let skipped = skipped.with_context(|| format!("cannot read `{}`", file.display()))?;
            let mut report = locked(&report);
            report.damaged_lines += skipped.damaged_lines;
            report.computed_calls += skipped.computed_calls;
        }
        Ok(())
    })?;
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    let report = locked(&report);
    if args.json {
        out!("{}", serde_json::to_string(&*report)?)
    } else {
        print(&report, started.elapsed())
    }
    Ok(())
}

fn locked<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn transcripts_in(place: &Path, depth: usize) -> Vec<PathBuf> {
    let is_session = || {
        place
            .extension()
            .is_some_and(|extension| extension == "jsonl")
            || place
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with("session-"))
    };
    match place.is_dir() {
        true if depth < 8 => disk::children(place)
            .iter()
            .flat_map(|child| transcripts_in(child, depth + 1))
            .collect(),
        false if place.is_file() && (depth == 0 || is_session()) => vec![place.to_owned()],
        _ => Vec::new(),
    }
}

/// Streams a file's calls to `send` as payloads.
fn read(
    path: &Path,
    agents: &[&'static Agent],
    seen: &mut SeenCalls,
    mut send: impl FnMut(Batch),
) -> io::Result<Skipped> {
    let formats = || {
        agents
            .iter()
            .filter_map(|agent| Some((*agent, agent.transcripts.as_ref()?)))
    };
    let mut conversation = Conversation {
        cwd: formats().find_map(|(_, format)| (format.directory)(path)),
        ..Conversation::default()
    };
    // An older Gemini transcript is one object over many lines.
    let end = if path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        0
    } else {
        b'\n'
    };
    let mut reader = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    let mut batch = Vec::new();
    let mut damaged_lines = 0;
    let file_name = path.to_string_lossy();
    let here = std::env::current_dir()?.to_string_lossy().into_owned();
    while reader
        .by_ref()
        .take(4 * MAX_PAYLOAD.0)
        .read_until(end, &mut line)?
        > 0
    {
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim();
        let mut readers = formats()
            .filter(|(_, format)| format.markers.iter().any(|marker| text.contains(marker)))
            .peekable();
        let parsed = match readers.peek() {
            None if text.is_empty()
                || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() =>
            {
                Some(serde_json::Value::Null)
            }
            _ => agents::parse_json(text).ok(),
        };
        damaged_lines += usize::from(parsed.is_none());
        for ((agent, format), value) in readers.zip(parsed.iter().cycle()) {
            (format.read)(value, &mut conversation);
            let cwd = conversation.cwd.as_ref().unwrap_or(&here);
            let scope = conversation.session.as_deref().unwrap_or(&file_name);
            for call in conversation.calls.drain(..) {
                if let Some(id) = &call.id {
                    let is_new = seen.insert(scope, id);
                    if !is_new {
                        continue;
                    }
                }
                let event = agent.events[0].raw;
                let payload = json!({"hook_event_name": event, "cwd": cwd, "tool_name": call.tool, "tool_input": call.input});
                batch.push((agent, payload.to_string()));
            }
        }
        if batch.len() >= BATCH || line.len() > 1 << 20 {
            send(std::mem::take(&mut batch));
        }
        line.clear();
    }
    send(batch);
    Ok(Skipped {
        damaged_lines,
        computed_calls: conversation.computed_calls,
    })
}

fn judge(resident: &Resident, agent: &'static Agent, payload: String, report: &Mutex<Report>) {
    let call = Call::decode(
        payload.into_bytes(),
        &Hint {
            agent: Some(agent),
            detached: true,
            ..Hint::default()
        },
    )
    .ok();
    let Some((cached, call)) = call.and_then(|call| Some((resident.cached(&call).ok()?, call)))
    else {
        return locked(report).damaged_lines += 1;
    };
    let context = CallContext::new(
        &resident.home,
        Mode::Replay,
        Instant::now() + resident.deadline.duration(),
    );
    let judgement = Judge {
        rule_set: &cached.rule_set,
        runtime: &resident.runtime,
        allow_on_error: false,
    }
    .judge(&call, context);
    let mut report = locked(report);
    report.calls += 1;
    report.stopped +=
        usize::from(judgement.verdict.refuses() || !judgement.verdict.asks.is_empty());
    for run in &judgement.runs {
        let mut labels: Vec<String> = match &run.failure {
            Some(failure) if failure.needs_side_effect => {
                *report.not_judged.entry(run.rule.name.clone()).or_default() += 1;
                continue;
            }
            Some(failure) => vec![format!(
                "failed: {}",
                failure.message.lines().next().unwrap_or_default()
            )],
            None => run
                .effects
                .iter()
                .filter(|effect| matches!(effect.name(), "deny" | "ask" | "stop"))
                .map(|effect| {
                    let check = effect
                        .objection()
                        .and_then(|objection| objection.citation.check.as_deref());
                    format!("{} ({})", check.unwrap_or_default(), effect.name())
                        .trim_start()
                        .to_owned()
                })
                .collect(),
        };
        labels.sort();
        labels.dedup();
        for label in labels {
            let group = report
                .checks
                .entry(format!("{} {label}", run.rule.name))
                .or_default();
            group.count += 1;
            let example = (group.examples.len() < EXAMPLES)
                .then(|| audit::excerpt(&call.event.subject().unwrap_or_default()));
            group
                .examples
                .extend(example.filter(|example| !group.examples.contains(example)));
        }
    }
}

fn print(report: &Report, time: Duration) {
    let mut groups: Vec<_> = report.checks.iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(group.count));
    for (label, group) in groups {
        out!("{:7}  {}", group.count, bold(text::one_line(label, 200)));
        group
            .examples
            .iter()
            .for_each(|example| out!("           {}", text::one_line(example, 140)));
    }
    for (rule, count) in &report.not_judged {
        out!(
            "{count:7}  {} not judged, as it would have had to write, run a program or use HTTP",
            bold(text::one_line(rule, 80))
        );
    }
    if report.computed_calls > 0 {
        out!(
            "{:7}  not judged, as a script computed their input",
            report.computed_calls
        );
    }
    let Report {
        transcripts,
        calls,
        stopped,
        damaged_lines,
        ..
    } = report;
    out!(
        "\n{stopped} of {calls} calls in {transcripts} transcript(s) would have been stopped; {damaged_lines} damaged line(s) skipped; {:.1} s",
        time.as_secs_f64()
    );
}
