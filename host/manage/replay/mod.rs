//! Judges the calls in agents' past conversations, to show what the rules would have stopped.
//!
//! One thread reads the transcripts, and hands batches of payloads to a few that judge them. No rule may act on the
//! world meanwhile, and nothing is logged.
//!
//! Say that a transcript of last week holds `git push --force`. It becomes the payload that the agent would have
//! sent. A guard objects, so the [`Report`] counts one stopped call, and keeps it as an example of that check.

mod reader;
mod report;

use std::{
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
};

use anyhow::{Context, Result, ensure};

use self::reader::{Batch, Reader};
pub use self::report::Report;
use crate::{
    agents::{self, Agent, Call, Hint},
    home::Home,
    pipeline::live::Options,
    rules::Trust,
    runtime::Runtime,
    serve::Resident,
    text::units::Time,
};

const MAX_JUDGES: usize = 16;
const JUDGE_STACK: usize = 8 << 20;

/// How far a replay has come.
pub struct Progress {
    /// The one that is being read, counted from 1.
    pub transcript: usize,
    pub transcripts: usize,
    pub calls: usize,
}

/// Transcripts that have been found, and rules that are known to load.
pub struct Replay {
    agents: Vec<&'static Agent>,
    files: Vec<PathBuf>,
    resident: Resident,
}

impl Replay {
    /// `from` takes the place of the agents' own folders.
    pub fn prepare(
        home: Home,
        only: Option<&Agent>,
        from: &[PathBuf],
        rules: Vec<PathBuf>,
    ) -> Result<Self> {
        let is_wanted = |agent: &Agent| only.is_none_or(|only| only.name == agent.name);
        let agents: Vec<_> = agents::ALL
            .into_iter()
            .filter(|agent| agent.transcripts.is_some() && is_wanted(agent))
            .collect();
        ensure!(
            !agents.is_empty(),
            "only the transcripts of Claude Code, Codex and Gemini CLI can be replayed"
        );
        let files = reader::find(&agents, from)?;
        for rule in super::every_rule(&home, &rules)?.rules {
            if rule.enabled && rule.trust != Trust::Repository {
                Runtime::new(&home)
                    .prepare(&rule)
                    .with_context(|| format!("rule `{}` cannot be loaded", rule.name))?;
            }
        }
        let resident = Resident::new(home, rules, Options::default(), Time::seconds(60));
        Ok(Self {
            agents,
            files,
            resident,
        })
    }

    pub fn run(&self, on_progress: impl FnMut(Progress)) -> Result<Report> {
        let report = Mutex::new(Report {
            transcripts: self.files.len(),
            ..Report::default()
        });
        let (sender, receiver) = mpsc::sync_channel(8);
        let receiver = Mutex::new(receiver);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            for _ in 0..cores.min(MAX_JUDGES) {
                thread::Builder::new()
                    .stack_size(JUDGE_STACK)
                    .spawn_scoped(scope, || self.judge_batches(&receiver, &report))?;
            }
            self.read_all(sender, &report, on_progress)
        })?;
        Ok(report.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The judges stop when `sender` is dropped.
    fn read_all(
        &self,
        sender: SyncSender<Batch>,
        report: &Mutex<Report>,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<()> {
        let mut reader = Reader::new(&self.agents)?;
        for (index, file) in self.files.iter().enumerate() {
            let send = |batch| {
                let _ = sender.send(batch);
                let calls = locked(report).calls;
                on_progress(Progress {
                    transcript: index + 1,
                    transcripts: self.files.len(),
                    calls,
                });
            };
            let skipped = reader
                .read(file, send)
                .with_context(|| format!("cannot read `{}`", file.display()))?;
            let mut report = locked(report);
            report.damaged_lines += skipped.damaged_lines;
            report.computed_calls += skipped.computed_calls;
        }
        Ok(())
    }

    fn judge_batches(&self, receiver: &Mutex<Receiver<Batch>>, report: &Mutex<Report>) {
        loop {
            // With `while let`, the lock would be held while the batch is judged.
            let Ok(batch) = locked(receiver).recv() else {
                return;
            };
            for (agent, payload) in batch {
                self.judge(agent, payload, report);
            }
        }
    }

    fn judge(&self, agent: &'static Agent, payload: String, report: &Mutex<Report>) {
        let hint = Hint {
            agent: Some(agent),
            detached: true,
            ..Hint::default()
        };
        if let Ok(call) = Call::decode(payload.into_bytes(), &hint)
            && let Ok(judgement) = self.resident.judge_without_effects(&call)
        {
            locked(report).add(&call, &judgement);
        } else {
            locked(report).damaged_lines += 1;
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
