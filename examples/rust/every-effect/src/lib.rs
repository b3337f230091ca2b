//! A tour of all nine effects.

use wasm_hook_sdk::{Ctx, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Verdict {
    match ctx.event().as_str() {
        "SessionStart" => {
            Verdict::inject("This project uses pnpm.").and(Verdict::notice("House rules are on."))
        }
        "PreToolUse" => before_tool(ctx),
        "PostToolUse" => {
            let output = ctx
                .output()
                .filter(|output| output.contains("corp.internal"));
            output
                .map(|output| {
                    Verdict::replace_output(output.replace("corp.internal", "example.com"))
                })
                .unwrap_or_default()
        }
        "Stop" if !ctx.is_repeat() => Verdict::keep_going("Run the tests before you finish."),
        _ => Verdict::pass(),
    }
}

fn before_tool(ctx: &Ctx) -> Verdict {
    match ctx.command().unwrap_or_default().as_str() {
        "pnpm test" => Verdict::allow(),
        "npm install" => Verdict::rewrite_command("pnpm install"),
        "pnpm publish" => Verdict::ask("This releases to everyone.")
            .title("Publish?")
            .timeout_seconds(30),
        "shutdown now" => Verdict::stop("The agent tried to switch the machine off."),
        _ if ctx
            .files()
            .iter()
            .any(|file| file.action != "read" && file.path.ends_with("pnpm-lock.yaml")) =>
        {
            Verdict::deny("Let pnpm write its own lock file.")
        }
        _ => Verdict::pass(),
    }
}
