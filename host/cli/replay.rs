//! `wasm-hook replay`

use std::{
    cmp::Reverse,
    io::{self, IsTerminal},
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::terminal::{bold, out};
use crate::{
    agents::{self, Agent},
    home::Home,
    manage::replay::{Replay, Report},
    text,
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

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

pub fn run(home: Home, args: Args) -> Result<()> {
    let replay = Replay::prepare(home, args.platform, &args.from, args.rules)?;
    let shows_progress = io::stderr().is_terminal();
    let started = Instant::now();
    let mut last_shown = started;
    let report = replay.run(|progress| {
        if shows_progress && last_shown.elapsed() > PROGRESS_INTERVAL {
            last_shown = Instant::now();
            eprint!(
                "\rtranscript {} of {}, {} calls ",
                progress.transcript, progress.transcripts, progress.calls
            );
        }
    })?;
    if shows_progress {
        eprint!("\r\x1b[K");
    }
    if args.json {
        out!("{}", serde_json::to_string(&report)?);
    } else {
        print(&report, started.elapsed());
    }
    Ok(())
}

fn print(report: &Report, time: Duration) {
    let mut groups: Vec<_> = report.checks.iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(group.count));
    for (label, group) in groups {
        out!("{:7}  {}", group.count, bold(text::one_line(label, 200)));
        for example in &group.examples {
            out!("           {}", text::one_line(example, 140));
        }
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
