//! The default guards: policy over the call's actions and what git holds.
//!
//! The host says what a call does, so nothing here knows a program or an option. For `rm -rf papers`, the
//! destructive guard gets a `delete` of a tree in the project, asks the host what in it is unsaved, and raises
//! `files.sources` if that is anything but build output. `checks.toml` has each check's words and examples.

mod call;
mod checks;
mod destructive;
mod links;
mod secrets;
mod self_protect;

use bare as _;
use wasm_hook_sdk::{Ctx, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    match ctx.rule_name().as_str() {
        "builtin:destructive" => destructive::judge(ctx),
        "builtin:secrets" => Ok(secrets::judge(ctx)),
        "builtin:self-protect" => Ok(self_protect::judge(ctx)),
        other => Err(format!("there is no guard `{other}`")),
    }
}
