//! `plan-export`: saves a plan that the user accepted as a Markdown file in the project.

use serde_json::Value;
use wasm_hook_sdk::{Ctx, Verdict};

use crate::{Result, required, slug};

pub fn run(ctx: &Ctx, settings: &Value) -> Result {
    let Some(plan) = accepted_plan(ctx)?.filter(|plan| !plan.trim().is_empty()) else {
        return Ok(Verdict::pass());
    };
    let title = plan
        .lines()
        .map(slug)
        .find(|title| !title.is_empty())
        .unwrap_or_else(|| "plan".to_owned());
    let stem = format!(
        "{}/{}-{title}",
        required(ctx, settings, "folder")?,
        ctx.local_time().date()
    );
    let text = format!("{}\n", plan.trim_end());
    // An earlier plan of the same name, perhaps edited since, is never overwritten.
    for path in (1..100).map(|copy| {
        if copy == 1 {
            format!("{stem}.md")
        } else {
            format!("{stem}-{copy}.md")
        }
    }) {
        match ctx.read_text(&path)? {
            None => {
                return Ok(ctx
                    .write(&path, text)
                    .map(|()| Verdict::notice(format!("The plan is saved as {path}.")))?);
            }
            Some(earlier) if earlier == text => break,
            Some(_) => {}
        }
    }
    Ok(Verdict::pass())
}

fn accepted_plan(ctx: &Ctx) -> Result<Option<String>> {
    Ok(match ctx.tool().as_deref() {
        // A rejected plan never gets as far as PostToolUse here.
        Some("ExitPlanMode") => ctx.field("/tool_response/plan"),
        // Here it does, quoting the user's feedback. Only the result's text gives the file's folder.
        Some("exit_plan_mode") => {
            let said = ctx
                .output()
                .filter(|said| said.starts_with("Plan approved"))
                .unwrap_or_default();
            let path = said
                .lines()
                .find_map(|line| Some(line.split_once("stored at: ")?.1.trim()));
            path.map(|path| ctx.read_text(path)).transpose()?.flatten()
        }
        _ => None,
    })
}
