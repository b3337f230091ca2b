//! `wasm-hook doctor`

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;

use super::terminal::{bold, indented, out, status};
use crate::{
    agents::{
        Agent, Registered, Sample, registration, {self},
    },
    audit,
    event::PRE_TOOL_USE,
    home::{
        Home, variables, {self},
    },
    manage::{
        Scope, Target, policy, probe,
        timeout::Flaw,
        {self},
    },
    rules::{Rule, RuleSet, Trust, builtin},
    runtime::{CallContext, Mode, Runtime, cache},
    system::{
        disk,
        os::{
            Stamp, {self},
        },
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent; may be repeated
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Vec<&'static Agent>,
}

struct Doctor<'a> {
    home: &'a Home,
    project: &'a Path,
    faults: usize,
}

pub fn run(home: &Home, args: &Args) -> Result<bool> {
    let project = super::current_project()?;
    let mut doctor = Doctor {
        home,
        project: &project,
        faults: 0,
    };
    out!("{}", bold("Rules"));
    let mut guards_off = Vec::new();
    let rule_set = match super::every_rule(home, &[]) {
        Ok(rule_set) => {
            guards_off = doctor.guards(&rule_set);
            rule_set
        }
        Err(error) => {
            doctor.fault(&format!("every tool call is denied: {error:#}"), None);
            RuleSet::default()
        }
    };
    doctor.rules(&rule_set)?;
    let has_trace = |agent: &&'static Agent| {
        manage::is_present(agent)
            || doctor
                .targets(agent)
                .iter()
                .any(|target| target.path.exists())
    };
    let found = if args.platform.is_empty() {
        agents::ALL.into_iter().rev().filter(has_trace).collect()
    } else {
        args.platform.clone()
    };
    if found.is_empty() {
        out!("\n{}", bold("Agents"));
        doctor.fault(
            "no coding agent was found",
            Some("name yours, as in `wasm-hook install --platform claude_code`"),
        );
    }
    found
        .into_iter()
        .for_each(|agent| doctor.agent(agent, &rule_set));
    if doctor.faults > 0 {
        out!("\n{} fault(s).", doctor.faults);
    } else if guards_off.is_empty() {
        out!("\nThe guard is live.");
    } else {
        out!("\nThe hook runs, but without {}.", guards_off.join(" and "));
    }
    Ok(doctor.faults == 0)
}

fn report(level: &str, text: &str) {
    out!("  {} {}", status(level, 6), indented(text, 9).trim_start());
}

impl Doctor<'_> {
    fn fault(&mut self, text: &str, fix: Option<&str>) {
        self.faults += 1;
        report(
            "fault",
            &fix.map_or_else(|| text.to_owned(), |fix| format!("{text}\nhint: {fix}")),
        );
    }

    /// Returns the default guards that are off. Some may be the user's choice, but with none there is no guard.
    fn guards(&mut self, rule_set: &RuleSet) -> Vec<String> {
        let mut off = Vec::new();
        for guard in builtin::ALL
            .iter()
            .filter(|builtin| builtin.bundle == builtin::Bundle::Guards)
        {
            let name = format!("{}{}", builtin::PREFIX, guard.name);
            if !rule_set
                .rules
                .iter()
                .any(|rule| rule.name == name && rule.enabled)
            {
                report(
                    "note",
                    &format!(
                        "`{name}` is off\nhint: run `wasm-hook enable {}`",
                        guard.name
                    ),
                );
                off.push(format!("`{name}`"));
            }
        }
        if !rule_set
            .rules
            .iter()
            .any(|rule| rule.is_guard() && rule.enabled)
        {
            let fix = format!(
                "enable at least one, and check that `{}` is not set",
                variables::RULES.name
            );
            self.fault("every default guard is off", Some(&fix));
        }
        off
    }

    /// `compiled` is a rule that has just been loaded, and so should now be in the cache.
    fn cache(&mut self, compiled: Option<&Rule>) {
        let folder = cache::folder(self.home);
        let elsewhere = format!("set `{}` to a folder on another disk", variables::HOME.name);
        let folders = [self.home.cache(), folder.clone()];
        if folders.iter().any(|folder| {
            os::create_private_dir(folder).is_err() || tempfile::tempfile_in(folder).is_err()
        }) {
            let text = format!(
                "`{}` cannot be written, so every call is slow",
                self.home.cache().display()
            );
            return self.fault(&text, Some(&format!("make it writable, or {elsewhere}")));
        }
        let Some(rule) = compiled else { return };
        // A compiled file that cannot be loaded is written again, whatever the cause.
        let is_compiled = |file: &PathBuf| {
            file.extension()
                .is_some_and(|extension| extension == "cwasm")
        };
        let files: Vec<PathBuf> = disk::children(&folder)
            .into_iter()
            .filter(is_compiled)
            .collect();
        let stamps = || files.iter().map(|file| Stamp::of(file)).collect::<Vec<_>>();
        let before = stamps();
        let is_loaded = Runtime::new(self.home).prepare(rule).is_ok();
        if !is_loaded || files.is_empty() || stamps() != before {
            let text = format!(
                "compiled rules cannot be loaded from `{}`, as on a full or `noexec` disk, so every call is slow",
                folder.display()
            );
            self.fault(&text, Some(&elsewhere));
        }
    }

    fn rules(&mut self, rule_set: &RuleSet) -> Result<()> {
        let (runtime, call) = (
            Runtime::new(self.home),
            Sample::command("true").call(agents::DEFAULT, self.project)?,
        );
        let mut sound = Vec::new();
        for rule in rule_set.rules.iter().filter(|rule| rule.enabled) {
            let mut failure = runtime.verify(rule).err().map(|error| format!("{error:#}"));
            if failure.is_none() && rule.wakes(&call.event) {
                let deadline = Instant::now() + Duration::from_secs(600);
                let context = CallContext::new(self.home, Mode::Replay, deadline);
                let failed = runtime
                    .session(context.into())
                    .run(rule, &call.event)
                    .effects
                    .err();
                failure = failed
                    .filter(|failed| !failed.needs_side_effect)
                    .map(|failed| failed.message);
            }
            match (failure, rule.trust) {
                (Some(why), Trust::Repository) => self.fault(
                    &format!("the repository's rule `{}` is skipped: {why}", rule.name),
                    None,
                ),
                (Some(why), _) => {
                    self.fault(&format!("rule `{}` is broken: {why}", rule.name), None)
                }
                (None, Trust::Repository | Trust::Changed) => report(
                    "note",
                    &format!(
                        "`{}` has no more than a stranger's rights until `{}`",
                        rule.name,
                        rule.trust_command()
                    ),
                ),
                (None, _) => sound.push(rule.as_ref()),
            }
        }
        if !sound.is_empty() {
            let names: Vec<&str> = sound.iter().map(|rule| rule.name.as_str()).collect();
            report("ok", &crate::text::clip(&names.join(", "), 600));
        }
        rule_set
            .warnings
            .iter()
            .for_each(|warning| report("note", warning));
        self.cache(sound.first().copied());
        if self.project.join(".ai-hook").exists() {
            report(
                "note",
                "this project's `.ai-hook/` rules are not run; move them to `.wasm-hook/rules/`, where they work as they are",
            );
        }
        Ok(())
    }

    fn targets(&self, agent: &'static Agent) -> Vec<Target> {
        let project = Some(self.project)
            .filter(|project| Some(*project) != home::user_dir().as_deref())
            .map(|root| Scope::Project(root.to_owned()));
        [Some(Scope::User), project, Some(Scope::Plugin)]
            .into_iter()
            .filter_map(|scope| Target::new(agent, scope?))
            .collect()
    }

    fn agent(&mut self, agent: &'static Agent, rule_set: &RuleSet) {
        out!("\n{}", bold(agent.title));
        let targets = self.targets(agent.registrant());
        let install = format!("wasm-hook install --platform {}", agent.registrant().name);
        self.policies(agent);
        let (mut events, mut gates) = (Vec::new(), Vec::new());
        for target in &targets {
            if agent.borrowed.is_none() {
                self.switches(target);
                self.timeouts(target, &install);
            }
            if target.is_outdated().is_ok_and(|is_outdated| is_outdated) {
                let text = format!(
                    "`{}` is not this version's plugin, and may not be loaded",
                    target.path.display()
                );
                self.fault(&text, Some(&format!("run `{install}`")));
            }
            let handlers = target
                .handlers()
                .inspect_err(|error| self.fault(&format!("{error:#}"), Some("repair that file")))
                .unwrap_or_default();
            let gate = agent
                .events
                .iter()
                .find(|spec| spec.name == PRE_TOOL_USE)
                .map(|spec| spec.raw);
            for (_, handler) in handlers
                .iter()
                .filter(|(event, _)| Some(event.as_str()) == gate)
            {
                gates.push(format!("`{}`", target.path.display()));
                self.gate(agent, target, handler, &install);
            }
            events.extend(handlers.into_iter().map(|(event, _)| event));
        }
        match gates.len() {
            0 => {
                return self.fault(
                    "the hook is not registered",
                    Some(&format!("run `{install}`")),
                );
            }
            1 => {}
            _ => self.fault(
                &format!(
                    "the hook is registered twice, so every rule runs twice: {}",
                    gates.join(" and ")
                ),
                Some("keep one, with `wasm-hook uninstall [--project]` or `wasm-hook install`"),
            ),
        }
        for spec in agent
            .events
            .iter()
            .filter(|spec| !events.iter().any(|event| event == spec.raw))
        {
            let waits = |rule: &&std::sync::Arc<Rule>| {
                rule.enabled
                    && rule
                        .manifest
                        .when
                        .events
                        .iter()
                        .any(|event| event.0 == spec.name)
            };
            match (spec.when, rule_set.rules.iter().find(waits)) {
                (Registered::Always, _) => self.fault(
                    &format!("the event {} is not registered", spec.raw),
                    Some(&format!("run `{install}`")),
                ),
                (Registered::OnRequest, Some(rule)) => {
                    report(
                        "note",
                        &format!(
                            "rule `{}` waits on {}, which is not registered\nhint: run `{install} --event {}`",
                            rule.name, spec.raw, spec.raw
                        ),
                    );
                }
                _ => {}
            }
        }
        self.borrowed_hooks(agent);
        let last = audit::read::find(
            self.home,
            &format!("\"agent\":\"{}\"", agent.name),
            |entry| !probe::is_probe(entry),
        );
        report(
            "note",
            &last.map_or(
                "the log has no call from it yet".to_owned(),
                |(entry, _)| {
                    format!(
                        "it last called the hook at {}",
                        super::log::local_time(&entry)
                    )
                },
            ),
        );
        agent
            .blind_spots
            .iter()
            .for_each(|spot| report("limit", spot));
    }

    fn gate(
        &mut self,
        agent: &'static Agent,
        target: &Target,
        handler: &serde_json::Value,
        install: &str,
    ) {
        let (path, is_project) = (
            target.path.display(),
            matches!(target.scope, Scope::Project(_)),
        );
        match probe::run(agent, handler, self.project) {
            Ok(()) => report("ok", &format!("the hook in `{path}` denied a probe")),
            Err(error) => {
                let fix = if handler["url"].is_string() {
                    "start `wasm-hook serve`; if it is running, the probe needs `wasm-hook enable self-protect`"
                        .to_owned()
                } else if is_project {
                    "put `wasm-hook` on `PATH`".to_owned()
                } else if probe::drops_args(agent) {
                    format!(
                        "keep the program at a path with no space or quote in it, and run `{install}`"
                    )
                } else {
                    format!("if the program has moved or is missing, run `{install}`")
                };
                self.fault(
                    &format!("the hook in `{path}` does not work: {error:#}"),
                    Some(&fix),
                );
            }
        }
        if let Some(step) = (target.registration.distrust)(&target.path, self.project) {
            self.fault(
                &format!(
                    "{} will not run the hook, which is untrusted or disabled",
                    target.agent.title
                ),
                Some(&step),
            );
        }
    }

    fn policies(&mut self, agent: &Agent) {
        for policy::Block {
            file,
            setting,
            value,
        } in policy::blocks(agent)
        {
            let text = format!(
                "your hooks are switched off by `{setting}` in `{}`",
                file.display()
            );
            self.fault(
                &text,
                Some(&format!(
                    "set it to `{}`, or ask whoever manages that file to",
                    !value
                )),
            );
        }
    }

    fn timeouts(&mut self, target: &Target, install: &str) {
        let path = target.path.display();
        for flaw in target.timeout_flaws() {
            let text = match flaw {
                Flaw::BelowDeadline { timeout, deadline } => {
                    format!(
                        "a timeout in `{path}` is {timeout}, so the agent gives up before the deadline of {deadline}"
                    )
                }
                Flaw::AboveLimit { timeout, limit } => {
                    format!(
                        "a timeout in `{path}` is {timeout}, and the agent skips a hook with one above {limit}"
                    )
                }
            };
            let scope = match target.scope {
                Scope::User => "",
                Scope::Project(_) => " --project",
                Scope::Plugin => " --plugin",
            };
            self.fault(
                &text,
                Some(&format!(
                    "run `{install}{scope}`, which makes the two agree"
                )),
            );
        }
    }

    fn switches(&mut self, target: &Target) {
        for (file, pointer, off) in target.registration.off_switches {
            let path = disk::normalize(&target.path.with_file_name(file));
            if registration::read_settings(&path)
                .pointer(pointer)
                .is_some_and(|value| value == off)
            {
                let setting = pointer[1..].replace('/', ".");
                self.fault(
                    &format!("hooks are disabled by `{setting}` in `{}`", path.display()),
                    Some(&format!("set it to `{}`", !off)),
                );
            }
        }
    }

    fn borrowed_hooks(&self, agent: &Agent) {
        let Some((in_home, in_project)) = agent
            .registration
            .as_ref()
            .map(|registration| registration.also_runs)
        else {
            return;
        };
        let files = [
            home::user_dir().zip(in_home),
            in_project.map(|file| (self.project.to_owned(), file)),
        ];
        for path in files
            .into_iter()
            .flatten()
            .map(|(folder, file)| folder.join(file))
        {
            if registration::read_settings(&path)["hooks"]
                .to_string()
                .contains(registration::PROGRAM)
            {
                report(
                    "note",
                    &format!(
                        "it also runs the hook in `{}`, so rules run twice",
                        path.display()
                    ),
                );
            }
        }
    }
}
