//! Past tool calls, from the files in which agents keep their conversations.

use serde_json::Value;

pub struct Format {
    /// Where the files lie, under the agent's own folder.
    pub folder: &'static str,
    /// A line without any of these holds nothing of interest.
    pub markers: &'static [&'static str],
    /// The conversation's directory, where its lines do not give one.
    pub directory: fn(&std::path::Path) -> Option<String>,
    pub read: fn(&Value, &mut Conversation),
}

/// What has been read of one file.
#[derive(Default)]
pub struct Conversation {
    pub cwd: Option<String>,
    /// The session, where its calls can stand in several files.
    pub session: Option<String>,
    /// How many calls had an input that only running a script would show.
    pub computed_calls: usize,
    /// Calls not yet taken by the reader.
    pub calls: Vec<PastCall>,
}

pub struct PastCall {
    /// The same call can stand in a file several times.
    pub id: Option<String>,
    pub tool: String,
    pub input: Value,
}

impl Conversation {
    pub fn add(&mut self, id: &Value, tool: &Value, input: Value) {
        let Some(tool) = tool.as_str() else {
            return;
        };
        self.calls.push(PastCall {
            id: id.as_str().map(str::to_owned),
            tool: tool.to_owned(),
            input,
        });
    }

    pub fn move_to(&mut self, cwd: &Value) {
        if let Some(cwd) = cwd.as_str() {
            self.cwd = Some(cwd.to_owned());
        }
    }
}
