//! The hook itself. Whatever goes wrong here ends in a reply that the agent understands.

use std::{
    ffi::OsString,
    io::{self, BufRead, Read, Write},
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use serde_json::json;

use super::ExitStatus;
use crate::{
    agents::{self, Agent, Answer, Call, Hint, MAX_PAYLOAD, registration},
    approval,
    event::Phase,
    home::{Home, variables},
    manage::doctor::probe,
    pipeline::{
        live::{Hook, Options, Response},
        twins::Turn,
    },
    rules::{CachedRules, Rule, Selection},
    runtime::Runtime,
    system::{
        deadline, os,
        reply::Reply,
        watchdog::{self, FallbackReplies},
    },
    text::units::Time,
};

#[derive(Default, clap::Args)]
pub struct Args {
    /// The agent that is calling, unless its payload plainly says otherwise
    #[arg(long, short, alias = "agent", value_parser = agents::named, value_name = "P")]
    platform: Option<&'static Agent>,
    /// The event, for payloads that do not name it
    #[arg(long, short, value_name = "E")]
    event: Option<String>,
    /// When to give up and deny, such as `25s` [default: a little short of the agent's own timeout]
    #[arg(long, value_name = "T")]
    deadline: Option<Time>,
    #[command(flatten)]
    behaviour: Behaviour,
    /// Judge as usual, but with no dialog, approval code, store or log
    #[arg(long)]
    dry_run: bool,
    /// One more rule; the same as RULE
    #[arg(long = "rule", short = 'r', short_alias = 'm', value_name = "RULE")]
    more_rules: Vec<PathBuf>,
    /// The only rules to run: `.wasm` or `.js` files, folders of them, or `builtin:NAME`
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

/// What the hook, `serve` and `mcp` share.
#[derive(Default, clap::Args)]
pub struct Behaviour {
    /// Never open a dialog, unless a rule insists
    #[arg(long)]
    no_gui: bool,
    /// Ask in a dialog even where the agent has its own prompt
    #[arg(long, alias = "force-popup")]
    force_gui: bool,
    /// How long a dialog waits, in seconds [default: 60]
    #[arg(long, value_name = "T")]
    timeout: Option<Time>,
    /// Skip a rule that fails, instead of denying
    #[arg(long)]
    allow_on_error: bool,
    /// Put whole payloads in the audit log, unmasked
    #[arg(long)]
    debug: bool,
}

impl Behaviour {
    pub fn options(&self) -> Options {
        Options {
            approval: approval::Options {
                no_gui: self.no_gui || variables::GUI.switch() == Some(false),
                force_gui: self.force_gui || variables::FORCE_GUI.is_on(),
                timeout: self
                    .timeout
                    .or_else(|| variables::GUI_TIMEOUT.text()?.parse().ok()),
            },
            allow_on_error: self.allow_on_error || variables::ALLOW_ON_ERROR.is_on(),
            debug: self.debug || variables::DEBUG.is_on(),
            ..Options::default()
        }
    }
}

impl Args {
    /// Reads the flags that `install` writes, and paths, without the cost of building the whole parser.
    pub fn of_registered_line(words: &[OsString]) -> Option<Self> {
        let mut args = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.to_str()? {
                path if !path.starts_with('-') && path.contains(['/', '.', ':']) => {
                    args.rules.push(path.into())
                }
                flag => args.set(flag, words.next()?.to_str()?)?,
            }
        }
        Some(args)
    }

    /// What can still be used of a line that does not parse.
    pub fn salvage(words: &[OsString]) -> Self {
        let words: Vec<&str> = words
            .iter()
            .filter_map(|word| word.to_str())
            .flat_map(|word| word.split('='))
            .collect();
        let mut args = Self::default();
        for pair in words.windows(2) {
            // What is not understood is passed over.
            let _ = args.set(pair[0], pair[1]);
        }
        args
    }

    fn set(&mut self, flag: &str, value: &str) -> Option<()> {
        match flag {
            "--platform" | "--agent" | "-p" => self.platform = Some(agents::named(value).ok()?),
            "--event" if !value.starts_with('-') => self.event = Some(value.to_owned()),
            "--deadline" => self.deadline = Some(value.parse().ok()?),
            _ => return None,
        }
        Some(())
    }

    /// Prepares the replies for a process that runs out of time or crashes, and returns its deadline.
    fn arm(&self, call: &Call, rules: &[&Arc<Rule>], started: Instant, lateness: &str) -> Instant {
        let limit = self
            .deadline
            .unwrap_or_else(|| registration::short_of(call.agent.default_timeout));
        let reply = |cause: &str| Response::of_failure(call, rules, cause).reply;
        let deadline = started + limit.duration();
        watchdog::prepare(FallbackReplies {
            deadline,
            late: reply(&format!("the deadline of {limit} passed {lateness}")),
            crashed: reply(CRASHED),
        });
        deadline
    }
}

const CRASHED: &str = "the hook crashed or was killed\nhint: check that there is free memory, and run `wasm-hook doctor`";
const STALLED: &str = "before the agent had sent its payload\nhint: the agent must write one JSON object and close standard input";
const SLOW: &str =
    "before the rules had finished\nhint: `wasm-hook log --stats` shows which are slow";

/// Whether standard input ends at once, or stays silent for longer than any agent would.
pub fn input_is_empty() -> bool {
    let peek = || io::stdin().lock().fill_buf().map_or(true, <[u8]>::is_empty);
    deadline::run_until(Instant::now() + Duration::from_secs(3), 256 << 10, peek).unwrap_or(true)
}

/// Answers the payload on standard input. `flaw` is what is wrong with the command line.
pub fn run(args: Args, flaw: Option<clap::Error>, started: Instant) -> ExitStatus {
    // An agent would show a panic's own message, or take it for a reason.
    panic::set_hook(Box::new(|_| {}));
    let hint = Hint {
        agent: args.platform,
        event: args.event.clone(),
        ..Hint::default()
    };
    let mut call = Call::guess(json!({}), &hint);
    args.arm(&call, &[], started, STALLED);
    let judge = AssertUnwindSafe(|| judge(&args, flaw, &hint, &mut call, started));
    let result = os::with_signal_stack(|| panic::catch_unwind(judge));
    let error = match result {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => error,
        Err(_) => anyhow!(CRASHED),
    };
    let response = Response::of_failure(&call, &[], &format!("{error:#}"));
    let status = deliver(&response.reply);
    if !args.dry_run
        && let Ok(home) = Home::find()
    {
        response.record_failure(&home, &call, started, args.behaviour.debug);
    }
    status
}

/// Keeps `call` as close to the truth as is known, for the reply to a failure.
fn judge(
    args: &Args,
    flaw: Option<clap::Error>,
    hint: &Hint,
    call: &mut Call,
    started: Instant,
) -> Result<ExitStatus> {
    // Even a wrong command line is answered in the dialect of the payload.
    let received = receive(hint, call);
    if let Some(flaw) = flaw {
        return Err(wrong_command_line(&flaw));
    }
    received?;
    let deadline = args.arm(call, &[], started, SLOW);

    let home = Home::find()?;
    let project = call.event.project.as_deref();
    let named = [args.rules.as_slice(), &args.more_rules].concat();
    let is_usual =
        named.is_empty() && !args.dry_run && call.event.session.as_deref() != Some(probe::SESSION);
    let turn = is_usual
        .then(|| Turn::take(&home, call, deadline))
        .flatten();
    if turn.as_ref().is_some_and(Turn::is_answered) {
        return Ok(deliver(&call.agent.encode(&Answer::default(), &call.event)));
    }
    let cached = CachedRules::load(&home, Selection::new(&named, project, project))?;
    if matches!(call.event.phase(), Phase::Output | Phase::Prompt) {
        // Here, whether a failure blocks depends on the rules.
        let rules = cached.rule_set.rules.iter();
        let woken: Vec<_> = rules
            .filter(|rule| cached.rule_set.wakes(rule, &call.event))
            .collect();
        args.arm(call, &woken, started, SLOW);
    }

    let runtime = Runtime::new(&home);
    let options = Options {
        dry_run: args.dry_run,
        ..args.behaviour.options()
    };
    let hook = Hook {
        home: &home,
        runtime: &runtime,
        options: &options,
        started,
        deadline,
    };
    let response = hook.respond(call, &cached.rule_set);
    let status = deliver(&response.reply);
    if let Some(turn) = turn {
        turn.end();
    }
    // The reply has gone out, and must not be followed by another.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| {
        hook.follow_up(call, &cached, &response)
    }));
    // Freeing these takes time that a process about to exit need not spend.
    std::mem::forget((runtime, cached, response));
    Ok(status)
}

/// Reads the payload into `call`. If that fails, `call` is the best guess at who sent it.
fn receive(hint: &Hint, call: &mut Call) -> Result<()> {
    let mut payload = Vec::with_capacity(8 << 10);
    let read = io::stdin()
        .lock()
        .take(MAX_PAYLOAD.0 + 1)
        .read_to_end(&mut payload);
    if payload.len() as u64 > MAX_PAYLOAD.0 {
        // An agent that cannot finish writing may take that for a broken hook, and go ahead.
        let _ = io::copy(
            &mut io::stdin().lock().take(8 * MAX_PAYLOAD.0),
            &mut io::sink(),
        );
    }
    match Call::decode(payload, hint) {
        Ok(decoded) => *call = decoded,
        Err((guess, error)) => {
            *call = guess;
            // A failed read is the cause of whatever is wrong with the payload.
            read?;
            return Err(error);
        }
    }
    read?;
    Ok(())
}

fn wrong_command_line(error: &clap::Error) -> anyhow::Error {
    let message = error.to_string();
    let first_line = message.lines().next().unwrap_or_default();
    let flaw = first_line.trim_start_matches("error: ");
    anyhow!(
        "its command line is wrong: {flaw}\n\
         hint: correct the hook in the agent's settings; `wasm-hook --help` lists the flags"
    )
}

/// A reply that did not get through in full is a failure, which the exit code turns into a deny.
fn deliver(reply: &Reply) -> ExitStatus {
    watchdog::fall_silent(ExitStatus::Undelivered.code());
    let written = write_stdout(&reply.stdout);
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    if written.is_err() && reply.code == 0 {
        let _ = io::stderr().write_all(b"wasm-hook: its reply could not be written\n");
    }
    let status = match written {
        Ok(()) => ExitStatus::Replied(reply.code),
        Err(_) => ExitStatus::Undelivered,
    };
    watchdog::fall_silent(status.code());
    status
}

fn write_stdout(text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
