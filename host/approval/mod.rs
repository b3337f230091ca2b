//! Settles an ask: by the agent's own prompt, else a dialog, else a code for `wasm-hook approve`.

mod dialog;
pub mod ticket;

use std::time::{Duration, Instant};

use self::ticket::{State, Ticket};
use crate::{
    agents::{Call, carry},
    event::Phase,
    home::Home,
    language::say,
    text,
    units::Time,
    variables,
    verdict::{Objection, Verdict},
};

const DEFAULT_WAIT: Time = Time::seconds(60);
/// Kept back from the deadline, for closing the dialog and answering.
const MARGIN: Duration = Duration::from_millis(1500);
/// With less time than this, the agent is not going to wait for a person.
const LEAST_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Options {
    pub no_gui: bool,
    pub force_gui: bool,
    pub timeout: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Agent,
    Dialog,
    Code,
    /// Nobody is there.
    Deny,
}

/// Where the verdict's asks go; `None` if there is nothing to settle.
pub fn route(call: &Call, verdict: &Verdict, options: &Options, time_left: Duration) -> Option<Route> {
    let (asks, carries) = (&verdict.asks, call.agent.carries(&call.event));
    let can_refuse = carries & carry::DENY != 0 && call.event.phase() != Phase::Output;
    if asks.is_empty() || verdict.refuses() || !can_refuse {
        return None;
    }
    let has_prompt =
        carries & carry::ASK != 0 && !(call.agent.ask_outranks_deny_list && asks.iter().any(|ask| ask.from_repository));
    let forced = options.force_gui || asks.iter().any(|ask| ask.dialog == Some(true));
    let permitted = forced || !(options.no_gui || asks.iter().any(|ask| ask.dialog == Some(false)));
    let attended = !variables::CI.is_on();
    Some(match () {
        _ if permitted
            && (forced || !has_prompt)
            && attended
            && time_left >= LEAST_TIME
            && dialog::is_available(call.event.root()) =>
        {
            Route::Dialog
        }
        _ if has_prompt => Route::Agent,
        _ if attended => Route::Code,
        _ => Route::Deny,
    })
}

/// Leaves the asks for the agent's own prompt, or turns them into a deny or into nothing.
pub fn settle(home: &Home, call: &Call, verdict: &mut Verdict, options: &Options, deadline: Instant) {
    let route = route(call, verdict, options, deadline.saturating_duration_since(Instant::now()));
    let Some(route) = route.filter(|route| *route != Route::Agent) else { return };
    let asks = std::mem::take(&mut verdict.asks);
    let mut ticket = Ticket::new(call, verdict.input.as_ref(), &asks);
    // A second firing of the same action waits here for the first one's dialog.
    let lock = ticket.lock(home, deadline - MARGIN);
    let known =
        ticket.load_twin(home).map(|twin| twin.state).filter(|state| *state != State::Waiting && route != Route::Deny);
    let state = known.unwrap_or_else(|| {
        if route == Route::Dialog { put_to_user(call, &ticket, &asks, options, deadline) } else { State::Waiting }
    });
    // An approval's ten seconds start at its first use, and repeats do not extend them.
    let is_news = known.is_none_or(|known| known == State::Approved);
    ticket.state = if state == State::Approved { State::Used } else { state };
    let saved = !is_news || (route != Route::Deny && lock.is_ok() && ticket.save(home).is_ok());
    let code = ticket.code();
    let why = match ticket.state {
        State::Used if saved || known.is_none() => {
            // The user answered this rule's question, not the agent's own.
            return verdict.allow = false;
        }
        State::Refused => say!(
            "The user was asked, and did not approve. Do not try again or work around it.",
            "已询问用户，但未获批准。请勿重试或绕过。"
        ),
        State::Waiting if saved => say!(
            "This needs the user's approval. Ask them to run `wasm-hook approve {code}` in their own terminal, then repeat the same call.",
            "此操作需要用户批准。请用户在自己的终端中运行 `wasm-hook approve {code}`，然后重复同一调用。"
        ),
        _ => say!(
            "This needs a person's approval, and nobody can be asked here.",
            "此操作需要人工批准，但此处无人可问。"
        ),
    };
    verdict.denials = asks;
    verdict.denials.insert(verdict.denials.len().min(2), Objection::new(why));
}

fn put_to_user(call: &Call, ticket: &Ticket, asks: &[Objection], options: &Options, deadline: Instant) -> State {
    let asked_for = asks.iter().find_map(|ask| ask.timeout_seconds).map(|seconds| Time::seconds(seconds.into()));
    let wait = asked_for
        .or(options.timeout)
        .unwrap_or(DEFAULT_WAIT)
        .duration()
        .min((deadline - MARGIN).saturating_duration_since(Instant::now()));
    let agent = call.agent.title;
    let title = asks
        .iter()
        .find_map(|ask| ask.title.clone())
        .unwrap_or_else(|| say!("Let {agent} do this?", "允许 {agent} 执行此操作吗？"));
    let body = format!(
        "{}\n\n{}\n\n{}",
        text::clip(&ticket.reason, 900),
        text::clip(&text::printable(&ticket.subject), 700),
        text::one_line(&ticket.dir, 200)
    );
    match dialog::show(
        &dialog::Question { title: format!("wasm-hook: {title}"), body, seconds: wait.as_secs().max(1) },
        call.event.root(),
    ) {
        Some(true) => State::Approved,
        Some(false) => State::Refused,
        None => State::Waiting,
    }
}
