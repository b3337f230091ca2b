//! `wasm-hook doctor`

use anyhow::Result;

use super::{
    ExitStatus,
    terminal::{bold, indented, out, status},
};
use crate::{
    agents::{self, Agent},
    home::Home,
    manage::doctor::{Doctor, Finding, Severity},
    rules::builtin,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent; may be repeated
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Vec<&'static Agent>,
}

pub fn run(home: &Home, args: &Args) -> Result<ExitStatus> {
    let doctor = Doctor::new(home)?;
    let mut summary = Summary::default();
    out!("{}", bold("Rules"));
    summary.show(&doctor.rules()?);
    let agents = if args.platform.is_empty() {
        doctor.agents_in_use()
    } else {
        args.platform.clone()
    };
    if agents.is_empty() {
        out!("\n{}", bold("Agents"));
        summary.show(&[Finding::NoAgent]);
    }
    for agent in agents {
        out!("\n{}", bold(agent.title));
        summary.show(&doctor.agent(agent));
    }
    summary.conclude();
    Ok(ExitStatus::success_if(summary.faults == 0))
}

/// What the last line needs to know of the findings that have been shown.
#[derive(Default)]
struct Summary {
    faults: usize,
    guards_off: Vec<String>,
}

impl Summary {
    fn show(&mut self, findings: &[Finding]) {
        for finding in findings {
            print(finding);
            if finding.severity() == Severity::Fault {
                self.faults += 1;
            }
            if let Finding::GuardOff { guard } = finding {
                self.guards_off
                    .push(format!("`{}{guard}`", builtin::PREFIX));
            }
        }
    }

    fn conclude(&self) {
        if self.faults > 0 {
            out!("\n{} fault(s).", self.faults);
        } else if self.guards_off.is_empty() {
            out!("\nThe guard is live.");
        } else {
            let guards = self.guards_off.join(" and ");
            out!("\nThe hook runs, but without {guards}.");
        }
    }
}

fn print(finding: &Finding) {
    let text = match finding.hint() {
        Some(hint) => format!("{finding}\nhint: {hint}"),
        None => finding.to_string(),
    };
    let severity = status(finding.severity().name(), 6);
    out!("  {severity} {}", indented(&text, 9).trim_start());
}
