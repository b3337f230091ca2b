//! AppleScript's own dialog, whose text cannot change and so states the time once.

use std::{env, path::Path, process::Command};

use super::{Dialog, Question, allow_label, countdown, deny_label};

const SCRIPT: &str = r#"on run {heading, body, refusal, approval}
  activate
  button returned of (display dialog body with title heading buttons {refusal, approval} default button 1 cancel button 1 with icon caution)
end run"#;

pub(super) fn dialog(question: &Question, _: &Path) -> Option<Dialog> {
    if env::var_os("SSH_CONNECTION").is_some() {
        return None;
    }
    let mut command = Command::new("/usr/bin/osascript");
    let body = format!("{}\n\n{}", question.body, countdown(question.seconds));
    command.args(["-e", SCRIPT, "--", &question.title, &body, deny_label(), allow_label()]);
    Some(Dialog { command, approval: allow_label().to_owned(), tick: None })
}
