//! Settles an ask: by the agent's own prompt, else a dialog, else a code for `wasm-hook approve`.
//!
//! Claude Code can show a hook's question, so there an ask is left in the verdict. Codex cannot, so on a desktop
//! a dialog opens. Over SSH there is no desktop either. Then the call is denied with a code, which names a
//! [`ticket`]; once the user has approved that in their own terminal, the same call goes through.

mod dialog;
pub mod pause;
pub mod ticket;

use std::{
    mem,
    time::{Duration, Instant},
};

use self::ticket::{State, Ticket};
use crate::{
    agents::{Call, Carries},
    event::Phase,
    home::{Home, variables},
    text::{self, messages, units::Time},
    verdict::{Objection, Verdict},
};

const DEFAULT_WAIT: Time = Time::seconds(60);
/// Kept back from the deadline, for closing the dialog and answering.
const MARGIN: Duration = Duration::from_millis(1500);
/// With less time than this, the agent is not going to wait for a person.
const LEAST_TIME: Duration = Duration::from_secs(5);
/// A reply spells out only three objections, and what to do next must be among them.
const ADVICE_POSITION: usize = 2;

/// The user's choices about dialogs.
#[derive(Clone, Default)]
pub struct Options {
    pub no_gui: bool,
    pub force_gui: bool,
    pub timeout: Option<Time>,
}

/// How a question reaches the user.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// The agent's own prompt.
    Agent,
    Dialog,
    /// A deny that holds a code for `wasm-hook approve`.
    Code,
    /// It does not: nobody is there.
    Deny,
}

/// Where the verdict's asks go; `None` if there is nothing to settle.
pub fn route(
    call: &Call,
    verdict: &Verdict,
    options: &Options,
    time_left: Duration,
) -> Option<Route> {
    let asks = &verdict.asks;
    let carries = call.agent.carries(&call.event);
    let can_refuse = carries.contains(Carries::DENY) && call.event.phase() != Phase::Output;
    if asks.is_empty() || verdict.refuses() || !can_refuse {
        return None;
    }
    // A repository's rule must not get the user to lift their own deny list.
    let could_mislead =
        call.agent.ask_outranks_deny_list && asks.iter().any(|ask| ask.from_repository);
    let has_prompt = carries.contains(Carries::ASK) && !could_mislead;
    let is_forced = options.force_gui || asks.iter().any(|ask| ask.dialog == Some(true));
    let is_forbidden = options.no_gui || asks.iter().any(|ask| ask.dialog == Some(false));
    let wants_dialog = is_forced || (!has_prompt && !is_forbidden);
    let is_attended = !variables::CI.is_on();

    if wants_dialog
        && is_attended
        && time_left >= LEAST_TIME
        && dialog::is_available(call.event.root())
    {
        Some(Route::Dialog)
    } else if has_prompt {
        Some(Route::Agent)
    } else if is_attended {
        Some(Route::Code)
    } else {
        Some(Route::Deny)
    }
}

/// Leaves the asks for the agent's own prompt, or turns them into a deny or into nothing.
pub fn settle(
    home: &Home,
    call: &Call,
    verdict: &mut Verdict,
    options: &Options,
    deadline: Instant,
) {
    let route = match route(
        call,
        verdict,
        options,
        deadline.saturating_duration_since(Instant::now()),
    ) {
        None | Some(Route::Agent) => return,
        Some(route) => route,
    };
    let asks = mem::take(&mut verdict.asks);
    let mut ticket = Ticket::new(call, verdict.input.as_ref(), &asks);
    let ask_user = |ticket: &Ticket| match route {
        Route::Dialog => show_dialog(call, ticket, &asks, options, deadline),
        _ => State::Waiting,
    };
    let state = if route == Route::Deny {
        None
    } else {
        find_answer(home, &mut ticket, deadline, ask_user)
    };
    let advice = match state {
        Some(State::Approved | State::Used) => {
            // The user answered this rule's question, not the agent's own.
            verdict.allow = false;
            return;
        }
        Some(State::Refused) => messages::user_refused(),
        Some(State::Waiting) => messages::needs_code(ticket.code()),
        None => messages::nobody_to_ask(),
    };
    verdict.denials = asks;
    verdict.denials.insert(
        verdict.denials.len().min(ADVICE_POSITION),
        Objection::new(advice),
    );
}

/// The answer that the user has given or now gives. `None` if it depends on a ticket that cannot be stored.
fn find_answer(
    home: &Home,
    ticket: &mut Ticket,
    deadline: Instant,
    ask_user: impl FnOnce(&Ticket) -> State,
) -> Option<State> {
    // A second firing of the same action waits here for the first one's dialog.
    let lock = ticket.lock(home, deadline - MARGIN);
    let stored = ticket
        .load_twin(home)
        .map_or(State::Waiting, |twin| twin.state);
    let answer = match stored {
        // An approval's ten seconds start at its first use, and repeats do not extend them.
        State::Used | State::Refused => return Some(stored),
        State::Approved => stored,
        State::Waiting => ask_user(ticket),
    };
    ticket.state = if answer == State::Approved {
        State::Used
    } else {
        answer
    };
    let is_saved = lock.is_ok() && ticket.save(home).is_ok();
    // An earlier approval that cannot be marked as used could be used again.
    let came_from_dialog = stored == State::Waiting && answer != State::Waiting;
    (is_saved || came_from_dialog).then_some(answer)
}

fn show_dialog(
    call: &Call,
    ticket: &Ticket,
    asks: &[Objection],
    options: &Options,
    deadline: Instant,
) -> State {
    let rules_wait = asks
        .iter()
        .find_map(|ask| ask.timeout_seconds)
        .map(|seconds| Time::seconds(seconds.into()));
    let wanted = rules_wait
        .or(options.timeout)
        .unwrap_or(DEFAULT_WAIT)
        .duration();
    let available = (deadline - MARGIN).saturating_duration_since(Instant::now());
    let title = asks
        .iter()
        .find_map(|ask| ask.title.clone())
        .unwrap_or_else(|| messages::dialog_title(call.agent.title));
    let question = dialog::Question {
        title: format!("wasm-hook: {title}"),
        body: format!(
            "{}\n\n{}\n\n{}",
            text::clip(&ticket.reason, 900),
            text::clip(&text::printable(&ticket.subject), 700),
            text::one_line(&ticket.dir, 200)
        ),
        seconds: wanted.min(available).as_secs().max(1),
    };
    match dialog::show(&question, call.event.root()) {
        Some(true) => State::Approved,
        Some(false) => State::Refused,
        None => State::Waiting,
    }
}
