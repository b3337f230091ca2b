//! `wasm-hook check`

use std::path::PathBuf;

use anyhow::Result;

use super::{
    ExitStatus,
    terminal::{indented, out, status},
};
use crate::{
    home::Home,
    manage::check::{self, Finding, Options},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The cases to run, in place of `NAME.cases.toml` beside each rule
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Also honour grants that reach outside a case's own made-up project
    #[arg(long)]
    trust: bool,
    /// The rules to check [default: those with cases, here and among the live rules]
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

pub fn run(home: &Home, args: &Args) -> Result<ExitStatus> {
    let options = Options {
        rules: &args.rules,
        cases: args.cases.as_deref(),
        trust: args.trust,
    };
    let mut passed = 0;
    let mut failed = 0;
    let mut all_load = true;
    check::run(home, &options, &mut |finding| {
        print(&finding);
        match finding {
            Finding::Case { mismatches, .. } if mismatches.is_empty() => passed += 1,
            Finding::Case { .. } => failed += 1,
            Finding::Broken { .. } => all_load = false,
            Finding::Withheld(_) | Finding::GrantsLeftOut => {}
        }
    })?;
    out!("{passed} case(s) as expected, {failed} not");
    Ok(ExitStatus::success_if(all_load && failed == 0))
}

fn print(finding: &Finding) {
    match finding {
        Finding::Broken { rule, error } => {
            let rule = text::one_line(rule, 80);
            out!("{} {rule}: it cannot be loaded", status("FAIL", 4));
            out!("{}", indented(&format!("{error:#}"), 5));
        }
        Finding::Case {
            rule,
            label,
            mismatches,
        } => {
            let result = status(if mismatches.is_empty() { "ok" } else { "FAIL" }, 4);
            let rule = text::one_line(rule, 80);
            out!("{result} {rule}: {}", text::one_line(label, 100));
            for (mismatch, agents) in mismatches {
                let line = format!("on {}: {mismatch}", agents.join(", "));
                out!("{}", indented(&line, 5));
            }
        }
        Finding::Withheld(note) => out!("note: {}", text::printable(note)),
        Finding::GrantsLeftOut => out!(
            "note: its grants outside the case's own project were left out; `--trust` honours them"
        ),
    }
}
