//! Windsurf's Cascade, from its documentation. It has an event for each kind of tool, and goes by the exit code.

use serde_json::{Value, json};

use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, renamed},
        carries::carries,
        exit_only,
        payload::{self, has},
        registration::{self, Registration},
        tools::tool,
    },
    event::Kind,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "windsurf",
    title: "Windsurf",
    events: &[
        renamed("pre_run_command", "PreToolUse", carries!(DENY)),
        renamed("pre_read_code", "PreToolUse", carries!(DENY)),
        renamed("pre_write_code", "PreToolUse", carries!(DENY)),
        renamed("pre_mcp_tool_use", "PreToolUse", carries!(DENY)),
        renamed("post_run_command", "PostToolUse", Carries::empty()),
        renamed("post_write_code", "PostToolUse", Carries::empty()),
        renamed("post_mcp_tool_use", "PostToolUse", Carries::empty()),
        renamed("pre_user_prompt", "UserPromptSubmit", Carries::empty()),
        renamed("post_cascade_response", "Stop", Carries::empty()),
    ],
    default_timeout: TIMEOUT,
    blind_spots: &["Output cannot be masked, and searches reach no hook."],
    registration: Some(Registration {
        program: "windsurf",
        folders: &[".codeium/windsurf"],
        user_file: "hooks.json",
        project_file: Some(".windsurf/hooks.json"),
        managed_file: Some(registration::by_system(
            "/etc/windsurf/hooks.json",
            "/Library/Application Support/Windsurf/hooks.json",
            "C:/ProgramData/Windsurf/hooks.json",
        )),
        layout: registration::settings(
            |launch| json!({"command": launch.guarded_line(), "show_output": launch.is_gate()}),
        ),
        timeout: TIMEOUT,
        ..registration::BASE
    }),
    is_sender: |payload| has(payload, "agent_action_name"),
    adapt,
    tools: &[
        tool("run_command", Kind::Shell, "command_line", "cwd"),
        tool("read_code", Kind::Read, "file_path", ""),
        tool("write_code", Kind::Edit, "file_path", "new_string"),
    ],
    uses_powershell: true,
    encode: exit_only::encode,
    ..BASE
};

/// Its own is not documented, and cannot be set.
const TIMEOUT: Time = Time::seconds(30);

fn adapt(payload: &mut Value, _: Option<&str>) {
    let Some(action) = payload["agent_action_name"].as_str() else {
        return;
    };
    let name = action
        .trim_start_matches("pre_")
        .trim_start_matches("post_")
        .to_owned();
    payload::alias(
        payload,
        &[
            ("hook_event_name", "/agent_action_name"),
            ("session_id", "/trajectory_id"),
            ("prompt", "/tool_info/user_prompt"),
            ("mcp_server_name", "/tool_info/mcp_server_name"),
            ("mcp_tool_name", "/tool_info/mcp_tool_name"),
            ("tool_name", "/tool_info/mcp_tool_name"),
            ("tool_response", "/tool_info/mcp_result"),
        ],
    );
    if name == "mcp_tool_use" {
        payload::alias(payload, &[("tool_input", "/tool_info/mcp_tool_arguments")]);
    } else if AGENT.knows_tool(&name) {
        payload::supply(payload, "tool_name", name);
        payload::alias(payload, &[("tool_input", "/tool_info")]);
    }
    // It starts a hook in the workspace's root, and names that nowhere.
    let root = std::env::current_dir().unwrap_or_default();
    payload::supply(payload, "workspace_cwd", root.to_str());
}
