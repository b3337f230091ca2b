//! The default guards. They share their knowledge of what commands do to files, and so one component.

mod access;
mod call;
mod code;
mod destructive;
mod excuses;
mod links;
mod pattern;
mod place;
mod search;
mod secrets;
mod self_protect;
mod table;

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
