//! No migrations or deploys from Friday afternoon on, by the user's own clock.

use wasm_hook_sdk::{Ctx, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Verdict {
    let now = ctx.local_time();
    let mut operands = ctx.commands().iter().flat_map(|command| command.operands());
    if now.weekday == 5
        && now.hour >= 16
        && operands.any(|word| matches!(word, "migrate" | "deploy"))
    {
        return Verdict::deny("Nothing ships after 16:00 on a Friday. Leave it for Monday.");
    }
    Verdict::pass()
}
