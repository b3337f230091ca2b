//! Two patterns on the raw line. They also match text that is only quoted; `protect-main` shows the better way.

use regex_lite::Regex;
use wasm_hook_sdk::{Ctx, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Result<Verdict, regex_lite::Error> {
    let line = ctx.command().unwrap_or_default();
    if Regex::new(r"\brm\s+-[a-z]*r[a-z]*\s+(/|~)(\s|$)")?.is_match(&line) {
        return Ok(Verdict::deny("This deletes everything."));
    }
    if Regex::new(r"(?i)\bredis-cli\b.*\bflush(all|db)\b")?.is_match(&line) {
        return Ok(Verdict::ask("This empties Redis.").title("Empty Redis?"));
    }
    Ok(Verdict::pass())
}
