//! Any agent's call, as Claude Code would have sent it.

use serde_json::{Value, json};

use crate::{
    event::{Event, File, Kind, Tool},
    text,
};

/// One payload, or one for each file of a patch.
pub fn as_claude_would_send(event: &Event) -> Vec<String> {
    if event.platform == "claude_code" {
        return vec![event.payload.to_string()];
    }
    let mut payload = json!({
        "hook_event_name": event.name,
        "session_id": event.session,
        "transcript_path": event.transcript,
        "cwd": event.cwd,
        "permission_mode": if event.is_yolo { "bypassPermissions" } else { "default" },
        "stop_hook_active": event.is_repeat,
    });
    if let Some(prompt) = &event.prompt {
        payload["prompt"] = json!(prompt);
    }
    let Some(tool) = &event.tool else {
        return vec![payload.to_string()];
    };
    if let Some(output) = &event.output {
        payload["tool_response"] = json!({"stdout": output, "stderr": ""});
    }
    let mut payloads = Vec::new();
    for (name, input) in uses(tool, event) {
        payload["tool_name"] = json!(name);
        payload["tool_input"] = input;
        payloads.push(payload.to_string());
    }
    payloads
}

/// Claude Code's tools that would do the same, each with its input.
fn uses(tool: &Tool, event: &Event) -> Vec<(String, Value)> {
    let input = event.input().cloned().unwrap_or_default();
    let mut uses: Vec<_> = tool
        .files
        .iter()
        .filter_map(|file| on_file(file, &input))
        .collect();
    if let Some((command, _)) = &tool.command {
        uses.push(("Bash".to_owned(), json!({"command": command})));
    }
    if uses.is_empty() {
        uses.push(
            match (
                tool.detail("url"),
                tool.detail("server").zip(tool.detail("tool")),
            ) {
                (_, Some((server, name))) => (format!("mcp__{server}__{name}"), input),
                (Some(url), _) => ("WebFetch".to_owned(), json!({"url": url})),
                _ => (tool.name.clone(), input),
            },
        );
    }
    uses
}

fn on_file(file: &File, input: &Value) -> Option<(String, Value)> {
    let (path, content) = (&file.path, file.content.as_deref().unwrap_or_default());
    let old = input["old_string"].as_str().unwrap_or_default();
    let (name, input) = match file.action {
        Kind::Read => ("Read", json!({"file_path": path})),
        Kind::Write => ("Write", json!({"file_path": path, "content": content})),
        Kind::Edit => (
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": content}),
        ),
        Kind::Delete => (
            "Bash",
            json!({"command": format!("rm {}", text::shell_quote(path))}),
        ),
        _ => return None,
    };
    Some((name.to_owned(), input))
}
