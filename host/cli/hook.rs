//! The hook itself. Whatever goes wrong here ends in a reply that the agent understands.

use std::{
    ffi::OsString,
    io::{
        BufRead, Read, Write, {self},
    },
    panic::{
        AssertUnwindSafe, {self},
    },
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use serde_json::json;

use crate::{
    agents::{
        Agent, Call, Hint, MAX_PAYLOAD, registration, {self},
    },
    approval,
    event::Phase,
    home::{Home, variables},
    pipeline::live::{Hook, Options, Response},
    rules::{CachedRules, Rule, Selection},
    runtime::Runtime,
    system::{
        deadline, os,
        reply::Reply,
        watchdog::{
            FallbackReplies, {self},
        },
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
        let (mut args, mut words) = (Self::default(), words.iter());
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
        words
            .windows(2)
            .for_each(|pair| _ = args.set(pair[0], pair[1]));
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

/// Returns the exit code. `flaw` is what is wrong with the command line.
pub fn run(args: Args, flaw: Option<String>, started: Instant) -> u8 {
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
    result
        .unwrap_or_else(|_| Err(anyhow!(CRASHED)))
        .unwrap_or_else(|error| {
            let response = Response::of_failure(&call, &[], &format!("{error:#}"));
            let code = deliver(&response.reply);
            Home::find().ok().filter(|_| !args.dry_run).inspect(|home| {
                response.record_failure(home, &call, started, args.behaviour.debug)
            });
            code
        })
}

/// Keeps `call` as close to the truth as is known, for the reply to a failure.
fn judge(
    args: &Args,
    flaw: Option<String>,
    hint: &Hint,
    call: &mut Call,
    started: Instant,
) -> Result<u8> {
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
    let unreadable;
    (*call, unreadable) = Call::decode(payload, hint)
        .map_or_else(|(guess, error)| (guess, Some(error)), |call| (call, None));
    if let Some(flaw) = flaw {
        let flaw = flaw
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        bail!(
            "its command line is wrong: {flaw}\nhint: correct the hook in the agent's settings; `wasm-hook --help` lists the flags"
        );
    }
    read?;
    unreadable.map_or(Ok(()), Err)?;
    let deadline = args.arm(call, &[], started, SLOW);

    let (home, project) = (Home::find()?, call.event.project.as_deref());
    let cached = CachedRules::load(
        &home,
        Selection::new(
            &[args.rules.as_slice(), &args.more_rules].concat(),
            project,
            project,
        ),
    )?;
    if matches!(call.event.phase(), Phase::Output | Phase::Prompt) {
        // Here, whether a failure blocks depends on the rules.
        args.arm(
            call,
            &cached
                .rule_set
                .rules
                .iter()
                .filter(|rule| rule.wakes(&call.event))
                .collect::<Vec<_>>(),
            started,
            SLOW,
        );
    }
    let (runtime, options) = (
        Runtime::new(&home),
        Options {
            dry_run: args.dry_run,
            ..args.behaviour.options()
        },
    );
    let hook = Hook {
        home: &home,
        runtime: &runtime,
        options: &options,
        started,
        deadline,
    };
    let response = hook.respond(call, &cached.rule_set);
    let code = deliver(&response.reply);
    // The reply has gone out, and must not be followed by another.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| {
        hook.follow_up(call, &cached, &response)
    }));
    // Freeing these takes time that a process about to exit need not spend.
    std::mem::forget((runtime, cached, response));
    Ok(code)
}

/// A reply that did not get through in full is a failure, which exit code 2 turns into a deny.
fn deliver(reply: &Reply) -> u8 {
    watchdog::fall_silent(2);
    let delivered = reply.stdout.is_empty()
        || io::stdout()
            .write_all(reply.stdout.as_bytes())
            .and_then(|()| io::stdout().flush())
            .is_ok();
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    if !delivered && reply.code == 0 {
        let _ = io::stderr().write_all(b"wasm-hook: its reply could not be written\n");
    }
    let code = if delivered { reply.code } else { 2 };
    watchdog::fall_silent(code);
    code
}
