//! Cline, through a plugin of ours. With a hook script, a deny would end the task, and no output could be masked.

use super::generic;
use crate::{
    agents::protocol::{
        Agent,
        agent::{BASE, renamed},
        carries::carries,
        exit_code,
        registration::{self, Layout, Registration, TimeoutField},
        tools::{grep, tool},
    },
    event::Kind,
    text::units::Time,
};

pub static AGENT: Agent = Agent {
    name: "cline",
    title: "Cline",
    tested: Some("3.0.76"),
    events: &[
        renamed(
            "beforeTool",
            "PreToolUse",
            carries!(DENY | INJECT | REWRITE),
        ),
        renamed(
            "afterTool",
            "PostToolUse",
            carries!(DENY | INJECT | REPLACE),
        ),
    ],
    blind_spots: &[
        "Only the CLI is known to load the plugin, and not the editor extension.",
        "It waits only 3 seconds, so a call that takes longer to judge is denied, and a question needs `wasm-hook approve`.",
    ],
    registration: Some(Registration {
        program: "cline",
        folders: &[".cline"],
        moved_by: Some(("CLINE_DIR", "")),
        user_file: "plugins/wasm-hook.js",
        project_file: Some(".cline/plugins/wasm-hook.js"),
        layout: Layout::Plugin(include_str!("../plugins/cline.js")),
        timeout: TIMEOUT,
        max_timeout: Some(TIMEOUT),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| payload["agent"] == "cline",
    tools: &[
        tool("run_commands", Kind::Shell, "command", ""),
        tool("read_files", Kind::Read, "path", ""),
        tool("editor", Kind::Edit, "path", "new_text"),
        grep("search_codebase", "queries"),
        tool("fetch_web_content", Kind::Web, "url", ""),
    ],
    harmless_tools: &["ask_question", "skills", "submit_and_exit"],
    split_mcp: |name| name.split_once("__"),
    uses_powershell: true,
    encode: generic::encode,
    exit_code: |event| match event.payload["tool_response"]["success"].as_bool()? {
        true => Some(0),
        false => exit_code::leading(
            &event.payload["tool_response"]["error"],
            "Command exited with code ",
        ),
    },
    ..BASE
};

/// It runs the tool if a plugin takes 3 seconds, so ours gives up sooner.
const TIMEOUT: Time = Time(2700);
