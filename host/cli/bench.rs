//! `wasm-hook bench`

use std::path::PathBuf;

use anyhow::Result;

use super::terminal::{milliseconds, out};
use crate::{
    agents::{self, Agent},
    home::Home,
    manage::bench::{Bench, Timing},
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
    let agent = args.platform.unwrap_or(agents::DEFAULT);
    let bench = Bench::new(home, agent, &args.command, &args.rules)?;
    let first = bench.warm_up()?;
    out!(
        "`{}`: {}, with {} of {} rules woken",
        text::one_line(&args.command, 200),
        first.verdict.name(),
        first.runs.len(),
        bench.rule_set.rules.len()
    );

    let calls = args.iterations;
    print("whole process", &bench.time_process(calls)?, calls);
    print("resident", &bench.time_resident(calls)?, calls);
    Ok(())
}

fn print(label: &str, timing: &Timing, calls: u32) {
    out!(
        "{label:14} median {}, 95th percentile {}, over {calls} calls",
        milliseconds(timing.median),
        milliseconds(timing.percentile_95)
    );
}
