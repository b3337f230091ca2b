//! The tools with which the judge's model can look at files, as far as the `read` grant reaches.

use wasm_hook_sdk::Ctx;

use super::api::{Tool, ToolCall};

const MAX_TEXT: usize = 20_000;
const MAX_ENTRIES: usize = 3000;
const MAX_MATCHES: usize = 50;

pub const READ: Tool = Tool {
    name: "read_file",
    description: "Reads a file, or lists a folder. Paths start at the project's root.",
    schema: r#"{"type":"object","required":["path"],"properties":{"path":{"type":"string"}}}"#,
};
pub const SEARCH: Tool = Tool {
    name: "search",
    description: "Finds the lines that hold a piece of text, in the files under a folder.",
    schema: r#"{"type":"object","required":["path","text"],"properties":{"path":{"type":"string"},"text":{"type":"string"}}}"#,
};

pub fn perform(ctx: &Ctx, call: &ToolCall) -> String {
    let path = call.input["path"].as_str().unwrap_or(".");
    let mut result = match (call.name.as_str(), call.input["text"].as_str()) {
        _ if !ctx.may_read(path) => "You may not read that path.".to_owned(),
        ("search", Some(text)) => search(ctx, path, text),
        _ => ctx
            .list(path)
            .map(|names| names.join("\n"))
            .ok()
            .or_else(|| ctx.read_text(path).ok()?)
            .unwrap_or_else(|| "There is no such file.".to_owned()),
    };
    result.truncate(result.floor_char_boundary(MAX_TEXT));
    if result.is_empty() {
        "(nothing)".to_owned()
    } else {
        result
    }
}

fn search(ctx: &Ctx, folder: &str, wanted: &str) -> String {
    let mut pending = vec![folder.to_owned()];
    let mut matches = Vec::new();
    for _ in 0..MAX_ENTRIES {
        let Some(path) = pending.pop().filter(|_| matches.len() < MAX_MATCHES) else {
            break;
        };
        if let Ok(names) = ctx.list(&path) {
            let worth_reading = names.iter().rev().filter(|name| {
                !name.starts_with('.') && !matches!(name.as_str(), "node_modules" | "target")
            });
            pending.extend(
                worth_reading
                    .map(|name| format!("{path}/{name}"))
                    .filter(|path| ctx.may_read(path)),
            );
        } else if let Ok(Some(text)) = ctx.read_text(&path) {
            let lines = text
                .lines()
                .enumerate()
                .filter(|(_, line)| line.contains(wanted))
                .take(MAX_MATCHES);
            matches.extend(lines.map(|(index, line)| format!("{path}:{}: {line:.300}", index + 1)));
        }
    }
    matches.join("\n")
}
