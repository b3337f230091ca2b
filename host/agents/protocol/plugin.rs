//! The plugin for an agent that runs no hook commands. It forwards the agent's callbacks in the generic form.
//!
//! The sources are in `host/agents/plugins`. Those in JavaScript import `hook.js`, and are joined with it into one file.

use serde_json::{Value, json};

use super::registration::Launch;

const SHARED: &str = include_str!("../plugins/hook.js");
const MARK: &str = "Written by `wasm-hook install`";

/// The file to install for this source.
pub fn text(source: &str, launch: &Launch) -> String {
    let deadline = launch.deadline().to_string();
    let mut settings = json!({
        "agent": launch.agent.name,
        "argv": [launch.program(), "--platform", launch.agent.name, "--deadline", deadline],
        "timeout": launch.timeout.0,
    });
    if launch.path.is_none() {
        settings["optional"] = true.into();
    }
    let mut whole = String::new();
    if source.starts_with("import ") {
        // Some agents take each export for a plugin.
        whole = SHARED.replace("\nexport ", "\n");
    }
    whole.extend(
        source
            .split_inclusive('\n')
            .filter(|line| !line.contains("\"./hook.js\"")),
    );
    let fill = |line: &str| {
        if is_settings(line) {
            line.replace("{}", &settings.to_string())
        } else {
            line.to_owned()
        }
    };
    whole.split_inclusive('\n').map(fill).collect()
}

/// Whether this is the one line that differs between installations.
fn is_settings(line: &str) -> bool {
    line.starts_with("const HOOK = ") || line.starts_with("HOOK: Json = ")
}

pub fn is_ours(text: &str) -> bool {
    text.lines().next().is_some_and(|line| line.contains(MARK))
}

pub fn has_same_code(one: &str, other: &str) -> bool {
    let is_code = |line: &&str| !is_settings(line);
    one.lines()
        .filter(is_code)
        .eq(other.lines().filter(is_code))
}

/// The settings of a plugin of ours, in the shape of a handler.
pub fn handler(text: &str) -> Option<Value> {
    let line = text
        .lines()
        .find(|line| is_ours(text) && is_settings(line))?;
    let settings: Value =
        serde_json::from_str(line.split_once(" = ")?.1.trim_end_matches(';')).ok()?;
    let (program, args) = settings["argv"].as_array()?.split_first()?;
    Some(json!({"command": program, "args": args, "timeout": settings["timeout"]}))
}
