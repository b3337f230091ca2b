//! `wasm-hook log`

pub mod except;
mod stats;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{
        BufRead, BufReader, Seek, SeekFrom, Write, {self},
    },
    thread,
    time::Duration,
};

use anyhow::{Context, Result};

use super::terminal::{bold, indented, milliseconds, out, status};
use crate::{
    agents::{
        Agent, {self},
    },
    audit::{
        Entry, read, {self},
    },
    home::Home,
    manage::probe,
    system::os::Stamp,
    text,
    verdict::EFFECT_NAMES,
};

#[derive(clap::Args)]
pub struct Args {
    /// How many calls to list
    #[arg(short = 'n', long, default_value_t = 20, value_name = "N")]
    tail: usize,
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
    /// Show blocks by check and time by rule
    #[arg(long, conflicts_with_all = ["follow", "id"])]
    stats: bool,
    /// The call to explain
    id: Option<String>,
}

impl Args {
    fn admits(&self, entry: &Entry) -> bool {
        let is_meant = |name: &str| {
            self.rule.as_deref().is_none_or(|wanted| {
                name == wanted || name.split_once(':').is_some_and(|(_, name)| name == wanted)
            })
        };
        let mut rules = entry.rules.iter().filter(|record| is_meant(&record.rule));
        !probe::is_probe(entry)
            && self.agent.is_none_or(|agent| agent.name == entry.agent)
            && match (self.verdict.as_deref(), &self.rule) {
                (None, None) => true,
                (None, Some(_)) => rules.next().is_some(),
                (Some(verdict), None)
                    if verdict == entry.outcome
                        || (verdict == "error" && entry.error.is_some()) =>
                {
                    true
                }
                (Some("pass"), None) => false,
                (Some(verdict), _) => rules.any(|record| record.verdict == verdict),
            }
    }

    /// Text that every admitted line holds.
    fn needle(&self) -> &str {
        self.verdict
            .as_deref()
            .or(self.agent.map(|agent| agent.name))
            .unwrap_or_default()
    }

    fn show(&self, entry: &Entry, json: &str) -> String {
        if self.json {
            return json.to_owned();
        }
        let (about, field) = (
            entry.summary.as_ref().or(entry.error.as_ref()),
            |text: &str| text::one_line(text, 24),
        );
        let head = format!(
            "{}  {}  {:11} {:16} {}",
            field(&entry.id),
            local_time(entry),
            field(&entry.agent),
            field(&entry.event),
            status(&entry.outcome, 6)
        );
        let said = entry.rules.iter().flat_map(|record| {
            record.log.iter().map(|line| {
                format!(
                    "\n    {}: {}",
                    field(&record.rule),
                    text::one_line(line, 200)
                )
            })
        });
        format!(
            "{head} {}",
            text::one_line(about.map_or("", String::as_str), 100)
        )
        .trim_end()
        .to_owned()
            + &said.collect::<String>()
    }
}

pub fn local_time(entry: &Entry) -> String {
    let time: jiff::Timestamp = entry.time.parse().unwrap_or_default();
    jiff::tz::TimeZone::system()
        .to_datetime(time)
        .strftime("%F %T")
        .to_string()
}

fn find(home: &Home, id: &str) -> Result<(Entry, String)> {
    read::find(home, id, |entry| entry.id == id).with_context(|| {
        format!("the log has no call `{id}`\nhint: `wasm-hook log` lists recent ones")
    })
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    if let Some(id) = &args.id {
        let (entry, json) = find(home, id)?;
        if args.json {
            out!("{json}")
        } else {
            explain(&entry)
        }
        return Ok(());
    }
    if args.stats {
        stats::print(home, args);
        return Ok(());
    }
    let (ends, mut lines) = (file_ends(home), Vec::new());
    read::newest_first(home, args.needle(), |entry, json| {
        lines.extend(
            (lines.len() < args.tail && args.admits(&entry))
                .then(|| args.show(&entry, json) + "\n"),
        );
        lines.len() < args.tail
    });
    if lines.is_empty() && !args.follow && !args.json {
        eprintln!("No such calls are logged.");
    }
    lines.reverse();
    // A reader that has gone ends the listing, and is no error.
    let _ = io::stdout()
        .write_all(lines.concat().as_bytes())
        .and_then(|()| {
            if args.follow {
                follow(home, args, ends)
            } else {
                Ok(())
            }
        });
    Ok(())
}

/// By identity rather than by name, since rotation renames a file.
fn file_ends(home: &Home) -> BTreeMap<u64, u64> {
    audit::files(home)
        .iter()
        .filter_map(|path| Stamp::of(path))
        .map(|stamp| (stamp.inode, stamp.size))
        .collect()
}

fn follow(home: &Home, args: &Args, mut ends: BTreeMap<u64, u64>) -> io::Result<()> {
    loop {
        thread::sleep(Duration::from_millis(200));
        let mut seen = BTreeMap::new();
        for (stamp, file) in audit::files(home)
            .iter()
            .filter_map(|path| Stamp::of(path).zip(File::open(path).ok()))
        {
            let mut end = ends
                .get(&stamp.inode)
                .copied()
                .filter(|end| *end <= stamp.size)
                .unwrap_or(0);
            let (mut reader, mut line) = (BufReader::new(file), Vec::new());
            reader.seek(SeekFrom::Start(end))?;
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                end += line.len() as u64;
                if let Some((entry, json)) = read::parse(&String::from_utf8_lossy(&line))
                    .filter(|(entry, _)| args.admits(entry))
                {
                    writeln!(io::stdout(), "{}", args.show(&entry, json))?;
                }
                line.clear();
            }
            seen.insert(stamp.inode, end);
        }
        ends = seen;
    }
}

fn explain(entry: &Entry) {
    let field = |label: &str, value: &str| out!("  {label:8} {}", indented(value, 11).trim_start());
    out!(
        "{} {}",
        bold(text::printable(&entry.id)),
        status(&entry.outcome, 0)
    );
    field(
        "time",
        &format!(
            "{}, taking {}",
            local_time(entry),
            milliseconds(Duration::from_micros(entry.micros))
        ),
    );
    field("agent", &format!("{}, on {}", entry.agent, entry.event));
    field("project", &entry.project);
    entry
        .summary
        .iter()
        .for_each(|summary| field("call", summary));
    entry.error.iter().for_each(|error| field("error", error));
    for record in &entry.rules {
        out!(
            "\n{} {} {}",
            bold(text::printable(&record.rule)),
            status(&record.verdict, 0),
            milliseconds(Duration::from_micros(record.micros))
        );
        for finding in &record.findings {
            let cited = [
                ("check", &finding.citation.check),
                ("command", &finding.citation.command),
                ("path", &finding.citation.path),
            ];
            cited
                .into_iter()
                .for_each(|(label, value)| value.iter().for_each(|value| field(label, value)));
            field("reason", &finding.reason);
        }
        record.error.iter().for_each(|error| field("error", error));
        record.log.iter().for_each(|line| field("log", line));
    }
    if let Ok(tables) = except::tables(entry) {
        out!(
            "\n`wasm-hook except {}` would add this to your config.toml:\n\n{}",
            text::printable(&entry.id),
            except::show(&tables)
        );
    }
}
