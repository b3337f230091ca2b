//! Hermes Agent, through a plugin of ours. Its shell hooks can neither mask output nor block when they fail.

use super::generic;
use crate::{
    agents::protocol::{
        Agent,
        agent::{BASE, renamed},
        carries::carries,
        exit_code,
        registration::{self, Enabling, Layout, Registration, TimeoutField},
        tools::{grep, interpreter, keyboard, other, tool, upload},
    },
    event::Kind,
};

pub static AGENT: Agent = Agent {
    name: "hermes",
    title: "Hermes Agent",
    tested: Some("0.19.0"),
    events: &[
        renamed("pre_tool_call", "PreToolUse", carries!(DENY)),
        renamed(
            "transform_tool_result",
            "PostToolUse",
            carries!(DENY | INJECT | REPLACE),
        ),
        renamed("pre_llm_call", "UserPromptSubmit", carries!(INJECT)),
    ],
    blind_spots: &[
        "`--safe-mode` loads no plugins, and each profile needs its own `install`, with `HERMES_HOME` set.",
        "A script that `cronjob` schedules runs with no tool call.",
    ],
    registration: Some(Registration {
        program: "hermes",
        folders: &[if cfg!(windows) {
            "AppData/Local/hermes"
        } else {
            ".hermes"
        }],
        moved_by: Some(("HERMES_HOME", "")),
        user_file: "plugins/wasm-hook/__init__.py",
        companions: &[("plugin.yaml", "name: wasm-hook\n")],
        enabling: Some(Enabling::YamlList(
            "config.yaml",
            ["plugins", "enabled", "disabled"],
        )),
        layout: Layout::Plugin(include_str!("../plugins/hermes.py")),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| payload["agent"] == "hermes",
    tools: &[
        tool("terminal", Kind::Shell, "command", "workdir"),
        keyboard("process", "data"),
        interpreter("execute_code", "code", "python3 -c"),
        tool("read_file", Kind::Read, "path", ""),
        tool("write_file", Kind::Write, "path", "content"),
        tool("patch", Kind::Edit, "path", "new_string"),
        grep("search_files", "pattern"),
        upload("vision_analyze", "image_url", ""),
        tool("delegate_task", Kind::Agent, "goal", ""),
        other("cronjob"),
        other("memory"),
        other("skill_manage"),
        other("skill_view"),
    ],
    harmless_tools: &["clarify", "session_search", "skills_list", "todo"],
    encode: generic::encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/exit_code"),
    ..BASE
};
