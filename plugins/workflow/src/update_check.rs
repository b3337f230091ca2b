//! `update-check`: looks for a newer release in the background, at most once a day.

use serde_json::Value;
use wasm_hook_sdk::{Ctx, Request, Scope, Verdict};

pub fn run(ctx: &Ctx, settings: &Value) -> Verdict {
    let today = ctx.local_time().date();
    if ctx.get(Scope::Lasting, "checked").as_ref() == Some(&today) {
        return Verdict::pass();
    }
    ctx.set(Scope::Lasting, "checked", Some(&today));
    let Some(url) = settings["url"].as_str() else {
        return Verdict::notice(
            "update-check: this build of wasm-hook has no release address to look at.",
        );
    };
    let numbers = |version: &str| {
        version
            .trim()
            .split('.')
            .map(str::parse)
            .collect::<Result<Vec<u64>, _>>()
            .unwrap_or_default()
    };
    // Being offline is no news.
    let response = ctx
        .send(&Request::get(&format!(
            "{}/VERSION",
            url.trim_end_matches('/')
        )))
        .ok()
        .filter(|response| response.is_success());
    let newer = response
        .map(|response| response.text())
        .filter(|latest| numbers(latest) > numbers(&ctx.host_version()));
    newer
        .map(|latest| {
            Verdict::notice(format!(
                "wasm-hook {} is out; `wasm-hook update` installs it.",
                latest.trim()
            ))
        })
        .unwrap_or_default()
}
