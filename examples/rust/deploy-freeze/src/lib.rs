//! Asks a service whether deploys are frozen. It answers `open`, or why not.

use wasm_hook_sdk::{Ctx, Request, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Verdict {
    if !ctx
        .commands()
        .iter()
        .any(|command| command.operands().contains(&"deploy"))
    {
        return Verdict::pass();
    }
    match ctx.send(&Request::get(&ctx.setting("url").unwrap_or_default()).timeout_ms(3000)) {
        Ok(response) if response.is_success() && response.text().trim() == "open" => {
            Verdict::pass()
        }
        Ok(response) if response.is_success() => {
            Verdict::deny(format!("Deploys are frozen: {}", response.text()))
        }
        _ => Verdict::ask("The freeze service did not answer."),
    }
}

#[test]
fn the_service_decides() {
    let deploy = |state| {
        Ctx::shell("make deploy")
            .with("setting.url", "https://x")
            .with("http.https://x", state)
    };
    assert!(judge(&deploy("open")).is_pass());
    assert!(judge(&deploy("sale week")).is_deny());
}
