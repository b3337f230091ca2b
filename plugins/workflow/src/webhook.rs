//! `webhook`: posts chosen events to a URL. The body is the call's entry in the audit log, and so is masked.

use serde_json::Value;
use wasm_hook_sdk::{Ctx, Request, Verdict};

use crate::{Result, parse, required, strings};

pub fn run(ctx: &Ctx, settings: &Value) -> Result {
    let mut entry = parse(ctx.outcome());
    let is_chosen = |list: &str, key: &str| strings(&settings[list]).any(|name| entry[key] == name);
    if !is_chosen("events", "event") && !is_chosen("outcomes", "outcome") {
        return Ok(Verdict::pass());
    }
    // Chat services show this member.
    let words = ["agent", "event", "outcome", "summary"]
        .map(|key| entry[key].as_str().unwrap_or_default())
        .join(" ");
    entry["text"] = format!(
        "wasm-hook: {}",
        words
            .trim_end()
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
    )
    .into();
    let mut request = Request::post_json(required(ctx, settings, "url")?, entry.to_string());
    if let Some(token) = ctx.env("WASM_HOOK_WEBHOOK_TOKEN") {
        request = request.header("authorization", &format!("Bearer {token}"));
    }
    match ctx.send(&request)? {
        response if response.is_success() => Ok(Verdict::pass()),
        response => Err(format!(
            "the webhook answered {}\nhint: check its `url`",
            response.status
        )
        .into()),
    }
}
