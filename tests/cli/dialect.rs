//! What each agent makes of a reply before a tool, by its own parsing rules and with no fail-closed option set.

use serde_json::Value;

use crate::sandbox::Output;

/// Each agent, with a payload of its own that is about to run a shell command.
pub const AGENTS: [(&str, &str); 24] = [
    ("claude_code", "payloads/claude/PreToolUse-Bash.json"),
    ("codex", "payloads/codex/PreToolUse-Bash.json"),
    (
        "gemini",
        "payloads/gemini/BeforeTool-run_shell_command.json",
    ),
    ("codebuddy", "payloads/codebuddy/PreToolUse-Bash.json"),
    ("qwen", "payloads/qwen/PreToolUse-run_shell_command.json"),
    ("minimax", "payloads/minimax/PreToolUse-bash.json"),
    ("copilot", "payloads/copilot/camel/preToolUse-bash.json"),
    (
        "opencode",
        "payloads/opencode/tool.execute.before-bash.json",
    ),
    ("grok", "payloads/grok/PreToolUse-run_terminal_command.json"),
    ("cursor", "payloads/cursor/preToolUse-Shell.json"),
    (
        "antigravity",
        "payloads/antigravity/PreToolUse-run_command.json",
    ),
    ("vscode", "payloads/vscode/PreToolUse-run_in_terminal.json"),
    ("pi", "payloads/pi/tool_call-bash.json"),
    ("openclaw", "payloads/openclaw/before_tool_call-exec.json"),
    ("hermes", "payloads/hermes/pre_tool_call-terminal.json"),
    ("cline", "payloads/cline/beforeTool-run_commands.json"),
    ("kilo", "payloads/kilo/tool.execute.before-bash.json"),
    ("kimi", "payloads/kimi/PreToolUse-Bash.json"),
    ("crush", "payloads/crush/PreToolUse-bash.json"),
    ("droid", "payloads/droid/PreToolUse-Execute.json"),
    ("devin", "payloads/devin/PreToolUse-exec.json"),
    ("windsurf", "payloads/windsurf/pre_run_command.json"),
    ("kiro", "payloads/kiro/PreToolUse-execute_bash.json"),
    ("goose", "payloads/goose/PreToolUse-shell.json"),
];

fn has_only(object: &Value, keys: &[&str]) -> bool {
    object.as_object().is_some_and(|members| {
        members
            .iter()
            .all(|(key, value)| keys.contains(&key.as_str()) && !value.is_null())
    })
}

/// Whether the tool runs without anyone being asked.
pub fn runs_tool(agent: &str, reply: &Output) -> bool {
    let lines: Vec<&str> = reply
        .stdout
        .lines()
        .filter(|line| agent != "copilot" || !line.contains("\"type\":\"progress\""))
        .collect();
    let body: Value = serde_json::from_str(&lines.concat()).unwrap_or_default();
    let inner = &body["hookSpecificOutput"];
    let has_stderr = !reply.stderr.trim().is_empty();
    let nested = |decision: &str| {
        inner["permissionDecision"] == decision && inner["hookEventName"] == "PreToolUse"
    };
    let is_strictly_valid = has_only(
        inner,
        &[
            "hookEventName",
            "permissionDecision",
            "permissionDecisionReason",
            "additionalContext",
            "updatedInput",
        ],
    ) && inner["permissionDecisionReason"]
        .as_str()
        .is_some_and(|reason| !reason.trim().is_empty());
    // These run our plugins, which all read a reply alike.
    let has_plugin = ["pi", "openclaw", "hermes", "cline", "kilo"].contains(&agent);
    let agent = if has_plugin { "opencode" } else { agent };
    let is_held = match (agent, reply.code) {
        ("kimi" | "crush" | "droid" | "devin" | "windsurf" | "kiro" | "goose", Some(2)) => true,
        (
            "claude_code" | "codebuddy" | "minimax" | "cursor" | "opencode" | "grok" | "vscode",
            Some(2),
        ) => true,
        ("codex" | "qwen", Some(2)) => has_stderr,
        ("claude_code", Some(0)) => {
            (nested("deny") || nested("ask")) && body.get("decision").is_none()
        }
        ("codebuddy" | "qwen" | "vscode", Some(0)) => nested("deny") || nested("ask"),
        ("grok", Some(_)) => nested("deny"),
        ("codex", Some(0)) => {
            nested("deny")
                && is_strictly_valid
                && inner.get("updatedInput").is_none()
                && has_only(&body, &["hookSpecificOutput", "systemMessage"])
        }
        ("minimax", Some(0)) => {
            let fits = reply.stdout.len() < 64 << 10
                && has_only(
                    &body,
                    &[
                        "hookSpecificOutput",
                        "systemMessage",
                        "continue",
                        "stopReason",
                    ],
                );
            (nested("deny") || nested("ask")) && is_strictly_valid && fits
        }
        ("gemini", Some(code)) if reply.stdout.is_empty() => code > 1 && has_stderr,
        ("gemini", Some(_)) => body["decision"] == "deny",
        ("copilot", Some(0)) => {
            body["permissionDecision"] == "deny" || body["permissionDecision"] == "ask"
        }
        ("cursor", Some(0)) => body["permission"] == "deny",
        ("opencode", Some(0)) => body["decision"] == "deny",
        ("antigravity", Some(0)) => {
            !reply.stdout.is_empty()
                && body["decision"] != "auto_approve"
                && body["decision"] != "allow"
        }
        ("copilot" | "antigravity" | "opencode", _) => true,
        _ => false,
    };
    !is_held
}
