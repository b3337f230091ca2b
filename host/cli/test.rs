//! `wasm-hook test`

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::terminal::{
    bold, indented, out, status, {self},
};
use crate::{
    agents::{
        Agent, Call, Hint, Sample, {self},
    },
    approval::{
        Route, {self},
    },
    event::Phase,
    home::Home,
    pipeline::{
        RuleRun,
        live::{Hook, Options, Response},
    },
    rules::{CachedRules, Rule, RuleSet, Selection, Trust, builtin, source},
    runtime::Runtime,
    system::os,
    text,
};

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose call and reply to show [default: claude_code]
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Option<&'static Agent>,
    /// The event, if it is not the one that the other options imply
    #[arg(long, short, value_name = "E")]
    event: Option<String>,
    /// A kind of tool, such as `edit`, or the agent's own name for one
    #[arg(long, short)]
    tool: Option<String>,
    /// A file to read, or with `--content` to write
    #[arg(long, short)]
    file: Option<String>,
    /// The text to write
    #[arg(long, allow_hyphen_values = true)]
    content: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<serde_json::Map<String, Value>>(text))]
    input: Option<serde_json::Map<String, Value>>,
    /// The tool's output, for a call that has run
    #[arg(long, allow_hyphen_values = true)]
    output: Option<String>,
    /// A prompt from the user
    #[arg(long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A saved payload to use instead, or `-` for stdin
    #[arg(long, value_name = "FILE")]
    payload: Option<PathBuf>,
    /// Honour the rules' manifests for this one run
    #[arg(long)]
    trust: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The shell command to judge, which is never run; then the only rules to run
    #[arg(value_name = "COMMAND | RULE")]
    words: Vec<String>,
}

impl Args {
    /// Takes the command off the front of the words, unless the options already describe the call.
    fn call(&mut self) -> Result<Call> {
        let is_about_tool = self.event.as_deref().is_none_or(|event| {
            matches!(
                Phase::of(agents::common_event_name(event).unwrap_or(event)),
                Phase::BeforeTool | Phase::Output
            ) && !event.contains("Model")
        });
        let is_described = self.payload.is_some()
            || self.file.is_some()
            || self.prompt.is_some()
            || self.input.is_some()
            || !is_about_tool;
        let is_rule = |word: &str| {
            let path = Path::new(word);
            let is_rule_file = source::is_rule(path) || source::is_near_script(path);
            // `node app.js` and `./app.js` are commands.
            let is_bare_file =
                is_rule_file && !os::is_executable(path) && (path.exists() || !word.contains(' '));
            word.starts_with(builtin::PREFIX) || is_bare_file || (is_described && path.exists())
        };
        let has_command = self.words.first().is_some_and(|first| !is_rule(first));
        let command = has_command
            .then(|| self.words.remove(0))
            .filter(|command| !is_described || !command.is_empty());
        if let Some(path) = &self.payload {
            let bytes = if path == Path::new("-") {
                io::read_to_string(io::stdin()).map(String::into_bytes)
            } else {
                fs::read(path)
            };
            let hint = Hint {
                agent: self.platform,
                event: self.event.clone(),
                ..Hint::default()
            };
            return Call::decode(
                bytes.with_context(|| format!("cannot read `{}`", path.display()))?,
                &hint,
            )
            .map_err(|(_, error)| error);
        }
        anyhow::ensure!(
            is_described || command.is_some(),
            "there is nothing to test\nhint: give a command before any rule, as in `wasm-hook test 'git push' rule.js`"
        );
        let sample = Sample {
            event: self.event.take(),
            tool: self.tool.take(),
            command,
            file: self.file.take(),
            content: self.content.take(),
            input: self.input.take().map(Value::from),
            prompt: self.prompt.take(),
            output: self.output.take(),
            repeat: false,
        };
        sample.call(
            self.platform.unwrap_or(agents::DEFAULT),
            &env::current_dir()?,
        )
    }
}

pub fn run(home: &Home, mut args: Args) -> Result<()> {
    let call = args.call()?;
    let named: Vec<PathBuf> = args.words.iter().map(PathBuf::from).collect();
    let mut selection = Selection::new(&named, call.event.project.as_deref(), None);
    let live = CachedRules::load(home, selection.clone())?.rule_set;
    selection.trusting = args.trust;
    let (rule_set, runtime) = (
        CachedRules::load(home, selection)?.rule_set,
        Runtime::new(home),
    );
    // Compiling is not part of a rule's time. A rule that cannot be loaded fails again below.
    rule_set
        .rules
        .iter()
        .filter(|rule| rule.wakes(&call.event))
        .for_each(|rule| drop(runtime.prepare(rule)));
    let (started, options) = (
        Instant::now(),
        Options {
            dry_run: true,
            ..Options::default()
        },
    );
    let response = Hook {
        home,
        runtime: &runtime,
        options: &options,
        started,
        deadline: started + PATIENCE,
    }
    .respond(&call, &rule_set);
    let notes = notes(&call, &live, &response);
    if args.json {
        out!("{}", as_json(&call, &rule_set, &response, &notes))
    } else {
        print(&call, &rule_set, &response, &notes)
    }
    Ok(())
}

/// What the live hook would withhold from a rule, if anything.
pub fn withheld(rule: &Rule, effects: &[&str]) -> Option<String> {
    let mut lost = if rule.trust.has_grants() {
        Vec::new()
    } else {
        rule.manifest.grant.describe()
    };
    lost.extend(
        (!rule.trust.has_grants() && rule.manifest.limits.exceed_defaults())
            .then(|| format!("use {}", rule.manifest.limits)),
    );
    let beyond_repository = effects
        .iter()
        .filter(|effect| rule.trust == Trust::Repository && !matches!(**effect, "deny" | "ask"));
    lost.extend(beyond_repository.map(|effect| format!("use the effect `{effect}`")));
    (!lost.is_empty()).then(|| {
        format!(
            "until `{}`, the live hook will not let `{}` {}",
            rule.trust_command(),
            rule.name,
            lost.join("; ")
        )
    })
}

fn notes(call: &Call, live: &RuleSet, response: &Response) -> Vec<String> {
    let Response { judgement, .. } = response;
    let effects_of = |rule: &Rule| -> Vec<&str> {
        let runs = judgement
            .runs
            .iter()
            .filter(|run| run.rule.name == rule.name);
        runs.flat_map(|run| {
            run.effects
                .iter()
                .map(|effect| effect.name())
                .chain(run.withheld.iter().copied())
        })
        .collect()
    };
    let mut notes: Vec<String> = live
        .rules
        .iter()
        .filter_map(|rule| withheld(rule, &effects_of(rule)))
        .collect();
    let agent = call.agent.title;
    match approval::route(call, &judgement.verdict, &approval::Options::default(), PATIENCE) {
        Some(Route::Dialog) => {
            notes.push(format!("the live hook would ask in a dialog, and send {agent} this deny only if you refuse"))
        }
        Some(Route::Code) => notes.push(format!(
            "{agent} has no dependable prompt here, so the live hook adds a code for `wasm-hook approve`"
        )),
        _ => {}
    }
    notes
}

fn idle<'a>(rule_set: &'a RuleSet, runs: &'a [RuleRun]) -> impl Iterator<Item = &'a str> {
    let ran: std::collections::BTreeSet<&str> =
        runs.iter().map(|run| run.rule.name.as_str()).collect();
    rule_set
        .rules
        .iter()
        .map(|rule| rule.name.as_str())
        .filter(move |name| !ran.contains(name))
}

fn print(call: &Call, rule_set: &RuleSet, response: &Response, notes: &[String]) {
    let (runs, reply) = (&response.judgement.runs, &response.reply);
    let width = runs
        .iter()
        .map(|run| run.rule.name.len())
        .max()
        .unwrap_or(0);
    for run in runs {
        out!(
            "{:width$}  {}  {}",
            text::one_line(&run.rule.name, 80),
            status(run.name(), 7),
            terminal::milliseconds(run.time)
        );
        for (effect, remark) in run
            .effects
            .iter()
            .map(|effect| (effect, ""))
            .chain(run.excepted.iter().map(|effect| (effect, ", excepted")))
            .take(20)
        {
            let check = effect
                .objection()
                .and_then(|objection| objection.citation.check.as_ref())
                .map(|check| format!(" {check}"));
            out!(
                "{}",
                indented(
                    &format!(
                        "{}{}{remark}: {}",
                        effect.name(),
                        check.unwrap_or_default(),
                        text::clip(&effect.text(), 2000)
                    ),
                    2
                )
            );
        }
        run.failure
            .iter()
            .map(|failure| &failure.message)
            .chain(&run.log)
            .for_each(|line| out!("{}", indented(line, 2)));
    }
    let idle: Vec<&str> = idle(rule_set, runs).collect();
    if !idle.is_empty() {
        out!("not woken: {}", text::one_line(&idle.join(", "), 400));
    }
    notes
        .iter()
        .for_each(|note| out!("note: {}", text::printable(note)));
    out!(
        "\n{} {}",
        bold("verdict:"),
        status(response.judgement.verdict.name(), 0)
    );
    out!(
        "{}",
        bold(format!(
            "reply to {}, exit code {}:",
            call.agent.title, reply.code
        ))
    );
    for (stream, said) in [("stdout", &reply.stdout), ("stderr", &reply.stderr)]
        .into_iter()
        .filter(|(stream, said)| !said.is_empty() || *stream == "stdout")
    {
        out!(
            "  {stream}: {}",
            if said.is_empty() {
                "(nothing)".to_owned()
            } else {
                indented(said, 10).trim_start().to_owned()
            }
        );
    }
}

fn as_json(call: &Call, rule_set: &RuleSet, response: &Response, notes: &[String]) -> Value {
    let Response {
        judgement, reply, ..
    } = response;
    let run = |run: &RuleRun| {
        let effect = |effect: &crate::verdict::Effect| json!({"effect": effect.name(), "text": effect.text(), "check": effect.objection().and_then(|objection| objection.citation.check.as_ref())});
        json!({
            "rule": run.rule.name,
            "verdict": run.name(),
            "micros": run.time.as_micros() as u64,
            "effects": run.effects.iter().map(effect).collect::<Vec<_>>(),
            "error": run.failure.as_ref().map(|failure| &failure.message),
            "log": run.log,
        })
    };
    json!({
        "platform": call.agent.name,
        "event": call.event.name,
        "verdict": judgement.verdict.name(),
        "rules": judgement.runs.iter().map(run).collect::<Vec<_>>(),
        "not_woken": idle(rule_set, &judgement.runs).collect::<Vec<_>>(),
        "notes": notes,
        "reply": {"stdout": reply.stdout, "stderr": reply.stderr, "exit_code": reply.code},
    })
}
