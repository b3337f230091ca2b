//! `wasm-hook log`

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{self, Write},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use super::terminal::{bold, indented, milliseconds, out, status};
use crate::{
    agents::{self, Agent},
    audit::{Entry, RuleRecord, tail::Tail},
    home::Home,
    manage::{
        except,
        log::{self, Filter},
        stats::Stats,
    },
    text::{self, units::Age},
    undo::store::Store,
    verdict::EFFECT_NAMES,
};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// How many calls to list; 20 by default, and all with `--since`
    #[arg(short = 'n', long, value_name = "N")]
    tail: Option<usize>,
    /// Go on listing calls as they come
    #[arg(long, short)]
    follow: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Only this agent's calls
    #[arg(long, short, alias = "platform", value_parser = agents::named, value_name = "P")]
    agent: Option<&'static Agent>,
    /// Only calls on which this rule ran
    #[arg(long, short, value_name = "NAME")]
    rule: Option<String>,
    /// Only calls with this outcome, or on which a rule gave this verdict
    #[arg(long, short, value_parser = [&EFFECT_NAMES[..], &["pass", "error"]].concat())]
    verdict: Option<String>,
    /// Only the calls of the last `2h` or `7d`, or since a date such as `2027-01-31`
    #[arg(long, value_parser = start_of, value_name = "WHEN")]
    since: Option<Timestamp>,
    /// Show blocks by check and time by rule
    #[arg(long, conflicts_with_all = ["follow", "id"])]
    stats: bool,
    /// The call to explain
    id: Option<String>,
}

fn start_of(text: &str) -> Result<Timestamp> {
    if let Ok(Age(age)) = text.parse() {
        return Ok(Timestamp::now().checked_sub(age)?);
    }
    let local: DateTime = text
        .parse()
        .context("give a length of time such as `2h`, or a date such as `2027-01-31`")?;
    Ok(TimeZone::system().to_timestamp(local)?)
}

impl Args {
    fn filter(&self) -> Filter<'_> {
        Filter {
            agent: self.agent,
            rule: self.rule.as_deref(),
            verdict: self.verdict.as_deref(),
            since: self.since,
        }
    }

    fn show(&self, entry: &Entry, json: &str) -> io::Result<()> {
        if self.json {
            writeln!(io::stdout(), "{json}")
        } else {
            writeln!(io::stdout(), "{}", summary(entry))
        }
    }
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    if let Some(id) = &args.id {
        let (entry, json) = log::find(home, id)?;
        if args.json {
            out!("{json}");
        } else {
            explain(home, &entry);
        }
    } else if args.stats {
        let stats = Stats::gather(home, &args.filter());
        if args.json {
            out!("{}", serde_json::to_value(&stats)?);
        } else {
            print_stats(&stats);
        }
    } else {
        // A reader that has gone ends the listing, and is no error.
        let _ = list(home, args);
    }
    Ok(())
}

fn list(home: &Home, args: &Args) -> io::Result<()> {
    let filter = args.filter();
    // Taken first, so that no call falls between the listing and what follows it.
    let mut tail = Tail::from_now(home);
    let usual = if args.since.is_some() { usize::MAX } else { 20 };
    let calls = log::latest(home, &filter, args.tail.unwrap_or(usual));
    if calls.is_empty() && !args.follow && !args.json {
        eprintln!("No such calls are logged.");
    }
    for (entry, json) in &calls {
        args.show(entry, json)?;
    }
    if !args.follow {
        return Ok(());
    }
    loop {
        thread::sleep(FOLLOW_INTERVAL);
        for (entry, json) in tail.read_new()? {
            if filter.admits(&entry) {
                args.show(&entry, &json)?;
            }
        }
    }
}

/// One line for the call, and one for each that its rules logged.
fn summary(entry: &Entry) -> String {
    let column = |text: &str| text::one_line(text, 24);
    let about = entry.summary.as_deref().or(entry.error.as_deref());
    let head = format!(
        "{}  {}  {:11} {:16} {} {}",
        column(&entry.id),
        entry.local_time(),
        column(&entry.agent),
        column(&entry.event),
        status(&entry.outcome, 6),
        text::one_line(about.unwrap_or_default(), 100)
    );
    let mut lines = vec![head.trim_end().to_owned()];
    for record in &entry.rules {
        for line in &record.log {
            let line = text::one_line(line, 200);
            lines.push(format!("    {}: {line}", column(&record.rule)));
        }
    }
    lines.join("\n")
}

fn explain(home: &Home, entry: &Entry) {
    let id = text::printable(&entry.id);
    out!("{} {}", bold(&id), status(&entry.outcome, 0));
    field(
        "time",
        &format!("{}, taking {}", entry.local_time(), duration(entry.micros)),
    );
    field("agent", &format!("{}, on {}", entry.agent, entry.event));
    field("project", &entry.project);
    optional_field("call", entry.summary.as_deref());
    optional_field("error", entry.error.as_deref());
    for record in &entry.rules {
        explain_rule(record);
    }
    if Store::of(home).find(&entry.id).is_some() {
        out!(
            "\nIts files were saved first. `wasm-hook undo {id}` brings back what it removed or changed."
        );
    }
    if let Ok(tables) = except::tables(entry) {
        out!("\n`wasm-hook except {id}` would add this to your config.toml:\n");
        out!("{}", super::except::show(&tables));
    }
}

fn explain_rule(record: &RuleRecord) {
    out!(
        "\n{} {} {}",
        bold(text::printable(&record.rule)),
        status(&record.verdict, 0),
        duration(record.micros)
    );
    for finding in &record.findings {
        optional_field("check", finding.citation.check.as_deref());
        optional_field("command", finding.citation.command.as_deref());
        optional_field("path", finding.citation.path.as_deref());
        field("reason", &finding.reason);
    }
    optional_field("error", record.error.as_deref());
    for line in &record.log {
        field("log", line);
    }
}

fn field(label: &str, value: &str) {
    out!("  {label:8} {}", indented(value, 11).trim_start());
}

fn optional_field(label: &str, value: Option<&str>) {
    if let Some(value) = value {
        field(label, value);
    }
}

fn duration(micros: u64) -> String {
    milliseconds(Duration::from_micros(micros))
}

fn print_stats(stats: &Stats) {
    print_counts("Calls by outcome", &stats.outcomes);
    print_counts("Blocks by check", &stats.blocks);
    out!("{}", bold("Time by rule"));
    out!("{:>9}  {:>11}  {:>11}", "runs", "median", "longest");
    for (rule, times) in &stats.rules {
        out!(
            "{:9}  {:>11}  {:>11}  {}",
            times.runs,
            duration(times.median_micros),
            duration(times.max_micros),
            text::one_line(rule, 80)
        );
    }
}

fn print_counts(heading: &str, counts: &BTreeMap<String, usize>) {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    out!("{}", bold(heading));
    for (name, count) in counts {
        out!("{count:9}  {}", text::one_line(name, 160));
    }
    out!("");
}
