//! Any text is read as a script, a task file, SQL or a catalogue file without a crash or a hang.
#![no_main]

use std::sync::Arc;

use wasm_hook_actions::{Context, Dialect, Machine, analyse, catalog::format};

const RUNNERS: [&str; 13] = [
    "make a",
    "just a b",
    "mise run a",
    "npm run a",
    "psql -f a",
    "mysql < a",
    "sqlite3 a < a",
    "mongosh -f a",
    "python3 a",
    "node a",
    "ruby a",
    "awk -f a",
    "./a",
];

/// A disk on which every file of the project has one text.
struct Uniform(String);

impl Machine for Uniform {
    fn read(&self, path: &str, _limit: usize) -> Option<String> {
        path.starts_with("/p/").then(|| self.0.clone())
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = format::parse("a", text);
    let context = Context {
        machine: Arc::new(Uniform(text.to_owned())),
        ..Context::detached("/p", "/h")
    };
    for line in RUNNERS {
        // Whatever a file holds, the line that runs it stays clear.
        assert_eq!(analyse(line, Dialect::Bash, &context).unclear, None);
    }
});
