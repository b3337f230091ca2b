//! Goose, from its documentation. It takes hooks from a plugin, and goes by the exit code.

use serde_json::Value;

use crate::{
    agents::protocol::{
        Agent, Carries,
        agent::{BASE, event},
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
    name: "goose",
    title: "Goose",
    events: &[
        event("PreToolUse", carries!(DENY)),
        event("PostToolUse", Carries::empty()),
        event("PostToolUseFailure", Carries::empty()),
        event("UserPromptSubmit", Carries::empty()),
        event("Stop", Carries::empty()),
        event("SessionStart", Carries::empty()),
        event("SessionEnd", Carries::empty()),
    ],
    default_timeout: Time::seconds(30),
    blind_spots: &["Output cannot be masked."],
    // No `program`: a well-known tool for databases has the same name.
    registration: Some(Registration {
        folders: &[".config/goose", "AppData/Roaming/Block/goose"],
        user_file: "~/.agents/plugins/wasm-hook/hooks/hooks.json",
        project_file: Some(".agents/plugins/wasm-hook/hooks/hooks.json"),
        companions: &[(
            "../plugin.json",
            "{\"name\": \"wasm-hook\", \"version\": \"1.0.0\"}\n",
        )],
        ..registration::BASE
    }),
    is_sender: |payload| {
        payload["event"].is_string() && has(payload, "session_id") && !has(payload, "cwd")
    },
    adapt,
    tools: &[
        tool("shell", Kind::Shell, "command", ""),
        tool("write", Kind::Write, "path", "content"),
        tool("edit", Kind::Edit, "path", "after"),
        tool("tree", Kind::List, "path", ""),
        tool("read_image", Kind::Read, "source", ""),
    ],
    split_mcp: |name| name.split_once("__"),
    uses_powershell: true,
    encode: exit_only::encode,
    ..BASE
};

fn adapt(payload: &mut Value, _: Option<&str>) {
    payload::alias(
        payload,
        &[
            ("hook_event_name", "/event"),
            ("cwd", "/working_dir"),
            ("prompt", "/message"),
        ],
    );
    // Its own tools come with and without the name of their extension.
    if let Some(name) = payload["tool_name"]
        .as_str()
        .and_then(|name| name.strip_prefix("developer__"))
    {
        payload["tool_name"] = name.into();
    }
}
