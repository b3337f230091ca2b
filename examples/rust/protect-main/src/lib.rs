//! No force push while on the main branch.

use wasm_hook_sdk::{Ctx, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Verdict {
    let mut pushes = ctx
        .commands()
        .iter()
        .filter(|command| command.program == "git" && command.operands().contains(&"push"));
    match ctx.git_branch().as_deref() {
        Some(branch @ ("main" | "master"))
            if pushes.any(|push| push.has_flag(&["-f", "--force", "--force-with-lease"])) =>
        {
            Verdict::deny(format!(
                "Others build on `{branch}`. Push to a branch of your own."
            ))
        }
        _ => Verdict::pass(),
    }
}

#[test]
fn only_main_is_protected() {
    assert!(judge(&Ctx::shell("git push -uf").with("git_branch", "main")).is_deny());
    assert!(judge(&Ctx::shell("git push -uf").with("git_branch", "topic")).is_pass());
}
