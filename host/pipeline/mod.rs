//! From a call to a reply. The hook, `test`, `check`, `replay`, `bench`, `serve` and `mcp` all come through here.
//!
//! There are two layers. [`Judge`] runs the rules on a call and merges their effects, and changes nothing outside
//! the rules' own grants. [`live::Hook`] adds what a waiting agent needs: it saves what the call could
//! destroy, puts questions to the user, encodes the reply, and afterwards writes the log and starts the rules that run in the background.
//!
//! Say that Codex is about to run `git reset --hard` while `src/app.py` has uncommitted changes:
//!
//! 1. The judge runs each rule whose `[when]` table matches. The `destructive` guard asks, and the others say nothing.
//! 2. No exception of the user's covers that, so the verdict is one ask.
//! 3. Codex cannot show a hook's question, so `approval` opens a dialog, and the user says no. The ask becomes a deny.
//! 4. Codex's adapter encodes the deny. The caller delivers it, and only then is the call logged.
//!
//! A rule that fails never lets a tool through: [`fail_closed`] says what a failure means at each event.

pub mod background;
mod conversation;
pub mod fail_closed;
mod judge;
pub mod live;
mod masking;
mod ordinary;
mod rewrites;
mod rule_run;
mod saving;
pub mod twins;

pub use self::{
    judge::{Judge, Judgement},
    rule_run::RuleRun,
};
