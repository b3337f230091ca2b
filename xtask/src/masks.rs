//! Shows every line that masking would change in a folder of source, to find false masks.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

const BATCH_BYTES: usize = 4 << 20;
const MARKER: &str = concat!("[masked by ", "wasm-hook]");
/// How much of a line is shown before a mask, and from its start on.
const BEFORE: usize = 50;
const AFTER: usize = 70;

pub fn run(program: &Path, folder: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let mut pending = vec![folder.to_owned()];
    let mut batch: Vec<(PathBuf, String)> = Vec::new();
    let (mut bytes, mut total, mut masks) = (0, 0, 0);
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.is_symlink() {
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
        } else if let Some(text) = fs::read_to_string(&path)
            .ok()
            .filter(|text| text.len() < 4 * BATCH_BYTES)
        {
            bytes += text.len();
            batch.push((path, text));
        }
        if bytes > BATCH_BYTES || pending.is_empty() {
            masks += show_masks(program, home.path(), &batch)?;
            total += std::mem::take(&mut bytes);
            batch.clear();
        }
    }
    println!("{masks} lines changed in {:.0} MB", total as f64 / 1e6);
    Ok(())
}

fn show_masks(program: &Path, home: &Path, files: &[(PathBuf, String)]) -> Result<usize> {
    let lines: Vec<(&Path, &str)> = files
        .iter()
        .flat_map(|(path, text)| text.lines().map(move |line| (path.as_path(), line)))
        .collect();
    let output: String = lines.iter().flat_map(|(_, line)| [line, "\n"]).collect();
    let payload = json!({
        "hook_event_name": "PostToolUse", "cwd": home, "tool_name": "Bash", "tool_input": {"command": "cat"},
        "tool_response": {"stdout": output},
    });
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("HOME", home)
        .args(["--platform", "claude_code", "--dry-run"]);
    let reply = crate::feed(&mut command, &payload.to_string())?.stdout;
    if reply.is_empty() {
        return Ok(0);
    }
    let reply: Value = serde_json::from_slice(&reply)?;
    let masked = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
        .as_str()
        .context("no output in the reply")?;
    let mut count = 0;
    for ((path, line), masked) in lines
        .iter()
        .zip(masked.split('\n'))
        .filter(|((_, line), masked)| line != masked)
    {
        let at = masked.find(MARKER).unwrap_or(0);
        let shown = line.floor_char_boundary(at.saturating_sub(BEFORE))
            ..line.floor_char_boundary(at + AFTER);
        println!("{}\t{}", path.display(), line[shown].trim());
        count += 1;
    }
    Ok(count)
}
