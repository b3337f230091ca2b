//! No destructive migration while `.env` points at production.

use wasm_hook_sdk::{Ctx, FileError, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Result<Verdict, FileError> {
    let mut operands = ctx.commands().iter().flat_map(|command| command.operands());
    if !operands.any(|word| matches!(word, "migrate:fresh" | "migrate:reset" | "db:wipe")) {
        return Ok(Verdict::pass());
    }
    let settings = ctx.read_text(".env")?.unwrap_or_default();
    let is_production = settings
        .lines()
        .filter_map(|line| line.trim().strip_prefix("APP_ENV="))
        .any(|value| value.contains("prod"));
    Ok(if is_production {
        Verdict::deny("`.env` points at production, and this drops its tables.")
    } else {
        Verdict::pass()
    })
}
