//! `wasm-hook log --stats`

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use serde_json::json;

use super::Args;
use crate::{
    audit::read,
    cli::terminal::{bold, milliseconds, out},
    home::Home,
    text,
};

pub fn print(home: &Home, args: &Args) {
    let (mut outcomes, mut blocks, mut times) = (
        BTreeMap::<_, usize>::new(),
        BTreeMap::<_, usize>::new(),
        BTreeMap::<_, Vec<u64>>::new(),
    );
    read::newest_first(home, args.needle(), |entry, _| {
        if args.admits(&entry) {
            *outcomes.entry(entry.outcome).or_default() += 1;
            for record in entry.rules {
                let checks = record
                    .findings
                    .into_iter()
                    .map(|finding| finding.citation.check.unwrap_or(finding.effect));
                checks
                    .chain(record.error.map(|_| "(failed)".to_owned()))
                    .for_each(|check| {
                        *blocks
                            .entry(format!("{} {check}", record.rule))
                            .or_default() += 1
                    });
                times.entry(record.rule).or_default().push(record.micros);
            }
        }
        true
    });
    times.values_mut().for_each(|times| times.sort_unstable());
    let summary = |times: &[u64]| [times[times.len() / 2], times[times.len() - 1]];
    if args.json {
        let rule = |(name, times): (&String, &Vec<u64>)| {
            (
                name.clone(),
                json!({"runs": times.len(), "median_micros": summary(times)[0], "max_micros": summary(times)[1]}),
            )
        };
        return out!(
            "{}",
            json!({"outcomes": outcomes, "blocks": blocks, "rules": times.iter().map(rule).collect::<serde_json::Map<_, _>>()})
        );
    }
    for (heading, counts) in [("Calls by outcome", outcomes), ("Blocks by check", blocks)] {
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        out!("{}", bold(heading));
        counts
            .iter()
            .for_each(|(name, count)| out!("{count:9}  {}", text::one_line(name, 160)));
        out!("");
    }
    out!(
        "{}\n{:>9}  {:>11}  {:>11}",
        bold("Time by rule"),
        "runs",
        "median",
        "longest"
    );
    for (rule, times) in &times {
        let [median, longest] =
            summary(times).map(|micros| milliseconds(Duration::from_micros(micros)));
        out!(
            "{:9}  {median:>11}  {longest:>11}  {}",
            times.len(),
            text::one_line(rule, 80)
        );
    }
}
