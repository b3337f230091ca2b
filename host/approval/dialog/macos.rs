//! AppleScript's own dialog, whose text cannot change and so states the time once.

use std::{env, path::Path, process::Command};

use super::{Dialog, Question};
use crate::text::messages;

const SCRIPT: &str = r#"on run {heading, body, refusal, approval}
  activate
  button returned of (display dialog body with title heading buttons {refusal, approval} default button 1 cancel button 1 with icon caution)
end run"#;

pub(super) fn dialog(question: &Question, _: &Path) -> Option<Dialog> {
    if env::var_os("SSH_CONNECTION").is_some() {
        return None;
    }
    let mut command = Command::new("/usr/bin/osascript");
    let body = format!(
        "{}\n\n{}",
        question.body,
        messages::countdown(question.seconds)
    );
    command.args([
        "-e",
        SCRIPT,
        "--",
        &question.title,
        &body,
        &messages::deny(),
        &messages::allow(),
    ]);
    Some(Dialog {
        command,
        approval: messages::allow(),
        tick: None,
    })
}
