//! `wasm-hook test`

use std::{
    collections::BTreeSet,
    env, fs, io,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wasm_hook_actions::{Action, Analysis, How};

use super::terminal::{self, bold, indented, out, status};
use crate::{
    agents::{self, Agent, Call, Hint, Sample},
    approval::{self, Route},
    event::Phase,
    home::Home,
    manage::{PATIENCE, trust},
    pipeline::{
        RuleRun,
        live::{Hook, Options, Response},
    },
    rules::{CachedRules, Rule, RuleSet, Selection, builtin, source},
    runtime::Runtime,
    system::os,
    text,
    verdict::Effect,
};

const MAX_ACTIONS: usize = 30;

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
    /// Whether the options describe the call, so that it needs no command.
    fn is_described(&self) -> bool {
        let is_about_tool = self.event.as_deref().is_none_or(|event| {
            let phase = Phase::of(agents::common_event_name(event).unwrap_or(event));
            matches!(phase, Phase::BeforeTool | Phase::Output) && !event.contains("Model")
        });
        self.payload.is_some()
            || self.file.is_some()
            || self.prompt.is_some()
            || self.input.is_some()
            || !is_about_tool
    }

    fn names_rule(&self, word: &str) -> bool {
        let path = Path::new(word);
        let is_rule_file = source::is_rule(path) || source::is_near_script(path);
        // `node app.js` and `./app.js` are commands.
        let is_bare_file =
            is_rule_file && !os::is_executable(path) && (path.exists() || !word.contains(' '));
        word.starts_with(builtin::PREFIX) || is_bare_file || (self.is_described() && path.exists())
    }

    /// Takes the command off the front of the words, which leaves the rules.
    fn take_command(&mut self) -> Option<String> {
        if self.names_rule(self.words.first()?) {
            return None;
        }
        let command = self.words.remove(0);
        if command.is_empty() && self.is_described() {
            return None;
        }
        Some(command)
    }

    fn saved_call(&self, path: &Path) -> Result<Call> {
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
        let bytes = bytes.with_context(|| format!("cannot read `{}`", path.display()))?;
        Call::decode(bytes, &hint).map_err(|(_, error)| error)
    }

    fn call(&mut self) -> Result<Call> {
        let command = self.take_command();
        if let Some(path) = &self.payload {
            return self.saved_call(path);
        }
        ensure!(
            self.is_described() || command.is_some(),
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
    let rule_set = CachedRules::load(home, selection)?.rule_set;
    let response = dry_run(home, &call, &rule_set);
    let notes = notes(&call, &live, &response);
    if args.json {
        out!("{}", as_json(&call, &rule_set, &response, &notes));
    } else {
        print(&call, &rule_set, &response, &notes);
    }
    Ok(())
}

fn dry_run(home: &Home, call: &Call, rule_set: &RuleSet) -> Response {
    let runtime = Runtime::new(home);
    for rule in &rule_set.rules {
        if rule_set.wakes(rule, &call.event) {
            // Compiling is not part of a rule's time. A rule that cannot be loaded fails again below.
            let _ = runtime.prepare(rule);
        }
    }
    let options = Options {
        dry_run: true,
        ..Options::default()
    };
    let started = Instant::now();
    let hook = Hook {
        home,
        runtime: &runtime,
        options: &options,
        started,
        deadline: started + PATIENCE,
    };
    hook.respond(call, rule_set)
}

/// The names of the effects that a rule gave, with those that were withheld.
fn effects_of(rule: &Rule, runs: &[RuleRun]) -> Vec<&'static str> {
    let mut names = Vec::new();
    for run in runs.iter().filter(|run| run.rule.name == rule.name) {
        names.extend(run.effects.iter().map(Effect::name));
        names.extend(&run.dropped);
    }
    names
}

/// How the live hook would differ from this run.
fn notes(call: &Call, live: &RuleSet, response: &Response) -> Vec<String> {
    let judgement = &response.judgement;
    let mut notes: Vec<String> = live
        .rules
        .iter()
        .filter_map(|rule| trust::withheld(rule, &effects_of(rule, &judgement.runs)))
        .collect();
    let agent = call.agent.title;
    let options = approval::Options::default();
    match approval::route(call, &judgement.verdict, &options, PATIENCE) {
        Some(Route::Dialog) => notes.push(format!(
            "the live hook would ask in a dialog, and send {agent} this deny only if you refuse"
        )),
        Some(Route::Code) => notes.push(format!(
            "{agent} has no dependable prompt here, \
             so the live hook adds a code for `wasm-hook approve`"
        )),
        _ => {}
    }
    notes
}

fn idle<'a>(rule_set: &'a RuleSet, runs: &'a [RuleRun]) -> impl Iterator<Item = &'a str> {
    let ran: BTreeSet<&str> = runs.iter().map(|run| run.rule.name.as_str()).collect();
    rule_set
        .rules
        .iter()
        .map(|rule| rule.name.as_str())
        .filter(move |name| !ran.contains(name))
}

fn print(call: &Call, rule_set: &RuleSet, response: &Response, notes: &[String]) {
    print_actions(call.event.analysis());
    let runs = &response.judgement.runs;
    let longest_name = runs.iter().map(|run| run.rule.name.len()).max();
    for run in runs {
        print_run(run, longest_name.unwrap_or(0));
    }
    let idle: Vec<&str> = idle(rule_set, runs).collect();
    if !idle.is_empty() {
        out!("not woken: {}", text::one_line(&idle.join(", "), 400));
    }
    for note in notes {
        out!("note: {}", text::printable(note));
    }
    let verdict = status(response.judgement.verdict.name(), 0);
    out!("\n{} {verdict}", bold("verdict:"));

    let reply = &response.reply;
    let heading = format!("reply to {}, exit code {}:", call.agent.title, reply.code);
    out!("{}", bold(heading));
    if reply.stdout.is_empty() {
        out!("  stdout: (nothing)");
    } else {
        out!("  stdout: {}", indented(&reply.stdout, 10).trim_start());
    }
    if !reply.stderr.is_empty() {
        out!("  stderr: {}", indented(&reply.stderr, 10).trim_start());
    }
}

fn print_actions(analysis: &Analysis) {
    if analysis.actions.is_empty() && analysis.commands.is_empty() {
        return;
    }
    out!(
        "{}{}",
        bold("actions:"),
        if analysis.is_read_only() {
            " read-only"
        } else {
            ""
        }
    );
    for action in analysis.actions.iter().take(MAX_ACTIONS) {
        let qualities = [
            (action.is_tree, "tree"),
            (action.is_pattern, "pattern"),
            (action.is_remote, "remote"),
        ];
        let mut remarks: Vec<&str> = qualities
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, name)| name)
            .collect();
        remarks.extend(action.how.map(How::name));
        remarks.extend(action.detail("file"));
        remarks.extend(action.detail("dry-run").and(Some("dry run")));
        let mut line = format!("{} {}", action.kind.name(), action.target);
        if !remarks.is_empty() {
            line.push_str(&format!(" ({})", remarks.join(", ")));
        }
        if let Some(link) = chain_of(action, analysis).last() {
            line.push_str(&format!(", in `{link}`"));
        }
        out!("  {}", text::one_line(&line, 400));
    }
    if analysis.actions.len() > MAX_ACTIONS {
        out!("  and {} more", analysis.actions.len() - MAX_ACTIONS);
    }
    out!("");
}

fn chain_of<'a>(action: &Action, analysis: &'a Analysis) -> &'a [String] {
    action
        .command
        .map_or(&[], |index| &analysis.commands[index].chain)
}

fn action_as_json(action: &Action, analysis: &Analysis) -> Value {
    json!({
        "kind": action.kind.name(),
        "target": action.target,
        "pattern": action.is_pattern,
        "tree": action.is_tree,
        "remote": action.is_remote,
        "details": action.all_details(),
        "command": action.command.map(|index| &analysis.commands[index].source),
        "chain": chain_of(action, analysis),
    })
}

fn print_run(run: &RuleRun, width: usize) {
    out!(
        "{:width$}  {}  {}",
        text::one_line(&run.rule.name, 80),
        status(run.name(), 7),
        terminal::milliseconds(run.time)
    );
    let given = run.effects.iter().map(|effect| (effect, ""));
    let excepted = run.excepted.iter().map(|effect| (effect, ", excepted"));
    for (effect, remark) in given.chain(excepted).take(20) {
        let label = match check_of(effect) {
            Some(check) => format!("{} {check}", effect.name()),
            None => effect.name().to_owned(),
        };
        let line = format!("{label}{remark}: {}", text::clip(&effect.text(), 2000));
        out!("{}", indented(&line, 2));
    }
    if let Some(failure) = &run.failure {
        out!("{}", indented(&failure.message, 2));
    }
    for line in &run.log {
        out!("{}", indented(line, 2));
    }
}

fn check_of(effect: &Effect) -> Option<&str> {
    effect.objection()?.citation.check.as_deref()
}

fn effect_as_json(effect: &Effect) -> Value {
    json!({"effect": effect.name(), "text": effect.text(), "check": check_of(effect)})
}

fn run_as_json(run: &RuleRun) -> Value {
    json!({
        "rule": run.rule.name,
        "verdict": run.name(),
        "micros": run.time.as_micros() as u64,
        "effects": run.effects.iter().map(effect_as_json).collect::<Vec<_>>(),
        "error": run.failure.as_ref().map(|failure| &failure.message),
        "log": run.log,
    })
}

fn as_json(call: &Call, rule_set: &RuleSet, response: &Response, notes: &[String]) -> Value {
    let Response {
        judgement, reply, ..
    } = response;
    let analysis = call.event.analysis();
    json!({
        "platform": call.agent.name,
        "event": call.event.name,
        "verdict": judgement.verdict.name(),
        "rules": judgement.runs.iter().map(run_as_json).collect::<Vec<_>>(),
        "actions": analysis.actions.iter().map(|action| action_as_json(action, analysis)).collect::<Vec<_>>(),
        "read_only": analysis.is_read_only(),
        "not_woken": idle(rule_set, &judgement.runs).collect::<Vec<_>>(),
        "notes": notes,
        "reply": {"stdout": reply.stdout, "stderr": reply.stderr, "exit_code": reply.code},
    })
}
