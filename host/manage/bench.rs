//! Times the hook on one shell command, which is judged and never run.

use std::{
    env,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, bail};

use crate::{
    agents::{Agent, Call, Sample},
    home::Home,
    pipeline::{Judge, Judgement},
    rules::{CachedRules, RuleSet, Selection},
    runtime::{Mode, Runtime},
};

/// One call, and the rules to time on it.
pub struct Bench<'a> {
    pub rule_set: RuleSet,
    named: &'a [PathBuf],
    runtime: Runtime,
    sample: Sample,
    cwd: PathBuf,
    call: Call,
}

pub struct Timing {
    pub median: Duration,
    pub percentile_95: Duration,
}

impl<'a> Bench<'a> {
    pub fn new(
        home: &Home,
        agent: &'static Agent,
        command: &str,
        named: &'a [PathBuf],
    ) -> Result<Self> {
        let sample = Sample::command(command);
        let cwd = env::current_dir()?;
        let call = sample.call(agent, &cwd)?;
        let selection = Selection::new(named, call.event.project.as_deref(), None);
        let rule_set = CachedRules::load(home, selection)?.rule_set;
        Ok(Self {
            rule_set,
            named,
            runtime: Runtime::resident(home),
            sample,
            cwd,
            call,
        })
    }

    /// Judges the call once, so that compiling is not timed. Fails if a rule does.
    pub fn warm_up(&self) -> Result<Judgement> {
        let judgement = self.judge(&self.call);
        for run in &judgement.runs {
            if let Some(failure) = &run.failure {
                bail!("rule `{}` failed: {}", run.rule.name, failure.message);
            }
        }
        Ok(judgement)
    }

    /// Starts a process for each call, as an agent does.
    pub fn time_process(&self, iterations: u32) -> Result<Timing> {
        time(iterations, || {
            let mut hook = Command::new(env::current_exe()?)
                .args(["--dry-run", "--platform", self.call.agent.name])
                .args(self.named)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
            if let Some(mut stdin) = hook.stdin.take() {
                stdin.write_all(self.call.event.raw.as_bytes())?;
            }
            hook.wait()?;
            Ok(())
        })
    }

    /// Decodes and judges each call in this process, as `serve` does.
    pub fn time_resident(&self, iterations: u32) -> Result<Timing> {
        time(iterations, || {
            let call = self.sample.call(self.call.agent, &self.cwd)?;
            self.judge(&call);
            Ok(())
        })
    }

    fn judge(&self, call: &Call) -> Judgement {
        let judge = Judge {
            rule_set: &self.rule_set,
            runtime: &self.runtime,
            allow_on_error: false,
        };
        judge.judge(
            call,
            super::patient_context(self.runtime.home(), Mode::Trial),
        )
    }
}

fn time(iterations: u32, once: impl Fn() -> Result<()>) -> Result<Timing> {
    let mut times = Vec::new();
    for _ in 0..iterations {
        let started = Instant::now();
        once()?;
        times.push(started.elapsed());
    }
    times.sort();
    let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
    Ok(Timing {
        median: percentile(50),
        percentile_95: percentile(95),
    })
}
