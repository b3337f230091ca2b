//! zenity, or else kdialog.

use std::{env, path::Path, process::Command};

use super::{Dialog, Question};
use crate::{system::programs, text::messages};

const COLUMNS: usize = 76;
const MAX_LINES: usize = 32;

pub(super) fn dialog(question: &Question, project: &Path) -> Option<Dialog> {
    ["DISPLAY", "WAYLAND_DISPLAY"]
        .into_iter()
        .find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))?;
    let program = |name| programs::find(name, Some(project)).map(Command::new);
    program("zenity")
        .map(|command| zenity(command, question))
        .or_else(|| Some(kdialog(program("kdialog")?, question)))
}

/// Its progress window, whose bar counts down. The text stays, as versions differ on whether an update is markup.
fn zenity(mut command: Command, question: &Question) -> Dialog {
    // It cannot decode its arguments in any other locale.
    command
        .env("LC_ALL", "C.UTF-8")
        .args(["--progress", "--width=560", "--ok-label= "]);
    command
        .arg(format!("--title={}", question.title))
        .arg(format!("--text={}", label(question)));
    command
        .arg(format!("--cancel-label={}", messages::deny()))
        .arg(format!("--extra-button={}", messages::allow()));
    let tick = |question: &Question, left| format!("{}\n", 99 * left / question.seconds);
    Dialog {
        command,
        approval: messages::allow(),
        tick: Some(tick),
    }
}

/// zenity decodes backslash escapes, and then markup.
fn label(question: &Question) -> String {
    format!(
        "{}\n\n{}",
        markup(&question.body),
        messages::countdown(question.seconds)
    )
    .replace('\\', "\\\\")
    .replace('\n', "\\n")
}

/// A menu, since its yes-or-no box gives the same exit code for an error as for one of the buttons.
fn kdialog(mut command: Command, question: &Question) -> Dialog {
    let text = format!(
        "<pre>{}\n\n{}</pre>",
        markup(&question.body),
        messages::countdown(question.seconds)
    )
    .replace('\\', "&#92;");
    command.args([
        "--title",
        &question.title,
        "--default",
        &messages::deny(),
        "--menu",
        &text,
        "deny",
        &messages::deny(),
        "allow",
        &messages::allow(),
    ]);
    Dialog {
        command,
        approval: "allow".to_owned(),
        tick: None,
    }
}

/// The text wrapped to a size that fits any screen, with nothing in it that is markup.
fn markup(text: &str) -> String {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut rest = paragraph;
        while let Some((limit, _)) = rest.char_indices().nth(COLUMNS) {
            let (line, after) =
                rest.split_at(rest[..limit].rfind(' ').map_or(limit, |space| space + 1));
            lines.push(line);
            rest = after;
        }
        lines.push(rest);
    }
    if lines.len() > MAX_LINES {
        lines.splice(MAX_LINES.., ["…"]);
    }
    lines
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
