//! `wasm-hook bench`

use std::{
    env,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};

use super::terminal::{milliseconds, out};
use crate::{
    agents::{
        Agent, Sample, {self},
    },
    home::Home,
    pipeline::Judge,
    rules::{CachedRules, Selection},
    runtime::{CallContext, Mode, Runtime},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// How many calls to time
    #[arg(long, short, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    iterations: u32,
    /// The shell command to judge, which is never run
    #[arg(long, short, default_value = "cargo test --workspace")]
    command: String,
    /// The agent whose call to make [default: claude_code]
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Option<&'static Agent>,
    /// The only rules to run
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let (agent, sample, cwd) = (
        args.platform.unwrap_or(agents::DEFAULT),
        Sample::command(&args.command),
        env::current_dir()?,
    );
    let call = sample.call(agent, &cwd)?;
    let (rule_set, runtime) = (
        CachedRules::load(
            home,
            Selection::new(&args.rules, call.event.project.as_deref(), None),
        )?
        .rule_set,
        Runtime::resident(home),
    );
    let judge = Judge {
        rule_set: &rule_set,
        runtime: &runtime,
        allow_on_error: false,
    };
    let judge = |call| {
        judge.judge(
            &call,
            CallContext::new(home, Mode::Trial, Instant::now() + Duration::from_secs(600)),
        )
    };
    let first = judge(call.clone());
    first
        .runs
        .iter()
        .find_map(|run| {
            Some(anyhow!(
                "rule `{}` failed: {}",
                run.rule.name,
                run.failure.as_ref()?.message
            ))
        })
        .map_or(Ok(()), Err)?;
    out!(
        "`{}`: {}, with {} of {} rules woken",
        text::one_line(&args.command, 200),
        first.verdict.name(),
        first.runs.len(),
        rule_set.rules.len()
    );

    report("whole process", args.iterations, || {
        let mut hook = Command::new(env::current_exe()?);
        hook.args(["--dry-run", "--platform", agent.name])
            .args(&args.rules);
        let mut hook = hook
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        hook.stdin
            .take()
            .map(|mut stdin| stdin.write_all(call.event.raw.as_bytes()))
            .transpose()?;
        Ok(hook.wait().map(drop)?)
    })?;
    report("resident", args.iterations, || {
        sample.call(agent, &cwd).map(&judge).map(drop)
    })
}

fn report(label: &str, iterations: u32, mut once: impl FnMut() -> Result<()>) -> Result<()> {
    let mut timed = |_| {
        let started = Instant::now();
        once().map(|()| started.elapsed())
    };
    let mut times = (0..iterations)
        .map(&mut timed)
        .collect::<Result<Vec<_>>>()?;
    times.sort();
    let at = |percent: usize| milliseconds(times[(times.len() - 1) * percent / 100]);
    out!(
        "{label:14} median {}, 95th percentile {}, over {iterations} calls",
        at(50),
        at(95)
    );
    Ok(())
}
