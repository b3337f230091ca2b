//! OpenClaw, through a plugin of ours.

use super::generic;
use crate::{
    agents::protocol::{
        Agent,
        agent::{BASE, renamed},
        carries::carries,
        exit_code,
        registration::{self, Enabling, Layout, Registration, TimeoutField},
        tools::{keyboard, other, tool},
    },
    event::Kind,
};

pub static AGENT: Agent = Agent {
    name: "openclaw",
    title: "OpenClaw",
    tested: Some("2026.9.6"),
    events: &[
        renamed("before_tool_call", "PreToolUse", carries!(DENY | REWRITE)),
        renamed(
            "tool_result",
            "PostToolUse",
            carries!(DENY | INJECT | REPLACE),
        ),
    ],
    blind_spots: &[
        "Where it hands a turn to another agent, such as Codex, that agent needs its own registration.",
    ],
    registration: Some(Registration {
        program: "openclaw",
        folders: &[".openclaw"],
        moved_by: Some(("OPENCLAW_STATE_DIR", "")),
        user_file: "extensions/wasm-hook/index.js",
        companions: &[
            ("package.json", PACKAGE),
            ("openclaw.plugin.json", MANIFEST),
        ],
        enabling: Some(Enabling::JsonEntry("openclaw.json")),
        off_switches: &[("../../openclaw.json", "/plugins/enabled", false)],
        layout: Layout::Plugin(include_str!("../plugins/openclaw.js")),
        timeout_field: TimeoutField::milliseconds("timeout"),
        ..registration::BASE
    }),
    is_sender: |payload| payload["agent"] == "openclaw",
    tools: &[
        tool("exec", Kind::Shell, "command", "workdir"),
        keyboard("process", "data"),
        tool("read", Kind::Read, "path", ""),
        tool("write", Kind::Write, "path", "content"),
        tool("edit", Kind::Edit, "path", "newText"),
        tool("openclaw", Kind::Agent, "message", ""),
        other("code_mode_exec"),
    ],
    harmless_tools: &[
        "sessions_yield",
        "tool_call",
        "tool_describe",
        "tool_search",
    ],
    path_mark: Some('@'),
    uses_powershell: true,
    encode: generic::encode,
    exit_code: |event| exit_code::at(&event.payload, "/tool_response/exit_code"),
    ..BASE
};

const PACKAGE: &str = r#"{"name": "wasm-hook", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
"#;
const MANIFEST: &str = r#"{
  "id": "wasm-hook",
  "activation": {"onStartup": true},
  "contracts": {"agentToolResultMiddleware": ["openclaw"]},
  "configSchema": {"type": "object"}
}
"#;
