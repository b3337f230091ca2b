//! Whether an agent is set up to call the hook, and gets a deny when it does.

use serde_json::Value;

use super::{Doctor, Finding, finding::Remedy, policy, probe};
use crate::{
    agents::{Agent, Registered, registration},
    audit,
    event::PRE_TOOL_USE,
    home,
    manage::install::{Scope, Target},
    system::disk,
};

pub fn examine(doctor: &Doctor, agent: &'static Agent) -> Vec<Finding> {
    let mut examination = Examination {
        doctor,
        agent,
        findings: policy::findings(agent),
    };
    examination.run();
    examination.findings
}

struct Examination<'a> {
    doctor: &'a Doctor<'a>,
    agent: &'static Agent,
    findings: Vec<Finding>,
}

impl Examination<'_> {
    fn run(&mut self) {
        let agent = self.agent;
        // The gate is the handler that runs before a tool, and so can stop it.
        let gate = agent.events.iter().find(|spec| spec.name == PRE_TOOL_USE);
        let mut gate_files = Vec::new();
        let mut events = Vec::new();
        for target in self.doctor.targets(agent.registrant()) {
            for (event, handler) in self.read_handlers(&target) {
                if gate.is_some_and(|gate| gate.raw == event) {
                    gate_files.push((target.scope.clone(), target.path.clone()));
                    self.check_gate(&target, &handler);
                }
                events.push(event);
            }
        }
        if gate_files.is_empty() {
            self.findings.push(Finding::NotRegistered { agent });
            return;
        }
        if gate_files.iter().any(|(scope, _)| *scope == Scope::Managed) {
            // A setting that allows only managed hooks allows this one.
            self.findings.retain(|finding| !matches!(finding, Finding::DisabledByPolicy { setting, .. } if setting.to_lowercase().contains("managed")));
        }
        // A project's handler or a managed one beside the user's is no fault: each call is still judged once.
        let mut files: Vec<_> = gate_files.iter().map(|(_, file)| file.clone()).collect();
        files.dedup();
        let own = gate_files
            .iter()
            .filter(|(scope, _)| matches!(scope, Scope::User | Scope::Plugin));
        if own.count() > 1 || files.len() < gate_files.len() {
            self.findings.push(Finding::RegisteredTwice { files });
        }
        self.check_events(&events);
        self.check_others_hooks();
        self.findings.push(self.last_call());
        self.findings
            .extend(agent.blind_spots.iter().copied().map(Finding::BlindSpot));
    }

    /// Checks a settings file, and returns our handlers in it.
    fn read_handlers(&mut self, target: &Target) -> Vec<(String, Value)> {
        if self.agent.borrowed.is_none() {
            self.check_switches(target);
            for flaw in target.timeout_flaws() {
                self.findings.push(Finding::BadTimeout {
                    agent: self.agent,
                    scope: target.scope.clone(),
                    file: target.path.clone(),
                    flaw,
                });
            }
        }
        if target.path.exists() && target.is_switched_off() {
            self.findings.push(Finding::PluginOff { agent: self.agent });
        }
        if target.is_outdated().unwrap_or(false) {
            self.findings.push(Finding::PluginOutdated {
                agent: self.agent,
                file: target.path.clone(),
            });
        }
        match target.handlers() {
            Ok(handlers) => handlers,
            Err(error) => {
                self.findings.push(Finding::SettingsUnreadable(error));
                Vec::new()
            }
        }
    }

    fn check_switches(&mut self, target: &Target) {
        for (file, pointer, off) in target.registration.off_switches {
            let file = disk::normalize(&target.path.with_file_name(file));
            if policy::switch_in(&file, pointer) == Some(*off) {
                self.findings.push(Finding::DisabledBySetting {
                    file,
                    setting: policy::setting_name(pointer),
                    value: *off,
                });
            }
        }
    }

    fn check_gate(&mut self, target: &Target, handler: &Value) {
        let project = &self.doctor.project;
        let file = target.path.clone();
        let finding = match probe::run(self.agent, handler, project) {
            Ok(()) => Finding::HookLive { file },
            Err(error) => Finding::HookBroken {
                agent: self.agent,
                file,
                error,
                remedy: self.remedy(target, handler),
            },
        };
        self.findings.push(finding);
        if target.scope != Scope::Managed
            && let Some(step) = (target.registration.distrust)(&target.path, project)
        {
            self.findings.push(Finding::HookDistrusted {
                agent: target.agent,
                step,
            });
        }
    }

    fn remedy(&self, target: &Target, handler: &Value) -> Remedy {
        if handler["url"].is_string() {
            Remedy::StartServer
        } else if matches!(target.scope, Scope::Project(_)) {
            Remedy::PutOnPath
        } else if probe::drops_args(self.agent) {
            Remedy::UsePlainPath
        } else {
            Remedy::Reinstall
        }
    }

    fn check_events(&mut self, registered: &[String]) {
        let agent = self.agent;
        for spec in agent.events {
            let event = spec.raw;
            if registered.iter().any(|name| name == event) {
                continue;
            }
            if spec.when == Registered::Always {
                self.findings.push(Finding::EventMissing { agent, event });
            } else if spec.when == Registered::OnRequest
                && let Some(rule) = self.rule_waiting_on(spec.name)
            {
                self.findings
                    .push(Finding::EventAwaited { agent, event, rule });
            }
        }
    }

    fn rule_waiting_on(&self, event: &str) -> Option<String> {
        let rule = self
            .doctor
            .enabled_rules()
            .find(|rule| rule.manifest.when.events.iter().any(|name| name.0 == event))?;
        Some(rule.name.clone())
    }

    /// Some agents also run the hooks in another agent's settings.
    fn check_others_hooks(&mut self) {
        for name in self.agent.also_runs {
            let file = self.doctor.project.join(home::expand(name.as_ref()));
            let hooks = registration::read_settings(&file)["hooks"].to_string();
            if hooks.contains(registration::PROGRAM) {
                self.findings.push(Finding::AlsoRunsOthersHook { file });
            }
        }
    }

    fn last_call(&self) -> Finding {
        let needle = format!("\"agent\":\"{}\"", self.agent.name);
        match audit::read::find(self.doctor.home, &needle, |entry| !probe::is_probe(entry)) {
            Some((entry, _)) => Finding::LastCalled {
                time: entry.local_time(),
            },
            None => Finding::NeverCalled,
        }
    }
}
